//! The clicks and keys that draw a [`Sketch`].

use compute::scene::{MAX_CORNERS, Profile};
use document::objects::{Conductors, add, profile_mut};
use glam::{DVec2, DVec3, Vec2};

use super::placement::default_conductor;
use super::sketch::{Sketch, Subject};
use super::state::Editor;
use super::viewport::{rounded, snap_step};

/// A click this many points from the first point, the last or the axis is on it.
const CLOSING_DISTANCE: f32 = 8.0;

/// A sketch in the scene's coordinates.
#[derive(Default)]
pub struct SketchLines {
    /// As far as the pointer.
    pub points: Vec<DVec3>,
    /// A revolved outline's axis and its mirror image.
    pub guides: Vec<Vec<DVec3>>,
}

impl Editor {
    /// The point of the sketch's plane under a point of the canvas.
    fn sketch_point(&self, sketch: &Sketch, at: Vec2) -> DVec2 {
        let (view, origin) = (self.view(), sketch.origin.unwrap_or_default());
        // Only a point under the flat view is snapped to the grid.
        let in_plane =
            view.intersect_plane(at, origin, sketch.axes.z_axis).filter(|_| view.is_orbit());
        let under = in_plane.unwrap_or_else(|| self.viewport.position_under(&self.draft, at));
        let local = sketch.axes.transpose() * (under - origin);
        let point = local.truncate().map(|x| rounded(x, snap_step(&view) / 1000.0));
        if sketch.is_round && self.is_near(sketch.in_scene(point.with_x(0.0)), at) {
            point.with_x(0.0)
        } else {
            point
        }
    }

    fn is_near(&self, point: DVec3, at: Vec2) -> bool {
        self.view().project(point).is_some_and(|seen| seen.at.distance(at) <= CLOSING_DISTANCE)
    }

    pub fn sketch_lines(&self, pointer: Option<Vec2>) -> SketchLines {
        let Some(sketch) = self.sketch.as_ref().filter(|sketch| sketch.origin.is_some()) else {
            return SketchLines::default();
        };
        let points =
            sketch.points.iter().copied().chain(pointer.map(|at| self.sketch_point(sketch, at)));
        let far = 4.0 * self.view().camera.half_span;
        let axis = [-far, far].map(|y| sketch.in_scene(DVec2::Y * y)).into();
        let image = points.clone().map(|at| sketch.in_scene(at.with_x(-at.x))).collect();
        let guides = if sketch.is_round { vec![axis, image] } else { Vec::new() };
        SketchLines { points: points.map(|at| sketch.in_scene(at)).collect(), guides }
    }

    /// Adds a point, or finishes if the click closes the outline or repeats the last.
    pub fn sketch_click(&mut self, at: Vec2) {
        let Some(mut sketch) = self.sketch.take() else { return };
        sketch.origin.get_or_insert_with(|| self.viewport.position_under(&self.draft, at));
        let point = self.sketch_point(&sketch, at);
        let is_on = |end: &DVec2| *end == point || self.is_near(sketch.in_scene(*end), at);
        let repeats =
            [sketch.points.first(), sketch.points.last()].into_iter().flatten().any(is_on);
        if !repeats && sketch.points.len() < MAX_CORNERS - 1 {
            sketch.points.push(point);
        }
        let is_back_on_axis = sketch.is_round && point.x == 0.0 && sketch.points[0].x == 0.0;
        let is_finished = (repeats || is_back_on_axis) && sketch.points.len() >= 3;
        self.sketch = Some(sketch);
        if is_finished {
            self.finish_sketch();
        }
    }

    /// Takes back the last point.
    pub fn sketch_back(&mut self) {
        if let Some(sketch) = &mut self.sketch {
            sketch.points.pop();
            if sketch.points.is_empty() {
                *sketch = Sketch::new(sketch.subject, self.draft.document());
            }
        }
    }

    /// Whether a sketch has begun, so that the keys are its own.
    pub fn is_sketching(&self) -> bool {
        self.sketch.as_ref().is_some_and(|sketch| sketch.origin.is_some())
    }

    /// An outline that gives no valid body stays, so that its last points can be taken back.
    pub fn finish_sketch(&mut self) {
        let Some(sketch) = &self.sketch else { return };
        let (mut document, precision) = (self.document().clone(), snap_step(&self.view()) / 2000.0);
        let made = match sketch.subject {
            Subject::Redrawn(object) => {
                let redraw = |profile: &mut Profile| {
                    profile.corners = Profile::from(sketch.profile()).corners
                };
                object
                    .edit_solid(&mut document, |solid| {
                        profile_mut(solid).into_iter().for_each(redraw)
                    })
                    .map(|()| object)
            }
            _ => {
                let (solid, scene) = (sketch.solid(precision), &document.scene);
                let (problem, conductor) =
                    (solid.problem(scene.model), default_conductor(scene, solid));
                problem.map_or_else(|| Ok(add::<Conductors>(&mut document, conductor)), Err)
            }
        };
        match made {
            Ok(object) => {
                self.draft.edit(|old| *old = document);
                self.draft.select([object]);
                self.sketch = None;
            }
            Err(problem) => self.notices.warn([format!("That would give a body that {problem}.")]),
        }
    }
}
