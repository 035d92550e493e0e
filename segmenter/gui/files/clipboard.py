"""Pictures on the clipboard, with their transparency."""

import sys
from typing import NamedTuple, Self

from PySide6.QtCore import QBuffer, QByteArray, QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from segmenter.arrays import Bytes
from segmenter.gui.panes.images import image_over

# Programs on Windows take alpha only from this format. Elsewhere, Qt's own formats keep it.
WINDOWS_PNG = 'application/x-qt-windows-mime;value="PNG"'
NEEDS_PNG = sys.platform == "win32"
_QUICK = 85  # Qt's "quality" for light compression


class Copy(NamedTuple):
    image: QImage
    png: QByteArray | None

    @classmethod
    def of(cls, pixels: Bytes) -> Self:
        """Call it on a worker."""
        image = image_over(pixels).copy()
        if pixels.ndim == 2:
            image.reinterpretAsFormat(QImage.Format.Format_Grayscale8)
        if not (NEEDS_PNG and image.hasAlphaChannel()):
            return cls(image, None)
        file = QBuffer()
        image.save(file, "PNG", _QUICK)  # type: ignore[call-overload]
        return cls(image, QByteArray(file.data()))

    def offer(self) -> None:
        if self.png is None:
            QApplication.clipboard().setImage(self.image)
            return
        data = QMimeData()
        data.setData(WINDOWS_PNG, self.png)
        data.setImageData(self.image)
        QApplication.clipboard().setMimeData(data)
