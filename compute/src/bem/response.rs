//! What the bodies add to the field, once it is solved.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, DVec3};
use kernels::bodies::SharpEdge;

use super::domain::{Domain, Plane};
use super::element::Element;
use super::estimate::Estimate;
use super::fast::edges_through;
use super::layer::Layer;
use super::local_bodies::LocalBodies;
use super::problem::EXACT_DIGITS;
use super::solver::{Pass, Solver};
use super::system::Convergence;
use crate::sample::{Accuracy, Sample};
use crate::scene::boundary::Material;
use crate::scene::{BoundaryCondition, Scene, SourceId};

/// The least error that is stated, for each unit of tolerance, since two passes can agree by chance.
const MIN_ERROR: f64 = 0.1;
/// A point within this fraction of a body's size from its surface is on it. The panels follow the
/// surface more closely than that.
const ON_SURFACE: f64 = 5e-7;
/// The field is read no nearer to a panel than this fraction, where there is room, so that it does not
/// show where panels meet.
const STAND_OFF: f64 = 1e-5;

/// One conductor's solved state. Whichever value the scene gave has no error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConductorReading {
    /// In volts.
    pub potential: Estimate,
    /// The net charge, in the scene's unit of charge.
    pub charge: Estimate,
}

/// Where a point is, relative to the conductors. Each is given by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// Off all metal.
    Outside,
    /// On a conductor's surface. A sample there gives the field just outside.
    On(usize),
    /// In its metal, where there is no field.
    Inside(usize),
}

/// The solved response of a scene's bodies to its sources.
#[derive(Debug)]
pub struct Response {
    pub(crate) domain: Arc<Domain>,
    pub(crate) layer: Layer,
    local: OnceLock<LocalBodies>,
    /// The pass that errors are estimated from, and its layer once that is needed.
    coarser: Option<(Arc<Pass>, OnceLock<Layer>)>,
    /// The positive free charge on each conductor, and the size of the negative.
    pub(crate) by_sign: Vec<[f64; 2]>,
    /// The memory that the solve was allowed.
    pub(crate) planned_bytes: u64,
}

impl Solver {
    /// The answer of the latest pass, which is a preview until the solve is done.
    pub fn response(&self) -> Option<Response> {
        let (domain, layer) =
            (&self.problem.domain, Layer::new(&self.problem, self.latest.as_ref()?));
        let mut by_sign = vec![[0.0; 2]; domain.conductors.len()];
        for element in &layer.elements {
            let (panel, Some(conductor)) = (&element.panel, element.panel.conductor()) else {
                continue;
            };
            for (.., charge) in element.nodes() {
                by_sign[conductor][usize::from(charge < 0.0)] +=
                    charge.abs() * domain.permittivity(panel.front);
            }
        }
        let mut response = Response {
            domain: Arc::clone(domain),
            layer,
            local: OnceLock::new(),
            coarser: self.coarser.clone().map(|pass| (pass, OnceLock::new())),
            by_sign,
            planned_bytes: self.planned_bytes,
        };
        if let Some(plane) = domain.scene.bodies.plane() {
            let charge = response.charge_on(&response.layer, plane);
            response.by_sign[plane] = [charge.max(0.0), (-charge).max(0.0)];
        }
        Some(response)
    }
}

impl Response {
    /// The size of the last pass of the solve, and how it ended.
    pub fn convergence(&self) -> Convergence {
        self.layer.pass.convergence
    }

    /// Whether this is an early answer, with no estimate of its error.
    pub fn is_preview(&self) -> bool {
        self.coarser.is_none()
    }

    /// The answer with every order one lower, unless this is a preview.
    pub(crate) fn coarser(&self) -> Option<&Layer> {
        let (pass, layer) = self.coarser.as_ref()?;
        Some(layer.get_or_init(|| Layer::new(&self.layer.problem, pass)))
    }

    /// The last pass as lines and maps read it.
    pub(crate) fn local(&self) -> &LocalBodies {
        // It is made on several threads, and one that waited for it could be given a part of that.
        self.local.get().unwrap_or_else(|| {
            let made = LocalBodies::new(&self.layer);
            self.local.get_or_init(|| made)
        })
    }

    /// The edges round which lines may have cells of their own. There are none in `2d`.
    pub(crate) fn sharp_edges(&self) -> Vec<SharpEdge> {
        let pieces = self.layer.pieces().iter().filter(|_| !self.domain.is_two_d());
        edges_through(pieces.flat_map(|piece| piece.sharp_sides()))
    }

    pub(crate) fn ground_plane(&self) -> Option<Plane> {
        self.domain.ground
    }

    /// The most charge of one sign on any body.
    pub(crate) fn largest_charge(&self, scene: &Scene) -> f64 {
        let of_space_charges = scene.bodies.space_charges.iter().map(|body| body.charge.abs());
        self.by_sign.as_flattened().iter().copied().chain(of_space_charges).fold(0.0, f64::max)
    }

