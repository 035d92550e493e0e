"""Segmenting whatever a caller has: a path, a PIL image, an array or a `Picture`."""
