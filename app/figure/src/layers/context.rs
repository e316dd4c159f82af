//! The context that every layer is drawn with.

use compute::field::Field;
use compute::scene::{Model, Scene};
use compute::solvent::GridField;
use document::view::{Layers, Map, Style, Theme};
use document::{Document, markup, notation};
use glam::{DVec3, Vec2};
use shaders::lit::{Tube, TubeKind};

use crate::canvas::{Colour, DisplayList, Item, Layer, Palette, Path, Segment, Stroke, Text, View};

/// Past this many charges the renderer draws them as impostors, and the display list has none.
pub const MAX_GLYPHS: usize = 5000;
/// In 3D they hide one another, and only the impostors' shading shows the shape of so many.
const MAX_GLYPHS_3D: usize = 500;
/// How many charges a rough measure of the scene looks at.
const MAX_MEASURED: usize = 20_000;
/// A molecule of up to so many atoms is drawn as balls and sticks.
const MAX_STICK_ATOMS: usize = 200;
/// The space between the canvas's edge and what is set against it.
pub const MARGIN: f32 = 12.0;

/// Whether the scene's charges are few enough to have a glyph each.
pub fn has_glyphs(scene: &Scene) -> bool {
    let max = if scene.model == Model::ThreeD { MAX_GLYPHS_3D } else { MAX_GLYPHS };
    scene.charges.len() <= max
}

/// Whether the scene is a small molecule, which is drawn as balls and sticks.
pub fn has_sticks(scene: &Scene) -> bool {
    scene.model == Model::ThreeD
        && !scene.radii.is_empty()
        && scene.charges.len() <= MAX_STICK_ATOMS
}

/// The radius of an atom's ball among sticks, as a scene length.
pub fn ball_radius(scene: &Scene, style: &Style, atom: usize) -> f64 {
    let angstroms = (0.24 * scene.radius(atom) / scene.angstrom()).clamp(0.24, 0.6);
    angstroms * scene.angstrom() * f64::from(style.charge_size)
}

/// Whether a molecule is drawn as its surface, which then takes the place of its charges.
pub fn has_molecular_surface(scene: &Scene, layers: &Layers) -> bool {
    scene.is_on_grid() && !scene.charges.is_empty() && layers.charges && layers.molecular_surface
}

/// Whether a point is under a molecule's opaque surface, where nothing else is drawn.
pub fn is_buried(ctx: &DrawContext, field: &Field, at: DVec3) -> bool {
    let is_opaque = has_molecular_surface(ctx.scene, ctx.layers) && !has_sticks(ctx.scene);
    is_opaque && field.grid_field().and_then(GridField::surface).is_some_and(|it| it.contains(at))
}

/// Whether the charges are shown, and are too many for glyphs.
pub fn has_impostors(scene: &Scene, layers: &Layers) -> bool {
    layers.charges && !has_glyphs(scene) && !has_molecular_surface(scene, layers)
}

/// Whether anything is coloured by the potential, and by the field's strength.
pub fn coloured_by(scene: &Scene, layers: &Layers) -> [bool; 2] {
    let [potential, strength] = layers.coloured_by();
    [potential || has_molecular_surface(scene, layers), strength]
}

/// kT/e in volts, if that is the unit in which the scene's potentials are shown.
pub fn thermal_voltage(scene: &Scene) -> Option<f64> {
    scene.is_thermal().then(|| scene.solvent.thermal_voltage())
}

/// A potential in kT/e, of which `unit` is the size in volts.
pub fn thermal_text(volts: f64, unit: f64) -> String {
    format!("{} kT/e", notation::number(volts / unit, 3))
}

/// A document in one view, with helpers for projecting and styling.
#[derive(Clone, Copy)]
pub struct DrawContext<'a> {
    pub scene: &'a Scene,
    pub view: &'a View,
    pub style: &'a Style,
    pub layers: &'a Layers,
}

impl<'a> DrawContext<'a> {
    pub fn new(document: &'a Document, view: &'a View) -> Self {
        Self { scene: &document.scene, view, style: &document.style, layers: &document.layers }
    }

