"""The project file, without the window."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

import segmenter
from segmenter.projects import Entry, Project, read_project, write_project
from segmenter.projects.labels import LabelRuns, SavedLabels
from segmenter.projects.pictures import Fingerprint, Reading


@pytest.fixture
def project(samples, tmp_path):
    Image.open(samples / "chelsea.png").reduce(4).save(tmp_path / "cat.png")
    result = segmenter.segment(tmp_path / "cat.png").merged(count=5)
    parts = {"job": {"names": ["é", None], "deep": [{"values": np.arange(6.0).reshape(2, 3)}]}}
    picture, labels = result.picture, SavedLabels.of(result)
    entry = Entry(
        picture.path,
        Fingerprint.of(picture),
        Reading(),
        result.settings,
        result.level,
        labels,
        parts,
    )
    write_project(Project((entry,)), tmp_path / "cat.segmenter")
    return tmp_path / "cat.segmenter"


def rewritten(path, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members["project.json"])
    change(index, members)
    with ZipFile(path, "w") as archive:
        for name, data in (members | {"project.json": json.dumps(index)}).items():
            archive.writestr(name, data)


def test_records_come_back_and_labels_read_as_the_manual_says(project):
    (entry,) = read_project(project).pictures
    assert entry.parts["job"]["names"] == ["é", None]
    assert np.array_equal(entry.parts["job"]["deep"][0]["values"], np.arange(6).reshape(2, 3))
    expected = segmenter.segment(entry.path).merged(count=5).labels
    with ZipFile(project) as archive:
        stored = np.load(BytesIO(archive.read("pictures/1.npz")))
    labels = np.repeat(stored["merged.labels"], stored["merged.lengths"])
    assert np.array_equal(labels.reshape(expected.shape), expected)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 2)))
def test_any_labels_survive(labels):
    picture = segmenter.Picture(np.zeros((*labels.shape, 3), np.uint8))
    result = segmenter.Result.from_labels(picture, labels, segmenter.Settings(1, 1, 1))
    runs = LabelRuns.from_record(LabelRuns.of(result).to_record(), picture.width, picture.height)
    assert np.array_equal(runs.result(picture, result.settings).labels, result.labels)


def test_damage_anywhere_is_named_or_harmless(project):
    whole, dice = project.read_bytes(), np.random.default_rng(0)
    (good,) = read_project(project).pictures
    cut = [whole[:end] for end in range(0, len(whole), 97)]
    places = *dice.integers(0, len(whole), 100), *range(len(whole) - 150, len(whole))
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in places]
    for data in (*cut, *flipped):
        project.write_bytes(data)
        try:
            (entry,) = read_project(project).pictures
        except segmenter.SegmenterError as error:
            assert "cat.segmenter" in str(error)
        else:
            assert entry.settings == good.settings
            assert np.array_equal(entry.labels.base.indices, good.labels.base.indices)


def test_the_fingerprint_is_the_file_s_sha_256(samples):
    path = samples / "coffee.png"
    expected = hashlib.sha256(path.read_bytes()).hexdigest()
    assert Fingerprint.of(segmenter.load(path)).sha256 == expected


def test_a_newer_project_says_so(project):
    rewritten(project, lambda index, _: index.update(version=2, written_by="9.0", pictures=7))
    with pytest.raises(segmenter.SegmenterError, match=r"newer release of Segmenter \(9.0\)"):
        read_project(project)


@pytest.mark.parametrize("labels", [np.array([print], object), np.array([1, 2]), np.array(["a"])])
def test_objects_and_labels_that_do_not_fit_are_refused(project, labels):
    def change(_, members):
        file = BytesIO()
        np.savez(file, **{**np.load(BytesIO(members["pictures/1.npz"])), "segments.labels": labels})
        members["pictures/1.npz"] = file.getvalue()

    rewritten(project, change)
    with pytest.raises(segmenter.SegmenterError, match="damaged"):
        read_project(project)


def test_a_save_that_fails_half_way_leaves_the_old_file(project):
    before, good = project.read_bytes(), read_project(project)
    with pytest.raises(TypeError):
        write_project(replace(good, shared={"job": {"unwritable": print}}), project)
    assert project.read_bytes() == before
    assert {path.name for path in project.parent.iterdir()} == {"cat.png", "cat.segmenter"}


def test_the_picture_is_found_whichever_of_the_two_moved(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    moved = project.rename(tmp_path / "elsewhere" / project.name)
    assert read_project(moved).pictures[0].path == tmp_path / "cat.png"
    picture = (tmp_path / "cat.png").rename(moved.with_name("cat.png"))
    assert read_project(moved).pictures[0].path == picture


def test_reading_needs_neither_qt_nor_numba(project):
    code = (
        "import sys; from segmenter.projects import read_project; read_project(sys.argv[1]); "
        "sys.exit(bool({'PySide6', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, project]).returncode == 0
