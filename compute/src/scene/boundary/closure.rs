//! Checks that the patches round each bounded region close.
//!
//! By Stokes's theorem, ∮ w dr round every patch of a closed surface adds up to zero, for any
//! function w. One that is zero on the ground plane lets that plane close a surface too.

use std::collections::BTreeMap;

use glam::DVec3;

use super::patch::{Material, Patch};
use super::surface::Surface;
use crate::scene::frame::Extent;
use crate::scene::model::Model;
use crate::scene::source_id::SourceId;

/// The most that the sum may be, for a region of unit radius.
const MAX_OPENING: f64 = 1e-4;

/// Patches, each with 1 if the region is behind it and −1 if it is in front.
pub type Shell<'a> = Vec<(&'a Patch, f64)>;

/// The patches round each dielectric, and round each group of conductors that touch.
pub fn shells<'a>(interfaces: &'a [Patch], contacts: &[[u32; 2]]) -> BTreeMap<SourceId, Shell<'a>> {
    let mut parents = BTreeMap::new();
    let root = |parents: &BTreeMap<u32, u32>, start| {
        std::iter::successors(Some(start), |index| parents.get(index).copied())
            .last()
            .unwrap_or(start)
    };
    for pair in contacts {
        let [a, b] = pair.map(|index| root(&parents, index));
        parents.extend((a != b).then_some((a.max(b), a.min(b))));
    }
    let mut shells = BTreeMap::<_, Shell>::new();
    for patch in interfaces.iter().filter(|patch| patch.front != patch.back) {
        for (material, sense) in [(patch.back, 1.0), (patch.front, -1.0)] {
            let body = match material {
                Material::Medium => continue,
                Material::Dielectric(index) => SourceId::Dielectric(index),
                Material::Metal(index) => SourceId::Conductor(root(&parents, index)),
            };
            shells.entry(body).or_default().push((patch, sense));
        }
    }
    shells
}

pub fn is_closed(shell: &Shell, ground: Option<&Surface>, model: Model) -> bool {
    let extent =
        Extent::of(shell.iter().flat_map(|(patch, _)| [0.0, 1.0].map(|end| patch.point(end, end))));
    let (centre, radius) = (extent.centre(), extent.radius());
    // No symmetry of a scene makes two openings cancel.
    let weight = |at: DVec3| {
        let local = (at - centre) / radius;
        let wave = local.dot(DVec3::new(0.83, -0.47, 0.61))
            + local.dot(DVec3::new(0.37, 0.79, 0.53)).powi(2);
        ground.map_or(wave, |plane| {
            (1.3 + wave) * plane.distance(at) / (radius + plane.distance(centre).abs())
        })
    };
    let round = |&(patch, sense): &(&Patch, f64)| {
        if model == Model::TwoD {
            return DVec3::X
                * sense
                * (weight(patch.point(1.0, 0.0)) - weight(patch.point(0.0, 0.0)));
        }
        let along = |point: &dyn Fn(f64) -> DVec3| {
            let sample = |fraction| {
                let at = point(fraction);
                ((at - centre) / radius, weight(at))
            };
            line_integral(&sample, [0.0, 0.5, 1.0].map(sample), 0.0, 1.0)
        };
        let [low, high] = [0.0, 1.0].map(|t| along(&|s| patch.point(s, t)));
        let [start, end] = [0.0, 1.0].map(|s| along(&|t| patch.point(s, t)));
        (low + end - high - start) * sense
    };
    shell.iter().map(round).sum::<DVec3>().length() <= MAX_OPENING
}

/// ∫ w dr by adaptive Romberg integration, given r and w at the ends and the middle of a range.
fn line_integral(
    sample: &impl Fn(f64) -> (DVec3, f64),
    [a, c, e]: [(DVec3, f64); 3],
    from: f64,
    size: f64,
) -> DVec3 {
    let [b, d] = [0.25, 0.75].map(|fraction| sample(from + size * fraction));
    let trapezia = |nodes: &[(DVec3, f64)]| {
        nodes.windows(2).map(|it| (it[1].0 - it[0].0) * it[0].1.midpoint(it[1].1)).sum::<DVec3>()
    };
    let [one, two, four] = [trapezia(&[a, e]), trapezia(&[a, c, e]), trapezia(&[a, b, c, d, e])];
    let [rough, fine] = [two + (two - one) / 3.0, four + (four - two) / 3.0];
    // The two estimates may agree by chance while the path still bends far.
    let bend = c.0.distance(a.0.midpoint(e.0));
    if (fine.distance(rough) <= MAX_OPENING / 2.0 && bend < 0.05) || size < 1e-3 {
        return fine + (fine - rough) / 15.0;
    }
    line_integral(sample, [a, b, c], from, size / 2.0)
        + line_integral(sample, [c, d, e], from + size / 2.0, size / 2.0)
}
