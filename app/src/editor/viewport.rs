//! The canvas's view of the scene: moving the camera, and turning canvas points into positions.

use compute::scene::{Extent, Model};
use document::notation;
use document::objects::ObjectId;
use document::view::{Camera, Orbit};
use figure::canvas::View;
use figure::layers::grid_step;
use figure::layers::placement::Placed;
use glam::{DVec3, Vec2};

use super::background::Wake;
use super::charge_index::ChargeIndex;
use super::draft::{Draft, Transition};
use super::placement::{PlaceFn, Placement};

/// The canvas's size and snapping. The camera that it moves is in the draft's document, because it
/// is saved with the scene.
pub struct Viewport {
    /// In points.
    size: Vec2,
    /// Whether moved objects land on the grid.
    pub snap: bool,
    /// The labels, cards and legends on the canvas, from the bottom up.
    pub placed: Vec<Placed>,
    pub(super) charge_index: ChargeIndex,
}

impl Viewport {
    pub(super) fn new(wake: &Wake) -> Self {
        Self {
            size: Vec2::new(800.0, 600.0),
            snap: false,
            placed: Vec::new(),
            charge_index: ChargeIndex::new(wake),
        }
    }

    pub fn size(&self) -> Vec2 {
        self.size
    }

    fn camera(&self, draft: &Draft) -> Camera {
        draft.document().camera_for(self.size)
    }

    pub fn view(&self, draft: &Draft) -> View {
        View::new(self.camera(draft), self.size)
    }

    /// Also fixes a camera that was only framing the scene, so that edits don't move the view. A
    /// canvas too small to show anything, as in a minimised window, leaves the view as it was.
    pub fn resize(&mut self, draft: &mut Draft, size: Vec2) {
        if size.min_element() >= 16.0 {
            self.size = size;
            // An untouched view is exported as `render` would frame it, unless that would hide some.
            let (own, of_page) = (self.camera(draft), draft.document().camera_for_page());
            draft.set_camera(if of_page.half_span >= own.half_span * 0.97 { of_page } else { own });
        }
    }

    pub fn pan(&self, draft: &mut Draft, drag: Vec2) {
        self.move_camera(draft, |camera| *camera = View::new(*camera, self.size).panned(drag));
    }

    pub fn zoom(&self, draft: &mut Draft, anchor: Vec2, factor: f64) {
        self.move_camera(draft, |camera| {
            *camera = View::new(*camera, self.size).zoomed(anchor, factor)
        });
    }

    /// Turns an orbit view, and pans a plane view.
    pub fn orbit_or_pan(&self, draft: &mut Draft, drag: Vec2) {
        if self.camera(draft).orbit.is_some() {
            self.move_camera(draft, |camera| camera.rotate(drag));
        } else {
            self.pan(draft, drag);
        }
    }

    fn move_camera(&self, draft: &mut Draft, change: impl FnOnce(&mut Camera)) {
        draft.finish_transition();
        let mut camera = self.camera(draft);
        change(&mut camera);
        draft.set_camera(camera);
    }

    /// Whether the view is an orbit, or on its way to one.
    pub fn is_orbit(&self, draft: &Draft) -> bool {
        let coming = draft.transition().and_then(Transition::final_camera);
        coming.unwrap_or_else(|| self.camera(draft)).orbit.is_some()
    }

    pub fn set_orbit(&self, draft: &mut Draft, orbit: bool) {
        if orbit != self.is_orbit(draft) {
            self.animate(draft, |camera| camera.orbit = orbit.then(Orbit::default));
        }
    }

    /// Turns to look from a side, in the same projection.
    pub fn look_from(&self, draft: &mut Draft, side: Orbit) {
        let parallel = self.is_parallel(draft);
        self.animate(draft, |camera| camera.orbit = Some(Orbit { parallel, ..side }));
    }

    pub fn is_parallel(&self, draft: &Draft) -> bool {
        self.camera(draft).orbit.is_some_and(|orbit| orbit.parallel)
    }

    /// Switches between perspective and a parallel projection, in an orbit view.
    pub fn toggle_parallel(&self, draft: &mut Draft) {
        self.move_camera(draft, |camera| camera.orbit.get_or_insert_default().parallel ^= true);
    }

    pub fn zoom_smoothly(&self, draft: &mut Draft, factor: f64) {
        let Self { size, .. } = *self;
        self.animate(draft, |camera| *camera = View::new(*camera, size).zoomed(size / 2.0, factor));
    }

