//! Scenes that have no solution, found before any work is done.

use glam::DVec3;
use rayon::prelude::*;

use super::domain::Domain;
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Charge, Extent, Shape, SourceId};
use crate::solve_error::{Result, SolveError};

/// A charge nearer than this to a surface, in local units, is on it.
const CONTACT: f64 = 1e-8;
/// The smallest body, in local units, that f32 can still trace lines to.
const MIN_RADIUS: f64 = 5e-6;

pub(super) fn check_sources_and_sizes(domain: &Domain) -> Result {
    let scene = &*domain.scene;
    let placed = |(id, solid)| (id, PlacedSolid::new(solid, scene.model));
    let bodies: Vec<_> =
        scene.bodies.solids().map(placed).map(|(id, it)| (id, it.extent(), it)).collect();
    if let Some(ground) = domain.ground {
        let background = scene.place(scene.background_field);
        let is_oblique = |field: DVec3| {
            field.reject_from_normalized(ground.normal).length() > 1e-6 * background.length()
        };
        if is_oblique(background) || is_oblique(domain.field_of_half_space()) {
            return Err(SolveError::FieldAlongPlane);
        }
    }
    let is_tiny = |extent: &Extent| extent.radius() < MIN_RADIUS * domain.frame.scale;
    if let Some((id, ..)) =
        bodies.iter().find(|(_, extent, solid)| !solid.is_plane() && is_tiny(extent))
    {
        return Err(SolveError::TooSmall(*id));
    }
    let contact = CONTACT * domain.frame.scale;
    let fault = |(charge, source): (usize, &Charge)| {
        let at = Some(scene.place(source.at)).filter(|_| source.q != 0.0)?;
        let is_near =
            |extent: &Extent| (extent.min - at).max(at - extent.max).max_element() <= contact;
        let mut near =
            bodies.iter().filter(|(_, extent, solid)| solid.is_plane() || is_near(extent));
        near.find_map(|(id, _, solid)| match (*id, solid.nearest(at).distance) {
            (SourceId::Conductor(k), distance) if distance <= contact => {
                Some(SolveError::BuriedCharge { charge, conductor: k as usize })
            }
            (SourceId::Dielectric(_), distance) if distance.abs() <= contact => {
                Some(SolveError::ChargeOnSurface { charge })
            }
            _ => None,
        })
    };
    let charges = scene.charges.par_iter().enumerate().with_min_len(1 << 12);
    charges.find_map_first(fault).map_or(Ok(()), Err)?;
    for (index, shape) in scene.shapes.iter().enumerate().filter(|(_, shape)| shape.q != 0.0) {
        let chords = chords(&shape.in_model(scene.model));
        let meets =
            |(solid, _): &(PlacedSolid, _)| chords.iter().any(|&chord| crosses(solid, chord));
        if let Some(conductor) = domain.conductors.iter().position(meets) {
            return Err(SolveError::BuriedShape { shape: index, conductor });
        }
        let permittivity = domain.permittivity(domain.material_of(shape));
        let dielectrics = bodies.iter().filter(|it| matches!(it.0, SourceId::Dielectric(_)));
        let strays = |at: DVec3| {
            domain.permittivity(domain.material_at(at)) != permittivity
                || dielectrics.clone().any(|it| it.2.nearest(at).distance.abs() <= contact)
        };
        let solids = || dielectrics.clone().map(|it| &it.2);
        if chords.iter().flat_map(|&chord| middles_of_parts(solids(), chord)).any(strays) {
            return Err(SolveError::ShapeAcrossSurface { shape: index });
        }
    }
    Ok(())
}

/// Segments that cover a shape.
fn chords(shape: &Shape) -> Vec<[DVec3; 2]> {
    let rim = shape.outline();
    let sides = rim.iter().copied().zip(rim.iter().copied().cycle().skip(1));
    let spokes = sides.clone().filter(|_| shape.form.is_filled());
    let spokes =
        spokes.flat_map(|(a, b)| (0..8).map(move |k| (shape.at, a.lerp(b, f64::from(k) / 8.0))));
    sides.chain(spokes).map(Into::into).collect()
}

/// A point in each part into which the solids' surfaces divide a segment.
fn middles_of_parts<'a>(
    solids: impl Iterator<Item = &'a PlacedSolid>,
    [from, to]: [DVec3; 2],
) -> Vec<DVec3> {
    let mut cuts = vec![0.0, 1.0];
    for solid in solids {
        solid.crossings(from, to - from, |enters, leaves| {
            cuts.extend([enters, leaves].map(|it| it.clamp(0.0, 1.0)));
        });
    }
    cuts.sort_by(f64::total_cmp);
    let parts = cuts.windows(2).filter(|ends| ends[1] - ends[0] > 1e-6);
    parts.map(|ends| from.lerp(to, ends[0].midpoint(ends[1]))).collect()
}

fn crosses(solid: &PlacedSolid, [from, to]: [DVec3; 2]) -> bool {
    let mut does = false;
    solid.crossings(from, to - from, |enters, leaves| does |= enters <= 1.0 && leaves >= 0.0);
    does
}

/// Conductors may touch only if they are held at one potential.
pub(super) fn check_contacts(
    domain: &Domain,
    contacts: &[[u32; 2]],
    is_for_capacitance: bool,
) -> Result {
    contacts.iter().try_for_each(|pair| {
        let conductors = [pair[0].min(pair[1]) as usize, pair[0].max(pair[1]) as usize];
        match conductors.map(|index| domain.fixed_potential(index)) {
            _ if is_for_capacitance => Err(SolveError::NoCapacitance { conductors }),
            [Some(a), Some(b)] if a == b => Ok(()),
            [Some(a), Some(b)] => Err(SolveError::Shorted { conductors, volts: [a, b] }),
            _ => Err(SolveError::NotIsolated { conductors }),
        }
    })
}

/// A body must have some part above the ground plane.
pub(super) fn check_above_ground(domain: &Domain) -> Result {
    let (scene, Some(ground)) = (&*domain.scene, domain.ground) else { return Ok(()) };
    let is_under = |solid: PlacedSolid| {
        let corners = solid
            .faces(8, DVec3::ZERO, 1.0, 1.0)
            .concat()
            .concat()
            .into_iter()
            .flat_map(|it| it.corners);
        let points: Vec<DVec3> =
            if domain.is_two_d() { solid.outlines().concat() } else { corners.collect() };
        let margin = if domain.is_two_d() { 0.0 } else { 0.1 * solid.extent().radius() };
        !solid.is_plane()
            && !points.is_empty()
            && points.iter().all(|&at| ground.height(at) <= -margin)
    };
    let mut low =
        scene.bodies.solids().filter(|(_, solid)| ground.height(scene.place(solid.at)) <= 0.0);
    let under = low.find(|(_, solid)| is_under(PlacedSolid::new(solid, scene.model)));
    under.map_or(Ok(()), |(id, _)| Err(SolveError::UnderPlane(id)))
}
