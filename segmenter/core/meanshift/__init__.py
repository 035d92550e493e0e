"""From pixels to their modes, and to groups of one mode."""
