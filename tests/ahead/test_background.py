"""The process that compiles in the background."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

ONE_KERNEL = "import numpy, segmenter.core.union_find as sets; sets.number_sets(numpy.int32([0]))"


@pytest.fixture
def left_running(tmp_path):
    """Lists the processes that work for this test's cache, and ends them afterwards."""

    def found():
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ahead = "segmenter.ahead" in process.cmdline()
                if is_ahead and process.environ().get("NUMBA_CACHE_DIR") == str(tmp_path):
                    yield process

    yield lambda: list(found())
    for process in found():
        process.kill()


def use_a_kernel(folder, switch):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder), "SEGMENTER_COMPILE_AHEAD": switch}
    # Capturing would last as long as any process that had inherited the pipes.
    command = [sys.executable, "-c", ONE_KERNEL]
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert done.stderr == b""


def test_a_missing_kernel_starts_it_and_it_goes_on_alone(tmp_path, left_running):
    use_a_kernel(tmp_path, "")
    assert left_running()
    deadline = time.monotonic() + 240
    while len(list(tmp_path.rglob("*.nbc"))) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_it_is_not_started_when_switched_off_or_when_nothing_is_missing(tmp_path, left_running):
    use_a_kernel(tmp_path, "0")
    assert not left_running()
    use_a_kernel(tmp_path, "")
    assert not left_running()
