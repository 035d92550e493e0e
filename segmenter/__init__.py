"""Mean shift segmentation of pictures, and mean shift clustering of any points."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segmenter.errors import SegmenterError as SegmenterError

if TYPE_CHECKING:
    from segmenter.batch import segment_files as segment_files
    from segmenter.editing.background import blur_background as blur_background
    from segmenter.editing.background import remove_background as remove_background
    from segmenter.editing.selection import Selection as Selection
    from segmenter.editing.strokes import Stroke as Stroke
    from segmenter.editing.strokes import fill_strokes as fill_strokes
    from segmenter.editing.strokes import select_object as select_object
    from segmenter.io.data import save_labels as save_labels
    from segmenter.io.data import save_table as save_table
    from segmenter.io.exports import png_bytes as png_bytes
    from segmenter.io.exports import save as save
    from segmenter.io.exports import save_mask as save_mask
    from segmenter.io.exports import save_picture as save_picture
    from segmenter.io.reading import load as load
    from segmenter.io.recipe import command_line as command_line
    from segmenter.measurements import measure as measure
    from segmenter.options import Options as Options
    from segmenter.picture import Picture as Picture
    from segmenter.pipeline import find_modes as find_modes
    from segmenter.pipeline import segment as segment
    from segmenter.points.estimator import MeanShift as MeanShift
    from segmenter.progress import Cancelled as Cancelled
    from segmenter.progress import Progress as Progress
    from segmenter.result import Result as Result
    from segmenter.settings import Settings as Settings

__version__ = "0.1.0"

# Each name is imported on first use, so that `import segmenter` loads neither Qt nor Numba.
_MODULE_OF = {
    "Cancelled": "progress",
    "Options": "options",
    "MeanShift": "points.estimator",
    "Picture": "picture",
    "Progress": "progress",
    "Result": "result",
    "Selection": "editing.selection",
    "Settings": "settings",
    "Stroke": "editing.strokes",
    "blur_background": "editing.background",
    "command_line": "io.recipe",
    "fill_strokes": "editing.strokes",
    "find_modes": "pipeline",
    "load": "io.reading",
    "measure": "measurements",
    "png_bytes": "io.exports",
    "remove_background": "editing.background",
    "save": "io.exports",
    "save_labels": "io.data",
    "save_mask": "io.exports",
    "save_picture": "io.exports",
    "save_table": "io.data",
    "segment": "pipeline",
    "segment_files": "batch",
    "select_object": "editing.strokes",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'segmenter' has no attribute {name!r}")
    return getattr(import_module(f"segmenter.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, "SegmenterError"])
