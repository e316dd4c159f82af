"""The examples in the manual, in the docstrings and in `examples/`."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import fluxline
import MDAnalysis
import numpy as np
import pytest
from support import ELEMENTARY_CHARGE, cloud, coulomb

PACKAGE = Path(__file__).parents[1]


def test_the_manuals_examples_run_in_order() -> None:
    page = (PACKAGE.parents[1] / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    # Dask's workers import the main module, so a script needs this guard.
    lines = "".join(blocks).splitlines(keepends=True)
    script = "if __name__ == '__main__':\n" + "".join(f"    {line}" for line in lines)
    Path("manual.py").write_text(script, encoding="utf-8")
    subprocess.run([sys.executable, "manual.py"], check=True)
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def test_the_packages_docstring_is_right() -> None:
    results = doctest.testmod(fluxline)
    assert results.attempted > 0 and results.failed == 0


@pytest.mark.filterwarnings("ignore::UserWarning:MDAnalysis")
def test_the_field_along_a_bond_follows_a_trajectory() -> None:
    residues = np.repeat(np.arange(20), 2)
    universe = MDAnalysis.Universe.empty(40, 20, atom_resindex=residues, trajectory=True)
    universe.add_TopologyAttr("names", ["C", "O"] * 20)
    universe.add_TopologyAttr("resnames", ["LIG"] + ["SOL"] * 19)
    universe.add_TopologyAttr("resids", range(1, 21))
    universe.add_TopologyAttr("charges", [0.5, -0.5] * 20)
    universe.add_TopologyAttr("radii", [1.5] * 40)
    universe.atoms.write("system.pqr")
    universe.dimensions = [40, 40, 40, 90, 90, 90]

    expected = []
    with MDAnalysis.Writer("run.dcd", 40) as writer:
        for frame in range(3):
            positions = 8 * cloud(20, 3, frame)[residues] + cloud(40, 3, frame + 10)
            # The file holds each atom wrapped into the box, which splits the molecules.
            universe.atoms.positions = positions % 40
            writer.write(universe.atoms)
            others = np.column_stack([positions, universe.atoms.charges])[2:]
            field = coulomb(others, positions[:2])[0].mean(axis=0) * ELEMENTARY_CHARGE * 1e9 * 1e20
            bond = positions[1] - positions[0]
            expected.append(field @ bond / np.linalg.norm(bond) / 1e8)

    script = str(PACKAGE / "examples/bond_field.py")
    atoms = ["resname LIG and name C", "resname LIG and name O"]
    table = subprocess.check_output([sys.executable, script, "system.pqr", "run.dcd", *atoms])
    found = np.loadtxt(table.decode().splitlines(), delimiter=",", skiprows=1)
    np.testing.assert_allclose(found[:, 1], expected, atol=2e-3)
