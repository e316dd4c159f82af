#!/usr/bin/env python3
"""Times Fluxline against APBS on the Born ion, whole process against whole process.

    cargo build --release --bin fluxline
    compute/benches/apbs.py target/release

The ion is +1 e in a sphere of 3 Å with ε = 1, in ε = 78.54. The programs alternate, and each row is
a median. APBS needs a second solve, in vacuum, to give the solvation energy, so it has a row for
one solve and a row for both. Ratios are against the single solve.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

EXACT = -228.61
ATOM = "ATOM      1  ION ION     1       0.000   0.000   0.000  1.000  3.000\n"
SCENE = """\
model = "3d"
permittivity = 78.54
units = { length = "Å", charge = "e" }
charge = [{ q = 1, at = [0, 0, 0] }]
dielectric = [{ radius = 3, permittivity = 1 }]
"""


def apbs_input(*media: float) -> str:
    """One linear solve on 129³ nodes for each medium, and the difference if there are two."""
    solves = "".join(
        f"elec mg-manual dime 129 129 129 glen 12 12 12 gcent mol 1 mol 1 lpbe bcfl mdh\n"
        f"  pdie 1 sdie {medium} chgm spl2 srfm mol srad 1.4 swin 0.3 sdens 10 temp 298.15\n"
        f"  calcenergy total calcforce no\nend\n"
        for medium in media
    )
    difference = "print elecEnergy 1 - 2 end\n" if len(media) == 2 else ""
    return f"read mol pqr ion.pqr end\n{solves}{difference}quit\n"


def energy_in(output: str) -> str:
    """The solvation energy in kJ/mol with its error, if the output has one."""
    found = re.search(r"(-2\S+)(?: ± \S+)? kJ/mol", output.replace("−", "-"))
    return f"{float(found[1]):.2f} kJ/mol, {float(found[1]) / EXACT - 1:+.2%}" if found else ""


def build_benchmark() -> str:
    """Builds benches/poisson.rs and returns its executable, so that cargo is not timed."""
    command = ["cargo", "bench", "--bench", "poisson", "--no-run", "--message-format", "json"]
    output = subprocess.check_output(command, cwd=Path(__file__).resolve().parents[1])
    messages = map(json.loads, output.splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds fluxline")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    build = options.build.resolve()
    commands = {
        "APBS, 129³, one solve": ["apbs", "one.in"],
        "APBS, 129³, both solves": ["apbs", "both.in"],
        "Fluxline, over 129³ nodes": [build_benchmark(), "born"],
        "Fluxline, default grid": [str(build / "fluxline"), "info", "ion.toml", "--backend", "cpu"],
    }
    files = {
        "ion.pqr": ATOM,
        "ion.toml": SCENE,
        "one.in": apbs_input(78.54),
        "both.in": apbs_input(78.54, 1),
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    outputs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        for name in list(commands) * options.runs:
            start = time.perf_counter()
            outputs[name] = subprocess.check_output(
                commands[name], cwd=folder, encoding="utf-8", stderr=subprocess.STDOUT
            )
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    baseline = next(iter(medians.values()))
    for name, median in medians.items():
        print(f"{name:27}{median:6.2f} s {median / baseline:5.2f}×  {energy_in(outputs[name])}")


if __name__ == "__main__":
    main()
