//! `gauss`, `info --nulls`, and instruments in figures.

use crate::sandbox::Sandbox;

const UNEQUAL: &str = "charge = [{ q = 2, at = [-1, 0] }, { q = -1, at = [1, 0] }]\n";
/// The flux of a nanocoulomb, in V·m.
const UNIT_FLUX: f64 = 112.940_906_6;

#[test]
fn gauss_agrees_with_the_charge_inside() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", format!("{UNEQUAL}lines = {{ per_unit_charge = 16 }}"));
    for model in ["3d", "slice", "2d"] {
        for (surface, charge) in
            [("--sphere -1,0,0,1.999", 2.0), ("--sphere -1,0,2.001", 1.0), ("--box 1,0,1,1", -1.0)]
        {
            let answer = sandbox.json(&format!("gauss scene.toml --model {model} {surface}"));
            assert_eq!(
                (answer["enclosed_charge"].as_f64(), answer["crossings"].as_f64()),
                (Some(charge), Some(16.0 * charge))
            );
            assert!(
                (answer["flux"].as_f64().unwrap() / UNIT_FLUX - charge).abs() < 1e-5,
                "{answer}"
            );
        }
    }
}

#[test]
fn gauss_needs_a_surface_with_a_size() {
    let sandbox = Sandbox::new();
    sandbox.fails("gauss dipole", 2, "--sphere");
    sandbox.fails("gauss dipole --sphere 0,0,0,-1", 2, "above zero");
    sandbox.fails("gauss dipole --sphere 0,0", 2, "X,Y,Z,R");
    assert_eq!(sandbox.json("gauss gauss-law")["crossings"], 12);
}

#[test]
fn info_finds_the_null() {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", UNEQUAL);
    let nulls: Vec<[f64; 3]> =
        serde_json::from_value(sandbox.json("info scene.toml --nulls")["nulls"].take()).unwrap();
    assert!(nulls.len() == 1 && (nulls[0][0] - 3.0 - 8f64.sqrt()).abs() < 1e-9, "{nulls:?}");
}

#[test]
fn instruments_are_in_an_exported_figure() {
    let sandbox = Sandbox::new();
    let instruments = "gauss = [{ shape = 'sphere', at = [-1, 0], radius = 0.5 }]
        particle = [{ q = 1, mass = 1e-9, at = [0, 1] }]
        ruler = [{ from = [-1, 1], to = [2, 1] }]
        follow = { charge = 1 }";
    sandbox.write("scene.toml", format!("{UNEQUAL}{instruments}"));
    sandbox.run("render scene.toml -o figure.svg");
    let figure = sandbox.text("figure.svg");
    for part in [
        "\"gaussian-surfaces\"",
        "\"particles\"",
        "\"rulers\"",
        "\"highlights\"",
        ">225.9 V·m<",
        ">+32<",
        ">50%<",
        ">4.49 nN<",
        ">3 m<",
    ] {
        assert!(figure.contains(part), "{part} is missing");
    }
}
