"""Python's values as the arrays, flags and scene keys that the extension module takes."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
StrPath: TypeAlias = str | os.PathLike[str]
Flags: TypeAlias = list[tuple[str, str | None]]

_FLOAT64 = np.dtype(np.float64)
# What stands between the items of a flag's value, where that is not a comma.
_SEPARATORS = {"size": "x", "paper": "x", "shard": "/"}


def floats(value: ArrayLike, name: str) -> Floats:
    """A C-ordered float64 array, which is `value` itself if that is one already."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers") from error
    if array is not value and np.ma.is_masked(value):
        raise ValueError(f"some of the {name} are masked; leave them out")
    if array.dtype is _FLOAT64 and array.flags.c_contiguous and array.flags.aligned:
        return array
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    return np.array(array, dtype=np.float64, order="C")


def vectors(value: ArrayLike, name: str) -> Floats:
    array = floats(value, name)
    if array.shape[-1:] != (3,):
        raise ValueError(f"{name} must have the shape (..., 3), not {array.shape}")
    return array


def charge_rows(value: ArrayLike) -> Floats:
    if isinstance(value, str | os.PathLike):
        raise TypeError("charges must be an array; fluxline.load opens a file or a preset")
    array = floats(value, "charges")
    if array.shape != (0,) and array.shape[1:] != (4,):
        raise ValueError(f"charges must have the shape (n, 4) for x, y, z, q, not {array.shape}")
    return array


def flags(options: Mapping[str, object]) -> Flags:
    """Keyword arguments as the command line's flags. None, False and [] leave a flag out."""
    found: Flags = []
    for keyword, value in options.items():
        name = keyword.removesuffix("_").replace("_", "-")
        if isinstance(value, bool | np.bool_):
            found += [(name, None)] if value else []
        elif value is not None and not (isinstance(value, list | tuple) and not value):
            found.append((name, _text(value, name)))
    return found


def _text(value: object, name: str) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.ndarray):
        return _text(value.tolist(), name)
    if isinstance(value, Iterable):
        return _SEPARATORS.get(name, ",").join(_text(item, name) for item in value)
    if isinstance(value, float | np.floating):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def job(seeds: ArrayLike | StrPath | None, **options: object) -> tuple[Flags, Floats | None]:
    """The flags of a command that traces, and its seeds if they are not in a file."""
    if seeds is None or isinstance(seeds, str | os.PathLike):
        return flags({"seeds": seeds, **options}), None
    points = vectors(seeds, "seeds")
    if not np.isfinite(points).all():
        index = np.argmin(np.isfinite(points).all(axis=-1))
        raise ValueError(f"the seed at index {index} is not finite")
    return flags(options), points


def plain(value: object, name: str) -> Any:
    """The value of a scene file's key, in the types that JSON has. `name` is for errors."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return {key: plain(it, f"{name}.{key}") for key, it in value.items() if it is not None}
    if isinstance(value, Iterable):
        return [plain(item, f"{name}[{index}]") for index, item in enumerate(value)]
    raise TypeError(f"{name} must be a number, text, a list or a dict, not {type(value).__name__}")
