//! Paints the picture's text from an atlas of glyphs, exactly where the exports put them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use egui::epaint::Vertex;
use egui::{
    Color32, ColorImage, Context, Id, Mesh, Pos2, Rect, Shape, TextureHandle, TextureOptions,
};
use figure::canvas::Text;
use figure::canvas::text::Outline;
use glam::{UVec2, Vec2};

use super::convert::{colour32, on_screen};

/// The side of an atlas, in pixels. A larger outline is drawn at half of this, and stretched.
const SIDE: u32 = 1024;
/// Glyphs are drawn at this many sizes and places within a pixel.
const STEPS: f32 = 4.0;

/// An outline with its pixels to the em and its shift, both in steps.
type Key = (Outline, u32, u32);

#[derive(Clone, Copy)]
struct Sprite {
    /// Its corners in ems, from the outline's shifted origin.
    corners: [Vec2; 2],
    uv: Rect,
}

/// Glyphs packed in rows. When it is full, a new one takes its place.
struct Atlas {
    texture: TextureHandle,
    sprites: HashMap<Key, Option<Sprite>>,
    cursor: UVec2,
    row_height: u32,
}

impl Atlas {
    fn new(context: &Context) -> Self {
        let blank = ColorImage::filled([SIDE as usize; 2], Color32::TRANSPARENT);
        let texture = context.load_texture("glyphs", blank, TextureOptions::LINEAR);
        Self { texture, sprites: HashMap::new(), cursor: UVec2::ZERO, row_height: 0 }
    }

    fn sprite(&mut self, context: &Context, key: Key) -> Option<Sprite> {
        if let Some(&known) = self.sprites.get(&key) {
            return known;
        }
        let sprite = self.draw(context, &key);
        self.sprites.insert(key, sprite);
        sprite
    }

    fn draw(&mut self, context: &Context, (outline, scale, shift): &Key) -> Option<Sprite> {
        let [min, max] = outline.path().bounds()?;
        let scale = (*scale as f32 / STEPS).min(SIDE as f32 / 2.0 / (max - min).max_element());
        let shift = Vec2::X * *shift as f32 / STEPS;
        let coverage = outline.coverage(scale, shift)?;
        let size = Some(coverage.size).filter(|size| size.max_element() <= SIDE)?;
        if self.cursor.x + size.x > SIDE {
            self.cursor = UVec2::new(0, self.cursor.y + std::mem::take(&mut self.row_height));
        }
        if self.cursor.y + size.y > SIDE {
            // egui frees the old texture only after this frame, whose meshes still use it.
            *self = Self::new(context);
        }
        let pixels = coverage.alphas.into_iter().map(Color32::from_white_alpha).collect();
        let [at, extent] = [self.cursor, size].map(|it| [it.x as usize, it.y as usize]);
        self.texture.set_partial(at, ColorImage::new(extent, pixels), TextureOptions::LINEAR);
        let [from, to] = [self.cursor, self.cursor + size].map(|it| it.as_vec2() / SIDE as f32);
        (self.cursor.x, self.row_height) = (self.cursor.x + size.x, self.row_height.max(size.y));
        let corner = coverage.corner.as_vec2() - shift;
        Some(Sprite {
            corners: [corner, corner + size.as_vec2()].map(|at| at / scale),
            uv: Rect::from_min_max(Pos2::new(from.x, from.y), Pos2::new(to.x, to.y)),
        })
    }
}

/// A text on a canvas whose top left corner is at `origin`.
pub fn text_shape(context: &Context, origin: Pos2, text: &Text) -> Shape {
    let id = Id::unique("glyph atlas");
    let shared = context.data(|data| data.get_temp::<Arc<Mutex<Atlas>>>(id)).unwrap_or_else(|| {
        let atlas = Arc::new(Mutex::new(Atlas::new(context)));
        context.data_mut(|data| data.insert_temp(id, Arc::clone(&atlas)));
        atlas
    });
    let (mut atlas, density) = (shared.lock().unwrap(), context.pixels_per_point());
    let (layout, place) = (text.layout(), text.canvas_from_layout());
    let in_pixels = |at: Vec2| (place(at) + Vec2::new(origin.x, origin.y)) * density;
    let (baseline, turn) = (in_pixels(Vec2::ZERO).y, Vec2::from_angle(text.angle));
    let mut meshes: Vec<Mesh> = Vec::new();
    for (outline, at, scale, colour) in layout.shapes() {
        let (mut at, steps) = (in_pixels(at), (text.size * scale * density * STEPS).round());
        if text.angle == 0.0 {
            // Level text is sharpest with its texels on the screen's pixels.
            at = Vec2::new(
                (at.x * STEPS).round() / STEPS,
                baseline.round() + (at.y - baseline).round(),
            );
        }
        let shift = if text.angle == 0.0 { at.x.rem_euclid(1.0) * STEPS } else { 0.0 };
        let key = (outline.clone(), steps as u32, shift as u32);
        let Some(Sprite { corners: [min, max], uv }) = atlas.sprite(context, key) else { continue };
        if meshes.last().is_none_or(|mesh| mesh.texture_id != atlas.texture.id()) {
            meshes.push(Mesh::with_texture(atlas.texture.id()));
        }
        let Some(mesh) = meshes.last_mut() else { continue };
        let (first, color) = (mesh.vertices.len() as u32, colour32(text.colour_of(colour)));
        mesh.vertices.extend([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|corner| {
            let offset = (min + (max - min) * Vec2::from(corner)) * steps / STEPS;
            let pos = on_screen(Pos2::ZERO, (at + turn.rotate(offset)) / density);
            Vertex { pos, uv: uv.lerp_inside(egui::Vec2::from(corner)), color }
        }));
        mesh.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| first + corner));
    }
    Shape::Vec(meshes.into_iter().map(Shape::mesh).collect())
}
