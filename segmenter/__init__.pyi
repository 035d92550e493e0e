from .api.options import Options as Options
from .api.segmenting import find_modes as find_modes
from .api.segmenting import segment as segment
from .batch.running import segment_files as segment_files
from .clustering.estimator import MeanShift as MeanShift
from .editing.background import blur_background as blur_background
from .editing.background import remove_background as remove_background
from .editing.selection import Selection as Selection
from .editing.strokes import Stroke as Stroke
from .editing.strokes import fill_strokes as fill_strokes
from .editing.strokes import select_object as select_object
from .errors import SegmenterError as SegmenterError
from .picture import Picture as Picture
from .progress import Cancelled as Cancelled
from .progress import Progress as Progress
from .reading.files import load as load
from .segmentation.measurements import measure as measure
from .segmentation.result import Result as Result
from .settings import Settings as Settings
from .writing.data import save_labels as save_labels
from .writing.data import save_table as save_table
from .writing.exports import png_bytes as png_bytes
from .writing.exports import save as save
from .writing.exports import save_mask as save_mask
from .writing.exports import save_picture as save_picture
from .writing.recipe import command_line as command_line

__version__: str
