import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # where Qt finds no fonts by itself off screen
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
os.environ["SEGMENTER_COMPILE_AHEAD"] = "0"  # or each process with an empty cache would start it
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A background job ignores Ctrl+C, and so would the commands that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def samples():
    return ROOT / "segmenter" / "samples"


@pytest.fixture(scope="session")
def real_models():
    """Tests never download them."""
    from segmenter.models import catalogue, store

    if not catalogue.is_installed() or store.missing():
        pytest.skip("needs the pretrained models: python3 run.py --models models")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the outside test files in ../shared")
    return folder
