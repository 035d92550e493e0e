import csv
import gzip
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import segmenter
from segmenter.cli import main
from segmenter.clustering import stand_ins
from segmenter.clustering.clusters import cluster
from segmenter.clustering.parameters import ClusterSettings
from segmenter.core.points import places
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.tables import ownership, summary, table, writing
from segmenter.tables.columns import select_points

pytest.importorskip("sklearn")

TABLES = Path(__file__).parent.parent / "data" / "tables"
CLEAN = "name,x,y\na,1.5,2\nb,1.25,2.5\nc,-9.5,8\nd,1,2.25\ne,-9.75,8.5\n"
BARE = "1.5,2\n1.25,2.5\n-9.5,8\n1,2.25\n-9.75,8.5\n"
GERMAN = str.maketrans(",.", ";,")


@pytest.fixture
def run(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(ownership, "user_cache_path", lambda *_, **__: notes)

    def run(content, *flags, name="in.csv", out="out.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = ["cluster", name, "-o", out, "--bandwidth", "2", *flags]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def rows(name="out.csv", separator=","):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def test_writes_rows_centres_and_shifted_points_and_prints_them(run):
    result = run(CLEAN, "--centers", "centres.csv", "--shifted", "shifted.tsv")
    labels = ["cluster", *"00101"]
    assert rows() == [[*row, label] for row, label in zip(rows("in.csv"), labels, strict=True)]
    centres = np.array(rows("centres.csv")[1:], float)
    assert np.allclose(centres, [[0, 3, 1.25, 2.25], [1, 2, -9.625, 8.25]])
    shifted = np.array(rows("shifted.tsv", "\t")[1:], float)
    assert np.allclose(shifted[:, :2], centres[[0, 0, 1, 0, 1], 2:])
    for line in ("Columns used: x, y", "(text): name", "Bandwidth: 2", "1     2  -9.6250  8.2500"):
        assert line in result.stdout


@pytest.mark.parametrize(
    "content",
    [
        BARE,
        BARE.translate(GERMAN),
        "\ufeff" + BARE,
        BARE.replace(",", " "),
        BARE.replace(",", " ").replace("\n", " \n"),
        "# x y\n" + BARE.replace(",", "   ").replace("\n", " \n "),
        CLEAN.replace(",", " "),
        CLEAN.replace("b,", '5" disk,'),
        CLEAN.replace("b,", '5" disk,').replace("c,", '"c,\nC",').replace("d,", '3" disk,'),
        "Survey, 2024\n" + CLEAN,
        "Survey, spring\n\n" + CLEAN,
        "\n\n" + BARE.rstrip(),
        BARE.replace(",", " ").replace(".", ","),
        CLEAN.replace(",", "|").replace(".", ","),
        CLEAN.replace("\n", ",12 May\n"),
        CLEAN.replace("\n", ",Lot 123456 b\n"),
        "My points\n" + BARE,
        "Survey, 2024\n\n" + CLEAN,
        "Survey;;\n;;\n" + CLEAN.translate(GERMAN) + ";;\n",
        "Exported,2024-01-05\nRows,5\n\n" + CLEAN,
        "Survey,,\nExported,2024-01-05,\nRows,5,\n,,\n" + CLEAN,
        "Survey,,\n2024-01-05,,\n" + CLEAN,
        "2024,,\n" + CLEAN,
        ",Size,\n" + CLEAN,
        "Survey, spring\n\nx,y\n" + BARE,
        "Sepal,,Petal,\nlength,width,length,width\n" + BARE.replace("\n", ",1,1\n"),
        "Instrument,UV\nOperator,Jo\n" + CLEAN,
        "Survey,,\nExported,2024-01-05,\n" + CLEAN,
        "Date,2024-01-02\nGain,3\n,\nx,y\n" + BARE,
        "Gain,3\nOffset,2\nx,y\n" + BARE,
        "sep=;\n" + CLEAN.translate(GERMAN),
        '\ufeff"name"' + CLEAN[4:],
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", ";"),
        "x;y;note\n" + BARE.translate(GERMAN).replace("5\n", "5;a\n", 2),
        CLEAN.replace(",", ", ").replace("-", "−"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", ",\n\n  \n"),
        CLEAN.replace("a,", '"a, ""b""\n#c",'),
        CLEAN.replace("name", "").translate(str.maketrans("abcde", "01234")),
        "x,y\n"
        + "".join(
            f'"{x}","{y}"\n' for x, y in (r.split(";") for r in BARE.translate(GERMAN).split())
        ),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_clusters(run, content):
    result = run(content, out="out.tsv")
    assert [row[-1] for row in rows("out.tsv", "\t")] == ["cluster", *"00101"]
    assert "-9.6250" in result.stdout and "8.2500" in result.stdout


@pytest.mark.parametrize(
    ("pack", "name"),
    [(gzip.compress, "in [1].CSV.GZ"), (gzip.compress, "in.csv"), (bytes, "in.gz")],
)
def test_gzip_is_known_by_content_and_written_by_name(run, pack, name):
    run(pack(CLEAN.encode()), name=name, out="out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).startswith(b"name,x,y,cluster\na,1.5,")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-8-sig", "utf-16"])
def test_the_output_is_saved_as_the_input_was(run, encoding):
    content = "Größe;€\r\n1,50;Köln\r\n9\xa0000,0;Zürich\r\n"
    run(content.encode(encoding), "--use", "größe", "--truth", "€", "--plot", "plot.png")
    expected = "Größe;€;cluster\r\n1,50;Köln;0\r\n9\xa0000,0;Zürich;1\r\n"
    assert Path("out.csv").read_bytes() == expected.encode(encoding)


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis"])
def test_other_encodings_pass_through_and_can_be_named(run, encoding):
    content = "x,Город\n1,…\n".encode(encoding)
    run(content)
    assert Path("out.csv").read_bytes() == "x,Город,cluster\n1,…,0\n".encode(encoding)
    assert "(text): Город" in run(content, "--encoding", encoding).stdout


@pytest.mark.parametrize(
    ("content", "used"),
    [
        ("x,,z\n1,20,3\n2,20,4\n", "x, column_2, z"),
        ("x,y,\n1,2,\n3,4,3.5\n5,6,\n", "x, y"),
        ("# run 7\n# a b\n1.5 2\n2.5 1\n", "a, b"),
        ("% a b\n1.5 2\n2.5 1\n", "a, b"),
        ("site,NA,EU,AS\na,1,2,3\nb,4,3,2\n", "NA, EU, AS"),
        ("rating,x\n" + "Good,50.1\nAverage,50.2\n" * 9, "x"),
        ("x,age\n1,07\n2,35\n3,102\n", "x, age"),
        ("x,zip\n1,02134\n2,10001\n3,94110\n", "x"),
        ("CustomerID,PassengerId,paid\n1,7,30\n2,9,40\n", "paid"),
        ('x,tags\n1,"a;10;20;30;b"\n2,"a;10;20;30;b"\n', "x"),
        ("n,x\n1,5\n2,5\n,7\n4,5\n5,6\n6,5\n9,5\n", "x"),
        ("n,x\n" + "".join(f"{n * 7 % 30},5\n" for n in range(30)), "x"),
        ("n,x\n" + "".join(f"{n % 7 + 1},5\n" for n in range(12)), "x"),
        ("n,x\n" + "".join(f"{n * 3 + n % 2 * 2},5\n" for n in range(12)), "x"),
        ("n,x\n" + "".join(f"{9 - n},5\n" for n in range(9)), "x"),
        ("n,x\n" + "".join(f"{n * 20 + n * n % 17},5\n" for n in range(30)), "x"),
        ("n,x\n" + "".join(f"{n * 20 + n * n % 17 + 40_000},5\n" for n in range(30)), "n, x"),
        ("n,x\n" + "".join(f"{n * 4 + n % 2 * 3 + 40_000},5\n" for n in range(12)), "x"),
        ("n,x\n" + "".join(f"{n * 3 + n // 15 * 800},5\n" for n in range(30)), "n, x"),
        ("n,x\n" + "".join(f"{n * 7 % 40 + n % 2 * 800},5\n" for n in range(40)), "n, x"),
        ("name,450 nm,520 nm\na,1,2\nb,3,4\n", "450 nm, 520 nm"),
        ("0h,2020-01-05\n1,2\n3,4\n", "0h, 2020-01-05"),
        ("# my data\n1.5 2 3\n2.5 1 3\n", "column_1, column_2, column_3"),
        ("x\n" + "1\n-1\n" * 9 + "2\n2\n", "x"),
        ("n;x\n" + "".join(f"{n},0;5,5\n" for n in range(6)), "x"),
        ("customer_id,x\n101,1\n,2\n350,3\n", "x"),
        ("grade,x,y,year\na,1,9,2024\nb,3,5,2024\nAverage,8,1,2024\n", "x, y, year"),
        ("0.5,1.5,9.5\n" + "2.5,9.5,1.5\n" * 10, "column_1, column_2, column_3"),
        ("site,Na,Nd\na,1,2\n", "Na, Nd"),
        ("Survey\nx,name\n1,a\n2,b\n", "x"),
        ("1,2,3,4,5\n2,3,4,5,6\n3,4,5,6,7\n", ", ".join(f"column_{n}" for n in "12345")),
    ],
)
def test_the_columns_used(run, content, used):
    assert f"Columns used: {used}\n" in run(content).stdout


def test_text_and_an_earlier_cluster_column_are_carried_through(run):
    texts = [" =1+1", 'say "hi"', "'quoted'", "a\rb", "NA"]
    given = [["id", "zip", "day", "note", "x", "cluster"]]
    given += [
        [f"{n * 9}", f"00{n}", f"0{n}.02.2024", texts[n], "1.50", f"{n * 9}"] for n in range(5)
    ]
    with Path("given.csv").open("w", newline="") as file:
        csv.writer(file).writerows(given)
    assert "Columns used: x\n" in run(Path("given.csv").read_bytes()).stdout
    assert rows()[0][-2:] == ["cluster_previous", "cluster"]
    assert rows()[1:] == [[*row, "0"] for row in given[1:]]


@pytest.mark.parametrize("separator", " \t,")
def test_the_row_names_of_write_table_get_a_column(run, separator):
    run('"x" "note"\n"1" 1.5 "a"\n"7" 9.5 "b"\n'.replace(" ", separator))
    assert rows() == [["", "x", "note", "cluster"], ["1", "1.5", "a", "0"], ["7", "9.5", "b", "1"]]


@pytest.mark.parametrize(
    "gap",
    [
        "",
        " ",
        "NA",
        "n/a",
        "NaN",
        "ND",
        "-",
        "#N/A",
        "Not available",
        "k. A.",
        "<LOD",
        "Undetermined",
    ],
)
def test_a_row_with_a_gap_stays_without_a_cluster(run, gap):
    assert "without a cluster: row 3," in run(f"x;y\n1,5;2\n{gap};3\n", out="commas.csv").stdout
    content = CLEAN.replace("y\n", f"y\nA,,\nB,{gap},{gap}\n").replace("b,", ",")
    result = run(content, "--shifted", "shifted.csv", "--truth", "name")
    labels = ["cluster", "", "", *"00101"]
    assert rows() == [[*row, label] for row, label in zip(rows("in.csv"), labels, strict=True)]
    assert [row[-1] for row in rows("shifted.csv")] == labels
    assert "without a cluster: rows 2, 3, with a number missing in x, y" in result.stdout
    assert "rows 2, 3" in run(content, "--quiet").stderr


def test_units_below_a_named_header_stay_without_a_cluster(run):
    printed = run(CLEAN.replace("y\n", "y\n,m2,1/s\n,,Avg\n"), "--header-row", "1").stdout
    assert "Left without a cluster: rows 2, 3," in printed
    assert rows()[:3] == [["name", "x", "y", "cluster"], ["", "m2", "1/s", ""], ["", "", "Avg", ""]]
    assert [row[-1] for row in rows()[3:]] == list("00101")


@pytest.mark.parametrize("start", ["1.2.5,mm", "5 kg,7 kg", "mm,2", "1,2\nmm,kg"])
def test_a_mistyped_row_is_not_taken_for_units(run, start):
    assert "is not a number" in run(f"x,y\n{start}\n{BARE}", "--header-row", "1").stderr


def test_a_gap_that_pandas_wrote_in_a_lone_column_stays(run):
    run('x\n1.5\n""\n2\n\n')
    assert rows()[1:] == [["1.5", "0"], ["", ""], ["2", "0"]]


def test_no_flag_is_suggested_that_would_not_help(run):
    assert "--header-row" not in run(CLEAN.replace("1.25", "1o.25")).stderr
    assert "--decimal" not in run(CLEAN.translate(GERMAN).replace("1,25", "1.25")).stderr


def test_a_column_that_leaves_most_rows_out_gets_a_hint(run):
    assert "missing in y. --ignore" in run("x,y\n1,2\n2,\n3,\n").stdout


def test_empty_rows_amid_the_data_are_counted(run):
    assert "Read 5 rows, 2 empty rows left out" in run(CLEAN.replace("c,", ",,\n\nc,")).stdout


def test_empty_rows_at_either_end_of_the_data_are_counted(run):
    assert "Read 5 rows, 2 empty rows" in run(CLEAN.replace("y\n", "y\n,,\n") + ",,\n").stdout


def test_rows_that_ditto_marks_join_are_reported(run):
    content = CLEAN.replace("b,", '",').replace("c,", '",')
    assert "Read 4 rows, with 1 line break in quoted cells" in run(content).stdout


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
def test_repeated_whole_numbers_are_clustered_as_if_one_by_one(run, monkeypatch, kernel):
    random = np.random.default_rng(0)
    points = random.binomial(4, 0.5, (900, 2)) + random.choice([-9, 0], (900, 2), p=[0.3, 0.7])
    content = "x,y\n5,\n" + "".join(f"{x},{y}\n" for x, y in points)
    expected = segmenter.MeanShift(2, kernel=kernel).fit(points.astype(float))
    monkeypatch.setattr(stand_ins, "_SAMPLED", 1)
    run(content, "--kernel", kernel, "--shifted", "shifted.csv")
    shifted = np.array(rows("shifted.csv")[2:], float)
    assert [int(row[-1]) for row in rows()[2:]] == expected.labels_.tolist()
    assert np.allclose(shifted[:, :2], expected.shifted_points_, atol=1e-3)


def test_small_whole_numbers_take_a_byte_each_and_cluster_as_doubles_do(run):
    random = np.random.default_rng(0)
    points = random.integers(-7, 8, (200, 3)) + random.choice([-120, 120], (200, 1))
    content = "x,y,z\n" + "".join(f"{x},{y},{z}\n" for x, y, z in points)
    run(content, "--bandwidth", "auto", "--centers", "centres.csv")
    expected = segmenter.MeanShift("auto").fit(points.astype(float))
    assert np.allclose(np.array(rows("centres.csv")[1:], float)[:, 2:], expected.cluster_centers_)
    read = table.read_table(Path("in.csv"), Progress(), None, None, None)
    assert select_points(read, use=[], ignore=[], truth=None, mark=None).values.nbytes == 600


def test_blocks_leave_no_seam(run, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK", 1)
    notes = ["plain"] * 700 + ["two\nlines"] * 700 + ["x^"] * 700
    given = [
        ["note", "x"],
        *([note, "" if n % 500 == 0 else "1.50"] for n, note in enumerate(notes)),
    ]
    with Path("given.csv").open("w", newline="") as file:
        csv.writer(file).writerows(given)
    assert "rows 2, 502, 1002, 1502, 2002," in run(Path("given.csv").read_bytes()).stdout
    assert rows()[1:] == [[*row, "0" if row[1] else ""] for row in given[1:]]


def test_a_mistyped_number_outside_the_sample_stops_the_run(run, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK", 1)
    lines = [f"{n},1.5\n" for n in range(9000)]
    assert "(row numbers): n" in run("n,x\n" + "".join(lines)).stdout
    lines[400] = "400,1.5.\n"
    assert "row 402, column 2 (x)" in run("n,x\n" + "".join(lines)).stderr


def test_a_column_that_starts_late_is_not_empty(run, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK", 1)
    assert "Columns used: x, y\n" in run("x,y\n" + "1.5,\n" * 9000 + "1.5,2\n" * 99).stdout


@pytest.mark.parametrize(("cell", "value"), [("1.234,5", "1234.5"), ("128", "128"), ("-9", "-9")])
def test_a_larger_number_outside_the_sample_is_read(run, monkeypatch, cell, value):
    monkeypatch.setattr(table, "_BLOCK", 1)
    lines = ["a;5\n"] * 9000
    lines[700] = f"b;{cell}\n"
    assert re.search(rf"1 +1 +{value}\.?0+\n", run("name;x\n" + "".join(lines)).stdout)


@pytest.mark.parametrize("plot", ["png", "svg", "pdf", "jpg", "webp"])
def test_only_its_own_files_are_replaced_without_force(run, plot):
    content = CLEAN.translate(GERMAN).encode("utf-16")
    names = ["out.csv", "centres.csv.gz", "shifted.tsv", f"plot.{plot}"]
    flags = ["--centers", names[1], "--shifted", names[2], "--plot", names[3]]
    assert [run(content, *flags).exit_code for _ in range(2)] == [0, 0]
    shutil.rmtree(ownership.user_cache_path())
    assert run(content, *flags).exit_code == 0
    for path in map(Path, names):
        ours = path.read_bytes()
        path.write_text(CLEAN)
        assert "--force" in run(content, *flags).stderr and path.read_text() == CLEAN
        path.write_bytes(ours)
    Path("out.csv").write_text(CLEAN)
    assert run(CLEAN, "--force").exit_code == 0 and rows()[0][-1] == "cluster"


@pytest.mark.parametrize(
    "theirs",
    [
        "gene,score,cluster\na,1,0\nb,2,0\nc,3,1\n",
        "x,y,cluster\n1,2,0\n",
        "gene,cluster,score\na,0,1\nb,0,2\nc,1,3\n",
        "name,x,y,cluster,verdict\na,1,2,0,keep\n",
        "name,x,y,cluster\na,1,2,1\nb,1,2,2\n",
        "name,x,y,cluster\na,1,2,0\nb,1,2,1\nc,1,2,1\n",
        "name,x,y,cluster\na,1,2,0\nb,1,2,odd\n",
        "name,x,y,cluster\na,1,2,\n",
        "cluster,cluster_size,verdict\n0,3,keep\n",
    ],
)
def test_a_table_with_somebody_elses_clusters_is_kept(run, theirs):
    Path("out.csv").write_text(theirs)
    assert "--force" in run(CLEAN).stderr and Path("out.csv").read_text() == theirs


def test_the_clusters_of_another_table_are_replaced_until_they_are_edited(run):
    assert [run(content).exit_code for content in (CLEAN, BARE, CLEAN)] == [0, 0, 0]
    Path("out.csv").write_text(edited := Path("out.csv").read_text().replace("a,1.5", "A,1.5"))
    assert "--force" in run(BARE).stderr and Path("out.csv").read_text() == edited


@pytest.mark.parametrize("content", [CLEAN, BARE, ",x,cluster\n0,1,5\n1,,5\n2,9,7\n"])
def test_a_table_can_be_clustered_again_with_more_rows_or_other_flags(run, content):
    flags = ["--centers", "centres.csv", "--shifted", "shifted.csv"]
    assert run(content, *flags).exit_code == 0
    longer = content + content.splitlines()[-1]
    assert run(longer, *flags, "--use", "2", "--bandwidth", "0.1").exit_code == 0
    assert run(content, *flags).exit_code == 0


@pytest.mark.parametrize("columns", [2, 7])
def test_the_printed_flags_repeat_the_chosen_run(run, columns):
    random = np.random.default_rng(0)
    classes = np.arange(200) % 4
    points = random.normal(size=(200, columns))
    points[:, 0] += np.array([0, 9, 40, 49])[classes]
    content = "\n".join(",".join(map(str, row)) for row in points * 10.0 ** np.arange(columns))
    printed = run(content, "--bandwidth", "auto", "--plot", "plot.png").stdout
    assert [int(row[-1]) for row in rows()[1:]] == classes.tolist()
    run(content, *re.search("Chosen: (.*)", printed)[1].split(), out="again.csv")
    assert rows("again.csv") == rows()
    count, flags = re.search(r"Next best, (\d+ clusters): (.*)", printed).groups()
    assert f"\n{count}:" in run(content, *flags.split()).stdout


def test_a_column_that_alone_parts_the_clusters_is_named(run):
    classes = np.arange(32) % 4
    points = np.random.default_rng(3).normal(size=(32, 2)) + np.outer(classes, [0, 8])
    content = ("x,y\n" + "".join(f"{x:.2f},{y:.2f}\n" for x, y in points)).translate(GERMAN)
    printed = run(content, "--bandwidth", "auto", "--plot", "plot.png").stdout
    assert "lie along y" in printed
    assert [int(row[-1]) for row in rows(separator=";")[1:]] == classes.tolist()
    run(content, *re.search("Chosen: (.*)", printed)[1].split(), out="again.csv")
    assert rows("again.csv") == rows()


def test_the_plot_of_rescaled_columns_does_not_depend_on_their_units(run):
    points, plots = np.random.default_rng(0).normal(size=(60, 3)), []
    for units in (1, [1, 64, 1024]):
        content = "\n".join(",".join(map(str, row)) for row in points * units)
        run(content, "--rescale", "--plot", "plot.png", "--force")
        with Image.open("plot.png") as plot:
            plots.append(np.asarray(plot))
    assert np.array_equal(*plots)


@pytest.mark.parametrize("flags", [[], ["--paths"]])
def test_a_far_row_is_a_cluster_of_its_own_and_does_not_squeeze_the_plot(run, flags):
    classes = np.arange(60) % 2
    points = np.random.default_rng(0).normal(size=(60, 2)) + 12 * classes[:, None]
    content = "".join(f"{x:.2f},{y:.2f}\n" for x, y in [*points, (9999, 5)])
    run(content, "--bandwidth", "auto", "--plot", "plot.svg", *flags)
    assert [int(row[-1]) for row in rows()[1:]] == [*classes, 2]
    drawing = Path("plot.svg").read_text()
    assert "3 clusters (1 far off, not drawn)" in drawing and "<!-- 8000 -->" not in drawing


def test_noise_is_said_to_have_no_clusters(run):
    content = "\n".join(f"{x},{y}" for x, y in np.random.default_rng(0).random((400, 2)))
    assert "no clusters" in run(content, "--bandwidth", "auto").stdout
    assert {row[-1] for row in rows()[1:]} == {"0"}


@pytest.mark.parametrize("noise", [0, 4])
def test_a_table_of_segments_is_clustered_by_their_look(run, noise):
    random = np.random.default_rng(0)
    picture = np.full((200, 320, 3), 235.0)
    for n in range(40):
        y, x, side = n // 8 * 40, n % 8 * 40, random.integers(16, 26)
        picture[y + 5 : y + side + 5, x + 5 : x + side + 5] = [(200, 40, 40), (50, 70, 200)][n % 2]
    picture += random.normal(0, noise, picture.shape)
    result = segmenter.segment(picture.clip(0, 255).astype(np.uint8), 6, 30, 50)
    segmenter.save_table(result, "segments.csv")
    run(Path("segments.csv").read_bytes(), "--bandwidth", "auto")
    labels = np.array([row[-1] for row in rows()[1:]])
    red, blue = (labels[result.colors[1:, band] < 100] for band in (2, 0))
    assert len(red) == len(blue) == 20
    assert len(set(red)) == len(set(blue)) == 1 and red[0] != blue[0]


def test_a_padded_cell_does_not_become_a_formula(run):
    run('n, =note, x\n1, "a, b", 1.5\n2, =1+1, 2.5\n3, c, -3.5\n')
    assert [row[1] for row in rows()] == [" =note", "a, b", " =1+1", "c"]
    run("n =note x\n1 =1+1 -1.5\n", "--force")
    assert [row[1:3] for row in rows()] == [[" =note", "x"], [" =1+1", "-1.5"]]


@pytest.mark.parametrize("cell", ["a;=1+1", "a\t@b"])
def test_a_formula_behind_another_separator_stays_in_quotes(run, cell):
    run(f'x,note\n1,"{cell}"\n')
    assert f'"{cell}"' in Path("out.csv").read_text() and rows()[1] == ["1", cell, "0"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1.25", "1.2.5"), "row 3, column 2 (x): '1.2.5' is not a number"),
        ("x,y\n1,20%\n2,30%\n", "Format the column without its unit"),
        (CLEAN.replace("1.25", "1_25"), "row 3, column 2 (x)"),
        (CLEAN.replace("1.25", "inf"), "row 3, column 2 (x)"),
        ("site,x,y\nA,,\nB,low,high\nC,1,2\nD,3,4\n", "row 3, column 2 (x): 'low'"),
        ("site,x,y,\nA,low,high,redo\nB,1,2,\nC,3,4,\n", "--header-row 2"),
        ("site,x,\nA,low,high\nB,1,2\nC,3,4\n", "--header-row 2"),
        ("site,x,\n\nA,low,high\n\nB,1,2\n\nC,3,4\n", "--header-row 3"),
        ("A,,\n" * 9000 + "B,1,2\n", "--header-row 0"),
        ("site,,y\nA,low,high\nB,1,2\nC,3,4\n", "--header-row 2"),
        ("x,,note\nlow,high,a\n1,2,b\n3,4,c\n", "--header-row 2"),
        ("x,y\nlow,high,\n1,2,\n3,4,\n", "row 2, column 1 (x): 'low'"),
        (CLEAN.replace("b,", '"b" or "c",'), "row 3: the cells can't be told apart"),
        ("a,1.5,\nb,low,high\nc,1,2\nd,3,4\n", "--header-row 2"),
        ("A,trace,trace,trace\nB,1,2,3\nC,3,4,2\n", "--header-row 0"),
        ("n,x,y\n" + "a,1.5,2\n" * 12 + "All,18,24\n", "row 14, column 1 (n): the row holds"),
        ('site,"Pb, ppm","Cd, ppm"\nA,low,high\nB,1,2\nC,3,4\n', "row 2, column 2"),
        ("A,<0.5,<0.1\nB,1,2\nC,3,4\n", "row 1, column 2"),
        ("A,5.1 kg,2.5 kg\nB,1,2\nC,3,4\n", "row 1, column 2"),
        ("A,5..1,\nB,1,2\nC,3,4\n", "row 1, column 2"),
        ("site,,y\nA,5.1,\nB,,\nC,low,high\nD,1,2\nE,3,4\n", "--header-row"),
        (",0\n0,5\n1,3\n2,7\n", "--header-row 1"),
        ("0\n5.5\n3.5\n", "--header-row 1"),
        (CLEAN + "Avg,-3.1,4.65\n", "row 7, column 1 (name): the row holds totals or means"),
        ("name,0.1,1,10\n" + "a,0.25,0.5,0.75\n" * 10, "--header-row 1"),
        ("Author,Jo,\n" + CLEAN, "--header-row 2"),
        ("Instrument,UV\nGain,3\n\nx,y\n" + BARE, "--header-row 4"),
        ("0\n" + "5.5\n3.5\n" * 15, "--header-row 1"),
        ("name,price\na,$5\nb,$6\n", "row 2, column 2 (price)"),
        ("x,y\n1,\n,2\n", "no row has a number in all of x, y"),
        (CLEAN.replace("1.25", "1e999"), "too large"),
        (CLEAN.replace("1.25", '"1,25"'), "row 3, column 2 (x): '1,25' has no clear decimal"),
        (CLEAN.replace("1.25", "1,25"), "row 3, column 4: the row has 4 cells"),
        (CLEAN.replace("b,", '"b,'), "row 3: the cells can't be told apart"),
        ("site,x,y\n\nA,low,high\n\nB,1,2\nC,3,4\n", "--header-row 3"),
        (",x\n\nA,low\n\nB,1\n\nC,3\n", "row 3, column 2 (x): 'low'"),
        ("A,ND,trace\nB,1,2\nC,3,4\n", "row 1, column 3"),
        (CLEAN.replace("1.5,2", "one,two"), "row 2, column 2 (x)"),
        ("Title\n\n" + CLEAN.replace("\nb,1.25", "\n\nb,l.25"), "row 6, column 2 (x)"),
        (BARE.replace("1.5,", "1.5x,"), "row 1, column 1 (column_1): '1.5x'"),
        (CLEAN + "e,1,2,,5\n", "row 7, column 4"),
        (CLEAN + "\nMittelwert,-3.1,4.7\nSD,5.9,3.3\n", "row 8, column 1 (name): the row holds"),
        (CLEAN.replace("y\n", "y\n,mm,kg\n"), "has the names, add --header-row 2"),
        ("x y\n512 384\n640 480\n", "split in two ways"),
        (CLEAN + "Total,-15.5,23.25\n", "row 7, column 1 (name): the row holds totals"),
        ("x,y\n1,$5\n2,$6\n", "row 2, column 2 (y)"),
        ("x,y\n1,5 kg\n2,6.5 kg\n", "row 2, column 2 (y)"),
        ("x\ty\n1,234\t1\n2,345\t2\n", "--decimal"),
        ("x;y\n1,5;1\n2.345;2\n", "row 3, column 1 (x)"),
        ("x\n1,5\n2,5\n", "split in two ways"),
        ("0,1\n0.5,1.5\n2.5,3.5\n", "--header-row 1"),
        (",0,1\n0,5,7\n1,3,9\n", "--header-row 1"),
        (",0\n0,5.5\n1,3.5\n", "--header-row 1"),
        ("Nr,400,500\n" + "".join(f"{n},0.5,0.75\n" for n in range(10)), "--header-row 1"),
        ("name,999.6,997.7,995.8\n" + "a,0.5,0.75,0.25\n" * 10, "--header-row 1"),
        ("x,y\n\nlow,high\n" + BARE, "--header-row 3"),
        ("x,y\ntrace,trace\n,\ntrace,trace\n" + BARE, "--header-row"),
        ("x,y\ntrace,3\nlow,high\n" + BARE, "row 2, column 1 (x): 'trace'"),
        ("site,x\nA,1\n\nB,low\nC,2\n", "row 4, column 2 (x): 'low'"),
        ("x,y\n1,NA\n\nlow,high\n" + BARE, "--header-row 4"),
        ("x\nNA\n\nlow\n1\n2\n", "row 4, column 1 (x): 'low'"),
        ('"x","y"\n1,2,a\n3,4,b\n', "row 2, column 3: the row has 3 cells"),
        ("x\ty\n1.5\t2\ta\n3\t4\tb\n", "row 2, column 3: the row has 3 cells"),
        ("sepal length  width\n1.5  2\n2.5  3\n", "the row has 2 cells"),
        ("x    y    z\n1.5  2    3\n2.5       3\n", "row 3, column 3: the row has 2 cells"),
        ("No Temp Time\n1 5.5 2024-01-02 10:00\n2 6.5 2024-01-02 11:00\n", "needs quotes"),
        ("Sample,260,280,230\na,0.5,0.25,0.75\nb,0.25,0.5,0.5\n", "--header-row 1"),
        ("dose,signal\n1,2\n2,4\n\n" + CLEAN, "--header-row 5"),
        ("A,lost,,\nB,1,2,3\nC,3,4,2\n", "--header-row 0"),
        ("land,2019,2020\na,1,2\nb,3,4\n", "--header-row 1"),
        ("x,y\n", "no column of numbers"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("0,1,2,3,4\n0,0,9,255,0\n0,7,0,0,0\n", "--header-row 1"),
        ("x,tags\n1,10|200|300\n3,10|200|300\n", "--separator '|' or --separator ','"),
        ("name,400,500\n" + "a,0.5,0.25\n" * 10, "--header-row 1"),
        (CLEAN + "Average,-3.1,4.65\n", "row 7, column 1 (name): the row holds totals or means"),
        ("1,05\n2,50\n", "split in two ways"),
        (bytes(range(256)) * 9, "in.csv"),
    ],
)
def test_a_bad_table_gets_one_message_and_no_output(run, content, message):
    result = run(content)
    assert result.exit_code == 1
    assert "in.csv" in result.stderr and message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    ("content", "flags", "centre"),
    [
        ("x\ty\n1,234\t1\n", ["--decimal", "point"], [1234, 1]),
        ("x;y\n1,234;1\n", [], [1.234, 1]),
        ("x;y\n1.234;1,5\n", [], [1234, 1.5]),
        ("x;y\n1.234,5;1 000,5\n", [], [1234.5, 1000.5]),
        ("x;y\n1.5;2,5\n", [], [1.5, 2.5]),
        ('x,y\n"1,234",0\n"1,234,567",0\n', ["--bandwidth", "9e9"], [617900.5, 0]),
        ("x,y\n16777217,1\n", [], [16777217, 1]),
        ("Body mass\n12\n", [], [12]),
        ("x¦y\n1¦2\n", ["--separator", "¦"], [1, 2]),
        ("x\n1,5\n", ["--separator", ";"], [1.5]),
        ("0,1\n0.5,1.5\n", ["--header-row", "1"], [0.5, 1.5]),
        ("x,y\ncm,kg\n3,4\n", ["--header-row", "2"], [3, 4]),
        ("x,y,z\n1,2,003\n", ["--use", "Z", "--use", "1"], [3, 1]),
        ("x,y,z\n1,2,3\n", ["--ignore", "last", "--ignore", "x"], [2]),
    ],
)
def test_the_numbers_read(run, content, flags, centre):
    run(content, *flags, "--centers", "centres.tsv")
    assert [float(c.replace(",", ".")) for c in rows("centres.tsv", "\t")[1][2:]] == centre


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1),
    st.sampled_from([",.", ";,", "\t.", "\t,"]),
)
def test_any_numbers_are_read_exactly(tmp_path_factory, values, marks):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    content = "x,y\n0.5,0.5\n" + "".join(f"{x!r},{y!r}\n" for x, y in values)
    path.write_text(content.translate(str.maketrans(",.", marks)))
    read = table.read_table(path, Progress(), None, None, None)
    found = select_points(read, use="xy", ignore=[], truth=None, mark=marks[1]).values
    assert found[1:].tolist() == [list(pair) for pair in values]


@given(
    st.lists(st.lists(st.sampled_from(["", "NA", "low", "<1", "2"]), max_size=2), max_size=4),
    st.sampled_from(["", "Survey\n", "Survey,,\n,,\n"]),
    st.sampled_from(["name,x,y", ",x,y"]),
)
def test_no_row_below_a_header_is_taken_for_it_or_for_title(
    tmp_path_factory, first_rows, title, header
):
    lines = [",".join(["A", *row]) if row else "" for row in first_rows] + CLEAN.split()[1:]
    path = tmp_path_factory.getbasetemp() / "rows.csv"
    path.write_text(f"{title}{header}\n" + "\n".join(lines))
    try:
        read = table.read_table(path, Progress(), None, None, None)
    except InputError as error:
        assert "--header-row" in str(error)
    else:
        assert read.height >= sum(map(bool, lines))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "./in.csv"], "it is an input"),
        (["--centers", "out.csv"], "named for two outputs"),
        (["--plot", "missing/plot.png"], "folder doesn't exist"),
        (["--plot", "plot.bmp"], "must end in"),
        (["--paths"], "--plot"),
        (["--ignore", "z"], "no column 'z'"),
        (["--ignore", "x", "--truth", "y"], "no column of numbers to cluster on"),
        (["--bandwidth", "-1"], "above 0"),
        (["--bandwidth", "1,2,3"], "one for each of the 2 dimensions"),
        (["--components", "3"], "too many"),
        (["--encoding", "nonsense"], "not a known encoding"),
    ],
)
def test_bad_flags_lose_nothing(run, flags, message):
    Path("out.csv").write_text("earlier")
    result = run(CLEAN, *flags, "--force")
    assert result.exit_code == 1 and message in result.stderr
    assert (Path("in.csv").read_text(), Path("out.csv").read_text()) == (CLEAN, "earlier")


