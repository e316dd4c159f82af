//! One tile's depth buffer and lists of fragments, and how they blend.

use glam::{Vec2, Vec4};

use super::camera::Lens;
use super::sample::{FAR, OPAQUE, Sample, has_halo, occluder, past_halo};

pub const WIDTH: usize = 64;
pub const HEIGHT: usize = 32;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Fragment {
    /// Premultiplied.
    colour: Vec4,
    depth: f32,
    next: u32,
    line: u32,
    /// See [`Sample::offset`].
    offset: f32,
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
    pub lens: Lens,
}

impl Tile {
    pub fn new(lens: Lens) -> Self {
        Self {
            origin: Vec2::ZERO,
            depths: Box::new([0.0; _]),
            colours: Box::new([Vec4::ZERO; _]),
            heads: Box::new([NONE; _]),
            fragments: Vec::new(),
            sorted: Vec::new(),
            lens,
        }
    }

    pub fn clear(&mut self, origin: Vec2) {
        self.origin = origin;
        self.depths.fill(FAR);
        self.colours.fill(Vec4::ZERO);
        self.heads.fill(NONE);
        self.fragments.clear();
    }

    /// The depth of what is opaque.
    #[inline(always)]
    pub fn limit(&self, pixel: usize) -> f32 {
        self.depths[pixel % (WIDTH * HEIGHT)]
    }

    /// Adds what is nearer than [`Self::limit`], whatever its opacity.
    #[inline(always)]
    pub fn add(&mut self, pixel: usize, depth: f32, colour: Vec4) {
        if colour.w >= OPAQUE {
            let pixel = pixel % (WIDTH * HEIGHT);
            (self.depths[pixel], self.colours[pixel]) = (depth, colour);
        } else {
            self.push(pixel, Fragment { colour, depth, next: 0, line: NONE, offset: 0.0 });
        }
    }

    /// Neighbouring segments overlap at their joint, where only the nearer to the pixel counts.
    #[inline(always)]
    pub fn add_line(&mut self, pixel: usize, sample: Sample, line: u32, slack: f32) {
        let Sample { colour, depth, offset } = sample;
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
        let halos = self.sorted[..count].iter().filter(|it| has_halo(it.line));
        halos.fold(1.0, |left, halo| left * past_halo(self.lens, depth - halo.depth, halo.offset))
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
            let left = match has_halo(fragment.line) {
                true if fragment.colour.w == 0.0 => continue,
                true => self.past_halos(index, fragment.depth),
                false => 1.0,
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
        (depth < self.limit(pixel) && !is_interrupted).then(|| self.surfaces())
    }

    fn surfaces(&self) -> Vec4 {
        let surfaces = self.sorted.iter().filter(|it| it.line == NONE);
        surfaces.fold(Vec4::ZERO, |sum, fragment| sum + fragment.colour * (1.0 - sum.w))
    }

    pub fn occluder(&mut self, pixel: usize) -> u32 {
        let opaque = self.depths[pixel];
        self.sort(pixel, opaque);
        let first = self.sorted.iter().find(|it| it.line == NONE);
        occluder(self.lens, opaque, first.map_or(opaque, |it| it.depth), self.surfaces().w)
    }
}
