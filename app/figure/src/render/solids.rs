//! The parts of a picture that the lit renderer draws.

use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;
use shaders::lit::{Camera, Frame, Primitives};

/// Cheap to clone. Two are equal if they share their parts.
#[derive(Clone, Debug, Default)]
pub struct Solids(pub Vec<Arc<Primitives>>);

/// All that decides a lit image.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    pub solids: Solids,
    pub camera: Camera,
    /// Along a pixel's side: 1 or 2.
    pub samples: u32,
}

/// The part of a picture that has anything in it.
pub struct LitImage {
    /// Its top left corner in the picture, in pixels.
    pub origin: UVec2,
    pub size: UVec2,
    /// Pixels in a point.
    pub scale: f32,
    /// Premultiplied sRGB, in rows from the top.
    pub pixels: Vec<u32>,
}

impl PartialEq for Solids {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(Arc::as_ptr).eq(other.0.iter().map(Arc::as_ptr))
    }
}

impl Solids {
    /// Leaves out the parts that are empty.
    pub fn new(parts: impl IntoIterator<Item = Arc<Primitives>>) -> Self {
        Self(parts.into_iter().filter(|part| !part.is_empty()).collect())
    }

    /// Whether dense lines are tested against them, and then painted over them. Balls and rods alone
    /// are painted over the lines, which costs less and keeps them in sight.
    pub fn hide_lines(&self) -> bool {
        self.0.iter().any(|part| !part.meshes.is_empty())
    }

    pub fn parts(&self) -> Vec<&Primitives> {
        self.0.iter().map(Arc::as_ref).collect()
    }

    /// See [`Frame::new`].
    pub fn frame(&self, camera: Camera, rows: Range<u32>, samples: u32, paths: bool) -> Frame {
        Frame::new(&self.parts(), camera, rows, samples, paths)
    }
}

impl Drawing {
    /// Draws it on the CPU. `None` if nothing is in view.
    pub fn image(&self) -> Option<LitImage> {
        let whole = self.camera.pixels();
        let frame = self.solids.frame(self.camera, 0..whole.y, self.samples, true);
        let ([origin, end], mut pixels) = (frame.bounds()?, frame.pixels());
        let size = end - origin;
        for row in 0..size.y {
            let first = ((origin.y + row) * whole.x + origin.x) as usize;
            pixels.copy_within(first..first + size.x as usize, (row * size.x) as usize);
        }
        pixels.truncate(size.element_product() as usize);
        Some(LitImage { origin, size, scale: self.camera.scale, pixels })
    }
}
