//! The part of a figure that the lit renderer draws.

use std::ops::Range;
use std::sync::Arc;

use compute::field::Field;
use compute::lines::Batch;
use document::Document;
use shaders::lit::Camera;

use crate::canvas::{DisplayList, View};
use crate::layers::space::{self, Quality, Sampled, Stance};
use crate::render::{RenderSettings, Solids};

/// A larger picture has pixels too small to need supersampling.
const MAX_SUPERSAMPLED: f32 = 12e6;

pub(super) struct Lit {
    pub solids: Solids,
    camera: Camera,
}

impl Lit {
    /// `None` for a flat picture. Takes the curves from `list`, and adds its own legends and labels.
    /// Without `has_tubes` the lines are dense, and drawn apart.
    pub fn new(
        document: &Document,
        settings: &RenderSettings,
        traced: Option<(&Arc<Field>, &[Batch])>,
        has_tubes: bool,
        list: &mut DisplayList,
    ) -> Option<Self> {
        let view = &settings.view;
        Stance::new(document, view)?;
        let sampled = traced.map(|(field, _)| Sampled::new(document, view, field, Quality::File));
        let mut own = space::sources(document, view, sampled.as_ref());
        own.tubes.append(&mut list.curves);
        if let Some(((field, batches), sampled)) = traced.zip(sampled.as_ref()) {
            own.append(space::lines(document, view, field, batches, has_tubes));
            list.append(sampled.annotations(document, view));
        }
        let parts = sampled.map(|sampled| sampled.primitives).into_iter().chain([Arc::new(own)]);
        Some(Self { solids: Solids::new(parts), camera: settings.camera() })
    }

    /// Some rows as premultiplied sRGB. Without `paths`, what [`Self::paths`] gives is left out.
    pub fn rows(&self, rows: Range<u32>, paths: bool) -> Vec<u8> {
        let pixels = (self.camera.size * self.camera.scale).element_product();
        let samples = if pixels <= MAX_SUPERSAMPLED { 2 } else { 1 };
        bytemuck::pod_collect_to_vec(&self.solids.frame(self.camera, rows, samples, paths).pixels())
    }

    /// What can be seen of its lines, in a picture of so many rows.
    pub fn paths(&self, view: &View, rows: u32) -> DisplayList {
        let frame = self.solids.frame(self.camera, 0..rows, 1, false);
        space::visible_paths(&self.solids.parts(), &frame, view, &self.camera)
    }
}
