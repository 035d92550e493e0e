#!/usr/bin/env python3
"""Set Segmenter up in this folder's .venv, and start it. Only Python is needed.

python3 run.py [ARGUMENTS]          what `segmenter [ARGUMENTS]` does; with none, the window
python3 run.py --test [ARGUMENTS]   the tests; the arguments go to pytest
python3 run.py --set-up             only the set-up, which the others do when it is needed
python3 run.py --models [...]       add what the optional pretrained models need; then as above
"""

from __future__ import annotations

import ast
import ctypes
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
RECORD = ENVIRONMENT / "segmenter-setup.txt"  # a fingerprint, then the extras installed for it
COMPILED = ENVIRONMENT / "segmenter-compiled.txt"  # a fingerprint of the kernels' source
SEGMENTER = ("-P", "-m", "segmenter")
EXTRAS = {"classes", "geo", "heic", "points", "scenes"}
OLDEST_PYTHON = (3, 11)
# PyPI's PyTorch for Linux is built for CUDA. Only a build without it has this version.
CPU_TORCH, CPU_TORCH_INDEX = "torch==2.13.0+cpu", "https://download.pytorch.org/whl/cpu"
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def succeeds(*command: str | Path, quietly: bool = False) -> bool:
    """Run a step of the set-up. Standard output is kept free for Segmenter's own."""
    output = subprocess.DEVNULL if quietly else sys.stderr
    try:
        return not subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    except OSError:
        return False


def loads(library: str) -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(library))
    return False


def missing_for_qt() -> dict[str, str]:
    """What Qt lacks on Linux, and the Debian package of each."""
    # Read, not imported: the package needs libraries that this Python doesn't have.
    source = ast.parse((ROOT / "segmenter/gui/libraries.py").read_bytes()).body
    tables = {ast.unparse(s.targets[0]): s.value for s in source if isinstance(s, ast.Assign)}
    always, by_platform = (ast.literal_eval(tables[name]) for name in ("ALWAYS", "BY_PLATFORM"))
    wayland = by_platform["wayland"] if os.environ.get("WAYLAND_DISPLAY") else {}
    needed = always | by_platform["xcb"] | wayland
    missing = {library: package for library, package in needed.items() if not loads(library)}
    if not any(any(Path(folder).expanduser().rglob("*.[ot]t[fc]")) for folder in FONT_FOLDERS):
        missing["a font"] = "fonts-dejavu-core"
    return missing


