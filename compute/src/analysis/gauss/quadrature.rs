//! Adaptive Gauss–Legendre quadrature over a surface, on panels that are bisected wherever the
//! field is rough.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};

use crate::laws::on_circle;

/// The rule holds on a panel whose radius is at most this fraction of its distance to a
/// singularity.
pub(super) const SMOOTH: f64 = 0.45;
/// The smallest panel beside a point charge, as a fraction of the surface's size.
pub(super) const MIN_BY_POINT: f64 = 1e-10;
/// The same where the field jumps.
pub(super) const MIN_BY_CUT: f64 = 0.04;
/// Five-point Gauss-Legendre nodes and weights on the unit interval.
const RULE: [(f64, f64); 5] = [
    (0.046_910_077_030_668, 0.118_463_442_528_095),
    (0.230_765_344_947_158, 0.239_314_335_249_683),
    (0.5, 0.284_444_444_444_444),
    (0.769_234_655_052_842, 0.239_314_335_249_683),
    (0.953_089_922_969_332, 0.118_463_442_528_095),
];

/// A smooth part of a surface, as a map from the unit square.
#[derive(Clone, Copy)]
pub(super) enum Face {
    /// A corner, two edges and the outward area. In `2d` the second edge is zero.
    Flat { corner: DVec3, edges: [DVec3; 2], area: DVec3 },
    /// About the origin.
    Sphere { radius: f64 },
    /// About the origin, in the plane z = 0.
    Circle { radius: f64 },
    /// A sphere in a field that is symmetric about the x axis, which one meridian then stands for.
    Meridian { radius: f64 },
    /// A centre, two radii at right angles, and the unit normal.
    Disc { centre: DVec3, radii: [DVec3; 2], normal: DVec3 },
    /// The side of a cylinder about the origin: two radii at right angles, and its whole axis.
    Tube { radii: [DVec3; 2], axis: DVec3 },
    /// The corners and the unit normal.
    Triangle { corners: [DVec3; 3], normal: DVec3 },
}

impl Face {
    /// A point, and the outward area there for each unit of the square.
    #[inline]
    fn at(self, uv: DVec2) -> (DVec3, DVec3) {
        match self {
            Self::Flat { corner, edges, area } => {
                (corner + edges[0] * uv.x + edges[1] * uv.y, area)
            }
            Self::Circle { radius } => {
                let at = on_circle(uv.x) * radius;
                (at, at * TAU)
            }
            Self::Meridian { radius } => {
                let at = on_circle(uv.x / 2.0) * radius;
                (at, at * (PI * TAU * at.y))
            }
            Self::Sphere { radius } => {
                let (at, area) = Self::Meridian { radius }.at(uv);
                let azimuth = on_circle(uv.y);
                let rotated = |v: DVec3| DVec3::new(v.x, v.y * azimuth.x, v.y * azimuth.y);
                (rotated(at), rotated(area))
            }
            Self::Disc { centre, radii: [u, v], normal } => {
                let DVec3 { x, y, .. } = on_circle(uv.y) * uv.x;
                (centre + u * x + v * y, normal * (TAU * uv.x * u.length_squared()))
            }
            Self::Tube { radii: [u, v], axis } => {
                let DVec3 { x, y, .. } = on_circle(uv.y);
                let out = u * x + v * y;
                (out + axis * (uv.x - 0.5), out * (TAU * axis.length()))
            }
            Self::Triangle { corners: [a, b, c], normal } => {
                let area = (b - a).cross(c - a).length() * uv.x;
                (a.lerp(b.lerp(c, uv.y), uv.x), normal * area)
            }
        }
    }

    fn is_curve(self) -> bool {
        match self {
            Self::Flat { edges, .. } => edges[1] == DVec3::ZERO,
            Self::Sphere { .. } | Self::Disc { .. } | Self::Tube { .. } | Self::Triangle { .. } => {
                false
            }
            Self::Circle { .. } | Self::Meridian { .. } => true,
        }
    }

    /// How many panels it takes for the rule to follow the face's own curvature.
    fn pieces(self) -> (u32, u32) {
        match self {
            Self::Flat { .. } | Self::Triangle { .. } => (1, 1),
            Self::Disc { .. } | Self::Tube { .. } => (1, 6),
            Self::Sphere { .. } => (3, 6),
            Self::Circle { .. } => (6, 1),
            Self::Meridian { .. } => (3, 1),
        }
    }
}

/// A piece of a face.
pub(super) struct Panel {
    pub centre: DVec3,
    pub radius: f64,
    /// The middles of its four edges.
    rim: [DVec3; 4],
    face: Face,
    /// Its part of the face's unit square.
    corner: DVec2,
    size: DVec2,
}

/// A point at which the field is read, and the outward area that it stands for.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub at: DVec3,
    pub area: DVec3,
}

impl Node {
    /// A node may fall on a charge that lies in the surface, and whose field runs along it.
    #[inline]
    pub fn flux(&self, field: DVec3) -> f64 {
        Some(field.dot(self.area)).filter(|flux| flux.is_finite()).unwrap_or(0.0)
    }
}

