//! Pictures in space, and their files.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn a_glb_names_its_surfaces_and_their_vertices_lie_on_their_levels() {
    let sandbox = Sandbox::new();
    sandbox
        .run("render dipole-3d -o a.glb --show equipotential-surfaces --levels -5,2 --cut wedge");
    let bytes = sandbox.read("a.glb");
    let word = |at: usize| bytes[at..at + 4].try_into().unwrap();
    let end = 20 + u32::from_le_bytes(word(12)) as usize;
    let gltf: Value = serde_json::from_slice(&bytes[20..end]).unwrap();
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    for level in [-5.0, 2.0] {
        let name = format!("equipotential {level} V");
        let node = gltf["nodes"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        let attributes = &gltf["meshes"][index(&node["mesh"])]["primitives"][0]["attributes"];
        let accessor = &gltf["accessors"][index(&attributes["POSITION"])];
        let first =
            end + 8 + index(&gltf["bufferViews"][index(&accessor["bufferView"])]["byteOffset"]);
        assert!(index(&accessor["count"]) > 300);
        for vertex in 0..index(&accessor["count"]) {
            let [x, y, z] = [0, 4, 8].map(|k| f32::from_le_bytes(word(first + 12 * vertex + k)));
            let volts =
                8.987_552 * (1.0 / (x + 1.0).hypot(y.hypot(z)) - 1.0 / (x - 1.0).hypot(y.hypot(z)));
            assert!((volts / level - 1.0).abs() < 0.005, "{volts} V at {x}, {y}, {z}");
        }
    }
}

#[test]
fn given_seeds_are_traced_both_ways() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds.csv", "x,y,z\n0,0.5,0.2\n0,1,0\n");
    assert_eq!(sandbox.json("trace dipole-3d --seeds seeds.csv --both-ways -o a.npz")["lines"], 4);
    sandbox.run("render dipole-3d --seeds seeds.csv --both-ways --size 120x90 -o a.png");
    assert_eq!(sandbox.json("trace a.png -o a.npz")["lines"], 4);
}

#[test]
fn bad_settings_are_named_and_write_nothing() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("render dipole -o a.png --show equipotential-surfaces", "--model 3d"),
        ("render dipole-3d -o a.png --from above", "such as top"),
        ("render dipole-3d -o a.png --reach 100", "between"),
        ("render dipole-3d -o a.gltf", ".glb"),
        ("trace dipole-3d -o a.npz --clip 0,0,0,2", ".vtp"),
        ("trace dipole-3d -o a.vtp --clip 0,0,0,-2", "above zero"),
    ] {
        sandbox.fails(arguments, 2, cause);
    }
    assert!(sandbox.files().is_empty());
    sandbox.write("rake.toml", "[[lines.rake]]\nradius = 0");
    sandbox.fails("render rake.toml -o a.png", 1, "rake 1");
}
