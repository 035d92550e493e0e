import csv
from pathlib import Path

import numpy as np
import pytest
from pictures import by_pillow, scene
from PIL import Image

import segmenter
from segmenter import Cancelled, Options, Progress, segment_files


def make(folder, *names):
    """A picture of another width for each name."""
    paths = [folder / name for name in names]
    for width, path in enumerate(paths, 20):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(by_pillow(scene(20, width), "PNG"))
    return paths


def test_each_output_is_its_pictures_result_and_bad_files_stop_nothing(tmp_path):
    paths = make(tmp_path, "a.png", "b.png", "c.png", "d.png", "e.png")
    paths[1].write_text("broken")
    (tmp_path / "out" / "d.png").mkdir(parents=True)
    heard, reports = [], []
    outcomes = segment_files(
        [tmp_path, tmp_path / "missing.png"],
        tmp_path / "out",
        Options(3, 9, 4),
        progress=Progress(reports.append),
        on_outcome=heard.append,
    )
    assert outcomes == heard
    assert [o.picture.name for o in outcomes if o.error] == ["b.png", "d.png", "missing.png"]
    assert reports == sorted(reports) and reports[-1] == 1
    for outcome in outcomes[::2]:
        result = segmenter.segment(outcome.picture, 3, 9, 4)
        assert np.array_equal(Image.open(outcome.output).convert("RGB"), result.image())
        assert (outcome.count, outcome.size) == (result.count, outcome.output.stat().st_size)


def test_like_names_never_share_an_output(tmp_path):
    names = ["a.png", "a.jpg", "x/a.png", "y/A.PNG", "a-png.tif", "a-l.png", "n" * 251 + ".png"]
    paths = make(tmp_path, *names)
    outcomes = segment_files(paths, tmp_path / "out", labels=tmp_path / "out" / "l.png")
    assert [Image.open(o.output).width for o in outcomes] == list(range(20, 27))
    assert [o.output.name for o in outcomes[:2]] == ["a-png.png", "a-jpg.png"]
    assert len({path.name.lower() for path in (tmp_path / "out").iterdir()}) == 14


def test_writing_beside_the_pictures_replaces_none(tmp_path):
    paths = make(tmp_path, "a.png", "a-segmented.png", "b.jpg", "b.png")
    before = [path.read_bytes() for path in paths]
    outcomes = segment_files(paths[:3], tmp_path)
    assert [Image.open(o.output).width for o in outcomes] == [20, 21, 22]
    assert [path.read_bytes() for path in paths] == before


def test_a_folders_other_files_are_left_out(tmp_path):
    make(tmp_path, "a.JPG", "no suffix", "._a.JPG", "deeper/b.png")
    (tmp_path / "notes.txt").write_text("hello")
    outcomes = segment_files(tmp_path, tmp_path / "out")
    assert [(o.picture.name, o.error) for o in outcomes] == [("a.JPG", None), ("no suffix", None)]


def test_cancelling_stops_and_reports_every_file_that_was_written(tmp_path):
    paths, progress, heard = make(tmp_path, *"abcdefgh"), Progress(), []

    def hear(outcome):
        heard.append(outcome.output)
        progress.cancel()

    with pytest.raises(Cancelled):
        segment_files(paths, tmp_path / "out", progress=progress, on_outcome=hear)
    assert sorted((tmp_path / "out").iterdir()) == heard and len(heard) <= 2


def test_running_out_of_memory_fails_one_picture(tmp_path):
    class Hungry(Options):
        def segment(self, picture, progress=None):
            np.empty(2**60 if picture.path.name == "a" else 0, np.uint8)
            return super().segment(picture, progress)

    first, second = segment_files(make(tmp_path, "a", "b"), tmp_path / "out", Hungry())
    assert "enough memory" in first.error and second.error is None


def test_bad_settings_are_refused_before_any_work(tmp_path):
    for bad in ({"colors": 0}, {"view": "sepia"}, {"suffix": ".exe"}, {"labels": Path("l.jpg")}):
        with pytest.raises(segmenter.SegmenterError):
            segment_files(make(tmp_path, "a"), tmp_path / "out", **bad)
    assert not (tmp_path / "out").exists()


def test_a_file_of_the_users_is_replaced_only_by_force(tmp_path):
    pictures = make(tmp_path / "new", "a.png", "b.png")
    [kept] = make(tmp_path / "album", "a.png")
    before = kept.read_bytes()
    for _ in range(2):
        first, second = segment_files(pictures, tmp_path / "album")
        assert "didn't write" in first.error and second.error is None
        assert kept.read_bytes() == before
    assert not any(o.error for o in segment_files(pictures, tmp_path / "album", force=True))
    assert kept.read_bytes() != before


@pytest.mark.parametrize("by_name", [False, True])
def test_a_batch_into_its_own_folder_can_be_run_again(tmp_path, by_name):
    make(tmp_path, "a.jpg", "A.png", "b.png", "b-segmented.png")
    segmenter.save_picture(scene(), tmp_path / "b-cutout.png")  # ours, but a picture to segment

    def run():
        pictures = sorted(tmp_path.iterdir()) if by_name else tmp_path
        outcomes = segment_files(pictures, tmp_path, labels=tmp_path / "labels.tif")
        return outcomes, {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    outcomes, files = run()
    assert [o.error for o in outcomes] == [None] * 5 and len(files) == 15
    assert run() == (outcomes, files)


def test_earlier_outputs_are_pictures_like_any_other_elsewhere(tmp_path):
    segment_files(make(tmp_path, "a.png"), tmp_path)
    assert len(segment_files(tmp_path, tmp_path / "out")) == 2
    [again] = segment_files(tmp_path / "a-segmented.png", tmp_path)
    assert again.output.name == "a-segmented-segmented.png"


def test_a_combined_table_needs_no_other_output(tmp_path):
    paths = make(tmp_path, "x/a.png", "y/a.png", "x/bad.png")
    paths[2].write_text("broken")
    outcomes = segment_files(paths, combined_table=tmp_path / "all.csv")
    with (tmp_path / "all.csv").open() as file:
        rows = list(csv.DictReader(file))
    for path, outcome in zip(paths, outcomes, strict=True):
        labels = [int(row["label"]) for row in rows if Path(row["file"]) == path]
        assert labels == list(range(1, outcome.count + 1))
    assert outcomes[0].count and outcomes[2].error
