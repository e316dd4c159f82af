//! Molecules and their medium, and the field at many points and on grids.

use crate::sandbox::Sandbox;

const ION: &str = "ATOM      1  NA   NA A   7       0.000   0.000   0.000  1.0000 3.0000\n";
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
fn a_pqr_file_opens_in_salt_water_and_a_figure_keeps_that() {
    let sandbox = Sandbox::new();
    sandbox.write("ion.pqr", ION);
    let info = sandbox.json("info ion.pqr --energy");
    assert_eq!((&info["medium"], number(&info["solvent"]["salt"])), (&"water".into(), 0.15));
    // Born's energy in kJ/mol, as the textbooks give it.
    let born = sandbox.json("info ion.pqr --energy --salt 0 --solute-permittivity 1");
    assert!((number(&born["reaction_energy"]) * 6.022_140_76e20 + 228.61).abs() < 0.2);
    let vacuum = sandbox.json("probe ion.pqr --medium vacuum --at 10,0,0");
    assert!((number(&vacuum[0]["potential"]) - VOLTS / 10.0).abs() < 1e-6);
    sandbox.fails("info ion.pqr --medium vacuum --salt 0.1", 2, "a vacuum has no salt");
    sandbox.fails("info ion.pqr --model 2d", 1, "any model but 3d");

    sandbox.run("render ion.pqr --salt 0.5 -o ion.svg");
    assert!(sandbox.text("ion.svg").contains("In water with 0.5 M salt"));
    let [saved, given] = ["ion.svg", "ion.pqr --salt 0.5"]
        .map(|input| sandbox.json(&format!("probe {input} --at 6,0,0")));
    assert_eq!(saved, given);
}

#[test]
fn other_files_take_radii_from_their_elements_or_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("ion.xyz", "1\n\nCl 0 0 0 -1\n");
    assert_eq!(sandbox.json("info ion.xyz")["medium"], "vacuum");
    let energy = number(&sandbox.json("info ion.xyz --salt 0 --energy")["reaction_energy"]);
    let born = VOLTS * 1.602_176_634e-19 * (1.0 / 78.54 - 0.5) / (2.0 * 1.75);
    assert!((energy / born - 1.0).abs() < 3e-3);
    sandbox.fails("info dipole-3d --medium water", 1, "radii");
    sandbox.fails("info ion.xyz --salt 9", 1, "from 0 to 5");
    sandbox.fails("gauss ion.xyz --medium water --sphere 0,0,0,5", 1, "vacuum");
}

#[test]
fn points_atoms_and_bonds_are_probed() {
    let sandbox = Sandbox::new();
    sandbox.write("pair.pqr", PAIR);
    sandbox.write("points.csv", "x,y,z\n0,0,0\n0,3,4\n");
    sandbox.run("probe pair.pqr --medium vacuum --points points.csv -o field.csv");
    let at_points = rows(&sandbox.text("field.csv"));
    assert!(at_points[0][3..].iter().all(|value| value.is_nan()));
    assert_eq!(
        at_points[1][6],
        sandbox.json("probe pair.pqr --medium vacuum --at 0,3,4")[0]["potential"]
    );
    sandbox.run("probe pair.pqr --medium vacuum --atoms -o atoms.csv");
    let (at_atoms, field) = (rows(&sandbox.text("atoms.csv")), VOLTS * 0.5e10 / 1.44);
    assert!((at_atoms[0][3] / field - 1.0).abs() < 1e-6);
    let bond = sandbox.json("probe pair.pqr --medium vacuum --bond 2,1");
    assert!((number(&bond[0]["projection"]) / field + 1.0).abs() < 1e-6);
    sandbox.fails("probe pair.pqr --bond 1,3", 1, "no atom 3");
    sandbox.fails("probe pair.pqr --points points.csv", 2, "--output");
}

