//! Seeds that give a symmetric scene a symmetric figure in a plane.
//!
//! Only one of each set of equivalent sources is seeded, and only within its wedge. Every other seed
//! is an image of one of those, so that neither rounding nor the solver's error can favour a side.

mod arcs;
mod density;
mod group;
mod nulls;
mod pairing;
mod parts;
mod rehearsal;
mod wedge;

use std::cell::OnceCell;

use glam::DVec3;

use super::background::Window;
use super::counts::apportion;
use super::order::{spread, spread_through};
use super::orientation::{FluxFunction, Orientation};
use super::settings::SliceSpacing;
use super::sources::Sources;
use super::space_charge;
use super::surface::Surface;
use crate::field::tracer::Streamline;
use crate::laws::on_circle;
use crate::lines::{End, Seed};
use crate::scene::neighbours::Site;
use crate::scene::{Model, SourceId};
use arcs::{Arc, Spacing};
use density::Share;
use nulls::Course;
use wedge::turns_of;

pub(super) use group::Symmetry;

/// More lines than this can't be told apart.
pub(super) const MAX_LINES: f64 = 10_000.0;

pub(super) struct Figure {
    pub density: f64,
    pub seeds: Vec<Seed>,
    /// Those of them that lie on a mirror.
    pub on_mirrors: Vec<Seed>,
    /// Whether the lines that come in from infinity are among them.
    pub has_incoming: bool,
}

/// A seed in a wedge, and whether it is on a mirror.
type Representative = (Seed, bool);

impl Symmetry {
    /// Turns the principal axis exactly along or across a mirror.
    pub fn orient(&self, mut orientation: Orientation) -> Orientation {
        let whole = self.whole_wedge();
        if whole.order > 2 {
            // The charges are in no row, and the scene has no long axis.
            orientation.spacing = SliceSpacing::EqualAngles;
        }
        if let Some(principal) = &mut orientation.principal {
            principal.centre = self.balanced(principal.centre);
            if whole.has_mirrors {
                let off = turns_of(principal.axis.extend(0.0)) - whole.start;
                let quarters = if whole.order > 2 { 0.0 } else { (4.0 * off).round() };
                principal.axis = on_circle(whole.start + quarters / 4.0).truncate();
            }
        }
        orientation
    }

    /// Replaces the seeds outside the wedges with images of those inside.
    pub fn symmetrise(&self, seeds: Vec<Seed>) -> Vec<Seed> {
        self.images(&self.representatives(seeds)).map(|(seed, _)| seed).collect()
    }

    fn representatives(&self, seeds: Vec<Seed>) -> Vec<Representative> {
        let seeds = seeds.into_iter().filter(|it| self.representative(it.origin) == it.origin);
        seeds.filter_map(|seed| Some((seed, self.wedge(seed.origin).locate(seed.at)?))).collect()
    }

    /// The rotations alone reach every image of a point on a mirror.
    fn images(&self, seeds: &[Representative]) -> impl Iterator<Item = Representative> {
        self.keeping.iter().flat_map(move |operation| {
            let is_rotation = operation.mirror().is_none();
            let seeds = seeds.iter().filter(move |(_, on_mirror)| is_rotation || !on_mirror);
            seeds.map(|(seed, on_mirror)| (self.image(operation, seed), *on_mirror))
        })
    }
}

/// Lays out the lines of one symmetric scene, whose surfaces are all outlines.
pub(super) struct Planner<'a> {
    sources: &'a Sources<'a>,
    symmetry: &'a Symmetry,
    orientation: Orientation,
    arcs: Vec<Arc>,
    /// Whether the fans follow the flux function.
    is_aligned: bool,
    nulls: OnceCell<Vec<DVec3>>,
}

