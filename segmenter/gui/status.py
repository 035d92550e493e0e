"""The status bar: what is under the pointer, what is being worked on, and the picture's facts."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QColor, QPixmap
from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton

from segmenter.gui.widgets.labels import ElidedLabel, Label
from segmenter.phrases import counted
from segmenter.workspace.inspection import Segment
from segmenter.workspace.tasks import engine
from segmenter.workspace.workspace import Workspace

_PATIENCE_SECONDS = 0.35  # quicker work shows no progress, which would only flicker
_NEWS_MILLISECONDS = 8000


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace, stop: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self._segment: Segment | None = None
        self._hint = self._values = self._news = ""
        self._swatch, self._message = Label(), ElidedLabel()
        self._activity, self._facts = ElidedLabel(), Label()
        self._activity.setMaximumWidth(420)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedWidth(110)
        self._progress.setAccessibleName("Progress")
        self._stop = QToolButton()
        self._stop.setDefaultAction(stop)
        self._stop.setStyleSheet("padding: 0")
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 1, 8, 1)
        self.setMinimumHeight(self.fontMetrics().height() + 14)
        self.addPermanentWidget(self._swatch)
        self.addPermanentWidget(self._message, 1)
        for widget in (self._activity, self._progress, self._stop, self._facts):
            self.addPermanentWidget(widget)
        self._swatch.hide()
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._show_activity)
        self._forget = QTimer(self, interval=_NEWS_MILLISECONDS, singleShot=True)
        self._forget.timeout.connect(lambda: self.tell(""))
        workspace.events.activity.connect(self._show_activity)

    def tell(self, news: str) -> None:
        """Say what has just happened, until the user points at another segment."""
        self._news = news
        if news:
            self._forget.start()
        self._show_message()

    def refresh(self, segment: Segment | None, values: str, hint: str) -> None:
        """`values` are those of a measured picture under the pointer."""
        if segment is not self._segment and segment:
            swatch = QPixmap(14, 14)
            swatch.fill(QColor(*segment.colour))
            self._swatch.setPixmap(swatch)
            if self._segment:
                self._news = ""
        self._segment, self._values, self._hint = segment, values, hint
        self._show_message()
        self._show_activity()
        document, frame = self._workspace.document, self._workspace.frame
        facts = ["{} × {} px".format(*document.size)] if document else []
        if frame:
            about = "" if frame.result else "about "
            where = " in this part" if document and document.excerpt else ""
            facts.append(about + counted(frame.count, "segment") + where)
            seconds = frame.seconds
            facts.append(f"{max(1, seconds * 1000):.0f} ms" if seconds < 1 else f"{seconds:.1f} s")
        self._facts.setText("  ·  ".join(facts))

    def _show_message(self) -> None:
        segment = None if self._news else self._segment
        self._swatch.setVisible(segment is not None)
        if segment is None:
            self._message.setText(self._news or self._values or self._hint)
            return
        (x, y), colour, document = segment.centroid, segment.colour, self._workspace.document
        left, top = document.excerpt.corner if document and document.excerpt else (0, 0)
        frame = self._workspace.frame
        name = "Shape" if frame and frame.drawing.shapes else f"Segment {segment.label}"
        facts = [name, f"{segment.area:,} px", segment.true_area]
        if self._values:
            facts.append(f"here {self._values}")
        else:
            facts += (
                f"centroid {left + x:.1f}, {top + y:.1f}",
                f"{QColor(*colour).name()}, RGB {colour}",
            )
        self._message.setText("  ·  ".join(filter(None, facts)))

    def _show_activity(self) -> None:
        task = self._workspace.activity
        if task is None:
            self._poll.stop()
        elif not self._poll.isActive():
            self._poll.start()
        shown = task is not None and time.monotonic() - task.asked > _PATIENCE_SECONDS
        for widget in (self._activity, self._progress, self._stop):
            widget.setVisible(shown)
        if task and shown:
            compiling = engine.is_compiling()
            text = "Compiling for this computer (first use only)" if compiling else task.title
            self._activity.setText(f"{text}…")
            self._progress.setRange(0, 0 if compiling or not task.fraction else 100)
            self._progress.setValue(round(100 * task.fraction))
