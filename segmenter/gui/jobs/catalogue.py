"""The jobs, in the order of the switcher."""

from segmenter.gui.jobs.cutout import CutOut
from segmenter.gui.jobs.job import Job
from segmenter.gui.jobs.segment import Segment

JOBS: tuple[type[Job], ...] = (
    Segment,
    CutOut,
)