    /// The error of a figure that differs by `change` in the coarser answer. `scale` is its natural
    /// size.
    pub(crate) fn error(&self, scale: f64, change: impl FnOnce(&Layer) -> f64) -> f64 {
        let is_exact =
            self.layer.elements.is_empty() && self.layer.problem.space_charges.is_empty();
        let least =
            if is_exact { 0.0 } else { MIN_ERROR * self.domain.scene.bodies.tolerance * scale };
        self.coarser().map_or(f64::INFINITY, |coarser| change(coarser).abs().max(least))
    }

    /// A figure that `of` reads from a layer, with its error.
    pub(crate) fn estimate(&self, scale: f64, of: impl Fn(&Layer) -> f64) -> Estimate {
        let value = of(&self.layer);
        Estimate { value, error: self.error(scale.max(value.abs()), |coarser| of(coarser) - value) }
    }

    /// In volts.
    pub(crate) fn potential_on(&self, layer: &Layer, conductor: usize) -> f64 {
        let solved = || layer.potential_of(conductor) * self.domain.volts + self.domain.datum();
        self.domain.fixed_potential(conductor).unwrap_or_else(solved)
    }

    /// A ground plane has the charge that balances the rest.
    pub(crate) fn charge_on(&self, layer: &Layer, conductor: usize) -> f64 {
        let scene = &*self.domain.scene;
        match scene.bodies.conductors[conductor].boundary {
            BoundaryCondition::Floating(charge) => charge,
            _ if scene.bodies.plane() != Some(conductor) => layer.charge_of(conductor),
            _ => {
                let others = (0..self.by_sign.len()).filter(|&other| other != conductor);
                let in_space = layer.problem.space_charges.iter().map(|body| body.free_charge());
                let fixed = scene.sources().map(|source| source.q).chain(in_space);
                0.0 - others.map(|other| self.charge_on(layer, other)).chain(fixed).sum::<f64>()
            }
        }
    }

    /// The size of the potentials that the bodies make, against which a small one is judged.
    pub(crate) fn typical_volts(&self) -> f64 {
        let of_conductors = (0..self.by_sign.len()).map(|k| self.layer.potential_of(k).abs());
        0.1 * self.domain.volts * of_conductors.fold(0.0, f64::max)
    }

    /// Every conductor's potential and charge, in the scene's order. A ground plane's charge is
    /// what the other charges induce on it.
    pub fn conductors(&self) -> Vec<ConductorReading> {
        let typical_volts = self.typical_volts();
        let reading = |k: usize| {
            let (potential, charge) =
                (|it: &Layer| self.potential_on(it, k), |it: &Layer| self.charge_on(it, k));
            match self.domain.fixed_potential(k) {
                Some(volts) => ConductorReading {
                    potential: Estimate::exact(volts),
                    charge: self.estimate(self.by_sign[k].iter().sum(), charge),
                },
                None => ConductorReading {
                    potential: self.estimate(typical_volts, potential),
                    charge: Estimate::exact(charge(&self.layer)),
                },
            }
        };
        (0..self.by_sign.len()).map(reading).collect()
    }

    /// The likely error in how the charge is spread over the worst body, as a fraction of the charge
    /// on it, with both signs counted. It is infinite for a preview.
    pub fn relative_error(&self) -> f64 {
        self.error(1.0, |coarser| {
            let mut sums = std::collections::BTreeMap::<SourceId, [f64; 2]>::new();
            let both = self.layer.elements.iter().zip(&coarser.elements);
            for ((fine, coarse), piece) in both.zip(self.layer.pieces()) {
                let [change, gross] = sums.entry(fine.panel.body).or_default();
                let weight = |uv: DVec2| piece.off_edge(0, uv.x) * piece.off_edge(1, uv.y);
                let changes =
                    fine.nodes().zip(coarse.nodes()).map(|(a, b)| (a.2 - b.2) * weight(a.0));
                *change += changes.sum::<f64>().abs();
                *gross +=
                    fine.nodes().map(|(uv, _, charge)| charge.abs() * weight(uv)).sum::<f64>();
            }
            // A shielded body has only noise on it.
            let floor = 0.03 * sums.values().map(|sums| sums[1]).fold(f64::MIN_POSITIVE, f64::max);
            sums.values().map(|[change, gross]| change / gross.max(floor)).fold(0.0, f64::max)
        })
    }

    /// The energy in joules, or in `2d` joules a metre, that dielectrics add to that of point
    /// charges in an unbounded medium like the one around them: a molecule's solvation energy. It
    /// is `None` if anything else makes a field, or the charges lie in different media.
    pub fn reaction_energy(&self, scene: &Scene) -> Option<Estimate> {
        let domain = &*self.domain;
        let charges = || scene.charges.iter().filter(|charge| charge.q != 0.0);
        let medium = domain.material_at(charges().next()?.at);
        let is_alone = scene.shapes.is_empty()
            && scene.background_field == DVec3::ZERO
            && domain.conductors.is_empty()
            && scene.bodies.space_charges.is_empty()
            && charges().all(|charge| domain.material_at(charge.at) == medium);
        let energy = |layer: &Layer| {
            let each = charges()
                .map(|it| it.q * layer.sample(domain.local(it.at), EXACT_DIGITS).potential);
            each.sum::<f64>() * domain.volts * scene.units.charge.coulombs() / 2.0
        };
        is_alone.then(|| self.estimate(0.0, energy))
    }

