//! What is under the pointer.

use std::f64::consts::FRAC_1_SQRT_2;

use compute::scene::Model;
use document::Document;
use document::objects::{Charges, ObjectId};
use document::view::Cut;
use figure::canvas::{Placing, View};
use figure::layers::placement::Placed;
use figure::layers::{
    ChargeGlyphs, Cutaway, DrawContext, MapPlane, ball_radius, has_molecular_surface, has_sticks,
};
use figure::render::{has_impostors, impostor_radius};
use glam::{DVec3, Vec2};

use super::charge_index::ChargeTree;
use super::draft::Draft;
use super::viewport::Viewport;

/// How many points away from a thin thing a press still picks it.
const PICK_TOLERANCE: f32 = 7.0;
const MARK_RADIUS: f32 = 9.0;
/// Among more charges than this in space, only a selected one can be dragged.
const MAX_GRABBED: usize = 32;
/// The length in points of the axis handles, which move a selection along an axis.
const AXIS_LENGTH: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    Grip(Grip),
    /// A charge or other small mark.
    Mark(ObjectId),
    /// The edge or the inside of something larger.
    Outline(ObjectId),
    /// The label, card or legend at this index of [`Viewport::placed`], and its object.
    Float(usize, Option<ObjectId>),
}

impl Hit {
    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Mark(object) | Self::Outline(object) => Some(object),
            Self::Float(_, owner) => owner,
            Self::Grip(_) => None,
        }
    }
}

/// Something to drag that is not itself an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grip {
    /// One of the handles of the only selected object.
    Handle(ObjectId, usize),
    /// Moves the selection along x, y or z in an orbit view.
    Axis(usize),
    /// Slides the plane that holds the maps, or with 1 the other face of a wedge.
    Plane(usize),
}

/// Hit testing, in one view of a draft.
#[derive(Clone, Copy)]
pub struct Picker<'a> {
    document: &'a Document,
    selection: &'a [ObjectId],
    view: View,
    placed: &'a [Placed],
    tree: Option<&'a ChargeTree>,
}

impl<'a> Picker<'a> {
    pub(super) fn new(draft: &'a Draft, viewport: &'a Viewport) -> Self {
        Self {
            document: draft.document(),
            selection: draft.selection(),
            view: viewport.view(draft),
            placed: &viewport.placed,
            tree: viewport.charge_index.of(&draft.document().scene),
        }
    }

    /// Every grip that is on offer, with its position in the scene.
    pub fn grips(&self) -> Vec<(Grip, DVec3)> {
        let Self { document, view, .. } = *self;
        let mut grips = Vec::new();
        if let [only] = self.selection[..] {
            let handles = only.handles(document).into_iter().enumerate();
            grips.extend(handles.map(|(handle, at)| (Grip::Handle(only, handle), at)));
        }
        if !view.is_orbit() {
            return grips;
        }
        if let Some(first) = self.selection.first() {
            let (from, length) = (first.position(document), AXIS_LENGTH / view.points_per_length());
            let axes = if document.scene.model == Model::TwoD { 2 } else { 3 };
            let seen_side_on = |&axis: &usize| view.axes()[2][axis].abs() < 0.97;
            let arm = |axis| (Grip::Axis(axis), from + DVec3::AXES[axis] * length);
            grips.extend((0..axes).filter(seen_side_on).map(arm));
        }
        // The far corner, since a near one may be out of sight. A cut has its grips on the rim of
        // the part that is laid bare.
        let cutaway = Cutaway::new(&DrawContext::new(document, &view));
        for (face, plane) in self.planes().into_iter().enumerate() {
            let bare =
                plane.corners().into_iter().filter(|at| cutaway.beyond_face(face, *at) <= 0.0);
            let far = bare.min_by(|a, b| a.dot(view.axes()[2]).total_cmp(&b.dot(view.axes()[2])));
            let inwards = if cutaway.faces.is_empty() { 0.0 } else { 1.0 - FRAC_1_SQRT_2 };
            grips.push((
                Grip::Plane(face),
                far.unwrap_or(plane.corners()[0]).lerp(plane.centre, inwards),
            ));
        }
        grips
    }

    /// The planes that can be slid.
    pub fn planes(&self) -> Vec<MapPlane> {
        let Document { scene, layers, .. } = self.document;
        let is_used =
            scene.model == Model::ThreeD && (layers.uses_plane() || layers.cut != Cut::None);
        if is_used {
            MapPlane::all(&DrawContext::new(self.document, &self.view))
        } else {
            Vec::new()
        }
    }

