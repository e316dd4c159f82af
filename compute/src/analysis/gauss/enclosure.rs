//! Closed surfaces, and where lines cross them.

use glam::DVec3;

use crate::lines::{Batch, End, Line, split_bezier};
use crate::scene::{Frame, Model, Scene, SourceId};

/// Closer to the surface than this fraction of its size, a point counts as on it.
const ON_SURFACE: f64 = 1e-11;
/// A span is halved at most so many times in search of a crossing.
const MAX_HALVINGS: u32 = 30;

/// A Gaussian surface. In `2d` it is a loop: the circle or rectangle that it shows from above.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Enclosure {
    /// A sphere, or in `2d` a circle.
    Sphere {
        /// The centre, in scene coordinates.
        at: DVec3,
        /// In the scene's unit of length.
        radius: f64,
    },
    /// An axis-aligned box, or in `2d` a rectangle.
    Box {
        /// The centre, in scene coordinates.
        at: DVec3,
        /// Its side along each axis.
        size: DVec3,
    },
    /// A closed cylinder, or if it is short a pillbox. In `2d` it is a circle if its axis is
    /// nearer to z than to the plane, and otherwise a rectangle.
    Cylinder {
        /// The centre, in scene coordinates.
        at: DVec3,
        /// The direction from one flat end to the other. It may have any length but zero.
        axis: DVec3,
        /// In the scene's unit of length.
        radius: f64,
        /// From end to end.
        length: f64,
    },
}

/// A place where a line passes through an [`Enclosure`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crossing {
    /// In scene coordinates.
    pub at: DVec3,
    /// Whether the field points out of the enclosure here.
    pub outward: bool,
}

impl Enclosure {
    /// A box that is given no depth is as deep as its longer side.
    pub fn box_of(at: DVec3, size: DVec3) -> Self {
        Self::Box { at, size: if size.z == 0.0 { size.with_z(size.max_element()) } else { size } }
    }

    /// The surface as a model takes it, with any axis of unit length.
    pub fn in_model(&self, model: Model) -> Self {
        let Self::Cylinder { at, axis, radius, length } = *self else { return *self };
        match model {
            Model::TwoD if axis.z.abs() > axis.truncate().length() => Self::Sphere { at, radius },
            Model::TwoD => {
                Self::Cylinder { at, axis: axis.with_z(0.0).normalize(), radius, length }
            }
            _ => Self::Cylinder { at, axis: axis.normalize(), radius, length },
        }
    }

    /// In scene coordinates.
    pub fn centre(&self) -> DVec3 {
        let (Self::Sphere { at, .. } | Self::Box { at, .. } | Self::Cylinder { at, .. }) = *self;
        at
    }

    /// Half the sides of its bounding box.
    pub fn half_size(&self) -> DVec3 {
        match *self {
            Self::Sphere { radius, .. } => DVec3::splat(radius),
            Self::Box { size, .. } => size / 2.0,
            Self::Cylinder { axis, radius, length, .. } => {
                let reach = |cos: f64| {
                    cos.abs() * length / 2.0 + (1.0 - cos * cos).max(0.0).sqrt() * radius
                };
                axis.normalize().map(reach)
            }
        }
    }

    /// Whether its numbers are finite and its sizes positive.
    pub fn is_valid(&self) -> bool {
        let half = match *self {
            Self::Cylinder { axis, .. } if !axis.length_squared().is_normal() => return false,
            Self::Cylinder { radius, length, .. } => DVec3::new(radius, radius, length / 2.0),
            _ => self.half_size(),
        };
        self.centre().is_finite() && half.length_squared().is_normal() && half.min_element() > 0.0
    }

    /// The distance to the surface, negative inside. Like the rest, it needs [`Self::in_model`].
    pub(super) fn distance(&self, scene: &Scene, at: DVec3) -> f64 {
        let offset = scene.place(at - self.centre());
        if let Self::Sphere { radius, .. } = self {
            return offset.length() - radius;
        }
        let beyond = match *self {
            Self::Cylinder { axis, radius, length, .. } => {
                let across = offset.reject_from_normalized(axis).length();
                DVec3::new(across - radius, offset.dot(axis).abs() - length / 2.0, f64::MIN)
            }
            _ => offset.abs() - self.half_size(),
        };
        let beyond = if scene.model == Model::TwoD { beyond.with_z(f64::MIN) } else { beyond };
        beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
    }

