"""How to segment any picture: the settings that were chosen, with the rest left automatic."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from segmenter.progress import Progress
from segmenter.settings import THREADS, Kernel, Level, Settings

if TYPE_CHECKING:
    from segmenter.reading.sources import Source
    from segmenter.segmentation.result import Result


@dataclass(frozen=True)
class Options:
    """The arguments of `segment`, and `count` or `detail` of `merged`. Every instance is valid."""

    spatial_bandwidth: float | None = None
    range_bandwidth: float | None = None
    min_size: int | None = None
    kernel: Kernel = "flat"
    exact: bool = False
    threads: int | None = None
    count: int | None = None
    detail: float | None = None

    def __post_init__(self) -> None:
        numbers = (self.spatial_bandwidth, self.range_bandwidth, self.min_size)
        spatial, colour, size = (1 if number is None else number for number in numbers)
        Settings(spatial, colour, size, self.kernel, self.exact)  # type: ignore[arg-type]
        if self.threads is not None:
            THREADS.check(self.threads)
        if self._merges:
            Level(self.count, self.detail)

    @property
    def _merges(self) -> bool:
        return self.count is not None or self.detail is not None

    def segment(self, picture: "Source", progress: Progress | None = None) -> "Result":
        from segmenter.api.segmenting import segment

        progress = progress or Progress()
        share = 0.6 if self._merges else 1
        result = segment(
            picture,
            self.spatial_bandwidth,
            self.range_bandwidth,
            self.min_size,
            self.kernel,
            self.exact,
            self.threads,
            progress=progress.part(0, share),
        )
        if not self._merges:
            return result
        return result.merged(self.count, self.detail, progress=progress.part(share, 1))
