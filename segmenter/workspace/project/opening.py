"""Making a document of a picture, with its work or with what the last picture hands on."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.projects.pictures import Fingerprint, Reading
from segmenter.settings import Level, Settings
from segmenter.workspace.document import Document, Snapshot
from segmenter.workspace.excerpt import Excerpt, is_scene
from segmenter.workspace.state.state import Part, State
from segmenter.workspace.state.work import Pasted, Work


class Missing(InputError):
    """A picture that has work is not where it was."""


class Changed(InputError):
    """A picture is not the one that its work was done on, but the work would fit it."""


class Resized(InputError):
    """A picture is not of the size that its work has."""


@dataclass(frozen=True)
class Carried:
    """What goes along from one picture to the next."""

    settings: Settings | None = None  # None picks them for each picture
    level: Level | None = None
    shared: tuple[Part, ...] = ()
    band_names: tuple[str, ...] = ()
    bands: Reading = Reading()  # noqa: RUF009 (frozen); for pictures with those same bands
    models: bool = False

    @classmethod
    def of(cls, document: Document, state: State) -> Self:
        picture, settings = document.picture, state.settings
        tuned = None if replace(settings, models=False) == document.automatic["flat"] else settings
        bands = picture.band_names, Reading.of(picture)
        return cls(tuned, state.level, state.shared, *bands, settings.models)

    def with_bands(self, picture: Picture) -> Picture:
        return self.bands.with_bands(picture) if picture.band_names == self.band_names else picture

    def state_for(self, document: Document, work: Work | None) -> State:
        if work:
            return work.state.with_parts(*self.shared)
        settings = self.settings or replace(document.automatic["flat"], models=self.models)
        if self.settings and self.band_names not in ((), document.picture.band_names):
            settings = replace(settings, value_bandwidth=None)  # other bands have other units
        level = None if document.excerpt else self.level
        return State(document.stated(settings), level).with_parts(*self.shared)


class Opened(NamedTuple):
    document: Document
    fingerprint: Fingerprint
    stamp: object  # of the file when it was read

    def serves(self, work: Work | None, carried: Carried) -> bool:
        """Whether opening the picture again would give the same."""
        picture = self.document.picture
        if self.stamp != _stamp(picture.path):
            return False
        if work:
            return (work.fingerprint, work.reading) == (self.fingerprint, Reading.of(picture))
        same_bands = replace(carried.bands, plane=picture.plane) == Reading.of(picture)
        return same_bands or picture.band_names != carried.band_names


def open_picture(
    source: Path | Pasted,
    work: Work | None,
    carried: Carried,
    progress: Progress,
    *,
    even_if_changed: bool = False,
    in_parts: bool = True,
) -> Opened:
    """Runs on a worker. With `in_parts`, a scene is opened as an excerpt."""
    reading, preparing = progress.stages(4, 1)
    stamp = _stamp(source) if isinstance(source, Path) else None
    choices, excerpt = work.reading if work else Reading(), None
    if isinstance(source, Pasted):
        picture = choices.with_bands(source.picture)
    elif work and not os.path.lexists(source):
        raise Missing(f"{source.name} is missing from {source.parent}. Its work is kept.")
    else:
        if in_parts and not (work and work.needs_whole) and is_scene(source, choices):
            excerpt = Excerpt.open(source, choices.plane_in(source), reading.part(0, 0.9))
            picture = excerpt.read(choices, reading.part(0.9, 1))
        else:
            picture = choices.load(source, reading)
        picture = picture if work else carried.with_bands(picture)
    fingerprint = Fingerprint.of(picture)
    if excerpt:
        fingerprint = replace(fingerprint, width=excerpt.size[0], height=excerpt.size[1])
    same = work is not None and fingerprint == work.fingerprint
    if work and not same:
        _refuse_another(picture, fingerprint, work.fingerprint, even_if_changed=even_if_changed)
    document = Document(picture, preparing, excerpt)
    document.frames.results.saved = work.labels if work and same else None
    return Opened(document, fingerprint, stamp)


def picture_at(path: Path, snapshot: Snapshot, progress: Progress) -> Snapshot:
    """A picture of the snapshot's folder, as the window would show it. Runs on a worker."""
    here, works = snapshot.picture.path, dict(snapshot.folder.works)
    if path == here:
        return snapshot
    if here:
        works[here] = Work(here, Fingerprint(0, 0), Reading(), snapshot.state.own)
    work, carried = works.pop(path, None), Carried.of(snapshot.document, snapshot.state)
    document = open_picture(path, work, carried, progress, in_parts=False).document
    others = replace(snapshot.folder, works=works)
    return Snapshot(document, carried.state_for(document, work), others)


def _refuse_another(
    picture: Picture, found: Fingerprint, known: Fingerprint, *, even_if_changed: bool
) -> None:
    name = picture.path.name if picture.path else "The pasted picture"
    if (found.width, found.height) != (known.width, known.height):
        raise Resized(
            f"{name} has changed, or is another picture: it is {found.width} × {found.height} px, "
            f"but the work was done on {known.width} × {known.height} px. The work is kept."
        )
    if not even_if_changed:
        raise Changed(f"{name} has changed since the work on it was done. The work is kept.")


def _stamp(path: Path | None) -> object:
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return status and (status.st_size, status.st_mtime_ns)
