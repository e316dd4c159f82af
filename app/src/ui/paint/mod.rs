//! Paints a display list with egui.

mod convert;
mod glyphs;

use std::sync::Arc;

use egui::epaint::CircleShape;
use egui::{Color32, Mesh, Pos2, Rect, Shape, TextureHandle, TextureOptions};
use figure::canvas::{Bitmap, Colour, Group, Item, Path, Polyline, Stroke, arrowhead_corners};
use glam::Vec2;

pub use convert::{colour_image, colour32, on_screen};
pub use glyphs::text_shape;

/// How far straight pieces may stray from a curve, in points.
const TOLERANCE: f32 = 0.08;

/// Keeps the textures of a list's images from frame to frame.
#[derive(Default)]
pub struct Painter {
    textures: Vec<(Arc<Bitmap>, TextureHandle)>,
}

impl Painter {
    /// Paints groups in order, with the canvas's top left corner at `origin`.
    pub fn paint<'a>(
        &mut self,
        painter: &egui::Painter,
        origin: Pos2,
        groups: impl IntoIterator<Item = &'a Group<'a>>,
    ) {
        self.textures.retain(|(bitmap, _)| Arc::strong_count(bitmap) > 1);
        let mut list = ShapeList { origin, shapes: Vec::new() };
        for item in groups.into_iter().flat_map(|group| &group.items) {
            match item {
                Item::Path { path, fill, stroke } => list.path(path, *fill, *stroke),
                &&Item::Disc { centre, radius, fill, stroke } => {
                    list.disc(centre, radius, fill, stroke)
                }
                &&Item::Arrowhead { at, direction, length, colour } => {
                    list.fan(&arrowhead_corners(at, direction, length), colour);
                }
                Item::Text(text) => list.shapes.push(text_shape(painter.ctx(), origin, text)),
                Item::Image { bitmap, min, max } => {
                    let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
                    let place = Rect::from_min_max(list.pos(*min), list.pos(*max));
                    let texture = self.texture(painter.ctx(), bitmap);
                    list.shapes.push(Shape::image(texture, place, whole, Color32::WHITE));
                }
            }
        }
        painter.extend(list.shapes);
    }

    fn texture(&mut self, context: &egui::Context, bitmap: &Arc<Bitmap>) -> egui::TextureId {
        if let Some((_, texture)) = self.textures.iter().find(|(key, _)| Arc::ptr_eq(key, bitmap)) {
            return texture.id();
        }
        let texture = context.load_texture("map", colour_image(bitmap), TextureOptions::LINEAR);
        let id = texture.id();
        self.textures.push((Arc::clone(bitmap), texture));
        id
    }
}

struct ShapeList {
    origin: Pos2,
    shapes: Vec<Shape>,
}

impl ShapeList {
    fn pos(&self, at: Vec2) -> Pos2 {
        on_screen(self.origin, at)
    }

    fn positions(&self, points: &[Vec2]) -> Vec<Pos2> {
        points.iter().map(|&at| self.pos(at)).collect()
    }

    fn path(&mut self, path: &Path, fill: Option<Colour>, stroke: Option<Stroke>) {
        let mut runs = path.flattened(TOLERANCE);
        runs.iter_mut().for_each(drop_repeats);
        match (fill, &runs[..]) {
            (None, _) => {}
            (Some(colour), [run])
                if is_convex(&run.points) && hairpins(&run.points).next().is_none() =>
            {
                self.fan(&run.points, colour);
            }
            (Some(colour), _) => self.fill_even_odd(&runs, colour),
        }
        if let Some(stroke) = stroke {
            runs.iter().filter(|run| run.points.len() > 1).for_each(|run| self.stroke(run, stroke));
        }
    }

    /// Fills a polygon that can be seen whole from its first corner.
    fn fan(&mut self, corners: &[Vec2], colour: Colour) {
        let corners = self.positions(corners);
        self.shapes.push(Shape::convex_polygon(corners, colour32(colour), egui::Stroke::NONE));
    }

