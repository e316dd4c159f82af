//! What a press, a drag and a release on the canvas do.

use document::objects::{ObjectId, Rulers};
use glam::{DVec3, Vec2};

use super::draft::Draft;
use super::picking::{Grip, Hit, Picker};
use super::placement::PlaceFn;
use super::viewport::Viewport;

/// A press that moves less than this many points is a click.
const DRAG_THRESHOLD: f32 = 3.0;

/// What the user means by a press.
#[derive(Clone, Copy, Debug)]
pub enum Intent {
    /// Grab whatever is there, or else the view.
    Select,
    /// Add what is there to the selection or take it out, or else select by a rectangle.
    Extend,
    /// Add an object, unless the press is on a charge or a mark, which it grabs.
    Place(PlaceFn),
    /// Add an object, centred on any charge or mark that is there.
    PlaceOver(PlaceFn),
    Pan,
}

/// The latest press on the canvas. It has effect for as long as [`Draft::in_gesture`] holds.
#[derive(Default)]
pub struct Gesture {
    pressed_at: Vec2,
    latest: Vec2,
    dragging: bool,
    kind: DragKind,
}

#[derive(Default)]
enum DragKind {
    /// Moves the selection from its origins, by the object that was grabbed, along any axis given.
    Move(ObjectId, Vec<DVec3>, Option<usize>),
    /// Moves an object's handle of this number from its origin.
    Handle(ObjectId, usize, DVec3),
    /// Slides the plane of the maps, from its grip's origin and its offset at the press.
    Plane(DVec3, f64),
    /// Selects by a rectangle, in addition to these.
    Rectangle(Vec<ObjectId>),
    OrbitOrPan,
    #[default]
    Pan,
}

impl DragKind {
    fn of_selection(draft: &Draft, grabbed: ObjectId, axis: Option<usize>) -> Self {
        let origins = draft.selection().iter().map(|object| object.position(draft.document()));
        Self::Move(grabbed, origins.collect(), axis)
    }

    fn of_grip(draft: &Draft, picker: &Picker, grip: Grip) -> Option<Self> {
        let (_, origin) = picker.grips().into_iter().find(|&(offered, _)| offered == grip)?;
        Some(match grip {
            Grip::Handle(object, handle) => Self::Handle(object, handle, origin),
            Grip::Axis(axis) => Self::of_selection(draft, *draft.selection().first()?, Some(axis)),
            Grip::Plane => Self::Plane(origin, draft.document().layers.plane.offset),
        })
    }
}

/// The middle of the charge or mark that is hit, or else the position under `at`.
fn place_over(draft: &Draft, viewport: &Viewport, at: Vec2, hit: Option<Hit>) -> DVec3 {
    match hit {
        Some(Hit::Mark(object)) => object.position(draft.document()),
        _ => viewport.position_under(draft, at),
    }
}

impl Intent {
    /// Where an object goes if its tool is dropped at `at`.
    pub fn drop_position(self, draft: &Draft, viewport: &Viewport, at: Vec2) -> DVec3 {
        let centres = matches!(self, Self::PlaceOver(_));
        let hit = centres.then(|| Picker::new(draft, viewport).hit(at)).flatten();
        place_over(draft, viewport, at, hit)
    }

    /// Adds the object of a tool that was dragged to `at`, as one step of the history.
    pub fn drop_at(self, draft: &mut Draft, viewport: &Viewport, at: Vec2) {
        if let Self::Place(place) | Self::PlaceOver(place) = self {
            draft.finish_interaction();
            viewport.place(draft, place, self.drop_position(draft, viewport, at));
            draft.commit();
        }
    }
}

