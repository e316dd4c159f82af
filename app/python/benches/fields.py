#!/usr/bin/env python3
"""Races the installed package's `Scene.field` against FMM3D and Numba, and times a small call.

    pip install ./app/python fmm3dpy numba && python app/python/benches/fields.py [--seed 7]

The rivals take turns, and each time is the best of the rounds. Fluxline's times against FMM3D
include making the scene. An error is the 95th percentile of |E - exact| / |exact|.
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import fluxline
import fmm3dpy
import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The field in V/m at 1 m from 1 nC.
UNIT_FIELD = 8.9875517862
CHECKED_POINTS = 2000
# FMM3D's settings, from the loosest.
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


def numba_loop(charges: Floats, points: Floats) -> Floats:
    field = np.empty_like(points)
    for i in numba.prange(len(points)):
        ex = ey = ez = 0.0
        for j in range(len(charges)):
            dx = points[i, 0] - charges[j, 0]
            dy = points[i, 1] - charges[j, 1]
            dz = points[i, 2] - charges[j, 2]
            square = dx * dx + dy * dy + dz * dz
            weight = UNIT_FIELD * charges[j, 3] / (square * np.sqrt(square))
            ex, ey, ez = ex + weight * dx, ey + weight * dy, ez + weight * dz
        field[i, 0], field[i, 1], field[i, 2] = ex, ey, ez
    return field


direct_sum = numba.njit(numba_loop, parallel=True, fastmath=True)


def fmm3d(charges: Floats, points: Floats, tolerance: float) -> Floats:
    sources, strengths = charges[:, :3].T, charges[:, 3]
    out = fmm3dpy.lfmm3d(eps=tolerance, sources=sources, charges=strengths, targets=points.T, pgt=2)
    field: Floats = out.gradtarg.T * (-4 * np.pi * UNIT_FIELD)
    return field


def error(found: Floats, exact: Floats) -> float:
    distance = np.linalg.norm(found[: len(exact)] - exact, axis=1)
    return float(np.quantile(distance / np.linalg.norm(exact, axis=1), 0.95))


def best_times(rounds: int, *rivals: Callable[[], Any]) -> list[float]:
    times = [[timeit.timeit(rival, number=1) for rival in rivals] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def many_charges(name: str, charges: Floats, points: Floats, rounds: int) -> None:
    def ours() -> Floats:
        return fluxline.Scene(charges).field(points)

    exact = direct_sum(charges, points[:CHECKED_POINTS])
    own_error = error(ours(), exact)
    print(f"10⁵ charges {name}, 10⁶ points: Fluxline's error is {own_error:.1e}")
    # No setting gives just the same error, so the two on either side of it are shown.
    errors = {}
    for tolerance in TOLERANCES:
        errors[tolerance] = error(fmm3d(charges, points, tolerance), exact)
        if errors[tolerance] <= own_error:
            break
    nearest = list(errors)[-2:]
    own, *times = best_times(rounds, ours, *(partial(fmm3d, charges, points, it) for it in nearest))
    for tolerance, time in zip(nearest, times, strict=True):
        print(
            f"  {own:.2f} s against FMM3D's {time:.2f} s at eps={tolerance:g}, error "
            f"{errors[tolerance]:.1e}: {time / own:.1f} times as fast (goal 10 at equal error)"
        )


def few_charges(charges: Floats, points: Floats, rounds: int) -> None:
    scene = fluxline.Scene(charges)
    difference = error(scene.field(points), direct_sum(charges, points))
    # Each runs several times in a row, since the other's idle threads spin for a while.
    rivals = partial(scene.field, points), partial(direct_sum, charges, points)
    times = [[min(timeit.repeat(it, number=1, repeat=20)) for it in rivals] for _ in range(rounds)]
    own, peer = np.min(times, axis=0)
    print(
        f"8 charges, 10⁶ points: {own * 1e3:.2f} ms against Numba's {peer * 1e3:.2f} ms, differing "
        f"by {difference:.0e}: {peer / own:.1f} times as fast (goal 2)"
    )
    for name, point in {"an array": points[0], "a list": points[0].tolist()}.items():
        time = min(timeit.repeat(partial(scene.field, point), number=1000, repeat=50))
        print(f"8 charges, one point as {name}: {time * 1e3:.1f} µs (goal 20)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    random = np.random.default_rng(args.seed)
    charges, points = random.uniform(-1, 1, (10**5, 4)), random.uniform(-1, 1, (10**6, 3))
    few_charges(charges[:8], points, args.rounds)
    many_charges("in a cube", charges, points, args.rounds)
    charges[:, :3] /= np.linalg.norm(charges[:, :3], axis=1, keepdims=True)
    many_charges("on a sphere", charges, points, args.rounds)


if __name__ == "__main__":
    main()
