"""Measure Segmenter beside its peers: python -m benchmarks SHARED_FOLDER [NAME ...]"""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

_SUPPORT = {"__main__", "artwork", "orfeo", "peers", "timing"}
NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in _SUPPORT
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("shared", type=Path, help="the folder with bsds500/, pictures/ and points/")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
for name in arguments.names or NAMES:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").run(arguments.shared)