impl Gesture {
    pub fn press(&mut self, draft: &mut Draft, viewport: &Viewport, at: Vec2, intent: Intent) {
        draft.finish_interaction();
        let picker = Picker::new(draft, viewport);
        let hit = if let Intent::Pan = intent { None } else { picker.hit(at) };
        let kind = match (intent, hit) {
            (Intent::Pan, _) => DragKind::Pan,
            (_, Some(Hit::Grip(grip))) => match DragKind::of_grip(draft, &picker, grip) {
                Some(kind) => kind,
                None => return,
            },
            (Intent::Place(place), None | Some(Hit::Outline(_)))
            | (Intent::PlaceOver(place), _) => {
                let placed = viewport.place(draft, place, place_over(draft, viewport, at, hit));
                // A ruler is drawn out from where it starts. Anything else moves whole.
                match placed.index_in::<Rulers>() {
                    Some(_) => DragKind::Handle(placed, 0, placed.position(draft.document())),
                    None => DragKind::of_selection(draft, placed, None),
                }
            }
            (Intent::Extend, Some(Hit::Mark(object) | Hit::Outline(object))) => {
                return draft.toggle_selected(object);
            }
            (_, Some(Hit::Mark(object) | Hit::Outline(object))) => {
                if !draft.is_selected(object) {
                    draft.select([object]);
                }
                DragKind::of_selection(draft, object, None)
            }
            (Intent::Extend, None) => DragKind::Rectangle(draft.selection().to_vec()),
            (Intent::Select, None) => DragKind::OrbitOrPan,
        };
        *self = Self { pressed_at: at, latest: at, dragging: false, kind };
        draft.in_gesture = true;
    }

    pub fn drag(&mut self, draft: &mut Draft, viewport: &Viewport, to: Vec2) {
        self.dragging |= to.distance(self.pressed_at) > DRAG_THRESHOLD;
        if draft.in_gesture && self.dragging && to != self.latest {
            self.apply_drag(draft, viewport, to);
            // Selecting by a rectangle replaces the selection, which must not end this gesture.
            (self.latest, draft.in_gesture) = (to, true);
        }
    }

    fn apply_drag(&self, draft: &mut Draft, viewport: &Viewport, to: Vec2) {
        let offset = to - self.pressed_at;
        match self.kind {
            DragKind::Move(grabbed, ref origins, axis) => {
                let Ok(index) = draft.selection().binary_search(&grabbed) else { return };
                let origin = origins[index];
                let goal = match axis {
                    Some(axis) => viewport.slid(draft, origin, DVec3::AXES[axis], offset),
                    None => viewport.dragged(draft, origin, offset),
                };
                draft.move_selection(|index, _| goal + (origins[index] - origin));
            }
            DragKind::Handle(object, handle, origin) => {
                let goal = viewport.dragged(draft, origin, offset);
                draft.edit(|document| object.drag_handle(document, handle, goal));
            }
            DragKind::Plane(origin, plane_offset) => {
                let normal = draft.document().layers.plane.normal.basis()[2];
                let shift = (viewport.slid(draft, origin, normal, offset) - origin).dot(normal);
                draft.edit(|document| document.layers.plane.offset = plane_offset + shift);
            }
            DragKind::Rectangle(ref kept) => {
                let inside = Picker::new(draft, viewport).objects_between(self.pressed_at, to);
                draft.select(inside.chain(kept.iter().copied()).collect::<Vec<_>>());
            }
            DragKind::OrbitOrPan => viewport.orbit_or_pan(draft, to - self.latest),
            DragKind::Pan => viewport.pan(draft, to - self.latest),
        }
    }

    pub fn release(&mut self, draft: &mut Draft) {
        if std::mem::take(&mut draft.in_gesture) {
            match std::mem::take(&mut self.kind) {
                DragKind::OrbitOrPan if !self.dragging => draft.select([]),
                DragKind::Move(grabbed, _, None) if !self.dragging => draft.select([grabbed]),
                _ => {}
            }
            draft.commit();
        }
    }

    /// Opposite corners of the rectangle that is being drawn to select with.
    pub fn selection_rectangle(&self, draft: &Draft) -> Option<[Vec2; 2]> {
        let is_rectangle = matches!(self.kind, DragKind::Rectangle(_));
        (draft.in_gesture && is_rectangle).then_some([self.pressed_at, self.latest])
    }
}
