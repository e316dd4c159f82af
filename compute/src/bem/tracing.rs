//! How a line approaches, ends on and crosses the bodies' surfaces, in local units. Both tracers on
//! the CPU follow these rules, and `kernels/cuda/surfaces.cuh` is the CUDA version.
//!
//! The field jumps at a surface, so no step may span one. A ray along the line finds the surface,
//! and one step goes most of the way. On metal the rest is a single span that ends along the normal.
//! At any other face it is two *hops*, straight moves that each cost one evaluation: up to a skin's
//! depth from the face, and then as far beyond it.

use glam::Vec3A;
use kernels::bodies::*;
use kernels::trace::{
    END_UNFINISHED, GRAZING_COSINE, MAX_APPROACH, MAX_FAR_APPROACH, MIN_GROWTH, RADIAL_COSINE,
    SURFACE_TOLERANCE,
};

use super::fast::PatchTree;

/// A line's head.
#[derive(Clone, Copy)]
pub(crate) struct Heading {
    pub at: Vec3A,
    pub direction: Vec3A,
}

/// What a line remembers of its way among the surfaces.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passage {
    /// The length over which the field has proved smooth, or zero at a seed.
    stride: f32,
    /// The change of the direction for each unit of length.
    bend: Vec3A,
    /// The next move, unless that is a step.
    hop: Option<Hop>,
    /// The distance from any surface.
    pub clearance: f32,
    /// Where it began to cross faces, and how often it has done so near there.
    first_crossing: Vec3A,
    crossings: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Hop {
    pub offset: Vec3A,
    /// Whether it crosses a face, and doesn't stop short of it.
    pub crosses: bool,
}

/// The way to a line's last knot, its direction there, and the code of what it ends on.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub end: i32,
    pub offset: Vec3A,
    pub direction: Vec3A,
}

/// What the surfaces make of a move that was tried.
pub(crate) struct Verdict {
    pub is_accepted: bool,
    pub next_step: f32,
}

/// A line's head with all that decides its next move.
#[derive(Clone, Copy)]
struct Course {
    at: Vec3A,
    direction: Vec3A,
    bend: Vec3A,
    stride: f32,
    step: f32,
    depth: f32,
    crossings: u32,
}

#[derive(Clone, Copy)]
enum Move {
    /// A step, of at most this length.
    Step(f32),
    /// A hop by this vector, up to a face.
    Approach(Vec3A),
    /// A hop across a face, which takes this much optical depth.
    Cross(Vec3A, f32),
    End(Arrival),
}

/// A patch or the ground plane, as a line sees it.
#[derive(Clone, Copy)]
struct Face {
    offset: Vec3A,
    distance: f32,
    /// It points through the face, away from the line.
    inward: Vec3A,
    is_metal: bool,
    is_seen_from_metal: bool,
    end: i32,
    /// The logarithm of the permittivity beyond it over that before it.
    contrast: f32,
    width: f32,
    skin: f32,
}

impl Passage {
    /// Ends the line, or plans a hop, or keeps `step` short of a surface. `magnitude` is the field's,
    /// in the tree's unit. `depth` is the optical depth that is left, for a line of E. `tolerance` is
    /// the error that a drawn curve may have for each unit of its length.
    pub fn look_ahead(
        &mut self,
        tree: &PatchTree,
        Heading { at, direction }: Heading,
        magnitude: f32,
        (step, depth): (&mut f32, Option<&mut f32>),
        tolerance: f32,
    ) -> Option<Arrival> {
        let (Self { stride, bend, .. }, left) =
            (*self, depth.as_deref().map_or(f32::INFINITY, |it| *it));
        if self.crossings == 0 || at.distance(self.first_crossing) > MAX_CORNER_HOP {
            (self.first_crossing, self.crossings) = (at, 0);
        }
        let (at, crossings) = (at * tree.axes(), self.crossings);
        let course = Course { at, direction, bend, stride, step: *step, depth: left, crossings };
        let next;
        (next, self.clearance) = tree.next_move(&course, tolerance);
        match next {
            Move::Step(longest) => *step = step.min(longest),
            Move::Approach(offset) => self.hop = Some(Hop { offset, crosses: false }),
            Move::Cross(offset, taken) => {
                (self.hop, self.crossings) = (Some(Hop { offset, crosses: true }), crossings + 1);
                depth.into_iter().for_each(|depth| *depth -= taken);
            }
            Move::End(arrival) => return Some(arrival),
        }
        let longest = tree.step_in_space_charge(at, magnitude, *step, self.clearance);
        if longest < *step {
            (*step, self.stride) = (longest, stride.min(longest));
        }
        None
    }