impl<'a> Planner<'a> {
    pub fn new(sources: &'a Sources, symmetry: &'a Symmetry, orientation: Orientation) -> Self {
        let sites = &sources.neighbours.sites;
        let mut slots: Vec<_> =
            (0..sites.len()).filter(|&k| sources.sign * sites[k].q > 0.0).collect();
        // The scene's order, which no drag changes.
        slots.sort_unstable_by_key(|&slot| sites[slot].index);
        let mut arcs: Vec<Arc> =
            slots.into_iter().filter_map(|k| Arc::of_site(sources, symmetry, k)).collect();
        let of_source = |outlines: &[Surface]| Arc::of_outlines(symmetry, outlines, sources.sign);
        arcs.extend(sources.surfaces.chunk_by(|a, b| a.origin == b.origin).flat_map(of_source));
        let is_aligned = sources.has_flux_function();
        Self { sources, symmetry, orientation, arcs, is_aligned, nulls: OnceCell::new() }
    }

    pub fn figure(mut self, wanted: f64, is_given: bool) -> Figure {
        let (sources, symmetry) = (self.sources, self.symmetry);
        let (density, counts) = if let Some(counts) = self.sampled(wanted) {
            self.is_aligned = false;
            (wanted, counts)
        } else {
            let misses_nulls = |density, counts: &[usize]| self.spacings(density, counts).1;
            density::nearest(&self.shares(), wanted, is_given, misses_nulls)
        };
        let (spacings, heading) = (self.spacings(density, &counts).0, sources.heading());
        let each = self.arcs.iter().zip(spacings);
        let on_arcs: Vec<_> = each
            .flat_map(|(arc, it)| (0..arc.count(it)).map(move |k| (arc, it, k as f64)))
            .collect();
        let window = sources.window(&self.orientation, density);
        let in_window =
            symmetry.representatives(window.as_ref().map_or_else(Vec::new, |it| it.seeds(heading)));
        let shifted = |rank: usize, shift: f64| {
            let (seed, on_mirror, position) =
                if let Some(&(arc, spacing, steps)) = on_arcs.get(rank) {
                    let (at, on_mirror) = arc.seed_at(spacing, steps + shift);
                    (
                        Seed { at, origin: arc.origin, heading, spread: 0 },
                        on_mirror,
                        arc.steps_from_mirror(spacing, steps),
                    )
                } else {
                    let (seed, on_mirror) = in_window[rank - on_arcs.len()];
                    let step = window.as_ref().map_or(DVec3::ZERO, Window::step);
                    let position =
                        window.as_ref().map_or(0.0, |it| it.lines_left_of_centre(seed.at).abs());
                    (Seed { at: seed.at + step * shift, ..seed }, on_mirror, position)
                };
            let spread = sources.passing().map_or(spread(rank), |it| spread_through(position, it));
            (space_charge::start(sources, Seed { spread, ..seed }), on_mirror)
        };
        let (mut bare, on_mirror): (Vec<Seed>, Vec<bool>) =
            (0..on_arcs.len() + in_window.len()).map(|rank| shifted(rank, 0.0)).unzip();
        let movable = |rank: usize, shift| (!on_mirror[rank]).then(|| shifted(rank, shift).0);
        let lines = rehearsal::lines(sources, symmetry, &mut bare, movable);
        let seeds: Vec<Representative> = bare.into_iter().zip(on_mirror).collect();
        let paired = lines.and_then(|lines| self.paired(&seeds, &lines));
        let (has_incoming, seeds) = (paired.is_some(), paired.unwrap_or(seeds));
        let all: Vec<Representative> = symmetry.images(&seeds).collect();
        let on_mirrors = all.iter().filter(|it| it.1).map(|it| it.0).collect();
        Figure { density, seeds: all.iter().map(|it| it.0).collect(), on_mirrors, has_incoming }
    }

