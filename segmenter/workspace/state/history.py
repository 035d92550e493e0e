"""Undo and redo over immutable states."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

State = TypeVar("State")
_STEPS = 100


class History(Generic[State]):
    def __init__(self, present: State) -> None:
        self.present = present
        self._past: deque[tuple[str, State]] = deque(maxlen=_STEPS)
        self._future: list[tuple[str, State]] = []
        self._gesture: object = None

    def record(self, state: State, name: str, gesture: object = None) -> None:
        """Make `state` the present. Changes in a row with one `gesture` are undone together."""
        if gesture is None or gesture != self._gesture:
            self._past.append((name, self.present))
        self.present, self._gesture = state, gesture
        self._future.clear()

    def bookmark(self) -> Callable[[], None]:
        """What takes back every step from now on, as if none had been made."""
        present, past, future = self.present, self._past.copy(), self._future.copy()

        def go_back() -> None:
            self.present, self._past, self._future, self._gesture = present, past, future, None

        return go_back

    def rewrite(self, change: Callable[[State], State]) -> None:
        """Change every state alike, and drop the steps that no longer do anything."""
        self.present = change(self.present)
        for steps in (self._past, self._future):
            changed, nearer = [], self.present
            for name, state in reversed(steps):
                if (state := change(state)) != nearer:
                    changed.append((name, nearer := state))
            steps.clear()
            steps.extend(reversed(changed))

    @property
    def undo_name(self) -> str | None:
        return self._past[-1][0] if self._past else None

    @property
    def redo_name(self) -> str | None:
        return self._future[-1][0] if self._future else None

    def undo(self) -> None:
        if self._past:
            name, state = self._past.pop()
            self._future.append((name, self.present))
            self.present, self._gesture = state, None

    def redo(self) -> None:
        if self._future:
            name, state = self._future.pop()
            self._past.append((name, self.present))
            self.present, self._gesture = state, None
