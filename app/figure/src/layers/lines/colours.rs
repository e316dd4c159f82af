//! The colours of field lines.

use std::iter::repeat_n;
use std::sync::Arc;

use compute::field::{Accuracy, Field, Sample};
use compute::lines::{Batch, End, Knot, Line, SourceNumbering};
use compute::scene::Model;
use document::Document;
use document::view::{LineColour, Theme};
use glam::DVec3;
use shaders::lit::Tube;

use crate::canvas::{Colour, Palette, RampUse, Ramps};
use crate::layers::annotations::colour_scale::ColourScale;

/// Seven, so that charges of alternating sign still use them all.
const SOURCE_COLOURS: [u32; 7] =
    [0xd9552b, 0x1f6fbf, 0x14946c, 0xb0479f, 0xcf9400, 0x2aa7c9, 0x7454c4];

/// How one field's lines are coloured. It does not depend on the view.
pub struct LineColours {
    pub(crate) field: Arc<Field>,
    rule: LineColour,
    theme: Theme,
    palette: &'static Palette,
    pub(crate) scale: Option<ColourScale>,
}

impl LineColours {
    pub fn new(document: &Document, field: &Arc<Field>) -> Self {
        let (rule, theme) = (document.layers.line_colour, document.style.theme);
        let values = || {
            let samples = field
                .sampler(Accuracy::Approximate)
                .at_many(&neighbourhood(field))
                .into_iter()
                .flatten();
            samples.map(move |sample| value(rule, sample))
        };
        let scale = match rule {
            LineColour::Strength => {
                ColourScale::of_strength(&Ramps::of(theme).strength_lines, values())
            }
            LineColour::Potential => {
                let ramp = &Ramps::of(theme).potential_lines;
                ColourScale::of_potential(ramp, field.scene(), theme, values())
            }
            LineColour::Plain | LineColour::Source => None,
        };
        let scale = scale.map(|it| it.chosen(&document.layers.colours, theme, RampUse::Lines));
        Self { field: Arc::clone(field), rule, theme, palette: Palette::of(theme), scale }
    }

    /// The ends of the scale, if lines are coloured by a quantity.
    pub fn range(&self) -> Option<[f64; 2]> {
        self.scale.map(|scale| [scale.low, scale.high].map(f64::from))
    }

    /// Whether lines have colours other than the palette's.
    pub(crate) fn vary(&self) -> bool {
        self.scale.is_some() || self.rule == LineColour::Source
    }

    /// A colour for each of the batch's knots, or `None` if every line has the palette's own.
    pub fn of_knots(&self, batch: &Batch) -> Option<Vec<Colour>> {
        let mut colours: Vec<Colour> = if self.scale.is_some() {
            let position = |knot: &Knot| batch.frame.scene_from_local(knot.position);
            let points: Vec<_> = batch.knots().iter().map(position).collect();
            let mut colours = self.of_points(&points, ColourScale::colour);
            // An end on a charge has no value of its own, and takes its neighbour's.
            let mut rest = &mut colours[..];
            for line in batch.lines() {
                let Some(own) = rest.split_off_mut(..line.knots.len()) else { break };
                let last = own.len() - 1;
                (own[0], own[last]) = (own[0].or(own[1]), own[last].or(own[last - 1]));
            }
            colours.into_iter().map(|colour| colour.unwrap_or(self.palette.line)).collect()
        } else if self.rule == LineColour::Source || batch.is_weighted() {
            let of_line = |line: Line| repeat_n(self.of_source(line.source), line.knots.len());
            batch.lines().flat_map(of_line).collect()
        } else {
            return None;
        };
        if batch.is_weighted() {
            let weights = batch.lines().flat_map(|line| repeat_n(line.weight, line.knots.len()));
            colours.iter_mut().zip(weights).for_each(|(own, weight)| *own = own.mul_alpha(weight));
        }
        Some(colours)
    }

    /// The colours at these points of lines that come from `source`.
    pub(crate) fn along(&self, source: End, points: &[DVec3]) -> Vec<Colour> {
        let colours = self.of_points(points, ColourScale::coarse_colour).into_iter();
        colours.map(|colour| colour.unwrap_or(self.of_source(source))).collect()
    }

    /// Gives tubes the scale's smooth shades, if there is one. All are sampled at once, since a far field
    /// repays only for many points. An end on a charge takes its neighbour's.
    pub(crate) fn shade<'a>(&self, tubes: impl Iterator<Item = &'a mut Tube>) {
        let tubes: Vec<_> = tubes.take_while(|_| self.scale.is_some()).collect();
        let points: Vec<_> = tubes.iter().flat_map(|it| &it.points).map(|(at, _)| *at).collect();
        let mut rest = &self.of_points(&points, ColourScale::colour)[..];
        for tube in tubes {
            let known = rest.split_off(..tube.points.len()).unwrap_or_default();
            for (k, (_, colour)) in tube.points.iter_mut().enumerate() {
                let near = known[k].or(known[k.max(1) - 1]).or_else(|| *known.get(k + 1)?);
                near.into_iter().for_each(|near| colour[..3].copy_from_slice(&near.0[..3]));
            }
        }
    }

    fn of_points(
        &self,
        points: &[DVec3],
        pick: fn(&ColourScale, f32) -> Colour,
    ) -> Vec<Option<Colour>> {
        let Some(scale) = &self.scale else { return vec![None; points.len()] };
        let samples = self.field.sampler(Accuracy::Approximate).at_many(points).into_iter();
        samples.map(|sample| Some(pick(scale, value(self.rule, sample?)))).collect()
    }

    pub(crate) fn of_source(&self, source: End) -> Colour {
        let index = match source {
            _ if self.rule != LineColour::Source => return self.palette.line,
            End::Source(id) => SourceNumbering::new(self.field.scene()).index(id) as usize,
            _ => return self.palette.neutral,
        };
        if self.theme == Theme::Print {
            return self.palette.line.mix(Colour::WHITE, (index % 3) as f32 * 0.33);
        }
        let lightening = if self.theme == Theme::Dark { 0.25 } else { 0.0 };
        Colour::hex(SOURCE_COLOURS[index % SOURCE_COLOURS.len()]).mix(Colour::WHITE, lightening)
    }
}

fn value(rule: LineColour, sample: Sample) -> f32 {
    (if rule == LineColour::Strength { sample.field.length() } else { sample.potential }) as f32
}

/// Points spread evenly through the space round the sources, by an additive recurrence.
fn neighbourhood(field: &Field) -> Vec<DVec3> {
    const STRIDE: DVec3 = DVec3::new(0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9);
    let (centre, radius) = (field.extent().centre(), field.extent().radius());
    let depth = if field.scene().model == Model::ThreeD { 1.4 } else { 0.0 };
    let half_size = DVec3::new(1.9, 1.9, depth) * radius;
    let offsets =
        (0..512).map(|k| ((STRIDE * f64::from(k) + 0.25).fract() * 2.0 - 1.0) * half_size);
    offsets.flat_map(|offset| [centre + offset, centre - offset]).collect()
}
