#!/usr/bin/env python3
"""Times every feature through the window, the command line and the library, worst first.

    app/benches/features.py target/release/fluxline [WORD] [--backend cuda] [--simd avx2] [--seed 7]

Each job has a goal, and its ratio is its time over that. With a word, only the jobs that hold it run.
Clouds and the molecule are drawn from the seed. Jobs on the real window need a display.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Job:
    """A command, with its goals in milliseconds on two cores and on a large GPU."""

    interface: str
    command: str
    goal: float
    gpu_goal: float | None = None
    # The row of `latency`'s report that is timed.
    row: str = "drawn"


def library() -> Iterator[Job]:
    """A warm `Runner::run`, from the scene to every line in host memory."""
    scenes = {
        "dipole": (84, 5),
        "ring": (340, 20),
        "rod-and-charge": (340, 20),
        "charged-plates": (340, 20),
        "grounded-sphere": (1300, 180),
        "faraday-cage": (1300, 180),
        "capacitor-with-slab": (1300, 180),
        "1000.npy": (340, 20),
        "100000.npy": (1300, 40),
        "molecule.pqr": (1300, 250),
    }
    for scene, (goal, gpu_goal) in scenes.items():
        small = 16 if goal < 1000 else 500
        yield Job("library", f"trace {scene} --model 3d --lines 100", small)
        yield Job("library", f"trace {scene} --model 3d --lines {{many}}", goal, gpu_goal)
    for model in ("slice", "2d"):
        yield Job("library", f"trace dipole --model {model} --lines {{many}}", 200, 20)
        yield Job("library", f"trace plate-capacitor --model {model} --lines 10000", 1300, 180)
        yield Job("library", f"trace 100000.npy --model {model} --lines 2000", 900, 20)
        yield Job("library", f"trace 100000.npy --model {model} --lines 100000", 2500, 20)


def commands() -> Iterator[Job]:
    """A whole process."""
    goals = {
        "info dipole": 20,
        "presets": 20,
        "probe dipole --at 0,1,0": 20,
        "gauss dipole --sphere -1,0,0,0.5": 20,
        "plan memory-demo": 100,
        "render dipole -o out.svg": 50,
        "render dipole -o out.pdf": 50,
        "render dipole -o out.png": 50,
        "render lesson-images --size column -o out.pdf": 50,
        "render dipole --size 16000x12000 -o out.png": 1500,
        "render dipole --map potential --show equipotentials -o out.png": 150,
        "render dipole-3d --show equipotential-surfaces -o out.png": 250,
        "render dipole-3d --show equipotential-surfaces -o out.glb": 250,
        "render random-charges --lines 1600 -o out.svg": 150,
        "render orbits.toml -o out.svg": 1000,
        "render molecule.pqr -o out.png": 1000,
        "render 10000.csv -o out.png": 500,
        "render 1000000.csv -o out.png": 2500,
        "render 100000.npy --map potential --show equipotentials -o out.png": 1000,
        "render 100000.npy --show equipotential-surfaces -o out.png": 1000,
        "render 100000.npy --colour strength -o out.png": 1000,
        "render molecule.pqr --show equipotential-surfaces -o out.png": 1000,
        "render memory-demo -o out.png": 1200,
        "animate dipole --frames 100 -o out.gif": 1000,
        "animate 10000.csv --frames 25 -o out.gif": 2000,
        "plot plate-capacitor --conductor 1 -o out.pdf": 100,
        "probe capacitor-with-slab --model 2d --at 0,0,0": 50,
        "probe capacitor-with-slab --model 3d --at 0,0,0": 1000,
        "probe 100000.npy --points 1000000.points.npy -o out.npz": 2000,
        "grid molecule.pqr -o out.dx": 2000,
        "info grounded-sphere --capacitance --forces": 1000,
        "info wires.toml --capacitance": 1000,
        "info 1000.csv --nulls": 2000,
        "info 1000.csv --model 2d --nulls": 2000,
        "info 1000000.csv": 500,
        "gauss 1000000.csv --sphere 0,0,0,0.5": 1000,
        "trace 1000.csv --lines 100000 -o out.vtp": 1000,
        "trace 1000.csv --lines 100000 -o out.csv": 1000,
        "trace 1000.csv --lines 1000000 -o out.npz": 2000,
    }
    return (Job("command", command, goal) for command, goal in goals.items())


def first_uses() -> Iterator[Job]:
    """What the driver's compiling of the kernels adds to a first run on CUDA."""
    for scene in ("dipole", "ring", "grounded-sphere"):
        yield Job("first", f"trace {scene} --model 3d --lines 100000", 1000)


