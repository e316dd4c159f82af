use compute::scene::{LengthUnit, PotentialUnit};
use glam::DVec3;

use crate::Document;
use crate::formats::InputFormat::{self, Cube, Dx};
use crate::import::read;

/// On 4 × 5 × 6 nodes, each value spells its node's indices.
fn values() -> String {
    (0..120)
        .map(|k| {
            format!("{}.{}{}{}", k / 30, k / 6 % 5, k % 6, if k % 3 == 2 { '\n' } else { ' ' })
        })
        .collect()
}

pub fn dx() -> String {
    format!(
        "# Data\nobject 1 class gridpositions counts 4 5 6\norigin -1 0 2.5e0\ndelta 0.5 0 0\ndelta 0 1 0\n\
         delta 0 0 2\nobject 2 class gridconnections counts 4 5 6\n\
         object 3 class array type double rank 0 items 120 data follows\n{}attribute \"dep\" string \"positions\"\n",
        values()
    )
}

pub fn cube() -> String {
    format!(
        "Water\n Electrostatic potential from Total SCF Density\n 1 -2 -2 -2\n 4 2 0 0\n 5 0 1 0\n 6 0 0 1\n 8 8.0 0 0 1\n{}",
        values()
    )
}

fn document(text: &str, format: InputFormat) -> Document {
    read(text.as_bytes(), format).unwrap().document
}

#[test]
fn both_formats_have_z_running_fastest_and_save_exactly() {
    for (text, format, unit) in
        [(dx(), Dx, PotentialUnit::Thermal), (cube(), Cube, PotentialUnit::Hartree)]
    {
        let document = document(&text, format);
        let grid = document.scene.potential.as_ref().unwrap();
        assert_eq!((grid.values()[3 + 4 * 2 + 20], grid.unit()), (3.21, unit));
        assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document);
    }
}

#[test]
fn lengths_and_units_follow_each_dialect() {
    let lattice = |document: &Document| document.scene.potential.as_ref().unwrap().lattice();
    assert_eq!(lattice(&document(&dx(), Dx)).extent().max, DVec3::new(0.5, 4.0, 12.5));
    let own =
        document(&dx().replace("Data", "Potential in kT/e at 310 K. Lengths are in cm."), Dx).scene;
    assert_eq!((own.units.length, own.solvent.temperature), (LengthUnit::Centimetre, 310.0));

    let water = document(&cube(), Cube);
    assert!((lattice(&water).steps.y - 0.529_177_2).abs() < 1e-7);
    assert_eq!(
        (water.atom_name(0), water.scene.radius(0), water.scene.charges[0].q),
        (Some("O"), 1.52, 0.0)
    );
    let in_angstroms =
        cube().replace("\n 4", "\n -4").replace("\n 5", "\n -5").replace("\n 6", "\n -6");
    assert_eq!(lattice(&document(&in_angstroms, Cube)).steps.y, 1.0);
    let delphi =
        document(&cube().replace("Density", "phimap").replace("0.00 ", "0.1-101 "), Cube).scene;
    assert_eq!(
        (delphi.charges.len(), delphi.potential.unwrap().unit()),
        (0, PotentialUnit::Thermal)
    );
}

#[test]
fn what_is_no_whole_potential_is_refused() {
    for (text, format, cause) in [
        (dx().replace("3.45\n", "\n"), Dx, "cut short"),
        (dx().replace("3.45\n", "3.45 1\n"), Dx, "too many"),
        (dx().replace("0.10", "nan"), Dx, "line 11"),
        (dx().replace("0.10", "1e20"), Dx, "1e15"),
        (dx().replace("0 1 0", "0.1 1 0"), Dx, "skewed"),
        (dx().replace("0 1 0", "0 -1 0"), Dx, "above zero"),
        (dx().replace("4 5 6", "4000 5000 6000"), Dx, "limit"),
        (dx().replace("4 5 6", "24 5 1"), Dx, "at least 4"),
        (dx().replace("rank 0", "rank 1 shape 3"), Dx, "vectors"),
        (dx().replace("Data", "X-SHIFTED DIELECTRIC MAP"), Dx, "no potential"),
        (cube().replace("Electrostatic potential", "Electron density"), Cube, "density"),
        (cube().replace("\n 1 -2", "\n -1 -2"), Cube, "orbitals"),
        (cube().replace("\n 1 -2", "\n 2000000000 -2"), Cube, "line 8"),
        (cube().replace("0 0 1\n0", "0 0 99\n0"), Cube, "no atom lies in the grid"),
    ] {
        let error = format!("{:#}", read(text.as_bytes(), format).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}
