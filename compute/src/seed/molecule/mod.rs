//! Seeds for molecules and grids, each for an equal flux through a surface or out of an atom.
//!
//! Lines start wherever the field leaves the surface. Where it enters, they are traced backwards,
//! and kept only if they come from elsewhere: the others are already drawn from their starts.

mod patches;

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use self::patches::{Patch, Place};
use super::order::{StratifiedOrder, hash, spread};
use super::settings::{MAX_LINES, Seeding};
use crate::field::{Field, ScalarTracer};
use crate::lines::{End, Heading, Seed};
use crate::scene::SourceId;
use crate::solvent::{GridField, MolecularSurface};

/// By default a molecule has so many lines for each square root of an atom, within this range. More
/// would hide its surface.
const LINES_PER_ROOT_ATOM: f64 = 9.0;
const USUAL_LINES: [f64; 2] = [48.0, 1400.0];
/// Those of a grid that has no atoms.
const GRID_LINES: f64 = 200.0;
/// Seeds lie this many of the grid's steps outside the surface.
const HEIGHT: f64 = 0.01;

/// The flux that lines stand for, in pieces.
pub(super) struct PatchFlux<'a> {
    field: &'a Field,
    seeding: &'a Seeding,
    /// The atoms of [`Seeding::site`] that the scene has, in order.
    site: Vec<usize>,
    patches: Vec<Patch>,
}

impl<'a> PatchFlux<'a> {
    /// There is none unless the field is on a grid, or lines are asked for at a site.
    pub fn new(field: &'a Field, seeding: &'a Seeding) -> Option<Self> {
        let mut site = seeding.site.clone();
        site.retain(|atom| *atom < field.scene().charges.len());
        site.sort_unstable();
        site.dedup();
        let patches = match field.grid_field() {
            Some(grid) => patches::in_grid(field.scene(), grid, &site),
            None if site.is_empty() => return None,
            None => patches::round_atoms(field.scene(), &site),
        };
        Some(Self { field, seeding, site, patches })
    }

    /// The lines for each unit of charge.
    pub fn density(&self) -> f64 {
        let atoms =
            if self.site.is_empty() { self.field.scene().charges.len() } else { self.site.len() };
        let usual = match atoms {
            0 => GRID_LINES,
            _ => {
                (LINES_PER_ROOT_ATOM * (atoms as f64).sqrt()).clamp(USUAL_LINES[0], USUAL_LINES[1])
            }
        };
        // Most lines have an end of each sign.
        let side = |sign: f64| self.patches.iter().map(|it| (sign * it.flux).max(0.0)).sum::<f64>();
        let larger = side(1.0).max(side(-1.0)).max(f64::MIN_POSITIVE.sqrt());
        let density = match (self.seeding.total, self.seeding.per_unit_charge) {
            (None, Some(density)) => density,
            (total, _) => total.map_or(usual, |total| total as f64) / larger,
        };
        density.min(MAX_LINES as f64 / (2.0 * larger))
    }

    /// In an order of which every prefix is a fair sample.
    pub fn seeds(&self) -> Vec<Seed> {
        // Each sign is sampled systematically, so that no part of the surface gets more than its share.
        let (density, mut chosen) = (self.density(), Vec::new());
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
        let seeds = (0..chosen.len()).into_par_iter().with_min_len(16).map(seed);
        if self.site.is_empty() {
            return seeds.collect();
        }
        let tracer = ScalarTracer::coarse(self.field, self.field.bounds_radius());
        seeds
            .filter(|seed| seed.heading == Heading::Along || !self.comes_from_site(&tracer, *seed))
            .collect()
    }

    fn comes_from_site(&self, tracer: &ScalarTracer, seed: Seed) -> bool {
        let line = tracer.trace_seed(seed);
        let surface = self.field.grid_field().and_then(GridField::surface);
        let atom = match (line.end, surface.zip(line.knots.last())) {
            (End::Source(SourceId::Charge(atom)), _) => Some(atom as usize),
            (End::Surface, Some((surface, last))) => surface.nearest_atom(last.value[0]),
            _ => None,
        };
        atom.is_some_and(|atom| self.site.binary_search(&atom).is_ok())
    }

    /// Somewhere on a patch, as `index` has it.
    fn seed(&self, patch: &Patch, index: usize) -> Seed {
        let bits = hash(index as u64);
        let fractions =
            DVec2::new(f64::from(bits as u32), (bits >> 32) as f64) / 2f64.powi(32) - 0.5;
        let (at, origin) = match patch.place {
            Place::Surface { outwards, area } => {
                let (u, v) = outwards.any_orthonormal_pair();
                (
                    self.on_surface(patch, (u * fractions.x + v * fractions.y) * area.sqrt()),
                    End::Surface,
                )
            }
            Place::Rectangle { sides: [u, v], origin } => {
                (patch.at + u * fractions.x + v * fractions.y, origin)
            }
            Place::Atom(atom) => {
                let height = 1.0 - 2.0 * f64::from(spread(index)) / 2f64.powi(32);
                let round = DVec2::from_angle(
                    index as f64 * std::f64::consts::SQRT_2 * std::f64::consts::TAU,
                );
                let direction = (round * (1.0 - height * height).sqrt()).extend(height);
                (
                    patch.at + direction * 2.0 * self.field.frame().min_gap(),
                    End::Source(SourceId::Charge(atom)),
                )
            }
        };
        let heading = match patch.flux > 0.0 {
            true => Heading::Along,
            false if self.site.is_empty() => Heading::AgainstIfFromInfinity,
            false => Heading::Against,
        };
        Seed { at, origin, heading, spread: spread(index) }
    }

    /// The point just outside the surface at an offset from a patch's middle, or at its middle if the
    /// flux has changed sign there.
    fn on_surface(&self, patch: &Patch, offset: DVec3) -> DVec3 {
        let grid = self.field.grid_field();
        let Some((grid, surface)) = grid.zip(grid.and_then(GridField::surface)) else {
            return patch.at;
        };
        let at = lifted(surface, patch.at + offset);
        let (depth, inwards) = surface.depth(at);
        let leaves = depth < 0.0 && grid.at(at).field.dot(inwards) * patch.flux < 0.0;
        if leaves { at } else { lifted(surface, patch.at) }
    }
}

/// By Newton's method, from a point near the surface.
fn lifted(surface: &MolecularSurface, mut at: DVec3) -> DVec3 {
    for _ in 0..3 {
        let (depth, inwards) = surface.depth(at);
        at -= inwards * ((depth + HEIGHT * surface.step()) / inwards.length_squared().max(0.25));
    }
    at
}
