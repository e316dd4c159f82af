//! Fits a harmonic polynomial to the patches' field in one cell, or on each side of a face in it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{Mat3A, Vec2, Vec3A};
use kernels::bodies::Cut;
use kernels::far_field::TERMS;

use super::expansion::{Expansions, degrees, evaluate};
use super::kernel::sum_of;
use super::patch::Shape;
use super::sampling::{Fitter, Sampled};
use super::search::ON_SURFACE;
use crate::simd::{Floats, LANES, Vectors, simd_level, splat};

/// The batches of sixteen samples in a fit, and its highest degree in 2D, where it has one batch.
const BATCHES: usize = 3;
const PLANAR_DEGREE: usize = 10;
pub(super) const SAMPLES: usize = BATCHES * LANES;
/// No fit is tried this near a sharp edge, in half sides.
const EDGE_CLEARANCE: f32 = 1.9;
/// Nor among more patches than this.
const MAX_PATCHES: usize = 48;
/// In half sides: how far a face may be from its quadric, and samples from the face.
const MAX_MARGIN: f32 = 2e-3;
const STANDOFF: f32 = 0.06;
/// The most that a face may curve, in radians for each half side.
const MAX_BEND: f32 = 0.5;
/// Keeps terms small that the samples on one side of a face say little about.
const DAMPING: f32 = 1e-8;

/// The field at ξ in a cell's coordinates, which run from −1 to 1, is the expansion's gradient plus
/// its first term times ξ.
#[derive(Clone)]
pub(super) struct Fit {
    pub terms: [f32; TERMS],
    /// At the centre.
    pub potential: f32,
}

#[derive(Clone)]
pub(super) enum Region {
    Direct,
    Void(u32),
    Fit(Box<Fit>),
}

pub(super) enum Content {
    Whole(Region),
    Cut(Cut, [Region; 2]),
}

/// A cell before its sums: any face that cuts it, and each side of that.
pub(super) struct Layout(Option<Cut>, Vec<Part>);

enum Part {
    Known(Region),
    /// Its samples, in the cell's coordinates.
    Open(Vec<Vec3A>),
}

impl Layout {
    /// The points of each fit that it needs.
    pub fn places(&self, centre: Vec3A, half: f32) -> Vec<Vec<Vec3A>> {
        let of_part = |part: &Part| match part {
            Part::Known(_) => None,
            Part::Open(points) => Some(points.iter().map(|&at| centre + at * half).collect()),
        };
        self.1.iter().filter_map(of_part).collect()
    }
}

/// A cell's quadric, and its gradient.
pub(super) fn height(cut: &Cut, at: Vec3A) -> (f32, Vec3A) {
    let ([yz, zx, xy], linear) = (cut.products, Vec3A::from(cut.linear));
    let mixed = Vec3A::new(xy * at.y + zx * at.z, xy * at.x + yz * at.z, zx * at.x + yz * at.y);
    let half = Vec3A::from(cut.squares) * at + mixed / 2.0;
    (cut.constant + at.dot(linear + half), linear + half * 2.0)
}

