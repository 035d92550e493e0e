"""What a photograph's segments show, as DINOv2 sees it."""

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter

from segmenter.arrays import Doubles
from segmenter.classes.appearance import cells_of_segments
from segmenter.progress import Progress, check_heeded
from segmenter.segmentation.meaning import distinct
from segmenter.segmentation.result import Result

_FINER = 4  # cells each way in a patch
_SHARPENING = 0.6  # a patch takes after its neighbours, which would hide a pole or a sign


def content(result: Result) -> dict[str, Doubles]:
    """The last layer's features, interpolated between the patches and averaged over segments."""
    features = result.pretrained.patches(Progress(lambda _: check_heeded())).features[:, :, -1]
    features = distinct(features)
    features += _SHARPENING * (features - gaussian_filter(features, (1, 1, 0)))
    rows, columns, length = features.shape
    cells, owners = cells_of_segments(result, _FINER * rows, _FINER * columns)
    counts = sparse.csr_array(
        (np.ones(len(cells)), (owners + 1, cells)),
        shape=(result.count + 1, _FINER**2 * rows * columns),
    )[1:]
    weights = counts @ sparse.kron(_interpolation(rows), _interpolation(columns), "csr")
    means = weights @ features.reshape(-1, length) / counts.sum(axis=1)[:, None]
    return {str(number): column for number, column in enumerate(means.T)}


def _interpolation(patches: int) -> sparse.csr_array:
    """(cells, patches): linear, along one side."""
    places = ((np.arange(_FINER * patches) + 0.5) / _FINER - 0.5).clip(0, patches - 1)
    return sparse.csr_array((1 - np.abs(places[:, None] - np.arange(patches))).clip(0))
