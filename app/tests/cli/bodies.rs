//! Conductors, dielectrics and space charge in scene files and on the command line.

use document::Document;

use crate::sandbox::Sandbox;

const CABLE: &str = r#"
model = "2d"
permittivity = 2
conductor = [{ radius = 0.25, charge = 1 }, { shape = "shell", radius = 1.1, thickness = 0.1 }]
"#;

#[test]
fn info_gives_potentials_charges_and_the_matrix_with_their_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("cable.toml", CABLE);
    let info = sandbox.json("info cable.toml --capacitance");
    let farads = std::f64::consts::TAU * 2.0 * compute::scene::EPSILON_0 / 4f64.ln();
    for (found, truth) in [
        (&info["capacitance"][0][0], farads),
        (&info["capacitance"][1][0], -farads),
        (&info["conductors"][0]["potential"], 1e-9 / farads),
        (&info["conductors"][1]["charge"], -1.0),
    ] {
        assert!((found.as_f64().unwrap() / truth - 1.0).abs() < 1e-3, "{found} is not {truth}");
    }
    assert_eq!(info["capacitance_defined"], true);
    let text = String::from_utf8(sandbox.run("info cable.toml --capacitance").stdout).unwrap();
    assert!(text.contains("C = 80.261 ± 0.005 pF/m between the two"), "{text}");
    assert_eq!(sandbox.json("probe cable.toml --at 3,0")[0]["field"][0], 0.0);
}

#[test]
fn info_gives_the_forces_energy_and_peak_field_of_an_image_charge() {
    let sandbox = Sandbox::new();
    sandbox
        .write("ball.toml", "charge = [{ q = 1, at = [2, 0] }]\nconductor = [{ potential = 0 }]");
    let info = sandbox.json("info ball.toml --forces --energy");
    let volts = 1e-9 / (4.0 * std::f64::consts::PI * compute::scene::EPSILON_0);
    let pull = 1e-9 * volts * 0.5 / 1.5f64.powi(2);
    for (found, truth) in [
        (&info["forces"]["charges"][0][0], -pull),
        (&info["forces"]["conductors"][0][0], pull),
        (&info["energy"], -1e-9 * volts / 6.0),
        (&info["conductors"][0]["peak_field"], 3.0 * volts),
        (&info["conductors"][0]["peak_at"][0], 1.0),
    ] {
        assert!((found.as_f64().unwrap() / truth - 1.0).abs() < 1e-3, "{found} is not {truth}");
    }
    let plates = sandbox.json("info plate-capacitor");
    assert!(plates["conductors"][0]["peak_field"].is_null());
}

#[test]
fn a_capacitance_that_is_undefined_is_not_given_as_zero_farads() {
    let sandbox = Sandbox::new();
    sandbox.write("plane.toml", "conductor = [{ shape = 'plane', potential = 0 }]");
    sandbox.write("wire.toml", "model = '2d'\nconductor = [{ charge = 1 }]");
    for file in ["plane.toml", "wire.toml"] {
        let command = format!("info {file} --capacitance");
        let text = String::from_utf8(sandbox.run(&command).stdout).unwrap();
        assert!(text.contains("undefined") && !text.contains("C[1,1]"), "{text}");
        let info = sandbox.json(&command);
        assert!(info["capacitance_defined"] == false && info["capacitance"][0][0].is_number());
    }
}

#[test]
fn bodies_are_in_figures_and_their_solver_is_in_the_plan() {
    let sandbox = Sandbox::new();
    sandbox.run("render capacitor-with-slab -o slab.svg");
    let figure = sandbox.text("slab.svg");
    assert!(
        ["id=\"bodies\"", "id=\"media\"", "Surface charge"]
            .iter()
            .all(|part| figure.contains(part))
    );
    assert!(
        sandbox.json("plan faraday-cage")["allocations"].to_string().contains("Poisson solver")
    );
    sandbox.fails("trace faraday-cage --model 3d -o lines.npz --memory 8MiB", 1, "needs at least");
}

#[test]
fn a_key_that_does_not_belong_is_named() {
    let sandbox = Sandbox::new();
    for (table, cause) in [
        ("[[conductor]]\npotential = 1\ncharge = 1", "not both"),
        ("[[conductor]]\nshape = \"box\"\nradius = 1", "a box has no `radius`"),
        ("[[dielectric]]\npotential = 1", "a dielectric has no `potential`"),
        ("[[dielectric]]\npermitivity = 1", "permitivity"),
        ("[[conductor]]\nshape = \"box\"\nsize = [1]", "two or three"),
        ("[[conductor]]\nshape = \"polygon\"", "needs `points`"),
        ("[[space_charge]]\nshape = \"plane\"\ncharge = 1", "cannot hold a total charge"),
        ("[[conductor]]\nradius = -1", "conductor 1 needs sizes"),
    ] {
        sandbox.write("scene.toml", table);
        sandbox.fails("info scene.toml", 1, cause);
    }
}

#[test]
fn every_kind_of_body_survives_saving() {
    let document = Document::from_toml(
        r#"
        permittivity = 1.5
        conductor = [
            { shape = "plane", at = [0, -9], rotation = 3 },
            { shape = "plate", size = [1, 2], charge = -0.1, label = "a \"b\"" },
            { shape = "disc", rotation = [1, 2, 3], potential = 7 },
            { shape = "shell" },
        ]
        dielectric = [{ shape = "polygon", points = [[0, 0], [1, 0], [0, 1]], permittivity = 4 }]
        space_charge = [{ shape = "cylinder", thickness = 0.1, charge = 2 }, { shape = "box", charge = 1 }]
        "#,
    )
    .unwrap();
    assert_eq!(document.scene.bodies.len(), 7);
    assert_eq!(Document::from_toml(&document.to_toml()).unwrap().scene, document.scene);
}
