"""From files, PIL images and arrays to pictures."""
