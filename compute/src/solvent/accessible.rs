//! The solvent-accessible surface, on which the probe's centre lies when it touches the molecule.
//!
//! It is the boundary of a union of spheres, one for each atom. A neighbour hides a cap of a sphere,
//! and what is left of the caps' rims are the arcs along which the probe touches two atoms.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::atoms::{Atom, PROBE_RADIUS};
use crate::cancel::Cancel;

/// Atoms up to this radius find each other through cells. Larger ones are tried against all.
const MAX_CELL_RADIUS: f32 = 3.0;
/// The atoms that a thread takes at a time.
const GRAIN: usize = 128;

/// The directions from a sphere's centre that are within an angle of an axis.
#[derive(Clone, Copy)]
pub(super) struct Cap {
    pub axis: Vec3,
    pub cos: f32,
    sin: f32,
    /// The atom that hides it.
    neighbour: u32,
}

/// A sphere of which some part is exposed.
pub(super) struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
    pub hidden: Vec<Cap>,
}

/// At most a quarter of a circle.
pub(super) struct Arc {
    pub centre: Vec3,
    pub radius: f32,
    /// The direction from the centre to the arc's middle, and the arc's own direction there.
    pub middle: Vec3,
    pub tangent: Vec3,
    /// Of half of its angle.
    pub cos: f32,
    pub sin: f32,
}

#[derive(Default)]
pub(super) struct AccessibleSurface {
    pub spheres: Vec<Sphere>,
    pub arcs: Vec<Arc>,
}

impl AccessibleSurface {
    /// It is incomplete if it was cancelled.
    pub fn new(atoms: &[Atom], cells: &CellList, cancel: &Cancel) -> Self {
        let of_part = |first: usize| {
            let (mut part, mut caps, mut exposed) = (Self::default(), Vec::new(), Vec::new());
            for index in first..atoms.len().min(first + GRAIN) {
                if !cancel.is_cancelled() && find_caps(atoms, index, cells, &mut caps) {
                    part.add(atoms[index], index as u32, &caps, &mut exposed);
                }
            }
            part
        };
        let parts: Vec<_> = (0..atoms.len()).into_par_iter().step_by(GRAIN).map(of_part).collect();
        let mut all = Self::default();
        for part in parts {
            all.spheres.extend(part.spheres);
            all.arcs.extend(part.arcs);
        }
        all
    }

    fn add(&mut self, atom: Atom, index: u32, caps: &[Cap], exposed: &mut Vec<[f64; 2]>) {
        let (radius, mut is_exposed) = (atom.radius + PROBE_RADIUS, caps.is_empty());
        for cap in caps {
            // Two spheres share each arc, and the first of them lists it.
            let is_listed = cap.neighbour > index;
            if is_exposed && !is_listed {
                continue;
            }
            let plane = cap.axis.as_dvec3().normalize().any_orthonormal_pair();
            clip_rim(cap, plane, caps, exposed);
            is_exposed |= !exposed.is_empty();
            for &[from, to] in exposed.iter().filter(|_| is_listed) {
                let (from, to) = (true_angle(from), true_angle(to));
                let pieces = ((to - from) / FRAC_PI_2).ceil().max(1.0);
                let half = (to - from) / (2.0 * pieces);
                let in_space = |it: DVec2| (plane.0 * it.x + plane.1 * it.y).as_vec3();
                self.arcs.extend((0..pieces as u32).map(|piece| {
                    let middle = DVec2::from_angle(from + half * f64::from(2 * piece + 1));
                    Arc {
                        centre: atom.at + cap.axis * (radius * cap.cos),
                        radius: radius * cap.sin,
                        middle: in_space(middle),
                        tangent: in_space(middle.perp()),
                        cos: half.cos() as f32,
                        sin: half.sin() as f32,
                    }
                }));
            }
        }
        if is_exposed {
            self.spheres.push(Sphere { centre: atom.at, radius, hidden: caps.to_vec() });
        }
    }
}

/// Lists the caps of an atom's sphere that lie in no other, largest first. Returns false if the
/// whole sphere lies in another.
fn find_caps(atoms: &[Atom], index: usize, cells: &CellList, caps: &mut Vec<Cap>) -> bool {
    let (own, mut is_buried) = (atoms[index], false);
    let radius = own.radius + PROBE_RADIUS;
    caps.clear();
    cells.for_candidates(own.at, own.radius, |&(other, neighbour)| {
        let (offset, other_radius) = (other.at - own.at, other.radius + PROBE_RADIUS);
        let squared = offset.length_squared();
        if squared >= (radius + other_radius).powi(2) || neighbour as usize == index {
            return;
        }
        let (distance, excess) = (squared.sqrt(), other_radius - radius);
        if distance <= excess.abs() {
            // Of two equal spheres in one place, the first is kept.
            is_buried |= excess > 0.0 || excess == 0.0 && (neighbour as usize) < index;
            return;
        }
        let cos = (squared - excess * (radius + other_radius)) / (2.0 * distance * radius);
        let sin = (1.0 - cos * cos).max(0.0).sqrt();
        caps.push(Cap { axis: offset / distance, cos, sin, neighbour });
    });
    caps.sort_unstable_by(|a, b| a.cos.total_cmp(&b.cos));
    let mut kept = 0;
    for next in 0..caps.len() {
        let cap = caps[next];
        let holds = |it: &Cap| it.axis.dot(cap.axis) >= it.cos * cap.cos + it.sin * cap.sin;
        if !caps[..kept].iter().any(holds) {
            caps[kept] = cap;
            kept += 1;
        }
    }
    caps.truncate(kept);
    !is_buried
}

