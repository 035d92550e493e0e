"""With the pretrained models, beside SAM 2.1 alone.

`quality`, `cutouts` and `classes` give the other figures without them.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import segmenter
from benchmarks import classes, quality
from benchmarks.timing import report
from segmenter.arrays import Bools, Bytes
from segmenter.models import catalogue, picture, store
from segmenter.progress import Progress

Clicks = list[tuple[int, int, bool]]
Selector = Callable[[Clicks], Bools]


def tool(shared: Path, name: str) -> Any:
    sys.path.append(str(shared / "tools"))
    return import_module(name)


def ours(rgb: Bytes, *, models: bool = True) -> Selector:
    result = segmenter.segment(rgb, models=models)
    return lambda clicks: segmenter.fill_strokes(
        result, [segmenter.Stroke([(x, y)], background=not on) for x, y, on in clicks]
    ).mask()


def sam_alone(rgb: Bytes) -> Selector:
    """As its authors advise: the best of three answers at first, and then its last mask again."""
    import torch

    from segmenter.models.networks import device, fastest_precision

    model, before = picture.sam().model, None
    embedding = picture.PictureModels(rgb, None).embedding(Progress())

    @torch.inference_mode()
    def select(clicks: Clicks) -> Bools:
        nonlocal before
        given = torch.tensor([[clicks]], dtype=torch.float32, device=device())
        scale = 1024 / given.new_tensor(rgb.shape[1::-1])
        with fastest_precision():
            answers = model(
                image_embeddings=embedding,
                input_points=given[..., :2] * scale,
                input_labels=given[..., 2].long(),
                input_masks=before,
                multimask_output=len(clicks) == 1,
            )
        before = answers.pred_masks[:, :, answers.iou_scores.argmax()].float()
        logits = torch.nn.functional.interpolate(before, rgb.shape[:2], mode="bilinear")
        return logits[0, 0].cpu().numpy() > 0

    return select


def merging(shared: Path) -> None:
    def levels(rgb: Bytes) -> list[Any]:
        result = segmenter.segment(rgb, models=True)
        return [result.merged(detail=detail).labels for detail in quality.DETAILS]

    figures = tool(shared, "bsds_score").score(shared / "bsds500" / "val", levels)
    report("Covering", figures["covering_ods"], at_least=0.69)
    report("PRI", figures["pri_ods"], at_least=0.85)
    report("VI", figures["vi_ods"], at_most=1.25)


def clicks(shared: Path) -> None:
    score = tool(shared, "click_score").score
    for name, target in ("berkeley", 1), ("davis", 0.9):
        own, peer = (
            score(shared / "objects" / name, each)["clicks to 90%"] for each in (ours, sam_alone)
        )
        report(f"Clicks to 90% on {name} ÷ SAM's", own / peer, f"{own}, SAM {peer}", at_most=target)


def clicked(shared: Path, select: Selector, truth: Bools, count: int) -> tuple[Clicks, Bools]:
    """Each click is on the wrong side of the selection so far, so that none is free."""
    mask, made = np.zeros_like(truth), []
    for _ in range(count):
        made.append(tool(shared, "click_score").next_click(mask, truth, np.ones_like(truth), made))
        mask = select(made)
    return made, mask


def mattes(shared: Path) -> None:
    errors = np.zeros(3)
    for path in sorted((shared / "mattes" / "images").iterdir()):
        rgb = np.asarray(Image.open(path).convert("RGB"))
        truth = np.asarray(Image.open(shared / "mattes" / "alpha" / path.name).convert("L")) / 255
        selectors = ours(rgb), ours(rgb, models=False), sam_alone(rgb)
        *own, peer = (clicked(shared, each, truth > 0.5, 3)[1] for each in selectors)
        alphas = [segmenter.remove_background(rgb, mask)[:, :, 3] / 255 for mask in own]
        errors += [np.abs(alpha - truth).sum() for alpha in (*alphas, peer)]
    own, without, _ = errors / errors[2]
    report("Alpha error after three clicks ÷ SAM's", own, f"without: {without:.2f}", at_most=0.7)


def subjects(shared: Path) -> None:
    overlaps, folder = [], shared / "objects" / "berkeley"
    for path in sorted((folder / "masks").iterdir()):
        result = segmenter.segment(folder / "images" / f"{path.stem}.jpg", models=True)
        mask, levels = segmenter.find_subject(result).mask(), np.asarray(Image.open(path))
        truth = levels == 255
        overlaps.append((mask & truth).sum() / (truth | mask & (levels != 128)).sum())
    detail = f"nothing right in {overlaps.count(0)} of {len(overlaps)}"
    report("Select subject: mean overlap", float(np.mean(overlaps)), detail, at_least=0.72)


def streets(shared: Path) -> None:
    def learn(taught: classes.Taught) -> Callable[[Bytes], Any]:
        classifier = segmenter.Classifier()
        for rgb, marks in taught:
            classifier.learn(segmenter.segment(rgb, models=True), marks)
        return lambda rgb: classifier.predict(segmenter.segment(rgb, models=True))

    overlap = tool(shared, "class_score").mean_overlap(classes.street_frames(shared), learn)
    report("Streets: mean overlap", overlap, at_least=0.42)


def click_times(
    begin: Callable[[Bytes], Selector], rgb: Bytes, made: Clicks
) -> tuple[float, float]:
    """Seconds from the pixels to the first answer, and for the median later click."""
    times, select = [time.perf_counter()], begin(rgb)
    for count in range(len(made)):
        select(made[: count + 1])
        times.append(time.perf_counter())
    first, *later = np.diff(times)
    return first, float(np.median(later))


def speed(shared: Path) -> None:
    path = sorted((shared / "objects" / "davis" / "masks").iterdir())[0]
    rgb = np.asarray(Image.open(path.parent.parent / "images" / f"{path.stem}.jpg"))
    truth, plain = np.asarray(Image.open(path)) == 255, partial(ours, models=False)
    # This also loads and warms everything.
    made, plainly = (clicked(shared, begin(rgb), truth, 6)[0] for begin in (ours, plain))
    runs = (ours, made), (sam_alone, made), (plain, plainly)
    times = [click_times(begin, rgb, own) for begin, own in runs]
    for name, target, *each in zip(("First", "Later"), (1.3, 1.5), *times, strict=True):
        detail = "{:.0f} ms, SAM {:.0f} ms; without: {:.0f} ms".format(*np.multiply(each, 1000))
        report(f"{name} click's time ÷ SAM's", each[0] / each[1], detail, at_most=target)


def run(shared: Path) -> None:
    if not catalogue.is_installed() or store.missing():
        print("Skipped: it needs the pretrained models. Run: python3 run.py --models models")
        return
    for part in merging, clicks, mattes, subjects, streets, speed:
        part(shared)
