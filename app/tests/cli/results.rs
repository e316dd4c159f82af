//! What is read off a solved scene: plots, probes on metal, peaks and forces.

use compute::scene::EPSILON_0;

use crate::sandbox::Sandbox;

/// A neutral cylinder in 10 V/m, whose surface has a field of 20 cos θ V/m.
const CYLINDER: &str =
    "model = '2d'\nbackground_field = [10, 0]\nconductor = [{ radius = 1, charge = 0 }]";

/// The rows of a table, with NaN for an empty cell.
fn rows(sandbox: &Sandbox, name: &str) -> Vec<Vec<f64>> {
    let cells = |row: &str| row.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    sandbox.text(name).lines().skip(1).map(cells).collect()
}

#[test]
fn the_charge_round_a_cylinder_is_plotted_as_a_cosine() {
    let sandbox = Sandbox::new();
    sandbox.write("rod.toml", CYLINDER);
    sandbox.run("plot rod.toml -o charge.csv");
    let rows = rows(&sandbox, "charge.csv");
    assert!(rows.len() > 300);
    for row in rows {
        assert!((row[3] / (20.0 * EPSILON_0) - row[0].cos()).abs() < 0.01, "{row:?}");
    }
    sandbox.run("plot rod.toml --conductor 1 -o charge.svg --size 80x60mm");
    assert!(sandbox.text("charge.svg").contains("free σ (pC/m²)"));
    sandbox.fails("plot rod.toml --dielectric 1 -o x.csv", 2, "no dielectric 1");
    sandbox.fails("plot dipole -o x.csv", 2, "--along");
}

#[test]
fn a_ruler_along_a_conductor_reads_the_field_just_outside() {
    let sandbox = Sandbox::new();
    let scene = "charge = [{ q = 1, at = [-0.6, 0.8] }]\n\
                 conductor = [{ shape = 'plane', rotation = 36.86989764584402 }]";
    sandbox.write("plane.toml", scene);
    sandbox.run("plot plane.toml --along -1.6,-1.2,1.6,1.2 -o along.csv");
    for row in rows(&sandbox, "along.csv") {
        let truth = 2.0 * 8.987_551_79 / (1.0 + (row[0] - 2.0).powi(2)).powf(1.5);
        assert!(row[4] == 0.0 && row[6] == 0.0 && (row[5] / truth - 1.0).abs() < 1e-3, "{row:?}");
    }
}
