//! What conductors, dielectrics and clouds add to the two sides of Gauss's law.
//!
//! The flux is that of D, over the medium's permittivity, and so the charge is the free charge: that
//! on conductors and in clouds counts, and that bound in dielectrics does not. The sources' own field
//! has been integrated over the whole surface, so it is taken off again wherever it is not the field.

use glam::DVec3;
use rayon::prelude::*;

use super::Enclosure;
use super::gauss::{MIN_BY_CUT, MIN_BY_POINT, Tally, whole_turn};
use super::quadrature::{Node, Panel, SMOOTH, nodes};
use crate::field::sampler::Sampler;
use crate::field::{Field, Sample};
use crate::poisson::Response;
use crate::scene::Extent;

/// A face that lies in a ground plane counts as in its metal, by this share of the surface's size.
const LIFT: f64 = 1e-9;
/// The least panel where a body stands on a ground plane, as a share of the body's size.
const MIN_BY_FOOT: f64 = 1e-2;

pub(super) fn tally(field: &Field, enclosure: &Enclosure) -> Tally {
    let Some(response) = field.response() else { return Tally::default() };
    let among = Among { field, response, enclosure };
    let parts = [among.on_grid(), among.of_ground()];
    let total = |of: fn(&Tally) -> f64| parts.iter().map(of).sum::<f64>();
    Tally {
        flux: total(|part| part.flux),
        charge: total(|part| part.charge),
        gross: total(|part| part.gross),
    }
}

struct Among<'a> {
    field: &'a Field,
    response: &'a Response,
    enclosure: &'a Enclosure,
}

impl Among<'_> {
    fn on_grid(&self) -> Tally {
        let (scene, centre, half) =
            (self.field.scene(), self.enclosure.centre(), self.enclosure.half_size());
        let bounds = Extent { min: centre - half, max: centre + half };
        let distance = |at| self.enclosure.distance(scene, at);
        let Some(found) = self.response.outflow(bounds, &distance) else { return Tally::default() };
        let has_sources = scene.sources().next().is_some() || scene.background_field != DVec3::ZERO;
        let unlit = found.unlit.iter().filter(|_| has_sources);
        let unlit: Vec<Node> = unlit.map(|&(at, area)| Node { at, area }).collect();
        let flux = found.flux - self.flux(&unlit, self.bare(&unlit));
        Tally { flux, charge: found.charge, gross: found.gross }
    }

    /// Above a ground plane the sources' images add to their field, and below it there is none.
    ///
    /// The grid's cells along the plane soon grow too wide to be cut, so its flux is taken round all of
    /// the part above, floor and all. The floor's share is put back from the finer field here.
    fn of_ground(&self) -> Tally {
        let Some((point, up)) = self.response.mirror() else { return Tally::default() };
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
        let sampler = Sampler::new(self.field, surface.len());
        let is_above = |at: DVec3| height(at - centre) > 0.0;
        let below = |at: DVec3| if is_above(at) { point + (at - point).reflect(up) } else { at };
        let sources = sampler.of_sources(surface.len(), &|k| below(surface[k].at));
        let added = surface.iter().zip(sources).map(|(node, sample)| match is_above(node.at) {
            true => self.response.with_images(node.at, Some(Sample::default()), sample),
            false => sample.map(|sample| sample * -1.0),
        });
        let of_images = self.flux(&surface, added.collect());

        let is_rough = |panel: &Panel| {
            let (distance, body) = self.response.nearest_body(centre + panel.centre);
            let least = MIN_BY_FOOT * body.min(size);
            is_near_source(panel) || panel.radius > least.max(distance)
        };
        let floor = placed(nodes(&self.enclosure.section(model, up, level), &is_rough, &|_| 1.0));
        let bare = self.bare(&floor);
        let whole = |(node, bare): (&Node, &Option<Sample>)| {
            Some(Sample { field: self.response.displacement(node.at, (*bare)?.field), ..(*bare)? })
        };
        let charge = self.flux(&floor, floor.par_iter().zip(&bare).map(whole).collect());
        Tally { flux: of_images + charge - self.flux(&floor, bare), charge, gross: charge.abs() }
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
    fn bare(&self, nodes: &[Node]) -> Vec<Option<Sample>> {
        Sampler::new(self.field, nodes.len()).with_images(nodes.len(), &|k| nodes[k].at)
    }

    /// In the scene's unit of charge.
    fn flux(&self, nodes: &[Node], samples: Vec<Option<Sample>>) -> f64 {
        let (scene, each) = (self.field.scene(), nodes.iter().zip(samples));
        let flux: f64 = each.filter_map(|(node, sample)| Some(node.flux(sample?.field))).sum();
        flux / scene.unit_field() / whole_turn(scene.model)
    }
}