def test_a_bandwidth_with_a_decimal_comma_is_not_taken_for_two(run):
    assert "write 1.5 for one" in run(CLEAN.translate(GERMAN), "--bandwidth", "1,5").stderr


def test_cut_and_oversized_files_are_refused(run, monkeypatch):
    assert "Can't read in.gz" in run(gzip.compress(CLEAN.encode())[:-9], name="in.gz").stderr
    monkeypatch.setattr(table, "MOST_BYTES", 20)
    assert "more than 20 bytes" in run(CLEAN).stderr


def test_truth_gives_the_scores_worked_by_hand(run):
    printed = run("x,class\n0,1\n0,1\n0,2\n9,2\n9,2\n9,2\n", "--truth", "class").stdout
    assert "cluster  1  2\n      0  2  1\n      1  0  3\n" in printed
    rand = (4 - 6 * 7 / 15) / (6.5 - 6 * 7 / 15)
    classes = np.log(3) - 2 / 3 * np.log(2)
    information = (classes / 2) / ((classes + np.log(2)) / 2)
    for score in ("Purity: 0.8333", f"(ARI): {rand:.4f}", f"(NMI): {information:.4f}"):
        assert score in printed


@pytest.mark.parametrize(("clusters", "classes"), [(1, 1), (1, 4), (3, 1), (5, 3), (60, 9)])
def test_the_scores_are_scikit_learns(run, monkeypatch, clusters, classes):
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    monkeypatch.setattr(table, "_BLOCK", 1)
    random = np.random.default_rng(0)
    labels = random.integers(clusters, size=300)
    truth = (labels + random.integers(2, size=300)) % classes
    content = "".join(
        f"{label * 10.5},c{kind}\n" for label, kind in zip(labels, truth, strict=True)
    )
    printed = run("x,class\n,other\n" + content, "--truth", "class").stdout
    assert f"(ARI): {adjusted_rand_score(truth, labels):.4f}" in printed
    assert f"(NMI): {normalized_mutual_info_score(truth, labels):.4f}" in printed


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
def test_a_table_of_digits_is_fitted_without_keeping_it_as_doubles(kernel):
    random = np.random.default_rng(0)
    classes = random.integers(2, size=13_000)
    points = (random.integers(3, size=(13_000, 12)) + 7 * classes[:, None]).astype(np.int8)
    settings = ClusterSettings(bandwidth=4.0, kernel=kernel)
    spared, copied = (
        cluster(points, settings, ThreadPool(), spares_memory=s) for s in (True, False)
    )
    assert spared.model.density.points.rows is points
    assert np.array_equal(spared.shifted(), copied.shifted())
    assert np.array_equal(spared.labels == spared.labels[0], classes == classes[0])


