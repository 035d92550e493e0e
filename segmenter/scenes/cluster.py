"""A Dask cluster as the workers. Whatever goes wrong with it becomes one error."""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from segmenter.errors import MissingExtraError, SegmenterError
from segmenter.progress import Progress
from segmenter.scenes.scheduling import Value, Work, tasks_for

if TYPE_CHECKING:
    from distributed import Client

_CONNECTING_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 120  # time enough for a nanny or a queue to start one
_GLANCE = 0.02  # seconds between looks at the tasks


class ClusterError(SegmenterError):
    """A cluster can't be reached, or can't do the work."""


@dataclass(frozen=True)
class Cluster:
    client: Any
    address: str

    @property
    def threads(self) -> int:
        with self._explained():
            return max(1, sum(self.client.nthreads().values()))

    def at_most(self, threads: int) -> "Cluster":
        return self

    def map(self, work: Work[Value], items: Sequence[Any], progress: Progress) -> list[Value]:
        with self._explained():
            futures = self.client.compute(tasks_for(work, items))
            try:
                self._wait(futures, progress)
                values: list[Value] = self.client.gather(futures)
            except BaseException:
                if self.client.status == "running":
                    self.client.cancel(futures)
                raise
        return values

    def _wait(self, futures: list[Any], progress: Progress) -> None:
        """Until all are finished at one time: those of a worker that dies are pending again."""
        asked = staffed = time.monotonic()
        while waiting := [future for future in futures if future.status != "finished"]:
            progress.report(1 - len(waiting) / len(futures))
            for future in waiting:
                if future.status in ("error", "cancelled"):
                    future.result()
            if self.client.status != "running":
                raise OSError
            time.sleep(_GLANCE)
            if (now := time.monotonic()) > asked + 1:
                asked, staffed = now, now if self.client.nthreads() else staffed
                if now > staffed + _SECONDS_WITHOUT_WORKERS:
                    raise ClusterError(f"The scheduler at {self.address} has no workers.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except SegmenterError:
            raise
        except KilledWorker as error:
            raise ClusterError(
                f"Workers at {self.address} kept dying on one tile. "
                "Give them more memory, or use smaller tiles."
            ) from error
        except (ImportError, RuntimeError, OSError, CancelledError) as error:
            if isinstance(error, OSError | CancelledError) or self.client.status != "running":
                raise ClusterError(f"The scheduler at {self.address} was lost.") from error
            raise ClusterError(
                f"The cluster at {self.address} can't run the work. Its scheduler and workers "
                f"need this release of Segmenter. It says: {str(error).splitlines()[0]}"
            ) from error


@contextmanager
def connected(scheduler: "str | Client") -> Iterator[Cluster]:
    if not isinstance(scheduler, str):
        yield Cluster(scheduler, getattr(scheduler.scheduler, "address", "the client's address"))
        return
    if not find_spec("distributed"):
        raise MissingExtraError.of("A cluster", "scenes")
    from distributed import Client

    with _without_logs():
        try:
            client = Client(scheduler, timeout=_CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, AssertionError) as error:
            cause = "no Dask scheduler answers" if isinstance(error, OSError) else error
            raise ClusterError(f"Can't reach the scheduler at {scheduler}: {cause}.") from error
        try:
            yield Cluster(client, scheduler)
        finally:
            with suppress(OSError):
                client.close()


@contextmanager
def _without_logs() -> Iterator[None]:
    """A client of our own would log tracebacks of what our errors already say."""
    log = logging.getLogger("distributed")
    logs = [log, *(logging.getLogger(f"distributed.{name}") for name in ("client", "core"))]
    levels = [each.level for each in logs]
    for each in logs:
        each.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for each, level in zip(logs, levels, strict=True):
            each.setLevel(level)
