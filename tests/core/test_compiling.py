"""A compile holds nobody up: it can be interrupted, and processes share it."""

import os
import subprocess
import sys

import pytest

# A kernel whose compile says that it has begun, and then lasts as long as `hold` does.
SLOW_KERNEL = """
import os, signal, sys, threading, time
from numba.core import event
from segmenter import Cancelled, Progress
from segmenter.core.runtime.compiling import is_compiling
from segmenter.core.runtime.jit import kernel
from segmenter.core.runtime.threads import ThreadPool

@kernel
def double(number):
    return 2 * number

class Holder(event.Listener):
    def on_start(self, _):
        print("compiling", flush=True)
        hold()

    def on_end(self, _):
        pass

event.register("numba:compile", Holder())
"""


@pytest.fixture
def start(tmp_path):
    def start(code, *arguments):
        script = tmp_path / "script.py"
        if not script.exists():
            script.write_text(SLOW_KERNEL + code)
        return subprocess.Popen(
            [sys.executable, script, *arguments],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    return start


def words(process):
    try:
        text = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return text.split()


@pytest.mark.parametrize("stop", ["signal.raise_signal(signal.SIGINT)", "progress.cancel()"])
def test_all_threads_leave_a_compile_that_never_ends(start, stop):
    code = f"""
def hold():
    {stop}
    threading.Event().wait()

progress = Progress()
try:
    ThreadPool(3, progress).map(double, 9)
except (KeyboardInterrupt, Cancelled) as error:
    print(type(error).__name__, is_compiling())
"""
    expected = "Cancelled" if "cancel" in stop else "KeyboardInterrupt"
    assert words(start(code)) == ["compiling", expected, "True"]


def test_a_second_process_waits_for_the_first_but_not_for_ever(start):
    code = """
from segmenter.core.runtime import cache
cache._PATIENCE_SECONDS = float(sys.argv[1])
hold = sys.stdin.read

def tell():
    while not is_compiling():
        time.sleep(0.001)
    print("missing", flush=True)

if len(sys.argv) > 2:
    threading.Thread(target=tell).start()
print(double(21))
"""
    first = start(code, "0")
    assert first.stdout.readline() == "compiling\n"
    patient = start(code, "100", "tell")
    assert patient.stdout.readline() == "missing\n"
    assert words(start(code, "0.1")) == ["compiling", "42"]
    assert words(first) == ["42"]
    assert words(patient) == ["42"]


def test_kernels_made_from_one_source_are_stored_apart(start):
    code = """
hold = int

def multiplier(factor):
    def multiply(number):
        return factor * number
    return kernel(multiply)

print(*(multiplier(int(each))(7) for each in sys.argv[1:]))
"""
    assert words(start(code, "2")) == ["compiling", "14"]
    assert words(start(code, "3")) == ["compiling", "21"]
    assert words(start(code, "3", "2")) == ["21", "14"]


def test_work_goes_on_after_the_main_thread_has_ended(start):
    code = """
hold = int

def late():
    threading.main_thread().join()
    print(*ThreadPool(2).map(double, 3))

threading.Thread(target=late).start()
"""
    assert words(start(code)) == ["compiling", "0", "2", "4"]