def test_a_very_wide_table_is_read_and_written_whole(run):
    random = np.random.default_rng(0)
    points = random.integers(3, size=(12, 1100)) + 7 * (np.arange(12)[:, None] % 3 == 0)
    header = ",".join(f"g{column}" for column in range(1100))
    np.savetxt("given.csv", points, "%d", ",", header=header, comments="")
    run(Path("given.csv").read_bytes(), "--bandwidth", "60")
    assert np.array_equal(np.array(rows()[1:], int), np.c_[points, np.arange(12) % 3 == 0])


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_wide_tables_are_written_as_narrow_ones_are(run, monkeypatch, suffix):
    content = 'name;x;y\r\n"a;=1";1,5;2\r\n"say ""b""";;2\r\n;1,25;2,5\r\n"c\nd";9;8\r\n'
    names, written = [f"{name}.{suffix}" for name in ("out", "centres", "shifted")], []
    for wide in (writing._WIDE, 0):
        monkeypatch.setattr(writing, "_WIDE", wide)
        run(content, "--centers", names[1], "--shifted", names[2], out=names[0])
        written.append([Path(name).read_bytes() for name in names])
        for name in names:
            Path(name).unlink()
    assert written[0] == written[1]


def test_more_centres_than_a_block_holds_are_all_printed_and_saved(run, monkeypatch):
    monkeypatch.setattr(places, "_BLOCK_VALUES", 8)
    monkeypatch.setattr(summary, "_ALIGNED", 7)
    points = np.random.default_rng(0).permutation(40).reshape(20, 2) * 10.5
    printed = run("\n".join(f"{x},{y}" for x, y in points), "--centers", "centres.csv").stdout
    expected = np.c_[range(20), np.ones(20), points]
    assert np.allclose(np.array(rows("centres.csv")[1:], float), expected)
    assert np.allclose(np.loadtxt(printed.splitlines()[-20:]), expected)


