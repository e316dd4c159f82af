//! The force and torque on each body, as virtual work gives them.
//!
//! Where it applies, the force is that of the other charges' field on the body's own charge, which
//! stays accurate however weak it is. What differing permittivities add, and the whole force on a
//! dielectric that touches or holds something, is the Maxwell stress on the surface. Bodies that
//! touch are taken to have a thin gap of the medium between them. Where a sheet's rim lies on a
//! dielectric, the force across that gap grows without limit as it closes.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::iter::Sum;

use glam::{BVec3, DVec2, DVec3};
use rayon::prelude::*;

use super::interaction::{MAX_CHARGES_FOR_ENERGY, elements_of, force_on, weighted};
use crate::bem::{Element, Layer, Panel, SurfaceNode};
use crate::cancel::Cancel;
use crate::field::{Accuracy, Field, Sample, Sampler};
use crate::scene::boundary::{Material, Side};
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Scene, Solid, SourceId};

const DIGITS: f64 = 7.0;

/// What acts on a body. In `2d` it is for each metre along z.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Load {
    /// In newtons. A component that has no limit is NaN.
    pub force: DVec3,
    /// About the body's position, in N·m. It is NaN if any of the force is.
    pub torque: DVec3,
    /// The likely length of the force's error.
    pub force_error: f64,
    /// The same for the torque.
    pub torque_error: f64,
}

/// A force and its moment about the local origin, in the solver's units.
#[derive(Clone, Copy, Default)]
struct Wrench {
    force: DVec3,
    moment: DVec3,
    /// The sum of the sizes of its parts.
    gross: f64,
    /// The components of the force that have no limit.
    divergent: BVec3,
}

impl Wrench {
    fn at(at: DVec3, force: DVec3) -> Self {
        Self { force, moment: at.cross(force), gross: force.length(), ..Self::default() }
    }
}

impl Sum for Wrench {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            force: a.force + b.force,
            moment: a.moment + b.moment,
            gross: a.gross + b.gross,
            divergent: a.divergent | b.divergent,
        })
    }
}

/// The load on each body, in the order of [`Bodies::solids`](crate::scene::Bodies::solids), or `None`
/// once cancelled.
///
/// A ground plane or a half-space is left out if there is a background field, whose pull on it is
/// infinite. A ground plane is also left out past [`MAX_CHARGES_FOR_ENERGY`].
pub fn forces(field: &Field, cancel: &Cancel) -> Option<Vec<(SourceId, Load)>> {
    let Some(response) = field.response() else { return Some(Vec::new()) };
    let (scene, domain) = (field.scene(), &*response.domain);
    let fine = Stresses::new(field, &response.layer, 8, cancel).on_bodies()?;
    let coarse = match response.coarser() {
        Some(layer) => Stresses::new(field, layer, 6, cancel).on_bodies()?,
        None => fine.clone(),
    };
    let newtons = scene.units.charge.coulombs() * domain.volts_per_metre;
    let arm = domain.frame.scale * scene.units.length.metres();
    let load = |(id, solid): (SourceId, &Solid)| {
        let ((fine, coarse), pivot) = (fine.get(&id).zip(coarse.get(&id))?, domain.local(solid.at));
        let torque = |wrench: &Wrench| wrench.moment - pivot.cross(wrench.force);
        let radius = PlacedSolid::new(solid, scene.model).extent().radius() / domain.frame.scale;
        let bounded = |vector: DVec3| DVec3::select(fine.divergent, DVec3::ZERO, vector).length();
        let scale = 3.0 * bounded(fine.force).max(0.1 * fine.gross);
        let (of_force, of_torque) =
            (bounded(fine.force - coarse.force), torque(fine).distance(torque(coarse)));
        let load = Load {
            force: DVec3::select(fine.divergent, DVec3::NAN, fine.force * newtons),
            torque: if fine.divergent.any() { DVec3::NAN } else { torque(fine) * newtons * arm },
            force_error: response.error(scale, |_| 2.0 * of_force) * newtons,
            torque_error: response.error(scale * radius, |_| 2.0 * of_torque) * newtons * arm,
        };
        Some((id, load))
    };
    Some(scene.bodies.solids().filter_map(load).collect())
}

