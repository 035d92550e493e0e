"""The settings of a clustering, shared by the estimator and the command."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from segmenter.errors import SettingError
from segmenter.settings import KERNELS, Kernel, Number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Assignment = Literal["mode", "nearest"]
ASSIGNMENTS: tuple[Assignment, ...] = get_args(Assignment)


def _number(name: str, label: str, help: str, *, low: float, whole: bool = False) -> Number:
    flag = "--" + name.replace("_", "-")
    return Number(name, flag, label, "", help, lambda width, height: low, low, whole=whole)


TOL = _number(
    "tol",
    "The convergence threshold",
    "A point has converged once its step is no longer than this, in bandwidths.",
    low=0,
)
MERGE_DISTANCE = _number(
    "merge_distance",
    "The merge distance",
    "A mode joins the nearest denser one within this distance, in bandwidths.",
    low=0,
)
MAX_ITER = _number(
    "max_iter", "The number of steps", "The most steps that a point takes.", low=0, whole=True
)
COMPONENTS = _number(
    "components",
    "The number of components",
    "Reduce the numbers to this many principal components first.",
    low=1,
    whole=True,
)
HEADER_ROW = _number(
    "header_row",
    "The header's row",
    "The row that names the columns, or 0 if none does.",
    low=0,
    whole=True,
)
MIN_BIN_FREQ = _number(
    "min_bin_freq",
    "min_bin_freq",
    "Only points in a bin that holds this many can found a cluster.",
    low=1,
    whole=True,
)
MIN_CLUSTER_SIZE = _number(
    "min_cluster_size",
    "The minimum cluster size",
    "A cluster of fewer rows joins the nearest that has this many, unless it is far off.",
    low=1,
    whole=True,
)


def default_kernel(*, is_automatic: bool) -> Kernel:
    """A bandwidth is chosen by the modes of the Gaussian kernel, so that one fits it best."""
    return "gaussian" if is_automatic else "flat"


@dataclass(frozen=True)
class ClusterSettings:
    """As `MeanShift` describes them.

    Every instance is valid, but for the bandwidth and the components, which depend on the points.
    """

    bandwidth: "ArrayLike | None" = None
    kernel: Kernel = "flat"
    rescale: bool = False
    decorrelate: bool = False
    components: int | None = None
    min_cluster_size: int = 1
    tol: float = 1e-4
    merge_distance: float = 1.0
    max_iter: int = 300
    assign_labels: Assignment = "mode"
    exact: bool = False
    cluster_all: bool = True
    min_bin_freq: int = 1

    def __post_init__(self) -> None:
        for number in (TOL, MERGE_DISTANCE, MAX_ITER, MIN_BIN_FREQ, MIN_CLUSTER_SIZE):
            number.check(getattr(self, number.name))
        if self.components is not None:
            COMPONENTS.check(self.components)
        for name, choices in (
            ("kernel", KERNELS),
            ("assign_labels", ASSIGNMENTS),
            ("rescale", (True, False)),
            ("decorrelate", (True, False)),
            ("exact", (True, False)),
            ("cluster_all", (True, False)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise SettingError(
                    f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}."
                )
