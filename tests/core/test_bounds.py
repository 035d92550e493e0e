"""With NUMBA_BOUNDSCHECK=1, raw pointers and lanes are checked too."""

import os
import subprocess
import sys

# The arrays are the middle of a larger one, so that an overrun which is missed does no harm.
OVERRUNS = """
import numpy as np
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, load, splat, store, total

@inline
def item(pointer, at):
    return pointer[at]

@kernel
def read(array, at):
    return item(flat(array), at)

@kernel
def write(array, at):
    flat(array)[at] = 1

@kernel
def read_lanes(array, at):
    return total(load(array, at))

@kernel
def write_lanes(array, at):
    store(array, at, splat(1))

array = np.zeros((9, 20), np.float32)[3:6]
for access, length in (read, 1), (write, 1), (read_lanes, WIDTH), (write_lanes, WIDTH):
    for at in -1, 0, 60 - length, 61 - length:
        try:
            access(array, at)
            print("passed")
        except IndexError:
            print("caught")
"""


def outcomes(folder, checked):
    script = folder / "overruns.py"
    script.write_text(OVERRUNS)
    environment = os.environ | {"NUMBA_BOUNDSCHECK": checked, "NUMBA_CACHE_DIR": str(folder)}
    return subprocess.check_output([sys.executable, script], env=environment, text=True).split()


def test_an_overrun_by_one_item_is_caught_only_when_asked(tmp_path):
    assert outcomes(tmp_path, checked="0") == ["passed"] * 16
    assert outcomes(tmp_path, checked="1") == ["caught", "passed", "passed", "caught"] * 4
