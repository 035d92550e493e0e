"""The exercises that compile ahead."""

import subprocess
import sys

# In a process of its own, where no other test has used a kernel.
UNREACHED = """
import gc, importlib, pkgutil
from segmenter import core
from segmenter.ahead.exercises import by_need
from segmenter.core.runtime.jit import Kernel

for exercise in by_need():
    exercise()
for module in pkgutil.walk_packages(core.__path__, "segmenter.core."):
    importlib.import_module(module.name)
kernels = [each for each in gc.get_objects() if type(each) is Kernel]
assert len(kernels) > 20
reached = [each for each in kernels if each.overloads]
for caller in reached:  # what only compiled code calls is stored as a part of its caller
    function = caller.py_func
    named = map(function.__globals__.get, function.__code__.co_names)
    reached += [each for each in named if hasattr(each, "py_func") and each not in reached]
print(*(f"{each.__module__}.{each.__qualname__}" for each in kernels if each not in reached))
"""


def test_every_kernel_is_reached_by_an_exercise():
    done = subprocess.run([sys.executable, "-c", UNREACHED], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not done.stdout.strip(), f"segmenter/ahead/exercises/ misses {done.stdout}"
