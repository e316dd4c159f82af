//! The part of space that a lit picture shows: a ball round the target, less any cut.

use compute::scene::{Ball, Model, Scene};
use document::view::{Camera, Cut, Plane};
use glam::DVec3;
use shaders::lit::{Mesh, Tube};

use super::context::DrawContext;

/// The ball's radius in half spans, for a view that frames the scene, and at most.
const REACH: f64 = 1.25;
const MAX_REACH: f64 = 4.0;
/// A fraction of that, short of where lines fade.
const SURFACE_REACH: f64 = 0.77;
/// What lies within this many half spans of a cut is kept, and so are the lines in its plane.
const CUT_TOLERANCE: f64 = 1e-3;

/// Lines end on this. It holds the whole scene, unless the view is very
/// close, so that turning the view never changes it.
pub fn reach(ctx: &DrawContext) -> Ball {
    let (Camera { target, half_span, .. }, view) = (ctx.view.camera, ctx.view);
    if !view.is_orbit() {
        let radius = 1.4 * f64::from(view.centre().length()) / view.points_per_length();
        return Ball { centre: target, radius };
    }
    let framed = Camera::framing(&ctx.thinned_scene(), view.size);
    let whole = framed.target.distance(target) + REACH * framed.half_span;
    let radius = whole.clamp(REACH * half_span, MAX_REACH * half_span);
    Ball { centre: target, radius: radius * f64::from(ctx.layers.reach) }
}

/// Open surfaces, and the maps on a cut, end on this ball, which just fits a view of the whole scene.
pub fn surface_reach(ctx: &DrawContext) -> Ball {
    let lines = reach(ctx);
    Ball { radius: SURFACE_REACH * lines.radius, ..lines }
}

/// One flat face of a cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Face {
    pub plane: Plane,
    /// Towards the viewer's side, which is taken away.
    pub normal: DVec3,
    /// How far along that normal it lies.
    pub level: f64,
}

impl Face {
    pub fn height(&self, at: DVec3) -> f64 {
        at.dot(self.normal) - self.level
    }
}

/// What lies before all of its faces is taken away.
#[derive(Clone, Debug, PartialEq)]
pub struct Cutaway {
    pub faces: Vec<Face>,
    pub tolerance: f64,
}

impl Cutaway {
    pub fn new(ctx: &DrawContext) -> Self {
        let (view, first) = (ctx.view, ctx.layers.plane);
        let planes = match ctx.layers.cut {
            _ if !view.is_orbit() || ctx.scene.model != Model::ThreeD => Vec::new(),
            Cut::None => Vec::new(),
            Cut::Half => vec![first],
            Cut::Wedge => vec![first, first.second_face()],
        };
        let face = |plane: Plane| {
            let axis = plane.normal.basis()[2];
            let level = ctx.scene.extent().centre().dot(axis) + plane.offset;
            let side = if axis.dot(view.axes()[2]) < -1e-9 { -1.0 } else { 1.0 };
            Face { plane, normal: axis * side, level: level * side }
        };
        let tolerance = CUT_TOLERANCE * view.camera.half_span;
        Self { faces: planes.into_iter().map(face).collect(), tolerance }
    }

    /// Positive in what is taken away.
    pub fn depth(&self, at: DVec3) -> f64 {
        let heights = self.faces.iter().map(|face| face.height(at) - self.tolerance);
        heights.reduce(f64::min).unwrap_or(f64::MIN)
    }

    /// A few charges hide nothing, and so all stay.
    pub fn keeps_charge(&self, scene: &Scene, at: DVec3) -> bool {
        const MAX_UNCUT: usize = 8;
        scene.charges.len() <= MAX_UNCUT || self.depth(at) <= 0.0
    }

    /// What is left of a mesh.
    pub fn of_mesh(&self, mesh: Mesh) -> Mesh {
        let height = |face: &Face, at| face.height(at) - self.tolerance;
        match &self.faces[..] {
            [] => mesh,
            [only] => mesh.clipped(&|at| height(only, at), true),
            [first, second, ..] => {
                let mut behind = mesh.clipped(&|at| height(first, at), true);
                let is_seam = |at: &DVec3| {
                    height(first, *at).abs() < 1e-3 * self.tolerance && height(second, *at) < 0.0
                };
                behind.creases.retain(|ends| !ends.iter().any(is_seam));
                let before = mesh.clipped(&|at| -height(first, at), false);
                behind.append(before.clipped(&|at| height(second, at), true));
                behind
            }
        }
    }

    pub fn of_tube(&self, tube: Tube) -> Vec<Tube> {
        if self.faces.is_empty() { vec![tube] } else { tube.clipped(&|at| self.depth(at)) }
    }

    /// Positive on the part of a face's plane that is not laid bare.
    pub fn beyond_face(&self, index: usize, at: DVec3) -> f64 {
        self.faces.get(1 - index).map_or(f64::MIN, |other| -other.height(at))
    }
}
