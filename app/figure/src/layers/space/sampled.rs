//! The parts of a lit picture that sample the field, and so take time.

use std::cell::LazyCell;
use std::sync::Arc;

use compute::bem::Response;
use compute::field::Field;
use document::Document;
use document::view::{LineColour, Map, Plane};
use shaders::lit::Primitives;

use super::bodies::{self, BodyMesh};
use super::molecule::Molecule;
use super::planes::{PlaneLabel, Planes};
use super::sticks;
use super::surfaces::Surfaces;
use crate::canvas::{DisplayList, Layer, Text, View};
use crate::layers::compose::{Detail, float_legend};
use crate::layers::context::DrawContext;
use crate::layers::field::extremes;
use crate::layers::field::map_plane::MapPlane;
use crate::layers::keys::Keys;
use crate::layers::sources::bodies::behind_metal;
use crate::layers::sources::surface_charge;

/// A plane seen at less than this cosine to its normal has no room for labels.
const MIN_FACING: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    Screen,
    File,
}

pub struct Sampled {
    /// Maps, contours and equipotential surfaces.
    pub primitives: Arc<Primitives>,
    pub(super) bodies: Vec<BodyMesh>,
    /// Where its maps and contours lie, if it has any.
    pub(super) plane: Option<Plane>,
    labels: Vec<PlaneLabel>,
    legends: DisplayList,
}

impl Sampled {
    pub fn new(document: &Document, view: &View, field: &Field, quality: Quality) -> Self {
        let (ctx, layers) = (&DrawContext::new(document, view), &document.layers);
        let nodes = if quality == Quality::File { 300.0 } else { 130.0 };
        let detail = Detail { step: view.size.min_element() / nodes, fitted: false };
        let Planes { mut primitives, labels, legend: mut legends } =
            Planes::new(ctx, document, field, detail);
        float_legend(&mut legends, ctx, "map legend");
        let surfaces = Surfaces::new(ctx, document, field, quality == Quality::File);
        primitives.meshes.extend(surfaces.meshes.iter().cloned());
        let has_line_bar =
            matches!(layers.line_colour, LineColour::Strength | LineColour::Potential);
        let slot = usize::from(layers.map != Map::None) + usize::from(layers.lines && has_line_bar);
        let molecule = Molecule::new(ctx, document, field);
        primitives.meshes.extend(molecule.meshes);
        if let Some((scale, extremes)) = molecule.scale {
            let title = if slot == 0 { "Potential" } else { "On the surface" };
            scale.draw_titled_bar(&mut legends, ctx, title, extremes, slot);
            float_legend(&mut legends, ctx, "molecule legend");
        }
        if let Some(scale) = surfaces.strength {
            let slot = slot + usize::from(molecule.scale.is_some());
            let extremes = extremes::on_lines(field, &MapPlane::new(ctx), true, &scale);
            scale.draw_bar(&mut legends, ctx, extremes, slot);
            float_legend(&mut legends, ctx, "surface legend");
        }

        // A preview must keep up with a drag, and the finished solve replaces it.
        let is_draft = field.response().is_some_and(Response::is_preview);
        let (mut bodies, mut keys) = (bodies::meshes(ctx, is_draft), Keys::new(ctx));
        keys.add_cautions(&mut legends, document, field);
        let charged =
            bodies.iter_mut().filter(|it| layers.surface_charge && it.id.has_surface_charge());
        let charged = charged.map(|it| (it.id, &mut it.mesh)).collect();
        let scale = surface_charge::paint(ctx, field, charged, is_draft);
        if let Some(scale) = scale.filter(|_| layers.notes) {
            scale.draw_key(&mut legends, ctx, &mut keys);
        }
        keys.add_panel(&mut legends);
        float_legend(&mut legends, ctx, "key");
        let mut keys = Keys::new(ctx);
        sticks::draw_key(&mut legends, ctx, &mut keys);
        surfaces.draw_key(&mut legends, ctx, &mut keys);
        keys.add_panel(&mut legends);
        float_legend(&mut legends, ctx, "levels");
        let plane = layers.uses_plane().then_some(layers.plane);
        Self { primitives: Arc::new(primitives), bodies, plane, labels, legends }
    }

    /// Its legends, and the values on its contours, in any view of the same stance.
    pub fn annotations(&self, document: &Document, view: &View) -> DisplayList {
        let (ctx, mut list) = (&DrawContext::new(document, view), self.legends.clone());
        let is_hidden = LazyCell::new(|| behind_metal(ctx));
        let labels = self.labels.iter().filter_map(|PlaneLabel { text, at, along, normal }| {
            let (seen, ahead) = view.project(*at).zip(view.project(*at + *along))?;
            let (step, facing) = (ahead.at - seen.at, normal.dot((view.eye() - *at).normalize()));
            (facing.abs() > MIN_FACING && !is_hidden(*at)).then(|| Text {
                at: seen.at,
                angle: (step.y / step.x).atan(),
                ..text.clone()
            })
        });
        list.extend(Layer::Labels, labels);
        list.float_labels();
        list
    }
}
