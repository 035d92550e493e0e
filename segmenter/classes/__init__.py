"""Naming a picture's regions from a few marks, and counting its objects."""
