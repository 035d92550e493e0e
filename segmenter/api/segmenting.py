"""`segment` and `find_modes`."""

from collections.abc import Sequence

from segmenter.api.options import Options
from segmenter.arrays import Floats
from segmenter.core.runtime.threads import pool_for
from segmenter.progress import Progress
from segmenter.reading.sources import Source, as_picture
from segmenter.segmentation.pipeline import Stages
from segmenter.segmentation.result import Result
from segmenter.settings import Kernel


def segment(
    picture: Source,
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    min_size: int | None = None,
    kernel: Kernel = "flat",
    exact: bool = False,
    threads: int | None = None,
    *,
    smoothing: float | None = None,
    value_bandwidth: float | Sequence[float] | None = None,
    models: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Segment a picture by mean shift. A setting that is left out is picked from the picture.

    Parameters
    ----------
    picture : Picture, path, PIL image or array
        It is never modified, and changing it later does not change the result.
    spatial_bandwidth : float, optional
        How far a pixel looks, in pixels.
    range_bandwidth : float, optional
        How far features can differ and still blend, in levels: 1/255 of a band's shown range.
    min_size : int, optional
        A segment with fewer pixels joins its closest neighbour.
    kernel : "flat" or "gaussian"
        How the pixels in a window are weighed.
    exact : bool
        Climb every pixel by itself to convergence.
    threads : int, optional
        All cores by default. The result never depends on it.
    smoothing : float, optional
        The scale, in pixels, at which borders of low contrast are smoothed. 0 keeps the modes' own.
    value_bandwidth : float or sequence of float, optional
        The range bandwidth in the file's own units: one number, or one for each band. It rules
        over `range_bandwidth`.
    models : bool
        The segments are the same, but `merged`, `fill_strokes`, `select_object`, `find_subject` and
        `Classifier` use two pretrained models. It needs the extra `models`, and downloads 244 MB
        the first time.
    progress : Progress, optional
        Hears reports, and can cancel.

    References
    ----------
    D. Comaniciu and P. Meer, "Mean shift: a robust approach toward feature space analysis", IEEE
    Transactions on Pattern Analysis and Machine Intelligence 24(5), 2002.

    Examples
    --------
    >>> halves = np.repeat([[0, 200]], 30, axis=1).repeat(40, axis=0).astype(np.uint8)
    >>> segment(halves).sizes
    array([   0, 1200, 1200])
    """
    numbers = spatial_bandwidth, range_bandwidth, min_size
    options = Options(
        *numbers,
        kernel,
        exact,
        threads,
        smoothing=smoothing,
        value_bandwidth=value_bandwidth,
        models=models,
    )
    return options.segment(picture, progress)


def find_modes(
    picture: Source,
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    kernel: Kernel = "flat",
    exact: bool = False,
    threads: int | None = None,
    *,
    value_bandwidth: float | Sequence[float] | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The modes that `segment` groups, which also describes the parameters.

    Returns
    -------
    (H, W, 2 + features) float32
        x and y, then Y, U and V or the chosen bands' values. NaN where alpha is 0.

    Examples
    --------
    >>> find_modes(np.zeros((40, 60, 3), np.uint8)).shape
    (40, 60, 5)
    """
    options = Options(
        spatial_bandwidth, range_bandwidth, 1, kernel, exact, value_bandwidth=value_bandwidth
    )
    stages, (climbing, spreading) = (
        Stages(as_picture(picture)),
        pool_for(threads, progress).stages(9, 1),
    )
    settings = options.settings_for(stages.units, lambda: stages.survey)
    return stages.modes(settings, climbing).points(spreading)