def window() -> Iterator[Job]:
    """From an edit until it is drawn, by the window's own editor and renderer."""
    drags = {
        "random-charges --lines 300": (16, 16),
        "random-charges --map potential --show equipotentials": (33, 16),
        "random-charges --model 3d --from 32,20 --show equipotential-surfaces": (33, 16),
        "salt-crystal --show equipotential-surfaces --turn": (66, 16),
        "dipole --typing": (16, 16),
        "ring": (33, 16),
        "capacitor-with-slab --model 2d": (16, 16),
        "capacitor-with-slab --model 3d": (50, 50),
        "molecule.pqr --turn": (66, 16),
        "1000.npy": (33, 16),
        "100000.npy": (33, 16),
        "1000000.npy": (50, 16),
    }
    for drag, (goal, gpu_goal) in drags.items():
        row = "turned" if "--turn" in drag else "drawn"
        yield Job("window", f"latency {drag} --moves 15", goal, gpu_goal, row)
    yield Job("window", "latency 1000000.npy --moves 15", 1, row="pick")
    yield Job("window", "latency 100000.npy --duplicate", 1000, row="finished")
    yield Job("window", "latency capacitor-with-slab --model 2d --moves 15", 30, row="finished")
    yield Job("window", "latency capacitor-with-slab --model 3d --moves 15", 500, row="finished")
    for tool in ("gaussian-surface", "test-particle", "ruler", "probe", "pin-a-line"):
        for scene in ("random-charges", "plate-capacitor", "100000.npy"):
            yield Job("window", f"latency {scene} --tool {tool} --moves 9", 33)
    if os.name != "posix" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        for scene in ("dipole", "grounded-sphere", "10000.csv", "memory-demo"):
            yield Job("window", f"latency {scene} --window", 400, row="first_picture")


def write_inputs(folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for count in (10**3, 10**4, 10**5, 10**6):
        cloud = rng.uniform(-1, 1, (count, 4))
        np.save(folder / f"{count}.npy", cloud)
        np.savetxt(folder / f"{count}.csv", cloud, "%.6f", ",", header="x,y,z,q", comments="")
    np.save(folder / "1000000.points.npy", rng.uniform(-1, 1, (10**6, 3)))
    # A ball of atoms, about as many and as dense as a small protein's.
    lattice = (np.indices((16, 16, 16)).reshape(3, -1).T - 7.5) * 2.2
    sites = lattice[np.linalg.norm(lattice, axis=1) < 17]
    atoms = np.column_stack([rng.normal(sites, 0.4), rng.normal(0, 0.25, len(sites))])
    numbers = (" ".join(f"{x:.3f}" for x in atom) for atom in atoms)
    rows = (f"ATOM {k} C ALA {k} {text} 1.8\n" for k, text in enumerate(numbers))
    (folder / "molecule.pqr").write_text("".join(rows))
    particle = "[[particle]]\nq = 1\nmass = 1e-9\nat = [{}, 0]\nvelocity = [0, 2]\n"
    orbits = "".join(particle.format(x) for x in rng.uniform(1, 2, 100))
    centre = "[flight]\nduration = 1e4\n[[charge]]\nq = -1\nat = [0, 0]\n"
    (folder / "orbits.toml").write_text(centre + orbits)
    wire = '[[conductor]]\nshape = "circle"\nat = [{}, 0]\nradius = 0.01\npotential = 1\n'
    plate = '[[conductor]]\nshape = "plate"\nat = [60, {}]\nsize = [200, 200]\npotential = 0\n'
    wires = "".join(wire.format(x) for x in rng.normal(2 * np.arange(60), 0.2))
    plates = plate.format(8) + plate.format(-8)
    (folder / "wires.toml").write_text('model = "2d"\n' + wires + plates)


class Timer:
    def __init__(self, binary: Path, backend: str, folder: Path) -> None:
        self.binary, self.backend, self.folder = binary, backend, folder
        self.reports: dict[str, str] = {}

    def run(self, command: str, **variables: str) -> str:
        for earlier in self.folder.glob("out.*"):
            earlier.unlink()
        words, env = [str(self.binary), *command.split()], os.environ | variables
        done = subprocess.run(words, cwd=self.folder, env=env, check=True, capture_output=True)
        return done.stdout.decode()

    def milliseconds(self, job: Job, command: str) -> float:
        flags = f"--backend {self.backend} --json"
        if job.interface == "library":
            report = json.loads(self.run(f"{command} {flags} --repeat 2 -o out.npz"))
            return 1e3 * report["trace_seconds"][1]
        if job.interface == "first":
            command = f"{command} {flags} --repeat 1 -o out.npz"
            runs = (self.run(command, CUDA_CACHE_DISABLE=is_off) for is_off in "001")
            _, cached, compiled = (json.loads(report)["trace_seconds"][0] for report in runs)
            return 1e3 * (compiled - cached)
        if job.interface == "window":
            if command not in self.reports:
                self.reports[command] = self.run(f"{command} {flags}")
            return json.loads(self.reports[command])[job.row]["median_ms"]
        times: list[float] = []
        while len(times) < 3 and sum(times) < 1:
            start = time.perf_counter()
            self.run(command)
            times.append(time.perf_counter() - start)
        return 1e3 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fluxline", type=Path)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--backend", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--simd", choices=("avx2", "sse4.2", "baseline"))
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    os.environ.update({"FLUXLINE_SIMD": args.simd} if args.simd else {})
    is_gpu, rows = args.backend == "cuda", []
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), args.seed)
        timer = Timer(args.fluxline.resolve(), args.backend, Path(scratch))
        for job in (*library(), *commands(), *window(), *(first_uses() if is_gpu else ())):
            command = job.command.format(many=10**6 if is_gpu else 10**5)
            name = f"{job.interface:8} {command}" + f": {job.row}" * (job.interface == "window")
            if args.word in name:
                goal = (job.gpu_goal if is_gpu else None) or job.goal
                spent = timer.milliseconds(job, command)
                rows.append((spent / goal, f"{spent:9.1f} {goal:6g}  {name}"))
    print("Ratio        ms   Goal")
    for ratio, row in sorted(rows, reverse=True):
        print(f"{ratio:5.2f} {row}")


if __name__ == "__main__":
    main()