    /// Whether the line is still where it crossed a face. The solve's error can make a null there, beside
    /// a corner, so none is sought.
    pub fn has_just_crossed(&self) -> bool {
        self.crossings > 0
    }

    /// The planned hop, unless a null or space charge has since asked for a shorter step.
    pub fn hop(&mut self, step: f32) -> Option<Hop> {
        self.hop = self.hop.filter(|hop| hop.crosses || hop.offset.length() <= step);
        self.hop
    }

    /// Judges a hop, or refuses a step that goes through a surface. `None` leaves a step to the
    /// integrator, whose own verdict `is_accurate` gives. `tolerance` is that of a step's end.
    pub fn review(
        &mut self,
        tree: &PatchTree,
        [from, to]: [Heading; 2],
        (step, is_accurate): (f32, bool),
        tolerance: f32,
    ) -> Option<Verdict> {
        let resumed = if self.stride > 0.0 { self.stride } else { f32::MAX };
        match self.hop.take() {
            Some(Hop { crosses: true, .. }) => {
                self.bend = Vec3A::ZERO;
                Some(Verdict { is_accepted: true, next_step: resumed })
            }
            Some(Hop { offset, .. }) => {
                // A parabola ends with the mirror image of its first direction in its chord.
                let miss = to.direction.distance(offset * (2.0 / step) - from.direction);
                let is_accepted =
                    miss <= MAX_HOP_MISS.min(HOP_TOLERANCE * tolerance * self.stride / step);
                Some(Verdict {
                    is_accepted,
                    next_step: if is_accepted { resumed } else { SURFACE_APPROACH * step },
                })
            }
            None => {
                let (aim, length) = (to.at - from.at).normalize_and_length();
                if length > 0.7 * self.clearance
                    && let Some(face) = tree.first(ANY_KIND, from.at * tree.axes(), aim, length)
                {
                    let share = (MAX_APPROACH * face.distance / length).max(MIN_GROWTH);
                    return Some(Verdict { is_accepted: false, next_step: share * step });
                }
                if is_accurate {
                    self.stride = step.max(STRIDE_MEMORY * self.stride);
                    self.bend = (to.direction - from.direction) / step;
                }
                None
            }
        }
    }
}

