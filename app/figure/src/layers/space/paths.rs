//! The lines of a lit picture as vector paths, with their hidden parts left out.

use glam::{DVec3, Vec2, Vec4};
use shaders::lit::{Camera, Cone, Frame, Primitives, Rgba, Tube, TubeKind};

use crate::canvas::{Colour, DisplayList, Item, Layer, Path, Stroke, View};

/// Visibility is tested this many points apart.
const STEP: f64 = 0.6;
/// Colours are rounded to multiples of this, so that one stroke can run a good way.
const COLOUR_STEP: f32 = 10.0;
/// A flat stroke looks as heavy as a lit tube that is this much wider.
const LIT_WIDTH: f32 = 1.1;

/// `frame` holds all else that is in the picture, as `camera` sees it.
pub fn visible_paths(
    parts: &[&Primitives],
    frame: &Frame,
    view: &View,
    camera: &Camera,
) -> DisplayList {
    let (mut list, painter) = (DisplayList::default(), Painter { view, camera });
    let tubes =
        parts.iter().flat_map(|part| &part.tubes).filter(|tube| tube.kind != TubeKind::Solid);
    let tubes: Vec<(&Tube, Vec<(DVec3, Rgba)>)> =
        tubes.map(|tube| (tube, resampled(tube, view))).collect();
    let cones: Vec<&Cone> = parts.iter().flat_map(|part| &part.cones).collect();
    let of_tubes = tubes
        .iter()
        .flat_map(|(tube, points)| points.iter().map(|it| (it.0, tube.kind, tube.radius)));
    let of_cones = cones
        .iter()
        .map(|cone| (cone.base.midpoint(cone.tip), TubeKind::FieldLine, cone.radius / 2.0));
    let mut veils = frame.veils(&of_tubes.chain(of_cones).collect::<Vec<_>>()).into_iter();
    for (tube, points) in &tubes {
        let seen = points.iter().zip(veils.by_ref().take(points.len()));
        let seen: Vec<_> =
            seen.map(|(&(at, colour), veil)| painter.sample(tube, at, colour, veil?)).collect();
        let layer =
            if tube.kind == TubeKind::FieldLine { Layer::Lines } else { Layer::Equipotentials };
        seen.split(Option::is_none).for_each(|run| list.extend(layer, strokes(run)));
    }
    let heads =
        cones.into_iter().zip(veils).filter_map(|(cone, veil)| painter.arrowhead(cone, veil?));
    list.extend(Layer::Arrowheads, heads);
    list
}

fn resampled(tube: &Tube, view: &View) -> Vec<(DVec3, Rgba)> {
    const MAX_STEPS: f64 = 4096.0;
    let between = tube.points.array_windows().flat_map(|&[(from, first), (to, second)]| {
        let steps =
            (from.distance(to) * view.points_per_length() / STEP).ceil().clamp(1.0, MAX_STEPS);
        (0..steps as u32).map(move |step| {
            let t = f64::from(step) / steps;
            (from.lerp(to, t), Colour(first).mix(Colour(second), t as f32).0)
        })
    });
    between.chain(tube.points.last().copied()).collect()
}

/// Strokes that share their ends, where round caps leave no gap between colours.
fn strokes(run: &[Option<(Vec2, Stroke)>]) -> Vec<Item> {
    let (points, pens): (Vec<Vec2>, Vec<Stroke>) = run.iter().flatten().copied().unzip();
    let mut first = 0;
    let stroke = |same: &[Stroke]| {
        let own = &points[first..(first + same.len() + 1).min(points.len())];
        first += same.len();
        (own.len() > 1).then(|| Item::stroke(Path::smooth(own, false), same[0]))
    };
    pens.chunk_by(|a, b| a == b).filter_map(stroke).collect()
}

struct Painter<'a> {
    view: &'a View,
    camera: &'a Camera,
}

impl Painter<'_> {
    /// An opaque colour, as it looks at a depth and behind a veil.
    fn colour(&self, own: Rgba, depth: f32, veil: Vec4) -> Colour {
        let faded = Colour(own).mix(Colour(self.camera.background), self.camera.cue.fade(depth));
        let seen = veil * 255.0 + Vec4::from_array(faded.0.map(f32::from)) * (1.0 - veil.w);
        Colour(
            ((seen / COLOUR_STEP).round() * COLOUR_STEP)
                .with_w(255.0)
                .to_array()
                .map(|it| it as u8),
        )
    }

    /// Where the caps of translucent strokes overlap they show as beads, so a line fades by thinning.
    fn sample(&self, tube: &Tube, at: DVec3, own: Rgba, veil: Vec4) -> Option<(Vec2, Stroke)> {
        let seen = self.view.project(at)?;
        let scale = if tube.kind == TubeKind::FieldLine {
            seen.magnification.min(1.5) / LIT_WIDTH
        } else {
            1.0
        };
        let whole = (2.0 * tube.radius * self.view.points_per_length()) as f32;
        let width = whole * (8.0 * scale * Colour(own).opacity()).round() / 8.0;
        (width > 0.0).then(|| (seen.at, Stroke::new(self.colour(own, seen.depth, veil), width)))
    }

    fn arrowhead(&self, cone: &Cone, veil: Vec4) -> Option<Item> {
        let (base, tip) = self.view.project(cone.base).zip(self.view.project(cone.tip))?;
        let whole = (cone.base.distance(cone.tip) * self.view.points_per_length()) as f32;
        let (length, colour) =
            (0.9 * whole * base.magnification, self.colour(cone.colour, base.depth, veil));
        let (at, direction) = (base.at.midpoint(tip.at), (tip.at - base.at).try_normalize()?);
        // One that points at the viewer has no direction on the page.
        (base.at.distance(tip.at) > 0.3 * length).then_some(Item::Arrowhead {
            at,
            direction,
            length,
            colour,
        })
    }
}