    /// Whether there is a charge under most points, so that a drag on one had better turn the view.
    pub(super) fn is_crowded(&self) -> bool {
        let scene = &self.document.scene;
        scene.model == Model::ThreeD && (scene.charges.len() > MAX_GRABBED || scene.is_on_grid())
    }

    /// The topmost thing at a point of the canvas.
    pub fn hit(&self, at: Vec2) -> Option<Hit> {
        let view = self.view;
        let near = |point| {
            view.project(point).is_some_and(|seen| seen.at.distance(at) <= PICK_TOLERANCE + 2.0)
        };
        let grip = self.grips().into_iter().find(|&(_, point)| near(point));
        grip.map(|(grip, _)| Hit::Grip(grip))
            .or_else(|| self.mark_at(at).map(Hit::Mark))
            .or_else(|| self.float_at(at))
            .or_else(|| self.outline_at(at).map(Hit::Outline))
    }

    fn float_at(&self, at: Vec2) -> Option<Hit> {
        let index = self.placed.iter().rposition(|placed| placed.contains(at))?;
        let Placed { name, placing, .. } = &self.placed[index];
        let owner = ObjectId::owning(name).filter(|owner| owner.exists_in(self.document));
        // A note's text is the note itself.
        if *placing == Placing::Pinned {
            owner.map(Hit::Outline)
        } else {
            Some(Hit::Float(index, owner))
        }
    }

    /// The radius in points of each charge or mark, before perspective.
    pub fn mark_radii(self) -> impl Fn(ObjectId) -> f32 {
        let glyphs = ChargeGlyphs::new(&DrawContext::new(self.document, &self.view));
        move |object| match object.index_in::<Charges>() {
            Some(index) if has_sticks(&self.document.scene) => {
                let Document { scene, style, .. } = self.document;
                (ball_radius(scene, style, index) * self.view.points_per_length()) as f32
            }
            Some(index) => glyphs.radius(self.document.scene.charges[index].q),
            None => MARK_RADIUS,
        }
    }

    /// The radius in points that a charge fills as an atom or an impostor, which leaves no gap
    /// through which one behind could be picked.
    fn solid_radii(self) -> impl Fn(ObjectId) -> f32 {
        let (scene, is_solid) = (&self.document.scene, has_impostors(self.document));
        let extent = || self.tree.map_or_else(|| scene.extent(), |tree| tree.extent);
        let of_impostor = is_solid.then(|| {
            impostor_radius(extent(), scene.charges.len(), &self.view, &self.document.style)
        });
        move |object| match object.index_in::<Charges>().filter(|_| {
            is_solid || has_molecular_surface(scene, &self.document.layers) && !has_sticks(scene)
        }) {
            Some(index) => ((scene.radius(index) * self.view.points_per_length()) as f32)
                .max(of_impostor.unwrap_or(0.0)),
            None => 0.0,
        }
    }

    /// The charges that may be drawn at a point: those beside its line of sight, or else all.
    fn charges_near(&self, at: Vec2) -> Vec<usize> {
        let Some(tree) = self.tree else { return (0..self.document.scene.charges.len()).collect() };
        let (view, first) = (self.view, ObjectId::of::<Charges>(0));
        let (target, back, scale) = (view.camera.target, view.axes()[2], view.points_per_length());
        let through = view.unproject(at, target);
        let along =
            (view.unproject(at, target - back * view.camera.half_span) - through).normalize();
        let glyph =
            ChargeGlyphs::new(&DrawContext::new(self.document, &view)).radius(f64::INFINITY);
        let widest = (f64::from(glyph.max(self.solid_radii()(first))) / scale).max(tree.max_radius);
        tree.near(|centre, radius| {
            let magnification =
                view.project(centre - back * radius).map_or(1.0, |it| it.magnification);
            let tolerance = f64::from((PICK_TOLERANCE + 2.0) / magnification) / scale;
            (centre - through).reject_from_normalized(along).length() <= radius + widest + tolerance
        })
    }

