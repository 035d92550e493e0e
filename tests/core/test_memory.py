"""How much memory is free, on each kind of system."""

import sys
from types import SimpleNamespace

import psutil
import pytest

from segmenter.core.runtime import memory


@pytest.fixture(autouse=True)
def machine(monkeypatch, tmp_path):
    figures = SimpleNamespace(total=16_000, available=9_000, wired=3_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: figures)
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=500))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")


def test_swap_counts_only_when_asked_for_and_readable(monkeypatch):
    def fail():
        raise RuntimeError("PdhAddEnglishCounterW failed. Performance counters may be disabled.")

    assert (memory.available_memory(), memory.available_memory(swap=True)) == (9_000, 9_500)
    monkeypatch.setattr(psutil, "swap_memory", fail)
    assert memory.available_memory(swap=True) == 9_000


def test_macos_can_give_up_all_that_is_not_wired(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert memory.available_memory() == 13_000


CONTAINER = {
    "own": "0::/",
    "memory.max": "2000",
    "memory.current": "1500",
    "memory.stat": "anon 800\ninactive_file 600\nactive_file 100",
}
OLDER_CONTAINER = {
    "own": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc",
    "memory/memory.limit_in_bytes": "2000",
    "memory/memory.usage_in_bytes": "1500",
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 700",
}
STEP_OF_A_JOB = {
    "own": "0::/job/step",
    "job/step/memory.max": "max",
    "job/step/memory.current": "100",
    "job/memory.max": "2000",
    "job/memory.current": "800",
}


@pytest.mark.parametrize("files", [CONTAINER, OLDER_CONTAINER, STEP_OF_A_JOB])
def test_a_control_group_limits_it(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.available_memory(swap=True) == 1_200
