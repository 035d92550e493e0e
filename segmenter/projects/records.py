"""Records as JSON, with their arrays beside it in an .npz file."""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ARRAY = "$array"


def packed(record: Any) -> tuple[Any, bytes | None]:
    """Plain JSON, in which {"$array": name} stands for each array, and the file of those."""
    arrays: dict[str, NDArray[Any]] = {}

    def plain(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name] = value
            return {_ARRAY: name}
        if isinstance(value, dict):
            return {key: plain(each, f"{name}.{key}".lstrip(".")) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [plain(each, f"{name}.{index}") for index, each in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    document, file = plain(record, ""), BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return document, file.getvalue() if arrays else None


def unpacked(document: Any, data: bytes | None) -> Any:
    arrays = np.load(BytesIO(data), allow_pickle=False) if data else {}

    def filled(value: Any) -> Any:
        if isinstance(value, dict) and _ARRAY in value:
            return arrays[value[_ARRAY]]
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        return [filled(each) for each in value] if isinstance(value, list) else value

    return filled(document)
