"""The open picture and the work done on it, without Qt. Numba is imported on workers only."""
