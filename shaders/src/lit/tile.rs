//! One tile's depth buffer and lists of fragments, and how they blend.

use glam::{Vec2, Vec4};

pub const WIDTH: usize = 64;
pub const HEIGHT: usize = 32;
const NONE: u32 = u32::MAX;
/// A halo interrupts lines that lie this many points behind it, and fully at twice that. Lines that
/// nearly touch, as they do round a charge, stay whole.
const HALO_GAP: f32 = 7.0;

#[derive(Clone, Copy)]
struct Fragment {
    /// Premultiplied.
    colour: Vec4,
    depth: f32,
    next: u32,
    line: u32,
    /// For a line, the distance from its middle, over that of its halo's edge.
    offset: f32,
}

/// A line's part in a pixel.
pub struct LineSample {
    /// Even for a line that has a halo and suffers others', and odd for any other.
    pub line: u32,
    pub offset: f32,
    /// How far in depth the same stretch of the line may lie.
    pub slack: f32,
}

pub struct Tile {
    /// Its top left corner in the frame, in pixels.
    pub origin: Vec2,
    depths: Box<[f32; WIDTH * HEIGHT]>,
    colours: Box<[Vec4; WIDTH * HEIGHT]>,
    heads: Box<[u32; WIDTH * HEIGHT]>,
    fragments: Vec<Fragment>,
    /// One pixel's fragments, nearest first.
    sorted: Vec<Fragment>,
    halo_gap: f32,
}

impl Tile {
    /// `scale` is the pixels in a point.
    pub fn new(scale: f32) -> Self {
        Self {
            origin: Vec2::ZERO,
            depths: Box::new([0.0; _]),
            colours: Box::new([Vec4::ZERO; _]),
            heads: Box::new([NONE; _]),
            fragments: Vec::new(),
            sorted: Vec::new(),
            halo_gap: HALO_GAP * scale,
        }
    }

    pub fn clear(&mut self, origin: Vec2) {
        self.origin = origin;
        self.depths.fill(f32::INFINITY);
        self.colours.fill(Vec4::ZERO);
        self.heads.fill(NONE);
        self.fragments.clear();
    }

    #[inline(always)]
    pub fn is_visible(&self, pixel: usize, depth: f32) -> bool {
        depth < self.depths[pixel % (WIDTH * HEIGHT)]
    }

    /// Adds what [`Self::is_visible`], whatever its opacity.
    #[inline(always)]
    pub fn add(&mut self, pixel: usize, depth: f32, colour: Vec4) {
        if colour.w >= 0.998 {
            let pixel = pixel % (WIDTH * HEIGHT);
            (self.depths[pixel], self.colours[pixel]) = (depth, colour);
        } else {
            self.push(pixel, Fragment { colour, depth, next: 0, line: NONE, offset: 0.0 });
        }
    }

    /// Neighbouring segments overlap at their joint, where only the nearer to the pixel counts.
    #[inline(always)]
    pub fn add_line(&mut self, pixel: usize, depth: f32, colour: Vec4, sample: LineSample) {
        let LineSample { line, offset, slack } = sample;
        match self.fragments.get_mut(self.heads[pixel % (WIDTH * HEIGHT)] as usize) {
            Some(last) if last.line == line && (last.depth - depth).abs() < slack => {
                if offset < last.offset {
                    *last = Fragment { colour, depth, offset, ..*last };
                }
            }
            _ => self.push(pixel, Fragment { colour, depth, next: 0, line, offset }),
        }
    }

    #[inline(always)]
    fn push(&mut self, pixel: usize, fragment: Fragment) {
        let head = &mut self.heads[pixel % (WIDTH * HEIGHT)];
        let next = std::mem::replace(head, self.fragments.len() as u32);
        self.fragments.push(Fragment { next, ..fragment });
    }

    /// Sorts the fragments that are nearer than `limit`.
    #[inline(always)]
    fn sort(&mut self, pixel: usize, limit: f32) {
        self.sorted.clear();
        let mut next = self.heads[pixel % (WIDTH * HEIGHT)];
        while let Some(&fragment) = self.fragments.get(next as usize) {
            next = fragment.next;
            if fragment.depth < limit {
                let mut place = self.sorted.len();
                self.sorted.push(fragment);
                while place > 0 && self.sorted[place - 1].depth > fragment.depth {
                    self.sorted[place] = self.sorted[place - 1];
                    place -= 1;
                }
                self.sorted[place] = fragment;
            }
        }
    }

    /// How much of a line at this depth the halos of the first `count` sorted fragments leave.
    #[inline(always)]
    fn past_halos(&self, count: usize, depth: f32) -> f32 {
        let halos = self.sorted[..count].iter().filter(|it| it.line % 2 == 0);
        halos.fold(1.0, |left, halo| {
            let apart = ((depth - halo.depth) / self.halo_gap - 1.0).clamp(0.0, 1.0);
            left * (1.0 - apart * (4.0 * (1.0 - halo.offset)).min(1.0))
        })
    }

    /// Premultiplied.
    #[inline(always)]
    pub fn colour(&mut self, pixel: usize) -> Vec4 {
        let pixel = pixel % (WIDTH * HEIGHT);
        if self.heads[pixel] == NONE {
            return self.colours[pixel];
        }
        self.sort(pixel, self.depths[pixel]);
        // The transmittance is kept apart, so that no fragment waits for the sum before it.
        let (mut sum, mut transmittance) = (Vec4::ZERO, 1.0);
        for (index, fragment) in self.sorted.iter().enumerate() {
            let left = match fragment.line % 2 {
                0 if fragment.colour.w == 0.0 => continue,
                0 => self.past_halos(index, fragment.depth),
                _ => 1.0,
            };
            sum += fragment.colour * (left * transmittance);
            transmittance *= 1.0 - left * fragment.colour.w;
            if transmittance == 0.0 {
                break;
            }
        }
        sum + self.colours[pixel] * transmittance
    }

    /// The premultiplied blend of the surfaces before a point of a line, unless it is hidden.
    pub fn veil(&mut self, pixel: usize, depth: f32, suffers_halos: bool) -> Option<Vec4> {
        self.sort(pixel, depth);
        let is_interrupted = suffers_halos && self.past_halos(self.sorted.len(), depth) < 0.5;
        (self.is_visible(pixel, depth) && !is_interrupted).then(|| self.surfaces())
    }

    fn surfaces(&self) -> Vec4 {
        let surfaces = self.sorted.iter().filter(|it| it.line == NONE);
        surfaces.fold(Vec4::ZERO, |sum, fragment| sum + fragment.colour * (1.0 - sum.w))
    }

    /// The depth of what is opaque, that of the first translucent surface, and the opacity of all.
    pub fn occluders(&mut self, pixel: usize) -> [f32; 3] {
        let opaque = self.depths[pixel];
        self.sort(pixel, opaque);
        let first = self.sorted.iter().find(|it| it.line == NONE);
        [opaque, first.map_or(opaque, |it| it.depth), self.surfaces().w]
    }
}
