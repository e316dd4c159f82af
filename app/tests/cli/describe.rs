//! The commands that print: `info`, `probe`, `plan`, `presets`, `devices` and `completions`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The field in V/m, and the potential in V, of 1 nC at 1 m.
const COULOMB: f64 = 8.987_551_786;

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-8, "{value} is not {expected}");
}

#[test]
fn info_answers_in_the_input_s_own_units() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "x (cm);y (cm);q [µC]\n1;2;0,5\n3;0;−2\n");
    let info = sandbox.json("info a.csv");
    assert_eq!((&info["charges"], &info["total_charge"]), (&json!(2), &json!(-1.5)));
    assert_eq!(info["centroid"], json!([2.0, 1.0, 0.0]));
    assert!(String::from_utf8(sandbox.run("info a.csv").stdout).unwrap().contains("−1.5 µC"));
}

#[test]
fn probe_follows_coulomb_s_law_and_is_undefined_on_a_charge() {
    let sandbox = Sandbox::new();
    let readings = sandbox.json("probe single-charge --at -2,0,0 --at 0,0,0");
    assert_near(&readings[0]["field"][0], -COULOMB / 4.0);
    assert_near(&readings[0]["potential"], COULOMB / 2.0);
    assert!(readings[1]["field"].is_null() && readings[1]["potential"].is_null());
    let wire = sandbox.json("probe single-charge --model 2d --at 0,4");
    assert_near(&wire[0]["field"][1], 2.0 * COULOMB / 4.0);
}

#[test]
fn a_plan_adds_up_and_keeps_to_its_budget() {
    let plan = Sandbox::new().json("plan dipole --backend cpu --lines 1e5 --memory 1MiB");
    let number = |key: &str| plan[key].as_u64().unwrap();
    let parts = plan["allocations"].as_array().unwrap().iter();
    assert_eq!(
        parts.map(|part| part["bytes"].as_u64().unwrap()).sum::<u64>(),
        number("planned_bytes")
    );
    assert!(number("planned_bytes") <= 1 << 20 && number("budget_bytes") == 1 << 20);
    assert!(number("segments") > 1 && number("segments") * number("lines_per_segment") >= 99_000);
}

#[test]
fn a_printed_preset_is_a_scene_file() {
    let sandbox = Sandbox::new();
    let presets = sandbox.json("presets");
    for name in ["dipole", "like-charges", "quadrupole", "capacitor"] {
        assert!(presets.as_array().unwrap().iter().any(|preset| preset["name"] == name));
    }
    sandbox.write("mine.toml", sandbox.run("presets quadrupole").stdout);
    assert_eq!(sandbox.json("info mine.toml"), sandbox.json("info quadrupole"));
}

#[test]
fn completions_know_the_flags() {
    let script = Sandbox::new().run("completions bash").stdout;
    assert!(String::from_utf8(script).unwrap().contains("--capture-radius"));
}

#[test]
fn mistakes_get_their_cause_and_exit_status() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "x,y,q\n0,0,1\n1,oops,1\n");
    sandbox.write("new.toml", "version = 7\n");
    sandbox.fails("info a.csv", 1, "a.csv: line 3: column y: \"oops\" is not a number");
    sandbox.fails("info new.toml", 1, "format version 7");
    sandbox.fails("info dipol", 1, "`fluxline presets` lists them");
    sandbox.fails("info a.xls", 1, "save it as .xlsx");
    sandbox.fails("plan dipole --backend cpu --memory 1KiB", 1, "needs at least");
    sandbox.fails("plan dipole --lines 1e12", 1, "limit");
    sandbox.fails("plan dipole --memory lots", 2, "64MiB");
    sandbox.fails("plan dipole --shard 0/2", 2, "K from 1");
    sandbox.fails("plan dipole --backend cuda --devices cpu", 2, "rules out");
    sandbox.fails("probe dipole --at 1,nan,0", 2, "finite");
    sandbox.fails("trace dipole -o a.txt", 2, ".npz");
    sandbox.fails("trace a.csv -o ./a.csv", 2, "is an input");
    sandbox.fails("trace dipole -o nowhere/a.csv", 1, "does not exist");
    assert_eq!(sandbox.files(), ["a.csv", "new.toml"]);
}
