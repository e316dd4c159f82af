//! The rotations about z and the upright mirrors that leave a scene unchanged, or only swap its
//! signs.

use std::f64::consts::TAU;

use glam::{DMat2, DVec2, DVec3};

use super::parts::{self, Part};
use super::wedge::{Wedge, turns_of};
use crate::field::Field;
use crate::lines::{End, Heading, Seed};
use crate::scene::Geometry;
use crate::scene::geometry::Landmark;
use crate::scene::neighbours::Site;

/// In scene radii. It admits a polygon whose corners were typed to three decimals.
const POINT_TOLERANCE: f64 = 1e-3;
/// Less than the gap between a surface and its seeds, so that their images lie outside theirs.
const SURFACE_TOLERANCE: f64 = 5e-5;

#[derive(Clone)]
pub(super) struct Operation {
    matrix: DMat2,
    /// −1 if it swaps the signs of the charges.
    sign: f64,
    /// The part that each part goes to.
    images: Vec<usize>,
}

impl Operation {
    /// The direction of its mirror in turns, or `None` for a rotation.
    pub fn mirror(&self) -> Option<f64> {
        (self.matrix.determinant() < 0.0).then(|| self.matrix.x_axis.to_angle() / (2.0 * TAU))
    }

    fn after(&self, first: &Self) -> Self {
        let images = first.images.iter().map(|&part| self.images[part]).collect();
        Self { matrix: self.matrix * first.matrix, sign: self.sign * first.sign, images }
    }
}

fn apply(matrix: DMat2, offset: DVec3) -> DVec3 {
    (matrix * offset.truncate()).extend(offset.z)
}

/// A scene's symmetry group. A round scene has the mirrors in x and y.
pub(in crate::seed) struct Symmetry {
    parts: Vec<Part>,
    pub centre: DVec3,
    /// The operations that keep the signs, from the identity on.
    pub(super) keeping: Vec<Operation>,
    /// Those that swap them: as many again, or none.
    pub(super) swapping: Vec<Operation>,
}

impl Symmetry {
    /// `None` if the scene has no symmetry. The work grows as the square of the number of sites.
    pub fn find(field: &Field, sites: &[Site]) -> Option<Self> {
        let parts = parts::of_scene(field, sites);
        if parts.is_empty() {
            return None;
        }
        let search = Search::new(field, &parts);
        let (centre, group) = (search.centre, search.group());
        let (keeping, swapping): (Vec<_>, Vec<_>) = group.into_iter().partition(|it| it.sign > 0.0);
        (keeping.len() + swapping.len() > 1).then_some(Self { parts, centre, keeping, swapping })
    }

    /// The mean of a point's images, which lies on every mirror.
    pub fn balanced(&self, at: DVec3) -> DVec3 {
        let group = self.keeping.iter().chain(&self.swapping);
        let sum: DVec3 = group.map(|it| apply(it.matrix, at - self.centre)).sum();
        self.centre + sum / (self.keeping.len() + self.swapping.len()) as f64
    }

    /// The wedge of the whole scene.
    pub(super) fn whole_wedge(&self) -> Wedge {
        self.wedge(End::Infinity)
    }

    /// The wedge of the operations that leave a source where it is and as it is.
    pub(super) fn wedge(&self, source: End) -> Wedge {
        let part = self.part(source);
        let fixing = self.keeping.iter().filter(|it| part.is_none_or(|k| it.images[k] == k));
        let mirror = fixing.clone().find_map(Operation::mirror);
        let order = fixing.filter(|it| it.mirror().is_none()).count();
        let (apex, has_mirrors) = (self.anchor(part), mirror.is_some());
        Wedge { apex, start: mirror.unwrap_or(0.0), order, has_mirrors }
    }

    /// The first of a source's images of the same sign, which stands for them all.
    pub(super) fn representative(&self, source: End) -> End {
        let first = |k: usize| self.keeping.iter().map(|it| it.images[k]).min();
        self.part(source).and_then(first).map_or(source, |k| End::Source(self.parts[k].id))
    }

    pub(super) fn source_image(&self, operation: &Operation, source: End) -> End {
        self.part(source).map_or(source, |k| End::Source(self.parts[operation.images[k]].id))
    }

    pub(super) fn point_image(&self, operation: &Operation, at: DVec3) -> DVec3 {
        self.centre + apply(operation.matrix, at - self.centre)
    }

    /// A seed keeps its place relative to its source, which may be slightly out of position.
    pub(super) fn image(&self, operation: &Operation, seed: &Seed) -> Seed {
        let origin = self.source_image(operation, seed.origin);
        let [from, to] = [seed.origin, origin].map(|source| self.anchor(self.part(source)));
        let heading = match seed.heading {
            Heading::Along if operation.sign < 0.0 => Heading::Against,
            Heading::Against if operation.sign < 0.0 => Heading::Along,
            heading => heading,
        };
        Seed { at: to + apply(operation.matrix, seed.at - from), origin, heading, ..*seed }
    }

