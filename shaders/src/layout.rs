//! The constants and structs that the shaders share with Rust. Their WGSL is generated from here.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2};

use crate::builtins::*;
use crate::shared::shared;

/// Straight-alpha colours at equal steps from no lines to the densest.
pub type Ramp = [Vec4; RAMP_STOPS as usize];

shared! {
    pub const LOOK_STROKE: u32 = 0;
    pub const LOOK_SOLID: u32 = 1;
    pub const LOOK_DENSITY: u32 = 2;

    /// The least w that is drawn.
    pub const NEAR: f32 = 0.05;

    pub const WORKGROUP: u32 = 64;
    /// Workgroups in a row of a dispatch, well under the 65,535 that every device allows.
    pub const GROUPS_ACROSS: u32 = 1024;
    pub const RAMP_STOPS: u32 = 9;
    /// Automatic exposure samples a square grid of this many pixels a side.
    pub const SAMPLE_SIDE: u32 = 192;

    /// Pixels by which a stroke may stray from its curve.
    pub const STROKE_TOLERANCE: f32 = 0.08;
    /// The same for the density look, in which no one line is followed by eye.
    pub const DENSITY_TOLERANCE: f32 = 0.25;
    pub const MAX_SEGMENTS: f32 = 512.0;
    /// For a span that passes beside the eye, and so has no size on screen.
    pub const SEGMENTS_PAST_EYE: u32 = 24;

    /// What a pixel's length of line adds to a pixel, at a weight of one.
    pub const DENSITY_UNIT: f32 = 64.0;

    /// The opacity of lines that are not highlighted, while others are.
    pub const DIMMED_OPACITY: f32 = 0.16;
    /// Half spans by which those lines are pushed back, so that they hide no highlighted one.
    pub const DIMMED_DEPTH_BIAS: f32 = 8.0;
    pub const HIGHLIGHT_WIDTH: f32 = 1.35;

    /// Pixels of depth that a solid line falls back for each pixel from its middle, so that its
    /// soft edge never cuts into a neighbour at the same depth.
    pub const EDGE_DEPTH_BIAS: f32 = 3.0;
    /// The light at which a surface shows its own colour. More than this whitens it.
    pub const FULL_LIGHT: f32 = 0.7;
    /// Towards the light, with x right, y down and z away from the eye.
    pub const LIGHT_X: f32 = -0.48;
    pub const LIGHT_Y: f32 = -0.64;
    pub const LIGHT_Z: f32 = -0.6;
    /// A line casts a halo on those that lie at least this many halo radii behind it.
    pub const HALO_GAP: f32 = 5.0;
    pub const HALO_STRENGTH: f32 = 0.8;
    /// How much a charge is darkened when nearer ones lie all round it.
    pub const OCCLUSION_STRENGTH: f32 = 0.75;

    /// The uniform buffer, which every stage binds.
    #[derive(Pod, Zeroable)]
    pub struct Uniforms {
        /// To (x w, y w, depth, w): x and y in pixels from the canvas's top left corner, depth in
        /// half spans behind the camera's target, and w the distance from the eye over the
        /// target's.
        pixel_from_local: Mat4,
        ramp: Ramp,
        /// For lines with no colours of their own.
        colour: Vec4,
        /// What the densest of coloured lines tend to.
        core: Vec4,
        positive: Vec4,
        negative: Vec4,

        size: UVec2,
        /// Words a pixel in the canvas.
        words: u32,
        /// Pixels from one row of the resolved image to the next.
        image_stride: u32,

        look: u32,
        /// Whether the canvas has words for colour (0 or 1).
        coloured: u32,
        /// Whether the canvas has a word for charges (0 or 1).
        has_charges: u32,
        /// How many ends are highlighted.
        highlights: u32,

        /// The depth at which lines start to fade, and the fade for each half span beyond.
        fade_start: f32,
        fade_rate: f32,
        max_fade: f32,
        /// Pixels in a half span, at the target.
        half_span: f32,

        /// Half a stroke's width, in pixels like the next three.
        half_width: f32,
        halo_radius: f32,
        /// The radius of the largest charge.
        charge_radius: f32,
        /// The radius of the charges' ambient occlusion.
        occlusion_radius: f32,

        /// Density's tone curve is `tone_gain × log2(1 + density × tone_knee)`.
        tone_knee: f32,
        tone_gain: f32,
        /// The lines or charges of the page to draw.
        first: u32,
        count: u32,

        /// Threads for each line, and the parts into which they cut each span.
        lanes: u32,
        parts: u32,
        /// Whether the page has a colour for each knot (0 or 1).
        knot_colours: u32,
        /// Whether the canvas ends with one more word for each pixel, which says what hides lines
        /// there (0 or 1): the depth key of what is opaque 16, that of the first translucent
        /// surface 11, and the opacity of all such surfaces 5.
        has_occluders: u32,
    }

    /// Where a line's knots lie in its page, and keys for what it touches.
    #[derive(Pod, Zeroable)]
    pub struct LineRecord {
        first_knot: u32,
        knots: u32,
        source: u32,
        sink: u32,
        /// What it counts for in the density look.
        weight: f32,
    }

    /// A charge, drawn as a shaded sphere.
    #[derive(Pod, Zeroable)]
    pub struct Impostor {
        position: Vec3,
        /// Its radius over the largest charge's, with the charge's sign.
        size: f32,
    }

    /// Reversed depth in 16 bits: greater is nearer. It is finest at the target, and covers any depth.
    pub(crate) fn depth_key(depth: f32) -> u32 {
        return rounded(32768.0 - 32767.0 * depth / (1.0 + abs(depth))) & 0xffff;
    }
}

impl Uniforms {
    /// The words that each pixel needs for this look, colouring and charges.
    pub fn words_needed(&self) -> u32 {
        let for_colour = match self.look {
            LOOK_SOLID => 1,
            LOOK_DENSITY => 3,
            _ => 0,
        };
        1 + self.coloured * for_colour + self.has_charges
    }

    /// The words that are drawn into, before any occluders. The shaders keep rows in pairs.
    pub fn canvas_words(&self) -> usize {
        (self.size.x * self.words) as usize * self.size.y.next_multiple_of(2) as usize
    }

    pub fn occluder_words(&self) -> usize {
        self.pixels() * self.has_occluders as usize
    }

    pub fn pixels(&self) -> usize {
        self.size.x as usize * self.size.y as usize
    }
}
