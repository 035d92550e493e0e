"""The set-up script, with stand-ins for the programs that would install things."""

import os
import subprocess
import sys

import pytest

import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="system packages are for Linux")
LACKING = {"libEGL.so.1": "libegl1"}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Make a program that prints how it was called. Only a shell and `env` are real."""
    for name in "env", "sh":
        (tmp_path / name).symlink_to(run.shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))

    def make(name, then=""):
        (tmp_path / name).write_text(f'#!{tmp_path}/sh\necho "called {name} $*"\n{then}')
        (tmp_path / name).chmod(0o755)

    return make


def test_a_python_with_no_libraries_can_tell_what_qt_lacks():
    code = "import run; run.loads = lambda _: False; print(run.missing_for_qt()['libEGL.so.1'])"
    printed = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=run.ROOT, text=True)
    assert printed == "libegl1\n"


def test_root_is_told_before_anything_is_installed(programs, monkeypatch, capfd):
    programs("apt-get", '[ "$1" != update ]')
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    run.install_system_packages(LACKING)
    out, err = capfd.readouterr()
    assert err.index("Installing them now") < err.index("called apt-get")
    assert "called apt-get install -y --no-install-recommends libegl1" in err
    assert "not installed" not in err
    assert not out


def test_without_a_terminal_sudo_never_waits_for_a_password(programs, monkeypatch, capfd):
    programs("apt-get")
    programs("sudo", "exit 1")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    run.install_system_packages(LACKING)
    err = capfd.readouterr().err
    assert "called sudo --non-interactive" in err
    assert "As root, run: apt-get update; apt-get install" in err


def test_other_systems_are_told_what_is_needed(programs, capfd):
    run.install_system_packages(LACKING)
    assert "lacks: libEGL.so.1.\nInstall them with your system's" in capfd.readouterr().err


@pytest.fixture
def checkout(programs, tmp_path, monkeypatch):
    programs("python")
    (tmp_path / "pyproject.toml").write_text("one")
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "PYTHON", tmp_path / "python")
    monkeypatch.setattr(run, "RECORD", tmp_path / "record")
    monkeypatch.setattr(run, "COMPILED", tmp_path / "compiled")


@pytest.mark.usefixtures("checkout")
def test_packages_are_installed_again_only_when_the_needs_change(programs, tmp_path, capfd):
    def installs(*extras):
        run.set_up(set(extras), needs_qt=False)
        return "install --prefer-binary --editable" in capfd.readouterr().err

    assert [installs("a"), installs("a"), installs("a", "b"), installs("a")] == [True, False] * 2
    (tmp_path / "pyproject.toml").write_text("two")
    programs("python", '[ "$4" != install ]')
    with pytest.raises(SystemExit, match="set-up failed"):
        installs("a")
    programs("python")
    assert installs("a")


@pytest.mark.usefixtures("checkout")
def test_kernels_are_compiled_until_it_works_and_again_when_they_change(programs, tmp_path, capfd):
    def compiles():
        run.set_up(set(), needs_qt=False)
        return "-m segmenter compile" in capfd.readouterr().err

    programs("python", '[ "$4" != compile ]')
    assert compiles()
    programs("python")
    assert [compiles(), compiles()] == [True, False]
    (tmp_path / "segmenter/core/regions").mkdir(parents=True)
    (tmp_path / "segmenter/core/regions/runs.py").write_text("new")
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.usefixtures("checkout")
def test_models_come_after_their_size_and_with_cuda_only_for_a_gpu(programs, capfd):
    programs("python", 'case "$*" in *+cpu) exit 1;; esac')  # as PyPI alone answers
    assert run.main(["--models"]) == 0
    err = capfd.readouterr().err
    assert err.index("about 1 GB") < err.index("+cpu --extra-index-url") < err.index("--editable")
    assert "models" in run.recorded()

    run.RECORD.unlink()
    programs("nvidia-smi")
    run.main(["--models"])
    err = capfd.readouterr().err
    assert "about 6 GB" in err and "+cpu" not in err


@pytest.mark.usefixtures("checkout")
def test_without_the_cpu_build_nothing_takes_the_cuda_one(programs, capfd):
    programs("python", 'case "$*" in *+cpu*) exit 1;; esac')
    with pytest.raises(SystemExit, match="set-up failed"):
        run.main(["--models"])
    assert "--editable" not in capfd.readouterr().err


@pytest.mark.usefixtures("checkout")
def test_models_are_added_only_when_asked_for_and_then_stay():
    run.set_up(run.EXTRAS, needs_qt=False)
    assert "models" not in run.recorded()
    run.main(["--models"])
    run.set_up(run.EXTRAS | {"test"}, needs_qt=False)
    assert {"models", "test"} <= set(run.recorded())
