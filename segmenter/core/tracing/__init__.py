"""From regions to outlines."""
