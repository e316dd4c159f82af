#!/usr/bin/env python3
"""Times a molecule's solve as it grows, and tracing through a grid beside VTK's stream tracer.

molecules.py copies protein.pqr --fluxline target/release/fluxline --backend cuda
molecules.py grid --fluxline target/release/fluxline
"""

import argparse
import itertools
import json
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

CHARGES = np.array([[-6.1, 0.13, 0.21, 2], [6.2, 0.13, 0.21, -1]])  # on one axis, in Å and e
HALF_SIDE, STEP, LINES, CLEARANCE = 24.0, 0.5, 20_000, 3.0


def trace(args: argparse.Namespace, folder: Path, name: str, repeats: int) -> tuple[Any, Any]:
    """Fluxline's report on the lines from seeds.npy, and what its process used."""
    flags = ["--seeds", "seeds.npy", "--backend", args.backend, "--repeat", str(repeats), "--json"]
    command = [args.fluxline, "trace", name, *flags, "-o", "lines.npz"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = json.loads(subprocess.check_output(command, cwd=folder))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    report["cpu_seconds"] = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return report, after


def copies(args: argparse.Namespace, folder: Path) -> None:
    """Solves cubes of 1, 8 and 64 copies of a molecule, whose boxes touch, and traces one line."""
    rows = [row.split()[-5:] for row in args.pqr.read_text().splitlines() if row[:4] == "ATOM"]
    atoms = np.array(rows, float)
    sides = np.append(np.ptp(atoms[:, :3], axis=0) + 2, [0, 0])
    np.save(folder / "seeds.npy", atoms[:, :3].min(0, keepdims=True))
    for count in (1, 2, 4):
        places = itertools.product(range(count), repeat=3)
        tiled = np.vstack([atoms + sides * [*place, 0, 0] for place in places])
        np.savetxt(folder / "copies.pqr", tiled, "ATOM 1 C UNK 1" + " %.3f" * 5)
        report, usage = trace(args, folder, "copies.pqr", 5 if count < 4 else 2)
        times = ", ".join(f"{seconds:.3f}" for seconds in report["trace_seconds"])
        print(f"{len(tiled):8} atoms: {times} s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)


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


def axis_of(step: float) -> np.ndarray:
    return np.arange(-HALF_SIDE, HALF_SIDE + step / 2, step)


def write_potential(path: Path) -> None:
    axis = axis_of(STEP)
    nodes, count = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1), len(axis)
    potential = sum(q / np.linalg.norm(nodes - at, axis=-1) for *at, q in CHARGES)
    deltas = "".join(f"delta {x} {y} {z}\n" for x, y, z in STEP * np.eye(3))
    header = (
        f"object 1 class gridpositions counts {count} {count} {count}\n"
        f"origin {axis[0]} {axis[0]} {axis[0]}\n{deltas}object 3 class array data follows"
    )
    np.savetxt(path, np.ravel(potential), "%.6e", header=header, comments="")


def exact_field(step: float) -> np.ndarray:
    """At every node, with x running fastest."""
    axis = axis_of(step).astype(np.float32)
    field = np.zeros((len(axis),) * 3 + (3,), np.float32)
    nodes = np.stack(np.meshgrid(axis, axis, [0], indexing="xy"), -1)[:, :, 0].astype(np.float32)
    for layer, z in zip(field, axis):
        for *at, q in CHARGES.astype(np.float32):
            arms = nodes + np.array([0, 0, z] - np.array(at), np.float32)
            squared = np.einsum("ijk,ijk->ij", arms, arms)
            layer += arms * (q / (squared * np.sqrt(squared)))[..., None]
    return field.reshape(-1, 3)


def trace_with_vtk(seeds: np.ndarray, step: float) -> None:
    """It is given the exact field, which is more accurate than any difference of the potential."""
    import vtk
    from vtk.util import numpy_support as arrays

    field, count = exact_field(step), len(axis_of(step))
    image = vtk.vtkImageData(dimensions=[count] * 3, spacing=[step] * 3, origin=[-HALF_SIDE] * 3)
    image.GetPointData().SetVectors(arrays.numpy_to_vtk(field))
    source = vtk.vtkPolyData(points=vtk.vtkPoints(data=arrays.numpy_to_vtk(seeds, deep=True)))
    for method, length in [("RungeKutta4", 2), ("RungeKutta4", 1), ("RungeKutta45", 2)]:
        tracer = vtk.vtkStreamTracer(compute_vorticity=False, force_serial_execution=True)
        tracer.SetInputData(image)
        tracer.SetSourceData(source)
        getattr(tracer, f"SetIntegratorTypeTo{method}")()
        tracer.SetIntegrationStepUnit(tracer.LENGTH_UNIT)
        tracer.SetInitialIntegrationStep(length)
        tracer.SetMaximumIntegrationStep(length)
        tracer.SetMinimumIntegrationStep(length / 4)
        # Its lines don't stop at a sink, so they get only the length that the longest needs.
        tracer.SetMaximumPropagation(4 * HALF_SIDE)
        tracer.SetMaximumNumberOfSteps(int(4 * HALF_SIDE / length))
        start = time.process_time()
        tracer.Update()
        seconds, lines = time.process_time() - start, tracer.GetOutput()
        points = arrays.vtk_to_numpy(lines.GetPoints().GetData()).astype(float)
        error = drift(points, arrays.vtk_to_numpy(lines.GetLines().GetOffsetsArray()))
        name = f"VTK, {method} by {length} Å"
        print(f"{name:26} grid of {step:5} Å {seconds:7.3f} s, drift {error:.1e}", flush=True)


def grid(args: argparse.Namespace, folder: Path) -> None:
    """Both trace the same seeds round two charges, and times are those of one CPU thread. VTK's
    interpolant is linear, so it also gets finer grids. Only Fluxline's time includes setting up.
    """
    write_potential(folder / "pair.dx")
    directions = np.random.default_rng(1).normal(size=(LINES, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    seeds = CHARGES[0, :3] + (CLEARANCE + 0.5) * directions
    np.save(folder / "seeds.npy", seeds)
    os.environ["RAYON_NUM_THREADS"] = "1"
    once, often = (trace(args, folder, "pair.dx", repeats)[0] for repeats in (1, 41))
    seconds = (often["cpu_seconds"] - once["cpu_seconds"]) / 40
    seconds = seconds if args.backend == "cpu" else min(often["trace_seconds"])
    with np.load(folder / "lines.npz") as lines:
        error = drift(lines["points"], lines["offsets"])
    print(f"{'Fluxline':26} grid of {STEP:5} Å {seconds:7.3f} s, drift {error:.1e}", flush=True)
    for step in (STEP, STEP / 2, STEP / 4):
        trace_with_vtk(seeds, step)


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
