"""Arrays that nobody can change, so that a result never follows its caller's later edits."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


def sealed(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Make an array that we have just filled read-only, which spares `owned` its copy."""
    link: object = array
    while isinstance(link, np.ndarray):
        link.flags.writeable = False
        link = link.base
    return array


def owned(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """The array itself if it is plain and can't change, else a read-only copy that is."""
    link: object = array
    while type(link) is np.ndarray and not link.flags.writeable:
        link = link.base
    is_fixed = link is None or isinstance(link, bytes)
    if is_fixed and array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
        return array
    return sealed(np.array(array, array.dtype.newbyteorder("="), order="C"))
