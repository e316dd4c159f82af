//! The potentials at which equipotentials are drawn.

use std::ops::RangeInclusive;

use compute::analysis::{Grid, MapSampler};
use compute::field::Field;
use compute::scene::geometry::PlacedSolid;
use document::notation::round_step;

use crate::layers::context::{DrawContext, thermal_voltage};
use crate::layers::field::map_plane::MapPlane;

/// About so many span most of the picture.
const LEVELS: usize = 14;
const MAX_LEVELS: f64 = 120.0;
/// Round a charge, curves that are nowhere this many points apart would merge, and are left out.
const MIN_GAP: f32 = 5.5;
/// The gap that the step is widened to leave in all but the strongest fiftieth of a picture with
/// conductors.
const CROWDED_GAP: f64 = 3.0;
/// It is also widened to leave about so many levels between the conductors.
const LEVELS_BETWEEN_METAL: f64 = 16.0;

/// In kT/e, round a molecule in water, whose atoms would otherwise set the step.
const THERMAL_LEVELS: RangeInclusive<i8> = -5..=5;

/// A conductor that may be in view.
pub struct Metal {
    pub solid: PlacedSolid,
    pub potential: f64,
}

impl Metal {
    pub fn all(ctx: &DrawContext, field: &Field) -> Vec<Self> {
        let (scene, plane) = (field.scene(), MapPlane::new(ctx));
        let solved = field.response().map(|response| response.conductors()).unwrap_or_default();
        let all = scene.bodies.conductors.iter().zip(solved).map(|(body, solved)| Self {
            solid: PlacedSolid::new(&body.solid, scene.model),
            potential: solved.potential.value,
        });
        all.filter(|it| it.solid.nearest(plane.centre).distance < plane.half_size.length())
            .collect()
    }
}

pub struct Levels {
    pub potentials: Vec<f64>,
    /// In volts.
    pub step: f64,
    /// Up to the conductors' own, if there are any.
    bounded: Option<RangeInclusive<f64>>,
}

pub fn points_per_metre(ctx: &DrawContext) -> f64 {
    ctx.view.points_per_length() / ctx.scene.units.length.metres()
}

impl Levels {
    pub fn new(ctx: &DrawContext, sampler: &MapSampler, metals: &[Metal]) -> Self {
        let (round, chosen) = (Self::round(ctx, sampler, metals), ctx.layers.levels);
        if chosen.is_empty() {
            return round;
        }
        Self { potentials: chosen.to_vec(), bounded: Some(f64::MIN..=f64::MAX), ..round }
    }

    fn round(ctx: &DrawContext, sampler: &MapSampler, metals: &[Metal]) -> Self {
        if let Some(step) = thermal_voltage(ctx.scene) {
            let potentials = THERMAL_LEVELS.map(|k| f64::from(k) * step).collect();
            return Self { potentials, step, bounded: Some(f64::MIN..=f64::MAX) };
        }
        // They come from a grid of their own, so that they do not change with the detail.
        let plane = MapPlane::new(ctx);
        let grid = Grid::sample_with(sampler, plane.nodes(plane.half_size.max_element() / 40.0));
        let potentials = grid.levels(LEVELS);
        let step = potentials.get(1).map_or(0.0, |second| second - potentials[0]);
        let (&[first, .., last], [metal, ..]) = (&potentials[..], metals) else {
            return Self { potentials, step, bounded: None };
        };
        let of_metal = metals.iter().map(|metal| metal.potential);
        // With no point charge or shape, the potential has a bound everywhere.
        let ends = if sampler.field.scene().sources().next().is_some() {
            [metal.potential; 2]
        } else {
            [first, last]
        };
        let bounded = of_metal.clone().fold(ends[0], f64::min)..=of_metal.fold(ends[1], f64::max);

        let strengths = grid.field.iter().map(|field| field.length()).filter(|it| *it > 0.0);
        let mut strengths: Vec<f32> = strengths.chain([0.0]).collect();
        let rank = (strengths.len() - 1) * 49 / 50;
        let strong = *strengths.select_nth_unstable_by(rank, f32::total_cmp).1;
        let needed = (f64::from(strong) * CROWDED_GAP / points_per_metre(ctx))
            .max((bounded.end() - bounded.start()) / LEVELS_BETWEEN_METAL)
            .min(3.0 * step);
        let mut step = step;
        while step < needed {
            step = round_step(2.6 * step);
        }
        let reach = MAX_LEVELS / 2.0 * step;
        let [low, high] =
            [bounded.start().clamp(first - reach, first), bounded.end().clamp(last, last + reach)];
        let multiples = (low / step).floor() as i64..=(high / step).ceil() as i64;
        Self {
            potentials: multiples.map(|k| k as f64 * step).collect(),
            step,
            bounded: Some(bounded),
        }
    }

    /// In points. Between conductors there is none, since the picture is for where they crowd.
    pub fn min_gap(&self, potential: f64) -> f32 {
        let is_bounded = self.bounded.as_ref().is_some_and(|range| range.contains(&potential));
        if is_bounded { 0.0 } else { MIN_GAP }
    }
}
