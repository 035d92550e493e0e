"""How to segment any picture: the settings that were chosen, with the rest left automatic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from segmenter.progress import Progress
from segmenter.settings import THREADS, Kernel, Level, Settings

if TYPE_CHECKING:
    from segmenter.reading.sources import Source
    from segmenter.segmentation.result import Result
    from segmenter.segmentation.survey import Survey, Units

_ANY = Settings(1, 1, 1)  # stands in where nothing has to be picked


@dataclass(frozen=True)
class Options:
    """The arguments of `segment`, and `count` or `detail` of `merged`. Every instance is valid.

    Examples
    --------
    >>> Options(range_bandwidth=10, count=12).segment("coffee.png").count
    12
    """

    spatial_bandwidth: float | None = None
    range_bandwidth: float | None = None
    min_size: int | None = None
    kernel: Kernel = "flat"
    exact: bool = False
    threads: int | None = None
    count: int | None = None
    detail: float | None = None
    smoothing: float | None = field(default=None, kw_only=True)
    value_bandwidth: float | Sequence[float] | None = field(default=None, kw_only=True)
    models: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        self._over(_ANY)
        if self.threads is not None:
            THREADS.check(self.threads)
        if self._merges:
            Level(self.count, self.detail)

    @property
    def is_automatic(self) -> bool:
        """Whether nothing was chosen that could change the segments."""
        return self == Options(threads=self.threads)

    @property
    def _merges(self) -> bool:
        return self.count is not None or self.detail is not None

    def _over(self, automatic: Settings) -> Settings:
        numbers = {
            name: value
            for name in ("spatial_bandwidth", "range_bandwidth", "min_size", "value_bandwidth")
            if (value := getattr(self, name)) is not None
        }
        return automatic.changed(
            **numbers,
            kernel=self.kernel,
            exact=self.exact,
            smoothing=self.smoothing,
            models=self.models,
        )

    def settings_for(self, units: "Units", survey: "Callable[[], Survey]") -> Settings:
        """With what was left out picked from a picture's survey, which is made only then."""
        from segmenter.segmentation.automatic import settings_from

        has_range = self.range_bandwidth is not None or self.value_bandwidth is not None
        is_complete = has_range and None not in (self.spatial_bandwidth, self.min_size)
        automatic = _ANY if is_complete else settings_from(survey(), self.kernel)
        return units.stated(self._over(automatic))

    def fetch_models(self) -> None:
        """Download them if they are asked for and missing. A batch does so before it starts."""
        if self.models:
            from segmenter.models.store import download_models

            download_models()

    def segment(self, picture: "Source", progress: Progress | None = None) -> "Result":
        from segmenter.api.pretrained import equipped
        from segmenter.reading.sources import as_picture
        from segmenter.segmentation.pipeline import Stages

        segmenting, merging = (progress or Progress()).stages(3, 2 * self._merges)
        stages = Stages(as_picture(picture))
        settings = self.settings_for(stages.units, lambda: stages.survey)
        self.fetch_models()
        result = equipped(stages.run(settings, threads=self.threads, progress=segmenting))
        return result.merged(self.count, self.detail, progress=merging) if self._merges else result
