//! Charge that fills a volume: space charges, and discs in `2d`.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::surface::{Patch, Surface};
use crate::field::Field;
use crate::lines::End;
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Geometry, Model, Solid, SourceId};

/// Cells along each ray from a volume's middle.
const STEPS: u32 = 24;

pub(super) struct Volume {
    pub origin: End,
    pub solid: PlacedSolid,
    charge: f64,
    /// The divergence of D that it makes, in V/m for each unit of length.
    pub divergence: f64,
}

pub(super) fn of_scene(field: &Field) -> Vec<Volume> {
    let scene = field.scene();
    let volume = |id, solid: &Solid, charge| {
        let solid = PlacedSolid::new(solid, scene.model);
        let divergence = scene.unit_field() * scene.model.solid_angle() * charge / solid.volume();
        Volume { origin: End::Source(id), solid, charge, divergence }
    };
    let discs = field.charged_shapes().filter(|(_, shape)| shape.is_volume()).map(|(id, disc)| {
        volume(id, &Solid::new(Geometry::Sphere { radius: disc.size() }, disc.at), disc.q)
    });
    let bodies = (0..).map(SourceId::SpaceCharge).zip(&scene.bodies.space_charges);
    discs.chain(bodies.map(|(id, body)| volume(id, &body.solid, body.charge))).collect()
}

/// Of those that hold a point, the divergence of each.
pub(super) fn divergences(volumes: &[Volume], at: DVec3) -> impl Iterator<Item = f64> + Clone {
    volumes.iter().filter(move |it| it.solid.contains(at)).map(|it| it.divergence)
}

impl Volume {
    /// Cells along rays from its middle, so that its lines start throughout it and still leave in
    /// evenly spread directions. Charge that metal displaces or another volume cancels has none.
    pub fn cells(&self, field: &Field, all: &[Volume], model: Model) -> Option<Surface> {
        let (solid, in_space) = (&self.solid, model == Model::ThreeD);
        let (bands, rays, power) = if in_space { (24, 47, 3) } else { (1, 211, 2) };
        let centre =
            if in_space { solid.extent().centre() } else { solid.extent().centre().with_z(0.0) };
        let ray = |band: u32, ray: u32| {
            let height = 2.0 * (f64::from(band) + 0.5) / f64::from(bands) - 1.0;
            let round = DVec2::from_angle(TAU * (f64::from(ray) + 0.5) / f64::from(rays));
            let width = (1.0 - height * height).sqrt();
            let (out, mut cells) = ((round * width).extend(height), Vec::new());
            solid.crossings(centre, out, |from, to| {
                let radius =
                    |k: u32| from.max(0.0) + (to - from.max(0.0)) * f64::from(k) / f64::from(STEPS);
                cells.extend((0..STEPS).filter(|_| to > 0.0).map(|k| {
                    let (inner, outer) = (radius(k), radius(k + 1));
                    let across = round.perp().extend(0.0) * (inner * width * TAU / f64::from(rays));
                    let (centre, along) =
                        (centre + out * inner.midpoint(outer), out * (outer - inner));
                    Patch { centre, along, across, charge: outer.powi(power) - inner.powi(power) }
                }));
            });
            cells
        };
        let rows = (0..bands).map(|band| (0..rays).flat_map(|k| ray(band, k)).collect::<Vec<_>>());
        let mut rows: Vec<_> = rows.filter(|row| !row.is_empty()).collect();
        let whole: f64 = rows.iter().flatten().map(|cell| cell.charge).sum();
        for cell in rows.iter_mut().flatten() {
            let is_metal = field.response().is_some_and(|it| it.metal_at(cell.centre).is_some());
            let here = divergences(all, cell.centre).map(|it| it * self.charge.signum());
            let (net, gross) =
                here.fold((0.0, 0.0), |(net, gross), it| (net + it, gross + it.max(0.0)));
            cell.charge *=
                if is_metal || net <= 0.0 { 0.0 } else { net / gross * self.charge / whole };
        }
        (whole > 0.0).then_some(Surface::new(self.origin, rows))
    }
}
