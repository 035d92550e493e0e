"""Between arrays and Qt's images, and drawing them."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QColorSpace, QImage, QPainter, QPalette, QPixmap

from segmenter.arrays import Bytes
from segmenter.picture import Picture
from segmenter.reading.sources import as_picture
from segmenter.workspace.display.pyramid import Pyramid
from segmenter.workspace.display.viewport import Viewport

_FORMATS = {
    1: QImage.Format.Format_Indexed8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}
_CRISP_ZOOM = 3  # from here on, pixels are drawn as squares
_CHECK = 8


def image_over(pixels: Bytes, rows: slice = slice(None), columns: slice = slice(None)) -> QImage:
    """An image that shares a part of a contiguous array, which must outlive it."""
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels[rows, columns].shape
    stride = pixels.shape[1] * channels
    memory = pixels.reshape(-1)[(rows.start or 0) * stride + (columns.start or 0) * channels :]
    return QImage(memory.data, width, height, stride, _FORMATS[channels])


def picture_from(image: QImage) -> Picture:
    if image.colorSpace().isValid():
        image = image.convertedToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
    return as_picture(rows[:, : image.width()].copy())


def checks(palette: QPalette) -> QBrush:
    """What shows through where a picture is transparent."""
    dark = palette.window().color().lightness() < 128
    tile = QPixmap(2 * _CHECK, 2 * _CHECK)
    tile.fill(QColor("#4a4d53" if dark else "#ffffff"))
    with QPainter(tile) as painter:
        for corner in (0, _CHECK):
            painter.fillRect(corner, corner, _CHECK, _CHECK, QColor("#393c41" if dark else "#ccc"))
    return QBrush(tile)


def draw_pyramid(painter: QPainter, pyramid: Pyramid, viewport: Viewport, behind: QBrush) -> None:
    """Draw only the part in sight: that is quick, and Qt can't address very large images."""
    pixels, step = pyramid.level_for(viewport.zoom)
    left, right = viewport.visible(0, step, pixels.shape[1])
    top, bottom = viewport.visible(1, step, pixels.shape[0])

    def area(left: float, top: float, right: float, bottom: float) -> QRectF:
        return QRectF(
            QPointF(*viewport.to_pane(left, top)), QPointF(*viewport.to_pane(right, bottom))
        )

    whole = area(0, 0, *viewport.picture)
    whole.setSize(whole.size().expandedTo(QRectF(0, 0, 1, 1).size()))  # a thin strip stays visible
    painter.save()
    painter.setClipRect(whole, Qt.ClipOperation.IntersectClip)
    if pixels.shape[2] == 4:
        painter.fillRect(painter.clipBoundingRect(), behind)
    smooth = viewport.zoom < _CRISP_ZOOM and not float(viewport.zoom).is_integer()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth or pyramid.step > 1)
    target = area(left * step, top * step, right * step, bottom * step)
    target.setSize(target.size().expandedTo(QRectF(0, 0, 1, 1).size()))
    painter.drawImage(target, image_over(pixels, slice(top, bottom), slice(left, right)))
    painter.restore()
