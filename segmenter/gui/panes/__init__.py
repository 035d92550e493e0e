"""The two pictures, and the tools that work on them."""
