//! Lines and charges, cut into pieces that any device can bind.

use std::borrow::Cow;

use compute::lines::{Batch, Knot};
use compute::scene::{Frame, Scene};
use rayon::prelude::*;
use shaders::layout::{Impostor, LineRecord};

use super::line_weights::LineWeights;
use super::settings::mean_spacing;
use crate::canvas::Colour;

/// The knots or charges in a full page: 32 MiB of them.
const PAGE_POINTS: usize = (32 << 20) / size_of::<Knot>();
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
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Self> {
        let knots = batch.knots();
        let colours = colours.filter(|colours| colours.len() == knots.len());
        let page = |lines: Vec<LineRecord>, first: usize| {
            let last = lines.last().map_or(0, |line| line.first_knot + line.knots);
            let range = first..first + last as usize;
            let colours = colours.map_or(&[][..], |colours| &colours[range.clone()]);
            let colours = bytemuck::pod_collect_to_vec(colours).into();
            Self::Lines { lines, knots: knots[range].into(), colours }
        };

        let (mut pages, mut lines) = (Vec::new(), Vec::with_capacity(batch.range().len()));
        let (mut page_start, mut line_end) = (0, 0);
        for line in batch.lines() {
            let line_start = line_end;
            line_end += line.knots.len();
            if !wanted(line.index) {
                continue;
            }
            if line_end - page_start > PAGE_POINTS && !lines.is_empty() {
                pages.push(page(std::mem::take(&mut lines), page_start));
            }
            if lines.is_empty() {
                page_start = line_start;
            }
            lines.push(LineRecord {
                first_knot: (line_start - page_start) as u32,
                knots: line.knots.len() as u32,
                source: batch.numbering.encode(line.source) as u32,
                sink: batch.numbering.encode(line.sink) as u32,
                weight: weights.weight(&line),
            });
        }
        if !lines.is_empty() {
            pages.push(page(lines, page_start));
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

/// A scene's charges, ready to be drawn as impostors.
pub struct Charges {
    pub pages: Vec<Page<'static>>,
    pub frame: Frame,
    /// The mean distance between neighbours if they were spread evenly, in scene lengths.
    pub spacing: f64,
}

impl Charges {
    pub fn new(scene: &Scene) -> Self {
        let (charges, extent) = (&scene.charges[..], scene.extent());
        let frame = Frame::around(extent);
        let largest = charges.par_iter().map(|charge| charge.q.abs()).reduce(|| 0.0, f64::max);
        // For a molecule, red is negative.
        let sign = if scene.is_molecular() { -1.0 } else { 1.0 };
        let run = |first: usize| -> Vec<Impostor> {
            let run = charges.iter().skip(first).step_by(INTERLEAVE);
            run.filter(|charge| charge.q != 0.0)
                .map(|charge| Impostor {
                    position: frame.local_from_scene(scene.place(charge.at)),
                    size: ((charge.q.abs() / largest).sqrt().copysign(sign * charge.q)) as f32,
                })
                .collect()
        };
        let all = (0..INTERLEAVE).into_par_iter().map(run).collect::<Vec<_>>().concat();
        let pages = all.chunks(PAGE_POINTS).map(|page| Page::Charges(page.to_vec())).collect();
        Self { pages, frame, spacing: mean_spacing(extent, charges.len()) }
    }
}
