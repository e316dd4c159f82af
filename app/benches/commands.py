#!/usr/bin/env python3
"""Times each command as a whole process, and drags through the window's editor.

    app/benches/commands.py target/release/fluxline [WORD]

With a word, only the jobs whose command holds it run.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

COMMANDS = (
    "info dipole",
    "probe dipole --at 0,1,0",
    "gauss dipole --sphere -1,0,0,0.5",
    "plan memory-demo",
    "render dipole -o out.svg",
    "render dipole -o out.pdf",
    "render dipole -o out.png",
    "render random-charges --lines 160 -o out.svg",
    "animate dipole --orbit --frames 100 --size 800x600 -o out.gif",
    "info grounded-sphere --capacitance",
    "info 1000000.csv",
    "trace 1000.csv --lines 100000 -o out.npz",
    "trace 1000.csv --lines 100000 -o out.vtp",
    "render 100000.csv -o out.png",
    "render memory-demo -o out.png",
)
DRAGS = (
    "latency random-charges --lines 300",
    "latency random-charges --lines 160 --map potential --show equipotentials",
    "latency 10000.csv",
)


def write_cloud(folder: Path, count: int) -> None:
    draw = random.Random(count).uniform
    rows = (",".join(f"{draw(-1, 1):.6f}" for _ in range(4)) for _ in range(count))
    (folder / f"{count}.csv").write_text("x,y,z,q\n" + "\n".join(rows))


def run(binary: Path, command: str, folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        [binary, *command.split()], cwd=folder, check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fluxline", type=Path)
    parser.add_argument("word", nargs="?", default="")
    args = parser.parse_args()
    binary = args.fluxline.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for count in (10**3, 10**4, 10**5, 10**6):
            write_cloud(folder, count)
        for command in (command for command in COMMANDS if args.word in command):
            seconds = statistics.median(run(binary, command, folder)[0] for _ in range(3))
            print(f"{seconds * 1e3:8.0f} ms  {command}", flush=True)
        for command in (command for command in DRAGS if args.word in command):
            print(f"\n{command}\n{run(binary, command, folder)[1]}", end="", flush=True)


if __name__ == "__main__":
    main()
