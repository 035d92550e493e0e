"""Mean shift in any number of dimensions. Points are (n, d) float64, measured in bandwidths."""
