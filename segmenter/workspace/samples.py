"""The bundled pictures and their credits."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent.parent / "samples"


class Sample(NamedTuple):
    path: Path
    title: str
    credit: str

    @property
    def thumbnail(self) -> Path:
        """A file that Qt can show, which a measured picture is not."""
        made = FOLDER / "thumbnails" / f"{self.path.stem}.jpg"
        return made if made.exists() else self.path


@cache
def samples() -> list[Sample]:
    with (FOLDER / "credits.csv").open(encoding="utf-8", newline="") as file:
        return [
            Sample(FOLDER / row["file"], row["title"], f"{row['author']}; {row['licence']}")
            for row in csv.DictReader(file)
        ]
