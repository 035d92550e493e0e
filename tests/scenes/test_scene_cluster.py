"""A real scheduler, with worker processes, on the loopback address."""

import socket

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

distributed = pytest.importorskip("distributed")
pytest.importorskip("rasterio")

import dask.array  # noqa: E402
from scenes import fields, with_gaps, write_scene  # noqa: E402

from segmenter import Cancelled, Options, Progress, SegmenterError, save_table, segment_scene  # noqa: E402
from segmenter.cli import main  # noqa: E402
from segmenter.scenes import cluster  # noqa: E402

FINE = Options(5, min_size=20)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    values = with_gaps(fields(800, 1200))
    path = write_scene(tmp_path_factory.mktemp("scene") / "scene.tif", values, nodata=0)
    return path, FINE.segment(path), np.ma.masked_equal(values, 0)


def test_the_command_with_an_address_and_relative_paths(client, scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.tif").write_bytes(scene[0].read_bytes())
    line = "segment in.tif --spatial 5 --min-size 20 --table tiled.csv --polygons p.geojson"
    done = CliRunner().invoke(main, [*line.split(), "--scheduler", client.scheduler.address])
    assert (done.exit_code, done.stderr) == (0, "")
    save_table(scene[1], "whole.csv")
    assert (tmp_path / "tiled.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_masked_dask_array(client, scene, tmp_path):
    array = dask.array.from_array(scene[2], chunks=300, asarray=False)
    segment_scene(array, FINE, labels=tmp_path / "labels.npy", scheduler=client)
    assert np.array_equal(np.load(tmp_path / "labels.npy"), scene[1].labels)


def test_a_killed_worker_changes_nothing(client, scene, tmp_path):
    client.wait_for_workers(2)
    workers, killed = [*client.run(lambda: psutil.Process().pid).values()], []

    def kill_once(done):
        if done > 0.25 and not killed:
            psutil.Process(workers[0]).kill()
            killed.append(done)

    labels = tmp_path / "labels.npy"
    segment_scene(scene[0], FINE, labels=labels, scheduler=client, progress=Progress(kill_once))
    assert killed and np.array_equal(np.load(labels), scene[1].labels)
    assert [*tmp_path.iterdir()] == [labels]


def test_cancelling_leaves_nothing_even_once_the_workers_have_stopped(client, scene, tmp_path):
    progress = Progress(lambda done: done > 0.2 and progress.cancel())
    with pytest.raises(Cancelled):
        segment_scene(scene[0], labels=tmp_path / "l.tif", scheduler=client, progress=progress)
    client.gather([client.submit(abs, i, workers=w) for i, w in enumerate(client.nthreads())])
    assert not [*tmp_path.iterdir()]


def test_a_scheduler_without_workers_and_one_that_is_lost(scene, tmp_path, monkeypatch):
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as local:
        given = {"labels": tmp_path / "l.tif", "scheduler": local.scheduler_address}
        monkeypatch.setattr(cluster, "_SECONDS_WITHOUT_WORKERS", 0)
        with pytest.raises(SegmenterError, match="has no workers"):
            segment_scene(scene[0], **given)
        monkeypatch.setattr(cluster, "_CONNECTING_SECONDS", 2)
        monkeypatch.setattr(cluster, "_SECONDS_WITHOUT_WORKERS", 60)
        with pytest.raises(SegmenterError, match="was lost"):
            segment_scene(scene[0], **given, progress=Progress(lambda _: local.close()))
    assert not [*tmp_path.iterdir()]


def test_an_unreachable_scheduler(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECTING_SECONDS", 0.5)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        line = ["segment", str(scene[0]), "-o", str(tmp_path / "out.tif"), "--scheduler", address]
        done = CliRunner().invoke(main, line)
    assert done.exit_code == 1 and address in done.stderr and len(done.stderr.splitlines()) == 1
    assert not [*tmp_path.iterdir()]
