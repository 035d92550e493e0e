"""The jobs, in the order of the switcher."""

from segmenter.gui.jobs.classify import Classify
from segmenter.gui.jobs.count import Counter
from segmenter.gui.jobs.cutout import CutOut
from segmenter.gui.jobs.job import Job
from segmenter.gui.jobs.segment import Segment

JOBS: tuple[type[Job], ...] = (
    Segment,
    CutOut,
    Classify,
    Counter,
)
