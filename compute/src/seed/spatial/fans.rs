//! The directions of the lines round each point charge.
//!
//! A fan's axis is the field that the rest of the scene makes at its charge, and its first meridian
//! faces the neighbours. Both follow from the scene alone, so any symmetry of the scene is one of the
//! figure, and both turn smoothly during a drag.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec2, DVec3};

use super::symmetry::centres;
use crate::field::{Accuracy, Field};
use crate::scene::SourceId;
use crate::scene::neighbours::Site;
use crate::seed::fan::Pattern;

/// Below this fraction of the sum of its parts, a field or a moment has no direction.
const NEGLIGIBLE: f64 = 1e-6;
/// In radians, too little to see. A line that lay exactly in a mirror could never leave it, and might
/// escape where all its neighbours come back.
const TWIST: f64 = 1e-4;
/// In a lattice, this fraction of the ions have their nearest neighbours along its axes. A few may
/// have been dragged away.
const MIN_IN_LATTICE: f64 = 0.7;

pub(super) struct Fans<'a> {
    field: &'a Field,
    /// Where the sources and the bodies lie.
    neighbours: Vec<DVec3>,
    /// The axes of a simple cubic lattice of ions.
    pub lattice: Option<DMat3>,
}

impl<'a> Fans<'a> {
    pub fn new(field: &'a Field, sites: &[Site]) -> Self {
        Self { field, neighbours: centres(field), lattice: lattice(sites) }
    }

    /// How many charges, shapes and bodies there are.
    pub fn sources(&self) -> usize {
        self.neighbours.len()
    }

    /// On the `usual` number of meridians if that keeps the symmetry, and `offset` of their spacing from
    /// the neighbours. A lone charge has no axis.
    pub fn pattern(&self, site: &Site, count: usize, usual: usize, offset: f64) -> Option<Pattern> {
        if let Some(axes) = self.lattice.filter(|_| [6, 24, 30, 48].contains(&count)) {
            return Some(Pattern::Cubic { turn: DQuat::from_mat3(&axes).as_quat().into() });
        }
        let offsets =
            self.neighbours.iter().map(|at| *at - site.at).filter(|it| *it != DVec3::ZERO);
        let axis = self.axis(site, offsets.clone())?;
        // Half a turn about the axis changes neither this side nor an even number of meridians.
        let side = DVec3::Z.cross(axis).try_normalize().unwrap_or(DVec3::X);
        let across = |it: DVec3| DVec2::new(it.dot(side), it.dot(axis.cross(side))) / it.length();
        let weight = |it: DVec3| (it.length() / self.field.frame().scale).powi(-4);
        let total: f64 = offsets.clone().map(weight).sum();
        let moment = |order: usize| {
            let term = |it: DVec3| {
                let own = across(it);
                DVec2::from_angle(own.to_angle() * order as f64) * own.length_squared() * weight(it)
            };
            Some(offsets.clone().map(term).sum::<DVec2>())
                .filter(|it| it.length() > NEGLIGIBLE * total)
        };
        // Three or more neighbours evenly round the axis need a multiple of their number.
        let own_order = (1..=8).find(|&order| moment(order).is_some()).unwrap_or(1);
        let fits = |it: &usize| it.is_multiple_of(own_order) && count.is_multiple_of(*it);
        let meridians = [usual, 6, 8, 5, 7, 4, 3]
            .into_iter()
            .find(fits)
            .filter(|_| own_order > 2)
            .unwrap_or(usual);
        let angle = moment(meridians)
            .map_or(0.0, |it| (it.to_angle() + offset * TAU) / meridians as f64 + TWIST);
        let side = DQuat::from_axis_angle(axis, angle) * side;
        let turn = DQuat::from_mat3(&DMat3::from_cols(axis, side, axis.cross(side))).as_quat();
        Some(Pattern::Meridians { turn: turn.into(), meridians: meridians as u8 })
    }

    /// Where the others' fields cancel, it points at the nearest of them.
    fn axis(&self, site: &Site, offsets: impl Iterator<Item = DVec3>) -> Option<DVec3> {
        let (scene, own) = (self.field.scene(), Some(SourceId::Charge(site.index)));
        let nearest = offsets.min_by(|a, b| a.length().total_cmp(&(b.length() * (1.0 + 1e-9))));
        let typical =
            nearest.map_or(0.0, |it| site.q.abs() * scene.unit_field() / it.length_squared());
        let rest = self.field.sampler(Accuracy::Interpolated).at_without(site.at, own);
        let noise = if scene.bodies.is_empty() { NEGLIGIBLE } else { 1e-3 };
        let field = rest.map(|it| it.field).filter(|it| it.length() > noise * typical);
        field.or(nearest)?.try_normalize()
    }
}

/// The axes of the simple cubic lattice that these form, if they do.
pub(in crate::seed) fn lattice(sites: &[Site]) -> Option<DMat3> {
    let bonds = |site: &Site| {
        let offsets = sites.iter().map(|other| other.at - site.at).filter(|it| *it != DVec3::ZERO);
        let nearest = offsets.clone().map(DVec3::length).fold(f64::MAX, f64::min);
        Vec::from_iter(offsets.filter(|it| it.length() < 1.02 * nearest).map(DVec3::normalize))
    };
    let all: Vec<Vec<DVec3>> = sites.iter().filter(|_| sites.len() >= 8).map(bonds).collect();
    let richest = all.iter().max_by_key(|bonds| bonds.len())?;
    let x = *richest.first()?;
    let y = richest.iter().find(|it| it.dot(x).abs() < 0.02)?.reject_from(x).normalize();
    let axes = DMat3::from_cols(x, y, x.cross(y));
    let is_along = |bond: &DVec3| axes.transpose_mul_vec3(*bond).abs().max_element() > 0.999;
    let aligned = all.iter().filter(|bonds| bonds.iter().all(is_along)).count();
    let is_solid = richest.iter().any(|it| it.dot(axes.z_axis).abs() > 0.999);
    (is_solid && aligned as f64 >= MIN_IN_LATTICE * sites.len() as f64).then_some(axes)
}