    /// Fills any outline as trapezoids, one row of them between each two corners' heights.
    fn fill_even_odd(&mut self, runs: &[Polyline], colour: Colour) {
        let edges: Vec<(Vec2, Vec2)> = runs.iter().flat_map(|run| edges(&run.points)).collect();
        let mut heights: Vec<f32> = edges.iter().map(|edge| edge.0.y).collect();
        heights.sort_by(f32::total_cmp);
        heights.dedup();
        let mut mesh = Mesh::default();
        for row in heights.windows(2) {
            let crossing = edges.iter().filter(|(a, b)| (a.y <= row[0]) != (b.y <= row[0]));
            let at = |(a, b): (Vec2, Vec2), y: f32| a.lerp(b, (y - a.y) / (b.y - a.y));
            let mut sides: Vec<_> = crossing.map(|&e| [at(e, row[0]), at(e, row[1])]).collect();
            sides.sort_by(|a, b| (a[0].x + a[1].x).total_cmp(&(b[0].x + b[1].x)));
            for pair in sides.chunks_exact(2) {
                let first = mesh.vertices.len() as u32;
                for &corner in pair.as_flattened() {
                    mesh.colored_vertex(self.pos(corner), colour32(colour));
                }
                mesh.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| first + corner));
            }
        }
        self.shapes.push(Shape::mesh(mesh));
    }

    fn stroke(&mut self, run: &Polyline, stroke: Stroke) {
        let (mut points, pen) = (self.positions(&run.points), pen(stroke));
        if let Some([dash, gap]) = stroke.dash {
            points.extend(run.closed.then_some(points[0]));
            // Dashes are made one by one, so a path far larger than any canvas is drawn solid.
            if points.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>() < 1e5 {
                return Shape::dashed_line_many(&points, pen, dash, gap, &mut self.shapes);
            }
        }
        if !run.closed {
            return self.line(points, pen);
        }
        let tips: Vec<usize> = hairpins(&run.points).collect();
        let Some(first) = tips.first() else {
            return self.shapes.push(Shape::closed_line(points, pen));
        };
        for (from, to) in tips.iter().zip(tips[1..].iter().copied().chain([first + points.len()])) {
            self.line((*from..=to).map(|k| points[k % points.len()]).collect(), pen);
        }
    }

    fn line(&mut self, points: Vec<Pos2>, pen: egui::Stroke) {
        if pen.width > 1.9 && pen.color.is_opaque() {
            let ends = [points[0], points[points.len() - 1]];
            self.shapes.extend(ends.map(|at| Shape::circle_filled(at, pen.width / 2.0, pen.color)));
        }
        self.shapes.push(Shape::line(points, pen));
    }

    fn disc(&mut self, centre: Vec2, radius: f32, fill: Option<Colour>, stroke: Option<Stroke>) {
        if stroke.is_some_and(|stroke| stroke.dash.is_some()) {
            return self.path(&Path::circle(centre, radius), fill, stroke);
        }
        let stroke = stroke.map_or(egui::Stroke::NONE, pen);
        self.shapes.push(Shape::Circle(CircleShape {
            center: self.pos(centre),
            // egui strokes a circle on the outside.
            radius: radius - stroke.width / 2.0,
            fill: fill.map_or(Color32::TRANSPARENT, colour32),
            stroke,
        }));
    }
}

fn pen(stroke: Stroke) -> egui::Stroke {
    egui::Stroke::new(stroke.width, colour32(stroke.colour))
}

/// The edges of a closed outline.
fn edges(points: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> + Clone {
    points.iter().copied().zip(points.iter().copied().cycle().skip(1))
}

/// The ends of a thin plate are too short to have a direction.
fn drop_repeats(run: &mut Polyline) {
    let is_same = |a: Vec2, b: Vec2| a.abs_diff_eq(b, TOLERANCE / 8.0);
    run.points.dedup_by(|a, b| is_same(*a, *b));
    if run.closed && matches!(run.points[..], [first, .., last] if is_same(first, last)) {
        run.points.pop();
    }
}

/// The corners at which a closed outline nearly doubles back, which egui would mitre with no limit.
/// The first corner is counted last.
fn hairpins(points: &[Vec2]) -> impl Iterator<Item = usize> {
    let directions = edges(points).map(|(from, to)| (to - from).normalize_or_zero());
    let turns = directions.clone().zip(directions.cycle().skip(1));
    turns.zip(1..).filter(|((a, b), _)| a.dot(*b) < -0.9).map(|(_, corner)| corner)
}

fn is_convex(points: &[Vec2]) -> bool {
    let steps = edges(points).map(|(from, to)| to - from);
    let mut turns = steps.clone().zip(steps.cycle().skip(1)).map(|(a, b)| a.perp_dot(b));
    turns.clone().all(|turn| turn >= -1e-3) || turns.all(|turn| turn <= 1e-3)
}

#[cfg(test)]
mod tests {
    use egui::epaint::{TessellationOptions, Tessellator};

    use super::*;

    #[test]
    fn a_sliver_paints_nothing_far_from_itself() {
        for (degrees, thickness) in (0..180).step_by(7).zip([0.0, 2e-5, 0.03, 2.0].iter().cycle()) {
            let direction = Vec2::from_angle((degrees as f32).to_radians());
            let (along, across) = (direction * 50.0, direction.perp() * *thickness);
            for corners in [
                &[-along, along, along + across, across - along][..],
                &[-along, along, along + across],
            ] {
                let mut list = ShapeList { origin: Pos2::new(500.0, 300.0), shapes: Vec::new() };
                let (path, black) = (Path::polygon(corners.iter().copied()), Colour::hex(0));
                list.path(&path, Some(black), Some(Stroke::new(black, 4.0)));
                let (options, mut mesh) = (TessellationOptions::default(), Mesh::default());
                let mut tessellator = Tessellator::new(1.0, options, [1, 1], Vec::new());
                tessellator.tessellate_shape(Shape::Vec(list.shapes), &mut mesh);
                let is_near = |vertex: &egui::epaint::Vertex| {
                    let offset = Vec2::new(vertex.pos.x - 500.0, vertex.pos.y - 300.0);
                    offset.dot(direction).abs() < 54.0
                        && offset.perp_dot(direction).abs() < 3.0 + thickness
                };
                assert!(
                    !mesh.is_empty() && mesh.vertices.iter().all(is_near),
                    "{degrees}°, {thickness}"
                );
            }
        }
    }
}
