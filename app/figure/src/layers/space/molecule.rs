//! A molecule's surface, coloured by the potential on it.

use std::sync::Arc;

use compute::field::Field;
use compute::scene::Lattice;
use compute::solvent::{GridField, MolecularSurface, SurfaceVertex};
use document::Document;
use glam::DVec3;
use rayon::prelude::*;
use shaders::lit::{Material, Mesh, Outline, Vertex};

use super::sticks;
use crate::canvas::{Colour, RampUse, Ramps};
use crate::layers::annotations::colour_bar::Extremes;
use crate::layers::annotations::colour_scale::ColourScale;
use crate::layers::context::{DrawContext, has_molecular_surface, has_sticks};
use crate::layers::region::{Cutaway, Face};

/// Over sticks: that at zero potential, and what full colour adds.
const CLEAR_OPACITY: [f32; 2] = [0.14, 0.3];
/// How much darker it is at the bottom of a deep pocket.
const POCKET_SHADE: f32 = 0.42;
const CUT_FACE: Colour = Colour::hex(0x8b909a);
/// Where a given potential does not reach.
const UNKNOWN: Colour = Colour::hex(0x9a9a9a);

#[derive(Default)]
pub struct Molecule {
    pub meshes: Vec<Arc<Mesh>>,
    /// With the least and the greatest potential on the surface.
    pub scale: Option<(ColourScale, Extremes)>,
}

impl Molecule {
    pub fn new(ctx: &DrawContext, document: &Document, field: &Field) -> Self {
        let grid = field.grid_field().filter(|_| has_molecular_surface(ctx.scene, ctx.layers));
        let Some((grid, surface)) = grid.zip(grid.and_then(GridField::surface)) else {
            return Self::default();
        };
        let (net, extent, theme) = (surface.mesh(), grid.extent(), ctx.style.theme);
        let potential = |it: &SurfaceVertex| match it.at.clamp(extent.min, extent.max) == it.at {
            true => grid.at(it.at).potential as f32,
            false => f32::NAN,
        };
        let potentials: Vec<f32> = net.vertices.par_iter().map(potential).collect();
        let some = potentials.iter().step_by(potentials.len() / 4000 + 1).copied();
        let scale = ColourScale::of_potential(&Ramps::of(theme).molecule, ctx.scene, theme, some)
            .map(|scale| scale.chosen(&ctx.layers.colours, theme, RampUse::Map));

        let (is_small, site) = (has_sticks(ctx.scene), sticks::site(document));
        let is_clear = |at: DVec3| {
            let is_on_site =
                || surface.nearest_atom(at).is_some_and(|it| site.binary_search(&it).is_ok());
            is_small || !site.is_empty() && is_on_site()
        };
        let vertex = |(it, potential): (&SurfaceVertex, &f32)| {
            let own =
                scale.filter(|_| !potential.is_nan()).map_or(UNKNOWN, |it| it.colour(*potential));
            let colour = match is_clear(it.at) {
                true => {
                    let paleness = f32::from(own.0.into_iter().fold(u8::MAX, u8::min)) / 255.0;
                    own.mul_alpha(CLEAR_OPACITY[0] + CLEAR_OPACITY[1] * (1.0 - paleness))
                }
                false => own.mix(Colour::BLACK, POCKET_SHADE * (1.0 - it.openness)),
            };
            Vertex { at: it.at, normal: it.normal, colour: colour.0 }
        };
        let edge = if is_small { ctx.palette().muted } else { Colour::hex(0x2a2d36) };
        let mesh = Mesh {
            name: "molecular surface".into(),
            vertices: net.vertices.par_iter().zip(&potentials).map(vertex).collect(),
            triangles: net.triangles.clone(),
            outline: Some(Outline {
                colour: edge.mul_alpha(0.55).0,
                width: 0.7 * ctx.style.emphasis(),
            }),
            material: if is_small { Material::Glass } else { Material::Plain },
            is_one_sided: true,
            ..Mesh::default()
        };
        let cutaway = Cutaway::new(ctx);
        let mut meshes = vec![Arc::new(cutaway.of_mesh(mesh))];
        if !is_small {
            meshes.extend(cutaway.faces.iter().enumerate().map(|(index, face)| {
                Arc::new(
                    cut_face(surface, face, cutaway.tolerance)
                        .clipped(&|at| cutaway.beyond_face(index, at), false),
                )
            }));
        }
        let range = [f32::min, f32::max].map(|pick| potentials.iter().copied().fold(0.0, pick));
        Self { meshes, scale: scale.map(|scale| (scale, Extremes { range, has_edges: false })) }
    }
}

/// The part of a face's plane that is in the molecule, raised by `lift` to cover any map.
fn cut_face(surface: &MolecularSurface, face: &Face, lift: f64) -> Mesh {
    let (lattice @ Lattice { counts, .. }, axis) =
        (surface.lattice(), face.normal.abs().max_position());
    let [u, v] = [1, 2].map(|turn| (axis + turn) % 3);
    let vertex = |node: usize| {
        let mut indices = [0; 3];
        (indices[u], indices[v]) = (node % counts[u], node / counts[u]);
        let at = lattice.node(indices);
        let normal = face.normal.as_vec3();
        Vertex { at: at + face.normal * (lift - face.height(at)), normal, colour: CUT_FACE.0 }
    };
    let plane = Mesh::grid((0..counts[u] * counts[v]).map(vertex).collect(), counts[u]);
    Mesh { name: "cut".into(), ..plane }.clipped(&|at| -surface.depth(at).0, false)
}
