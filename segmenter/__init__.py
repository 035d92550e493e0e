"""Mean shift segmentation of pictures, and mean shift clustering of any points."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi are imported on first use, so `import segmenter` loads no Qt or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
