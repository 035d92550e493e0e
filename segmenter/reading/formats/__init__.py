"""A module for each format, or family of formats. `table` lists them."""
