"""The electric field along a bond in each frame of a trajectory, as a CSV table.

    python bond_field.py system.tpr run.xtc "resname LIG and name C1" "resname LIG and name O1"

As in vibrational Stark spectroscopy, it is the mean of the fields at the two atoms, projected on
the bond, from the charges outside the bond's own residues. In a periodic box, each residue is
taken whole at its image nearest to the bond. There is no Ewald sum.
"""

import argparse
from collections.abc import Iterator

import fluxline
import MDAnalysis
import numpy as np
from MDAnalysis.lib.distances import minimize_vectors
from numpy.typing import NDArray

MV_PER_CM = 1e8


def bond_fields(bond: MDAnalysis.AtomGroup) -> Iterator[tuple[float, float]]:
    """Each frame's time in ps, and the field in V/m from the bond's first atom to its second."""
    atoms = bond.universe.atoms
    charges = atoms.charges.copy()
    charges[bond.residues.atoms.indices] = 0
    for frame in bond.universe.trajectory:
        rows = np.column_stack([positions_round(bond[0].position, atoms), charges])
        scene = fluxline.Scene(rows, length_unit="A", charge_unit="e")
        yield frame.time, scene.bond_field(*bond.indices)


def positions_round(
    centre: NDArray[np.float32], atoms: MDAnalysis.AtomGroup
) -> NDArray[np.float32]:
    positions: NDArray[np.float32] = atoms.positions - centre
    if atoms.dimensions is not None:
        _, firsts, residues = np.unique(atoms.resindices, return_index=True, return_inverse=True)
        anchors = positions[firsts][residues]
        within = minimize_vectors(positions - anchors, atoms.dimensions)
        positions = minimize_vectors(anchors, atoms.dimensions) + within
    return positions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("topology", help="a file with charges, such as .psf, .tpr or .prmtop")
    parser.add_argument("trajectory")
    parser.add_argument("atoms", nargs=2, help="a selection of one atom, for each end of the bond")
    args = parser.parse_args()
    universe = MDAnalysis.Universe(args.topology, args.trajectory)
    first, second = (universe.select_atoms(selection) for selection in args.atoms)
    if len(first) != 1 or len(second) != 1:
        parser.error(f"each selection must be one atom, not {len(first)} and {len(second)}")
    print("time (ps),field (MV/cm)")
    for time, field in bond_fields(first + second):
        print(f"{time:g},{field / MV_PER_CM:.4f}")


if __name__ == "__main__":
    main()
