//! What conductors and space charges add to the two sides of Gauss's law.
//!
//! The flux is that of D, over the medium's permittivity, and so the charge is the free charge:
//! that on conductors and in space charges counts, and that bound in dielectrics does not. The solved
//! field is a sum of Coulomb fields, so the bodies' flux is their enclosed charge by construction.

use glam::DVec3;
use rayon::prelude::*;

use super::enclosure::Enclosure;
use super::quadrature::{Face, MIN_BY_POINT, Node, Panel, SMOOTH, nodes};
use super::terms::Terms;
use crate::bem::{self, Element, Plane, Response};
use crate::field::{Accuracy, Field};

/// A face that lies in a conductor's surface counts as outside it, by this fraction of its size.
const LIFT: f64 = 1e-6;
/// The largest part of a body's panel that the surface may cut, in parameters that run over 2.
const MAX_CUT: f64 = 0.08;
/// The smallest panel where a body stands on a ground plane, as a fraction of the surface's or the
/// scene's size.
const MIN_BY_FOOT: f64 = 5e-3;

pub(super) fn terms(field: &Field, enclosure: &Enclosure) -> Terms {
    let Some(response) = field.response() else { return Terms::default() };
    let integrator = Integrator { field, response, enclosure };
    let in_plane = response.ground_plane().map_or(0.0, |plane| integrator.in_ground_plane(plane));
    let charge = integrator.on_conductors() + integrator.in_space_charges() + in_plane;
    let in_space = field.scene().bodies.space_charges.iter().map(|body| body.charge.abs());
    let gross = response.by_sign.as_flattened().iter().copied().chain(in_space).sum();
    Terms { flux: charge, charge, gross: in_plane.abs().max(gross) }
}

struct Integrator<'a> {
    field: &'a Field,
    response: &'a Response,
    enclosure: &'a Enclosure,
}

impl Integrator<'_> {
    /// The signed distance from a local point to the surface, in local units.
    fn distance(&self, at: DVec3) -> f64 {
        let domain = &self.response.domain;
        let lift = LIFT * self.enclosure.half_size().max_element();
        (self.enclosure.distance(&domain.scene, domain.in_scene(at)) - lift) / domain.frame.scale
    }

    /// Nodes over a panel's parameters, none of whose cells the surface cuts. Each has its parameters
    /// as its place, and its weight as the z of its area.
    fn nodes_on(&self, panel: &bem::Panel, is_rough: impl Fn(DVec3, f64) -> bool) -> Vec<Node> {
        let (across, area) = if panel.is_curve { (0.0, 2.0) } else { (2.0, 4.0) };
        let edges = [DVec3::X * 2.0, DVec3::Y * across];
        let square =
            Face::Flat { corner: -(edges[0] + edges[1]) / 2.0, edges, area: DVec3::Z * area };
        let place = |uv: DVec3| panel.position.at(uv.truncate());
        let distance = |uv: DVec3| self.distance(place(uv));
        let is_rough = |part: &Panel| {
            let radius = part.radius * panel.speed.max_element();
            let is_cut = part.radius > MAX_CUT && distance(part.centre).abs() < radius;
            part.radius > 0.8 || is_cut || is_rough(place(part.centre), radius)
        };
        nodes(&[square], &is_rough, &distance)
    }

    fn on_conductors(&self) -> f64 {
        let layer = &self.response.layer;
        let size = self.enclosure.half_size().min_element() / self.response.domain.frame.scale;
        let enclosed = |(index, Element { panel, .. }): (usize, &Element)| {
            if panel.conductor().is_none() || self.distance(panel.centre) > panel.radius {
                return 0.0;
            }
            let is_wide =
                |at, radius: f64| radius > size.max(1e-7) / 4.0 && self.distance(at).abs() < radius;
            let inside = |node: &Node| self.distance(panel.position.at(node.at.truncate())) < 0.0;
            let charge = |node: Node| layer.free_charge(index, node.at.truncate()) * node.area.z;
            self.nodes_on(panel, is_wide).into_iter().filter(inside).map(charge).sum()
        };
        layer.elements.par_iter().enumerate().map(enclosed).collect::<Vec<f64>>().iter().sum()
    }

    /// A volume is the sum of the cones from the surface's centre to its boundary, and of each cone
    /// the surface holds the part nearest to that centre.
    fn in_space_charges(&self) -> f64 {
        let domain = &self.response.domain;
        let (centre, dimensions) =
            (domain.local(self.enclosure.centre()), if domain.is_two_d() { 2 } else { 3 });
        let inradius = -self.distance(centre);
        let held = |to: DVec3| {
            let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
                middle if self.distance(centre.lerp(to, middle)) < 0.0 => (middle, high),
                middle => (low, middle),
            };
            if self.distance(to) < 0.0 { 1.0 } else { (0..36).fold((0.0, 1.0), halve).0 }
        };
        let cones = |panel: &bem::Panel| {
            let is_rough = |at: DVec3, radius| radius > SMOOTH * at.distance(centre).max(inradius);
            let cone = |node: Node| {
                let node = panel.node(node.at.truncate(), node.area.z);
                let height = node.normal.dot(node.at - centre) / f64::from(dimensions);
                height * node.jacobian * node.weight * held(node.at).powi(dimensions)
            };
            self.nodes_on(panel, is_rough).into_iter().map(cone).sum::<f64>()
        };
        let bodies = self.response.layer.problem.space_charges.iter();
        let faces: Vec<_> =
            bodies.flat_map(|body| body.faces.iter().map(|face| (body.density, face))).collect();
        let charges = faces.par_iter().map(|(density, face)| density * cones(face.piece.panel()));
        charges.collect::<Vec<_>>().iter().sum()
    }

    /// The flux of D from the part of the plane that is inside.
    fn in_ground_plane(&self, Plane { point, normal: up }: Plane) -> f64 {
        let (scene, centre) = (self.field.scene(), self.enclosure.centre());
        let size = self.enclosure.half_size().max_element();
        let is_rough = |panel: &Panel| {
            let at = centre + panel.centre;
            let to_body = self
                .response
                .distance_to_surface(at, |_| true)
                .max(MIN_BY_FOOT * size.min(self.field.extent().radius()));
            panel.radius > to_body.min(SMOOTH * self.clearance(at)).max(MIN_BY_POINT * size)
        };
        let level = (point - centre).dot(up) + 1e-8 * size;
        let section = nodes(&self.enclosure.section(scene.model, up, level), &is_rough, &|_| 1.0);
        let points: Vec<DVec3> = section.iter().map(|node| scene.place(node.at + centre)).collect();
        let samples = self.field.sampler(Accuracy::Approximate).at_many(&points);
        let flux = |k: usize| {
            Some(section[k].flux(samples[k]?.field) * self.response.permittivity_at(points[k]))
        };
        (0..points.len()).filter_map(flux).sum::<f64>()
            / scene.unit_field()
            / scene.model.solid_angle()
    }

    /// The distance to the nearest charge, wire or rim.
    fn clearance(&self, at: DVec3) -> f64 {
        let scene = self.field.scene();
        let squares =
            scene.charges.iter().map(|charge| scene.place(charge.at - at).length_squared());
        let shapes = self.field.shapes().iter().map(|shape| shape.distance_to_rim(at));
        shapes.fold(squares.fold(f64::INFINITY, f64::min).sqrt(), f64::min)
    }
}
