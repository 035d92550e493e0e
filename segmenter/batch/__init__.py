"""Many picture files to their outputs."""
