//! STL, binary and ASCII. Normals are ignored, since the mesh works out its own inside.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use compute::scene::geometry::{MAX_TRIANGLES, MeshError};
use compute::scene::{
    BoundaryCondition, Conductor, Geometry, LengthUnit, Mesh, Model, Scene, Solid,
};
use glam::DVec3;

use super::opened::Opened;
use crate::document::Document;
use crate::stated_units::StatedUnits;

/// Several times what the largest mesh takes as text.
pub const MAX_BYTES: u64 = 32 << 20;
const HEADER_BYTES: usize = 84;
const RECORD_BYTES: usize = 50;
const VOLTS: f64 = 1.0;

/// A scene of one conductor.
pub fn read(bytes: &[u8], name: &Path, given: StatedUnits) -> Result<Opened> {
    let geometry = Geometry::Mesh { mesh: Arc::new(mesh(bytes, &file_name(name))?), scale: 1.0 };
    let millimetres = StatedUnits { length: Some(LengthUnit::Millimetre), charge: None };
    let mut scene =
        Scene { units: given.or(millimetres).into(), ..Scene::new(Model::ThreeD, Vec::new()) };
    let solid = Solid::new(geometry, DVec3::ZERO);
    scene.bodies.conductors.push(Conductor { solid, boundary: BoundaryCondition::Fixed(VOLTS) });
    scene.validate()?;
    let guess =
        "an STL file states no unit, so it was read in millimetres; --length-unit gives another";
    let warnings = given.length.is_none().then(|| guess.into()).into_iter().collect();
    Ok(Opened { warnings, ..Opened::new(Document::new(scene)) })
}

/// Without its folders, which would go into every figure.
pub fn file_name(path: &Path) -> String {
    path.file_name().map_or("mesh.stl".into(), |name| name.to_string_lossy().into_owned())
}

pub fn mesh(bytes: &[u8], name: &str) -> Result<Mesh> {
    // Many binary files begin with "solid" too, but their count of triangles holds a zero byte.
    let is_text = !bytes.iter().take(HEADER_BYTES).any(|byte| *byte == 0);
    let triangles = if is_text { ascii(bytes)? } else { binary(bytes)? };
    Ok(Mesh::new(name, &triangles)?)
}

fn binary(bytes: &[u8]) -> Result<Vec<[DVec3; 3]>> {
    let (header, body) =
        bytes.split_at_checked(HEADER_BYTES).context("it is too short for an STL file")?;
    let stated = u32::from_le_bytes([80, 81, 82, 83].map(|k| header[k])) as usize;
    let (records, rest) = body.as_chunks::<RECORD_BYTES>();
    // Programs that write as they go leave the count at zero.
    let count = if stated == 0 && rest.is_empty() { records.len() } else { stated };
    let (records, padding) = records.split_at_checked(count).with_context(|| {
        format!(
            "it is cut short, or not an STL file: it holds {} of {count} triangles",
            records.len()
        )
    })?;
    ensure!(
        padding.len() <= 1 && count > 0
            || padding.as_flattened().iter().all(|byte| matches!(byte, 0 | b' ')),
        "it is damaged, or not an STL file: more follows its {count} triangles"
    );
    ensure!(count <= MAX_TRIANGLES, MeshError::TooLarge);
    let mut digits = ryu::Buffer::new();
    let triangle = |record: &[u8; RECORD_BYTES]| {
        // The shortest decimal is the number that was drawn: 0.1, and not 0.10000000149.
        let mut number = |k: usize| {
            let single = f32::from_le_bytes(record.as_chunks().0[k]);
            digits.format(single).parse().unwrap_or(f64::NAN)
        };
        [3, 6, 9].map(|first| DVec3::new(number(first), number(first + 1), number(first + 2)))
    };
    Ok(records.iter().map(triangle).collect())
}

/// Only what lies between `outer loop` and `endloop` is read, so a solid's name may be anything.
fn ascii(bytes: &[u8]) -> Result<Vec<[DVec3; 3]>> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let is = |word: &[u8], keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
    let mut words = bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let mut last = words.next().unwrap_or_default();
    ensure!(last.get(..5).is_some_and(|start| is(start, "solid")), "it is not an STL file");
    let (mut triangles, mut is_ended) = (Vec::new(), false);
    while let Some(word) = words.next() {
        if is(last, "outer") && is(word, "loop") {
            ensure!(triangles.len() < MAX_TRIANGLES, MeshError::TooLarge);
            let mut corners = [[0.0; 3]; 3];
            let mut expect = |what: &str, read: &mut dyn FnMut(&[u8]) -> bool| match words.next() {
                None => bail!("it is cut short, within triangle {}", triangles.len() + 1),
                Some(word) if read(word) => Ok(()),
                Some(word) => {
                    let before = &bytes[..word.as_ptr().addr() - bytes.as_ptr().addr()];
                    bail!("line {}: expected {what}", before.split(|byte| *byte == b'\n').count())
                }
            };
            for corner in &mut corners {
                expect("`vertex`", &mut |word| is(word, "vertex"))?;
                for value in corner {
                    expect("a number", &mut |word| number(word).map(|it| *value = it).is_some())?;
                }
            }
            expect("`endloop` after three vertices", &mut |word| {
                is(word, "endloop") || is(word, "end")
            })?;
            triangles.push(corners.map(DVec3::from));
            is_ended = false;
        } else if is(word, "solid") || is(word, "facet") && is(last, "endfacet") {
            is_ended = is(last, "end");
        } else {
            is_ended |= word.get(..8).is_some_and(|start| is(start, "endsolid"));
        }
        last = word;
    }
    ensure!(is_ended, "it is cut short: its last solid has no `endsolid`");
    Ok(triangles)
}

