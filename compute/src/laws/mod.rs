//! Coulomb's law: the closed-form fields of rods, rings, discs and plates, and direct sums over
//! point charges.
//!
//! Numbers that people read come from the textbook forms, in f64. Tracers have forms of their own, which
//! are rearranged so that nothing cancels in f32.

mod closed_forms;
pub(crate) mod direct_sum_f32;
pub(crate) mod direct_sum_f64;
mod elliptic;
pub(crate) mod shapes_f32;

use glam::{DMat3, DVec3};
use kernels::shapes::POINTLIKE_BEYOND;

use crate::sample::Sample;
use crate::scene::{Charge, Form, Model, Shape};

pub(crate) use closed_forms::point_law;

/// A shape as its model takes it, with its axes worked out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedShape {
    pub form: Form,
    pub q: f64,
    pub at: DVec3,
    /// Its columns are the shape's width, depth and axis.
    pub scene_from_own: DMat3,
    pub model: Model,
}

/// A straight, uniformly charged piece of a shape.
pub(crate) struct Segment {
    pub from: DVec3,
    pub to: DVec3,
    /// Its part of the shape's total charge.
    pub fraction: f64,
}

impl PlacedShape {
    pub fn new(shape: &Shape, model: Model) -> Self {
        let shape = shape.in_model(model);
        Self { form: shape.form, q: shape.q, at: shape.at, scene_from_own: shape.basis(), model }
    }

    /// Half the longest side, or the radius.
    pub fn size(&self) -> f64 {
        self.form.half_size().max_element()
    }

    /// A point in the shape's own axes, from its centre.
    #[inline]
    pub fn own_from_scene(&self, at: DVec3) -> DVec3 {
        let offset = at - self.at;
        let offset = if self.model == Model::TwoD { offset.with_z(0.0) } else { offset };
        self.scene_from_own.transpose() * offset
    }

    /// Field and potential in the units of [`point_law`]. They are not finite on a wire or a rim.
    pub fn sample(&self, at: DVec3) -> Sample {
        let own = self.own_from_scene(at);
        let unit = if own.length_squared() > (f64::from(POINTLIKE_BEYOND) * self.size()).powi(2) {
            point_law(self.model, own)
        } else {
            closed_forms::shape_law(self.model, self.form, own)
        };
        Sample { field: self.scene_from_own * unit.field, ..unit } * self.q
    }

    /// The vector from a point to the nearest part of the shape, or of the wall of a volume.
    pub fn offset_to_surface(&self, at: DVec3) -> DVec3 {
        let own = self.own_from_scene(at);
        let half = self.form.half_size();
        let nearest = match self.form {
            Form::Rod { .. } | Form::Plate { .. } => own.clamp(-half, half),
            Form::Disc { radius } if self.model != Model::TwoD => {
                own.with_z(0.0).clamp_length_max(radius)
            }
            Form::Ring { radius } | Form::Disc { radius } => {
                own.with_z(0.0).normalize_or(DVec3::X) * radius
            }
        };
        self.scene_from_own * (nearest - own)
    }

    /// As [`Self::offset_to_surface`], for a line with this heading. Inside a tube the wall curves round
    /// to meet the line, so the nearest point says nothing of how far it can run. A volume's wall stops no
    /// line, so it is out of reach.
    pub fn offset_ahead(&self, at: DVec3, heading: DVec3) -> DVec3 {
        if self.is_volume() && heading != DVec3::ZERO {
            return heading * f64::from(f32::MAX);
        }
        let from_axis = (at - self.at).with_z(0.0);
        let inside = self.size().powi(2) - from_axis.length_squared();
        if self.model == Model::TwoD
            && self.form.is_round()
            && inside > 0.0
            && heading != DVec3::ZERO
        {
            let outwards = from_axis.dot(heading);
            return heading * ((outwards * outwards + inside).sqrt() - outwards);
        }
        self.offset_to_surface(at)
    }

    /// Whether the charge fills a volume, as a disc's does in `2d`. Lines start and end throughout it.
    pub fn is_volume(&self) -> bool {
        self.form.is_filled() && self.model == Model::TwoD
    }

    /// The divergence of its field at a point off any surface, in the units of [`point_law`].
    pub fn divergence(&self, at: DVec3) -> f64 {
        let is_inside = self.is_volume() && self.own_from_scene(at).length() < self.size();
        if is_inside { 2.0 * self.q / self.size().powi(2) } else { 0.0 }
    }

    /// Whether the charge lies on an area of three-dimensional space.
    pub fn is_sheet(&self) -> bool {
        self.form.is_filled() && self.model != Model::TwoD
    }

    /// The distance to where the field is singular: a sheet's rim, or anywhere on anything else.
    pub fn distance_to_rim(&self, at: DVec3) -> f64 {
        let (own, half) = (self.own_from_scene(at), self.form.half_size());
        let inset = match self.form {
            _ if !self.is_sheet() => 0.0,
            Form::Disc { radius } => radius - own.truncate().length(),
            _ => (half - own.abs()).truncate().min_element(),
        };
        self.offset_to_surface(at).length().hypot(inset.max(0.0))
    }