impl Fitter<'_> {
    /// `None` if the field is surely too rough for a cell of this size.
    pub(super) fn layout(&self, centre: Vec3A, half: f32) -> Option<Layout> {
        let (tree, mut cutting) = (self.tree, Vec::new());
        let diagonal = half * if tree.is_two_d { 1.42 } else { 1.74 };
        for index in tree.within(centre, EDGE_CLEARANCE * half, MAX_PATCHES)? {
            let (shape, at) = (tree.shape(index), centre - Vec3A::from(tree.patches[index].centre));
            if has_edge_within(shape, at, EDGE_CLEARANCE * half) {
                return None;
            }
            let foot = shape.foot(at);
            cutting.extend((foot.offset.length() < diagonal).then_some((shape, at, foot)));
        }
        cutting.sort_by(|a, b| a.2.offset.length().total_cmp(&b.2.offset.length()));
        let points = sample_points(tree.is_two_d);
        let Some(&(shape, at, foot)) = cutting.first() else {
            return Some(Layout(None, vec![self.part(centre, half, points)?]));
        };
        let mut cut = osculating_quadric(shape, foot.uv, at, half)?;
        for (shape, at, foot) in cutting {
            let speeds = Vec2::new(foot.jet.u.length(), foot.jet.v.length()) + 1e-20;
            let window =
                |sign: f32| (foot.uv + sign * diagonal / speeds).clamp(Vec2::NEG_ONE, Vec2::ONE);
            let (low, range) = (window(-1.0), window(1.0) - window(-1.0));
            let marks =
                (0..25).map(|k| low + range * Vec2::new((k % 5) as f32, (k / 5) as f32) / 4.0);
            for uv in marks.chain([foot.uv]) {
                let point = (shape.jet(uv).at - at) / half;
                let miss = if point.length() < 2.2 { height(&cut, point).0.abs() } else { 0.0 };
                cut.margin = cut.margin.max(1.5 * miss);
            }
        }
        if cut.margin > MAX_MARGIN {
            return None;
        }
        cut.margin += 1.2 * ON_SURFACE / half;
        let side = |sign: f32| {
            if points.iter().all(|&point| sign * height(&cut, point).0 < 0.0) {
                return Some(Part::Known(Region::Direct));
            }
            let onto_side = |&(mut point): &Vec3A| {
                let now = sign * height(&cut, point).0;
                let wanted = now.max(STANDOFF + (STANDOFF - now) / 8.0);
                for _ in 0..3 {
                    let (value, slope) = height(&cut, point);
                    point += slope * ((sign * wanted - value) / slope.length_squared().max(0.1));
                }
                point
            };
            self.part(centre, half, points.iter().map(onto_side).collect())
        };
        Some(Layout(Some(cut), vec![side(1.0)?, side(-1.0)?]))
    }

    fn part(&self, centre: Vec3A, half: f32, points: Vec<Vec3A>) -> Option<Part> {
        let locate = |k: usize| self.tree.locate(centre + points[k] * half);
        let Err(conductor) = locate(0) else { return Some(Part::Open(points)) };
        (locate(points.len() - 1) == Err(conductor)).then_some(Part::Known(Region::Void(conductor)))
    }

    /// `None` if a fit misses its sums.
    pub(super) fn content(
        &self,
        Layout(cut, parts): Layout,
        half: f32,
        sums: Vec<Sampled>,
    ) -> Option<Content> {
        let mut sums = sums.into_iter();
        let mut regions = parts.into_iter().map(|part| match part {
            Part::Known(region) => Some(region),
            Part::Open(points) => self.region(half, &points, sums.next()?),
        });
        let first = regions.next()??;
        let Some(cut) = cut else { return Some(Content::Whole(first)) };
        Some(Content::Cut(cut, [first, regions.next()??]))
    }

    fn region(
        &self,
        half: f32,
        points: &[Vec3A],
        Sampled { places, samples }: Sampled,
    ) -> Option<Region> {
        let total = |k: usize| (samples[k].field + (self.others)(places[k])).length();
        let strengths: Vec<_> = (0..places.len()).step_by(5).map(total).collect();
        let mean = strengths.iter().sum::<f32>() / strengths.len() as f32;
        let strength = strengths.into_iter().fold(mean, f32::min).max(mean / 4.0);
        let fields: Vec<_> = samples.iter().map(|sample| sample.field / strength).collect();
        let (terms, values) = dispatch!(simd_level(), simd => self.solve(simd, points, &fields))?;
        let at_centre =
            samples.iter().zip(values).map(|(it, value)| it.potential + half * strength * value);
        let potential = at_centre.sum::<f32>() / samples.len() as f32;
        Some(Region::Fit(Box::new(Fit { terms: terms.map(|term| term * strength), potential })))
    }

    /// Least squares by modified Gram–Schmidt. Gives the terms, and their integral at each point.
    #[inline(always)]
    fn solve<S: Simd>(
        &self,
        simd: S,
        points: &[Vec3A],
        fields: &[Vec3A],
    ) -> Option<([f32; TERMS], Vec<f32>)> {
        let (is_two_d, zero) = (self.tree.is_two_d, splat(simd, 0.0));
        let used = degrees(is_two_d).filter(|&(_, degree)| degree <= PLANAR_DEGREE);
        let used: Vec<usize> = used.map(|(index, _)| index).collect();
        let (mut unit, count): (Expansions, _) = ([[0.0; LANES]; TERMS], used.len());
        let mut columns = vec![[zero; 3 * BATCHES]; count + 1];
        let mut batches = Vec::new();
        for (batch, (points, fields)) in points.chunks(LANES).zip(fields.chunks(LANES)).enumerate()
        {
            let (mut at, mut field) = (Vectors::zero(simd), Vectors::zero(simd));
            for lane in 0..LANES {
                at.set_lane(lane, points[lane].into());
                field.set_lane(lane, fields[lane].into());
            }
            for (k, column) in columns.iter_mut().enumerate() {
                let mut entry = if k == 0 { at } else { field };
                if (1..count).contains(&k) {
                    unit[used[k]] = [1.0; LANES];
                    entry = evaluate(is_two_d, &unit, &at).1;
                    unit[used[k]] = [0.0; LANES];
                }
                column[3 * batch..][..3].copy_from_slice(&[entry.x, entry.y, entry.z]);
            }
            batches.push(at);
        }
        let mut damping = [0.0; TERMS];
        for (damping, column) in damping.iter_mut().zip(&columns) {
            *damping = DAMPING * dot(column, column);
        }
        let mut upper = vec![[0.0; TERMS + 1]; count];
        for k in 0..count {
            let pivot = columns[k];
            let inverse = (dot(&pivot, &pivot) + damping[k]).recip();
            for (column, share) in columns.iter_mut().zip(&mut upper[k]).skip(k + 1) {
                *share = dot(&pivot, column) * inverse;
                for (entry, pivot) in column.iter_mut().zip(pivot) {
                    *entry = pivot.mul_add(-*share, *entry);
                }
            }
        }
        for &[x, y, z] in columns[count].as_chunks().0 {
            if !(Vectors { x, y, z }).length().simd_le(self.tolerance).all_true() {
                return None;
            }
        }
        let mut terms = [0.0; TERMS];
        for k in (0..count).rev() {
            let later: f32 = (k + 1..count).map(|j| upper[k][j] * terms[used[j]]).sum();
            terms[used[k]] = upper[k][count] - later;
        }
        let (all, mut values) = (terms.map(|term| [term; LANES]), Vec::new());
        for at in batches {
            let value = evaluate(is_two_d, &all, &at).0;
            values.extend(at.dot(at).mul_sub(0.5, 1.0).mul_add(terms[0], value).to_array());
        }
        Some((terms, values))
    }
}

