"""What the workspace announces, so that each view redraws only for what changed."""

from collections.abc import Callable
from typing import Generic, ParamSpec

from segmenter.workspace.tasks.worker import Failure

News = ParamSpec("News")


class Event(Generic[News]):
    def __init__(self) -> None:
        self._listeners: list[Callable[News, object]] = []

    def connect(self, listener: Callable[News, object]) -> None:
        self._listeners.append(listener)

    def emit(self, *news: News.args, **named: News.kwargs) -> None:
        for listener in self._listeners:
            listener(*news, **named)


class Events:
    def __init__(self) -> None:
        self.picture: Event[[]] = Event()  # another picture is shown; the next three follow
        self.settings: Event[[]] = Event()  # the settings or the level
        self.parts: Event[[]] = Event()  # any part of the state; see also `Workspace.watch`
        self.frame: Event[[]] = Event()  # the result pane has a new frame, or none
        self.view: Event[[]] = Event()  # another view was chosen
        self.activity: Event[[]] = Event()  # a task began or ended
        self.failed: Event[[Failure]] = Event()
