//! Molecules and their medium, and the field at many points and on grids.

use crate::sandbox::Sandbox;

const PAIR: &str = "ATOM 1 C CO 1 0.0 0.0 0.0 0.5 1.7\nATOM 2 O CO 1 1.2 0.0 0.0 -0.5 1.5\n";
/// At one ångström from one e.
const VOLTS: f64 = 14.399_645;

fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap()
}

fn rows(table: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    table.lines().skip(1).map(row).collect()
}

#[test]
fn points_atoms_and_bonds_are_probed() {
    let sandbox = Sandbox::new();
    sandbox.write("pair.pqr", PAIR);
    sandbox.write("points.csv", "x,y,z\n0,0,0\n0,3,4\n");
    sandbox.run("probe pair.pqr --points points.csv -o field.csv");
    let at_points = rows(&sandbox.text("field.csv"));
    assert!(at_points[0][3..].iter().all(|value| value.is_nan()));
    assert_eq!(at_points[1][6], sandbox.json("probe pair.pqr --at 0,3,4")[0]["potential"]);
    sandbox.run("probe pair.pqr --atoms -o atoms.csv");
    let (at_atoms, field) = (rows(&sandbox.text("atoms.csv")), VOLTS * 0.5e10 / 1.44);
    assert!((at_atoms[0][3] / field - 1.0).abs() < 1e-6);
    let bond = sandbox.json("probe pair.pqr --bond 2,1");
    assert!((number(&bond[0]["projection"]) / field + 1.0).abs() < 1e-6);
    sandbox.fails("probe pair.pqr --bond 1,3", 1, "no atom 3");
    sandbox.fails("probe pair.pqr --points points.csv", 2, "--output");
}

#[test]
fn a_grid_has_each_formats_units_and_order() {
    let sandbox = Sandbox::new();
    sandbox.write("pair.pqr", PAIR);
    for (name, header_lines, unit) in [("v.dx", 8, 0.025_692_58), ("v.cube", 8, 27.211_386)] {
        let grid = sandbox.json(&format!("grid pair.pqr --step 2 -o {name}"));
        let [rows, layers] = [1, 2].map(|axis| number(&grid["counts"][axis]) as usize);
        let text = sandbox.text(name);
        let words = text.lines().skip(header_lines).flat_map(str::split_whitespace);
        let values: Vec<f64> = words.map_while(|word| word.parse().ok()).collect();
        assert_eq!(values.len(), number(&grid["counts"][0]) as usize * rows * layers);
        assert!(values.iter().all(|value| value.is_finite()));
        let at = [0, 1, 2]
            .map(|axis| (number(&grid["origin"][axis]) + 2.0 * (axis + 1) as f64).to_string());
        let probed = sandbox.json(&format!("probe pair.pqr --at {}", at.join(",")));
        let value = values[(rows + 2) * layers + 3] * unit;
        assert!((value / number(&probed[0]["potential"]) - 1.0).abs() < 1e-5, "{name}");
    }
    sandbox.fails("grid pair.pqr --step 0.001 -o v.vti", 1, "limit");
}
