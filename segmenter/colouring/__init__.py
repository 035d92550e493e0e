"""Palettes, and the colours that segments are painted with."""
