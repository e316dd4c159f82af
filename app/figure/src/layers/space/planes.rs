//! Maps, contours and arrows in a lit picture.
//!
//! They are drawn as a flat picture of their plane, seen face on, and then laid on that plane.

use std::sync::Arc;

use compute::field::Field;
use compute::scene::Ball;
use document::Document;
use document::view::Layers;
use glam::{DVec3, Vec2};
use shaders::lit::{Cone, Material, Mesh, Primitives, Vertex};

use crate::canvas::{Bitmap, Colour, DisplayList, Item, Layer, Path, Text, View};
use crate::layers::compose::{Detail, PlaneScales, draw_on_plane};
use crate::layers::context::DrawContext;
use crate::layers::field::map_plane::MapPlane;
use crate::layers::region::{Cutaway, surface_reach};

/// A contour's value, at a point of a plane and along a direction in it.
pub struct PlaneLabel {
    pub text: Text,
    pub at: DVec3,
    pub along: DVec3,
    pub normal: DVec3,
}

#[derive(Default)]
pub struct Planes {
    pub primitives: Primitives,
    pub labels: Vec<PlaneLabel>,
    /// The map's colour bar, where it belongs on the canvas.
    pub legend: DisplayList,
}

impl Planes {
    /// One plane, or the two faces of a wedge, which share their colours and levels.
    pub fn new(ctx: &DrawContext, document: &Document, field: &Field, detail: Detail) -> Self {
        let (mut planes, mut scales) = (Self::default(), PlaneScales::default());
        let cutaway = Cutaway::new(ctx);
        let all = [ctx.layers.plane].into_iter().chain(cutaway.faces.get(1).map(|face| face.plane));
        for (index, plane) in all.enumerate().filter(|_| ctx.layers.uses_plane()) {
            let layers = Layers { plane, ..*ctx.layers };
            let square = MapPlane::new(&DrawContext { layers: &layers, ..*ctx });
            let size = (square.half_size * 2.0 * ctx.view.points_per_length()).as_vec2();
            let view =
                View::facing(square.basis, square.centre, square.half_size.min_element(), size);
            let (flat, mut list) =
                (DrawContext { layers: &layers, view: &view, ..*ctx }, DisplayList::default());
            draw_on_plane(&mut list, &flat, document, field, &[], detail, &mut scales);
            // On a cut it is a disc, whose rim is that of the open surfaces.
            let ball = (!cutaway.faces.is_empty()).then(|| surface_reach(ctx));
            let pen = ctx.pen(ctx.palette().neutral, 1.0);
            if let Some(Ball { centre, radius }) = ball {
                let rim =
                    (radius * radius - centre.distance_squared(square.centre)).max(0.0).sqrt();
                let rim =
                    Path::circle(view.centre(), (0.999 * rim * view.points_per_length()) as f32);
                list.stroke(Layer::Map, rim, pen);
            } else if ctx.view.is_orbit() {
                list.stroke(Layer::Map, flat.polygon(square.corners()), pen);
            }
            let beyond_rim =
                |at: DVec3| ball.map_or(f64::MIN, |it| at.distance(it.centre) - it.radius);
            let legend = list.take_layer(Layer::Legend).moved(Vec2::X * (ctx.view.size.x - size.x));
            planes.legend.append(if index == 0 { legend } else { DisplayList::default() });
            planes.lay(&list, &flat, &|at| cutaway.beyond_face(index, at).max(beyond_rim(at)));
        }
        planes
    }

    /// Only the part where `beyond` is not positive is laid.
    fn lay(&mut self, list: &DisplayList, flat: &DrawContext, beyond: &dyn Fn(DVec3) -> f64) {
        let (view, normal) = (flat.view, flat.view.axes()[2]);
        let place = |at: Vec2| view.unproject(at, view.camera.target);
        for (_, item) in list.fixed_items() {
            match *item {
                Item::Image { ref bitmap, .. } => {
                    self.primitives.meshes.push(Arc::new(map(bitmap, view).clipped(beyond, false)));
                }
                Item::Path { ref path, stroke: Some(pen), .. } => {
                    for mut run in path.flattened(0.1) {
                        run.points.extend(run.closed.then_some(run.points[0]));
                        let tubes = flat.strokes(run.points.into_iter().map(place), pen);
                        self.primitives
                            .tubes
                            .extend(tubes.iter().flat_map(|it| it.clipped(beyond)));
                    }
                }
                Item::Arrowhead { at, direction, length, colour } if beyond(place(at)) <= 0.0 => {
                    let [base, tip] = [-0.45, 0.55].map(|by| place(at + direction * length * by));
                    let radius = flat.length(0.32 * length);
                    self.primitives.cones.push(Cone { base, tip, radius, colour: colour.0 });
                }
                Item::Text(ref text) if beyond(place(text.at)) <= 0.0 => {
                    let (at, ahead) =
                        (place(text.at), place(text.at + Vec2::from_angle(text.angle)));
                    self.labels.push(PlaneLabel {
                        text: text.clone(),
                        at,
                        along: ahead - at,
                        normal,
                    });
                }
                _ => {}
            }
        }
    }
}

/// A vertex for each pixel. The outermost lie on the edge of the view.
fn map(bitmap: &Bitmap, view: &View) -> Mesh {
    let (step, normal) = (view.size / (bitmap.size() - 1).as_vec2(), view.axes()[2].as_vec3());
    let vertex = |(colour, k): (&Colour, u32)| {
        let node = Vec2::new((k % bitmap.width) as f32, (k / bitmap.width) as f32);
        Vertex { at: view.unproject(node * step, view.camera.target), normal, colour: colour.0 }
    };
    let vertices = bitmap.pixels.iter().zip(0..).map(vertex).collect();
    Mesh {
        name: "map".into(),
        material: Material::Unlit,
        ..Mesh::grid(vertices, bitmap.width as usize)
    }
}
