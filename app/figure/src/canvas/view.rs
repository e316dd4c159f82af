//! Projection from the scene onto a canvas: parallel for a flat view, and usually in perspective for
//! an orbit.
//!
//! Canvas coordinates are logical points from the top left corner, with y down.

use compute::scene::Frame;
use document::view::{Camera, Style};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Mat4, Vec2};
use shaders::lit::{self, DepthCue};

use super::colour::Palette;

/// The eye's distance from the target in an orbit view, in half spans: a mild perspective.
const EYE_DISTANCE: f64 = 4.0;
/// Nothing nearer to the eye than this fraction of its distance is drawn.
const NEAR: f64 = shaders::layout::NEAR as f64;
/// The strongest depth cue, as a fraction of the way to the background colour.
const MAX_FADE: f32 = 0.72;

/// A camera on a canvas of one size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub camera: Camera,
    pub size: Vec2,
    view_from_scene: DMat3,
}

/// Where a point of the scene is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projected {
    pub at: Vec2,
    /// Half spans behind the target. Negative is nearer to the eye.
    pub depth: f32,
    /// How much perspective enlarges things here.
    pub magnification: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl View {
    /// `size` is the canvas's, in points.
    pub fn new(camera: Camera, size: Vec2) -> Self {
        let axes = camera.orbit.map_or(DMat3::IDENTITY, |orbit| {
            DMat3::from_rotation_y(orbit.yaw.to_radians())
                * DMat3::from_rotation_x(-orbit.pitch.to_radians())
        });
        Self { camera, size: size.max(Vec2::ONE), view_from_scene: axes.transpose() }
    }

    /// A flat view of any plane, whose `axes` are to the right, up, and towards the viewer.
    pub(crate) fn facing(axes: [DVec3; 3], target: DVec3, half_span: f64, size: Vec2) -> Self {
        let view_from_scene = DMat3::from_cols(axes[0], axes[1], axes[2]).transpose();
        Self { view_from_scene, ..Self::new(Camera { target, half_span, orbit: None }, size) }
    }

    /// The camera that moves the picture by `drag` points.
    pub fn panned(&self, drag: Vec2) -> Camera {
        let target = self.camera.target;
        let shift = self.unproject(self.centre() + drag, target) - target;
        Camera { target: target - shift, ..self.camera }
    }

    /// The camera that magnifies by `factor`, holding still whatever is under `anchor`.
    pub fn zoomed(&self, anchor: Vec2, factor: f64) -> Camera {
        let Camera { target, half_span: before, orbit } = self.camera;
        let min = (target.abs().max_element() * 1e-12).max(*Camera::HALF_SPANS.start());
        let half_span = (before / factor).min(*Camera::HALF_SPANS.end()).max(min);
        let fixed = self.unproject(anchor, target);
        Camera { target: fixed + (target - fixed) * (half_span / before), half_span, orbit }
    }

    /// Whether this is a view from an orbit, and not the flat view of the xy plane.
    pub fn is_orbit(&self) -> bool {
        self.camera.orbit.is_some()
    }

    pub(crate) fn has_perspective(&self) -> bool {
        self.camera.orbit.is_some_and(|orbit| !orbit.parallel)
    }

    /// Where the eye is. In a parallel view it is as good as infinitely far.
    pub(crate) fn eye(&self) -> DVec3 {
        let distance = if self.has_perspective() { EYE_DISTANCE } else { 1e4 };
        self.camera.target + self.axes()[2] * (distance * self.camera.half_span)
    }

    /// With `scale` pixels to a point.
    pub fn lit_camera(&self, scale: f32, style: &Style) -> lit::Camera {
        lit::Camera {
            view_from_scene: self.view_from_scene,
            target: self.camera.target,
            half_span: self.camera.half_span,
            perspective: if self.has_perspective() { EYE_DISTANCE.recip() as f32 } else { 0.0 },
            size: self.size,
            scale,
            background: Palette::of(style.theme).background.0,
            cue: self.lit_cue(style.depth_fade),
        }
    }

    pub fn centre(&self) -> Vec2 {
        self.size / 2.0
    }

    /// Canvas points in one scene length, at the target's depth.
    pub fn points_per_length(&self) -> f64 {
        self.half_side() / self.camera.half_span
    }

    /// Unit vectors in the scene: to the right, up, and towards the viewer.
    pub fn axes(&self) -> [DVec3; 3] {
        [0, 1, 2].map(|row| self.view_from_scene.row(row))
    }

    /// Whether `at` is on the canvas or within `margin` points of it.
    pub fn contains(&self, at: Vec2, margin: f32) -> bool {
        at.cmpge(Vec2::splat(-margin)).all() && at.cmple(self.size + margin).all()
    }

    /// `None` for a point behind the eye, or so far out that f32 cannot hold it.
    #[inline]
    pub fn project(&self, at: DVec3) -> Option<Projected> {
        let in_view = self.view_from_scene * ((at - self.camera.target) / self.camera.half_span);
        let distance = self.relative_distance(in_view.z);
        let offset = DVec2::new(in_view.x, -in_view.y) * (self.half_side() / distance);
        let at = self.centre() + offset.as_vec2();
        (distance >= NEAR && at.is_finite()).then(|| Projected {
            at,
            depth: -in_view.z as f32,
            magnification: distance.recip() as f32,
        })
    }

    /// The point under `at` that is as far from the viewer as `level_with`.
    pub fn unproject(&self, at: Vec2, level_with: DVec3) -> DVec3 {
        let Camera { target, half_span, .. } = self.camera;
        let z = self.axes()[2].dot(level_with - target) / half_span;
        let offset = (at - self.centre()).as_dvec2() * self.relative_distance(z) / self.half_side();
        target + self.view_from_scene.transpose() * DVec3::new(offset.x, -offset.y, z) * half_span
    }

    /// The line of sight through `at`. In a parallel view it starts level with the target.
    pub(crate) fn ray(&self, at: Vec2) -> Ray {
        let (through, back) = (self.unproject(at, self.camera.target), self.axes()[2]);
        if !self.has_perspective() {
            return Ray { origin: through, direction: -back };
        }
        let origin = self.eye();
        Ray { origin, direction: (through - origin).normalize() }
    }

    /// The point under `at` on a plane, unless that is seen edge on or lies behind the eye.
    pub fn intersect_plane(&self, at: Vec2, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let ray = self.ray(at);
        let along = (point - ray.origin).dot(normal) / ray.direction.dot(normal);
        (along.is_finite() && (along > 0.0 || !self.has_perspective()))
            .then(|| ray.origin + ray.direction * along)
    }

    /// From a batch's coordinates to wgpu's clip space, with depth from 0 (near) to 1.
    ///
    /// In perspective [`Projected::depth`] is `4 (w − 1)` and the magnification is `1 / w`.
    pub(crate) fn clip_from_local(&self, frame: Frame) -> Mat4 {
        let Camera { target, half_span, .. } = self.camera;
        let view_from_local = DMat4::from_mat3(self.view_from_scene)
            * DMat4::from_translation((frame.centre - target) / half_span)
            * DMat4::from_scale(DVec3::splat(frame.scale / half_span));
        let stretch = self.half_side() / self.centre().as_dvec2();
        let (z, w) = if self.has_perspective() {
            let nearer = -EYE_DISTANCE.recip();
            (DVec4::new(0.0, 0.0, nearer, nearer), DVec4::new(0.0, 0.0, 1.0 - NEAR, 1.0))
        } else {
            let nearer = -half_span / (frame.scale * 4096.0);
            (DVec4::new(0.0, 0.0, nearer, 0.0), DVec4::new(0.0, 0.0, 0.5, 1.0))
        };
        let clip_from_view = DMat4::from_cols(DVec4::X * stretch.x, DVec4::Y * stretch.y, z, w);
        (clip_from_view * view_from_local).as_mat4()
    }

    /// Halos give lit things much of their depth, so they begin to fade further back.
    /// A `factor` above 1 also brings the fade forward and deepens it, to leave the front standing out.
    fn lit_cue(&self, factor: f32) -> DepthCue {
        let (usual, extra) = (self.depth_cue(), (factor - 1.0).clamp(0.0, 2.0));
        DepthCue {
            start: 0.1 - 0.3 * extra,
            rate: usual.rate * factor,
            max: usual.max * (1.0 + 0.11 * extra),
        }
    }

    pub(crate) fn depth_cue(&self) -> DepthCue {
        let max = if self.is_orbit() { MAX_FADE } else { 0.0 };
        DepthCue { start: -0.5, rate: max / 1.7, max }
    }

    fn half_side(&self) -> f64 {
        f64::from(self.size.min_element()) / 2.0
    }

    /// The distance from the eye, over the target's, of a point `z` half spans before the target.
    fn relative_distance(&self, z: f64) -> f64 {
        if self.has_perspective() { 1.0 - z / EYE_DISTANCE } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use document::view::Orbit;

    use super::*;

    const SIZE: Vec2 = Vec2::new(800.0, 600.0);

    fn cameras() -> [Camera; 3] {
        [None, Some(Orbit::default()), Some(Orbit { parallel: true, ..Orbit::default() })]
            .map(|orbit| Camera { target: DVec3::new(1e6, -3.0, 2.0), half_span: 0.5, orbit })
    }

    #[test]
    fn every_way_of_projecting_agrees() {
        for camera in cameras() {
            let (view, point) =
                (View::new(camera, SIZE), camera.target + DVec3::new(0.2, 0.1, -0.3));
            let at = view.project(point).unwrap().at;
            assert!(view.unproject(at, point).distance(point) < 1e-6);
            assert!(view.intersect_plane(at, point, DVec3::Z).unwrap().distance(point) < 1e-6);

            let frame = Frame { centre: camera.target + 0.25, scale: 2.0 };
            let clip = view.clip_from_local(frame).project_point3(frame.local_from_scene(point));
            assert!((Vec2::new(1.0 + clip.x, 1.0 - clip.y) * view.centre()).distance(at) < 1e-2);
            assert!((0.0..1.0).contains(&clip.z));
        }
    }

    #[test]
    fn the_point_under_the_pointer_stays_there() {
        for mut camera in cameras() {
            let (pointer, drag) = (Vec2::new(120.0, 500.0), Vec2::new(30.0, -8.0));
            let point = View::new(camera, SIZE).unproject(pointer, camera.target);
            camera = View::new(camera, SIZE).zoomed(pointer, 3.0);
            camera = View::new(camera, SIZE).panned(drag);
            assert!(
                View::new(camera, SIZE).project(point).unwrap().at.distance(pointer + drag) < 1e-2
            );
        }
    }
}