/// The load on a charge or a shape, about its own position. `None` if another source lies on it.
pub fn force_estimate(field: &Field, source: SourceId) -> Option<Load> {
    let (scene, sampler) = (field.scene(), field.sampler(Accuracy::Exact));
    let pivot = scene.source(source)?.at;
    let load = |sampler: Sampler| {
        let (force, _) = weighted(field, sampler, source, &|_, sample| sample)?;
        let arm = |at: DVec3| scene.place(at - pivot) * scene.units.length.metres();
        let moment = |at, sample: Sample| Sample { field: arm(at).cross(sample.field), ..sample };
        let is_point = matches!(source, SourceId::Charge(_));
        let torque =
            if is_point { DVec3::ZERO } else { weighted(field, sampler, source, &moment)?.0.field };
        Some([force.field, torque])
    };
    let fine = load(sampler)?;
    let [force_error, torque_error] = [0, 1].map(|part| {
        let change = |layer: &Layer| {
            load(sampler.on(layer)).map_or(0.0, |it| 2.0 * it[part].distance(fine[part]))
        };
        field.response().map_or(0.0, |response| response.error(3.0 * fine[part].length(), change))
    });
    Some(Load { force: force_on(field, source)?, torque: fine[1], force_error, torque_error })
}

struct Stresses<'a> {
    field: &'a Field,
    scene: &'a Scene,
    layer: &'a Layer,
    dielectrics: Vec<PlacedSolid>,
    /// Along each parameter of a space charge's faces.
    nodes: usize,
    cancel: &'a Cancel,
}

impl<'a> Stresses<'a> {
    fn new(field: &'a Field, layer: &'a Layer, nodes: usize, cancel: &'a Cancel) -> Self {
        let scene = &**field.scene();
        let dielectrics =
            scene.bodies.dielectrics.iter().map(|it| PlacedSolid::new(&it.solid, scene.model));
        Self { field, scene, layer, dielectrics: dielectrics.collect(), nodes, cancel }
    }

    fn on_bodies(&self) -> Option<BTreeMap<SourceId, Wrench>> {
        let (bodies, has_background) =
            (&self.scene.bodies, self.scene.background_field != DVec3::ZERO);
        let of_body = |id| match id {
            SourceId::Conductor(index) if bodies.plane() == Some(index as usize) => None,
            SourceId::Dielectric(index)
                if has_background && bodies.half_space() == Some(index as usize) =>
            {
                None
            }
            SourceId::Conductor(_) => Some((id, self.on_conductor(id))),
            SourceId::Dielectric(index) => Some((id, self.on_dielectric(index))),
            SourceId::SpaceCharge(index) => Some((id, self.on_space_charge(index as usize))),
            SourceId::Charge(_) | SourceId::Shape(_) => None,
        };
        let mut all: BTreeMap<_, _> = bodies.solids().filter_map(|(id, _)| of_body(id)).collect();
        let is_summed = !has_background && self.scene.charges.len() <= MAX_CHARGES_FOR_ENERGY;
        if let Some(plane) = bodies.plane().filter(|_| is_summed) {
            let rest: Wrench = all.values().copied().chain([self.on_sources()]).sum();
            all.insert(
                SourceId::Conductor(plane as u32),
                Wrench { force: -rest.force, moment: -rest.moment, ..rest },
            );
        }
        (!self.cancel.is_cancelled()).then_some(all)
    }

