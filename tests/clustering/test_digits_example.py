import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("sklearn")

EXAMPLE = Path(__file__).parents[2] / "examples" / "digits.py"


def test_the_example_reports_and_draws(shared, tmp_path):
    command = [sys.executable, EXAMPLE, shared / "points" / "mnist_5k.csv.gz", "--every", "12"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    reduced = [line for line in ran.stdout.splitlines() if line.startswith("10 components")]
    *mean_shift, k_means = (float(line.split()[-2]) for line in reduced)
    assert max(mean_shift) > 0.05 and k_means > 0.05  # chance scores 0
    assert np.asarray(Image.open(tmp_path / "modes.png").convert("L")).std() > 20