impl Panel {
    fn new(face: Face, corner: DVec2, size: DVec2) -> Self {
        let at = |(x, y)| face.at(corner + size * DVec2::new(x, y)).0;
        let rim = [(0.0, 0.5), (1.0, 0.5), (0.5, 0.0), (0.5, 1.0)].map(at);
        let squares = rim[0].distance_squared(rim[1]) + rim[2].distance_squared(rim[3]);
        Self { centre: at((0.5, 0.5)), radius: squares.sqrt() / 2.0, rim, face, corner, size }
    }

    /// Whether a smooth function may pass through zero on the panel.
    pub fn is_crossed_by(&self, height: impl Fn(DVec3) -> f64) -> bool {
        let middle = height(self.centre);
        middle.abs() < self.rim.iter().map(|at| (height(*at) - middle).abs()).sum()
    }

    fn refine(self, is_rough: &impl Fn(&Self) -> bool, visit: &mut impl FnMut(&Self)) {
        if !is_rough(&self) {
            return visit(&self);
        }
        let [a, b, c, d] = self.rim;
        let longer = if a.distance_squared(b) >= c.distance_squared(d) { 0 } else { 1 };
        let shift = self.size / 2.0 * DVec2::AXES[longer];
        for corner in [self.corner, self.corner + shift] {
            Self::new(self.face, corner, self.size - shift).refine(is_rough, visit);
        }
    }

    #[inline]
    fn rows(&self) -> &'static [(f64, f64)] {
        if self.face.is_curve() { &[(0.5, 1.0)] } else { &RULE }
    }

    #[inline]
    fn node(&self, uv: DVec2, weight: f64) -> Node {
        let (at, area) = self.face.at(self.corner + self.size * uv);
        Node { at, area: area * (weight * self.size.element_product()) }
    }

    #[inline]
    fn flux(&self, field: &impl Fn(DVec3) -> DVec3) -> f64 {
        let mut sum = 0.0;
        for &(y, row_weight) in self.rows() {
            for (x, weight) in RULE {
                let node = self.node(DVec2::new(x, y), weight * row_weight);
                sum += node.flux(field(node.at));
            }
        }
        sum
    }

    /// Rows run across the jump, and the rule is applied separately between crossings of it.
    fn add_nodes(&self, jump: &impl Fn(DVec3) -> f64, nodes: &mut Vec<Node>) {
        let [a, b, c, d] = self.rim.map(jump);
        let (is_crossed, is_transposed) = (self.is_crossed_by(jump), (c - d).abs() > (a - b).abs());
        for &(y, row_weight) in self.rows() {
            let uv = |x| if is_transposed { DVec2::new(y, x) } else { DVec2::new(x, y) };
            let along = |x| jump(self.node(uv(x), 0.0).at);
            let crossings = is_crossed.then(|| zeros(along)).into_iter().flatten();
            let mut from = 0.0;
            for to in crossings.chain([1.0]) {
                let node = |(x, weight): (f64, f64)| {
                    self.node(uv(from + (to - from) * x), (to - from) * weight * row_weight)
                };
                nodes.extend(RULE.map(node));
                from = to;
            }
        }
    }
}

/// Where a nearly straight function changes sign between 0 and 1, by the rule of false position.
fn zeros(of: impl Fn(f64) -> f64) -> impl Iterator<Item = f64> {
    let marks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|x| (x, of(x)));
    let differ = |a: (f64, f64), b: (f64, f64)| (a.1 < 0.0) != (b.1 < 0.0);
    let between = |a: (f64, f64), b: (f64, f64)| a.0 + (b.0 - a.0) * a.1 / (a.1 - b.1);
    (0..4).filter(move |&k| differ(marks[k], marks[k + 1])).map(move |k| {
        let (mut low, mut high) = (marks[k], marks[k + 1]);
        for _ in 0..3 {
            let guess = (between(low, high), of(between(low, high)));
            *(if differ(low, guess) { &mut high } else { &mut low }) = guess;
        }
        between(low, high)
    })
}

fn each_panel(faces: &[Face], is_rough: &impl Fn(&Panel) -> bool, mut visit: impl FnMut(&Panel)) {
    for &face in faces {
        let (columns, rows) = face.pieces();
        let size = DVec2::new(columns.into(), rows.into()).recip();
        for k in 0..columns * rows {
            let corner = DVec2::new((k % columns).into(), (k / columns).into()) * size;
            Panel::new(face, corner, size).refine(is_rough, &mut visit);
        }
    }
}

/// The outward flux of a field that has no jumps.
pub(super) fn integrate(
    faces: &[Face],
    field: &impl Fn(DVec3) -> DVec3,
    is_rough: &impl Fn(&Panel) -> bool,
) -> f64 {
    let mut sum = 0.0;
    each_panel(faces, is_rough, |panel| sum += panel.flux(field));
    sum
}

/// Where to read a field that may jump wherever `jump` changes sign.
pub(super) fn nodes(
    faces: &[Face],
    is_rough: &impl Fn(&Panel) -> bool,
    jump: &impl Fn(DVec3) -> f64,
) -> Vec<Node> {
    let mut nodes = Vec::new();
    each_panel(faces, is_rough, |panel| panel.add_nodes(jump, &mut nodes));
    nodes
}