    /// The index of the conductor whose metal or surface holds a point in scene coordinates.
    pub fn metal_at(&self, at: DVec3) -> Option<usize> {
        match self.location(at) {
            Location::Outside => None,
            Location::On(conductor) | Location::Inside(conductor) => Some(conductor),
        }
    }

    /// Whether a point in scene coordinates is on or in a conductor.
    pub fn location(&self, at: DVec3) -> Location {
        self.locate(at).0
    }

    /// With the point at which the field is read: one on a panel is moved just off it.
    fn locate(&self, at: DVec3) -> (Location, DVec3) {
        let (domain, local) = (&*self.domain, self.domain.local(at));
        if let Some((piece, foot)) =
            self.layer.nearest(local, STAND_OFF * (1.0 + local.length()), |_| true)
        {
            let (panel, piece) = (&self.layer.elements[piece].panel, &self.layer.pieces()[piece]);
            let size = (panel.length / piece.fraction()).max_element();
            let (normal, is_on) =
                (panel.node_within(foot.uv).normal, foot.distance < ON_SURFACE * size);
            let is_behind = (local - foot.at).dot(normal) < -0.2 * ON_SURFACE * size;
            let is_solid = matches!(panel.back, Material::Metal(_));
            if is_on || (foot.distance < STAND_OFF * size && !(is_behind && is_solid)) {
                let away = normal * size * if is_behind && !is_solid { -1.0 } else { 1.0 };
                let has_room = self
                    .layer
                    .nearest(foot.at + away * STAND_OFF, 0.5 * STAND_OFF * size, |_| true)
                    .is_none();
                let beside = foot.at + away * if has_room { STAND_OFF } else { ON_SURFACE };
                let location =
                    panel.conductor().filter(|_| is_on).map_or(Location::Outside, Location::On);
                return (location, if is_on || has_room { domain.in_scene(beside) } else { at });
            }
        }
        let above =
            domain.ground.filter(|plane| plane.height(at).abs() <= 1e-9 * domain.frame.scale);
        let lifted = above.map_or(at, |plane| at + plane.normal * (1e-8 * domain.frame.scale));
        match (domain.material_at(lifted), above.and(domain.scene.bodies.plane())) {
            (Material::Metal(conductor), _) => (Location::Inside(conductor as usize), at),
            (_, Some(plane)) => (Location::On(plane), at),
            _ => (Location::Outside, at),
        }
    }

    /// The permittivity at a point in scene coordinates, relative to the medium's.
    pub fn permittivity_at(&self, at: DVec3) -> f64 {
        self.domain.permittivity(self.domain.material_at(at))
    }

    /// The whole field and potential at a point in scene coordinates. `incident` gives
    /// [`Domain::incident`] at that point, or at one beside it if it is on a surface.
    pub(crate) fn total(
        &self,
        layer: &Layer,
        at: DVec3,
        accuracy: Accuracy,
        incident: impl FnOnce(DVec3) -> Option<Sample>,
    ) -> Option<Sample> {
        let (domain, (location, beside)) = (&*self.domain, self.locate(at));
        let filled =
            if let Location::Inside(conductor) = location { Some(conductor) } else { None };
        if let Some(conductor) = filled.or_else(|| layer.shield_of(domain.local(beside))) {
            return Some(Sample {
                field: DVec3::ZERO,
                potential: self.potential_on(layer, conductor),
            });
        }
        let (incident, local) = (incident(beside)?, domain.local(beside));
        let own = if accuracy == Accuracy::Exact {
            domain.in_si(layer.sample(local, EXACT_DIGITS))
        } else {
            let bodies = self.local();
            bodies.in_si(
                bodies.tree.sample(local.as_vec3a(), bodies.in_own_unit(incident.field), true).0,
            )
        };
        let Sample { field, potential } = incident + own;
        Some(Sample {
            field: if domain.is_mirrored && at.z == 0.0 { field.with_z(0.0) } else { field },
            potential: match location {
                Location::On(conductor) => self.potential_on(layer, conductor),
                _ => potential + domain.datum(),
            },
        })
    }

    /// The distance from a point in scene coordinates to the nearest panel that is wanted.
    pub(crate) fn distance_to_surface(
        &self,
        at: DVec3,
        is_wanted: impl Fn(&Element) -> bool,
    ) -> f64 {
        let nearest = self.layer.nearest(self.domain.local(at), f64::INFINITY, is_wanted);
        nearest.map_or(f64::INFINITY, |(_, foot)| foot.distance * self.domain.frame.scale)
    }
}
