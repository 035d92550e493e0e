"""Whether Numba is compiling, so that the window can explain the wait."""

from numba.core import event


class _Depth(event.Listener):  # type: ignore[misc]
    """Numba compiles under one lock, so a plain count is safe."""

    depth = 0

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth = max(0, self.depth - 1)


_listener = _Depth()
event.register("numba:compile", _listener)


def is_compiling() -> bool:
    return _listener.depth > 0
