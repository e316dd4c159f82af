"""Scenes, and answers that do not come from the package."""

import subprocess
import sys
from pathlib import Path

import fluxline
import numpy as np
from numpy.typing import ArrayLike, NDArray

EPSILON_0 = 8.8541878188e-12
COULOMB = 1 / (4 * np.pi * EPSILON_0)
ELEMENTARY_CHARGE = 1.602176634e-19
DIPOLE = [[-1, 0, 0, 1], [1, 0, 0, -1]]
ARRAYS = ("points", "tangents", "offsets", "source", "sink")
COMMAND = str(Path(sys.executable).with_name("fluxline"))


def cloud(count: int, columns: int = 4, seed: int = 0) -> NDArray[np.float64]:
    """Random charges, or with three columns random points."""
    return np.random.default_rng([seed, columns]).uniform(-1, 1, (count, columns))


def coulomb(
    charges: ArrayLike, points: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The field and the potential of charges in m and nC."""
    charges = np.asarray(charges)
    offsets = np.asarray(points)[..., None, :] - charges[:, :3]
    distances = np.linalg.norm(offsets, axis=-1)
    volts = COULOMB * 1e-9 * charges[:, 3] / distances
    return (offsets * (volts / distances**2)[..., None]).sum(axis=-2), volts.sum(axis=-1)


def assert_same_lines(found: fluxline.Lines, expected: fluxline.Lines) -> None:
    assert len(expected) > 0
    for name in (*ARRAYS, "index"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)


def command(*arguments: str) -> str:
    """Runs the wheel's `fluxline` command, and gives what it prints."""
    return subprocess.run(
        [COMMAND, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
