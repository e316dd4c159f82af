//! What a press, a drag and a release on the canvas do.

use document::objects::{Charges, ObjectId};
use document::view::Plane;
use figure::layers::placement::Placed;
use glam::{DVec3, Vec2};

use super::annotating::{is_drawn_out, snap_point, snapped_handle};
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
    /// Slides a face of the plane that was at the press, from its grip's origin.
    Plane(usize, DVec3, Plane),
    /// Moves a label, a card or a legend from where it was at the press.
    Float(Placed),
    /// Selects by a rectangle, in addition to these.
    Rectangle(Vec<ObjectId>),
    /// A click selects this object, or nothing.
    OrbitOrPan(Option<ObjectId>),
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
            Grip::Plane(face) => Self::Plane(face, origin, draft.document().layers.plane),
        })
    }
}

impl Intent {
    /// Where an object goes if its tool is dropped at `at`.
    pub fn drop_position(self, draft: &Draft, viewport: &Viewport, at: Vec2) -> DVec3 {
        let over = || {
            let mark = Picker::new(draft, viewport).mark_at(at);
            mark.map(|mark| mark.position(draft.document()))
                .or_else(|| snap_point(draft, viewport, at, None))
        };
        let centred = matches!(self, Self::PlaceOver(_)).then(over).flatten();
        centred.unwrap_or_else(|| viewport.position_under(draft, at))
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
            (Intent::Place(place), None | Some(Hit::Outline(_) | Hit::Float(..)))
            | (Intent::PlaceOver(place), _) => {
                let placed =
                    viewport.place(draft, place, intent.drop_position(draft, viewport, at));
                match is_drawn_out(draft.document(), placed) {
                    true => DragKind::Handle(placed, 0, placed.position(draft.document())),
                    false => DragKind::of_selection(draft, placed, None),
                }
            }
            (_, Some(Hit::Grip(grip))) => match DragKind::of_grip(draft, &picker, grip) {
                Some(kind) => kind,
                None => return,
            },
            (Intent::Select, Some(Hit::Float(index, _))) => {
                DragKind::Float(viewport.placed[index].clone())
            }
            (Intent::Extend, Some(Hit::Mark(object) | Hit::Outline(object))) => {
                return draft.toggle_selected(object);
            }
            (Intent::Select, Some(Hit::Mark(object)))
                if object.index_in::<Charges>().is_some()
                    && picker.is_crowded()
                    && !draft.is_selected(object) =>
            {
                DragKind::OrbitOrPan(Some(object))
            }
            (_, Some(Hit::Mark(object) | Hit::Outline(object))) => {
                if !draft.is_selected(object) {
                    draft.select([object]);
                }
                DragKind::of_selection(draft, object, None)
            }
            (Intent::Extend, None | Some(Hit::Float(..))) => {
                DragKind::Rectangle(draft.selection().to_vec())
            }
            (Intent::Select, None) => DragKind::OrbitOrPan(None),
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
                let goal = snapped_handle(draft, viewport, (object, handle), goal);
                draft.edit(|document| object.drag_handle(document, handle, goal));
            }
            DragKind::Float(ref placed) => {
                let (name, place) = (placed.name.clone(), placed.place_after(offset));
                draft.edit(|document| document.annotations.moved.0.insert(name, place));
            }
            DragKind::Plane(face, origin, mut plane) => {
                let normal = if face == 0 { plane } else { plane.second_face() }.normal.basis()[2];
                *plane.offset_mut(face) +=
                    (viewport.slid(draft, origin, normal, offset) - origin).dot(normal);
                draft.edit(|document| document.layers.plane = plane);
            }
            DragKind::Rectangle(ref kept) => {
                let inside = Picker::new(draft, viewport).objects_between(self.pressed_at, to);
                draft.select(inside.chain(kept.iter().copied()).collect::<Vec<_>>());
            }
            DragKind::OrbitOrPan(_) => viewport.orbit_or_pan(draft, to - self.latest),
            DragKind::Pan => viewport.pan(draft, to - self.latest),
        }
    }

    pub fn release(&mut self, draft: &mut Draft) {
        if std::mem::take(&mut draft.in_gesture) {
            match std::mem::take(&mut self.kind) {
                DragKind::OrbitOrPan(clicked) if !self.dragging => draft.select(clicked),
                DragKind::Move(grabbed, _, None) if !self.dragging => draft.select([grabbed]),
                DragKind::Float(placed) if !self.dragging => {
                    draft.select(ObjectId::owning(&placed.name))
                }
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
