"""Mean shift segmentation of pictures, and mean shift clustering of any points."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segmenter.errors import SegmenterError as SegmenterError

if TYPE_CHECKING:
    from segmenter.io.reading import load as load
    from segmenter.picture import Picture as Picture
    from segmenter.pipeline import find_modes as find_modes
    from segmenter.pipeline import segment as segment
    from segmenter.progress import Cancelled as Cancelled
    from segmenter.progress import Progress as Progress
    from segmenter.result import Result as Result
    from segmenter.settings import Settings as Settings

__version__ = "0.1.0"

# Each name is imported on first use, so that `import segmenter` loads neither Qt nor Numba.
_MODULE_OF = {
    "Cancelled": "progress",
    "Picture": "picture",
    "Progress": "progress",
    "Result": "result",
    "Settings": "settings",
    "find_modes": "pipeline",
    "load": "io.reading",
    "segment": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'segmenter' has no attribute {name!r}")
    return getattr(import_module(f"segmenter.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, "SegmenterError"])