    /// Infinity and the ground plane are no parts, and are their own images.
    fn part(&self, source: End) -> Option<usize> {
        let End::Source(id) = source else { return None };
        self.parts.binary_search_by_key(&id, |part| part.id).ok()
    }

    fn anchor(&self, part: Option<usize>) -> DVec3 {
        part.map_or(self.centre, |k| self.parts[k].centre)
    }
}

struct Search<'a> {
    parts: &'a [Part],
    centre: DVec3,
    tolerance: f64,
    /// The directions of the background field and of the planes' normals, or zero.
    background: DVec3,
    ups: [DVec3; 2],
}

impl<'a> Search<'a> {
    fn new(field: &Field, parts: &'a [Part]) -> Self {
        let (scene, radius) = (field.scene(), field.extent().radius());
        let tolerance = if field.is_extended() { SURFACE_TOLERANCE } else { POINT_TOLERANCE };
        let mut planes =
            scene.bodies.solids().filter(|(_, solid)| solid.geometry == Geometry::Plane);
        Self {
            parts,
            centre: parts::centre(parts),
            tolerance: tolerance * radius,
            background: scene.place(scene.background_field).normalize_or_zero(),
            ups: [(); 2]
                .map(|()| planes.next().map_or(DVec3::ZERO, |it| it.1.scene_from_body().y_axis)),
        }
    }

    /// The smallest rotation and any one mirror generate the group.
    fn group(&self) -> Vec<Operation> {
        let outermost = self.outermost();
        let turn = |order: usize| self.operation(DMat2::from_angle(TAU / order as f64));
        let mut orders = (2..=outermost.len().max(2)).rev();
        let rotation = orders.find_map(|order| Some((order, turn(order)?)));
        let images = (0..self.parts.len()).collect();
        let mut group = vec![Operation { matrix: DMat2::IDENTITY, sign: 1.0, images }];
        if let Some((order, rotation)) = rotation {
            (1..order).for_each(|k| group.push(rotation.after(&group[k - 1])));
        }
        // Exact directions come first. Any other mirror swaps the first outermost point with
        // another.
        let given = [self.background, self.ups[0], DVec3::X].map(turns_of);
        let bisectors = outermost.iter().map(|&at| turns_of(at).midpoint(turns_of(outermost[0])));
        let mut axes = given.into_iter().flat_map(|turns| [turns, turns + 0.25]).chain(bisectors);
        let mirror = axes.find_map(|turns| {
            let x_image = DVec2::from_angle(2.0 * TAU * turns);
            self.operation(DMat2::from_cols(x_image, -x_image.perp()))
        });
        let mirrors: Vec<_> =
            mirror.iter().flat_map(|mirror| group.iter().map(|turn| turn.after(mirror))).collect();
        group.extend(mirrors);
        group
    }

    /// The centres and corners that lie furthest from the centre. Every operation permutes them.
    fn outermost(&self) -> Vec<DVec3> {
        let points = self.parts.iter().flat_map(|part| {
            let offsets = part.landmarks.iter().map(|mark| mark.at).chain([DVec3::ZERO]);
            offsets.map(move |offset| (part.centre - self.centre + offset).with_z(0.0))
        });
        let furthest = points.clone().map(DVec3::length).fold(0.0, f64::max);
        let nearest = (furthest - self.tolerance).max(self.tolerance);
        points.filter(|at| at.length() > nearest).collect()
    }

    fn operation(&self, matrix: DMat2) -> Option<Operation> {
        let keeps = |from: DVec3, to: DVec3| apply(matrix, from).distance(to) < SURFACE_TOLERANCE;
        let with_sign = |sign: f64| {
            if !(self.ups.iter().all(|&up| keeps(up, up))
                && keeps(self.background, self.background * sign))
            {
                return None;
            }
            Some(Operation { matrix, sign, images: self.images(matrix, sign)? })
        };
        with_sign(1.0).or_else(|| with_sign(-1.0))
    }

    fn images(&self, matrix: DMat2, sign: f64) -> Option<Vec<usize>> {
        let is_near = |a: DVec3, b: DVec3| a.distance_squared(b) <= self.tolerance.powi(2);
        let mut is_taken = vec![false; self.parts.len()];
        let image = |part: &Part| {
            let centre = self.centre + apply(matrix, part.centre - self.centre);
            let is_image = |other: &Part| {
                is_near(centre, other.centre)
                    && part.is_like(other, sign)
                    && Landmark::all_map(
                        &part.landmarks,
                        &other.landmarks,
                        |at| apply(matrix, at),
                        self.tolerance,
                    )
            };
            let found = self.parts.iter().position(is_image)?;
            // Parts too close to tell apart would not be permuted.
            (!std::mem::replace(&mut is_taken[found], true)).then_some(found)
        };
        self.parts.iter().map(image).collect()
    }
}
