//! Draws with the shaders' twins.

use std::collections::HashMap;

use compute::lines::Span;
use glam::UVec2;
use shaders::cpu;
use shaders::layout::{Impostor, Uniforms};

use super::interface::{MAX_WORDS, PageId, Rasteriser};
use crate::render::device::image_layout;
use crate::render::gpu::{Gpu, RenderError};
use crate::render::page::Page;

#[derive(Default)]
pub struct CpuRasteriser {
    canvas: Vec<u32>,
    image: Vec<u32>,
    highlighted: Vec<u32>,
    pages: HashMap<PageId, Page<'static>>,
    last_page: PageId,
    runs: cpu::RunLists,
}

impl CpuRasteriser {
    fn resolve(&mut self, u: &Uniforms) {
        let pixels = u.image_stride as usize * u.size.y as usize;
        if self.image.len() != pixels {
            self.image = vec![0; pixels];
        }
        cpu::resolve(u, &self.canvas, &mut self.image);
    }
}

impl Rasteriser for CpuRasteriser {
    fn name(&self) -> &str {
        "CPU"
    }

    fn can_hold(&self, size: UVec2) -> bool {
        size.as_u64vec2().element_product() * MAX_WORDS <= u64::from(u32::MAX)
    }

    fn clear(&mut self, u: &Uniforms, highlighted: &[u32]) {
        let words = u.canvas_words() + u.occluder_words();
        if self.canvas.len() == words {
            self.canvas.fill(0);
        } else {
            self.canvas = vec![0; words];
        }
        highlighted.clone_into(&mut self.highlighted);
    }

    fn set_occluders(&mut self, u: &Uniforms, occluders: &[u32]) {
        self.canvas[u.canvas_words()..].copy_from_slice(occluders);
    }

    fn store(&mut self, page: &Page<'_>) -> PageId {
        self.pages.insert(self.last_page.advance(), page.detached());
        self.last_page
    }

    fn replace(&mut self, page: PageId, index: usize, impostor: Impostor) {
        if let Some(Page::Charges(impostors)) = self.pages.get_mut(&page) {
            impostors[index] = impostor;
        }
    }

    fn free(&mut self, page: PageId) {
        self.pages.remove(&page);
    }

    fn draw(&mut self, u: &Uniforms, page: PageId) {
        match &self.pages[&page] {
            Page::Charges(impostors) => cpu::draw_charges(u, impostors, &mut self.canvas),
            Page::Lines { lines, knots, colours } => {
                let u = Uniforms { knot_colours: (!colours.is_empty()).into(), ..*u };
                let span = &|knot: usize| Span::between(knots[knot], knots[knot + 1]).0;
                let page = cpu::Page { lines, span, colours, highlighted: &self.highlighted };
                cpu::draw_lines(compute::simd_level(), &u, page, &mut self.canvas, &mut self.runs);
            }
        }
    }

    fn is_async(&self) -> bool {
        false
    }

    fn wait(&self) {}

    fn sample_density(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError> {
        Ok(cpu::sample_density(u, &self.canvas))
    }

    fn read(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError> {
        self.resolve(u);
        Ok(std::mem::take(&mut self.image))
    }

    fn present(&mut self, u: &Uniforms, gpu: &Gpu, texture: &wgpu::Texture) {
        self.resolve(u);
        let bytes = bytemuck::cast_slice(&self.image);
        gpu.queue.write_texture(
            texture.as_image_copy(),
            bytes,
            image_layout(texture),
            texture.size(),
        );
    }

    fn canvas_bytes(&self) -> u64 {
        (size_of_val(&self.canvas[..]) + size_of_val(&self.image[..])) as u64
    }

    fn has_failed(&self) -> bool {
        false
    }
}