#[inline(always)]
fn dot<S: Simd>(a: &[Floats<S>; 3 * BATCHES], b: &[Floats<S>; 3 * BATCHES]) -> f32 {
    let mut sums = [a[0] * b[0], a[1] * b[1], a[2] * b[2]];
    for k in 3..3 * BATCHES {
        sums[k % 3] = a[k].mul_add(b[k], sums[k % 3]);
    }
    sum_of(sums[0] + sums[1] + sums[2])
}

/// Points on a cell's boundary, where a harmonic function's error is largest. Those in 3D have no
/// symmetry that could hide a term.
fn sample_points(is_two_d: bool) -> Vec<Vec3A> {
    if is_two_d {
        let side = [-1.0, -0.55, 0.0, 0.55].map(|along| Vec2::new(along, 1.0));
        let turns = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        return turns
            .iter()
            .flat_map(|turn| side.map(|at| turn.rotate(at).extend(0.0).into()))
            .collect();
    }
    let sign = |bits: usize| if bits & 1 == 1 { 1.0 } else { -1.0 };
    let corners = (0..8).map(|k| Vec3A::new(sign(k), sign(k >> 1), sign(k >> 2)));
    let (count, mut around) = (SAMPLES - 8, Vec2::X);
    let spiral = (0..count).map(|k| {
        let z = (2 * k + 1) as f32 / count as f32 - 1.0;
        around = around.rotate(Vec2::new(-0.737_368_9, 0.675_490_3));
        let direction = Vec3A::from((around * (1.0 - z * z).sqrt()).extend(z));
        (direction * 1.5).clamp(Vec3A::NEG_ONE, Vec3A::ONE)
    });
    corners.chain(spiral).collect()
}

/// Whether a side towards which the patch is graded comes this near.
fn has_edge_within(shape: Shape, at: Vec3A, distance: f32) -> bool {
    [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)].into_iter().any(|(axis, end)| {
        let terms = shape.patch.gradings[axis].into_iter().enumerate().skip(1);
        let slope = terms.rfold(0.0, |sum, (power, term)| sum * end + power as f32 * term);
        let (mut low, mut high) = (Vec2::NEG_ONE, Vec2::ONE);
        (low[axis], high[axis]) = (end, end);
        slope < 1e-3 && shape.foot_within(at, low, high, false).offset.length() < distance
    })
}

/// The quadric with the patch's curvature at a point. It is exact for a plane, a sphere or a
/// cylinder. `centre` is the cell's, from the patch's. `None` if it curves too much for the cell.
fn osculating_quadric(shape: Shape, uv: Vec2, centre: Vec3A, half: f32) -> Option<Cut> {
    let jet = shape.jet(uv);
    let (normal, point) = (jet.normal(), (jet.at - centre) / half);
    let along = Vec3A::AXES.map(|axis| jet.parameters_of(axis));
    let column = |a: Vec2| Vec3A::from(along.map(|b| jet.bend(normal, a, b) * half));
    let bend = Mat3A::from_cols(column(along[0]), column(along[1]), column(along[2]));
    let (trace, squares) = (bend.diagonal().element_sum(), (bend * bend).diagonal().element_sum());
    let largest = (trace + (2.0 * squares - trace * trace).max(0.0).sqrt().copysign(trace)) / 2.0;
    let outer = Mat3A::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
    let form = (bend + outer * largest) * -0.5;
    (largest.abs() <= MAX_BEND).then(|| Cut {
        constant: point.dot(form * point - normal),
        linear: (normal - form * point * 2.0).into(),
        squares: form.diagonal().into(),
        products: [2.0 * form.y_axis.z, 2.0 * form.z_axis.x, 2.0 * form.x_axis.y],
        margin: 0.0,
        sides: [0; 2],
    })
}
