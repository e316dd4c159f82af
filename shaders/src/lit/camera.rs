//! From the scene to pixels.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, UVec2};

use super::mesh::{Rgba, straight};
use crate::builtins::*;
use crate::layout::NEAR;
use crate::shared::shared;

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
        fade(vec3f(self.start, self.rate, self.max), depth)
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

impl Camera {
    /// With `samples` by `samples` in each pixel.
    pub(super) fn lens(&self, samples: u32) -> Lens {
        let (scale, DepthCue { start, rate, max }) = (self.scale * samples as f32, self.cue);
        Lens {
            background: straight(self.background),
            cue: vec3f(start, rate, max),
            scale,
            centre: self.size * (scale / 2.0),
            half_span: self.size.min_element() * scale / 2.0,
            perspective: self.perspective,
        }
    }

    /// The canvas, in pixels.
    pub fn pixels(&self) -> UVec2 {
        (self.size * self.scale).round().as_uvec2().max(UVec2::ONE)
    }

    /// In half spans from the target, with w the distance from the eye over the target's.
    #[inline(always)]
    pub(super) fn in_view(&self, at: DVec3) -> Vec4 {
        let offset = (self.view_from_scene * (at - self.target) * self.half_span.recip()).as_vec3();
        offset.extend(1.0 - offset.z * self.perspective)
    }

    #[inline(always)]
    pub(super) fn direction_in_view(&self, direction: Vec3) -> Vec3 {
        (self.view_from_scene * direction.as_dvec3()).as_vec3()
    }
}

shared! {
    /// What takes a point in view to the samples of a picture. Its lengths count samples.
    #[derive(Pod, Zeroable)]
    pub struct Lens {
        background: Vec4,
        /// The start, rate and limit of a [`DepthCue`].
        cue: Vec3,
        /// Samples in a point.
        scale: f32,
        centre: Vec2,
        half_span: f32,
        perspective: f32,
    }

    /// A point as it is drawn.
    pub struct Projected {
        /// From the top left corner. z grows with depth, and is linear on screen.
        at: Vec3,
        magnification: f32,
        fade: f32,
    }

    pub fn fade(cue: Vec3, depth: f32) -> f32 {
        return clamp((depth - cue.x) * cue.y, 0.0, cue.z);
    }

    pub fn towards_eye(lens: Lens, in_view: Vec4) -> Vec3 {
        let offset = vec3f(in_view.x, in_view.y, in_view.z);
        return normalize(vec3f(0.0, 0.0, 1.0) - offset * lens.perspective);
    }

    pub fn is_before_eye(in_view: Vec4) -> bool {
        return in_view.w >= NEAR;
    }

    /// Meaningless for a point that is not [`is_before_eye`].
    pub fn project(lens: Lens, in_view: Vec4) -> Projected {
        let magnification = 1.0 / in_view.w;
        let offset = vec3f(in_view.x, -in_view.y, -in_view.z);
        let centre = vec3f(lens.centre.x, lens.centre.y, 0.0);
        let at = centre + offset * (magnification * lens.half_span);
        return Projected(at, magnification, fade(lens.cue, offset.z));
    }

    /// A point that is not before the eye first slides towards `other`, which is.
    pub fn project_clipped(lens: Lens, point: Vec4, other: Vec4) -> Projected {
        if is_before_eye(point) {
            return project(lens, point);
        }
        return project(lens, mix(point, other, (NEAR - point.w) / (other.w - point.w)));
    }

    /// Half spans behind the target, from a projected z.
    pub fn depth_in_view(lens: Lens, z: f32) -> f32 {
        return z / (lens.half_span - z * lens.perspective);
    }
}