    /// With more point charges than lines, sets of them are sampled by flux. Each gets whole steps,
    /// since a lone line from a mirror would run along it.
    fn sampled(&self, density: f64) -> Option<Vec<usize>> {
        let (sources, sign) = (self.sources, self.sources.sign);
        let charges = sources.neighbours.sites.iter().filter(|site| sign * site.q > 0.0).count();
        if sources.emitted * density >= 0.75 * charges as f64 {
            return None;
        }
        let quotas: Vec<f64> = self.arcs.iter().map(|arc| arc.charge * density).collect();
        let steps = apportion(quotas.len(), |k| quotas[k]);
        let sets =
            self.arcs.iter().zip(&steps).map(|(arc, &steps)| steps as usize * arc.sets_per_step());
        (density == 0.0 || steps.iter().any(|steps| *steps > 0)).then(|| sets.collect())
    }

    /// One for each arc, then the background's, and in `2d` that of a central sink, whose count must
    /// fit as well.
    fn shares(&self) -> Vec<Share> {
        let sinks =
            self.sources.neighbours.sites.iter().filter(|it| self.sources.sign * it.q < 0.0);
        let of_sink = |site: &Site| {
            let period = self.symmetry.wedge(End::Source(SourceId::Charge(site.index))).order;
            (period > 1 && self.orientation.model == Model::TwoD).then(|| Share {
                charge: site.q.abs() / period as f64,
                lines: 0,
                period,
            })
        };
        let background = self.sources.background.map(|it| Share {
            charge: it.charge() / 2.0,
            lines: 2,
            period: 0,
        });
        let arcs = self.arcs.iter().map(|arc| arc.share(self.symmetry));
        arcs.chain(background).chain(sinks.filter_map(of_sink)).collect()
    }

    /// Each arc's spacing, and whether the lines then miss every null on the mirrors.
    fn spacings(&self, density: f64, counts: &[usize]) -> (Vec<Spacing>, bool) {
        let arcs = self.arcs.iter().zip(counts);
        if self.is_aligned {
            let window = self.sources.window(&self.orientation, density);
            let mut function =
                self.sources.flux_function(&self.orientation, window.as_ref(), density);
            let misses_nulls = self.choose_level(&mut function);
            let pattern = |site: &Site, count| function.pattern(site, count);
            return (arcs.map(|(arc, &sets)| arc.spacing(sets, pattern)).collect(), misses_nulls);
        }
        let mut misses_nulls = true;
        let spacing = |(arc, &sets): (&Arc, &usize)| {
            let spacing = arc.spacing(sets, |site, count| self.orientation.pattern(site, count));
            let (spacing, course) = arc.missing_nulls(spacing, self.sources, self.symmetry);
            misses_nulls &= course == Course::Clear;
            spacing
        };
        (arcs.map(spacing).collect(), misses_nulls)
    }

    /// A mirror allows two levels of the flux function. Takes the nearer, unless the other has fewer
    /// lines through nulls, and returns whether it has none.
    fn choose_level(&self, function: &mut FluxFunction) -> bool {
        let (field, whole) = (self.sources.field, self.symmetry.whole_wedge());
        if !whole.has_mirrors {
            return true;
        }
        let beyond = whole.edges().map(|edge| whole.apex + edge * (4.0 * field.extent().radius()));
        function.snap_to_mirror(beyond[0]);
        if function.has_even_counts() && !beyond.iter().any(|&at| function.has_line_at(at)) {
            return true;
        }
        let nulls = self.nulls.get_or_init(|| nulls::on_mirrors(field, whole));
        let hits = |it: &FluxFunction| nulls.iter().filter(|&&at| it.has_line_at(at)).count();
        if 2 * hits(function) > nulls.len() {
            function.shift_half_a_line();
        }
        hits(function) == 0
    }

    /// The seeds made symmetric under a swap of the signs too, if the scene is.
    fn paired(
        &self,
        seeds: &[Representative],
        lines: &[Streamline],
    ) -> Option<Vec<Representative>> {
        let mut paired = Vec::new();
        for (&(seed, on_mirror), line) in seeds.iter().zip(lines) {
            let copies = pairing::copies(self.sources, self.symmetry, seed, line)?;
            paired.extend(copies.into_iter().map(|seed| (seed, on_mirror)));
        }
        Some(paired).filter(|_| !seeds.is_empty())
    }
}