def test_a_plot_of_a_crowd_keeps_a_lone_point(run, monkeypatch):
    from segmenter.tables import plot

    drawn = []
    monkeypatch.setattr(plot, "_MOST_DRAWN", 10)
    monkeypatch.setattr(plot, "_draw_points", lambda _, *shown: drawn.extend(shown))
    run("x,y\n" + "-100,1\n-99,2\n" * 200 + "120,3\n" + "-100,1\n", "--plot", "plot.png")
    assert [part.tolist() for part in drawn] == [[[-100, 1], [-99, 2], [120, 3]], [0, 0, 1]]


def test_components_cluster_the_reduced_points_and_save_centres_in_the_columns(run):
    points = [[1.7e9 + far, 5, noise] for far in (0, 100) for noise in (-3, 3)]
    content = "".join(f"{t},{a},{b}\n" for t, a, b in points)
    assert "4 clusters" in run(content).stdout
    assert "2 clusters" in run(content, "--components", "1", "--centers", "c.csv").stdout
    centres = np.array(rows("c.csv")[1:], float)[:, 2:]
    assert np.allclose(centres, [[1.7e9, 5, 0], [1.7e9 + 100, 5, 0]], rtol=0, atol=1e-4)


@pytest.mark.parametrize("dimensions", [1, 2, 4])
def test_the_plot_shows_each_cluster_in_its_colour(run, dimensions):
    points = np.random.default_rng(0).normal(0, 0.3, (40, dimensions))
    points[25:] += 9
    content = "\n".join(",".join(map(str, point)) for point in points)
    run(content, "--plot", "plain.png")
    run(content, "--plot", "paths.png", "--paths")
    plain, paths = (np.asarray(Image.open(name))[..., :3] for name in ("plain.png", "paths.png"))
    shown = [
        (plain == rgb).all(axis=2).any() for rgb in [(31, 119, 180), (255, 127, 14), (44, 160, 44)]
    ]
    assert shown == [True, True, False]
    assert (plain != paths).any()


