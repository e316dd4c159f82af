//! How annotations are drawn out, and what their ends snap to.

use compute::lines::Batch;
use compute::scene::Model;
use document::Document;
use document::objects::{Dimensions, LineStyles, Notes, ObjectId, Rulers, attachments};
use figure::layers::line_point_near;
use glam::{DVec3, Vec2};

use super::draft::Draft;
use super::viewport::Viewport;

/// An end this many points from an object or another end goes onto it.
const SNAP_DISTANCE: f32 = 10.0;

/// Whether a new object is drawn out by its first handle. Anything else moves whole.
pub(super) fn is_drawn_out(document: &Document, object: ObjectId) -> bool {
    let is_arrow = |index: usize| document.annotations.notes[index].text.is_empty();
    object.index_in::<Rulers>().or(object.index_in::<Dimensions>()).is_some()
        || object.index_in::<Notes>().is_some_and(is_arrow)
}

/// The nearest point that an end may lie on, other than the ends of `except`.
pub(super) fn snap_point(
    draft: &Draft,
    viewport: &Viewport,
    at: Vec2,
    except: Option<ObjectId>,
) -> Option<DVec3> {
    let (document, view) = (draft.document(), viewport.view(draft));
    let objects = ObjectId::all_from(document, 0).filter(|&object| attachments::is_target(object));
    let ends = attachments::ends(document).filter(|end| Some(end.0) != except).map(|end| end.2);
    let points = objects.map(|object| object.position(document)).chain(ends);
    let seen = points.filter_map(|point| Some((view.project(point)?.at.distance(at), point)));
    let near = seen.filter(|(distance, _)| *distance <= SNAP_DISTANCE);
    near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point)
}

/// Where a dragged handle goes: onto a nearby point, if it is an annotation's end.
pub(super) fn snapped_handle(
    draft: &Draft,
    viewport: &Viewport,
    (object, handle): (ObjectId, usize),
    goal: DVec3,
) -> DVec3 {
    let is_end = attachments::ends(draft.document()).any(|end| (end.0, end.1) == (object, handle));
    let seen = viewport.view(draft).project(goal).filter(|_| is_end);
    seen.and_then(|seen| snap_point(draft, viewport, seen.at, Some(object))).unwrap_or(goal)
}

/// The pointer gives no depth, so in `3d` a line style that it moves goes onto the line under it.
pub fn keep_style_on_line(draft: &mut Draft, viewport: &Viewport, lines: &[Batch]) {
    let ([style], document) = (draft.selection(), draft.document()) else { return };
    let is_moved = draft.in_gesture() && draft.is_uncommitted();
    if is_moved && style.index_in::<LineStyles>().is_some() && document.scene.model == Model::ThreeD
    {
        let view = viewport.view(draft);
        let seen = view.project(style.position(document));
        if let Some(point) = seen.and_then(|seen| line_point_near(&view, lines, seen.at)) {
            draft.move_selection(|_, _| point);
        }
    }
}
