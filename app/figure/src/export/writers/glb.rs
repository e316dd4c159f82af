//! Binary glTF 2.0: a node, a mesh and a material for each mesh.

use std::io::Write;

use anyhow::{Context, Result};
use compute::scene::Extent;
use glam::{DVec3, Vec3};
use serde_json::{Value, json};
use shaders::lit::{Material, Mesh, Rgba};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const UNLIT: &str = "KHR_materials_unlit";
/// Further from the origin than this many of its own radii, a scene would lose its detail in f32.
const MAX_OFFSET: f64 = 100.0;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    /// Returns the index of its accessor.
    fn add(&mut self, words: &[u32], kind: &str, component: u32) -> usize {
        let target = if component == FLOAT { ARRAY_BUFFER } else { ELEMENT_ARRAY_BUFFER };
        let (index, offset, length) = (self.views.len(), self.bytes.len(), size_of_val(words));
        let count = words.len() / kind[3..].parse().unwrap_or(1);
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self.views.push(
            json!({ "buffer": 0, "byteOffset": offset, "byteLength": length, "target": target }),
        );
        self.accessors.push(json!({ "bufferView": index, "componentType": component, "count": count, "type": kind }));
        index
    }
}

/// Meshes with no triangles are left out.
pub fn write(out: &mut impl Write, meshes: &[&Mesh], title: &str) -> Result<()> {
    let meshes: Vec<_> = meshes.iter().filter(|mesh| !mesh.triangles.is_empty()).collect();
    let extent = Extent::of(meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| vertex.at));
    let is_far = extent.centre().length() > MAX_OFFSET * extent.radius();
    let origin = if is_far { extent.centre() } else { DVec3::ZERO };
    anyhow::ensure!(!meshes.is_empty(), "the picture is empty");
    anyhow::ensure!(
        (1e-30..1e30).contains(&extent.radius()),
        "the scene's size is beyond what glTF holds; use other units"
    );

    let (mut buffer, mut nodes, mut parts, mut materials) =
        (Buffer::default(), Vec::new(), Vec::new(), Vec::new());
    for (index, mesh) in meshes.into_iter().enumerate() {
        let each = || mesh.vertices.iter();
        let positions: Vec<Vec3> = each().map(|vertex| (vertex.at - origin).as_vec3()).collect();
        let normals: Vec<Vec3> = each().map(|vertex| vertex.normal.normalize_or(Vec3::Y)).collect();
        let position = buffer.add(bytemuck::cast_slice(&positions), "VEC3", FLOAT);
        buffer.accessors[position]["min"] = json!(positions.iter().copied().reduce(Vec3::min));
        buffer.accessors[position]["max"] = json!(positions.iter().copied().reduce(Vec3::max));
        let normal = buffer.add(bytemuck::cast_slice(&normals), "VEC3", FLOAT);
        let mut attributes = json!({ "POSITION": position, "NORMAL": normal });
        // Every viewer shows a material's colour, and most also those of vertices.
        let mut base = linear(mesh.vertices[0].colour, mesh.material);
        if each().any(|vertex| vertex.colour != mesh.vertices[0].colour) {
            let colours: Vec<[f32; 4]> =
                each().map(|vertex| linear(vertex.colour, mesh.material)).collect();
            (attributes["COLOR_0"], base) =
                (buffer.add(bytemuck::cast_slice(&colours), "VEC4", FLOAT).into(), [1.0; 4]);
        }
        let indices = buffer.add(mesh.triangles.as_flattened(), "SCALAR", UNSIGNED_INT);
        materials.push(json!({
            "name": mesh.name,
            "pbrMetallicRoughness": { "baseColorFactor": base, "metallicFactor": 0.0, "roughnessFactor": 0.45 },
            "alphaMode": if each().all(|vertex| vertex.colour[3] == 255) { "OPAQUE" } else { "BLEND" },
            "doubleSided": !mesh.is_one_sided,
            "extensions": if mesh.material == Material::Unlit { json!({ UNLIT: {} }) } else { json!({}) },
        }));
        let primitive = json!({ "attributes": attributes, "indices": indices, "material": index });
        parts.push(json!({ "name": mesh.name, "primitives": [primitive] }));
        nodes.push(json!({ "name": mesh.name, "mesh": index }));
        if is_far {
            nodes[index]["translation"] = json!(origin);
        }
    }
    let mut text = serde_json::to_vec(&json!({
        "asset": { "version": "2.0", "generator": "Fluxline" },
        "extensionsUsed": [UNLIT],
        "scene": 0,
        "scenes": [{ "name": title, "nodes": Vec::from_iter(0..nodes.len()) }],
        "nodes": nodes,
        "meshes": parts,
        "materials": materials,
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "byteLength": buffer.bytes.len() }],
    }))?;
    text.resize(text.len().next_multiple_of(4), b' ');
    let total =
        u32::try_from(28 + text.len() + buffer.bytes.len()).context("the mesh is over 4 GiB")?;
    out.write_all(&[*b"glTF", 2u32.to_le_bytes(), total.to_le_bytes()].concat())?;
    for (kind, chunk) in [(b"JSON", &text), (b"BIN\0", &buffer.bytes)] {
        out.write_all(&[(chunk.len() as u32).to_le_bytes(), *kind].concat())?;
        out.write_all(chunk)?;
    }
    Ok(())
}

/// Other programs don't make glass more opaque at a slant, so it gets about its mean opacity.
fn linear(colour: Rgba, material: Material) -> [f32; 4] {
    let [r, g, b, a] = colour.map(|channel| f32::from(channel) / 255.0);
    let decoded =
        |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
    let opacity = if material == Material::Glass { 1.0 - (1.0 - a) * (1.0 - a) } else { a };
    [decoded(r), decoded(g), decoded(b), opacity]
}
