"""Tables, read back by the csv module."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from label_maps import blotches, result_of

import segmenter
from segmenter.writing import tables
from segmenter.writing.guard import is_own


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e20])
def test_every_digit_is_written(tmp_path, monkeypatch, name, scale):
    monkeypatch.setattr(tables, "_BLOCK_ROWS", 7)
    result = result_of(blotches(30, 40), np.random.default_rng(0).normal(0, scale, (30, 40, 2)))
    segmenter.save_table(result, tmp_path / name)
    rows, columns = rows_of(tmp_path / name), segmenter.measure(result)
    assert list(rows[0]) == list(columns) and is_own(tmp_path / name)
    for title, column in columns.items():
        number = int if column.dtype.kind == "i" else float
        assert [number(row[title]) for row in rows] == column.tolist()


def test_names_from_files_stay_text(tmp_path):
    result = result_of(np.array([[1, 2]]), np.ones((1, 2, 3)))
    bands = replace(result.picture.measured, names=("=1+1", 'a;=2,"b"', "é\r\n=3"))
    result = replace(result, picture=replace(result.picture, measured=bands))
    segmenter.save_table(result, tmp_path / "out.csv", extra={"class": ["=4", "x;@y"]})
    first, second = rows_of(tmp_path / "out.csv")
    assert {"mean_=1+1", 'mean_a;=2,"b"', "mean_é  =3"} < set(first)
    assert (first["class"], second["class"]) == ("'=4", "x;@y")
    assert (tmp_path / "out.csv").read_bytes().endswith(b',"x;@y"\n')


def test_a_column_of_the_wrong_length_is_refused(tmp_path):
    with pytest.raises(segmenter.SegmenterError, match="each of the 2 segments"):
        segmenter.save_table(result_of(np.array([[1, 2]])), tmp_path / "t.csv", extra={"a": [1]})


def test_a_combined_table_has_every_parts_columns(tmp_path):
    table = tables.CombinedTable(tmp_path / "all.csv")
    table.add("=a.tif", None, {"label": np.arange(1, 3), "x": np.array([0.5, np.nan])})
    table.add("none.tif", 2, {"label": np.arange(0)})
    table.add("b,c.tif", "max", {"label": np.arange(1, 2), "y": np.array([7])})
    table.save()
    table.close()
    assert (tmp_path / "all.csv").read_text().splitlines() == [
        "file,plane,label,x,y",
        "./=a.tif,1,1,0.5,",
        "./=a.tif,1,2,,",
        '"b,c.tif",max,1,,7',
    ]
