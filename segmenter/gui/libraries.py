"""Checks that Qt can start, since Qt itself aborts the process when it can't."""

import ctypes
import os
import sys

from segmenter.errors import SegmenterError

# The system libraries that PySide6's wheel links to, and their packages on Debian and Ubuntu.
ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
BY_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": "libx11-xcb1",
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-image.so.0": "libxcb-image0",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-randr.so.0": "libxcb-randr0",
        "libxcb-render-util.so.0": "libxcb-render-util0",
        "libxcb-render.so.0": "libxcb-render0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxcb-shm.so.0": "libxcb-shm0",
        "libxcb-sync.so.1": "libxcb-sync1",
        "libxcb-util.so.1": "libxcb-util1",
        "libxcb-xfixes.so.0": "libxcb-xfixes0",
        "libxcb-xkb.so.1": "libxcb-xkb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    },
    "wayland": {
        "libwayland-client.so.0": "libwayland-client0",
        "libwayland-cursor.so.0": "libwayland-cursor0",
    },
}
_DISPLAYS = {"xcb": "DISPLAY", "wayland": "WAYLAND_DISPLAY"}
WITHOUT_WINDOW = "'segmenter segment' and 'segmenter cluster' work without one."


def check_system() -> None:
    """Raise an error that names what to install, unless one of Qt's platforms has all it needs."""
    if sys.platform != "linux":
        return
    chosen = os.environ.get("QT_QPA_PLATFORM")
    if chosen:
        platforms = [name.partition(":")[0].partition("-")[0] for name in chosen.split(";")]
    else:
        platforms = [name for name, variable in _DISPLAYS.items() if os.environ.get(variable)]
    missing = min(
        (_missing(ALWAYS | BY_PLATFORM.get(name, {})) for name in platforms or ["xcb"]), key=len
    )
    if missing:
        raise SegmenterError(
            f"The window needs system libraries that are missing: {', '.join(missing)}.\n"
            f"On Debian or Ubuntu, run: sudo apt-get install {' '.join(missing.values())}"
        )
    if not platforms:
        raise SegmenterError(
            f"The window needs a display, and DISPLAY is not set. {WITHOUT_WINDOW}"
        )


def _missing(packages: dict[str, str]) -> dict[str, str]:
    missing = {}
    for library, package in packages.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing[library] = package
    return missing
