//! The 3D picture as a file of meshes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use compute::run::{Request, Seeds};
use document::view::Orbit;
use document::{Document, output};
use shaders::lit::{Mesh, Primitives, TubeKind};

use super::exporter::Exporter;
use super::lit::Lit;
use super::options::Options;
use super::writers::glb;
use crate::canvas::View;
use crate::layers::{compose, space};
use crate::render::{RenderSettings, has_impostors};

/// More would make a file that other programs can hardly open.
const MAX_LINES: usize = 3000;
const MAX_CHARGES: usize = 30_000;

impl Exporter<'_> {
    /// Writes what an orbit view of the document shows as binary glTF, and returns warnings.
    pub fn save_meshes(
        &mut self,
        path: &Path,
        document: &Document,
        request: &Request,
        options: &Options,
    ) -> Result<Vec<String>> {
        let (mut request, mut batches, canvas) = (request.clone(), Vec::new(), options.canvas());
        if !document.layers.lines {
            request.seeds = Seeds::given([]);
        }
        let mut camera = document.camera_for(canvas);
        camera.orbit.get_or_insert_with(Orbit::default);
        let (view, mut kept) = (View::new(camera, canvas), 0);
        output::write(path, |out| {
            let traced = self.each_batch(&request, |_, batch| {
                if let Some(batch) = batch.filter(|batch| batch.range().start < MAX_LINES) {
                    batches.push(batch.detached_prefix(MAX_LINES - batch.range().start));
                    kept += batch.range().len().min(MAX_LINES - batch.range().start);
                }
            })?;
            if traced.seeds > MAX_LINES {
                self.warnings.push(format!(
                    "the file holds a fair sample of {kept} of the {} lines",
                    traced.seeds
                ));
            }
            let (settings, mut list) = (
                RenderSettings::new(view, 1.0, document.style),
                compose::scene_layers(document, &view),
            );
            let lit =
                Lit::new(document, &settings, Some((&traced.field, &batches)), true, &mut list);
            let mut all = Primitives::default();
            lit.iter()
                .flat_map(|lit| &lit.solids.0)
                .for_each(|part| all.append(Primitives::clone(part)));
            match document.scene.charges.len() {
                _ if !has_impostors(document) => {}
                ..=MAX_CHARGES => all.balls.extend(space::many_charges(document, &view)),
                _ => self
                    .warnings
                    .push(format!("the file holds no charges, since there are over {MAX_CHARGES}")),
            }
            let round = tessellated(&all);
            let meshes: Vec<&Mesh> = all.meshes.iter().map(|mesh| &**mesh).chain(&round).collect();
            glb::write(out, &meshes, &document.title)
        })?;
        Ok(std::mem::take(&mut self.warnings))
    }
}

/// A mesh for each kind of thing, and for each colour of ball.
fn tessellated(all: &Primitives) -> Vec<Mesh> {
    let mut meshes = BTreeMap::<_, Mesh>::new();
    let mut add =
        |name: &'static str, colour, mesh| meshes.entry((name, colour)).or_default().append(mesh);
    let (ball_sides, tube_sides) =
        (if all.balls.len() > 500 { 10 } else { 32 }, if all.tubes.len() > 500 { 5 } else { 8 });
    for ball in all.balls.iter().filter(|ball| ball.colour[3] != 0) {
        add("charges", Some(ball.colour), ball.mesh(ball_sides));
    }
    for tube in &all.tubes {
        match tube.kind {
            TubeKind::FieldLine => add("field lines", None, tube.mesh(tube_sides)),
            TubeKind::Stroke => add("curves", None, tube.mesh(4)),
            TubeKind::Solid => add("rods", tube.points.first().map(|it| it.1), tube.mesh(12)),
        }
    }
    all.cones.iter().for_each(|cone| add("arrowheads", None, cone.mesh(12)));
    meshes.into_iter().map(|((name, _), mesh)| Mesh { name: name.into(), ..mesh }).collect()
}
