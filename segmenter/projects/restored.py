"""A result that comes from a project."""

from functools import cached_property

from segmenter.arrays import Bytes
from segmenter.progress import Progress, check_heeded
from segmenter.segmentation.pipeline import Stages
from segmenter.segmentation.result import Result


class Restored(Result):
    """Projects keep segments but not modes, so those are found again if they are asked for."""

    @cached_property
    def _climbed(self) -> Result:
        cancellable = Progress(lambda _: check_heeded())
        return Stages(self.picture).run(self.settings, progress=cancellable)

    def filtered(self) -> Bytes:
        return self._climbed.filtered()