impl PatchTree {
    /// With the line's distance from any surface.
    fn next_move(&self, course: &Course, tolerance: f32) -> (Move, f32) {
        let Course { at, direction, stride, .. } = *course;
        let nearest = self.nearest(0, ANY_KIND, at, true);
        let patch = nearest.map(|it| self.face(it.patch, it.offset, it.normal, it.side(), at));
        let Some(near) = nearer(patch, self.plane(at)) else {
            return (Move::Step(f32::INFINITY), f32::INFINITY);
        };
        let (clearance, toward) = (near.distance.max(near.skin), near.offset.dot(direction));
        if stride == 0.0
            && let Some(end) = self.void_end(at)
        {
            return (Move::End(Arrival { end, offset: Vec3A::ZERO, direction }), clearance);
        }
        if near.distance <= 2.0 * near.skin && (toward > 0.0 || near.distance == 0.0) {
            return (self.reach(course, near), clearance);
        }
        let corner = (CORNER_SKINS * near.skin).max(MIN_CORNER * at.length());
        if !near.is_metal && near.distance < corner && course.step < near.skin {
            return (self.cross(course, direction * (2.0 * corner)), clearance);
        }
        // Step-size control can't detect a distant body, nor at a seed how near an edge is.
        let mut step = course.step;
        if let Some(patch) = patch {
            let cosine = patch.offset.dot(direction) / patch.distance;
            let ahead = patch.distance / cosine.max(GRAZING_COSINE);
            step = step.min((MAX_FAR_APPROACH * ahead.max(1.0)).max(patch.width));
            step = step.min(if stride == 0.0 { ahead.max(patch.width) } else { step });
        }
        let range = (step / SURFACE_APPROACH).max(MAX_SPAN * stride);
        let hit = (range > 0.7 * near.distance).then(|| self.first(ANY_KIND, at, direction, range));
        let head_on = near.distance * near.distance / toward;
        if toward > RADIAL_COSINE * near.distance
            && hit.flatten().is_none_or(|it| it.distance > 2.0 * head_on)
        {
            step = step.min((MAX_APPROACH * head_on).max(near.skin));
        }
        let Some(face) = hit.flatten() else { return (Move::Step(step), clearance) };
        if face.distance <= 2.0 * face.skin {
            return (self.reach(course, face), clearance);
        }
        let span = (face.distance <= MAX_SPAN * stride).then(|| match face.is_metal {
            true => self.land(course, face, tolerance),
            false => self.approach(course, face),
        });
        // A line turns to meet metal squarely, and may be turning towards any other face.
        let cosine = face.inward.dot(direction);
        let turning = face.distance * course.bend.dot(face.inward).max(0.0) / (2.0 * cosine + 1e-9);
        let share = if face.is_metal { cosine } else { (1.0 + turning).recip() }.max(0.5);
        let step = step.min(SURFACE_APPROACH * share * face.distance);
        (span.flatten().unwrap_or(Move::Step(step)), clearance)
    }

    /// In space charge the field changes by its own size within |E| / |∇·E|. That can be a small part of
    /// a thin layer, and the line then turns before a longer step's second stage, unseen by its error test.
    fn step_in_space_charge(&self, at: Vec3A, magnitude: f32, step: f32, clearance: f32) -> f32 {
        let change = MAX_FIELD_CHANGE * magnitude;
        if self.volumes.iter().all(|volume| volume.divergence.abs() * step <= change) {
            return step;
        }
        let divergence: f32 = self.volumes_at(at).map(|volume| volume.divergence).sum();
        step.min((change / divergence.abs()).max(clearance.min(SURFACE_TOLERANCE)))
    }

    /// The end on metal of a line that can make no progress beside it.
    pub fn stalled_on(&self, at: Vec3A) -> Option<Arrival> {
        let face = self
            .nearest_metal(at * self.axes())
            .filter(|it| it.distance < STALL_SKINS * it.skin)?;
        Some(Arrival { end: face.end, offset: face.offset, direction: face.inward })
    }

    /// The code of the nearest conductor and the offset to it, which is zero in its metal.
    pub fn nearest_conductor(&self, at: Vec3A) -> Option<(i32, Vec3A)> {
        let face = self.nearest_metal(at * self.axes())?;
        Some((face.end, if face.is_seen_from_metal { Vec3A::ZERO } else { face.offset }))
    }

    fn nearest_metal(&self, at: Vec3A) -> Option<Face> {
        let nearest = self.nearest(0, METAL, at, false);
        nearer(
            nearest.map(|it| self.face(it.patch, it.offset, it.normal, it.side(), at)),
            self.plane(at),
        )
    }

    /// The end of a line whose seed is in metal or wholly shielded.
    fn void_end(&self, at: Vec3A) -> Option<i32> {
        let nearest = self.nearest(0, METAL | INTERFACE, at, false)?;
        Some(self.patches[nearest.patch].void_ends[nearest.side()])
            .filter(|&end| end != END_UNFINISHED)
    }

    /// Ends on a face that is within two skins, or crosses it. A line that grazes it also moves on
    /// along it, or rounding could send it to and fro for ever.
    fn reach(&self, course: &Course, face: Face) -> Move {
        let Course { direction, stride, .. } = *course;
        if face.is_metal {
            return Move::End(Arrival { end: face.end, offset: face.offset, direction });
        }
        let (through, cosine) =
            (face.offset.dot(face.inward) + face.skin, face.inward.dot(direction));
        let run = (through / cosine.max(1e-6)).min((MAX_GLANCE * stride).max(through));
        self.cross(course, direction * run + face.inward * (through - run * cosine).max(0.0))
    }

