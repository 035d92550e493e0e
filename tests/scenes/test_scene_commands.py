"""Scenes through the commands: when tiles are used, what they refuse, and what is left behind."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner

pytest.importorskip("dask")
pytest.importorskip("rasterio")

import rasterio.shutil
from scenes import fields, pixels_in, with_gaps, write_scene

import segmenter
from segmenter import Cancelled, Progress
from segmenter.classes.examples import examples_of, marked_record
from segmenter.classes.legend import MARKS_KEY
from segmenter.cli import main
from segmenter.core.blocks import Box
from segmenter.core.runtime.threads import ThreadPool
from segmenter.projects.archive import write_project
from segmenter.projects.pictures import Fingerprint, Reading
from segmenter.projects.project import Entry, Project
from segmenter.reading.formats import vrt
from segmenter.scenes import scratch, tiling
from segmenter.scenes.sources import FileSource
from segmenter.settings import Level


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = with_gaps(fields(500, 900))
    options = {"nodata": 0, "tiled": True, "compress": "deflate"}
    return write_scene(Path("scene.tif"), values, **options)


@pytest.fixture
def windows(monkeypatch):
    """Those that are read of files in tiles."""
    seen, read = [], FileSource.read
    monkeypatch.setattr(FileSource, "read", lambda *given: seen.append(given[1]) or read(*given))
    return seen


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def files():
    return sorted(path.name for path in Path().iterdir())


def assert_refused(done, *words):
    assert done.exit_code == 1 and len(done.stderr.splitlines()) == 1
    assert all(word in done.stderr for word in words), done.stderr


def test_tiles_are_used_only_where_memory_is_short(windows, monkeypatch):
    run("segment scene.tif --labels whole.npy --max-memory 2GB")
    assert not windows
    assert run("segment scene.tif --labels limited.npy --max-memory 260MB").exit_code == 0
    assert sum(box.height * box.width for box in windows) == 500 * 900 and len(windows) > 1
    assert Path("limited.npy").read_bytes() == Path("whole.npy").read_bytes()
    windows.clear()
    monkeypatch.setattr(tiling, "_PROGRAM_BYTES", 0)
    monkeypatch.setattr(tiling, "available_memory", lambda: 20_000_000)
    assert run("segment scene.tif --labels short.npy").exit_code == 0 and windows


def test_a_batch_of_a_mosaic_and_a_png_with_one_table(samples):
    source = '<SimpleSource><SourceFilename relativeToVRT="1">scene.tif</SourceFilename>'
    Path("mosaic.vrt").write_text(
        '<VRTDataset rasterXSize="900" rasterYSize="500"><VRTRasterBand dataType="UInt16" band="1">'
        f"{source}<SourceBand>2</SourceBand></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    Path("cat.png").write_bytes((samples / "chelsea.png").read_bytes())
    for _ in range(2):  # the second run knows the first one's files for its own
        done = run("segment mosaic.vrt cat.png -o tiled/ --combined-table tiled.csv --tile 300")
        assert done.exit_code == 0
    run("segment mosaic.vrt cat.png -o whole/ --combined-table whole.csv")
    assert Path("tiled.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert pixels_in(next(Path("tiled").glob("mosaic*.png"))).shape == (500, 900, 3)


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        ("-o out.tif --detail 0.5", "Detail"),
        ("-o out.tif --segments 5", "--segments"),
        ("-o out.tif --colors 5", "--colors"),
        ("-o out.tif --view filtered", "filtered"),
        ("-o out.svg", "SVG"),
        ("-o out.tif --bands 9", "band"),
        ("-o out.tif --max-memory lots", "2GB"),
    ],
)
def test_what_tiles_cannot_do_is_refused_by_name_before_any_work(windows, flags, word):
    assert_refused(run(f"segment scene.tif --tile 400 {flags}"), word)
    assert files() == ["scene.tif"] and not windows


def test_a_scene_past_the_limit_is_refused_at_once():
    band = '<VRTRasterBand dataType="Float32" band="1"/>'
    size = 'rasterXSize="400000" rasterYSize="400000"'
    Path("huge.vrt").write_text(f"<VRTDataset {size}>{band}</VRTDataset>")
    assert_refused(run("segment huge.vrt --labels out.tif"), "huge.vrt", "100 gigapixels")


def test_a_mosaics_files_are_checked_again_only_if_it_changes(scene, monkeypatch):
    rasterio.shutil.copy(scene, "mosaic.vrt", driver="VRT")
    source, checked, check = FileSource.open(Path("mosaic.vrt"), None, None), [], vrt.check
    monkeypatch.setattr(vrt, "check", lambda path: checked.append(path) or check(path))
    source.read(Box(0, 9, 0, 9), ThreadPool())
    assert not checked
    source.path.write_text(source.path.read_text().replace("scene.tif", "elsewhere.tif"))
    with pytest.raises(segmenter.SegmenterError, match=r"elsewhere\.tif is missing"):
        source.read(Box(0, 9, 0, 9), ThreadPool())


def test_an_unreadable_tile(scene):
    with tifffile.TiffFile(scene) as tiff:
        place = tiff.pages[0].dataoffsets[5]
    with scene.open("r+b") as file:
        file.seek(place)
        file.write(bytes(64))
    assert_refused(run("segment scene.tif --labels out.tif --tile 400"), "scene.tif", "damaged")
    assert files() == ["scene.tif"]


@pytest.mark.parametrize("full_at", ["climbed", "lines", "the table itself"])
def test_a_full_disk_leaves_the_earlier_outputs_as_they_were(monkeypatch, full_at):
    run("segment scene.tif --labels out.tif --spatial 9")
    earlier, opening = Path("out.tif").read_bytes(), Path.open

    def open_or_fail(path, mode="r", *others, **options):
        is_table = path.suffix == ".part" and len([*Path().glob("*.part")]) == 2
        if path.name.startswith(full_at) or (is_table and full_at == "the table itself"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return opening(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", open_or_fail)
    done = run("segment scene.tif --labels out.tif --table out.csv --tile 400")
    assert_refused(done, "Can't write out.", os.strerror(errno.ENOSPC))
    assert files() == ["out.tif", "scene.tif"] and Path("out.tif").read_bytes() == earlier


def test_too_small_a_disk_is_refused_at_once(monkeypatch, windows):
    usage = scratch.shutil.disk_usage(".")._replace(free=10**6)
    monkeypatch.setattr(scratch.shutil, "disk_usage", lambda _: usage)
    assert_refused(run("segment scene.tif --labels out.tif --tile 400"), "out.tif", "1.0 MB")
    assert not windows


@pytest.mark.parametrize("after", [0.05, 0.5, 0.9])
def test_progress_rises_and_cancelling_leaves_nothing(scene, after):
    heard = []
    progress = Progress(lambda done: heard.append(done) or (done > after and progress.cancel()))
    with pytest.raises(Cancelled):
        segmenter.segment_scene(scene, labels="l.tif", table="t.csv", tile=1, progress=progress)
    assert heard == sorted(heard) and files() == ["scene.tif"]


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_command_leaves_nothing(name):
    line = "-m segmenter segment scene.tif --labels out.tif --tile 1 --exact --kernel gaussian"
    command = subprocess.Popen([sys.executable, *line.split()], stderr=subprocess.PIPE, text=True)
    while not [*Path().glob(".segmenter-*/bands-*")] and command.poll() is None:
        time.sleep(0.01)
    command.send_signal(signal.Signals[name])
    assert command.communicate(timeout=120)[1].strip() == "Aborted!"
    assert files() == ["scene.tif"]


def teach(path, level=None):
    """A project with a stroke in each of two classes, one of them across a seam."""
    result, marked = segmenter.segment(path, 5, min_size=20), {}
    for number, stroke in (1, np.s_[480, 300:500]), (2, np.s_[20:200, 40]):
        mask = np.zeros(result.labels.shape, bool)
        mask[stroke] = True
        marked[number] = segmenter.Selection.from_mask(mask)
    part = {"marks": marked_record(marked), "examples": examples_of(result, marked).to_record()}
    known = Fingerprint.of(result.picture), Reading.of(result.picture), result.settings
    entry = Entry(path.absolute(), *known, level, parts={MARKS_KEY: part})
    write_project(Project((entry,), result.settings, level), "taught.segmenter")


@pytest.mark.parametrize("name", ["scene.tif", "other.tif"])
def test_classes_are_those_of_the_untiled_run(scene, name):
    pytest.importorskip("sklearn")
    read = pytest.importorskip("pyogrio.raw").read
    teach(scene)
    write_scene(Path("other.tif"), fields(800, 500, seed=1))
    for way, flags in ("whole", ""), ("tiled", "--tile 1"):
        outputs = f"-o {way}.tif --table {way}.csv --polygons {way}.gpkg"
        assert run(f"classify {name} --project taught.segmenter {outputs} {flags}").exit_code == 0
    classes = pixels_in(Path("tiled.tif"))
    assert np.array_equal(classes, pixels_in(Path("whole.tif"))) and {1, 2} <= set(classes.flat)
    assert Path("tiled.csv").read_bytes() == Path("whole.csv").read_bytes()
    tiled, whole = (read(f"{way}.gpkg") for way in ("tiled", "whole"))
    assert set(zip(tiled[2], tiled[3][1], strict=True)) == set(
        zip(whole[2], whole[3][1], strict=True)
    )


def test_a_colour_scene_is_classified_by_colour():
    pytest.importorskip("sklearn")
    pixels = np.full((500, 900, 3), (40, 90, 200), np.uint8)
    pixels[:300, :450] = 50, 150, 60
    teach(write_scene(Path("drone.tif"), pixels))
    write_scene(Path("later.tif"), pixels[::-1, ::-1].copy())
    done = run("classify later.tif --project taught.segmenter -o out.png --tile 1")
    assert "colour alone" in done.stderr
    assert np.array_equal(pixels_in(Path("out.png")), 1 + (pixels[::-1, ::-1, 0] == 50))


def test_a_project_with_detail_is_refused_in_tiles(scene):
    pytest.importorskip("sklearn")
    teach(scene, Level(detail=0.5))
    assert_refused(run("classify scene.tif --project taught.segmenter -o c.tif --tile 1"), "Detail")
