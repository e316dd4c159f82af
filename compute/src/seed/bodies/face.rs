//! One side of a solved panel, with the charge whose lines start on that side.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use crate::bem::{Element, Panel, Response};
use crate::field::Field;
use crate::lines::LineField;
use crate::scene::boundary::Material;
use crate::scene::{Model, SourceId};
use crate::seed::surface::{PanelCell, Patch};

/// The nodes of the two-point Gauss rule on [−1, 1].
pub(super) const GAUSS: [f64; 2] = [-0.577_350_269_189_625_8, 0.577_350_269_189_625_8];
/// Seeds lie at most this part of the way across a gap, and at least this far off a surface in
/// local units, which f32 can still tell.
const PART_OF_GAP: f64 = 0.25;
const MIN_HEIGHT: f64 = 1e-6;

pub(super) struct Face<'a> {
    pub response: &'a Response,
    pub element: usize,
    pub panel: &'a Panel,
    /// 0 for the front, and 1 for the back.
    side: usize,
    /// The permittivity that divides free charge, for the lines of a conductor.
    screening: f64,
    /// How far off it seeds lie, in local units.
    pub height: f64,
    /// Beyond this distance from the local origin it has no lines.
    reach: f64,
}

/// In the order of their bodies.
pub(super) fn of_scene<'a>(
    field: &Field,
    response: &'a Response,
    lines: LineField,
) -> Vec<Face<'a>> {
    let (layer, domain, frame) = (&response.layer, &*response.domain, field.frame());
    let usual = frame.min_gap() / frame.scale;
    let half_space = field.scene().bodies.half_space().map(|k| SourceId::Dielectric(k as u32));
    let of_element = |(element, it): (usize, &'a Element)| {
        let panel = &*it.panel;
        let permittivities = [panel.front, panel.back].map(|it| domain.permittivity(it));
        // The lines of bound charge leave on the side where E is stronger.
        let has_lines = move |&side: &usize| match panel.conductor() {
            Some(_) => !matches!([panel.front, panel.back][side], Material::Metal(_)),
            None => lines == LineField::E && permittivities[side] < permittivities[1 - side],
        };
        (0..2).filter(has_lines).map(move |side| {
            let middle = panel.position.at(DVec2::ZERO);
            let other =
                layer.nearest(middle, usual / PART_OF_GAP, |it| it.panel.body != panel.body);
            let to_ground = domain.local_ground().map_or(f64::MAX, |plane| plane.height(middle));
            let gap = other.map_or(f64::MAX, |(_, foot)| foot.distance).min(to_ground);
            let is_unbounded = Some(panel.body) == half_space;
            Face {
                response,
                element,
                panel,
                side,
                screening: if lines == LineField::E { permittivities[side] } else { 1.0 },
                height: (PART_OF_GAP * gap).clamp(MIN_HEIGHT, usual),
                reach: if is_unbounded {
                    reach_on_half_space(field) / frame.scale
                } else {
                    f64::MAX
                },
            }
        })
    };
    let elements = layer.elements.par_iter().with_min_len(64).enumerate();
    let mut faces: Vec<Face> = elements.flat_map_iter(of_element).collect();
    faces.sort_by_key(Face::body);
    faces
}

/// In a background field the bound charge has no end, so it has lines only where the field has.
fn reach_on_half_space(field: &Field) -> f64 {
    let radii = match field.scene().model {
        _ if field.scene().background_field == DVec3::ZERO => 200.0,
        Model::ThreeD => 1.25,
        Model::TwoD | Model::Slice => 6.0,
    };
    radii * field.extent().radius()
}

impl Face<'_> {
    pub fn body(&self) -> SourceId {
        self.panel.body
    }

    /// 1 if it faces along the panel's normal, and otherwise −1.
    pub fn facing(&self) -> f64 {
        [1.0, -1.0][self.side]
    }

    /// In the scene's unit, on each unit of the parameters' area.
    pub fn charge(&self, uv: DVec2) -> f64 {
        let layer = &self.response.layer;
        if self.panel.conductor().is_some() {
            layer.fluxes(self.element, uv)[self.side] / self.screening
        } else if self.reach < f64::MAX && self.panel.position.at(uv).length() > self.reach {
            0.0
        } else {
            layer.charge(self.element, uv)
        }
    }

    /// A point just off its middle, in scene coordinates, and the way out from there.
    pub fn middle(&self) -> (DVec3, DVec3) {
        let node = self.panel.node(DVec2::ZERO, 0.0);
        let outward = node.normal * self.facing();
        (self.response.domain.in_scene(node.at + outward * self.height), outward)
    }

    /// The face cut into `across` cells along each parameter.
    pub fn cells(&self, across: usize) -> impl Iterator<Item = (Patch, PanelCell)> {
        let (half, domain) = ((across as f64).recip(), &self.response.domain);
        (0..across * across).map(move |k| {
            let uv =
                (DVec2::new((k % across) as f64, (k / across) as f64) * 2.0 + 1.0) * half - 1.0;
            let of_row = |t| GAUSS.map(|s| self.charge(uv + DVec2::new(s, t) * half));
            let charge = GAUSS.map(of_row).as_flattened().iter().sum::<f64>() * half * half;
            let [at, along_s, along_t] = self.panel.position.with_slopes(uv);
            let [along, across] =
                [along_s, along_t].map(|it| it * (2.0 * half * domain.frame.scale));
            let cell =
                PanelCell { element: self.element, uv, half, height: self.height * self.facing() };
            (Patch { centre: domain.in_scene(at), along, across, charge }, cell)
        })
    }
}
