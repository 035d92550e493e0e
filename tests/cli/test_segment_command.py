import csv
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from pictures import by_pillow, scene
from PIL import Image

import segmenter
from segmenter.cli import flags, main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, samples):
    monkeypatch.chdir(tmp_path)
    Path("in.png").write_bytes(
        by_pillow(segmenter.load(samples / "coffee.png").rgb[::5, ::5], "PNG")
    )
    Path("cut.jpg").write_bytes(by_pillow(scene(), "JPEG")[:-100])
    Path("empty").mkdir()


def run(line, *words):
    return CliRunner().invoke(main, ["segment", *line.split(), *words], catch_exceptions=False)


def rgb(path):
    return np.asarray(Image.open(path).convert("RGB"))


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ("", ()),
        ("--spatial 3.5 --range 20 --min-size 9 --threads 1", (3.5, 20, 9)),
        ("--kernel gaussian --exact", (None, None, None, "gaussian", True)),
    ],
)
def test_the_files_are_the_librarys(line, settings):
    ran = run(f"in.png -o out.png --labels labels.npy --table table.csv {line}")
    result = segmenter.segment("in.png", *settings)
    assert (ran.exit_code, ran.stderr) == (0, "")
    assert (
        ran.stdout.startswith(f"out.png: {result.count:,} segments, ") and "original" in ran.stdout
    )
    assert np.array_equal(rgb("out.png"), result.image())
    assert np.array_equal(np.load("labels.npy"), result.labels)
    assert len(Path("table.csv").read_text().splitlines()) == result.count + 1


def test_labels_and_tables_can_go_to_a_folder():
    shutil.copy("in.png", "two.png")
    run("in.png two.png -o out --labels empty --table tables/")
    shutil.copy("in.png", "one.png")
    run("one.png --table tables/")
    assert sorted(path.name for path in Path().glob("empty/*")) == [
        "in-labels.tif",
        "two-labels.tif",
    ]
    assert {path.name for path in Path().glob("tables/*")} == {
        "in-table.csv",
        "two-table.csv",
        "one-table.csv",
    }


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("--segments 5", {"count": 5}),
        ("--detail 0.4", {"detail": 0.4}),
        ("--detail 0", {"detail": 0}),
    ],
)
def test_segments_are_merged(line, level):
    assert run(f"in.png -o out.png -q {line}").output == ""
    assert np.array_equal(rgb("out.png"), segmenter.segment("in.png").merged(**level).image())


