"""Double-click this on Windows to open the window. A console shows only during the set-up."""

import subprocess
import sys
from pathlib import Path

import run

if not (run.is_installed(run.EXTRAS) and run.is_compiled()):
    python = Path(sys.executable).with_name("python.exe")
    # The pause keeps the reason for a failure on the screen.
    if subprocess.call(f'cmd /s /c ""{python}" run.py --set-up || (pause & exit 1)"', cwd=run.ROOT):
        sys.exit(1)
subprocess.Popen([run.PYTHON.with_name("segmenter-window.exe"), *sys.argv[1:]])
