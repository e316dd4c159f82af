//! What is read off a solved scene: plots, probes on metal, peaks and forces.

mod signs;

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

#[test]
fn a_probe_says_when_it_is_on_or_in_metal() {
    let sandbox = Sandbox::new();
    sandbox.write("rod.toml", CYLINDER);
    let read = sandbox.json("probe rod.toml --at 1,0 --at 0.5,0 --at 2,0");
    assert!((read[0]["field"][0].as_f64().unwrap() - 20.0).abs() < 0.02);
    assert!(read[0]["on_conductor"] == 1 && read[1]["in_conductor"] == 1);
    assert!(read[1]["field"][0] == 0.0 && read[2]["note"].is_null());
    let text = String::from_utf8(sandbox.run("probe rod.toml --at 0,1").stdout).unwrap();
    assert!(text.contains("on conductor 1"), "{text}");
}

#[test]
fn bound_charge_shows_where_a_slab_touches_a_plate() {
    let sandbox = Sandbox::new();
    let plate = |y: f64| {
        format!("{{ shape = 'plate', size = [9, 9], at = [0, {y}], potential = {} }}", 10.0 * y)
    };
    let slab = "dielectric = [{ shape = 'box', size = [5, 1], permittivity = 4 }]";
    sandbox.write(
        "slab.toml",
        format!("model = '2d'\nconductor = [{}, {}]\n{slab}", plate(0.5), plate(-0.5)),
    );
    sandbox.run("plot slab.toml --dielectric 1 -o slab.csv");
    let top = rows(&sandbox, "slab.csv")
        .into_iter()
        .find(|row| row[1].abs() < 0.5 && row[2] > 0.49)
        .unwrap();
    let [free, bound] = [top[3], top[4]].map(|density| density / (10.0 * EPSILON_0));
    assert!((free - 4.0).abs() < 0.01 && (bound + 3.0).abs() < 0.01, "{top:?}");
}

#[test]
fn the_dipole_moment_includes_induced_charge() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("info dipole")["dipole_moment"][1], 0.0);
    sandbox.write("rod.toml", CYLINDER);
    let moment = &sandbox.json("info rod.toml")["dipole_moment"];
    let truth = std::f64::consts::TAU * EPSILON_0 * 10.0 * 1e9;
    assert!((moment[0].as_f64().unwrap() / truth - 1.0).abs() < 1e-3, "{moment}");
}

#[test]
fn two_conductors_have_a_plain_capacitance() {
    let sandbox = Sandbox::new();
    sandbox.write("pair.toml", "conductor = [{ radius = 1 }, { radius = 1, at = [3, 0] }]");
    let info = sandbox.json("info pair.toml --capacitance --tolerance 5e-4");
    let truth = (1.146287 + 0.389083) / 2.0 * 4.0 * std::f64::consts::PI * EPSILON_0;
    assert!((info["capacitance_between"].as_f64().unwrap() / truth - 1.0).abs() < 5e-4);
    assert_eq!(info["solver"]["tolerance"], 5e-4);
    sandbox.fails("info pair.toml --tolerance 1", 2, "between 1e-6 and 0.1");
}
