"""Where the models' files are: in a folder of the user's, or else in the Hub's cache."""

import hashlib
import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from segmenter.errors import ModelError
from segmenter.models.catalogue import CREDIT, MODELS, WEIGHTS, Model, check_installed
from segmenter.phrases import size_text
from segmenter.progress import Cancelled, Progress

FOLDER_VARIABLE = "SEGMENTER_MODELS"


def chosen_folder() -> Path | None:
    name = os.environ.get(FOLDER_VARIABLE)
    return Path(name).expanduser() if name else None


def missing() -> list[Model]:
    """The models that would have to be downloaded. It never uses the network."""
    check_installed()
    if folder := chosen_folder():
        check_folder(folder)
        return []
    return [model for model in MODELS if _cached(model) is None]


def check_folder(folder: Path) -> None:
    for model in MODELS:
        for name, _ in model.digests:
            if not os.path.isfile(folder / model.folder_name / name):  # noqa: PTH113 (never raises)
                raise ModelError(
                    f"Can't load the models from {folder}: it has no {model.folder_name}/{name}."
                )


def folder_of(model: Model) -> Path:
    """The folder to load it from. A download is checked first, since a disk can damage it too."""
    check_installed()
    if folder := chosen_folder():
        check_folder(folder)
        return folder / model.folder_name
    if (folder := _cached(model)) is None:
        raise ModelError(
            f"{model.title} has not been downloaded. The command 'segmenter models' fetches it."
        )
    _verify(model, folder)
    return folder


def download_models(progress: Progress | None = None) -> None:
    """Fetch the pretrained models, unless they are here. `models=True` does so by itself.

    They go into the Hugging Face cache, and work offline from then on. If the environment variable
    SEGMENTER_MODELS names a folder, they are taken from there and nothing is fetched.

    Parameters
    ----------
    progress : Progress, optional
        Without one, a terminal shows a bar.

    Examples
    --------
    >>> download_models()
    """
    if not (wanted := missing()):
        return
    sizes = [model.size for model in wanted]
    titles = " and ".join(model.title for model in wanted)
    logging.getLogger(__name__).warning(
        "Downloading %s (%s). This is done once. %s", titles, size_text(sum(sizes)), CREDIT
    )
    for model, share in zip(wanted, (progress or Progress()).stages(*sizes), strict=True):
        _verify(model, _fetched(model, progress and share))
        share.report(1)


def _cached(model: Model) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = [
        try_to_load_from_cache(model.repository, name, revision=model.revision)
        for name, _ in model.digests
    ]
    return Path(str(found[0])).parent if all(isinstance(each, str) for each in found) else None


def _fetched(model: Model, progress: Progress | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        with _without_warnings():
            for name, _ in model.digests:
                bar = _bar(progress.part(0, name == WEIGHTS), model.size) if progress else None
                path = hf_hub_download(
                    model.repository, name, revision=model.revision, token=False, tqdm_class=bar
                )
    except Cancelled:
        raise
    except Exception as error:  # the Hub's client passes on those of three other libraries
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(
            f"Can't download {model.title} ({model.repository}): {cause}. "
            "Check the connection and the free space, and try again."
        ) from error
    return Path(path).parent


def _bar(progress: Progress, size: int) -> Any:
    """The Hub's client reports only to a class of progress bar."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            self.done = options.get("initial", 0)
            super().__init__(disable=True, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            self.done += n
            progress.report(min(1, self.done / size))

    return Bar


@contextmanager
def _without_warnings() -> Iterator[None]:
    """The client warns at each retry, and the one error at the end says it all."""
    from huggingface_hub.utils import logging as hub_logging

    before = hub_logging.get_verbosity()
    hub_logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        hub_logging.set_verbosity(before)


def _verify(model: Model, folder: Path) -> None:
    """Damaged files are removed, or the next try would find them in the cache again."""
    try:
        damaged = [folder / name for name, own in model.digests if _digest(folder / name) != own]
        for path in damaged:
            path.resolve().unlink()  # the cache keeps a link, where the system has them
            path.unlink(missing_ok=True)
    except OSError as error:
        raise ModelError(f"Can't check {model.title} in {folder}: {error.strerror}.") from error
    if damaged:
        raise ModelError(
            f"The download of {model.title} ({model.repository}) was damaged, and has been "
            "removed. Try again to fetch it anew."
        )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
