"""Progress, cancelling, threads, processes and the compile cache."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import segmenter
from segmenter.segmentation import pipeline

# Compiles two small kernels, where a whole segmentation would compile twenty.
ONE_COLOUR = (
    "import numpy; from segmenter.core import colour;"
    "print(colour.centroid_colours(numpy.array([[2., 20, 40, 60]])),"
    " len(colour._fill_rgb.stats.cache_hits))"
)


def python(code, folder=None, **environment):
    command, environment = [sys.executable, "-c", code], {**os.environ, **environment}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    text = process.communicate()[0]
    assert process.returncode == 0
    return text.strip()


def test_importing_loads_neither_qt_nor_numba():
    code = "import sys, segmenter; print({'numba', 'PySide6'} & set(sys.modules))"
    assert output(python(code)) == "set()"


def test_progress_rises_to_one(samples):
    reports = []
    segmenter.segment(samples / "coffee.png", progress=segmenter.Progress(reports.append))
    assert len(reports) > 5
    assert (np.diff(reports) > -1e-9).all()
    assert reports[-1] == pytest.approx(1)


@pytest.mark.parametrize("when", [0.01, 0.3, 0.85, 0.95])
def test_cancelled_work_stops_and_spoils_nothing(samples, when):
    picture = segmenter.load(samples / "coffee.png")
    stages, settings = pipeline.Stages(picture), segmenter.Settings(8, 16, 20)
    progress = segmenter.Progress(lambda done: done >= when and progress.cancel())
    with pytest.raises(segmenter.Cancelled):
        stages.run(settings, progress=progress)
    assert np.array_equal(stages.run(settings).labels, segmenter.segment(picture, 8, 16, 20).labels)


def test_a_new_minimum_size_does_not_climb_again(samples, monkeypatch):
    picture = segmenter.load(samples / "coffee.png")
    expected = segmenter.segment(picture, 8, 16, 300).labels
    stages, settings = pipeline.Stages(picture), segmenter.Settings(8, 16, 20)
    stages.run(settings)
    monkeypatch.delattr(pipeline, "climb_picture")
    assert np.array_equal(stages.run(replace(settings, min_size=300)).labels, expected)


def test_several_threads_can_segment_at_once(samples):
    def objects(path):
        return segmenter.segment(path).merged(count=9).labels

    paths = sorted(samples.glob("*.??g")) * 3
    with ThreadPoolExecutor(6) as pool:
        assert all(map(np.array_equal, pool.map(objects, paths), map(objects, paths)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_worker_processes_can_segment_and_return_results(samples, method):
    paths = [samples / "coffee.png", samples / "chelsea.png"]
    expected = [segmenter.segment(path) for path in paths]  # starts this process's threads
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map_async(segmenter.segment, paths).get(120)
    for result, own in zip(results, expected, strict=True):
        assert np.array_equal(result.merged(count=5).image(), own.merged(count=5).image())


def test_errors_cross_between_processes():
    with pytest.raises(segmenter.SegmenterError) as caught:
        segmenter.segment("missing.png")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_two_first_runs_share_a_cache_that_heals_when_damaged(tmp_path):
    def start():
        return python(ONE_COLOUR, NUMBA_CACHE_DIR=str(tmp_path))

    assert [output(each)[:12] for each in (start(), start())] == ["[[10 20 30]]"] * 2
    assert output(start()) == "[[10 20 30]] 1"
    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:-200] + bytes(100))
    assert output(start()) == "[[10 20 30]] 0"
    assert output(start()) == "[[10 20 30]] 1"


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    package = Path(segmenter.__file__).parent
    shutil.copytree(package, tmp_path / "segmenter", ignore=shutil.ignore_patterns("__pycache__"))
    # A file in each folder's place stops even an administrator.
    blocked = tmp_path / "segmenter" / "core" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert output(python(ONE_COLOUR, tmp_path, **homes)) == "[[10 20 30]] 0"
    assert not list(tmp_path.rglob("*.nbc"))


def test_work_that_cannot_fit_is_refused_before_the_system_kills_it(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=300 << 20))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    grey = np.zeros((2000, 2000), np.uint8)
    with pytest.raises(MemoryError):
        segmenter.segment(grey, exact=True)
    assert segmenter.segment(grey).count == 1
