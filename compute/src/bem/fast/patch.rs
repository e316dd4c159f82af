//! A patch's shape: the point of it that is nearest to another, and where a ray meets it.
//! `kernels/cuda/patch.cuh` is the CUDA version.

use glam::{Vec2, Vec3A, Vec4};
use kernels::bodies::{LocalPatch, SEAM_OVERLAP};

/// A side that has shrunk to a point has no tangent, so parameters stay this far inside.
const INSIDE: Vec2 = Vec2::splat(1.0 - 1e-6);
/// How far past its sides a patch is followed in search of a ray.
const BEYOND: Vec2 = Vec2::splat(1.4);

/// A patch with its coefficients. Points are measured from its centre.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub patch: &'a LocalPatch,
    pub position: &'a [[f32; 4]],
}

/// A position with its first and second derivatives.
#[derive(Clone, Copy)]
pub(super) struct Jet {
    pub at: Vec3A,
    pub u: Vec3A,
    pub v: Vec3A,
    pub uu: Vec3A,
    pub uv: Vec3A,
    pub vv: Vec3A,
}

/// The point of a patch that is nearest to a target.
#[derive(Clone, Copy)]
pub(super) struct Foot {
    pub uv: Vec2,
    /// From the target.
    pub offset: Vec3A,
    /// At the last iterate, which is all but the same point.
    pub jet: Jet,
}

#[inline(always)]
pub(super) fn vector(coefficient: &[f32; 4]) -> Vec3A {
    Vec3A::from_vec4(Vec4::from_array(*coefficient))
}

impl Jet {
    /// It points to the front.
    pub fn normal(&self) -> Vec3A {
        self.u.cross(self.v).normalize_or(Vec3A::Y)
    }

    /// The change of the parameters that moves the point most nearly by this vector.
    pub fn parameters_of(&self, vector: Vec3A) -> Vec2 {
        let area = self.u.cross(self.v);
        let across = vector.cross(area) / (area.length_squared() + 1e-36);
        Vec2::new(-self.v.dot(across), self.u.dot(across))
    }

    /// The second fundamental form.
    pub fn bend(&self, normal: Vec3A, a: Vec2, b: Vec2) -> f32 {
        let mixed = a.x * b.y + a.y * b.x;
        normal.dot(self.uu * (a.x * b.x) + self.uv * mixed + self.vv * (a.y * b.y))
    }
}

