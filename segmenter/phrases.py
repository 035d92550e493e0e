"""Numbers and lists as people say them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str]) -> str:
    if len(names) > 30:
        return f"{', '.join(names[:10])}, ..., {names[-1]} ({len(names):,} in all)"
    return ", ".join(names)


def size_text(size: int) -> str:
    """A file's size as people say it."""
    if size < 1000:
        return f"{size} bytes"
    if size >= 999_950_000:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e3:.0f} kB" if size < 999_500 else f"{size / 1e6:.1f} MB"