    /// Hops through any faces, unless the line ends on one.
    fn cross(&self, course: &Course, hop: Vec3A) -> Move {
        let Course { at, direction, depth, crossings, .. } = *course;
        let (aim, least) = hop.normalize_and_length();
        let growth = (1 << crossings.saturating_sub(USUAL_CROSSINGS).min(16)) as f32;
        let length = (least * growth).min(MAX_CORNER_HOP).max(least);
        let met =
            self.first(METAL, at, aim, length).or_else(|| self.first(INTERFACE, at, aim, length));
        match met {
            Some(met) if met.is_metal || met.contrast >= depth => {
                Move::End(Arrival { end: met.end, offset: met.offset, direction })
            }
            _ => Move::Cross(aim * length, met.map_or(0.0, |met| met.contrast.max(0.0))),
        }
    }

    /// Ends on metal by a parabola, whose chord lies half way between its two directions.
    fn land(&self, course: &Course, face: Face, tolerance: f32) -> Option<Move> {
        let sine = face.inward.distance(course.direction);
        if sine > MAX_LANDING_SINE || sine * face.distance > tolerance * course.stride {
            return None;
        }
        let aim = (course.direction + face.inward).normalize();
        let face = self.first(ANY_KIND, course.at, aim, 1.1 * face.distance)?;
        let arrival = Arrival { end: face.end, offset: face.offset, direction: face.inward };
        (face.is_metal && face.inward.distance(aim) < MAX_LANDING_SINE)
            .then_some(Move::End(arrival))
    }

    fn approach(&self, course: &Course, face: Face) -> Option<Move> {
        let aim = (course.direction + course.bend * (face.distance / 2.0)).normalize();
        let face = self.first(ANY_KIND, course.at, aim, 1.5 * face.distance)?;
        let run = face.distance - face.skin / face.inward.dot(aim);
        (!face.is_metal && run > 0.0).then_some(Move::Approach(aim * run))
    }

    /// The first face that a ray meets within `range`.
    fn first(&self, kinds: u32, at: Vec3A, direction: Vec3A, range: f32) -> Option<Face> {
        let patch = self.cast(kinds, at, direction, range).map(|hit| {
            let side = usize::from(hit.normal.dot(direction) > 0.0);
            self.face(hit.patch, direction * hit.run, hit.normal, side, at)
        });
        let plane = self.plane(at).filter(|_| kinds & METAL != 0).and_then(|plane| {
            let cosine = plane.inward.dot(direction);
            let distance = plane.distance / cosine;
            (cosine > 0.0 && distance <= range).then_some(Face {
                offset: direction * distance,
                distance,
                ..plane
            })
        });
        nearer(patch, plane)
    }

    fn face(&self, patch: usize, offset: Vec3A, normal: Vec3A, side: usize, at: Vec3A) -> Face {
        let (patch, sign) = (&self.patches[patch], if side == 0 { 1.0 } else { -1.0 });
        Face {
            offset,
            distance: offset.length(),
            inward: normal * -sign,
            is_metal: patch.kind == METAL,
            is_seen_from_metal: patch.void_ends[side] == patch.ends[side],
            end: patch.ends[side],
            contrast: patch.contrast * sign,
            width: patch.width,
            skin: patch.skin.max(MIN_SKIN * at.length()),
        }
    }

    fn plane(&self, at: Vec3A) -> Option<Face> {
        let (Mirror { normal, height, end }, skin) =
            (self.mirror, MAX_SKIN.max(MIN_SKIN * at.length()));
        let (inward, distance) = (-Vec3A::from(normal), (at.dot(normal.into()) - height).max(0.0));
        let offset = inward * distance;
        (end != 0).then_some(Face {
            offset,
            distance,
            inward,
            is_metal: true,
            is_seen_from_metal: false,
            end,
            contrast: 0.0,
            width: 0.0,
            skin,
        })
    }
}

fn nearer(one: Option<Face>, other: Option<Face>) -> Option<Face> {
    one.into_iter().chain(other).min_by(|a, b| a.distance.total_cmp(&b.distance))
}
