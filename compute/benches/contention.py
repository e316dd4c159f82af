#!/usr/bin/env python3
"""Runs 16 traces that together want four times a GPU's available memory.

They run one after another, all at once through the broker, and all at once with no broker in
common. This process occupies the rest of the GPU from outside the broker. Every output is compared
with that of a run on the idle GPU.

    compute/benches/contention.py target/release/fluxline
"""

import argparse
import ctypes
import filecmp
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

JOBS, OVERSUBSCRIPTION, MIB = 16, 4, 1 << 20


class Gpu:
    """GPU 0, through the driver alone."""

    def __init__(self) -> None:
        self.driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} gave error {status}")

    def free_bytes(self) -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        return free.value

    def occupy_all_but(self, spared: int) -> None:
        size = ctypes.c_size_t(self.free_bytes() - spared)
        self.call("cuMemAlloc_v2", ctypes.byref(ctypes.c_uint64()), size)


def trace(job: list[str], output: Path, leases: Path) -> "subprocess.CompletedProcess[str]":
    environment = {**os.environ, "FLUXLINE_BROKER_DIR": str(leases)}
    command = [*job, "--json", "-o", str(output)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def footprint(gpu: Gpu, job: list[str], folder: Path) -> int:
    """The most of the GPU that one job takes, its CUDA context included."""
    before = least = gpu.free_bytes()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(trace, job, folder / "right.npz", folder / "leases")
        while not run.done():
            least = min(least, gpu.free_bytes())
            time.sleep(0.002)
    run.result().check_returncode()
    return before - least


def crowd(name: str, job: list[str], folder: Path, at_once: int, *, brokered: bool) -> None:
    outputs = [folder / f"{number}.npz" for number in range(JOBS)]
    leases = [folder / ("leases" if brokered else f"own-{number}") for number in range(JOBS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        runs = list(pool.map(trace, [job] * JOBS, outputs, leases))
    seconds = time.perf_counter() - start
    done = [(run, output) for run, output in zip(runs, outputs, strict=True) if not run.returncode]
    on_gpu = sum(json.loads(run.stdout)["backend"] == "cuda" for run, _ in done)
    right = sum(filecmp.cmp(output, folder / "right.npz", shallow=False) for _, output in done)
    queued = sum("waiting" in run.stderr for run in runs)
    print(f"{name}: {seconds:.1f} s; {len(done)} finished, {on_gpu} on the GPU, ", end="")
    print(f"{right} bit-identical, {queued} queued", flush=True)
    said = {line for run in runs for line in run.stderr.splitlines() if "waiting" not in line}
    print(*(f"    {line}\n" for line in sorted(said)), sep="", end="")
    for _, output in done:
        output.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fluxline")
    parser.add_argument("--lines", default="200000")
    args = parser.parse_args()
    job = [args.fluxline, "trace", "salt-crystal", "--backend", "cuda", "--lines", args.lines]
    job += ["--memory", "2GiB", "--repeat", "5"]
    with tempfile.TemporaryDirectory() as scratch:
        gpu, folder = Gpu(), Path(scratch)
        each = footprint(gpu, job, folder)
        gpu.occupy_all_but(each * JOBS // OVERSUBSCRIPTION)
        print(f"each job takes {each // MIB} MiB, and {gpu.free_bytes() // MIB} MiB are free")
        crowd("all at once, through the broker", job, folder, JOBS, brokered=True)
        crowd("all at once, no broker", job, folder, JOBS, brokered=False)
        crowd("one after another", job, folder, 1, brokered=True)


if __name__ == "__main__":
    main()