    /// Frames everything.
    pub fn fit(&self, draft: &mut Draft) {
        let document = draft.document();
        let others = ObjectId::all_but_charges(document).map(|object| object.position(document));
        let extent = Camera::framed_extent(&document.scene).union(Extent::of(others));
        self.animate(draft, |camera| *camera = camera.fitted(extent, self.size));
    }

    /// Brings a point into the middle of the view, if it is out of sight.
    pub(super) fn reveal(&self, draft: &mut Draft, point: DVec3) {
        if !is_visible(&self.view(draft), point) {
            self.animate(draft, |camera| camera.target = point);
        }
    }

    /// `change` applies to where any transition under way would have ended.
    pub(super) fn animate(&self, draft: &mut Draft, change: impl FnOnce(&mut Camera)) {
        let from = self.camera(draft);
        draft.finish_transition();
        let mut to = self.camera(draft);
        change(&mut to);
        draft.start_transition(Transition::Camera([from, to]));
    }

    /// `to` on the grid, or with snapping off, rounded to the pointer's resolution.
    /// Coordinates that are the same as in `from` stay exactly as they are.
    fn snapped(&self, view: &View, from: DVec3, to: DVec3) -> DVec3 {
        let finest = 10f64.powf(-view.points_per_length().log10().ceil());
        let step = if self.snap { snap_step(view) } else { finest };
        let unmoved = (to - from).abs().cmplt(DVec3::splat(finest * 1e-3));
        DVec3::select(unmoved, from, to.map(|x| rounded(x, step)))
    }

    /// Where a new object goes for a press at `at`.
    pub fn position_under(&self, draft: &Draft, at: Vec2) -> DVec3 {
        let (view, model) = (self.view(draft), draft.document().scene.model);
        let target = self.camera(draft).target;
        let anchor = if model == Model::ThreeD { target } else { target.with_z(0.0) };
        self.snapped(&view, DVec3::NAN, point_under(&view, model, at, anchor))
    }

    /// Adds an object of a size that suits the view, and selects it.
    pub(super) fn place(&self, draft: &mut Draft, place: PlaceFn, at: DVec3) -> ObjectId {
        let size = notation::round_step(self.camera(draft).half_span / 3.0);
        let placed = draft.edit(|document| place(document, Placement { at, size }));
        draft.select([placed]);
        placed
    }

    /// Where `origin` goes when it is dragged by `offset` on the canvas.
    pub(super) fn dragged(&self, draft: &Draft, origin: DVec3, offset: Vec2) -> DVec3 {
        let (view, model) = (self.view(draft), draft.document().scene.model);
        let Some(seen) = view.project(origin) else { return origin };
        self.snapped(&view, origin, point_under(&view, model, seen.at + offset, origin))
    }

    /// As [`Self::dragged`], keeping to the line along `axis`.
    pub(super) fn slid(&self, draft: &Draft, origin: DVec3, axis: DVec3, offset: Vec2) -> DVec3 {
        let view = self.view(draft);
        let step = axis * (10.0 / view.points_per_length());
        let Some((here, there)) = view.project(origin).zip(view.project(origin + step)) else {
            return origin;
        };
        let seen_step = there.at - here.at;
        let steps = offset.dot(seen_step) / seen_step.length_squared().max(4.0);
        self.snapped(&view, origin, origin + step * f64::from(steps))
    }
}

/// The distance between snap positions, which is also a coarse step of the arrow keys. It divides
/// the step of the drawn grid.
pub fn snap_step(view: &View) -> f64 {
    let grid = grid_step(view);
    let leads_with_five = grid / 10f64.powf((grid * 1.01).log10().floor()) > 4.0;
    grid / if leads_with_five { 5.0 } else { 2.0 }
}

pub(super) fn is_visible(view: &View, point: DVec3) -> bool {
    view.project(point).is_some_and(|seen| view.contains(seen.at, 0.0))
}

/// The point under `at` where something level with `anchor` would go: on its own plane in the flat
/// models, and in `3d` as far from the eye as it is now.
fn point_under(view: &View, model: Model, at: Vec2, anchor: DVec3) -> DVec3 {
    if !view.is_orbit() || model == Model::ThreeD {
        return view.unproject(at, anchor);
    }
    // Near its horizon a plane runs off to infinity, and a drag should not follow it.
    let is_near = |point: &DVec3| point.distance(view.camera.target) < 8.0 * view.camera.half_span;
    let on_plane = view.intersect_plane(at, anchor, DVec3::Z).filter(is_near);
    on_plane.unwrap_or_else(|| view.unproject(at, anchor)).with_z(anchor.z)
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
