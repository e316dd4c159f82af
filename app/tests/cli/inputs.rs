//! The flags that say how to read an input.

use crate::sandbox::Sandbox;

#[test]
fn the_unit_flags_serve_an_input_that_states_none() {
    let sandbox = Sandbox::new();
    sandbox.write("bare.csv", "x,y,q\n0,0,1\n");
    sandbox.write("stated.csv", "x (cm),y (cm),q (uC)\n0,0,1\n");
    let probe = |input: &str| sandbox.json(&format!("probe {input} --at 1,0"));
    let stated = probe("stated.csv");
    assert!((stated[0]["potential"].as_f64().unwrap() - 898_755.18).abs() < 0.1);
    assert_eq!(probe("bare.csv --length-unit cm --charge-unit uC"), stated);
    assert_eq!(probe("stated.csv --length-unit centimetres"), stated);
    sandbox.fails("info stated.csv --length-unit mm", 1, "its lengths are in cm, not mm");
    sandbox.fails("stated.csv --charge-unit e", 1, "its charges are in µC, not e");
    sandbox.fails("info bare.csv --length-unit ft", 2, "use one of km, m, cm");
}
