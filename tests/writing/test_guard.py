"""Which files count as Segmenter's own."""

import io

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from pictures import scene
from PIL import Image, PngImagePlugin

import segmenter
from segmenter.core.runtime.threads import ThreadPool
from segmenter.writing import marks, png
from segmenter.writing.guard import guard_outputs, is_own

OUTPUTS = [
    *(("save", f"a{suffix}") for suffix in (".png", ".JPG", ".tif", ".webp", ".svg", "")),
    *(("save_labels", f"a{suffix}") for suffix in (".png", ".tif", ".npy")),
    *(("save_table", f"a{suffix}") for suffix in (".csv", ".TSV", "")),
]


@pytest.fixture(scope="module")
def result():
    return segmenter.segment(scene())


@pytest.mark.parametrize(("save", "name"), OUTPUTS)
def test_every_output_may_be_replaced(result, save, name, tmp_path):
    getattr(segmenter, save)(result, tmp_path / name)
    assert is_own(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp"])
def test_masks_and_cutouts_are_ours_too(name, tmp_path):
    segmenter.save_mask(np.eye(9, dtype=bool), tmp_path / name)
    assert is_own(tmp_path / name)


@pytest.mark.parametrize("name", sorted({name for _, name in OUTPUTS}))
@pytest.mark.parametrize("content", [b"id,area\n1,2\n", b"\x89PNG", b"II*\0Segmenter\0", b"\xff\0"])
def test_other_files_are_replaced_only_by_force(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(segmenter.SegmenterError, match="--force"):
        guard_outputs([tmp_path / name], [])
    guard_outputs([tmp_path / name], [], force=True)
    with pytest.raises(segmenter.SegmenterError, match="it is an input"):
        guard_outputs([tmp_path / name], [tmp_path / name], force=True)


def retouched(path):
    """As an editor would save it: other pixels, and the same metadata."""
    with Image.open(path) as image:
        texts = PngImagePlugin.PngInfo()
        texts.add_text("Software", image.info.get("Software", ""))
        copy, keep = image.rotate(90), {"pnginfo": texts, "exif": image.info.get("exif", b"")}
    copy.save(path, **keep)
    assert b"Segmenter" in path.read_bytes()


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp"])
def test_a_picture_that_the_user_has_edited_is_theirs(result, name, tmp_path):
    segmenter.save(result, tmp_path / name)
    retouched(tmp_path / name)
    assert not is_own(tmp_path / name)


@pytest.mark.parametrize("column", ["notes", "class", "mean_diameter"])
def test_a_table_that_has_gained_a_column_is_the_users(result, column, tmp_path):
    segmenter.save_table(result, tmp_path / "a.csv", extra={column: result.sizes[1:]})
    assert not is_own(tmp_path / "a.csv")


@pytest.mark.parametrize("array", [np.ones((3, 3)), np.ones(3, "i4"), np.ones((3, 3), "i4")])
def test_other_arrays_are_the_users(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    assert not is_own(tmp_path / "a.npy")


def test_labels_that_were_saved_again_are_the_users(result, tmp_path):
    segmenter.save_labels(result, tmp_path / "a.npy")
    assert np.array_equal(np.load(tmp_path / "a.npy", mmap_mode="r"), result.labels)
    np.save(tmp_path / "a.npy", np.load(tmp_path / "a.npy"))
    assert not is_own(tmp_path / "a.npy")


def test_an_empty_file_is_the_users(tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(segmenter.SegmenterError, match="--force"):
        guard_outputs([tmp_path / "a.png"], [])


def test_the_first_releases_outputs_are_known(tmp_path):
    picture, labels, table = (tmp_path / name for name in ("a.png", "a.tif", "a.csv"))
    picture.write_bytes(png.encode(scene(), ThreadPool(), text={"Software": "Segmenter 0.1.0"}))
    tifffile.imwrite(labels, np.ones((5, 5), "i4"), compression="zlib", software="Segmenter")
    table.write_text(
        "label,area,centroid_x,centroid_y,left,top,width,height,mean_r,mean_g,mean_b,"
        "std_r,std_g,std_b\n"
    )
    assert all(map(is_own, (picture, labels, table)))
    retouched(picture)
    assert not is_own(picture)


@given(before=st.integers(0, 300), after=st.integers(4, 300), data=st.data())
def test_a_seal_is_found_anywhere_and_broken_by_any_change(before, after, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(marks, "_BLOCK", 100)
        marks.seal(file := io.BytesIO(bytes(before) + marks.MARK.encode() + bytes(after)))
        assert marks.is_sealed(file)
        end, content = before + len(marks.MARK), file.getbuffer()
        places = [*range(end), *range(end + 4, len(content))]
        content[data.draw(st.sampled_from(places))] ^= 1
        assert not marks.is_sealed(file)
