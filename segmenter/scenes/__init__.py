"""Pictures larger than memory, segmented tile by tile. The only import of Dask."""