    fn on_sources(&self) -> Wrench {
        let (domain, sampler) =
            (&self.layer.problem.domain, self.field.sampler(Accuracy::Exact).on(self.layer));
        let of_source = |&id: &SourceId| {
            let on_element = |(at, q): (DVec3, f64)| {
                let others = sampler.at_without(at, Some(id))?;
                Some(Wrench::at(domain.local(at), others.field * (q / domain.volts_per_metre)))
            };
            elements_of(self.field, id)
                .into_iter()
                .map(|it| (it.at, it.q))
                .filter_map(on_element)
                .sum()
        };
        self.sum(&Vec::from_iter(self.scene.source_ids()), of_source)
    }

    /// In order, so that the last digit doesn't depend on the number of threads.
    fn sum<T: Sync>(&self, items: &[T], of: impl Fn(&T) -> Wrench + Sync) -> Wrench {
        let each = items
            .par_iter()
            .map(|item| if self.cancel.is_cancelled() { Wrench::default() } else { of(item) });
        each.collect::<Vec<_>>().into_iter().sum()
    }

    fn pieces(&self, is_chosen: impl Fn(&Panel) -> bool) -> Vec<usize> {
        (0..self.layer.elements.len()).filter(|&piece| is_chosen(self.panel(piece))).collect()
    }

    fn panel(&self, piece: usize) -> &Panel {
        &self.layer.elements[piece].panel
    }

    fn permittivity(&self, material: Material) -> f64 {
        self.layer.problem.domain.permittivity(material)
    }

    /// Whether the material is a dielectric whose own surface lies along a panel, so that it touches
    /// what is across it and is not displaced by that.
    fn ends_at(&self, material: Material, panel: &Panel) -> bool {
        let (Material::Dielectric(index), domain) = (material, &self.layer.problem.domain) else {
            return false;
        };
        let at = domain.in_scene(panel.position.at(DVec2::ZERO));
        panel.body == SourceId::Dielectric(index)
            || self.dielectrics[index as usize].nearest(at).distance.abs()
                < 1e-6 * domain.frame.scale
    }

    /// The sides of a piece at which a sheet ends, whether or not that is on a dielectric.
    fn rims(&self, piece: usize) -> impl Iterator<Item = usize> {
        let (own, panel) = (&self.layer.pieces()[piece], self.panel(piece));
        (0..4).filter(move |&side| match own.sides()[side] {
            Side::Junction if panel.is_sheet() => {
                let middle = DVec2::AXES[side / 2] * (2.0 * (side % 2) as f64 - 1.0);
                let goes_on = |other: &Element| {
                    other.panel.body == panel.body && !std::ptr::eq(&*other.panel, panel)
                };
                let reach = 1e-3 * panel.length[side / 2];
                self.layer.nearest(panel.position.at(middle), reach, goes_on).is_none()
            }
            kind => kind == Side::Rim,
        })
    }

    /// The force of every other charge on a piece's free and bound charge.
    fn coulomb(&self, piece: usize, factor: f64) -> Wrench {
        let (layer, panel) = (self.layer, self.panel(piece));
        let sum = |at, skipped: Option<SourceId>| {
            let others = layer.elements.iter().filter(|it| Some(it.panel.body) != skipped);
            others.map(|it| it.sample(at, DIGITS).field).sum::<DVec3>()
        };
        let on_node = |node: SurfaceNode| {
            let ground = layer.problem.domain.local_ground();
            let of_images = ground
                .map_or(DVec3::ZERO, |it| -sum(it.mirrored(node.at), None).reflect(it.normal));
            let field = layer.problem.incident_on(panel, &node).0.field
                + sum(node.at, Some(panel.body))
                + of_images;
            Wrench::at(node.at, field * (factor * layer.charge(piece, node.uv) * node.weight))
        };
        layer.pieces()[piece].collocation_nodes().map(on_node).sum()
    }

