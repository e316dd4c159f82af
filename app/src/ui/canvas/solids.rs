//! Shows the lit picture: the GPU's texture, or else the CPU's image.

use std::sync::Arc;

use egui::emath::GuiRounding;
use egui::{Color32, ColorImage, Pos2, Rect, Shape, TextureHandle, TextureOptions, vec2};
use figure::render::LitImage;

use super::lines::Lines;
use crate::editor::Editor;

#[derive(Default)]
pub struct Solids {
    uploaded: Option<(Arc<LitImage>, TextureHandle)>,
}

impl Solids {
    /// Brings the image up to date, and returns the shape that shows it in `rect`.
    pub fn draw(
        &mut self,
        ctx: &egui::Context,
        rect: Rect,
        editor: &mut Editor,
        lines: &mut Lines,
    ) -> Option<Shape> {
        let max_side = ctx.input(|input| input.max_texture_side) as f32;
        let scale = ctx.pixels_per_point().min(max_side / editor.view().size.max_element());
        if editor.draw_solids(lines.renderer(), scale) {
            ctx.request_repaint();
        }
        let image = editor.picture.space.image();
        self.uploaded.take_if(|(old, _)| image.is_none_or(|new| !Arc::ptr_eq(old, new)));
        let on_gpu = lines.lit(rect, editor, scale);
        let Some(image) = image else { return on_gpu };
        let (_, texture) = self.uploaded.get_or_insert_with(|| {
            let size = image.size.to_array().map(|side| side as usize);
            let pixels = ColorImage::new(size, bytemuck::cast_slice(&image.pixels).to_vec());
            (Arc::clone(image), ctx.load_texture("solids", pixels, TextureOptions::LINEAR))
        });
        // Texels must fall on pixels, or the image blurs.
        let [origin, size] =
            [image.origin, image.size].map(|it| vec2(it.x as f32, it.y as f32) / image.scale);
        let target = Rect::from_min_size(rect.min.round_to_pixels(scale) + origin, size);
        let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
        Some(Shape::image(texture.id(), target, whole, Color32::WHITE))
    }
}