/// Some programs write their locale's decimal comma, or Fortran's exponent.
fn number(word: &[u8]) -> Option<f64> {
    let text = str::from_utf8(word).ok()?;
    text.parse().or_else(|_| text.replace(',', ".").replace(['d', 'D'], "e").parse()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::ObjectId;
    use crate::{clipboard, import};

    /// Two of its faces are inside out.
    const TETRAHEDRON: [[[f32; 3]; 3]; 4] = {
        let [o, x, y, z] = [[0.0, -0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
        [[o, x, y], [o, z, y], [o, z, x], [x, y, z]]
    };

    fn as_binary(header: &str, count: u32) -> Vec<u8> {
        let record = |corners: &[[f32; 3]; 3]| {
            let numbers = [f32::NAN; 3].into_iter().chain(corners.concat());
            numbers.flat_map(f32::to_le_bytes).chain([31, 124])
        };
        let start = format!("{header:80}").into_bytes().into_iter().chain(count.to_le_bytes());
        start.chain(TETRAHEDRON.iter().flat_map(record)).collect()
    }

    fn as_text() -> String {
        let facet = |corners: [[f32; 3]; 3]| {
            let corners = corners.map(|[x, y, z]| format!("   vertex {x:.6e} {y} {z}\n")).concat();
            format!(" facet normal -nan 0 0\n  outer loop\n{corners}  endloop\n endfacet\n")
        };
        format!(
            "solid vertex facet é\n{}endsolid vertex facet é\n",
            TETRAHEDRON.map(facet).concat()
        )
    }

    #[test]
    fn every_way_of_writing_it_gives_the_same_mesh() {
        let (text, expected) = (as_text(), mesh(&as_binary("", 4), "").unwrap());
        assert!((expected.volume() - 0.1).abs() < 1e-15);
        for bytes in [
            as_binary("solid part", 4),
            as_binary("", 0),
            [as_binary("", 4), vec![0; 228]].concat(),
            text.clone().into(),
            format!("\u{feff}{}", text.to_uppercase().replace('\n', "\r\n")).into(),
            text.replace('.', ",").replace('\n', "\r").into(),
            text.replacen("endfacet\n", "endfacet\nendsolid\nsolid 2\n", 1).into(),
        ] {
            assert_eq!(mesh(&bytes, "").unwrap(), expected);
        }
    }

    #[test]
    fn a_damaged_file_is_refused() {
        let (text, refusal) = (as_text(), |bytes: &[u8]| mesh(bytes, "").unwrap_err().to_string());
        assert!(refusal(&as_binary("", 5)).contains("4 of 5"));
        assert!(refusal(&as_binary("", 2)).contains("more follows"));
        assert!(refusal(&as_binary("", 3)).contains("is open"));
        assert!(refusal(&text.as_bytes()[..text.find("endsolid").unwrap()]).contains("cut short"));
        assert!(refusal(text.replacen(" 2 ", " two ", 1).as_bytes()).starts_with("line 6"));
        assert!(refusal(b"x,y,z,q\n").contains("not an STL"));
    }

    #[test]
    fn a_scene_that_names_a_file_is_saved_and_copied_whole() {
        let (here, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (scene, stl) = (here.path().join("scene.toml"), here.path().join("tip.stl"));
        let text = "[[conductor]] # the tip\nshape = 'mesh'\nfile = 'tip.stl'\n\
            [[step]]\n[[step.dielectric]]\n[[step.dielectric.cut]]\nshape = 'mesh'\nfile = 'tip.stl'\n";
        std::fs::write(&scene, text).unwrap();
        assert!(format!("{:#}", import::open(&scene).unwrap_err()).contains("mesh tip.stl"));
        std::fs::write(&stl, as_text()).unwrap();
        let document = import::open(&scene).unwrap().document;
        assert_eq!(document.meshes()[0].triangles().len(), 4);

        let saved = elsewhere.path().join("scene.toml");
        document.save(&saved).unwrap();
        let text = std::fs::read_to_string(&saved).unwrap();
        assert!(text.contains("# the tip") && text.matches("vertices").count() == 1, "{text}");
        assert_eq!(import::open(&saved).unwrap().document, document);
        let copied = clipboard::write(&document, &Vec::from_iter(ObjectId::all_from(&document, 0)));
        assert_eq!(clipboard::read(&copied.unwrap()).unwrap().document.scene, document.scene);

        std::fs::write(elsewhere.path().join("tip.stl"), as_text().replace(" 3\n", " 4\n"))
            .unwrap();
        let reopened = import::open(&saved).unwrap();
        assert!(reopened.document == document && reopened.warnings[0].contains("differs"));

        let alone = import::open(&stl).unwrap().document;
        assert_eq!(
            (alone.meshes(), alone.scene.units.length),
            (document.meshes(), LengthUnit::Millimetre)
        );
    }
}