    /// Quadrature points for integrals over the charge. Each `q` is a fraction of the total.
    pub fn elements(&self) -> Vec<Charge> {
        let (segments, along) = if self.form.is_filled() { (32, 32) } else { (256, 1) };
        let cut = |Segment { from, to, fraction }| {
            let middle = move |k: u32| from.lerp(to, (f64::from(k) + 0.5) / f64::from(along));
            (0..along).map(move |k| Charge { at: middle(k), q: fraction / f64::from(along) })
        };
        self.segments(segments).into_iter().flat_map(cut).collect()
    }

    /// Approximates the charge by `count` straight line charges.
    pub fn segments(&self, count: usize) -> Vec<Segment> {
        let half = self.form.half_size();
        let segment = |k: usize| {
            let [from, middle, to] = [0.0, 0.5, 1.0].map(|part| (k as f64 + part) / count as f64);
            match self.form {
                Form::Rod { .. } => (half * (2.0 * from - 1.0), half * (2.0 * to - 1.0), 1.0),
                Form::Ring { radius } => (on_circle(from) * radius, on_circle(to) * radius, 1.0),
                Form::Disc { radius } => {
                    let rim = on_circle(middle / 2.0) * radius;
                    (rim.with_y(-rim.y), rim, rim.y * rim.y)
                }
                Form::Plate { .. } => {
                    let edge = half.with_x(half.x * (2.0 * middle - 1.0));
                    (edge.with_y(-edge.y), edge, 1.0)
                }
            }
        };
        let own: Vec<_> = (0..count).map(segment).collect();
        let total: f64 = own.iter().map(|segment| segment.2).sum();
        let place = |own: DVec3| self.at + self.scene_from_own * own;
        let placed =
            |(a, b, weight)| Segment { from: place(a), to: place(b), fraction: weight / total };
        own.into_iter().map(placed).collect()
    }
}

/// The unit vector in the plane z = 0 that lies `turns` of a full turn from the x axis.
#[inline]
pub(crate) fn on_circle(turns: f64) -> DVec3 {
    let (sin, cos) = (std::f64::consts::TAU * turns).sin_cos();
    DVec3::new(cos, sin, 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMS: [Form; 4] = [
        Form::Rod { length: 1.6 },
        Form::Ring { radius: 0.7 },
        Form::Disc { radius: 0.7 },
        Form::Plate { width: 1.6, depth: 0.9 },
    ];

    fn placed(form: Form, model: Model) -> PlacedShape {
        let (at, axis) = (DVec3::new(0.3, -0.2, 0.1), DVec3::new(1.0, 2.0, -0.5));
        PlacedShape::new(&Shape { form, q: -1.5, at, axis }, model)
    }

    fn summed_over_points(shape: &PlacedShape, at: DVec3) -> Sample {
        const STEPS: usize = 300;
        let mut sum = Sample::default();
        for Segment { from, to, fraction } in shape.segments(STEPS) {
            for k in 0..STEPS {
                let offset = at - from.lerp(to, (k as f64 + 0.5) / STEPS as f64);
                sum += point_law(shape.model, offset) * (shape.q * fraction / STEPS as f64);
            }
        }
        sum
    }

    #[test]
    fn closed_forms_match_a_sum_over_points() {
        let mut random = fastrand::Rng::with_seed(1);
        for model in [Model::ThreeD, Model::TwoD] {
            for shape in FORMS.map(|form| placed(form, model)) {
                for distance in [0.3, 0.6, 1.0, 2.0, 30.0, 5e3, 1e6] {
                    let mut offset = DVec3::from_array([0; 3].map(|_| random.f64() - 0.5));
                    offset.z *= f64::from(model != Model::TwoD);
                    let at = shape.at + offset.normalize() * distance;
                    let (exact, summed) = (shape.sample(at), summed_over_points(&shape, at));
                    let inside_bar =
                        model == Model::TwoD && shape.form.is_filled() && distance < 0.7;
                    let rough = inside_bar || shape.offset_to_surface(at).length() < 0.05;
                    let allowed = if rough { 2e-2 } else { 3e-4 } / distance.max(1.0);
                    let falloff = if model == Model::TwoD { 1.0 } else { distance.max(1.0) };
                    let what = format!("{model:?} {:?} at {distance}", shape.form);
                    assert!(
                        exact.field.distance(summed.field) < 10.0 * allowed / falloff,
                        "{what}"
                    );
                    assert!((exact.potential - summed.potential).abs() < allowed, "{what}");
                }
            }
        }
    }

    #[test]
    fn the_axis_and_the_rim_cylinder_are_not_special() {
        for shape in FORMS.map(|form| placed(form, Model::ThreeD)) {
            for own in [DVec3::new(0.0, 0.0, 1.0), DVec3::new(0.7, 0.0, 0.4), DVec3::X * 2.0] {
                let sample = |own: DVec3| shape.sample(shape.at + shape.scene_from_own * own);
                let (on, beside) = (sample(own), sample(own + 1e-7));
                assert!(on.field.distance(beside.field) < 1e-5, "{:?} at {own}", shape.form);
            }
        }
    }
}
