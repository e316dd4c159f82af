//! Looking round, and the grid that follows the zoom.

use compute::scene::{Extent, Model};
use glam::{DVec3, Vec2};

use super::transition::Transition;
use super::{Editor, ObjectId};
use crate::view::{Camera, Orbit, grid_step};

impl Editor {
    pub fn camera(&self) -> Camera {
        let framed = || Camera::framing(&self.document.scene, self.canvas_size);
        self.document.camera.unwrap_or_else(framed)
    }

    /// A canvas too small to show anything, as in a minimised window, leaves the view as it was.
    pub fn resize(&mut self, canvas_size: Vec2) {
        if canvas_size.min_element() >= 16.0 {
            self.canvas_size = canvas_size;
            self.document.camera = Some(self.camera());
        }
    }

    pub fn pan(&mut self, drag: Vec2) {
        self.move_camera(|camera, size| camera.pan(size, drag));
    }

    pub fn zoom(&mut self, anchor: Vec2, factor: f64) {
        self.move_camera(|camera, size| camera.zoom(size, anchor, factor));
    }

    /// Turns an orbit view, and pans a plane view.
    pub fn look_round(&mut self, drag: Vec2) {
        if self.camera().orbit.is_some() {
            self.move_camera(|camera, _| camera.turn(drag));
        } else {
            self.pan(drag);
        }
    }

    fn move_camera(&mut self, change: impl FnOnce(&mut Camera, Vec2)) {
        self.finish_transition();
        let mut camera = self.camera();
        change(&mut camera, self.canvas_size);
        self.document.camera = Some(camera);
    }

    /// Whether the view is an orbit, or on its way to one.
    pub fn is_orbit(&self) -> bool {
        let coming = self.transition.as_ref().and_then(Transition::final_camera);
        coming.unwrap_or_else(|| self.camera()).orbit.is_some()
    }

    pub fn set_orbit(&mut self, orbit: bool) {
        if orbit != self.is_orbit() {
            self.fly(|camera, _| Camera { orbit: orbit.then(Orbit::default), ..camera });
        }
    }

    pub fn zoom_smoothly(&mut self, factor: f64) {
        self.fly(|mut camera, size| {
            camera.zoom(size, size / 2.0, factor);
            camera
        });
    }

    /// Frames everything.
    pub fn fit(&mut self) {
        let document = &self.document;
        let others = ObjectId::all_but_charges(document).map(|object| object.position(document));
        let extent = Camera::subject(&document.scene).union(Extent::of(others));
        self.fly(|camera, size| camera.fitted(extent, size));
    }

    /// Brings a point into the middle of the view, if it is out of sight.
    pub fn reveal(&mut self, point: DVec3) {
        let view = self.view();
        if !view.project(point).is_some_and(|seen| view.shows(seen.at, 0.0)) {
            self.fly(|camera, _| Camera { target: point, ..camera });
        }
    }

    fn fly(&mut self, destination: impl FnOnce(Camera, Vec2) -> Camera) {
        let from = self.camera();
        self.finish_transition();
        let to = destination(self.camera(), self.canvas_size);
        self.transition = Some(Transition::of_camera(from, to));
    }

    /// The distance between snap positions, which is also a coarse step of the arrow keys. It
    /// divides the step of the drawn grid.
    pub fn snap_step(&self) -> f64 {
        let grid = grid_step(&self.view());
        let leads_with_five = grid / 10f64.powf((grid * 1.01).log10().floor()) > 4.0;
        grid / if leads_with_five { 5.0 } else { 2.0 }
    }

    /// `to` on the grid, or with snapping off, rid of the digits that no hand could have meant.
    /// Coordinates that are the same as in `from` stay exactly as they are.
    pub(super) fn tidied(&self, from: DVec3, to: DVec3) -> DVec3 {
        let finest = 10f64.powf(-self.view().points_per_length().log10().ceil());
        let step = if self.snap { self.snap_step() } else { finest };
        let unmoved = (to - from).abs().cmplt(DVec3::splat(finest * 1e-3));
        DVec3::select(unmoved, from, to.map(|x| rounded(x, step)))
    }

    /// The point under `at` where something level with `anchor` would go: on its own plane in the
    /// flat models, and in `3d` as far from the eye as it is now.
    pub fn point_under(&self, at: Vec2, anchor: DVec3) -> DVec3 {
        let view = self.view();
        if !view.is_orbit() || self.document.scene.model == Model::ThreeD {
            return view.unproject(at, anchor);
        }
        // Near its horizon a plane runs off to infinity, and the hand should not follow it.
        let in_reach =
            |point: &DVec3| point.distance(view.camera.target) < 8.0 * view.camera.half_span;
        let on_plane = view.on_plane(at, anchor, DVec3::Z).filter(in_reach);
        on_plane.unwrap_or_else(|| view.unproject(at, anchor)).with_z(anchor.z)
    }

    /// Where a new object goes for a press at `at`.
    pub fn place_under(&self, at: Vec2) -> DVec3 {
        let target = self.camera().target;
        let in_space = self.document.scene.model == Model::ThreeD;
        let anchor = if in_space { target } else { target.with_z(0.0) };
        self.tidied(DVec3::NAN, self.point_under(at, anchor))
    }
}

/// The nearest multiple of a round `step`, as the f64 that its decimal digits would be read as.
pub(super) fn rounded(value: f64, step: f64) -> f64 {
    let steps = (value / step).round();
    0.0 + if step < 1.0 { steps / step.recip().round() } else { steps * step }
}

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn rounded_values_have_no_stray_digits() {
        assert_eq!(
            [rounded(0.31, 0.1), rounded(-1.13, 0.05), rounded(149.0, 20.0)],
            [0.3, -1.15, 140.0]
        );
        assert!(rounded(-0.01, 0.1).is_sign_positive());
    }
}
