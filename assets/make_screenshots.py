"""Makes the manual's screenshots from the real window: python assets/make_screenshots.py"""

import os
import shutil
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QPointF, QSettings
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from segmenter.gui.preferences import Preferences
from segmenter.gui.window import Window
from segmenter.settings import Level
from segmenter.workspace.jobs import selection
from segmenter.workspace.samples import FOLDER
from segmenter.workspace.state.edits import Gesture, Point

ASSETS = Path(__file__).resolve().parent


def make(window: Window) -> None:
    workspace, commands, transfers = window.workspace, window.commands, window.transfers
    canvas = window.editor.canvas

    def settle() -> None:
        QApplication.processEvents()
        while not workspace.idle:
            time.sleep(0.01)
            QApplication.processEvents()

    def shoot(name: str, widget: QWidget = window) -> None:
        settle()
        QTest.qWait(100)  # layouts catch up
        widget.grab().save(str(ASSETS / f"{name}.png"), quality=0)  # the best compression

    def open_sample(name: str) -> None:
        workspace.edit(selection.NOTHING)
        settle()
        transfers.open(FOLDER / name)
        settle()

    def use(tool: str, *points: Point) -> None:
        commands[f"tool:{tool}"].trigger()
        assert canvas.tool
        canvas.tool.use(Gesture(points, radius=4, scale=1 / canvas.viewport.zoom))
        settle()

    transfers.open(FOLDER / "astronaut.png")
    shoot("window")

    commands["export as"].trigger()
    shoot("window-export", transfers.export_dialog)
    transfers.export_dialog.reject()

    open_sample("coffee.png")
    workspace.set_level("Segments", Level(count=24))
    commands["view:boundaries"].trigger()
    commands["table"].trigger()
    settle()
    use("click", (290, 150))
    QTest.mouseMove(canvas, QPointF(*canvas.viewport.to_pane(130, 260)).toPoint())
    shoot("window-objects")
    commands["table"].trigger()

    commands["theme:Dark"].trigger()
    open_sample("coffee.png")
    canvas.pointer = None
    commands["job:cutout"].trigger()
    use("object", (210, 70), (290, 150), (300, 250), (150, 270), (250, 350), (360, 290), (440, 200))
    use("background", (40, 370), (40, 60), (140, 40))
    use("background", (460, 30), (550, 120), (520, 370), (458, 317))
    shoot("window-cutout")
    commands["theme:Light"].trigger()
    commands["job:segment"].trigger()

    shutil.copytree(FOLDER, "photos")
    Path("photos/broken.png").write_bytes((FOLDER / "coffee.png").read_bytes()[:5000])
    transfers.batch_dialog.offer([Path("photos")])
    transfers.batch_dialog.folder.setText("segmented")
    transfers.batch_dialog.go.click()
    shoot("window-batch", transfers.batch_dialog)


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with TemporaryDirectory() as scratch, chdir(scratch):
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        main_window = Window(Preferences())
        main_window.resize(1280, 720)
        main_window.start(None)
        make(main_window)
        main_window.finish()
