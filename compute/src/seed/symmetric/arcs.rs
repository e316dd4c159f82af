//! The part of a fan or an outline that lies in its source's wedge, and the seeds along it.

use std::cell::OnceCell;

use glam::DVec3;

use super::density::Share;
use super::group::Symmetry;
use super::nulls::{self, Course};
use super::wedge::{Wedge, turns_of};
use crate::lines::End;
use crate::scene::SourceId;
use crate::scene::neighbours::Site;
use crate::seed::fan::Pattern;
use crate::seed::sources::Sources;
use crate::seed::surface::{Patch, Surface, SurfaceSampler};

enum Path {
    Fan { site: Site, radius: f64 },
    Outline(SurfaceSampler),
}

/// Seeds lie at equal steps of flux along an arc. One on a mirror is shared with the arc's image, so
/// an arc that ends on a mirror is counted in half steps.
pub(super) struct Arc {
    path: Path,
    pub origin: End,
    wedge: Wedge,
    /// The flux that leaves it.
    pub charge: f64,
    /// Whether each end is on a mirror.
    on_mirror: [bool; 2],
    /// Whether its images join up into the source's only loop.
    is_closed: bool,
    /// Of a line from each end.
    courses: [OnceCell<Course>; 2],
}

/// Where an arc's seeds lie.
#[derive(Clone, Copy)]
pub(super) struct Spacing {
    steps: f64,
    /// The steps from the arc's start to its first seed.
    phase: f64,
    /// Round a point charge.
    pattern: Option<Pattern>,
}

impl Spacing {
    /// Whether each end has a seed.
    fn ends(&self) -> [bool; 2] {
        [0.0, self.steps].map(|end| self.steps > 0.0 && (end - self.phase).fract() == 0.0)
    }
}

impl Arc {
    pub fn of_site(sources: &Sources, symmetry: &Symmetry, slot: usize) -> Option<Self> {
        let site = sources.neighbours.sites[slot];
        let origin = End::Source(SourceId::Charge(site.index));
        (symmetry.representative(origin) == origin).then(|| {
            let wedge = symmetry.wedge(origin);
            Self {
                path: Path::Fan { site, radius: sources.seed_radius()(slot) },
                origin,
                wedge,
                charge: site.q.abs() * wedge.span(),
                on_mirror: [wedge.has_mirrors; 2],
                is_closed: true,
                courses: Default::default(),
            }
        })
    }

    /// The arcs of all the outlines of one source.
    pub fn of_outlines(symmetry: &Symmetry, outlines: &[Surface], sign: f64) -> Vec<Self> {
        let origin = outlines[0].origin;
        if symmetry.representative(origin) != origin {
            return Vec::new();
        }
        let mut wedge = symmetry.wedge(origin);
        if let Some(first) = outlines[0].patches().next().filter(|_| !wedge.has_mirrors) {
            // With no mirror any start will do, and this one cuts the fewest outlines.
            wedge.start = turns_of(first.centre - first.along / 2.0 - wedge.apex);
        }
        let emitting = outlines.iter().filter(|it| it.emitted(sign) > 0.0).count();
        let arc = |Run { patches, is_cut, is_closed }| {
            let emits = [0, patches.len() - 1].map(|k| sign * patches[k].charge > 0.0);
            let surface = Surface::new(origin, vec![patches]);
            let charge = surface.emitted(sign);
            (charge > 0.0).then(|| Self {
                path: Path::Outline(SurfaceSampler::new(surface, sign, 0, None)),
                origin,
                wedge,
                charge,
                on_mirror: [0, 1].map(|end| wedge.has_mirrors && is_cut[end] && emits[end]),
                is_closed: is_closed && emits == [true; 2] && emitting == 1,
                courses: Default::default(),
            })
        };
        outlines.iter().flat_map(|outline| clip(&outline.rows[0], wedge)).filter_map(arc).collect()
    }

    /// The sets of lines that one step along it gives.
    pub fn sets_per_step(&self) -> usize {
        if self.on_mirror.contains(&true) { 2 } else { 1 }
    }

    pub fn share(&self, symmetry: &Symmetry) -> Share {
        Share {
            charge: self.charge * self.sets_per_step() as f64,
            lines: symmetry.keeping.len() / self.sets_per_step(),
            period: if self.is_closed { self.wedge.order } else { 1 },
        }
    }

    /// The symmetric spacing nearest to what the source would have anyway.
    pub fn spacing(&self, sets: usize, pattern: impl Fn(&Site, usize) -> Pattern) -> Spacing {
        let steps = sets as f64 / self.sets_per_step() as f64;
        match &self.path {
            Path::Fan { site, .. } => {
                let count = (steps / self.wedge.span()).round().max(1.0) as usize;
                let pattern = pattern(site, count);
                let phase = pattern.steps_from(self.wedge.start, count);
                let phase =
                    if self.wedge.has_mirrors { (2.0 * phase).round() / 2.0 } else { phase };
                Spacing { steps, phase: phase.rem_euclid(1.0), pattern: Some(pattern) }
            }
            Path::Outline(sampler) => {
                // An odd line goes where the field is stronger, unless it is all but even.
                let row = &sampler.surface.rows[0];
                let [first, last] =
                    [row[0], row[row.len() - 1]].map(|it| it.charge.abs() / it.along.length());
                let is_first = self.on_mirror[0] && (!self.on_mirror[1] || 0.98 * first > last);
                let phase = if steps.fract() != 0.0 && is_first { 0.0 } else { 0.5 };
                Spacing { steps, phase, pattern: None }
            }
        }
    }

