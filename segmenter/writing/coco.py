"""Classes as a COCO data set: one annotation for each connected area of a class.

COCO's polygons can't have holes, so masks are run lengths, in the compressed form that
pycocotools' `maskApi.c` defines.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Ints, Longs
from segmenter.atomic import FilePath
from segmenter.classes.classmap import Regions
from segmenter.classes.legend import Legend
from segmenter.progress import Progress
from segmenter.writing.formats import COCO, format_for
from segmenter.writing.marks import MARK
from segmenter.writing.output import write

_MOST_LETTERS = 7  # of 5 bits each, for a signed number of 32


class Annotated(NamedTuple):
    """One picture's regions, without its pixels."""

    width: int
    height: int
    classes: list[int]
    areas: list[int]
    boxes: list[list[int]]
    masks: list[str]

    @classmethod
    def of(cls, regions: Regions) -> "Annotated":
        height, width = regions.labels.shape
        starts, stops, firsts = _runs_down(regions.labels)
        (left, top), (right, bottom) = np.divmod(starts, height), np.divmod(stops - 1, height)
        top[right > left], bottom[right > left] = 0, height - 1
        corners = [np.minimum.reduceat(each, firsts) for each in (left, top)]
        ends = [np.maximum.reduceat(each, firsts) + 1 for each in (right, bottom)]
        boxes = np.column_stack([*corners, *np.subtract(ends, corners)]).tolist()
        masks = _compressed(starts, stops, firsts, height * width)
        areas = regions.sizes[1:].tolist()
        return cls(width, height, regions.classes.tolist(), areas, boxes, masks)


def save_coco(
    pictures: Sequence[tuple[str, Annotated]], legend: Legend, path: FilePath, progress: Progress
) -> int:
    """Write these pictures, each after its file's name, and return the file's size."""
    format_for(path, (COCO,))
    head = {
        "info": {"description": MARK},
        "licenses": [],
        "categories": [
            {"id": each.number, "name": each.name, "supercategory": "", "color": each.colour}
            for each in legend
        ],
        "images": [
            {"id": number, "file_name": name, "width": each.width, "height": each.height}
            for number, (name, each) in enumerate(pictures, 1)
        ],
    }

    def parts() -> Iterator[bytes]:
        yield f'{json.dumps(head)[:-1]}, "annotations": ['.encode()
        count = 0
        for number, (_, each) in enumerate(pictures, 1):
            progress.check()
            for category, area, box, mask in zip(*each[2:], strict=True):
                count += 1
                annotation = {
                    "id": count,
                    "image_id": number,
                    "category_id": category,
                    "area": area,
                    "bbox": box,
                    "iscrowd": 0,
                    "segmentation": {"size": [each.height, each.width], "counts": mask},
                }
                yield f"{',' * (count > 1)}\n{json.dumps(annotation)}".encode()
        yield b"\n]}\n"

    return write(path, parts(), None, progress)


def _runs_down(labels: Ints) -> tuple[Longs, Longs, Longs]:
    """The starts and stops of runs through the columns, by label, and each label's first run."""
    down = labels.T.ravel()
    bounds = np.concatenate([[0], np.flatnonzero(down[1:] != down[:-1]) + 1, [down.size]])
    owners = down[bounds[:-1]]
    order = np.argsort(owners, stable=True)[np.count_nonzero(owners == 0) :]
    return bounds[order], bounds[order + 1], np.flatnonzero(np.diff(owners[order], prepend=0))


def _compressed(starts: Longs, stops: Longs, firsts: Longs, pixels: int) -> list[str]:
    """Each label's lengths of alternate gaps and runs, as text."""
    if not len(firsts):
        return []
    edges = np.column_stack([starts, stops]).ravel()
    lengths, ends = np.diff(edges, prepend=0), np.append(2 * firsts[1:], len(edges))
    lengths[2 * firsts] = starts[firsts]
    lengths = np.insert(lengths, ends, pixels - edges[ends - 1])  # the last gap
    heads = 2 * firsts + np.arange(len(firsts))
    places = np.arange(len(lengths)) - np.repeat(heads, np.diff(heads, append=len(lengths)))
    numbers = lengths - np.roll(lengths, 2) * (places > 2)
    shifted = numbers[:, None] >> 5 * np.arange(_MOST_LETTERS)
    goes_on = (shifted >> 4 != 0) & (shifted >> 4 != -1)  # more than the sign is left
    is_used = np.insert(goes_on[:, :-1], 0, True, axis=1)
    text = (48 + (shifted & 31) + 32 * goes_on)[is_used].astype(np.uint8).tobytes().decode()
    cuts = np.append(0, np.add.reduceat(is_used.sum(axis=1), heads).cumsum()).tolist()
    return [text[start:stop] for start, stop in pairwise(cuts)]