#[test]
fn a_grid_has_each_formats_units_and_order() {
    let sandbox = Sandbox::new();
    sandbox.write("pair.pqr", PAIR);
    for (name, header_lines, unit) in [("v.dx", 8, 0.025_692_58), ("v.cube", 8, 27.211_386)] {
        let grid = sandbox.json(&format!("grid pair.pqr --medium vacuum --step 2 -o {name}"));
        let [rows, layers] = [1, 2].map(|axis| number(&grid["counts"][axis]) as usize);
        let text = sandbox.text(name);
        let words = text.lines().skip(header_lines).flat_map(str::split_whitespace);
        let values: Vec<f64> = words.map_while(|word| word.parse().ok()).collect();
        assert_eq!(values.len(), number(&grid["counts"][0]) as usize * rows * layers);
        assert!(values.iter().all(|value| value.is_finite()));
        let at = [0, 1, 2]
            .map(|axis| (number(&grid["origin"][axis]) + 2.0 * (axis + 1) as f64).to_string());
        let probed = sandbox.json(&format!("probe pair.pqr --medium vacuum --at {}", at.join(",")));
        let value = values[(rows + 2) * layers + 3] * unit;
        assert!((value / number(&probed[0]["potential"]) - 1.0).abs() < 1e-5, "{name}");
    }
    sandbox.fails("grid pair.pqr --step 0.001 -o v.vti", 1, "limit");
}

#[test]
fn a_grid_opens_again_alone_or_round_its_molecule() {
    let sandbox = Sandbox::new();
    sandbox.write("ion.pqr", ION);
    let volts = |input: &str| {
        number(&sandbox.json(&format!("probe {input} --at 10.2,1.1,-0.7"))[0]["potential"])
    };
    let solved = volts("ion.pqr --temperature 350");
    for name in ["v.dx", "v.cube"] {
        sandbox.run(&format!("grid ion.pqr --temperature 350 --step 1 -o {name}"));
        for input in [name.into(), format!("ion.pqr --potential {name}")] {
            assert!((volts(&input) / solved - 1.0).abs() < 2e-3, "{input}");
        }
    }
    assert!((volts("v.cube --potential-unit V") * 27.211 / solved - 1.0).abs() < 2e-3);
    assert!(sandbox.json("probe v.dx --at 99,0,0")[0]["potential"].is_null());
    let outside = sandbox.run("probe v.dx --at 99,0,0").stdout;
    assert!(String::from_utf8_lossy(&outside).contains("outside the grid"));
    sandbox.run("render ion.pqr --potential v.dx --size 200x150 -o ion.png");
    assert_eq!(volts("ion.png"), volts("ion.pqr --potential v.dx"));
    sandbox.fails("info v.dx --salt 1", 2, "the potential is given");
    sandbox.fails("info dipole-3d --potential v.dx", 1, "grid");
    sandbox.fails("probe v.cube --atoms -o atoms.csv", 1, "own field");
}

#[test]
fn a_residues_lines_go_to_each_viewer() {
    let sandbox = Sandbox::new();
    sandbox.write("ions.pqr", format!("{ION}{}", ION.replace("7       0.000", "8      12.000")));
    for (name, line, cone) in [
        ("l.py", "line ", "cone "),
        ("l.bild", ".move ", ".cone "),
        ("l.tcl", "graphics top line {", "graphics top cone "),
    ] {
        sandbox.run(&format!("trace ions.pqr --residue A:8 --lines 10 -o {name}"));
        let text = sandbox.text(name);
        assert_eq!(text.lines().filter(|it| it.starts_with(cone)).count(), 10, "{text}");
        let first = text.lines().find_map(|it| it.strip_prefix(line)).unwrap();
        let start: Vec<f64> =
            first.split([' ', '}']).take(3).map(|it| it.parse().unwrap()).collect();
        assert!(((start[0] - 12.0).hypot(start[1]).hypot(start[2]) - 3.0).abs() < 0.02);
    }
    sandbox.fails("trace ions.pqr --residue 9 -o l.py", 1, "no residue matches");
}

#[test]
fn a_structure_without_charges_is_refused_with_the_command_to_run() {
    let sandbox = Sandbox::new();
    sandbox.fails("info 1brs.cif", 1, "`pdb2pqr --ff=AMBER --keep-chain 1brs.cif 1brs.pqr`");
    sandbox.fails("info $x;.pdb.gz", 1, "protein.pdb protein.pqr");
}