impl Shape<'_> {
    #[inline]
    pub fn jet(&self, at: Vec2) -> Jet {
        let zero = Vec3A::ZERO;
        let mut jet = Jet { at: zero, u: zero, v: zero, uu: zero, uv: zero, vv: zero };
        let terms = self.patch.terms_u as usize;
        for row in (0..self.patch.terms_v as usize).rev() {
            let [mut value, mut slope, mut bend] = [zero; 3];
            for term in self.position[row * terms..][..terms].iter().rev() {
                bend = bend * at.x + slope;
                slope = slope * at.x + value;
                value = value * at.x + vector(term);
            }
            (jet.vv, jet.uv) = (jet.vv * at.y + jet.v, jet.uv * at.y + jet.u);
            (jet.v, jet.u) = (jet.v * at.y + jet.at, jet.u * at.y + slope);
            (jet.at, jet.uu) = (jet.at * at.y + value, jet.uu * at.y + bend);
        }
        let u = if terms == 1 { Vec3A::NEG_Z } else { jet.u };
        Jet { u, uu: jet.uu * 2.0, vv: jet.vv * 2.0, ..jet }
    }

    /// At the centre, a jet is the first few coefficients.
    #[inline]
    fn central_jet(&self) -> Jet {
        let (terms_u, terms_v) = (self.patch.terms_u as usize, self.patch.terms_v as usize);
        let term = |u: usize, v: usize| match u < terms_u && v < terms_v {
            true => vector(&self.position[v * terms_u + u]),
            false => Vec3A::ZERO,
        };
        let u = if terms_u == 1 { Vec3A::NEG_Z } else { term(1, 0) };
        let (uu, vv) = (term(2, 0) * 2.0, term(0, 2) * 2.0);
        Jet { at: term(0, 0), u, v: term(0, 1), uu, uv: term(1, 1), vv }
    }

    pub fn foot(&self, target: Vec3A) -> Foot {
        self.foot_within(target, -INSIDE, INSIDE, false)
    }

    /// The same, or if `is_rough` a point that is within a tenth of the distance of that.
    pub fn foot_or_near(&self, target: Vec3A, is_rough: bool) -> Foot {
        self.foot_within(target, -INSIDE, INSIDE, is_rough)
    }

    /// Newton's method, held within a range of the parameters.
    pub fn foot_within(&self, target: Vec3A, low: Vec2, high: Vec2, is_rough: bool) -> Foot {
        let (max_step, max_miss) = if is_rough { (0.3, 1e-2) } else { (0.03, 1e-4) };
        let (mut uv, mut rounds) = ((low + high) / 2.0, 0);
        loop {
            let jet = if uv == Vec2::ZERO { self.central_jet() } else { self.jet(uv) };
            let away = target - jet.at;
            let slope = Vec2::new(away.dot(jet.u), away.dot(jet.v));
            let metric = Vec2::new(jet.u.length_squared(), jet.v.length_squared()) + 1e-30;
            // On the concave side the curvature is left out, which keeps the step downhill.
            let squares = metric - Vec2::new(away.dot(jet.uu), away.dot(jet.vv)).min(Vec2::ZERO);
            let (mixed, least, most) = (jet.u.dot(jet.v), low - uv, high - uv);
            let (of_u, of_v) = (mixed / squares.x, mixed / squares.y);
            let apart = slope / squares;
            let free = (apart.x - of_u * apart.y) / (1.0 - of_u * of_v).max(1e-6);
            let along_v = (apart.y - of_v * free.max(least.x).min(most.x)).max(least.y).min(most.y);
            let along_u = (apart.x - of_u * along_v).max(least.x).min(most.x);
            let moved = jet.u * along_u + jet.v * along_v;
            (uv, rounds) = (uv + Vec2::new(along_u, along_v), rounds + 1);
            let second = jet.uu * (along_u * along_u / 2.0)
                + jet.uv * (along_u * along_v)
                + jet.vv * (along_v * along_v / 2.0);
            let offset = moved + second - away;
            let is_close = along_u.abs().max(along_v.abs()) < max_step || self.position.len() <= 4;
            if is_close && second.length_squared() <= max_miss * offset.length_squared() + 1e-15
                || rounds == 8
            {
                return Foot { uv, offset, jet };
            }
        }
    }

    /// How far a ray runs to the patch, and the normal there. It enters the patch's box at `entry`.
    /// Each round solves a quadratic model of the ray's height, so a ray that grazes finds the first
    /// of its two crossings.
    pub fn hit(&self, origin: Vec3A, direction: Vec3A, entry: f32) -> Option<(f32, Vec3A)> {
        let (mut uv, mut run) = (self.foot_or_near(origin + direction * entry, true).uv, entry);
        for _ in 0..6 {
            let jet = self.jet(uv);
            let (normal, away) = (jet.normal(), origin + direction * run - jet.at);
            let (shift, rate) = (jet.parameters_of(away), jet.parameters_of(direction));
            let height = away.dot(normal) - jet.bend(normal, shift, shift) / 2.0;
            let slope = direction.dot(normal) - jet.bend(normal, shift, rate);
            let bend = -jet.bend(normal, rate, rate) / 2.0;
            let sum = -(slope + (slope * slope - 4.0 * bend * height).sqrt().copysign(slope)) / 2.0;
            let further = [height / sum, sum / bend].into_iter().find(|root| run + root >= 0.0)?;
            let change = shift + rate * further;
            (uv, run) = ((uv + change).max(-BEYOND).min(BEYOND), run + further);
            if change.abs().max_element() < 2e-3 {
                return (uv.abs().max_element() <= 1.0 + SEAM_OVERLAP).then_some((run, normal));
            }
        }
        None
    }
}
