"""Starting and ending the program."""

import gc
import os
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from segmenter import __version__
from segmenter.gui.libraries import WITHOUT_WINDOW
from segmenter.gui.look.theme import LOGO
from segmenter.gui.preferences import Preferences
from segmenter.gui.widgets.labels import show_failure
from segmenter.gui.window import Window
from segmenter.workspace.tasks.worker import Failure


def run(picture: Path | None) -> None:
    application = QApplication.instance() or _start_qt()
    application.setApplicationName("Segmenter")
    application.setApplicationVersion(__version__)
    QApplication.setWindowIcon(QIcon(str(LOGO)))
    # Compiling is pure Python, and the window waits one interval each time that it needs the GIL.
    sys.setswitchinterval(0.0005)
    # A full collection of Numba's objects holds the GIL for long, so make those rare.
    gc.set_threshold(5000, 10, 1000)
    window = Window(Preferences())

    def show_error(_: type, error: BaseException, __: TracebackType | None) -> None:
        show_failure(window, Failure.of(error, "The window"))

    sys.excepthook = show_error
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit())
    heartbeat = QTimer(application, interval=50)  # Python hears signals only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    window.start(picture)
    application.exec()
    sys.excepthook = sys.__excepthook__
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.finish(keep_work=True)  # after a signal, nobody was asked


def _start_qt() -> QApplication:
    warnings: list[str] = []

    def leave_before_abort(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
        warnings.append(text)
        if kind == QtMsgType.QtFatalMsg:
            cause = warnings[0].strip().rstrip(".")
            print(f"Error: Qt can't open a window: {cause}. {WITHOUT_WINDOW}", file=sys.stderr)
            os._exit(1)

    previous = qInstallMessageHandler(leave_before_abort)
    application = QApplication(["segmenter"])
    qInstallMessageHandler(previous)
    return application