def test_names_stay_text_in_the_plot_and_the_terminal(run):
    result = run("$\\nonsense$ <b>--,\x1b[31m名前\n" + BARE * 9, "--plot", "plot.svg")
    assert result.exit_code == 0 and "\x1b" not in result.stdout
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")


def test_the_plain_command_imports_no_slow_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "segmenter", "cluster"]
    command += [TABLES / "blobs.csv", "-o", tmp_path / "out.csv"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "segmenter.tables.running" in imports
    assert not [name for name in ("sklearn", "matplotlib", "PySide6", "PIL") if name in imports]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_small_table_reserves_under_a_gigabyte_on_two_cores(tmp_path):
    script = """import os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
from segmenter.cli import main
main(sys.argv[1:], standalone_mode=False)
print(open("/proc/self/status").read())"""
    command = [sys.executable, "-c", script, "cluster", TABLES / "nine_points.csv", "-o", "out.csv"]
    status = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert int(re.search(r"VmPeak:\s*(\d+) kB", status.stdout)[1]) < 1_000_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_fit_shows_progress_and_stops_on_ctrl_c(tmp_path):
    np.savetxt(tmp_path / "in.tsv", np.random.default_rng(0).random((60_000, 3)), "%.4f", "\t")
    command = [sys.executable, "-m", "segmenter", "cluster", tmp_path / "in.tsv", "--exact"]
    command += ["-o", tmp_path / "out.csv", "--kernel", "gaussian"]
    screen, terminal = os.openpty()
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb"[2-9]\d%", shown):
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(timeout=30) != 0
        finally:
            process.kill()
    os.close(screen)
    assert [path.name for path in tmp_path.iterdir()] == ["in.tsv"]
