#!/usr/bin/env python3
"""Takes the yardstick's timing and judge to jobs that are not among its five.

    compute/benches/beyond.py --backend cuda --fluxline target/release/fluxline scale
    compute/benches/beyond.py --backend cpu --fluxline target/release/fluxline protein.pqr

`scale` times random clouds of up to ten million charges and lines. A PQR file is also judged.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

sys.path.insert(0, str(Path(__file__).with_name("yardstick")))

import workloads
from judge import Reference
from race import time_fluxline

SCALES = ((10**5, 10**5), (10**6, 10**6), (10**7, 10**7))


def molecule(path: str, lines: int) -> workloads.Workload:
    """Seeded as the yardstick's jobs are, with the molecule scaled to fit the same bounds."""
    rows = [row.split() for row in Path(path).read_text().splitlines()]
    charges = np.array([row[-5:-1] for row in rows if row and row[0] == "ATOM"], np.float32)
    xyz = charges[:, :3]
    xyz -= xyz.mean(0)
    xyz /= np.ptp(xyz, axis=0).max()
    spacing = float(np.median(KDTree(xyz).query(xyz, k=2)[0][:, 1]))
    rng, flux = np.random.default_rng(1), charges[:, 3].clip(0).astype(np.float64)
    source = np.sort(rng.choice(len(xyz), lines, p=flux / flux.sum()))
    ways = rng.normal(size=(lines, 3))
    seeds = xyz[source] + 0.02 * spacing * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    return workloads.Workload(charges, seeds.astype(np.float32), spacing)


def time_cloud(binary: str, backend: str, charges: int, lines: int) -> str:
    """With automatic seeds, whose making is part of the time."""
    rng = np.random.default_rng(1)
    sizes = rng.uniform(0.5, 1.5, charges) * (-1) ** np.arange(charges)
    with tempfile.TemporaryDirectory() as scratch:
        cloud = f"{scratch}/cloud.npy"
        np.save(cloud, np.column_stack([rng.uniform(-0.5, 0.5, (charges, 3)), sizes]))
        flags = ["--lines", str(lines), "--bounds", "4", "--backend", backend, "--repeat", "4"]
        command = [binary, "trace", cloud, *flags, "--json", "-o", f"{scratch}/lines.npz"]
        stats = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    seconds, megabytes = statistics.median(stats["trace_seconds"][1:]), stats["peak_bytes"] / 1e6
    return f"{charges} charges, {stats['lines']} lines: {seconds * 1e3:.0f} ms, {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", help="`scale`, or a PQR file")
    parser.add_argument("--backend", choices=("cuda", "cpu"), required=True)
    parser.add_argument("--fluxline", required=True)
    parser.add_argument("--lines", type=int, default=1 << 20)
    args = parser.parse_args()
    if args.job == "scale":
        for charges, lines in SCALES:
            print(time_cloud(args.fluxline, args.backend, charges, lines), flush=True)
    else:
        job = molecule(args.job, args.lines)
        seconds, verdict = time_fluxline(args.fluxline, args.backend, job, Reference(job))
        print(f"{args.job}: {seconds * 1e3:.1f} ms  {verdict}")


if __name__ == "__main__":
    main()
