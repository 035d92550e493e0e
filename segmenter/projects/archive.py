"""The project file: a zip of JSON, NumPy arrays and PNG. Nothing in it runs."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from segmenter import __version__
from segmenter.atomic import FilePath, check_outputs, replacing
from segmenter.errors import InputError, OutputError
from segmenter.progress import Progress
from segmenter.projects.labels import LabelRuns, SavedLabels
from segmenter.projects.pictures import Fingerprint, Reading, found_at, place_of
from segmenter.projects.project import Entry, Project, Record
from segmenter.projects.records import packed, unpacked
from segmenter.settings import Level, Settings

SUFFIX = ".segmenter"
VERSION = 1
_FORMAT = "Segmenter project"
_INDEX = "project.json"
_LARGEST_MEMBER = 1 << 30  # bytes

# Compressing is most of a save, so each picture's work is packed only once.
_packed: WeakKeyDictionary[Entry, tuple[Record, bytes | None]] = WeakKeyDictionary()


def write_project(project: Project, path: FilePath, *, progress: Progress | None = None) -> None:
    """Write a project whole or not at all, and never over one of its pictures.

    Parameters
    ----------
    project : Project
    path : str or path
    progress : Progress, optional
        Hears reports, and can cancel.
    """
    progress, home = progress or Progress(), _home_of(path)
    if not (project.folder or project.pictures):
        raise OutputError(f"Can't write {path}: the project has no picture.")
    check_outputs([path], [entry.path for entry in project.pictures])

    def place(other: Path | None) -> object:
        return place_of(other, home) if other else None

    with replacing(path) as file, ZipFile(file, "w") as archive:

        def stored(name: str, data: bytes | None) -> str | None:
            if data:
                archive.writestr(name, data)
            return name if data else None

        pictures = []
        for number, entry in enumerate(project.pictures, start=1):
            if entry not in _packed:
                _packed[entry] = packed(_record_of(entry))
            record, arrays = _packed[entry]
            files = {
                "file": place(entry.path),
                "pasted": stored(f"pictures/{number}.png", entry.pasted),
                "arrays": stored(f"pictures/{number}.npz", arrays),
            }
            pictures.append(files | record)
            progress.report(number / len(project.pictures))
        shared, arrays = packed(dict(project.shared))
        index = {
            "format": _FORMAT,
            "version": VERSION,
            "written_by": __version__,
            **{name: place(getattr(project, name)) for name in ("folder", "current", "origin")},
            "job": project.job,
            "view": project.view,
            **_tuning_record(project.settings, project.level),
            "models": project.models,
            "arrays": stored("shared.npz", arrays),
            "shared": shared,
            "pictures": pictures,
        }
        archive.writestr(_INDEX, json.dumps(index, indent=1), ZIP_DEFLATED)


def read_project(path: FilePath) -> Project:
    """Read a project, and look for its pictures. It reads none of them.

    Parameters
    ----------
    path : str or path

    Examples
    --------
    >>> [entry.path.name for entry in read_project("cells.segmenter").pictures]  # doctest: +SKIP
    ['a.tif', 'b.tif']
    """
    with understanding(path), ZipFile(path) as archive:

        def member(name: str | None) -> bytes | None:
            if not name:
                return None
            facts = archive.getinfo(name)
            if facts.file_size > _LARGEST_MEMBER:
                raise ValueError(f"its {name} is over 1 GB")
            # Each other method has errors of its own, and newer Pythons know more of them.
            if facts.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise ValueError(f"its {name} is neither stored nor deflated")
            return archive.read(name)

        index, home = json.loads(member(_INDEX) or ""), _home_of(path)
        if index["format"] != _FORMAT:
            raise ValueError("it is of another format")
        if index["version"] > VERSION:
            raise newer_release(path, str(index.get("written_by", "")))
        entries = tuple(
            _entry_from(unpacked(each, member(each["arrays"])), member(each["pasted"]), home)
            for each in index["pictures"]
        )
        # The places that the pictures were found at tell more than a name does.
        found = {
            each["file"]["absolute"]: entry.path
            for each, entry in zip(index["pictures"], entries, strict=True)
            if entry.path
        }
        folder, current, origin = (
            index[name] and (found.get(index[name]["absolute"]) or found_at(index[name], home))
            for name in ("folder", "current", "origin")
        )
        if folder:
            homes = (each.parent for each in found.values() if each and os.path.lexists(each))
            folder = next(homes, folder) if not os.path.isdir(folder) else folder  # noqa: PTH112
        elif len(entries) != 1:
            raise ValueError("it names neither a folder nor one picture")
        shared = dict(unpacked(index["shared"], member(index["arrays"])))
        shown = str(index["job"]), str(index["view"])
        tuning, models = _tuning_from(index), bool(index.get("models"))
        return Project(entries, *tuning, shared, folder, current, *shown, origin, models)


@contextmanager
def understanding(path: FilePath) -> Iterator[None]:
    """Turn whatever goes wrong with a project's contents into one error that names it."""
    try:
        yield
    except _Newer:
        raise
    except OSError as error:
        raise InputError(f"Can't open {path}: {error.strerror or error}.") from error
    except (BadZipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"Can't open {path}: it is damaged or cut short, or is no Segmenter project."
        ) from error
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError) as e:
        cause = f"{e} is missing" if isinstance(e, KeyError) else str(e).rstrip(".")
        raise InputError(f"Can't open {path}: the project is damaged ({cause}).") from e


class _Newer(InputError):
    pass


def newer_release(path: FilePath, version: str = "") -> InputError:
    release = f"a newer release of Segmenter{f' ({version})' if version else ''}"
    return _Newer(f"Can't open {path}: it was saved by {release}. This is {__version__}.")


def _home_of(path: FilePath) -> Path:
    return Path(os.path.abspath(path)).parent  # noqa: PTH100 (links stay as the user named them)


def _tuning_record(settings: Settings | None, level: Level | None) -> Record:
    return {"settings": settings and asdict(settings), "level": level and asdict(level)}


def _tuning_from(record: Record) -> tuple[Settings | None, Level | None]:
    settings, level = record["settings"], record["level"]
    return settings and Settings(**_with_tuples(settings)), level and Level(**level)


def _with_tuples(record: Record) -> Record:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in record.items()}


def _record_of(entry: Entry) -> Record:
    labels = entry.labels if entry.labels and entry.labels.settings == entry.settings else None
    merged = labels.merged if labels and labels.level == entry.level else None
    return {
        "fingerprint": asdict(entry.fingerprint),
        "reading": asdict(entry.reading),
        **_tuning_record(entry.settings, entry.level),
        "segments": labels and labels.base.to_record(),
        "merged": merged and merged.to_record(),
        "parts": dict(entry.parts),
    }


def _entry_from(record: dict[str, Any], pasted: bytes | None, home: Path) -> Entry:
    fingerprint, (settings, level) = Fingerprint(**record["fingerprint"]), _tuning_from(record)
    if settings is None or not (pasted or record["file"]):
        raise ValueError("a picture has no settings or no file")
    base, merged = (
        record[name] and LabelRuns.from_record(record[name], fingerprint.width, fingerprint.height)
        for name in ("segments", "merged")
    )
    return Entry(
        None if pasted else found_at(record["file"], home, fingerprint.size),
        fingerprint,
        Reading(**_with_tuples(record["reading"])),
        settings,
        level,
        base and SavedLabels(settings, base, level if merged else None, merged),
        dict(record["parts"]),
        pasted,
    )