/// Sets `exposed` to the ranges of [`diamond_angle`] in which a cap's rim lies in no other cap.
fn clip_rim(cap: &Cap, plane: (DVec3, DVec3), caps: &[Cap], exposed: &mut Vec<[f64; 2]>) {
    exposed.clear();
    exposed.push([0.0, 4.0]);
    for other in caps.iter().filter(|other| other.neighbour != cap.neighbour) {
        // The other cap holds the rim's directions whose product with `towards` is above `limit`.
        let axis = other.axis.as_dvec3();
        let towards = DVec2::new(axis.dot(plane.0), axis.dot(plane.1)) * f64::from(cap.sin);
        let limit = f64::from(other.cos) - f64::from(cap.cos) * axis.dot(cap.axis.as_dvec3());
        let squared = towards.length_squared() - limit * limit;
        if squared > 0.0 {
            let across = towards.perp() * squared.sqrt();
            let [from, to] = [-across, across].map(|side| diamond_angle(towards * limit + side));
            if from <= to {
                subtract(exposed, from, to);
            } else {
                subtract(exposed, from, 4.0);
                subtract(exposed, 0.0, to);
            }
        } else if limit < 0.0 {
            exposed.clear();
        }
        if exposed.is_empty() {
            return;
        }
    }
}

fn subtract(ranges: &mut Vec<[f64; 2]>, from: f64, to: f64) {
    let mut split = None;
    ranges.retain_mut(|[start, end]| {
        if *start < from {
            split = split.or((to < *end).then_some([to, *end]));
            *end = end.min(from);
        } else {
            *start = start.max(to);
        }
        start < end
    });
    ranges.extend(split);
}

/// From 0 to 4, rising with a vector's angle, and far quicker to find.
fn diamond_angle(of: DVec2) -> f64 {
    let x = of.x / (of.x.abs() + of.y.abs());
    if of.y >= 0.0 { 1.0 - x } else { 3.0 + x }
}

fn true_angle(diamond: f64) -> f64 {
    let x = (diamond - 2.0).abs() - 1.0;
    let angle = (1.0 - x.abs()).atan2(x);
    if diamond <= 2.0 { angle } else { TAU - angle }
}

/// The atoms with their indices, sorted into cubes as wide as any two spheres that meet.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct CellList {
    /// Those too large for the cells come last.
    sorted: Vec<(Atom, u32)>,
    /// Where each cell's atoms begin, and then the large ones.
    starts: Vec<u32>,
    counts: UVec3,
    side: f32,
}

impl CellList {
    pub fn new(atoms: &[Atom]) -> Self {
        let radii = atoms.iter().map(|atom| atom.radius).filter(|it| *it <= MAX_CELL_RADIUS);
        let side = 2.0 * (radii.fold(0.0, f32::max) + PROBE_RADIUS);
        let highest = atoms.iter().fold(Vec3::ZERO, |highest, atom| highest.max(atom.at));
        let counts = (highest / side).as_uvec3() + 1;
        let cell = |atom: &Atom| {
            let at = (atom.at / side).as_uvec3();
            let cell = at.x + counts.x * (at.y + counts.y * at.z);
            if atom.radius <= MAX_CELL_RADIUS { cell } else { counts.element_product() }
        };
        let mut sorted: Vec<_> = atoms.iter().copied().zip(0..).collect();
        sorted.par_sort_by_cached_key(|(atom, _)| cell(atom));
        let mut starts = vec![0; counts.element_product() as usize + 2];
        atoms.iter().for_each(|atom| starts[cell(atom) as usize + 1] += 1);
        (1..starts.len()).for_each(|k| starts[k] += starts[k - 1]);
        starts.pop();
        Self { sorted, starts, counts, side }
    }

    /// Visits every atom whose sphere may meet that of an atom with this centre and radius.
    pub fn for_candidates(&self, at: Vec3, radius: f32, mut visit: impl FnMut(&(Atom, u32))) {
        let reach = radius + PROBE_RADIUS + self.side / 2.0;
        let low = ((at - reach) / self.side).as_uvec3().min(self.counts - 1);
        let high = ((at + reach) / self.side).as_uvec3().min(self.counts - 1);
        for z in low.z..=high.z {
            for y in low.y..=high.y {
                let row = self.counts.x * (y + self.counts.y * z);
                let [from, to] = [low.x, high.x + 1].map(|x| self.starts[(row + x) as usize]);
                self.sorted[from as usize..to as usize].iter().for_each(&mut visit);
            }
        }
        self.sorted[self.starts[self.starts.len() - 1] as usize..].iter().for_each(visit);
    }
}