    /// A pressure of `weights` times ½ D² that pulls each face of a piece outwards.
    fn pressure(&self, piece: usize, weights: [f64; 2]) -> Wrench {
        let half_angle = self.layer.problem.domain.solid_angle() / 2.0;
        let on_node = |node: SurfaceNode| {
            let [front, back] = self.layer.fluxes(piece, node.uv);
            let net = weights[0] * front * front - weights[1] * back * back;
            Wrench::at(node.at, node.normal * (half_angle * net * node.weight / node.jacobian))
        };
        let (own, panel) = (&self.layer.pieces()[piece], self.panel(piece));
        let nodes = || own.collocation_nodes().filter(|_| weights != [0.0; 2]);
        let mut sum: Wrench = nodes().map(on_node).sum();
        // At a rim, ½ D² goes as the inverse of the distance, and only like faces cancel.
        if self.permittivity(panel.front) != self.permittivity(panel.back)
            && self.rims(piece).next().is_some()
        {
            let normals = nodes().map(|node| node.normal.abs()).sum::<DVec3>();
            sum.divergent = normals.cmpgt(DVec3::splat(1e-6));
        }
        sum
    }

    /// The force along a piece's rims, for a unit of permittivity. Where the density is K / √r, it is
    /// π Ω K² / 4 on each unit of length, outwards.
    fn on_rims(&self, piece: usize, factor: f64) -> Wrench {
        const INSET: f64 = 1e-3;
        let (own, panel) = (&self.layer.pieces()[piece], self.panel(piece));
        let factor = factor * PI * self.layer.problem.domain.solid_angle() / 4.0;
        let on_side = |side: usize| {
            let (axis, end) = (side / 2, 2.0 * (side % 2) as f64 - 1.0);
            let mut order = own.order;
            order[axis] = 1;
            panel.nodes(order).map(move |node| {
                let uv = node.uv + DVec2::AXES[axis] * end;
                let [at, along_s, along_t] = panel.position.with_slopes(uv);
                let tangent = if panel.is_curve { DVec3::Z } else { [along_t, along_s][axis] };
                let within = panel.position.at(uv - DVec2::AXES[axis] * end * INSET);
                let (outwards, distance) =
                    (at - within).reject_from(tangent).normalize_and_length();
                let intensity = self.layer.charge(piece, uv) * INSET / (2.0 * distance.sqrt());
                let size = factor * intensity * intensity / tangent.length();
                Wrench::at(at, outwards * (size * node.weight / 2.0))
            })
        };
        self.rims(piece).flat_map(on_side).sum()
    }

    /// The stress on a face is ½ D² / ε, where ε is that of the gap beside it. Coulomb's force times
    /// some ε_ref is ε_ref ½ E² on every face, and ε_ref times the force along any rim.
    fn on_conductor(&self, id: SourceId) -> Wrench {
        let pieces = self.pieces(|panel| panel.body == id);
        let sides = |piece: usize| [self.panel(piece).front, self.panel(piece).back];
        let mean_permittivity =
            |piece: usize| sides(piece).map(|it| self.permittivity(it) / 2.0).iter().sum::<f64>();
        let has_rim = |piece: &usize| self.rims(*piece).next().is_some();
        let reference = match (pieces.iter().find(|piece| has_rim(piece)), pieces.first()) {
            (Some(&rim), _) => mean_permittivity(rim),
            (None, Some(&first)) => self.permittivity(sides(first)[0]),
            (None, None) => 1.0,
        };
        self.sum(&pieces, |&piece| {
            let weights = sides(piece).map(|side| {
                let own = self.permittivity(side);
                let of_gap = if self.ends_at(side, self.panel(piece)) { 1.0 } else { own };
                if matches!(side, Material::Metal(_)) {
                    0.0
                } else {
                    of_gap.recip() - reference / (own * own)
                }
            });
            let on_rims = self.on_rims(piece, mean_permittivity(piece) - reference);
            [self.coulomb(piece, reference), self.pressure(piece, weights), on_rims]
                .into_iter()
                .sum()
        })
    }

