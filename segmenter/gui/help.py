"""The Help menu's two pages."""

from html import escape

from PySide6.QtWidgets import QMessageBox, QWidget

from segmenter import __version__
from segmenter.models.catalogue import CREDIT
from segmenter.workspace.samples import samples

_METHOD = (
    "<b>Mean shift</b> lets every pixel look at its neighbours: those within the spatial "
    "bandwidth whose colour is within the range bandwidth of its own. It moves to their mean "
    "place and colour, looks again, and so climbs until it stops where similar pixels are "
    "densest: at its <i>mode</i>. Touching pixels that reach the same mode form a segment. "
    "Colours across an edge are out of range, so edges stay sharp while texture melts away. "
    "Choose the Path tool and point at a pixel to watch it climb."
)
_GUIDE = {
    "Segment": "Move the bandwidth sliders until the regions look right. Auto goes back.",
    "Find objects": "Lower Detail, or type a number of segments. Table measures each one.",
    "Choose colours": "Set the number of colours, then click a swatch to change or lock it. "
    "Recolour and Join work on the selected segments.",
    "Other jobs": "The tabs above the sliders bring the tools for each job. "
    "The status bar says how to use the one in hand.",
    "Export": "Export saves what the result pane shows. Export As has SVG, labels, tables, "
    "polygons and masks.",
    "Keep your work": "Ctrl+S saves a project. In a folder, Page Down goes to the next picture.",
    "Look closer": "The wheel or a pinch zooms, and dragging pans.",
    "Keyboard": "On the pictures, arrow keys move a pointer and Space uses the tool. "
    "[ and ] resize the brush. The menus list the other shortcuts.",
}


def show_guide(parent: QWidget) -> None:
    rows = "".join(
        f"<tr><td><b><nobr>{task}</nobr></b></td><td>{how}</td></tr>"
        for task, how in _GUIDE.items()
    )
    QMessageBox.about(
        parent, "Quick Guide", f"<table cellspacing='8'>{rows}</table><p>{_METHOD}</p>"
    )


def show_about(parent: QWidget) -> None:
    credits = "<br>".join(escape(f"{sample.title}: {sample.credit}") for sample in samples())
    QMessageBox.about(
        parent,
        "About Segmenter",
        f"<h3>Segmenter {__version__}</h3><p>Live mean shift segmentation, under the MIT licence. "
        "Built on Numba, Qt for Python and Material Design Icons.</p>"
        f"<p>The optional pretrained models {CREDIT}</p>"
        f"<p><b>Samples</b><br>{credits}</p>",
    )
