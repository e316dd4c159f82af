//! Collision tests for labels and arrowheads, in a uniform grid.

use std::collections::HashMap;

use glam::{IVec2, Vec2, Vec3};

use super::text::Text;

const CELL: f32 = 32.0;

/// The spheres that are occupied, in points. Flat pictures leave z at zero.
#[derive(Default)]
pub struct Occupancy {
    cells: HashMap<IVec2, Vec<(Vec3, f32)>>,
}

impl Occupancy {
    pub fn add(&mut self, at: Vec3, radius: f32) {
        for cell in cells(at, radius) {
            self.cells.entry(cell).or_default().push((at, radius));
        }
    }

    pub fn add_text(&mut self, text: &Text) {
        footprint(text).for_each(|(at, radius)| self.add(at.extend(0.0), radius));
    }

    pub fn is_free(&self, at: Vec3, radius: f32) -> bool {
        let mut near = cells(at, radius).filter_map(|cell| self.cells.get(&cell)).flatten();
        near.all(|&(other, other_radius)| other.distance(at) >= radius + other_radius)
    }
}

fn cells(at: Vec3, radius: f32) -> impl Iterator<Item = IVec2> {
    let [low, high] = [-radius, radius].map(|by| ((at.truncate() + by) / CELL).floor().as_ivec2());
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

/// A row of discs that covers a text.
pub fn footprint(text: &Text) -> impl Iterator<Item = (Vec2, f32)> + use<> {
    let (width, radius) = (text.width().min(4000.0), text.size * 0.62);
    let (steps, along) = ((width / radius).ceil().max(1.0), Vec2::from_angle(text.angle));
    let first = text.at - along * width * text.align.fraction();
    (0..steps as usize).map(move |k| (first + along * width * (k as f32 + 0.5) / steps, radius))
}
