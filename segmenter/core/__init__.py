"""Compiled kernels and their drivers: arrays in, arrays out. Only this package imports Numba."""
