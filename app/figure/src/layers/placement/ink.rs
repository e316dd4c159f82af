//! A coarse map of what is drawn where, by which places for labels and cards are compared.

use std::ops::Range;

use glam::{UVec2, Vec2};

use crate::canvas::{DisplayList, Item, Layer, Path};

/// What may lie in a cell.
#[derive(Clone, Copy)]
pub enum Ink {
    /// A field line or a contour.
    Line,
    /// The outline of a body, an instrument or an annotation, or an arrowhead.
    Stroke,
    /// A charge or another small mark.
    Mark,
    /// The box round all the sources.
    Subject,
    /// A label, a card or a legend.
    Text,
}

/// The cost of covering a cell, for each set of inks that it may hold.
pub struct Costs([u16; 32]);

impl Costs {
    /// From the cost of each ink alone.
    pub fn new(each: [u16; 5]) -> Self {
        Self(std::array::from_fn(|set| (0..5).filter(|k| set >> k & 1 == 1).map(|k| each[k]).sum()))
    }
}

pub struct InkMap {
    /// A cell's side, in points.
    side: f32,
    size: UVec2,
    cells: Vec<u8>,
}

impl InkMap {
    pub fn new(canvas: Vec2) -> Self {
        let side = (canvas.max_element() / 500.0).max(3.0);
        let size = (canvas / side).ceil().as_uvec2();
        Self { side, size, cells: vec![0; size.element_product() as usize] }
    }

    /// Adds what a list draws, but for its field lines.
    pub fn add_list(&mut self, list: &DisplayList, with_contours: bool) {
        let (canvas, mut subject) = (self.size.as_vec2() * self.side, None::<[Vec2; 2]>);
        for (layer, item) in list.fixed_items() {
            let ink = match (layer, item) {
                (Layer::Equipotentials | Layer::Separatrices, _) if with_contours => Ink::Line,
                (Layer::Lines | Layer::Highlights, _) | (_, Item::Image { .. }) => continue,
                (Layer::Arrowheads, _) => Ink::Line,
                _ if layer < Layer::Media || layer == Layer::Separatrices => continue,
                (_, Item::Text(_)) => Ink::Text,
                (Layer::Charges | Layer::Nulls | Layer::Probes, Item::Disc { .. }) => Ink::Mark,
                _ => Ink::Stroke,
            };
            let Some([min, max]) = item.bounds() else { continue };
            match item {
                Item::Path { path, stroke: Some(_), .. } => self.add_path(path, ink),
                // A filled shape counts only through the subject's box, so labels may lie on it.
                Item::Path { .. } => {}
                &Item::Disc { centre, radius, .. } if radius > 12.0 * self.side => {
                    self.add_path(&Path::circle(centre, radius), Ink::Stroke)
                }
                &Item::Disc { centre, radius, .. } => {
                    // A cross, which leaves the corners free for a label.
                    for half in [Vec2::new(0.9, 0.45), Vec2::new(0.45, 0.9)] {
                        self.add_box([centre - half * radius, centre + half * radius], ink);
                    }
                }
                _ => self.add_box([min, max], ink),
            }
            let is_source =
                matches!(layer, Layer::Media | Layer::Bodies | Layer::Shapes | Layer::Charges);
            if is_source && min.cmpge(Vec2::ZERO).all() && max.cmple(canvas).all() {
                subject =
                    Some(subject.map_or([min, max], |[low, high]| [low.min(min), high.max(max)]));
            }
        }
        subject.into_iter().for_each(|bounds| self.add_box(bounds, Ink::Subject));
    }

    pub fn add_path(&mut self, path: &Path, ink: Ink) {
        let max_steps = 4.0 * self.size.max_element() as f32;
        for mut run in path.flattened(self.side / 3.0) {
            run.points.extend(run.closed.then_some(run.points[0]));
            for &[from, to] in run.points.array_windows() {
                let steps = (from.distance(to) / self.side).ceil().clamp(1.0, max_steps);
                for step in 0..=steps as u32 {
                    let cell = (from.lerp(to, step as f32 / steps) / self.side).floor().as_ivec2();
                    let cell = cell.as_uvec2();
                    if cell.cmplt(self.size).all() {
                        self.cells[(cell.y * self.size.x + cell.x) as usize] |= 1 << ink as u8;
                    }
                }
            }
        }
    }

    pub fn add_box(&mut self, bounds: [Vec2; 2], ink: Ink) {
        for row in self.rows(bounds) {
            self.cells[row].iter_mut().for_each(|cell| *cell |= 1 << ink as u8);
        }
    }

    /// The cost of covering a box, in the costs' units times square points.
    pub fn cost(&self, bounds: [Vec2; 2], costs: &Costs) -> f32 {
        let cells = self.rows(bounds).flat_map(|row| &self.cells[row]);
        cells.map(|&cell| u32::from(costs.0[usize::from(cell & 31)])).sum::<u32>() as f32
            * self.side.powi(2)
    }

    /// The cells whose middles lie in a box.
    fn rows(&self, bounds: [Vec2; 2]) -> impl Iterator<Item = Range<usize>> + use<> {
        let [min, max] = bounds.map(|at| (at / self.side).round().as_uvec2().min(self.size));
        let width = self.size.x;
        (min.y..max.y)
            .map(move |y| (y * width + min.x) as usize..(y * width + max.x.max(min.x)) as usize)
    }
}
