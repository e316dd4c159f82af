//! What the shaders and their CPU twins both offer.

use glam::UVec2;
use shaders::layout::{Impostor, Uniforms};

use crate::render::gpu::{Gpu, RenderError};
use crate::render::page::Page;
use crate::render::solids::Drawing;
use crate::render::target::Target;

/// The most words that any look needs for a pixel, with its occluders.
pub const MAX_WORDS: u64 = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PageId(u64);

impl PageId {
    pub fn advance(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

pub trait Rasteriser: Send {
    fn name(&self) -> &str;

    /// Whether a canvas of this size can be held, in any look.
    fn can_hold(&self, size: UVec2) -> bool;

    /// Starts an empty canvas, on which lines that touch the sorted `highlighted` ends stand out.
    fn clear(&mut self, u: &Uniforms, highlighted: &[u32]);

    /// Gives a canvas that has occluders its word for each pixel.
    fn set_occluders(&mut self, u: &Uniforms, occluders: &[u32]);

    /// Draws those words instead. Like the next, it returns `false` if it leaves that to the CPU.
    fn draw_occluders(&mut self, _u: &Uniforms, _drawing: &Drawing) -> bool {
        false
    }

    /// Draws a lit picture into `target`.
    fn draw_lit(&mut self, _drawing: &Drawing, _target: &mut Target) -> bool {
        false
    }

    /// Waits until those two no longer lack their shaders.
    fn compile_lit(&self) {}

    /// What the lit picture and its geometry occupy.
    fn lit_bytes(&self) -> u64 {
        0
    }

    /// Copies a page to where it will be drawn from.
    fn store(&mut self, page: &Page<'_>) -> PageId;

    /// Changes one impostor in a page of charges.
    fn replace(&mut self, page: PageId, index: usize, impostor: Impostor);

    fn free(&mut self, page: PageId);

    /// Starts to draw `u.count` of a page's lines or charges, from `u.first` on.
    fn draw(&mut self, u: &Uniforms, page: PageId);

    /// Whether [`Self::draw`] returns before its work is done.
    fn is_async(&self) -> bool;

    /// Blocks until all that was started is drawn.
    fn wait(&self);

    /// The density at a grid of pixels.
    fn sample_density(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError>;

    /// The finished pixels, in rows `u.image_stride` apart.
    fn read(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError>;

    /// Puts the finished pixels in a texture of the canvas's size.
    fn present(&mut self, u: &Uniforms, gpu: &Gpu, texture: &wgpu::Texture);

    /// What the canvas and the finished pixels occupy.
    fn canvas_bytes(&self) -> u64;

    /// Whether the device has failed since this was made, so that what it holds can't be trusted.
    fn has_failed(&self) -> bool;
}
