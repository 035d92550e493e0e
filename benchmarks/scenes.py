"""Scenes in tiles: speed beside Orfeo ToolBox, growth, memory, polygons, and a second worker.

BENCHMARK_SIDE scales them down from the side of a Sentinel-2 scene.
"""

import os
import pickle
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import tifffile
from distributed import Client, LocalCluster

import segmenter
from benchmarks import orfeo
from benchmarks.orfeo import MIN_SIZE, SPATIAL, VALUE
from benchmarks.results import polygons_by_rasterio
from benchmarks.timing import report, seconds
from segmenter import Options, Progress, segment_scene
from segmenter.reading.files import open_picture
from segmenter.scenes.saving import SceneSaver
from segmenter.scenes.scheduling import Threads
from segmenter.workspace.project.opening import Carried
from segmenter.workspace.project.opening import open_picture as open_in_window

SIDE = int(os.environ.get("BENCHMARK_SIDE", 10_980))
_PEERS_SIDE = 2700  # Orfeo ToolBox would need a quarter of an hour for a whole scene
_OPTIONS = Options(SPATIAL, min_size=MIN_SIZE, value_bandwidth=VALUE)


def run(shared: Path) -> None:
    with orfeo.working_folder() as folder:
        small, scene, half = (
            orfeo.mirrored_scene(shared, folder, side, 4) for side in (_PEERS_SIDE, SIDE, SIDE // 2)
        )
        against_untiled(small)
        larger = orfeo.mirrored_scene(shared, folder, 2 * SIDE, 4)
        four_times(larger, whole_scene(scene, shared))
        polygons(scene, ".gpkg")
        polygons(small, ".geojson")  # the peer holds all its text in memory
        second_worker(half, small)
        serial_share(half)
        opening(scene)


def _outputs(scene: Path) -> dict[str, Path]:
    return {"labels": scene.with_name("labels.tif"), "table": scene.with_name("table.csv")}


def command_on(scene: Path) -> orfeo.Cost:
    outputs = [word for kind, path in _outputs(scene).items() for word in (f"--{kind}", path)]
    return orfeo.cost_of([*orfeo.SEGMENT, scene, *outputs, "--force", "--max-memory", "2GB"])


def whole_scene(scene: Path, shared: Path) -> float:
    """The command, from its start to labels and table."""
    ours = command_on(scene)
    report(f"{SIDE} × {SIDE} × 4 to labels and table, seconds", ours.seconds)
    report("  memory, GB", ours.gigabytes, at_most=2)
    if orfeo.is_installed():
        small = orfeo.mirrored_scene(shared, scene.parent, _PEERS_SIDE, 4)
        rate, its = SIDE**2 / ours.seconds, _PEERS_SIDE**2 / orfeo.seconds_on(small, shared)
        detail = f"{rate / 1e6:.2f} and {its / 1e6:.3f} million"
        report("  pixels a second ÷ Orfeo's", rate / its, detail, at_least=25)
    return ours.seconds


def four_times(larger: Path, usual_seconds: float) -> None:
    cost = command_on(larger)
    detail = f"{cost.seconds:.1f} s"
    report("four times the pixels: time", cost.seconds / usual_seconds, detail, at_most=4.4)
    report("  memory, GB", cost.gigabytes, at_most=2)


def against_untiled(scene: Path) -> None:
    def untiled() -> None:
        result, files = _OPTIONS.segment(scene), _outputs(scene)
        segmenter.save_labels(result, files["labels"])
        segmenter.save_table(result, files["table"])

    tiled, whole = (
        seconds(partial(segment_scene, scene, _OPTIONS, **_outputs(scene))),
        seconds(untiled),
    )
    report("tiled ÷ untiled", tiled / whole, f"{tiled:.2f} s, {whole:.2f} s", at_most=1.5)


def from_segments_to_files(scene: Path, **outputs: Path) -> float:
    """The seconds of a run's last stage, which traces, measures and writes."""
    times, save = [], SceneSaver.save

    def timed(*arguments):
        times.append(seconds(partial(save, *arguments), 1))

    with patch.object(SceneSaver, "save", timed):
        segment_scene(scene, _OPTIONS, **outputs)
    return times[0]


def polygons(scene: Path, suffix: str) -> None:
    """Ours have all their columns, and the time includes the labels that the peer starts from."""
    labels = _outputs(scene)["labels"]
    ours = from_segments_to_files(scene, labels=labels, polygons=scene.with_name(f"ours{suffix}"))
    with open_picture(scene) as opened:
        place = opened.description.georeference
    path = scene.with_name(f"peer{suffix}")
    peer = seconds(lambda: polygons_by_rasterio(tifffile.imread(labels), place, path), 1)
    detail = f"{peer:.1f} s, {ours:.1f} s"
    report(f"rasterio's shapes and a write ÷ ours, {suffix}", peer / ours, detail, at_least=2)


def second_worker(scene: Path, small: Path) -> None:
    times, loopback = [], {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    for count in 1, 2:
        local = LocalCluster(n_workers=count, threads_per_worker=1, **loopback)
        with local, Client(local) as client:
            work = partial(segment_scene, options=_OPTIONS, scheduler=client, **_outputs(scene))
            work(small)  # loads the kernels
            times.append(seconds(partial(work, scene), 2))
    detail = f"{times[0]:.1f} s, {times[1]:.1f} s"
    report("one worker's time ÷ two workers'", times[0] / times[1], detail, at_least=1.7)


def opening(scene: Path) -> None:
    """All that the window does before it shows a scene."""
    work = partial(open_in_window, scene, None, Carried(), Progress())
    report("opening it in the window, seconds", seconds(work))


def serial_share(scene: Path) -> None:
    """What more workers can't shorten, and what they send and write, on one thread."""
    totals, in_turn = {"passes": 0.0, "sent": 0, "scratch": 0}, Threads.map
    sizes: dict[Path, int] = {}

    def watched(*arguments):
        start, values = time.perf_counter(), in_turn(*arguments)
        totals["sent"] += len(pickle.dumps(values))
        sizes.update((path, path.stat().st_size) for path in scene.parent.glob(".*.scratch/*"))
        totals["passes"] += time.perf_counter() - start
        return values

    options = Options(SPATIAL, min_size=MIN_SIZE, value_bandwidth=VALUE, threads=1)
    with patch.object(Threads, "map", watched):
        whole = seconds(partial(segment_scene, scene, options, **_outputs(scene)), 1)
    with tifffile.TiffFile(scene) as tiff:
        pixels = tiff.pages.first.imagelength * tiff.pages.first.imagewidth
    report("serial share of one thread's time", 1 - totals["passes"] / whole, f"of {whole:.1f} s")
    report("  bytes a pixel sent to the client", totals["sent"] / pixels)
    report("  bytes a pixel of scratch files", sum(sizes.values()) / pixels)