def install_system_packages(missing: dict[str, str]) -> None:
    """Install them where that is possible, else say how. What depends on them fails clearly."""
    say(f"This system lacks: {', '.join(missing)}.")
    if not shutil.which("apt-get"):
        say("Install them with your system's package manager.")
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing.values()]
    as_root = []
    if os.geteuid() != 0:
        as_root = ["sudo"] if sys.stderr.isatty() else ["sudo", "--non-interactive"]
    if not as_root or shutil.which("sudo"):
        say(f"Installing them now with: {shlex.join([*as_root, *install])}")
        if succeeds(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c", apt(install)):
            return
    say(f"They were not installed. As root, run: apt-get update; {shlex.join(install)}")


def apt(install: list[str]) -> str:
    """One script, so that sudo asks once. An unrelated broken source must not stop the install."""
    return f"apt-get update -qq; {shlex.join(install)} -qq -o DPkg::Lock::Timeout=120"


def has_cuda() -> bool:
    """Whether there is a GPU for the CUDA build, which PyPI has only for Linux."""
    return sys.platform == "linux" and succeeds("nvidia-smi", "--list-gpus", quietly=True)


def announce_models() -> None:
    size = "6 GB, with CUDA for your GPU" if has_cuda() else "1 GB"
    say(
        f"The pretrained models need PyTorch and transformers, which take about {size}. The models "
        "themselves (244 MB) are downloaded when you first turn them on."
    )


def installs_cpu_torch(install: tuple[str | Path, ...]) -> bool:
    """From the user's own mirror if that has it, and else from PyTorch's index."""
    say("Installing PyTorch without CUDA, since there is no GPU for it.")
    return succeeds(*install, CPU_TORCH, quietly=True) or succeeds(
        *install, CPU_TORCH, "--extra-index-url", CPU_TORCH_INDEX
    )


def install_python_packages(extras: set[str]) -> None:
    wanted = f"[{','.join(sorted(extras))}]"
    say(f"Installing Segmenter{wanted} and its libraries into {ENVIRONMENT}. This is done once.")
    steps: list[tuple[str | Path, ...]] = []
    if not succeeds(PYTHON, "--version", quietly=True):
        steps.append((sys.executable, "-m", "venv", "--clear", "--without-pip", ENVIRONMENT))
    if not succeeds(PYTHON, "-m", "pip", "--version", quietly=True):
        steps.append((PYTHON, "-m", "ensurepip", "--default-pip"))
    install = (PYTHON, "-m", "pip", "--disable-pip-version-check", "install", "--prefer-binary")
    is_ready = all(succeeds(*step) for step in steps)
    if is_ready and "models" in extras and sys.platform == "linux" and not has_cuda():
        is_ready = installs_cpu_torch(install)
    if not (is_ready and succeeds(*install, "--editable", f"{ROOT}{wanted}")):
        sys.exit("Error: the set-up failed, for the reason above. Run this again to carry on.")
    RECORD.write_text(" ".join([fingerprint(ROOT / "pyproject.toml"), *sorted(extras)]))


def fingerprint(*files: Path) -> str:
    place = repr((ROOT, sys.version_info[:2])).encode()
    return hashlib.sha256(place + b"".join(file.read_bytes() for file in files)).hexdigest()


def recorded() -> list[str]:
    return RECORD.read_text().split() if RECORD.exists() and PYTHON.exists() else []


def is_installed(extras: set[str]) -> bool:
    return {fingerprint(ROOT / "pyproject.toml"), *extras} <= set(recorded())


def kernels_fingerprint() -> str:
    return fingerprint(RECORD, *sorted(ROOT.glob("segmenter/core/**/*.py")))


def is_compiled() -> bool:
    return COMPILED.exists() and COMPILED.read_text() == kernels_fingerprint()


def compile_kernels() -> None:
    """A failure stops nothing, since a kernel that is missing is compiled when it is used."""
    say("Compiling the engine for this computer. This is done once.")
    if succeeds(PYTHON, *SEGMENTER, "compile"):
        COMPILED.write_text(kernels_fingerprint())


def set_up(extras: set[str], *, needs_qt: bool) -> None:
    if sys.version_info < OLDEST_PYTHON:
        needed, found = (".".join(map(str, v[:2])) for v in (OLDEST_PYTHON, sys.version_info))
        sys.exit(f"Error: Segmenter needs Python {needed} or newer, and this is Python {found}.")
    if "models" in recorded():  # once added, they are kept up to date
        extras = extras | {"models"}
    elif "models" in extras:
        announce_models()
    installed = is_installed(extras)
    if sys.platform == "linux":
        missing = missing_for_qt() if needs_qt else {}
        if not installed and not find_spec("ensurepip"):  # Debian packages it apart from Python
            missing["Python's ensurepip"] = f"python3.{sys.version_info.minor}-venv"
        if missing:
            install_system_packages(missing)
    if not installed:
        install_python_packages(extras)
    if not is_compiled():
        compile_kernels()


def main(arguments: list[str]) -> int:
    extras = EXTRAS
    if arguments[:1] == ["--models"]:
        extras, arguments = EXTRAS | {"models"}, arguments[1:]
        if not arguments:
            set_up(extras, needs_qt=False)
            say("Ready. Turn on 'Use Pretrained Models' in the window, or give a command --models.")
            return 0
    if arguments == ["--set-up"]:
        set_up(extras, needs_qt=True)
        return 0
    if arguments[:1] == ["--test"]:
        set_up(extras | {"test"}, needs_qt=True)
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    else:
        opens_window = len(arguments) < 2 and not "".join(arguments).startswith("-")
        set_up(extras, needs_qt=opens_window)
        command = [str(PYTHON), *SEGMENTER, *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # so that signals reach the program itself
    # The program hears Ctrl+C too, and must not be killed while it clears its drafts away.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
