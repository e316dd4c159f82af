#!/usr/bin/env python3
"""Races Fluxline's capacitance matrix of four crossing bars against other boundary element solvers.

    pip install traceon==0.7.3 bempp-cl numba meshio
    compute/benches/capacitance.py --fluxline target/release/fluxline [--fastercap FasterCap]

Every entry must be within 0.1% of a solve at a hundredth of the default tolerance. A peer gets meshes
that are graded towards the edges, and the coarsest one that passes is timed. Fluxline and FasterCap
are timed as whole processes, and the others without their imports and compilation.
"""

import argparse
import functools
import itertools
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

EPSILON_0 = 8.8541878188e-12
TOLERANCE = 1e-3
# Each bar's centre and size, in metres.
BARS = [([x, 2.5, 0.5], [1, 5, 1]) for x in (1.5, 3.5)]
BARS += [([2.5, y, 2.5], [5, 1, 1]) for y in (1.5, 3.5)]

Solve = Callable[[int], np.ndarray]


def marks(length: float, cells: int) -> np.ndarray:
    """Divides a side from -1/2 to 1/2. The cells within half a metre of its ends shrink as a cube."""
    end = 0.5 * np.linspace(0, 1, cells + 1)[:-1] ** 3
    middle = np.linspace(0.5, length - 0.5, round(0.6 * cells * (length - 1)) + 1)
    return np.concatenate([end, middle, length - end[::-1]]) / length - 0.5


def quadrilaterals(cells: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each panel's bar, and its corners in order round its outward normal."""
    for (bar, (centre, size)), axis, side in itertools.product(enumerate(BARS), range(3), (1, -1)):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        spans = (itertools.pairwise(marks(size[k], cells)) for k in (a, b))
        for (u0, u1), (v0, v1) in itertools.product(*spans):
            corners = np.full((4, 3), side / 2)
            corners[:, a], corners[:, b] = (u0, u1, u1, u0), (v0, v0, v1, v1)
            yield bar, (centre + corners * size)[::side]


def triangles(cells: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points, each triangle's corners, and its bar."""
    bars, corners = zip(*quadrilaterals(cells))
    points, numbers = np.unique(np.round(np.vstack(corners), 12), axis=0, return_inverse=True)
    return points, numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), np.repeat(bars, 2)


def fluxline(binary: str, folder: Path, *flags: str) -> np.ndarray:
    tables = (f'[[conductor]]\nshape = "box"\nat = {at}\nsize = {size}\n' for at, size in BARS)
    (folder / "bars.toml").write_text('model = "3d"\n' + "".join(tables))
    words = [binary, "info", str(folder / "bars.toml"), "--capacitance", "--json", *flags]
    output = subprocess.run(words, capture_output=True, check=True).stdout
    return np.array(json.loads(output)["capacitance"])


def fastercap(binary: str, folder: Path, cells: int, *flags: str) -> np.ndarray:
    rows = (f"Q {bar} {' '.join(map(str, it.ravel()))}\n" for bar, it in quadrilaterals(cells))
    (folder / "bars.txt").write_text("0 bars\n" + "".join(rows))
    words = [binary, "-b", str(folder / "bars.txt"), "-t1e-4", "-g", "-pj", *flags]
    output = subprocess.run(words, capture_output=True, check=True, text=True).stdout
    last = re.findall(r"Dimension 4 x 4\n((?:.*\n){4})", output)[-1]
    return np.array([row.split()[1:] for row in last.splitlines()], float)


def traceon(cells: int) -> np.ndarray:
    from traceon import excitation, logging, mesher, solver

    logging.set_log_level(logging.LogLevel.SILENT)
    points, corners, bars = triangles(cells)
    groups = {f"bar{bar}": np.flatnonzero(bars == bar) for bar in range(len(BARS))}
    mesh = mesher.Mesh(points=points, triangles=corners, physical_to_triangles=groups)
    voltages = excitation.Excitation(mesh, excitation.Symmetry.THREE_D)
    voltages.add_voltage(**dict.fromkeys(groups, 1))
    fields = solver.solve_direct_superposition(voltages)
    charges = [[fields[a].charge_on_elements(own) for own in groups.values()] for a in groups]
    return EPSILON_0 * np.array(charges)


def bempp(cells: int) -> np.ndarray:
    from bempp_cl import api

    points, corners, bars = triangles(cells)
    grid = api.Grid(points.T, corners.T)
    space = api.function_space(grid, "DP", 0)
    matrix = api.operators.boundary.laplace.single_layer(space, space, space).weak_form().to_dense()
    areas = grid.volumes[:, None] * (bars[:, None] == np.arange(len(BARS)))
    return EPSILON_0 * areas.T @ np.linalg.solve(matrix, areas)


def race(name: str, solve: Solve, meshes: range, reference: np.ndarray) -> None:
    solve(meshes[0])
    for cells in meshes:
        start = time.perf_counter()
        error = np.abs(solve(cells) / reference - 1).max()
        seconds = time.perf_counter() - start
        if error <= TOLERANCE or seconds > 10:
            break
    verdict = "passes" if error <= TOLERANCE else "has not yet passed"
    print(f"{name:30} {seconds:6.2f} s, error {error:.3%}: {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fluxline", required=True, help="the binary")
    parser.add_argument("--fastercap", help="its binary")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, meshes = Path(scratch), range(1, 12)
        reference = fluxline(args.fluxline, folder, "--tolerance", "1e-5")
        race("Fluxline", lambda _: fluxline(args.fluxline, folder), range(1), reference)
        if args.fastercap:
            run = functools.partial(fastercap, args.fastercap, folder)
            race("FasterCap", lambda cells: run(cells, "-m1e9", "-d1e-12"), meshes, reference)
            race("The same, refining by itself", lambda k: run(2, f"-a{0.3**k}"), meshes, reference)
        race("Traceon", traceon, meshes, reference)
        race("bempp-cl", bempp, meshes, reference)


if __name__ == "__main__":
    main()
