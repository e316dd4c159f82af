//! Lines and charges, cut into pieces that any device can bind.

use std::borrow::Cow;

use compute::lines::{Batch, Knot};
use compute::scene::{Charge, Extent, Frame, Scene};
use glam::DVec3;
use rayon::prelude::*;
use shaders::layout::{Impostor, LineRecord};

use super::line_weights::LineWeights;
use super::settings::mean_spacing;
use crate::canvas::Colour;

/// The knots or charges in a full page: 32 MiB of them.
const PAGE_POINTS: usize = (32 << 20) / size_of::<Knot>();
const LINES_PER_TASK: usize = 2048;
/// Charges are stored as this many interleaved runs, so that any prefix of them is spread over
/// the scene. It is prime because lattices and alternating signs have short even periods.
const INTERLEAVE: usize = 17;

pub enum Page<'a> {
    Lines {
        lines: Vec<LineRecord>,
        knots: Cow<'a, [Knot]>,
        /// One for each knot, or none.
        colours: Cow<'a, [u32]>,
    },
    Charges(Vec<Impostor>),
}

impl<'a> Page<'a> {
    /// The lines of a batch whose seeds are `wanted`. Colours count only if each knot has one.
    pub fn of_batch(
        batch: &'a Batch,
        colours: Option<&[Colour]>,
        weights: LineWeights,
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Vec<Self> {
        let knots = batch.knots();
        let colours = colours.filter(|colours| colours.len() == knots.len());
        let record = |seed: usize| {
            let line = batch.ends(seed).filter(|_| wanted(seed))?;
            Some(LineRecord {
                first_knot: line.knots.start as u32,
                knots: line.knots.len() as u32,
                source: batch.numbering.encode(line.source) as u32,
                sink: batch.numbering.encode(line.sink) as u32,
                weight: weights.weight(seed, &line),
            })
        };
        let seeds = batch.range().into_par_iter().with_min_len(LINES_PER_TASK);
        let records = seeds.map(|seed| record(seed).unwrap_or_default());
        let (mut lines, mut pages) = (records.collect::<Vec<_>>(), Vec::new());
        lines.retain(|line| line.knots > 0);
        while let Some(start) = lines.first().map(|line| line.first_knot) {
            let end = |line: &LineRecord| (line.first_knot + line.knots) as usize;
            let count =
                lines.partition_point(|line| end(line) - start as usize <= PAGE_POINTS).max(1);
            let (range, later) = (start as usize..end(&lines[count - 1]), lines.split_off(count));
            if start > 0 {
                lines.iter_mut().for_each(|line| line.first_knot -= start);
            }
            let colours = colours.map_or(&[][..], |colours| &colours[range.clone()]);
            let colours = bytemuck::pod_collect_to_vec(colours).into();
            let lines = std::mem::replace(&mut lines, later);
            pages.push(Self::Lines { lines, knots: knots[range].into(), colours });
        }
        pages
    }

    /// How many lines or charges it holds.
    pub fn items(&self) -> u32 {
        match self {
            Self::Lines { lines, .. } => lines.len() as u32,
            Self::Charges(impostors) => impostors.len() as u32,
        }
    }

    pub fn bytes(&self) -> u64 {
        (match self {
            Self::Lines { lines, knots, colours } => {
                size_of_val(&lines[..]) + size_of_val(&knots[..]) + size_of_val(&colours[..])
            }
            Self::Charges(impostors) => size_of_val(&impostors[..]),
        }) as u64
    }

    /// A copy that outlives its batch.
    pub fn detached(&self) -> Page<'static> {
        match self {
            Self::Lines { lines, knots, colours } => Page::Lines {
                lines: lines.clone(),
                knots: knots.to_vec().into(),
                colours: colours.to_vec().into(),
            },
            Self::Charges(impostors) => Page::Charges(impostors.clone()),
        }
    }
}

/// How a scene's charges become impostors, and where each is stored.
pub struct Charges {
    pub frame: Frame,
    /// The mean distance between neighbours if they were spread evenly, in scene lengths.
    pub spacing: f64,
    extent: Extent,
    /// Whether a move may have changed the extent, and with it the frame and the spacing.
    pub is_outdated: bool,
    /// The charge of an impostor of size 1.
    unit: f64,
}

impl Charges {
    pub fn new(scene: &Scene) -> Self {
        let (charges, extent) = (&scene.charges[..], scene.extent());
        let largest = scene.largest_charge().max(f64::MIN_POSITIVE);
        // For a molecule, red is negative.
        let unit = if scene.is_molecular() { -largest } else { largest };
        Self {
            frame: Frame::around(extent),
            spacing: mean_spacing(extent, charges.len()),
            extent,
            is_outdated: false,
            unit,
        }
    }

    pub fn pages(&self, scene: &Scene) -> Vec<Page<'static>> {
        let run = |first: usize| -> Vec<Impostor> {
            (first..scene.charges.len())
                .step_by(INTERLEAVE)
                .map(|k| self.impostor(scene, k))
                .collect()
        };
        let all = (0..INTERLEAVE).into_par_iter().map(run).collect::<Vec<_>>().concat();
        all.chunks(PAGE_POINTS).map(|page| Page::Charges(page.to_vec())).collect()
    }

    /// The page, the place in it and the impostor of each charge that has moved since `earlier`, which
    /// these are of. `None` if they can't serve for `scene`.
    pub fn moves(
        &mut self,
        earlier: &Scene,
        scene: &Scene,
    ) -> Option<Vec<(usize, usize, Impostor)>> {
        let moved = scene
            .moved_charges(earlier)
            .filter(|_| scene.is_molecular() == earlier.is_molecular())?;
        let Extent { min, max } = self.extent;
        let is_inside =
            |at: DVec3| (at.cmpgt(min) & at.cmplt(max) | at.cmpeq(min) & min.cmpeq(max)).all();
        let keeps_extent =
            |&k: &usize| [earlier, scene].iter().all(|it| is_inside(it.place(it.charges[k].at)));
        self.is_outdated |= !moved.iter().all(keeps_extent);
        let stored = |k: usize| {
            let (count, run) = (scene.charges.len(), k % INTERLEAVE);
            let slot = run * (count / INTERLEAVE) + run.min(count % INTERLEAVE) + k / INTERLEAVE;
            (slot / PAGE_POINTS, slot % PAGE_POINTS, self.impostor(scene, k))
        };
        Some(moved.into_iter().map(stored).collect())
    }

    fn impostor(&self, scene: &Scene, index: usize) -> Impostor {
        let (Charge { at, q }, frame) = (scene.charges[index], self.frame);
        let size = (q / self.unit).abs().sqrt().copysign(q / self.unit) as f32;
        Impostor { position: frame.local_from_scene(scene.place(at)), size }
    }
}
