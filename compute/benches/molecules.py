#!/usr/bin/env python3
"""Times a molecule's solve as it grows, and tracing through a grid beside VTK's stream tracer.

molecules.py copies protein.pqr --fluxline target/release/fluxline --backend cuda
molecules.py grid --fluxline target/release/fluxline
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

CHARGES = np.array([[-6.1, 0.13, 0.21, 2], [6.2, 0.13, 0.21, -1]])  # on one axis, in Å and e
HALF_SIDE, STEP, LINES, CLEARANCE = 24.0, 0.5, 4000, 3.0


def copies(args: argparse.Namespace, folder: Path) -> None:
    """Solves cubes of 1, 8 and 64 copies of a molecule, whose boxes touch."""
    rows = [row.split()[-5:] for row in args.pqr.read_text().splitlines() if row[:4] == "ATOM"]
    atoms = np.array(rows, float)
    sides = np.append(np.ptp(atoms[:, :3], axis=0) + 2, [0, 0])
    for count in (1, 2, 4):
        places = itertools.product(range(count), repeat=3)
        tiled = np.vstack([atoms + sides * [*place, 0, 0] for place in places])
        np.savetxt(folder / "copies.pqr", tiled, "ATOM 1 C UNK 1" + " %.3f" * 5)
        flags = ["--lines", "1", "--backend", args.backend, "--repeat", "3" if count < 4 else "0"]
        command = [args.fluxline, "trace", "copies.pqr", *flags, "--json", "-o", "lines.npz"]
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            report = json.loads(b"".join(process.stdout or []))
            usage = os.wait4(process.pid, 0)[2]
        print(
            f"{len(tiled):8} atoms: solved in {min(report['trace_seconds']):.3f} s, process "
            f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB on the host",
            flush=True,
        )


def drift(points: np.ndarray, offsets: np.ndarray) -> float:
    """The 95th percentile over lines of the change in Σ q cos θ, which is constant on a true one."""
    arms = points[:, None] - CHARGES[:, :3]
    distances = np.linalg.norm(arms, axis=2)
    flux = (arms[..., 0] / distances) @ CHARGES[:, 3]
    change = np.abs(flux - np.repeat(flux[offsets[:-1]], np.diff(offsets)))
    is_judged = (distances.min(1) > CLEARANCE) & (np.abs(points).max(1) < HALF_SIDE - 1)
    # What follows the first point that is too near a charge or a face is not judged either.
    left = np.cumsum(~is_judged)
    is_judged &= left == np.repeat(left[offsets[:-1]], np.diff(offsets))
    return float(np.percentile(np.maximum.reduceat(change * is_judged, offsets[:-1]), 95))


def grid(args: argparse.Namespace, folder: Path) -> None:
    """Both trace the same seeds on one core, through the potential of two charges."""
    import vtk
    from vtk.util import numpy_support as arrays

    axis = np.arange(-HALF_SIDE, HALF_SIDE + STEP / 2, STEP)
    nodes, count = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1), len(axis)
    potential = sum(q / np.linalg.norm(nodes - at, axis=-1) for *at, q in CHARGES)
    deltas = "".join(f"delta {x} {y} {z}\n" for x, y, z in STEP * np.eye(3))
    header = (
        f"object 1 class gridpositions counts {count} {count} {count}\n"
        f"origin {axis[0]} {axis[0]} {axis[0]}\n{deltas}object 3 class array data follows"
    )
    np.savetxt(folder / "pair.dx", np.ravel(potential), "%.6e", header=header, comments="")
    directions = np.random.default_rng(1).normal(size=(LINES, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    seeds = CHARGES[0, :3] + (CLEARANCE + 0.5) * directions
    np.save(folder / "seeds.npy", seeds)

    flags = ["--seeds", "seeds.npy", "--backend", args.backend, "--repeat", "9", "--json"]
    command = [args.fluxline, "trace", "pair.dx", *flags, "-o", "lines.npz"]
    output = subprocess.check_output(
        command, cwd=folder, env={**os.environ, "RAYON_NUM_THREADS": "1"}
    )
    with np.load(folder / "lines.npz") as lines:
        error = drift(lines["points"], lines["offsets"])
    print(f"Fluxline {min(json.loads(output)['trace_seconds']):29.4f} s, drift {error:.1e}")

    image = vtk.vtkImageData(dimensions=[count] * 3, spacing=[STEP] * 3, origin=[axis[0]] * 3)
    field = -np.stack(np.gradient(potential, STEP, edge_order=2), -1).transpose(2, 1, 0, 3)
    image.GetPointData().SetVectors(arrays.numpy_to_vtk(field.reshape(-1, 3), deep=True))
    source = vtk.vtkPolyData(points=vtk.vtkPoints(data=arrays.numpy_to_vtk(seeds, deep=True)))
    for method, cells in itertools.product(("RungeKutta4", "RungeKutta45"), (4, 2, 1, 0.5)):
        tracer = vtk.vtkStreamTracer(compute_vorticity=False, force_serial_execution=True)
        tracer.SetInputData(image)
        tracer.SetSourceData(source)
        getattr(tracer, f"SetIntegratorTypeTo{method}")()
        tracer.SetInitialIntegrationStep(cells)
        tracer.SetMaximumIntegrationStep(cells)
        # Its lines don't stop at a sink, so they get only the length that the longest needs.
        tracer.SetMaximumPropagation(4 * HALF_SIDE)
        tracer.SetMaximumNumberOfSteps(int(4 * HALF_SIDE / (cells * STEP)))
        start = time.process_time()
        tracer.Update()
        seconds, lines = time.process_time() - start, tracer.GetOutput()
        points = arrays.vtk_to_numpy(lines.GetPoints().GetData()).astype(float)
        error = drift(points, arrays.vtk_to_numpy(lines.GetLines().GetOffsetsArray()))
        print(f"VTK, {method:12} {cells:4} cells {seconds:9.4f} s, drift {error:.1e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("copies", "grid"))
    parser.add_argument("pqr", nargs="?", type=Path)
    parser.add_argument("--fluxline", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cpu")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"copies": copies, "grid": grid}[args.job](args, Path(scratch))


if __name__ == "__main__":
    main()
