"""Mattes and blurs."""
