"""Selecting an object, and removing or blurring what is behind it."""
