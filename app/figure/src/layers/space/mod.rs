//! What a lit picture holds in space. None of it changes as the view turns, but for the side from
//! which a cut is made, so the window builds it only when the [`Stance`] or the document changes.

mod bodies;
mod flux_tubes;
mod molecule;
mod paths;
mod planes;
mod sampled;
mod sources;
mod sticks;
mod surfaces;

use std::sync::Arc;

use compute::field::Field;
use compute::lines::Batch;
use document::Document;
use document::view::Layers;
use glam::{DVec3, Vec2};
use shaders::lit::Primitives;

use super::context::{DrawContext, has_molecular_surface};
use super::lines::colours::LineColours;
use super::lines::styles::StyledLines;
use super::lines::tubes;
use super::region::Cutaway;
use crate::canvas::View;

pub use bodies::plane_rim;
pub(crate) use paths::visible_paths;
pub use sampled::{Quality, Sampled};
pub(crate) use sources::many_charges;

/// All that the primitives depend on in a view.
#[derive(Clone, Debug, PartialEq)]
pub struct Stance {
    target: DVec3,
    half_span: f64,
    size: Vec2,
    is_orbit: bool,
    cutaway: Cutaway,
}

impl Stance {
    /// `None` if the picture is flat.
    pub fn new(document: &Document, view: &View) -> Option<Self> {
        let (ctx, camera) = (DrawContext::new(document, view), view.camera);
        ctx.is_lit().then(|| Self {
            target: camera.target,
            half_span: camera.half_span,
            size: view.size,
            is_orbit: view.is_orbit(),
            cutaway: Cutaway::new(&ctx),
        })
    }
}

/// Whether the picture is likely to have surfaces, behind which lines are hidden.
pub(crate) fn may_hide_lines(document: &Document, view: &View) -> bool {
    let Document { scene, layers, .. } = document;
    let has_surfaces = layers.equipotential_surfaces
        || layers.uses_plane()
        || !scene.bodies.is_empty()
        || has_molecular_surface(scene, layers);
    has_surfaces && DrawContext::new(document, view).is_lit()
}

/// The charges, shapes and bodies. Bodies have their surface charge from `sampled`, which may be of
/// a slightly earlier document.
pub fn sources(document: &Document, view: &View, sampled: Option<&Sampled>) -> Primitives {
    // While a cut is dragged, a map that lagged behind it would hide the bodies' sections.
    let plane = sampled.and_then(|it| it.plane).unwrap_or(document.layers.plane);
    let layers = Layers { plane, ..document.layers };
    let ctx = &DrawContext { layers: &layers, ..DrawContext::new(document, view) };
    let mut primitives = Primitives::default();
    if ctx.layers.charges {
        primitives = sources::draw(ctx);
        primitives.append(sticks::draw(ctx, document));
    }
    primitives.meshes.extend(bodies::draw(ctx, sampled.map_or(&[], |it| &it.bodies)).map(Arc::new));
    primitives
}

/// The lines and their cones. Without `has_tubes` the dense renderer draws the lines themselves.
pub fn lines(
    document: &Document,
    view: &View,
    field: &Arc<Field>,
    batches: &[Batch],
    has_tubes: bool,
) -> Primitives {
    if !document.layers.lines || batches.is_empty() {
        return Primitives::default();
    }
    let (ctx, colours) = (&DrawContext::new(document, view), LineColours::new(document, field));
    let styled = StyledLines::new(document, batches);
    let mut primitives =
        tubes::draw(ctx, &colours, &styled, batches, &document.seeding.rakes, has_tubes);
    let skins =
        document.seeding.rakes.iter().filter_map(|rake| flux_tubes::draw(ctx, rake, batches));
    primitives.meshes.extend(skins.map(Arc::new));
    primitives
}
