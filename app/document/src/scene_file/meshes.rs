//! The `[[mesh]]` tables, in which a saved scene keeps a copy of each mesh that it uses.
//!
//! A body's table names its mesh by `file`, and by the `copy` if there is one. It is read with a
//! placeholder that carries those names, and [`attach`] then puts the mesh in its place. So a mesh
//! is stored and checked once, however many bodies and steps use it.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use compute::scene::geometry::MAX_TRIANGLES;
use compute::scene::{Geometry, Mesh, Solid};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::limits::check_triangle_count;

/// Between the two names in a placeholder's. No path holds it.
const SEPARATOR: char = '\0';

/// Gives the mesh in the file that a scene names.
pub(crate) type ReadMesh<'a> = &'a dyn Fn(&str) -> Result<Mesh>;

/// Numbers are text, three to a line, which is read many times faster than TOML's arrays.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MeshTable {
    file: String,
    copy: String,
    vertices: String,
    triangles: String,
}

impl MeshTable {
    fn of(mesh: &Mesh) -> Self {
        let vertices =
            mesh.vertices().iter().map(|at| format!("{:?} {:?} {:?}\n", at.x, at.y, at.z));
        Self {
            file: mesh.name().into(),
            copy: copy_name(mesh),
            vertices: vertices.collect(),
            triangles: mesh.triangles().iter().map(|[a, b, c]| format!("{a} {b} {c}\n")).collect(),
        }
    }

    fn read(&self) -> Result<Mesh> {
        let vertices = triples::<f64>(&self.vertices).context("its `vertices` are damaged")?;
        let triangles = triples::<usize>(&self.triangles).context("its `triangles` are damaged")?;
        let is_known = triangles.as_flattened().iter().all(|index| *index < vertices.len());
        ensure!(is_known, "a triangle names a vertex that is not there");
        let corners = triangles.iter().map(|triangle| triangle.map(|k| DVec3::from(vertices[k])));
        Ok(Mesh::new(&self.file, &corners.collect::<Vec<_>>())?)
    }
}

/// It stops just past the most that a mesh may have.
fn triples<T: FromStr + Copy>(text: &str) -> Option<Vec<[T; 3]>> {
    let words = text.split_ascii_whitespace().take(9 * MAX_TRIANGLES + 3);
    let numbers: Vec<T> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (triples, rest) = numbers.as_chunks();
    rest.is_empty().then(|| triples.to_vec())
}

pub(super) fn copy_name(mesh: &Mesh) -> String {
    format!("{:016x}", mesh.digest())
}

pub(super) fn placeholder(file: &str, copy: &str) -> Arc<Mesh> {
    let [o, x, y, z] = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    let mesh = Mesh::new(
        &format!("{copy}{SEPARATOR}{file}"),
        &[[o, x, y], [o, y, z], [o, z, x], [x, y, z]],
    );
    Arc::new(mesh.expect("a tetrahedron is closed"))
}

impl Document {
    /// The different meshes of its bodies and their cuts, in every step.
    pub fn meshes(&self) -> Vec<&Arc<Mesh>> {
        let documents = [self].into_iter().chain(self.steps.iter().map(|step| &step.document));
        let solids = documents.flat_map(|document| document.scene.bodies.solids());
        let mut meshes = BTreeMap::new();
        for solid in solids.flat_map(|(_, solid)| solid.cuts.iter().chain([solid])) {
            if let Geometry::Mesh { mesh, .. } = &solid.geometry {
                meshes.insert((mesh.name(), mesh.digest()), mesh);
            }
        }
        meshes.into_values().collect()
    }
}

pub(super) fn tables(document: &Document) -> Option<Vec<MeshTable>> {
    let tables: Vec<_> = document.meshes().into_iter().map(|mesh| MeshTable::of(mesh)).collect();
    (!tables.is_empty()).then_some(tables)
}

/// Gives each body its mesh: the copy that it names, or else what its file holds.
pub(super) fn load(document: &mut Document, tables: &[MeshTable], read: ReadMesh) -> Result<()> {
    let mut triangles = 0;
    attach(document, |file, copy| {
        let mesh = match tables.iter().find(|table| table.file == file && table.copy == copy) {
            Some(table) => {
                table.read().with_context(|| format!("cannot read the scene's copy of {file}"))?
            }
            None => read(file).with_context(|| format!("cannot read the mesh {file}"))?,
        };
        triangles += mesh.triangles().len();
        check_triangle_count(triangles).map(|()| Arc::new(mesh))
    })
}

/// For a scene that is not a file of its own, and so has no folder.
pub(crate) fn no_files(_: &str) -> Result<Mesh> {
    bail!("the scene holds no copy of it, and only a scene file can name other files")
}

/// Replaces each placeholder with what `find` gives for its file and its copy.
pub(super) fn attach(
    document: &mut Document,
    mut find: impl FnMut(&str, &str) -> Result<Arc<Mesh>>,
) -> Result<()> {
    let mut found: BTreeMap<String, Arc<Mesh>> = BTreeMap::new();
    let mut replace = |solid: &mut Solid| {
        if let Geometry::Mesh { mesh, .. } = &mut solid.geometry
            && let Some((copy, file)) = mesh.name().split_once(SEPARATOR)
        {
            if !found.contains_key(mesh.name()) {
                found.insert(mesh.name().into(), find(file, copy)?);
            }
            *mesh = found[mesh.name()].clone();
        }
        anyhow::Ok(())
    };
    let steps = document.steps.iter_mut().map(|step| &mut step.document.scene);
    for scene in [&mut document.scene].into_iter().chain(steps) {
        for solid in scene.bodies.solids_mut() {
            solid.cuts.iter_mut().try_for_each(&mut replace)?;
            replace(solid)?;
        }
    }
    Ok(())
}
