"""Runs the manual's commands and Python examples, page by page, as a reader would."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def examples(page):
    """Each block's language, first line and code. The README's commands are the set-up itself."""
    text = page.read_text(encoding="utf-8")
    return [
        (found[1], text.count("\n", 0, found.start(2)) + 1, found[2])
        for found in BLOCK.finditer(text)
        if found[1] == "python" or page.name != "README.md"
    ]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]


@pytest.fixture
def scratch_folder(tmp_path, samples, monkeypatch):
    for path in [
        *samples.glob("*.png"),
        *samples.glob("*.jpg"),
        *samples.glob("*.tif"),
        *ROOT.glob("tests/data/tables/*.csv"),
    ]:
        shutil.copyfile(path, tmp_path / path.name)
    shutil.copyfile(ROOT / "tests/data/project/version-1.segmenter", tmp_path / "work.segmenter")
    (tmp_path / "photos").mkdir()
    for name in "chelsea.png", "rocket.jpg":
        shutil.copyfile(samples / name, tmp_path / "photos" / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, request):
    if page.name == "models.md":
        request.getfixturevalue("real_models")
    names = {"__name__": "__main__"}
    for language, line, code in examples(page):
        if language == "python":
            exec(compile("\n" * (line - 1) + code, page, "exec"), names)
            continue
        if os.name != "posix":
            pytest.skip("the manual's commands are written for a POSIX shell")
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", code],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{page.name}:{line}\n{code}\n{done.stderr}"
