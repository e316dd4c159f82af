//! What is under the pointer.

use std::cmp::Reverse;
use std::f64::consts::FRAC_1_SQRT_2;

use compute::scene::Model;
use document::Document;
use document::objects::{Charges, ObjectId};
use document::view::Cut;
use figure::canvas::{Placing, Projected, View};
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

/// The least is picked: of the marks that cover a point the nearest to the eye, and then the nearest
/// beside it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Covers(f32),
    Beside(f32),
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

    /// Charges among which is the one of the least `rank` at a point: a few, or else all.
    fn charges_near(&self, at: Vec2, rank: impl Fn(usize) -> Option<Rank>) -> Vec<usize> {
        let Some(tree) = self.tree else { return (0..self.document.scene.charges.len()).collect() };
        let (view, first) = (self.view, ObjectId::of::<Charges>(0));
        let (target, back, scale) = (view.camera.target, view.axes()[2], view.points_per_length());
        let through = view.unproject(at, target);
        let along =
            (view.unproject(at, target - back * view.camera.half_span) - through).normalize();
        let glyph =
            ChargeGlyphs::new(&DrawContext::new(self.document, &view)).radius(f64::INFINITY);
        let widest = (f64::from(glyph.max(self.solid_radii()(first))) / scale).max(tree.max_radius);
        let bound = |centre: DVec3, radius: f64| {
            let gap = (centre - through).reject_from_normalized(along).length() - radius - widest;
            if gap <= 0.0 {
                let depth = |front: Projected| {
                    front.depth - (widest / view.camera.half_span) as f32 * front.magnification
                };
                return Some(Rank::Covers(
                    view.project(centre + back * radius).map_or(f32::MIN, depth),
                ));
            }
            let magnification =
                view.project(centre - back * radius).map_or(1.0, |it| it.magnification);
            let distance = (gap * scale) as f32 * magnification;
            (distance <= PICK_TOLERANCE + 2.0).then_some(Rank::Beside(0.0))
        };
        tree.least(bound, rank)
    }

    /// It avoids rayon, whose threads may all be tracing.
    pub(super) fn mark_at(&self, at: Vec2) -> Option<ObjectId> {
        const MAX_RADIUS: f32 = 400.0;
        let (document, radius_of) = (self.document, self.mark_radii());
        let cutaway = Cutaway::new(&DrawContext::new(document, &self.view));
        let solid_radius = self.solid_radii();
        let hit = |object: ObjectId, position: DVec3| {
            let seen = self.view.project(position)?;
            let distance = Some(seen.at.distance(at)).filter(|&distance| distance < MAX_RADIUS)?;
            let radius = radius_of(object).max(solid_radius(object)) * seen.magnification;
            let bulge =
                (radius * radius - distance * distance).sqrt() / self.view.centre().min_element();
            let depth = if self.view.is_orbit() { seen.depth - bulge } else { seen.depth };
            let rank =
                if distance <= radius { Rank::Covers(depth) } else { Rank::Beside(distance) };
            (distance <= radius.max(PICK_TOLERANCE) + 2.0).then_some((
                rank,
                distance,
                Reverse(object),
            ))
        };
        let of_charge = |index: usize| {
            let position = document.scene.place(document.scene.charges[index].at);
            let is_kept = cutaway.keeps_charge(&document.scene, position);
            hit(ObjectId::of::<Charges>(index), is_kept.then_some(position)?)
        };
        let charges = match document.layers.charges {
            true => self.charges_near(at, |index| Some(of_charge(index)?.0)),
            false => Vec::new(),
        };
        let others = ObjectId::all_but_charges(document)
            .filter(|object| {
                self.may_reach(*object, at) && object.outline(document).curves.is_empty()
            })
            .filter_map(|object| hit(object, object.position(document)));
        let hits = charges.into_iter().filter_map(of_charge).chain(others);
        hits.reduce(|best, next| if next < best { next } else { best }).map(|(.., object)| object.0)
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
    use compute::scene::{Charge, Scene};
    use document::view::{Camera, Orbit};

    use super::*;

    #[test]
    fn the_index_picks_what_a_pass_over_every_charge_does() {
        let spread = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);
        let charge = |k: u32| Charge {
            at: (spread * f64::from(k)).fract() - 0.5,
            q: f64::from(k % 7) - 3.0,
        };
        let document = &Document::new(Scene::new(Model::ThreeD, (0..12_000).map(charge).collect()));
        let (tree, mut picked) = (ChargeTree::new(&document.scene), 0);
        for (orbit, half_span) in
            [(None, 0.7), (Some(Orbit::default()), 0.9), (Some(Orbit::default()), 0.05)]
        {
            let view =
                View::new(Camera { orbit, half_span, ..Camera::default() }, Vec2::splat(600.0));
            let plain = Picker { document, selection: &[], view, placed: &[], tree: None };
            for at in (0..30_u8).map(|k| Vec2::new(19.0, 13.0) * f32::from(k)) {
                let mark = Picker { tree: Some(&tree), ..plain }.mark_at(at);
                assert_eq!(mark, plain.mark_at(at), "at {at} with a half span of {half_span}");
                picked += usize::from(mark.is_some());
            }
        }
        assert!((30..90).contains(&picked));
    }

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