    fn on_dielectric(&self, index: u32) -> Wrench {
        let (own, problem) = (Material::Dielectric(index), &self.layer.problem);
        let pieces = self.pieces(|panel| panel.front == own || panel.back == own);
        let other = |piece: usize| {
            if self.panel(piece).back == own {
                self.panel(piece).front
            } else {
                self.panel(piece).back
            }
        };
        let Some(outside) = pieces.first().map(|&piece| other(piece)) else {
            return Wrench::default();
        };
        let is_plain = |&piece: &usize| {
            self.panel(piece).body == SourceId::Dielectric(index)
                && other(piece) == outside
                && !self.ends_at(outside, self.panel(piece))
                && !self.layer.pieces()[piece].sides().contains(&Side::Junction)
        };
        let holds = |id| {
            elements_of(self.field, id).iter().any(|it| problem.domain.material_at(it.at) == own)
        };
        let holds_charge = self.scene.source_ids().any(holds)
            || problem.faces().any(|it| it.piece.panel().back == own);
        if pieces.iter().all(is_plain) && !holds_charge {
            return self.sum(&pieces, |&piece| self.coulomb(piece, self.permittivity(outside)));
        }
        let on_surface = pieces.into_iter().filter(|&piece| self.ends_at(own, self.panel(piece)));
        self.sum(&Vec::from_iter(on_surface), |&piece| self.stress(piece, own, other(piece)))
    }

    /// The Korteweg–Helmholtz stress, ½ (ε − ε′) (Eₜ² + Dₙ² / ε ε′), outwards.
    fn stress(&self, piece: usize, own: Material, other: Material) -> Wrench {
        let (layer, panel) = (self.layer, self.panel(piece));
        let is_gap = panel.conductor().is_some() || self.ends_at(other, panel);
        let (inside, outside) =
            (self.permittivity(own), if is_gap { 1.0 } else { self.permittivity(other) });
        let (side, solid_angle) =
            (usize::from(panel.back == own), layer.problem.domain.solid_angle());
        let mut weights = [0.0; 2];
        weights[side] = inside.recip() - outside.recip();
        let along = |node: SurfaceNode| {
            let width = if panel.is_curve {
                node.jacobian
            } else {
                node.jacobian / panel.speed.max_element()
            };
            let at = node.at + node.normal * (1e-4 * width);
            let field = layer.total(at, DIGITS).field.reject_from_normalized(node.normal);
            let outwards = node.normal * (2.0 * side as f64 - 1.0) * (node.jacobian * node.weight);
            Wrench::at(
                node.at,
                outwards * ((inside - outside) * field.length_squared() / (2.0 * solid_angle)),
            )
        };
        let nodes =
            layer.pieces()[piece].collocation_nodes().filter(|_| panel.conductor().is_none());
        nodes.map(along).chain([self.pressure(piece, weights)]).sum()
    }

    /// ∫ ρ E dV = −ρ ∮ V n dS. A body in one material exerts no force on itself, so that large term
    /// is left out.
    fn on_space_charge(&self, index: usize) -> Wrench {
        let (layer, body) = (self.layer, &self.layer.problem.space_charges[index]);
        let is_uniform =
            body.faces.windows(2).all(|pair| pair[0].screened_density == pair[1].screened_density);
        let potential = |at: DVec3| {
            let own = body
                .faces
                .iter()
                .filter(|_| is_uniform)
                .map(|face| face.sample(at, DIGITS).potential);
            layer.total(at, DIGITS).potential - own.sum::<f64>()
        };
        let base = body.faces.first().map_or(0.0, |face| potential(face.piece.panel().centre));
        self.sum(&body.faces, |face| {
            let on_node = |node: SurfaceNode| {
                let area = node.normal * (node.jacobian * node.weight);
                Wrench::at(node.at, area * (body.density * (base - potential(node.at))))
            };
            face.piece.panel().nodes([self.nodes; 2]).map(on_node).sum()
        })
    }
}
