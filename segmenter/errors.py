"""Errors whose message is written for the user."""


class SegmenterError(Exception):
    """The base of every error about a user's input."""


class SettingError(SegmenterError, ValueError):
    """A setting is out of range or of the wrong kind."""


class InputError(SegmenterError, ValueError):
    """A picture, array or table can't be read or used."""


class OutputError(SegmenterError):
    """A file can't be written."""


class ModelError(SegmenterError):
    """A pretrained model can't be downloaded or loaded."""


class MissingExtraError(SegmenterError, ImportError):
    """A feature needs an optional package."""

    @classmethod
    def of(cls, feature: str, extra: str) -> "MissingExtraError":
        return cls(
            f"{feature} needs the '{extra}' extra. "
            f'In the Segmenter folder, run: pip install ".[{extra}]"'
        )
