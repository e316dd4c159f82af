//! The default radius out to which lines are traced, from the scene's multipole moments.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::scene_field::Field;
use crate::scene::{Charge, Model};

/// Far past any view, so that lines that return reappear.
const FAR: f64 = 1000.0;
/// A background field's seeds lie further out still.
const FAR_UPSTREAM: f64 = 2500.0;
const NEAR: f64 = 20.0;
/// Where charges cancel to this fraction of their gross field, f32 starts to lose its direction. No
/// more than this fraction of the flux gets so far, so little is lost by stopping.
const CANCELLATION: f64 = 1e-4;

impl Field {
    /// How far from the frame's centre lines are traced by default, in the scene's unit of length.
    pub fn bounds_radius(&self) -> f64 {
        in_radii(self) * self.extent().radius()
    }
}

/// In scene radii.
fn in_radii(field: &Field) -> f64 {
    let scene = field.scene();
    if scene.background_field != DVec3::ZERO {
        return FAR_UPSTREAM;
    }
    if field.is_extended() {
        return FAR;
    }
    let (centre, radius) = (field.extent().centre(), field.extent().radius());
    let of_part = |part: &[Charge]| {
        let each = part.iter().map(|c| Moments::of(c.q, (scene.place(c.at) - centre) / radius));
        each.fold(Moments::NONE, Moments::plus)
    };
    // Parts are added in order, so that the bounds don't depend on the number of threads.
    let parts: Vec<Moments> = scene.charges.par_chunks(1 << 15).map(of_part).collect();
    let Moments { gross, net, dipole, second } =
        parts.into_iter().fold(Moments::NONE, Moments::plus);
    let threshold = CANCELLATION * gross;
    if net.abs() >= threshold {
        return FAR;
    }
    let axes = scene.place(DVec3::ONE);
    let mean = second.diagonal().element_sum() / if scene.model == Model::TwoD { 2.0 } else { 3.0 };
    let quadrupole = (second - DMat3::from_diagonal(axes * mean)).abs().to_cols_array();
    let quadrupole = 3.0 * quadrupole.into_iter().fold(0.0, f64::max);
    (dipole.length() / threshold).max((quadrupole / threshold).sqrt()).clamp(NEAR, FAR)
}

#[derive(Clone, Copy)]
struct Moments {
    gross: f64,
    net: f64,
    dipole: DVec3,
    second: DMat3,
}

impl Moments {
    const NONE: Self = Self { gross: 0.0, net: 0.0, dipole: DVec3::ZERO, second: DMat3::ZERO };

    fn of(q: f64, at: DVec3) -> Self {
        let dipole = at * q;
        let second = DMat3::from_cols(dipole * at.x, dipole * at.y, dipole * at.z);
        Self { gross: q.abs(), net: q, dipole, second }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            gross: self.gross + other.gross,
            net: self.net + other.net,
            dipole: self.dipole + other.dipole,
            second: self.second + other.second,
        }
    }
}
