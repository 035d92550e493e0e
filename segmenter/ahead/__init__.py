"""Compiling the kernels before they are needed, by using each feature on a small input."""
