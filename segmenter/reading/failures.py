"""Whatever goes wrong in reading becomes one error that names the source and the cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from PIL.Image import DecompressionBombError

from segmenter.errors import InputError, MissingExtraError, SegmenterError
from segmenter.progress import Cancelled
from segmenter.reading.quiet import quietly
from segmenter.reading.raster import Refusal

# How decoders say that a file is beyond them, and not that it is damaged.
_UNSUPPORTED = re.compile(
    r"unsupported|not (yet )?(supported|implemented|configured)|can ?not handle|can't handle"
    r"|bogus (jpeg|input) colorspace|missing codec|no decoding plugin|requires the",
    re.IGNORECASE,
)


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except MissingExtraError as error:
        raise MissingExtraError(f"Can't read {name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"Can't read {name}: there isn't enough memory.") from error
    except InputError as error:
        raise InputError(f"Can't read {name}: {str(error)[0].lower()}{str(error)[1:]}") from error
    except (Refusal, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {name}: {cause}.") from error


@contextmanager
def decoding(format_name: str) -> Iterator[None]:
    """Decoders fail with errors of every type. Each becomes a `Refusal`."""
    try:
        yield
    except (Refusal, SegmenterError, Cancelled, MemoryError, ImportError):
        raise
    except DecompressionBombError as error:
        raise Refusal(f"it is too large for the {format_name} decoder") from error
    except Exception as error:
        said = f"{error} {error.__cause__}"
        if isinstance(error, NotImplementedError) or _UNSUPPORTED.search(said):
            raise Refusal(f"its kind of {format_name} is not supported") from error
        raise Refusal(f"the {format_name} file is damaged or cut short") from error
