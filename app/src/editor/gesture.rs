//! What a press, a drag and a release on the canvas do.

use glam::{DVec3, Vec2};

use super::objects::Rulers;
use super::{Editor, Grip, Hit, ObjectId};
use crate::document::Document;
use crate::view::format;

/// A press that strays less than this many points is a click.
const CLICK_SLACK: f32 = 3.0;

/// Adds a new object to a document.
pub type Place = fn(&mut Document, Placement) -> ObjectId;

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub at: DVec3,
    /// A round length that looks right in the present view, for a radius or half a side.
    pub size: f64,
}

/// What the user means by a press.
#[derive(Clone, Copy, Debug)]
pub enum Intent {
    /// Take hold of whatever is there, or else of the view.
    Select,
    /// Add what is there to the selection or take it out, or else select by a rectangle.
    Extend,
    /// Add an object, unless the press is on a charge or a mark, which it takes hold of.
    Place(Place),
    /// Add an object, centred on any charge or mark that is there.
    PlaceOver(Place),
    Pan,
}

pub struct Gesture {
    pressed_at: Vec2,
    latest: Vec2,
    dragging: bool,
    action: Action,
}

enum Action {
    /// With the place that each selected object started from.
    Move {
        held: ObjectId,
        origins: Vec<DVec3>,
        axis: Option<usize>,
    },
    Handle {
        object: ObjectId,
        handle: usize,
        origin: DVec3,
    },
    Plane {
        origin: DVec3,
        offset: f64,
    },
    Rectangle {
        kept: Vec<ObjectId>,
    },
    LookRound,
    Pan,
}

impl Editor {
    pub fn press(&mut self, at: Vec2, intent: Intent) {
        self.come_to_rest();
        let hit = if let Intent::Pan = intent { None } else { self.hit(at) };
        let action = match (intent, hit) {
            (Intent::Pan, _) => Some(Action::Pan),
            (_, Some(Hit::Grip(grip))) => self.take_grip(grip),
            (Intent::Place(place), None | Some(Hit::Outline(_)))
            | (Intent::PlaceOver(place), _) => {
                let spot = match hit {
                    Some(Hit::Mark(object)) => object.position(&self.document),
                    _ => self.place_under(at),
                };
                let placed = self.place(place, spot);
                // A ruler is drawn out from where it starts. Anything else is carried.
                Some(match placed.index_in::<Rulers>() {
                    Some(_) => Action::Handle {
                        object: placed,
                        handle: 0,
                        origin: placed.position(&self.document),
                    },
                    None => self.take_selection(placed, None),
                })
            }
            (Intent::Extend, Some(Hit::Mark(object) | Hit::Outline(object))) => {
                self.toggle_selected(object);
                None
            }
            (_, Some(Hit::Mark(object) | Hit::Outline(object))) => {
                if !self.is_selected(object) {
                    self.select([object]);
                }
                Some(self.take_selection(object, None))
            }
            (Intent::Extend, None) => Some(Action::Rectangle { kept: self.selection.clone() }),
            (Intent::Select, None) => Some(Action::LookRound),
        };
        self.gesture =
            action.map(|action| Gesture { pressed_at: at, latest: at, dragging: false, action });
    }

    /// Adds an object and selects it.
    pub fn place(&mut self, place: Place, at: DVec3) -> ObjectId {
        let size = format::round_step(self.camera().half_span / 3.0);
        let placed = self.edit(|document| place(document, Placement { at, size }));
        self.select([placed]);
        placed
    }

    fn take_selection(&self, held: ObjectId, axis: Option<usize>) -> Action {
        let origins = self.selection.iter().map(|object| object.position(&self.document));
        Action::Move { held, origins: origins.collect(), axis }
    }

    fn take_grip(&self, grip: Grip) -> Option<Action> {
        let (_, origin) = self.grips().into_iter().find(|&(offered, _)| offered == grip)?;
        Some(match grip {
            Grip::Handle(object, handle) => Action::Handle { object, handle, origin },
            Grip::Axis(axis) => self.take_selection(*self.selection.first()?, Some(axis)),
            Grip::Plane => Action::Plane { origin, offset: self.document.layers.plane.offset },
        })
    }

    pub fn drag(&mut self, to: Vec2) {
        let Some(mut gesture) = self.gesture.take() else { return };
        gesture.dragging |= to.distance(gesture.pressed_at) > CLICK_SLACK;
        if gesture.dragging && to != gesture.latest {
            self.follow_hand(&gesture, to);
            gesture.latest = to;
        }
        self.gesture = Some(gesture);
    }

    fn follow_hand(&mut self, gesture: &Gesture, to: Vec2) {
        let travel = to - gesture.pressed_at;
        match gesture.action {
            Action::Move { held, ref origins, axis } => {
                let Ok(place) = self.selection.binary_search(&held) else { return };
                let origin = origins[place];
                let goal = match axis {
                    Some(axis) => self.slid(origin, DVec3::AXES[axis], travel),
                    None => self.carried(origin, travel),
                };
                self.move_selection(|place, _| goal + (origins[place] - origin));
            }
            Action::Handle { object, handle, origin } => {
                let goal = self.carried(origin, travel);
                self.edit(|document| object.drag_handle(document, handle, goal));
            }
            Action::Plane { origin, offset } => {
                let normal = self.document.layers.plane.normal.basis()[2];
                let shift = (self.slid(origin, normal, travel) - origin).dot(normal);
                self.edit(|document| document.layers.plane.offset = offset + shift);
            }
            Action::Rectangle { ref kept } => {
                let inside = self.objects_between(gesture.pressed_at, to);
                let all: Vec<_> = inside.chain(kept.iter().copied()).collect();
                self.select(all);
            }
            Action::LookRound => self.look_round(to - gesture.latest),
            Action::Pan => self.pan(to - gesture.latest),
        }
    }

    /// Where `origin` goes when its picture is moved by `travel`.
    fn carried(&self, origin: DVec3, travel: Vec2) -> DVec3 {
        let seen = self.view().project(origin);
        seen.map_or(origin, |seen| self.tidied(origin, self.point_under(seen.at + travel, origin)))
    }

    /// As [`Self::carried`], keeping to the line along `direction`.
    fn slid(&self, origin: DVec3, direction: DVec3, travel: Vec2) -> DVec3 {
        let view = self.view();
        let step = direction * (10.0 / view.points_per_length());
        let Some((here, there)) = view.project(origin).zip(view.project(origin + step)) else {
            return origin;
        };
        let seen_step = there.at - here.at;
        let steps = travel.dot(seen_step) / seen_step.length_squared().max(4.0);
        self.tidied(origin, origin + step * f64::from(steps))
    }

    pub fn release(&mut self) {
        let Some(gesture) = self.gesture.take() else { return };
        match gesture.action {
            Action::LookRound if !gesture.dragging => self.select([]),
            Action::Move { held, axis: None, .. } if !gesture.dragging => self.select([held]),
            _ => {}
        }
        self.commit();
    }

    /// Drops the gesture and all that it changed. Returns whether there was one.
    pub fn cancel_gesture(&mut self) -> bool {
        let active = self.gesture.take().is_some();
        if active {
            self.restore_present();
        }
        active
    }

    /// Whether a press is being followed.
    pub fn is_holding(&self) -> bool {
        self.gesture.is_some()
    }

    /// Opposite corners of the rectangle that is being drawn to select with.
    pub fn selection_rectangle(&self) -> Option<[Vec2; 2]> {
        let gesture = self.gesture.as_ref()?;
        matches!(gesture.action, Action::Rectangle { .. })
            .then_some([gesture.pressed_at, gesture.latest])
    }
}