def test_a_count_that_the_picture_cannot_give_is_told():
    ran = run("in.png -o out.png --segments 99999")
    [note] = segmenter.segment("in.png").merged(count=99999).notes
    assert (ran.exit_code, ran.stderr) == (0, f"in.png: {note}\n")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("missing.png -o out.png", "Can't read missing.png: "),
        ("cut.jpg -o out.png", "cut.jpg: the JPEG file is damaged"),
        ("empty -o out", "empty: the folder holds no pictures"),
        ("in.png -o in.png", "in.png: it is an input"),
        ("in.png -o empty/../in.png", "it is an input"),
        ("in.png -o out.png --labels in.png", "it is an input"),
        ("in.png -o out.png --labels out.png", "two outputs"),
        ("in.png -o out.png --labels l.jpg", "l.jpg: the name must end in"),
        ("in.png -o out.png --table no/t.csv", "t.csv: its folder doesn't exist"),
        ("-o cut.jpg in.png", "cut.jpg: the file exists"),
        ("in.png -o in.png --force", "it is an input"),
        ("in.png", "Name an output"),
        ("in.png --polygons out.shp", ".gpkg or .geojson"),
        ("in.png --table t.csv --combined-table t.csv", "two outputs"),
        ("in.png -o out.png --plane 0", "--plane"),
        ("in.png -o out.png --plane all", "several planes"),
        ("in.png -o out.doc", "out.doc: the name must end in"),
        ("in.png -o out.svg --view boundaries", "An SVG"),
        ("in.png -o out.png --format svg", "--format"),
        ("in.png cut.jpg -o in.png", "a folder is needed"),
        ("in.png cut.jpg -o out.png", "a folder is needed"),
        ("in.png -o out.png --spatial 0", "--spatial"),
        ("in.png -o out.png --range nan", "--range"),
        ("in.png -o out.png --range wide", "'wide'"),
        ("in.png -o out.png --min-size 2.5", "whole number"),
        ("in.png -o out.png --segments 0", "from 1 up"),
        ("in.png -o out.png --detail 1.5", "0 to 1"),
        ("in.png -o out.png --detail 1 --segments 3", "not both"),
        ("in.png -o out.png --colors 300", "1 to 256"),
        (f"in.png -o out.png --segments {'9' * 400}", "--segments"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_input_gets_one_message_and_changes_nothing(line, words):
    def state():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before, ran = state(), run(line)
    assert ran.exit_code == 1 and state() == before
    assert words in ran.stderr and ran.stderr.count("\n") == 1


def test_a_command_can_be_run_twice_and_forced():
    line = "in.png -o out.jpg --labels l.tif --table t.csv --combined-table all.csv"
    assert [run(line).exit_code for _ in range(2)] == [0, 0]
    assert run("in.png -o cut.jpg --force").exit_code == 0
    assert Path("cut.jpg").read_bytes() == Path("out.jpg").read_bytes()


def test_on_windows_only_the_inputs_wildcards_are_expanded(monkeypatch):
    monkeypatch.setattr(flags, "_IS_WINDOWS", True)
    shutil.copy("in.png", "in[1].png")
    shutil.copy("in.png", "in1.png")
    assert run("in[1].png -o out[1].png").stdout.startswith("out[1].png: ")
    assert run("in[1]*.png i?.png -o all").exit_code == 0
    assert sorted(path.name for path in Path("all").iterdir()) == ["in.png", "in[1].png"]


@pytest.fixture
def stack():
    """Three planes of two channels, in which the second has one bright square more each time."""
    planes = np.full((3, 2, 40, 90), 33000, np.uint16)
    for plane in range(3):
        planes[plane:, 1, 10:30, 30 * plane + 5 : 30 * plane + 25] += 200
    facts = {"axes": "ZCYX", "unit": "um"}
    tifffile.imwrite("stack.tif", planes, imagej=True, resolution=(2, 2), metadata=facts)


def rows_of(name):
    with Path(name).open() as file:
        return list(csv.DictReader(file))


def test_every_plane_goes_into_one_table(stack):
    assert run("stack.tif --plane all --labels labels/ --combined-table all.csv").exit_code == 0
    squares = [row for row in rows_of("all.csv") if row["max_2"] == "33200"]
    assert [row["plane"] for row in squares] == list("122333")
    assert {(row["file"], row["area_um2"]) for row in squares} == {("stack.tif", "100.0")}
    assert tifffile.imread("labels/stack-plane2-labels.tif").max() == 3


@pytest.mark.parametrize(("choice", "count"), [("2", 3), ("max", 4), ("max --bands 1", 1)])
def test_a_plane_and_bands_are_chosen_and_every_band_is_measured(stack, choice, count):
    assert run(f"stack.tif --table t.csv --plane {choice}").exit_code == 0
    assert len(rows_of("t.csv")) == count and "mean_2" in rows_of("t.csv")[0]


def test_a_stack_needs_a_plane(stack):
    ran = run("stack.tif --table t.csv")
    assert ran.exit_code == 1 and "--plane" in ran.stderr


def test_a_bad_file_fails_the_batch_after_the_rest():
    ran = run("cut.jpg in.png -o new/out --table new/cells.csv")
    assert ran.exit_code == 1 and "cut.jpg" in ran.stderr and "1 of 2" in ran.stdout
    assert {path.name for path in Path("new").rglob("*.*")} == {"in.png", "in-cells.csv"}


@pytest.mark.parametrize("output", ["empty", "made/"])
def test_one_picture_can_go_in_a_folder(output):
    assert run(f"in.png -o {output} --format svg").exit_code == 0
    assert Path(output, "in.svg").read_text().startswith("<svg")


def test_the_command_imports_neither_qt_nor_what_it_does_not_use():
    call = [sys.executable, "-X", "importtime", "-m", "segmenter", "segment"]
    for words, unused in (
        (["--help"], {"numpy"}),
        (["in.png", "-o", "out.png"], {"PySide6", "rich", "shapely", "sklearn", "tifffile"}),
    ):
        ran = subprocess.run([*call, *words], capture_output=True, text=True, check=True)
        imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
        assert "click" in imported and not imported & unused


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_bar_and_names_as_they_are():
    name = "[bold]é <b> :smile: {x}.png"
    shutil.copy("in.png", name)
    screen, line = os.openpty()
    call = [sys.executable, "-m", "segmenter", "segment", name, "-o", "out/"]
    environment = {**os.environ, "TERM": "xterm", "PYTHONUTF8": "1"}
    shown = b""
    with subprocess.Popen(call, stdout=line, stderr=line, env=environment) as process:
        os.close(line)
        with suppress(OSError):  # how Linux ends a terminal
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 0
    assert f"{name} " in shown.decode() and f"out/{name}: " in shown.decode()
    assert "100%" in shown.decode()


def test_a_name_cannot_steer_the_terminal():
    assert "a\\x1b]0;title\\x07.png" in run("-o out.png", "a\x1b]0;title\a.png").stderr
