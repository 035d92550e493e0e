"""Connected regions, stored as runs of pixels."""
