//! What conductors, dielectrics and space charges add to the two sides of Gauss's law.
//!
//! The flux is that of D, over the medium's permittivity, and so the charge is the free charge:
//! that on conductors and in space charges counts, and that bound in dielectrics does not. The
//! sources' own field has been integrated over the whole surface, so it is subtracted wherever
//! bodies replace it.

use glam::DVec3;
use rayon::prelude::*;

use super::enclosure::Enclosure;
use super::quadrature::{MIN_BY_CUT, MIN_BY_POINT, Node, Panel, SMOOTH, nodes};
use super::terms::Terms;
use crate::field::batch_sampler::BatchSampler;
use crate::field::{Field, Sample};
use crate::poisson::{GroundPlane, Response};
use crate::scene::Extent;

/// A face that lies in a ground plane counts as inside it, by this fraction of the surface's size.
const LIFT: f64 = 1e-9;
/// The smallest panel where a body stands on a ground plane, as a fraction of the body's size.
const MIN_BY_FOOT: f64 = 1e-2;

pub(super) fn terms(field: &Field, enclosure: &Enclosure) -> Terms {
    let Some(response) = field.response() else { return Terms::default() };
    let integrator = Integrator { field, response, enclosure };
    Terms::sum(&[integrator.on_grid(), integrator.of_ground_plane()])
}

struct Integrator<'a> {
    field: &'a Field,
    response: &'a Response,
    enclosure: &'a Enclosure,
}

impl Integrator<'_> {
    fn on_grid(&self) -> Terms {
        let (scene, centre, half) =
            (self.field.scene(), self.enclosure.centre(), self.enclosure.half_size());
        let bounds = Extent { min: centre - half, max: centre + half };
        let distance = |at| self.enclosure.distance(scene, at);
        let Some(found) = self.response.outflow(bounds, &distance) else { return Terms::default() };
        let has_sources = scene.sources().next().is_some() || scene.background_field != DVec3::ZERO;
        let grid_only = found.grid_only.iter().filter(|_| has_sources);
        let grid_only: Vec<Node> = grid_only.map(|it| Node { at: it.at, area: it.area }).collect();
        let flux = found.flux - self.flux(&grid_only, self.incident(&grid_only));
        Terms { flux, charge: found.charge, gross: found.gross }
    }

    /// Above a ground plane the sources' images add to their field, and below it there is none.
    ///
    /// The grid's cells along the plane soon grow too wide to be cut, so its flux is taken round
    /// all of the part above, including the section that the plane cuts. That section's flux is put
    /// back here from the finer field.
    fn of_ground_plane(&self) -> Terms {
        let Some(GroundPlane { point, normal: up }) = self.response.ground_plane() else {
            return Terms::default();
        };
        let (model, centre) = (self.field.scene().model, self.enclosure.centre());
        let size = self.enclosure.half_size().max_element();
        let level = (point - centre).dot(up) + LIFT * size;
        let height = |at: DVec3| at.dot(up) - level;
        let placed = |mut nodes: Vec<Node>| {
            nodes.iter_mut().for_each(|node| node.at = self.field.scene().place(node.at + centre));
            nodes
        };
        let is_near_source = |panel: &Panel| {
            // On either side, the field that is integrated comes from the other.
            let below = panel.centre - up * (2.0 * height(panel.centre).max(0.0));
            panel.radius > (MIN_BY_POINT * size).max(SMOOTH * self.clearance(centre + below))
        };
        let is_rough = |panel: &Panel| {
            (panel.radius > MIN_BY_CUT * size && panel.is_crossed_by(height))
                || is_near_source(panel)
        };
        let surface = placed(nodes(&self.enclosure.faces(model), &is_rough, &height));
        let sampler = BatchSampler::new(self.field, surface.len());
        let is_above = |at: DVec3| height(at - centre) > 0.0;
        let below = |at: DVec3| if is_above(at) { point + (at - point).reflect(up) } else { at };
        let sources = sampler.sample_sources(surface.len(), &|k| below(surface[k].at));
        let added = surface.iter().zip(sources).map(|(node, sample)| match is_above(node.at) {
            true => self.response.with_images(node.at, Some(Sample::default()), sample),
            false => sample.map(|sample| sample * -1.0),
        });
        let of_images = self.flux(&surface, added.collect());

        let is_rough = |panel: &Panel| {
            let body = self.response.nearest_body(centre + panel.centre);
            let min_radius = MIN_BY_FOOT * body.radius.min(size);
            is_near_source(panel) || panel.radius > min_radius.max(body.distance)
        };
        let section = placed(nodes(&self.enclosure.section(model, up, level), &is_rough, &|_| 1.0));
        let incident = self.incident(&section);
        let whole = |(node, incident): (&Node, &Option<Sample>)| {
            incident.map(|it| Sample { field: self.response.displacement(node.at, it.field), ..it })
        };
        let charge = self.flux(&section, section.par_iter().zip(&incident).map(whole).collect());
        let flux = of_images + charge - self.flux(&section, incident);
        Terms { flux, charge, gross: charge.abs() }
    }

    /// The distance to the nearest charge, wire or rim.
    fn clearance(&self, at: DVec3) -> f64 {
        let scene = self.field.scene();
        let squares =
            scene.charges.iter().map(|charge| scene.place(charge.at - at).length_squared());
        let shapes = self.field.shapes().iter().map(|shape| shape.distance_to_rim(at));
        shapes.fold(squares.fold(f64::INFINITY, f64::min).sqrt(), f64::min)
    }

    /// The field of the sources and their images at each node.
    fn incident(&self, nodes: &[Node]) -> Vec<Option<Sample>> {
        BatchSampler::new(self.field, nodes.len()).with_images(nodes.len(), &|k| nodes[k].at)
    }

    /// In the scene's unit of charge.
    fn flux(&self, nodes: &[Node], samples: Vec<Option<Sample>>) -> f64 {
        let (scene, each) = (self.field.scene(), nodes.iter().zip(samples));
        let flux: f64 = each.filter_map(|(node, sample)| Some(node.flux(sample?.field))).sum();
        flux / scene.unit_field() / scene.model.solid_angle()
    }
}
