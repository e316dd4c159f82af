//! The display list's colours, images and points as egui's.

use egui::{Color32, ColorImage, Pos2};
use figure::canvas::{Bitmap, Colour};
use glam::Vec2;

pub fn colour32(Colour([r, g, b, a]): Colour) -> Color32 {
    Color32::from_rgba_unmultiplied(r, g, b, a)
}

pub fn colour_image(bitmap: &Bitmap) -> ColorImage {
    let size = [bitmap.width as usize, bitmap.height as usize];
    ColorImage::from_rgba_unmultiplied(size, bytemuck::cast_slice(&bitmap.pixels))
}

/// Where a point of a canvas with this top left corner is in the window.
pub fn on_screen(origin: Pos2, at: Vec2) -> Pos2 {
    origin + egui::vec2(at.x, at.y)
}
