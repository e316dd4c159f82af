//! A solved layer as the tracers and the maps take it: in f32, with its largest charge about 1.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec3A};
use kernels::bodies::{GRADING_TERMS, HalfSpace, INTERFACE, METAL, Mirror, VOLUME};
use kernels::trace::{END_NULL, END_UNFINISHED};
use rayon::prelude::*;

use super::domain::Plane;
use super::element::LOG_RADIUS;
use super::fast::{LocalSample, PatchSource, PatchTree};
use super::layer::Layer;
use super::piece::Piece;
use super::polynomial::{Chebyshev, Polynomial};
use crate::lines::{End, SourceNumbering};
use crate::sample::Sample;
use crate::scene::SourceId;
use crate::scene::boundary::Material;

#[derive(Debug)]
pub(crate) struct LocalBodies {
    pub tree: PatchTree,
    pub numbering: SourceNumbering,
    /// The V/m in a field of 1, and the volts in a potential of 1.
    pub field_unit: f64,
    potential_unit: f64,
    /// In volts above the datum, what the tree's potential lacks.
    potential_offset: f64,
    /// Its field is in V/m.
    half_space: Option<(Plane, DVec3)>,
}

impl LocalBodies {
    pub(super) fn new(layer: &Layer) -> Self {
        let (problem, domain) = (&*layer.problem, &*layer.problem.domain);
        let numbering = SourceNumbering::new(&domain.scene);
        let end = |id| numbering.encode(End::Source(id));
        let in_space = || problem.faces().map(|face| face.volume() * face.screened_density);
        let gross = layer.elements.iter().flat_map(|it| it.nodes().map(|node| node.2));
        let unit = gross.chain(in_space()).map(f64::abs).sum::<f64>();
        let unit = if unit > 0.0 { unit.log2().ceil().exp2() } else { 1.0 };

        let surface = |index: usize| {
            let (piece, panel) = (&layer.pieces()[index], &layer.elements[index].panel);
            let mut density = layer.elements[index].density.clone();
            density.coefficients.iter_mut().for_each(|term| *term /= unit);
            let sides = [panel.front, panel.back];
            let [front, back] = sides.map(|side| domain.permittivity(side));
            let voids = [0, 1].map(|side| match sides[side] {
                Material::Metal(conductor) => Some(conductor),
                _ if panel.conductor().is_none() => {
                    layer.shield_of(panel.position.at(DVec2::ZERO)).map(|index| index as u32)
                }
                _ => panel
                    .conductor()
                    .filter(|_| piece.patch.is_shielded()[side])
                    .map(|index| index as u32),
            });
            let void_end = |side: usize| match (sides[side], voids[side]) {
                (Material::Metal(conductor), _) => end(SourceId::Conductor(conductor)),
                (_, Some(_)) => END_NULL,
                _ => END_UNFINISHED,
            };
            // A line of E ends on the dielectric that it would enter.
            let entered = |side: Material| match side {
                Material::Dielectric(index) if panel.conductor().is_none() => {
                    end(SourceId::Dielectric(index))
                }
                _ => end(panel.body),
            };
            PatchSource {
                kind: if panel.conductor().is_some() { METAL } else { INTERFACE },
                ends: [panel.back, panel.front].map(entered),
                void_ends: [0, 1].map(void_end),
                contrast: (back / front).ln(),
                voids,
                ..patch(piece, density)
            }
        };
        let indices = (0..layer.elements.len()).into_par_iter().with_min_len(64);
        let mut sources: Vec<_> = indices.map(surface).collect();
        let mut volumes: Vec<Range<usize>> = Vec::new();
        for volume in &problem.space_charges {
            let mut faces: Vec<_> =
                volume.faces.iter().filter(|it| it.screened_density != 0.0).collect();
            faces.sort_by_key(|face| match face.piece.panel().back {
                Material::Dielectric(index) => Some(index),
                _ => None,
            });
            for closed in faces.chunk_by(|a, b| a.piece.panel().back == b.piece.panel().back) {
                volumes.push(sources.len()..sources.len() + closed.len());
                sources.extend(closed.iter().map(|face| {
                    let density = Polynomial {
                        terms: [1; 2],
                        coefficients: vec![face.screened_density / unit],
                    };
                    PatchSource {
                        ends: [end(face.piece.panel().body); 2],
                        ..patch(&face.piece, density)
                    }
                }));
            }
        }
        let ground = domain.local_ground().zip(domain.scene.bodies.plane());
        let mirror = ground.map_or(bytemuck::Zeroable::zeroed(), |(plane, index)| Mirror {
            normal: plane.normal.as_vec3().into(),
            height: plane.point.dot(plane.normal) as f32,
            end: end(SourceId::Conductor(index as u32)),
        });
        let net: f64 = layer.elements.iter().map(|it| it.charge()).chain(in_space()).sum();
        let of_logarithm =
            if domain.is_two_d() && ground.is_none() { net * LOG_RADIUS.ln() } else { 0.0 };
        let local = |plane: Plane| Plane { point: domain.local(plane.point), ..plane };
        Self {
            tree: PatchTree::new(&sources, &volumes, domain.is_two_d(), mirror),
            numbering,
            field_unit: unit * domain.volts_per_metre,
            potential_unit: unit * domain.volts,
            potential_offset: (layer.offset + of_logarithm) * domain.volts,
            half_space: domain.half_space.map(|plane| (local(plane), domain.field_of_half_space())),
        }
    }

    /// The body that a line's end names.
    pub fn source(&self, end: i32) -> Option<SourceId> {
        if let End::Source(id) = self.numbering.decode(end) { Some(id) } else { None }
    }

    pub fn in_si(&self, sample: LocalSample) -> Sample {
        let potential = f64::from(sample.potential) * self.potential_unit + self.potential_offset;
        Sample { field: sample.field.as_dvec3() * self.field_unit, potential }
    }

    /// A field in V/m, in the tree's unit.
    pub fn in_own_unit(&self, field: DVec3) -> Vec3A {
        (field / self.field_unit).as_vec3a()
    }

    /// For a tracer whose unit of field is this many V/m.
    pub fn half_space(&self, field_unit: f64) -> HalfSpace {
        self.half_space.map_or(bytemuck::Zeroable::zeroed(), |(plane, field)| HalfSpace {
            normal: plane.normal.as_vec3().into(),
            height: plane.point.dot(plane.normal) as f32,
            field: (field / field_unit).as_vec3().into(),
        })
    }
}

/// A piece's shape with this density, as a face of space charge. A curve comes to run along v.
fn patch(piece: &Piece, density: Polynomial<f64>) -> PatchSource {
    let grading = |axis: usize| {
        let map = |uv: DVec2| piece.ungraded_from_graded(DVec2::splat(uv.x))[axis];
        let terms = Chebyshev::interpolating(true, map).truncated(1e-9).coefficients;
        let term = |k: usize| terms.get(k).copied().unwrap_or(0.0);
        (terms.len() > 2).then(|| std::array::from_fn::<_, GRADING_TERMS, _>(term))
    };
    let (mut position, mut density) = (Polynomial::clone(&piece.ungraded), density);
    let mut gradings = [grading(0), None];
    if piece.panel().is_curve {
        position.terms.reverse();
        density.terms.reverse();
        gradings.reverse();
    } else {
        gradings[1] = grading(1);
    }
    let (ends, void_ends) = ([END_UNFINISHED; 2], [END_UNFINISHED; 2]);
    PatchSource {
        position,
        density,
        gradings,
        kind: VOLUME,
        ends,
        void_ends,
        contrast: 0.0,
        voids: [None; 2],
    }
}
