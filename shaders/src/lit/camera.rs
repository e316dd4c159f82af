//! From the scene to pixels.

use glam::{DMat3, DVec3, Vec2, Vec3, Vec3A, Vec4};

use super::mesh::Rgba;
use crate::layout::NEAR;

/// Things fade from the depth `start`, by `rate` in each half span, up to `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthCue {
    pub start: f32,
    pub rate: f32,
    pub max: f32,
}

impl DepthCue {
    /// The fraction of the way to the background colour, so many half spans behind the target.
    #[inline(always)]
    pub fn fade(self, depth: f32) -> f32 {
        ((depth - self.start) * self.rate).max(0.0).min(self.max)
    }
}

/// A view, and the pixels that show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// To the right, up, and towards the viewer.
    pub view_from_scene: DMat3,
    pub target: DVec3,
    /// The scene length from the target to the canvas's nearer edge.
    pub half_span: f64,
    /// One over the eye's distance in half spans, or zero for a parallel projection.
    pub perspective: f32,
    /// The canvas, in points.
    pub size: Vec2,
    /// Pixels in a point.
    pub scale: f32,
    pub background: Rgba,
    pub cue: DepthCue,
}

/// A point as it is drawn.
#[derive(Clone, Copy)]
pub(super) struct Projected {
    /// In pixels from the top left corner. z grows with depth, and is linear on screen.
    pub at: Vec3,
    pub magnification: f32,
    pub fade: f32,
}

impl Camera {
    #[inline(always)]
    pub(super) fn pixels_per_half_span(&self) -> f32 {
        self.size.min_element() * self.scale / 2.0
    }

    /// A scene length in pixels, at the target's depth.
    #[inline(always)]
    pub(super) fn pixels(&self, length: f64) -> f32 {
        (length / self.half_span) as f32 * self.pixels_per_half_span()
    }

    /// In half spans from the target, with w the distance from the eye over the target's.
    #[inline(always)]
    pub(super) fn in_view(&self, at: DVec3) -> Vec4 {
        let offset = (self.view_from_scene * (at - self.target) * self.half_span.recip()).as_vec3();
        offset.extend(1.0 - offset.z * self.perspective)
    }

    #[inline(always)]
    pub(super) fn direction_in_view(&self, direction: Vec3) -> Vec3A {
        (self.view_from_scene * direction.as_dvec3()).as_vec3a()
    }

    #[inline(always)]
    pub(super) fn towards_eye(&self, in_view: Vec4) -> Vec3A {
        (Vec3A::Z - Vec3A::from_vec4(in_view) * self.perspective).normalize()
    }

    /// Meaningless for a point that is not [`is_before_eye`].
    #[inline(always)]
    pub(super) fn project(&self, in_view: Vec4) -> Projected {
        let magnification = in_view.w.recip();
        let offset = in_view.truncate() * Vec3::new(1.0, -1.0, -1.0);
        let centre = (self.size * (self.scale / 2.0)).extend(0.0);
        let at = centre + offset * (magnification * self.pixels_per_half_span());
        Projected { at, magnification, fade: self.cue.fade(offset.z) }
    }

    /// Half spans behind the target, from a projected z.
    pub(super) fn depth(&self, z: f32) -> f32 {
        let z = z / self.pixels_per_half_span();
        z / (1.0 - z * self.perspective)
    }
}

#[inline(always)]
pub(super) fn is_before_eye(in_view: Vec4) -> bool {
    in_view.w >= NEAR
}

/// The fraction of the way from `a` to `b` at which the near plane lies.
pub(super) fn near_crossing(a: Vec4, b: Vec4) -> f32 {
    (NEAR - a.w) / (b.w - a.w)
}
