"""Fit the heads of segmentation/meaning.py: python -m training.fit_patches SHARED_FOLDER

Grouping learns from which patches people put in one segment. BSDS500 names no subjects, so that
head learns from a rule: a person's segment that draws DINOv2's attention and keeps off the frame.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from segmenter import Progress, download_models
from segmenter.arrays import Floats
from segmenter.models.picture import PictureModels
from segmenter.segmentation.meaning import HEADS_FILE, Heads, head_inputs, prominence
from segmenter.segmentation.pretrained import Patches
from training.photographs import Photograph, paths, read

LENGTH = 64  # of a grouping vector
STEPS, SAMPLE = 3200, 160  # each step takes this many patches of one photograph
RATE, DECAY, DROPOUT = 0.004, 0.8, 0.15
REACH = 0.25  # of the picture's side: only near pairs matter, since merging joins neighbours
SAMPLES = 6  # of people's labels, each way in a patch
# Landscapes and textures, with no subject at all. This list is model-labelled.
WITHOUT_SUBJECT = """
103041 138032 140055 140075 144067 157036 166081 169012 176019 176035 176039 178054 187071 20008
2092 231015 238011 25098 27059 274007 311081 33066 374020 374067 45077 48055 55067 65010
""".split()  # noqa: SIM905


class Lesson(NamedTuple):
    inputs: torch.Tensor  # (patches, inputs)
    places: torch.Tensor  # (patches, 2), in sides of the picture
    together: torch.Tensor  # (patches, patches): the chance that a person puts them in one segment
    subject: torch.Tensor  # (patches,)


def both_ways(shared: Path) -> list[Photograph]:
    """The photographs, and then their mirror images, which DINOv2 sees a little differently."""
    photographs = read(shared)
    return photographs + [(rgb[:, ::-1].copy(), humans[..., ::-1]) for rgb, humans in photographs]


def patches_of(photograph: Photograph) -> Patches:
    return PictureModels(photograph[0], None).patches(Progress())


def lesson(photograph: Photograph, patches: Patches, *, has_subject: bool = True) -> Lesson:
    rows, columns, _ = patches.attention.shape
    humans, size = photograph[1], (SAMPLES * columns, SAMPLES * rows)
    cells = np.arange(rows * columns).reshape(rows, columns).repeat(SAMPLES, 0).repeat(SAMPLES, 1)
    attention, shares, subject = prominence(patches).mean(axis=2).ravel(), [], 0.0
    for human in humans:
        labels = np.asarray(Image.fromarray(human).resize(size, Image.Resampling.NEAREST))
        count = int(labels.max()) + 1
        counts = np.bincount((cells * count + labels).ravel(), minlength=rows * columns * count)
        shares.append(counts.reshape(-1, count).astype(np.float32) / SAMPLES**2)
        subject += shares[-1] @ _is_subject(labels, shares[-1], attention) / len(humans)
    members = np.hstack(shares)
    places = np.argwhere(np.ones((rows, columns))) / np.sqrt(rows * columns)
    inputs = head_inputs(patches).reshape(rows * columns, -1)
    parts = inputs, places, members @ members.T / len(humans), subject * has_subject
    return Lesson(*(torch.tensor(part, dtype=torch.float32) for part in parts))


def _is_subject(labels: np.ndarray, shares: Floats, attention: Floats) -> Floats:
    """For each of a person's segments. Subjects often stand on the picture's bottom edge."""
    top, left, right, bottom = (
        np.bincount(side, minlength=shares.shape[1]) / len(side)
        for side in (labels[0], labels[:, 0], labels[:, -1], labels[-1])
    )
    on_frame = np.sqrt(top) + np.sqrt(left) + np.sqrt(right) + bottom / 2
    drawn = attention @ shares / (shares.sum(axis=0) + 1e-6) - attention.mean()
    return 1 / (1 + np.exp(-4 * (drawn - on_frame)))


def lessons_of(shared: Path, photographs: list[Photograph], patches: list[Patches]) -> list[Lesson]:
    return [
        lesson(photograph, own, has_subject=path.stem not in WITHOUT_SUBJECT)
        for path, photograph, own in zip(2 * paths(shared), photographs, patches, strict=True)
    ]


def losses(
    lesson: Lesson, heads: torch.Tensor, line: torch.Tensor, chosen: torch.Tensor, dropout: float
) -> torch.Tensor:
    """Of grouping, and of the subject. `line` turns a cosine and a distance into odds."""
    outputs = lesson.inputs[chosen] @ (
        heads * functional.dropout(torch.ones(len(heads), 1), dropout)
    )
    vectors, places = functional.normalize(outputs[:, :-1]), lesson.places[chosen]
    distances = torch.cdist(places, places)
    odds = 5 * (line[0] * vectors @ vectors.T + line[1] * distances + line[2])
    weights = torch.exp(-distances / REACH)
    together = lesson.together[chosen][:, chosen]
    entropy = functional.binary_cross_entropy_with_logits
    grouping = entropy(odds, together, weights / weights.mean())
    return torch.stack([grouping, entropy(10 * outputs[:, -1], lesson.subject[chosen])])


def fit(lessons: list[Lesson]) -> Heads:
    heads = (0.03 * torch.randn(lessons[0].inputs.shape[1], LENGTH + 1)).requires_grad_()
    line = torch.tensor([1.0, -0.5, -0.3], requires_grad=True)
    groups = [{"params": [heads], "weight_decay": DECAY}, {"params": [line], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.1)
    for index in torch.randperm(STEPS) % len(lessons):
        optimiser.zero_grad()
        chosen = torch.randperm(len(lessons[index].inputs))[:SAMPLE]
        losses(lessons[index], heads, line, chosen, DROPOUT).sum().backward()
        optimiser.step()
        schedule.step()
    fitted = heads.detach().numpy()
    return Heads(fitted[:, :-1], 10 * fitted[:, -1])


def main(shared: Path) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    download_models()
    photographs = both_ways(shared)
    heads = fit(lessons_of(shared, photographs, list(map(patches_of, photographs))))
    np.savez(
        HEADS_FILE, **{name: each.astype(np.float16) for name, each in heads._asdict().items()}
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