    /// The same spacing or the one half a step on, whichever has the better lines along mirrors.
    pub fn missing_nulls(
        &self,
        spacing: Spacing,
        sources: &Sources,
        symmetry: &Symmetry,
    ) -> (Spacing, Course) {
        if !self.on_mirror.contains(&true) {
            return (spacing, Course::Clear);
        }
        let course = |end: usize| {
            let (at, axis) = self.wedge.onto_edge(self.point(spacing, end as f64));
            nulls::course(sources.field, symmetry.whole_wedge(), at, axis, sources.sign)
        };
        let rated = |spacing: Spacing| {
            let ends = (0..2).filter(|&end| spacing.ends()[end]);
            let courses = ends.map(|end| *self.courses[end].get_or_init(|| course(end)));
            (spacing, courses.max().unwrap_or(Course::Clear))
        };
        let (own, shifted) = (rated(spacing), Spacing { phase: 0.5 - spacing.phase, ..spacing });
        let may_shift = (0..2).all(|end| self.on_mirror[end] || !shifted.ends()[end]);
        let other = (may_shift && own.1 != Course::Clear).then(|| rated(shifted));
        other.filter(|other| other.1 < own.1).unwrap_or(own)
    }

    /// The number of seeds.
    pub fn count(&self, spacing: Spacing) -> usize {
        let is_shared = self.on_mirror.contains(&true) && spacing.steps > 0.0;
        (if is_shared { spacing.steps - spacing.phase + 1.0 } else { spacing.steps }) as usize
    }

    /// The steps to that position from its start, or from its end if only that is on a mirror.
    pub fn steps_from_mirror(&self, spacing: Spacing, steps: f64) -> f64 {
        let from_start = steps + spacing.phase;
        if self.on_mirror == [false, true] { spacing.steps - from_start } else { from_start }
    }

    /// The position so many steps on from the first seed, and whether it is on a mirror.
    pub fn seed_at(&self, spacing: Spacing, steps: f64) -> (DVec3, bool) {
        let fraction = (steps + spacing.phase) / spacing.steps;
        let at = self.point(spacing, fraction);
        let on_mirror = self.wedge.has_mirrors && (fraction == 0.0 || fraction == 1.0);
        (if on_mirror { self.wedge.onto_edge(at).0 } else { at }, on_mirror)
    }

    fn point(&self, spacing: Spacing, fraction: f64) -> DVec3 {
        match (&self.path, spacing.pattern) {
            (Path::Outline(sampler), _) => sampler.at(0.5, fraction),
            (Path::Fan { site, radius }, pattern) => {
                let turns = self.wedge.start + fraction * self.wedge.span();
                site.at + pattern.unwrap_or(Pattern::Angles { first: 0.0 }).warp(turns) * *radius
            }
        }
    }
}

/// Consecutive patches of an outline within a wedge.
struct Run {
    patches: Vec<Patch>,
    /// Whether the outline goes on beyond each end.
    is_cut: [bool; 2],
    is_closed: bool,
}

fn clip(outline: &[Patch], wedge: Wedge) -> Vec<Run> {
    let mut clipped: Vec<Option<Patch>> = outline.iter().map(|it| clip_patch(it, wedge)).collect();
    let (Some(first), Some(last)) = (outline.first(), outline.last()) else { return Vec::new() };
    let is_loop = outline.len() > 2 && last.leads_to(first);
    let outside = clipped.iter().position(Option::is_none).filter(|_| is_loop);
    if let Some(outside) = outside {
        clipped.rotate_left(outside);
        clipped.push(None);
    }
    let runs: Vec<_> = clipped.split(Option::is_none).collect();
    let run = |(k, patches): (usize, &&[Option<Patch>])| Run {
        patches: patches.iter().flatten().copied().collect(),
        is_cut: [k > 0, k + 1 < runs.len()],
        is_closed: is_loop,
    };
    runs.iter().enumerate().filter(|(_, patches)| !patches.is_empty()).map(run).collect()
}

fn clip_patch(patch: &Patch, wedge: Wedge) -> Option<Patch> {
    let [starts, ends] = [-0.5, 0.5].map(|end| wedge.depths(patch.centre + patch.along * end));
    let (mut from, mut to) = (0.0f64, 1.0f64);
    for (start, end) in starts.into_iter().zip(ends) {
        let crossing = start / (start - end);
        match (start > 0.0, end > 0.0) {
            (false, false) => return None,
            (false, true) => from = from.max(crossing),
            (true, false) => to = to.min(crossing),
            (true, true) => {}
        }
    }
    (to - from > 1e-6).then(|| patch.part(from, to))
}