    /// It avoids rayon, whose threads may all be tracing.
    pub(super) fn mark_at(&self, at: Vec2) -> Option<ObjectId> {
        const MAX_RADIUS: f32 = 400.0;
        let (document, radius_of) = (self.document, self.mark_radii());
        let first_charge = ObjectId::of::<Charges>(0);
        let shown = if document.layers.charges { self.charges_near(at) } else { Vec::new() };
        let cutaway = Cutaway::new(&DrawContext::new(document, &self.view));
        let charges = shown.into_iter().map(|index| {
            (first_charge.with_index(index), document.scene.place(document.scene.charges[index].at))
        });
        let charges = charges.filter(|(_, at)| cutaway.keeps_charge(&document.scene, *at));
        let solid_radius = self.solid_radii();
        let others = ObjectId::all_but_charges(document)
            .filter(|object| {
                self.may_reach(*object, at) && object.outline(document).curves.is_empty()
            })
            .map(|object| (object, object.position(document)));
        let hits = charges.chain(others).filter_map(|(object, position)| {
            let seen = self.view.project(position)?;
            let distance = Some(seen.at.distance(at)).filter(|&distance| distance < MAX_RADIUS)?;
            let radius = radius_of(object).max(solid_radius(object)) * seen.magnification;
            // Of those that cover the point, the nearest to the eye; then the nearest beside it.
            let bulge =
                (radius * radius - distance * distance).sqrt() / self.view.centre().min_element();
            let depth = if self.view.is_orbit() { seen.depth - bulge } else { seen.depth };
            let rank = if distance <= radius { (0, depth) } else { (1, distance) };
            (distance <= radius.max(PICK_TOLERANCE) + 2.0).then_some((rank, distance, object))
        });
        let best = hits.min_by(|a, b| {
            let by_rank = a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1));
            by_rank.then(a.1.total_cmp(&b.1)).then(b.2.cmp(&a.2))
        });
        best.map(|(.., object)| object)
    }

    /// A quick test that spares the outlines of most of a thousand bodies.
    fn may_reach(&self, object: ObjectId, at: Vec2) -> bool {
        let Some(reach) = object.reach(self.document) else { return true };
        let (view, middle) = (self.view, object.position(self.document));
        // Perspective can show a part of it further out than its reach.
        let allowed = if view.is_orbit() { 2.0 * reach } else { reach };
        view.intersect_plane(at, middle, view.axes()[2]).is_none_or(|level| {
            level.distance(middle)
                <= allowed + 4.0 * f64::from(MARK_RADIUS) / view.points_per_length()
        })
    }

    /// The nearest edge within the tolerance, or else the smallest solid thing round the point.
    fn outline_at(&self, at: Vec2) -> Option<ObjectId> {
        let mut edges = Vec::new();
        let mut insides = Vec::new();
        for object in ObjectId::all_but_charges(self.document).filter(|it| self.may_reach(*it, at))
        {
            let outline = object.outline(self.document);
            for curve in &outline.curves {
                let points: Vec<_> =
                    curve.iter().filter_map(|&p| Some(self.view.project(p)?.at - at)).collect();
                let distance = distance_from_origin(&points);
                if distance <= PICK_TOLERANCE {
                    edges.push((distance, object));
                } else if outline.solid
                    && curve.first() == curve.last()
                    && surrounds_origin(&points)
                {
                    insides.push((area(&points), object));
                }
            }
        }
        let smallest =
            |found: Vec<(f32, ObjectId)>| found.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        smallest(edges).or(smallest(insides)).map(|(_, object)| object)
    }

    /// The objects whose centres lie in the rectangle between two corners.
    pub(super) fn objects_between(self, a: Vec2, b: Vec2) -> impl Iterator<Item = ObjectId> {
        let Self { document, view, .. } = self;
        ObjectId::all_from(document, 0).filter(move |object| {
            let seen = view.project(object.position(document));
            seen.is_some_and(|seen| seen.at.clamp(a.min(b), a.max(b)) == seen.at)
        })
    }
}

fn distance_from_origin(polyline: &[Vec2]) -> f32 {
    let distances = polyline.array_windows().map(|&[a, b]| {
        let fraction = -a.dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE);
        a.lerp(b, fraction.clamp(0.0, 1.0)).length()
    });
    distances.fold(f32::INFINITY, f32::min)
}

fn surrounds_origin(closed: &[Vec2]) -> bool {
    let crosses_right =
        |&&[a, b]: &&[Vec2; 2]| (a.y > 0.0) != (b.y > 0.0) && (a.perp_dot(b) > 0.0) == (b.y > a.y);
    closed.array_windows().filter(crosses_right).count() % 2 == 1
}

fn area(closed: &[Vec2]) -> f32 {
    closed.array_windows().map(|&[a, b]| a.perp_dot(b)).sum::<f32>().abs() / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notched_outline_has_the_right_inside() {
        let notched = [[0., 0.], [4., 0.], [4., 4.], [2., 1.], [0., 4.], [0., 0.]].map(Vec2::from);
        let seen_from = |x, y| notched.map(|corner| corner - Vec2::new(x, y));
        assert!(surrounds_origin(&seen_from(0.5, 2.0)));
        assert!(!surrounds_origin(&seen_from(2.0, 3.0)));
        assert_eq!(distance_from_origin(&seen_from(2.0, -3.0)), 3.0);
        assert_eq!(area(&seen_from(9.0, 9.0)), 10.0);
    }
}