    /// The scene with a sample of its charges, for a rough size that every frame can afford.
    pub(crate) fn thinned_scene(&self) -> Scene {
        let stride = self.scene.charges.len().div_ceil(MAX_MEASURED);
        let mut scene = self.scene.clone();
        if stride > 1 {
            // An odd stride, since lattices and alternating signs have even periods.
            scene.charges =
                Vec::from_iter(scene.charges.iter().copied().step_by(stride | 1)).into();
        }
        scene
    }

    pub fn palette(&self) -> &'static Palette {
        Palette::of(self.style.theme)
    }

    /// Whether the lit renderer draws the picture, which is otherwise flat.
    pub fn is_lit(&self) -> bool {
        let has_surfaces = !self.scene.bodies.is_empty()
            || self.layers.equipotential_surfaces
            || has_sticks(self.scene)
            || has_molecular_surface(self.scene, self.layers);
        self.view.is_orbit() || (self.scene.model == Model::ThreeD && has_surfaces)
    }

    /// The scene length of so many points, at the target's depth.
    pub(crate) fn length(&self, points: f32) -> f64 {
        f64::from(points) / self.view.points_per_length()
    }

    /// Whether the renderer draws the charges as 3D impostors, which hide lines but not the display
    /// list.
    pub(crate) fn has_3d_impostors(&self) -> bool {
        self.view.is_orbit() && has_impostors(self.scene, self.layers)
    }

    /// A stroke whose width is scaled by the theme.
    pub fn pen(&self, colour: Colour, width: f32) -> Stroke {
        Stroke::new(colour, width * self.style.emphasis())
    }

    /// Centred text in the style's typeface.
    pub fn text(&self, text: impl Into<String>, at: Vec2, size: f32, colour: Colour) -> Text {
        Text::styled(text, at, size, colour, self.style)
    }

    pub fn text_width(&self, text: &str, size: f32) -> f32 {
        self.text(text, Vec2::ZERO, size, Colour::TRANSPARENT).width()
    }

    /// Centred text that can be read over lines. It is cut short at more than a picture's width.
    pub fn label(&self, text: impl Into<String>, at: Vec2) -> Text {
        const MAX_CHARACTERS: usize = 120;
        let text = markup::truncated(&text.into(), MAX_CHARACTERS);
        self.text(text, at, self.style.text_size(), self.palette().foreground)
            .with_background(self.text_background())
    }

    /// The colour behind text, through which a map still shows a little.
    pub(crate) fn text_background(&self) -> Colour {
        self.palette().background.mul_alpha(if self.layers.map == Map::None { 1.0 } else { 0.9 })
    }

    /// A rounded box in the background colour, to hold text.
    pub(crate) fn panel(&self, min: Vec2, max: Vec2, border: Stroke) -> Item {
        Item::outlined(Path::rounded_rectangle(min, max, 5.0), self.palette().background, border)
    }

    pub(crate) fn legend_panel(&self, min: Vec2, max: Vec2) -> Item {
        let Palette { grid, muted, .. } = *self.palette();
        self.panel(
            min,
            max,
            self.pen(if self.is_print() { muted } else { grid.mix(muted, 0.2) }, 0.8),
        )
    }

    /// The colour of charge `q`. For a molecule, red is negative.
    pub fn sign_colour(&self, q: f64) -> Colour {
        let q = if self.scene.is_molecular() && !self.is_print() { -q } else { q };
        match q {
            _ if q > 0.0 => self.palette().positive,
            _ if q < 0.0 => self.palette().negative,
            _ => self.palette().neutral,
        }
    }

    /// Whether there is only black ink, so that patterns must do the work of colours.
    pub(crate) fn is_print(&self) -> bool {
        self.style.theme == Theme::Print
    }

    /// The fill of something that has charge `q`, and the colour of a sign on that.
    pub(crate) fn charge_colours(&self, q: f64) -> [Colour; 2] {
        match self.is_print() && q >= 0.0 {
            true => [Colour::WHITE, Colour::BLACK],
            false => [self.sign_colour(q), Colour::WHITE],
        }
    }

    /// A polyline through points of the scene, broken where they pass behind the eye.
    pub fn polyline(&self, points: impl IntoIterator<Item = DVec3>) -> Path {
        let mut drawing = false;
        let segments = points.into_iter().filter_map(|point| {
            let screen = self.view.project(point);
            let joined = std::mem::replace(&mut drawing, screen.is_some());
            screen.map(
                |screen| if joined { Segment::Line(screen.at) } else { Segment::Move(screen.at) },
            )
        });
        Path(segments.collect())
    }

    /// The parts of a smooth polyline that come near the canvas, as curves.
    pub fn curve(&self, line: &[DVec3]) -> Path {
        let (view, mut path) = (self.view, Path::default());
        let screen: Vec<Option<Vec2>> = line.iter().map(|&at| Some(view.project(at)?.at)).collect();
        let near = |a: &Option<Vec2>, b: &Option<Vec2>| {
            a.zip(*b).is_some_and(|(a, b)| {
                a.max(b).cmpge(Vec2::ZERO).all() && a.min(b).cmple(view.size).all()
            })
        };
        for run in screen.chunk_by(near).filter(|run| run.len() > 1) {
            path =
                path.and(Path::smooth(&run.iter().flatten().copied().collect::<Vec<_>>(), false));
        }
        path
    }

    /// A polyline as the lit renderer draws it with a pen.
    pub(crate) fn strokes(
        &self,
        points: impl IntoIterator<Item = DVec3>,
        pen: Stroke,
    ) -> Vec<Tube> {
        /// Half spans from the target beyond which dashes are too small to see. They would be thousands.
        const DASHED_REACH: f64 = 10.0;
        let (points, camera) = (Vec::from_iter(points), self.view.camera);
        let tube = |points: &[DVec3], colour: Colour| Tube {
            points: points.iter().map(|&at| (at, colour.0)).collect(),
            radius: self.length(pen.width / 2.0),
            kind: TubeKind::Stroke,
        };
        let Some([dash, gap]) = pen.dash else { return vec![tube(&points, pen.colour)] };
        // Round ends lengthen each dash.
        let dashes = [(dash - pen.width).max(0.1), gap + pen.width].map(|it| self.length(it));
        let is_near = |&[a, b]: &[DVec3; 2]| {
            let t = (camera.target - a).dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE);
            a.lerp(b, t.clamp(0.0, 1.0)).distance(camera.target) < DASHED_REACH * camera.half_span
        };
        let (mut tubes, mut first) = (Vec::new(), 0);
        for run in Vec::from_iter(points.array_windows().map(is_near)).chunk_by(bool::eq) {
            let points = &points[first..=first + run.len()];
            match run[0] {
                true => tubes.extend(tube(points, pen.colour).dashed(dashes)),
                false => tubes.push(tube(points, pen.colour.mul_alpha(dash / (dash + gap)))),
            }
            first += run.len();
        }
        tubes
    }

    /// Adds a smooth polyline, which solid things may hide in a lit picture.
    pub(crate) fn draw_curve(
        &self,
        list: &mut DisplayList,
        layer: Layer,
        line: &[DVec3],
        pen: Stroke,
    ) {
        if self.is_lit() {
            list.curves.extend(self.strokes(line.iter().copied(), pen));
        } else {
            list.stroke(layer, self.curve(line), pen);
        }
    }

    /// A closed outline through points of the scene.
    pub fn polygon(&self, points: impl IntoIterator<Item = DVec3>) -> Path {
        Path::polygon(points.into_iter().filter_map(|at| Some(self.view.project(at)?.at)))
    }

    /// A straight arrow: its shaft, then its head.
    pub fn arrow(&self, tail: Vec2, tip: Vec2, pen: Stroke) -> [Item; 2] {
        let direction = (tip - tail).normalize_or(Vec2::X);
        let length = (4.0 + 3.2 * pen.width).min(tail.distance(tip) * 0.7);
        let at = tip - direction * length * 0.55;
        let head = Item::Arrowhead { at, direction, length, colour: pen.colour };
        [Item::stroke(Path::polyline([tail, at]), pen), head]
    }
}
