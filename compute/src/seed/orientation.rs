//! The orientation of the fan of lines round each point charge.
//!
//! In a plane figure every direction comes from the scene and none from the coordinate axes. So a
//! symmetric scene gives a symmetric figure however it is rotated, and fans turn smoothly during a
//! drag.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::background::Window;
use super::fan::Pattern;
use super::settings::SliceSpacing;
use crate::field::Field;
use crate::laws::on_circle;
use crate::scene::neighbours::Site;
use crate::scene::{Charge, Model};

/// What decides the directions round a point charge.
#[derive(Clone, Copy)]
pub(super) struct Orientation {
    pub model: Model,
    pub spacing: SliceSpacing,
    /// None among many charges, where directions are random.
    pub principal: Option<PrincipalAxis>,
}

impl Orientation {
    pub fn pattern(&self, site: &Site, count: usize) -> Pattern {
        let in_space = self.model == Model::ThreeD;
        match self.principal {
            Some(_) if in_space && count >= 4 => Pattern::Spirals,
            Some(principal) if !in_space && count >= 2 => match self.spacing {
                SliceSpacing::EqualAngles => principal.equal_angles(site.at, count),
                SliceSpacing::EqualFlux => principal.equal_flux(site.at),
            },
            _ => Pattern::scattered(in_space, site.index),
        }
    }
}

/// The centroid of a scene's |q|, and the principal axis of its second moment. A background field
/// overrides the axis.
#[derive(Clone, Copy)]
pub(super) struct PrincipalAxis {
    pub centre: DVec3,
    /// A unit vector in the plane.
    pub axis: DVec2,
    /// Within this distance of the centre, the outward direction blends into the axis.
    core_radius: f64,
}

impl PrincipalAxis {
    pub fn new(charges: impl Iterator<Item = Charge> + Clone, field: &Field) -> Self {
        let (radius, background) = (field.extent().radius(), field.scene().background_field);
        let core_radius = radius / 50.0;
        let first = charges.clone().next().map_or(DVec3::ZERO, |charge| charge.at);
        let (moment, weight) = charges.clone().fold((DVec3::ZERO, 0.0), |(moment, weight), c| {
            (moment + (c.at - first) * c.q.abs(), weight + c.q.abs())
        });
        let centre = if weight > 0.0 { first + moment / weight } else { first };
        let offsets = charges.map(|c| ((c.at - centre).truncate(), c.q.abs()));
        // Squaring as complex numbers doubles each angle, so that opposite sides add up.
        let spread: DVec2 = offsets.clone().map(|(offset, q)| offset.rotate(offset) * q).sum();
        let axis = background.truncate().try_normalize().unwrap_or_else(|| {
            if spread.length() > 1e-6 * weight * radius * radius {
                return DVec2::from_angle(spread.to_angle() / 2.0);
            }
            let outer = offsets.map(|(offset, _)| offset).find(|it| it.length() > core_radius);
            outer.map_or(DVec2::X, DVec2::normalize)
        });
        Self { centre, axis, core_radius }
    }

    /// The direction away from the rest of the scene, in turns.
    pub fn outward(&self, at: DVec3) -> f64 {
        let offset = (at - self.centre).truncate();
        (offset + self.axis * (self.core_radius - offset.length()).max(0.0)).to_angle() / TAU
    }

    /// Half a step off the outward direction, along which a line may never come back.
    pub fn equal_angles(&self, at: DVec3, count: usize) -> Pattern {
        Pattern::Angles { first: self.outward(at) + 0.5 / count as f64 }
    }

    pub fn equal_flux(&self, at: DVec3) -> Pattern {
        let outward = self.axis * self.axis.dot((at - self.centre).truncate()).signum();
        Pattern::Flux { axis: outward.to_angle() / TAU }
    }
}

/// The flux function Σλθ of line charges, counted in lines. Every line of the figure lies a whole
/// number from one level of it, so neighbouring families line up.
pub(super) struct FluxFunction<'a> {
    /// Each site with its lines, negative where they end.
    sites: Vec<(Site, f64)>,
    window: Option<&'a Window>,
    level: f64,
}

impl<'a> FluxFunction<'a> {
    pub fn new(
        sites: Vec<(Site, f64)>,
        window: Option<&'a Window>,
        axis: Option<PrincipalAxis>,
    ) -> Self {
        let mut function = Self { sites, window, level: 0.5 };
        let net: f64 = function.sites.iter().map(|(_, lines)| lines).sum();
        if let Some(window) = window {
            function.level += function.at(window.centre, None);
        } else if let Some(axis) = axis.filter(|_| net != 0.0) {
            // No level is special then. Take the mean of those that the fans would choose alone.
            let fans = function.sites.iter().filter(|(_, lines)| *lines > 0.0);
            let preferred = |(site, lines): &(Site, f64)| {
                let level = function.at(site.at, Some(site.index)) + lines * axis.outward(site.at);
                on_circle(level) * *lines
            };
            function.level += fans.map(preferred).sum::<DVec3>().truncate().to_angle() / TAU;
        }
        function
    }

    pub fn pattern(&self, site: &Site, count: usize) -> Pattern {
        Pattern::Angles { first: (self.level - self.at(site.at, Some(site.index))) / count as f64 }
    }

    /// Takes the nearer of the two levels that are symmetric about a mirror through this point. A
    /// background's window has fixed the level already.
    pub fn snap_to_mirror(&mut self, on_mirror: DVec3) {
        if self.window.is_none() {
            let there = self.at(on_mirror, None);
            self.level = there + (2.0 * (self.level - there)).round() / 2.0;
        }
    }

    /// Takes the other of those two.
    pub fn shift_half_a_line(&mut self) {
        self.level += if self.window.is_none() { 0.5 } else { 0.0 };
    }

    /// Whether a line runs through a point on a mirror. If none does, they pass half a step away.
    pub fn has_line_at(&self, on_mirror: DVec3) -> bool {
        let lines = self.at(on_mirror, None) - self.level;
        (lines - lines.round()).abs() < 0.25
    }

    /// If so, a mirror has a line along all of its length or along none of it.
    pub fn has_even_counts(&self) -> bool {
        self.sites.iter().all(|(_, lines)| lines % 2.0 == 0.0)
    }

    fn at(&self, at: DVec3, without: Option<u32>) -> f64 {
        let others = self.sites.iter().filter(|(site, _)| Some(site.index) != without);
        let turns: f64 =
            others.map(|(site, lines)| lines * (at - site.at).truncate().to_angle() / TAU).sum();
        turns + self.window.map_or(0.0, |window| window.lines_left_of_centre(at))
    }
}
