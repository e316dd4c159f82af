//! Seeds on a molecule's surface, each for an equal flux through it.
//!
//! Lines start wherever the field leaves the surface. Where it enters, they are traced backwards,
//! and kept only if they come from the solvent: the others are already drawn from their starts.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::order::{StratifiedOrder, hash, spread};
use super::settings::{MAX_LINES, Seeding};
use crate::field::Field;
use crate::lines::{End, Heading, Seed};
use crate::morton::morton_code;
use crate::solvent::Solvation;

/// By default a molecule has so many lines for each square root of an atom, within this range.
const LINES_PER_ROOT_ATOM: f64 = 20.0;
const USUAL_LINES: [f64; 2] = [100.0, 6000.0];
/// Seeds lie this many of the grid's steps outside the surface.
const HEIGHT: f64 = 0.01;

/// A piece of the surface, about a step wide.
struct Patch {
    at: DVec3,
    outwards: DVec3,
    area: f64,
    /// The flux of D out through it, as a charge in the scene's unit.
    flux: f64,
}

/// The patches in Morton order, so that a run of them lies close together.
pub(super) struct SurfaceFlux<'a> {
    solvation: &'a Solvation,
    patches: Vec<Patch>,
    atoms: usize,
    /// The flux of whichever sign has more. Most lines have an end of each.
    larger: f64,
}

impl<'a> SurfaceFlux<'a> {
    pub fn new(field: &Field, solvation: &'a Solvation) -> Self {
        let (scene, step, origin) = (field.scene(), solvation.step(), solvation.cavity.core.origin);
        let mut points: Vec<_> = solvation.surface_points().collect();
        points.par_sort_by_cached_key(|at| morton_code(((*at - origin) / step).as_uvec3()));
        let charge = scene.solvent.permittivity / (scene.unit_field() * scene.model.solid_angle());
        let patch = |at: DVec3| {
            let outwards = -solvation.depth(at).1.try_normalize()?;
            // The points are where the grid's edges cross the surface.
            let area = step * step / outwards.abs().element_sum();
            let flux = solvation.in_solvent(at).field.dot(outwards) * area * charge;
            Some(Patch { at, outwards, area, flux })
        };
        let patches: Vec<_> = points.into_par_iter().filter_map(patch).collect();
        let side =
            |sign: f64| patches.iter().map(|patch| (sign * patch.flux).max(0.0)).sum::<f64>();
        let larger = side(1.0).max(side(-1.0));
        Self { solvation, patches, atoms: scene.charges.len(), larger }
    }

    /// The lines for each unit of charge.
    pub fn density(&self, seeding: &Seeding) -> f64 {
        let usual = (LINES_PER_ROOT_ATOM * (self.atoms as f64).sqrt())
            .clamp(USUAL_LINES[0], USUAL_LINES[1]);
        let larger = self.larger.max(f64::MIN_POSITIVE.sqrt());
        let density = match (seeding.total, seeding.per_unit_charge) {
            (None, Some(density)) => density,
            (total, _) => total.map_or(usual, |total| total as f64) / larger,
        };
        density.min(MAX_LINES as f64 / (2.0 * larger))
    }

    /// In an order of which every prefix is a fair sample.
    pub fn seeds(&self, seeding: &Seeding) -> Vec<Seed> {
        // Each sign is sampled systematically, so that no part of the surface gets more than its share.
        let (density, mut chosen) = (self.density(seeding), Vec::new());
        for sign in [1.0, -1.0] {
            let mut lines = 0.5;
            for patch in self.patches.iter().filter(|patch| patch.flux * sign > 0.0) {
                let before: f64 = lines;
                lines += patch.flux.abs() * density;
                chosen.extend(std::iter::repeat_n(patch, lines as usize - before as usize));
            }
        }
        let order = StratifiedOrder::new(chosen.len());
        let seed = |rank| self.seed(chosen[order.item(rank)], order.item(rank));
        (0..chosen.len()).into_par_iter().with_min_len(1 << 10).map(seed).collect()
    }

    /// Somewhere on a patch, as `index` has it.
    fn seed(&self, patch: &Patch, index: usize) -> Seed {
        let (bits, (u, v)) = (hash(index as u64), patch.outwards.any_orthonormal_pair());
        let fractions = DVec2::new(f64::from(bits as u32), (bits >> 32) as f64) / 2f64.powi(32);
        let offset = (fractions - 0.5) * patch.area.sqrt();
        let step = self.solvation.step();
        let on_surface = |mut at: DVec3| {
            for _ in 0..3 {
                let (depth, inwards) = self.solvation.depth(at);
                at -= inwards * ((depth + HEIGHT * step) / inwards.length_squared().max(0.25));
            }
            at
        };
        // The flux may have changed sign within the patch.
        let leaves = |at: &DVec3| {
            let (depth, inwards) = self.solvation.depth(*at);
            depth < 0.0 && self.solvation.in_solvent(*at).field.dot(inwards) * patch.flux < 0.0
        };
        let at = Some(on_surface(patch.at + u * offset.x + v * offset.y)).filter(leaves);
        let heading =
            if patch.flux > 0.0 { Heading::Along } else { Heading::AgainstIfFromInfinity };
        let at = at.unwrap_or_else(|| on_surface(patch.at));
        Seed { at, origin: End::Surface, heading, spread: spread(index) }
    }
}
