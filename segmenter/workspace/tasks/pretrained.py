"""The pretrained models' work on the open picture, which runs beside everything else."""

from functools import partial

from segmenter.picture import Picture
from segmenter.workspace.tasks import engine
from segmenter.workspace.tasks.worker import Task, Worker


class Forereader:
    """Has both models read a picture once, before a slider or a click needs them."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self._picture: Picture | None = None
        self._task: Task | None = None

    def follow(self, picture: Picture | None) -> Task | None:
        """Turn to this picture, or to none. Stopped work begins again; a failure doesn't."""
        if picture is not self._picture or (self._task and not self._task.wanted):
            self.worker.abandon()
            self._picture, self._task = picture, None
            if picture:
                title = "The models are reading the picture"
                self._task = self.worker.add(title, partial(_read, picture), lambda _: None)
        return self._task

    def forget_failure(self) -> None:
        """Work that succeeded is kept with the picture, so repeating it costs nothing."""
        if self._task and self._task.over.is_set():
            self._picture = None


def _read(picture: Picture, task: Task) -> None:
    engine.load()
    from segmenter.api.pretrained import models_of

    for_merging, for_clicks = task.progress.stages(1, 5)
    models_of(picture).patches(for_merging)
    models_of(picture).embedding(for_clicks)