    /// The fraction of a point's flux that leaves: a half on the surface, a quarter on an edge.
    pub(super) fn point_fraction(&self, scene: &Scene, at: DVec3) -> f64 {
        let (offset, half) = (scene.place(at - self.centre()), self.half_size());
        let within =
            |distance, limit| share_within(distance, limit, ON_SURFACE * half.max_element());
        match *self {
            Self::Sphere { radius, .. } => within(offset.length(), radius),
            Self::Box { .. } => (0..3).map(|axis| within(offset[axis].abs(), half[axis])).product(),
            Self::Cylinder { axis, radius, length, .. } => {
                within(offset.reject_from_normalized(axis).length(), radius)
                    * within(offset.dot(axis).abs(), length / 2.0)
            }
        }
    }

    /// The fraction of a straight segment that lies inside.
    pub(super) fn segment_fraction(&self, scene: &Scene, from: DVec3, to: DVec3) -> f64 {
        let (start, edge) = (scene.place(from - self.centre()), scene.place(to - from));
        let (mut range, mut fraction) = ((0.0f64, 1.0f64), 1.0);
        let tolerance = ON_SURFACE * self.half_size().max_element();
        // Each solid is where the projections of a point onto some subspaces are all short enough.
        let mut keep_within = |project: &dyn Fn(DVec3) -> DVec3, limit: f64| {
            let (start, edge) = (project(start), project(edge));
            if edge.length() <= tolerance {
                return fraction *= share_within(start.length(), limit, tolerance);
            }
            let nearest = -start.dot(edge) / edge.length_squared();
            let squared = (limit * limit - (start + edge * nearest).length_squared()).max(0.0);
            let half_chord = (squared / edge.length_squared()).sqrt();
            range = (range.0.max(nearest - half_chord), range.1.min(nearest + half_chord));
        };
        match *self {
            Self::Sphere { radius, .. } => keep_within(&|at| at, radius),
            Self::Box { size, .. } => {
                (0..3).for_each(|k| keep_within(&|at| at * DVec3::AXES[k], size[k] / 2.0))
            }
            Self::Cylinder { axis, radius, length, .. } => {
                keep_within(&|at| at.reject_from_normalized(axis), radius);
                keep_within(&|at| at.project_onto_normalized(axis), length / 2.0);
            }
        }
        fraction * (range.1 - range.0).max(0.0)
    }

    /// Where a batch's lines pass in and out. Pinned lines and given seeds stand for no flux, and
    /// are left out.
    pub fn crossings(&self, scene: &Scene, batch: &Batch) -> Vec<Crossing> {
        let (surface, mut crossings) = (self.in_model(scene.model), Vec::new());
        for line in batch.lines().filter(|line| line.seed.origin != End::Seed) {
            for span in whole_spans(scene, batch.frame, &line) {
                surface.search(scene, span, MAX_HALVINGS, &mut crossings);
            }
        }
        crossings
    }

    /// Finds crossings by subdivision. A Bézier curve is no longer than its control polygon.
    fn search(&self, scene: &Scene, span: [DVec3; 4], halvings: u32, found: &mut Vec<Crossing>) {
        let [a, b, c, d] = span;
        let [start, end] = [a, d].map(|at| self.distance(scene, at));
        let length = a.distance(b) + b.distance(c) + c.distance(d);
        let crosses = (start < 0.0) != (end < 0.0);
        if !crosses && start.abs() + end.abs() > length {
            return;
        }
        if halvings == 0 || length < 1e-3 * self.half_size().max_element() {
            let at = a.lerp(d, start / (start - end));
            return found.extend(crosses.then_some(Crossing { at, outward: start < 0.0 }));
        }
        split_bezier(span)
            .into_iter()
            .for_each(|half| self.search(scene, half, halvings - 1, found));
    }
}

/// One within the limit, none beyond it, and a half on it.
fn share_within(distance: f64, limit: f64, tolerance: f64) -> f64 {
    if (distance - limit).abs() < tolerance { 0.5 } else { f64::from(distance < limit) }
}

/// A line's spans, with the short gaps to its point charges closed, since a surface may pass there.
fn whole_spans(scene: &Scene, frame: Frame, line: &Line) -> impl Iterator<Item = [DVec3; 4]> {
    let centre = |end| match end {
        End::Source(id @ SourceId::Charge(_)) => scene.source(id).map(|charge| charge.at),
        _ => None,
    };
    let [first, last] =
        [0, line.knots.len() - 1].map(|k| frame.scene_from_local(line.knots[k].position));
    let before = centre(line.source).map(|at| [at, at, first, first]);
    let after = centre(line.sink).map(|at| [last, last, at, at]);
    let spans = line.spans().map(move |span| span.0.map(|at| frame.scene_from_local(at)));
    before.into_iter().chain(spans).chain(after)
}
