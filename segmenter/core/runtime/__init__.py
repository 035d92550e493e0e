"""How kernels are compiled, stored and run."""
