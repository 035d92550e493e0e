"""Whatever happens while a file is written, the earlier one stays whole."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from pictures import by_pillow, scene

import segmenter
from segmenter import SegmenterError
from segmenter.atomic import check_outputs, replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links or limits")


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.png").write_text("earlier")
    return tmp_path / "out.png"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_ctrl_c_leaves_the_earlier_file_and_no_draft(earlier):
    with pytest.raises(KeyboardInterrupt), replacing(earlier) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(earlier.parent) == {"out.png": "earlier"}


def test_a_kill_leaves_the_earlier_file(earlier):
    script = (
        "import sys; from segmenter.atomic import replacing\n"
        "with replacing(sys.argv[1]) as file:\n"
        "    file.write(bytes(100_000)); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, earlier], **pipes) as writer:
        assert writer.stdout.readline()
        writer.kill()
    assert earlier.read_text() == "earlier"


@posix
@pytest.mark.parametrize(
    ("save", "name"),
    [
        *(("save", f"out.{suffix}") for suffix in ("png", "svg", "jpg", "tif", "webp")),
        *(("save_labels", f"out.{suffix}") for suffix in ("npy", "tif", "png")),
        ("save_table", "out.csv"),
    ],
)
def test_a_disk_that_fills_up_is_told_and_loses_nothing(tmp_path, save, name):
    import resource

    result, write = segmenter.segment(scene(), 2, 1, 1), getattr(segmenter, save)
    write(result, tmp_path / name)  # compiles while there is room
    (tmp_path / name).write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(SegmenterError, match=f"{name}: File too large"):
            write(result, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == {name: "earlier"}


@contextmanager
def ordinary_user():
    """Permissions don't bind root."""
    is_root = os.geteuid() == 0
    if is_root:
        os.setreuid(-1, 65534)
    try:
        yield
    finally:
        if is_root:
            os.setreuid(-1, 0)


@posix
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_folder_or_file_is_told(folder_mode, file_mode):
    with TemporaryDirectory() as folder:
        path = Path(folder, "out.png")
        path.write_text("earlier")
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        refusal = pytest.raises(SegmenterError, match=r"out.png: .* is read-only")
        with refusal, ordinary_user(), replacing(path) as file:
            file.write(b"new")
        assert contents(path.parent) == {"out.png": "earlier"}


@posix
def test_a_replaced_file_keeps_its_permissions_and_links_to_it(earlier):
    earlier.chmod(0o640)
    link = earlier.with_name("link.png")
    link.symlink_to(earlier)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink() and earlier.read_text() == "new"
    assert earlier.stat().st_mode & 0o777 == 0o640


@posix
@pytest.mark.parametrize("save", ["save", "save_labels"])
@pytest.mark.parametrize("name", ["in.png", "here/in.png", "soft.png", "hard.png"])
def test_the_source_is_never_replaced_under_any_name(tmp_path, save, name):
    source, data = tmp_path / "in.png", by_pillow(scene(), "PNG")
    source.write_bytes(data)
    (tmp_path / "here").symlink_to(tmp_path)
    (tmp_path / "soft.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    with pytest.raises(SegmenterError, match="is an input"):
        getattr(segmenter, save)(segmenter.segment(source), tmp_path / name)
    assert source.read_bytes() == data


def test_outputs_that_differ_only_in_case_are_refused(tmp_path):
    with pytest.raises(SegmenterError, match="two outputs"):
        check_outputs([tmp_path / "é.png", tmp_path / "E\u0301.PNG"], [])
