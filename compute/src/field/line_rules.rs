//! Where a line ends and how far it may step, among shapes, in space charge and beside a null.
//!
//! The f64 tracer and the CPU backend share these rules, in scene coordinates.
//! `kernels/cuda/step.cuh` has the CUDA versions.

use glam::DVec3;
use kernels::trace::*;

use super::scene_field::{Field, distance_ahead};
use crate::lines::End;
use crate::scene::SourceId;

/// A point of a line, with the unit direction in which the line is being traced.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub at: DVec3,
    pub direction: DVec3,
}

/// The surface that a line may reach first.
#[derive(Clone, Copy)]
pub(crate) struct SurfaceAhead {
    pub distance: f64,
    /// The distance, but no less than the tolerance.
    pub clearance: f64,
    pub max_step: f64,
    pub is_reached: bool,
}

/// A line's end on a shape.
#[derive(Clone, Copy)]
pub(crate) struct Landing {
    pub source: SourceId,
    /// The last knot, if it lies beyond the line's head.
    pub last: Option<Head>,
}

/// A line's progress through space charge.
#[derive(Clone, Copy)]
pub(crate) struct OpticalDepth {
    /// What the line may still cross.
    pub left: f64,
    /// The attenuation coefficient at its head.
    pub attenuation: f64,
}

/// What the charge at a point does to a line.
struct Absorption {
    /// How fast the field that lines follow converges, in V/m for each of the scene's lengths.
    sink: f64,
    /// The space charge, shape or solvent that is the cause, and its size.
    end: End,
    size: f64,
}

/// Space charge that is absorbing a line.
pub(crate) struct Absorber {
    pub end: End,
    pub max_step: f64,
    pub ends_line: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct LineRules<'a> {
    pub field: &'a Field,
    /// The scale of the field's frame, in which the kernels' constants are given.
    pub scale: f64,
}

impl LineRules<'_> {
    /// The surface of a shape that fills a volume. Once it is reached, one short step crosses it
    /// whatever its error.
    pub fn interface(self, head: Head) -> Option<SurfaceAhead> {
        let volumes = self.field.charged_shapes().filter(|(_, shape)| shape.is_volume());
        let offsets = volumes.map(|(_, shape)| shape.offset_to_surface(head.at));
        let run =
            |offset| (offset, distance_ahead(offset, head.direction, INTERFACE_GRAZING_COSINE));
        let (offset, ahead) = offsets.map(run).min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.approach(offset.length(), ahead, self.length(SURFACE_TOLERANCE)))
    }

    /// A shape, and the line's end on it if it has arrived.
    pub fn surface(self, head: Head) -> Option<(SurfaceAhead, Option<Landing>)> {
        let nearest = self.field.shape_ahead(head.at, head.direction)?;
        let (offset, distance) = (nearest.offset, nearest.offset.length());
        let cosine = if distance > 0.0 { offset.dot(head.direction) / distance } else { 1.0 };
        let ahead = distance / cosine.max(GRAZING_COSINE.into());
        let surface = self.approach(distance, ahead, self.length(SURFACE_TOLERANCE) / 2.0);
        let landing = (surface.is_reached && cosine > 0.0).then(|| {
            let rest = if cosine > GRAZING_COSINE.into() { head.direction * ahead } else { offset };
            let last = (distance > 0.0).then_some(Head { at: head.at + rest, ..head });
            Landing { source: nearest.source, last }
        });
        Some((surface, landing))
    }

    /// Subtracts the optical depth of a step to `at`, by the trapezoidal rule. So lines end
    /// throughout space charge, in proportion to its density. `magnitude` is that of
    /// [`Field::tracer_field`] there.
    pub fn attenuate(
        self,
        depth: &mut OpticalDepth,
        at: DVec3,
        sign: f64,
        magnitude: f64,
        step: f64,
    ) -> Option<Absorber> {
        let absorbed = self.absorption(at, sign);
        let attenuation = absorbed.as_ref().map_or(0.0, |it| it.sink / magnitude);
        let before = std::mem::replace(&mut depth.attenuation, attenuation);
        depth.left -= (before + attenuation) * (step / 2.0);
        let absorbed = absorbed?;
        // Attenuation grows as the field fades, and a step that ignored that would overshoot.
        let growth = if before > 0.0 { (attenuation - before).max(0.0) / step } else { 0.0 };
        let allowed = depth.left.min(MAX_DEPTH_STEP.into());
        let by_depth = allowed / (attenuation + growth * allowed / (2.0 * attenuation));
        let by_size = absorbed.size * f64::from(SPACE_CHARGE_STEP);
        Some(Absorber {
            end: absorbed.end,
            max_step: by_depth.min(by_size).max(self.length(SURFACE_TOLERANCE)),
            ends_line: depth.left <= MIN_OPTICAL_DEPTH.into(),
        })
    }

    /// The space charge that is absorbing lines at a point. A line that ends at a null there is its.
    pub fn absorber_at(self, at: DVec3, sign: f64) -> Option<End> {
        Some(self.absorption(at, sign)?.end)
    }

    /// That of the space charges and the shapes that fill a volume together.
    fn absorption(self, at: DVec3, sign: f64) -> Option<Absorption> {
        if let Some(grid) = self.field.grid_field() {
            let (sink, size) = (sign * grid.convergence(at), grid.salt_size());
            return (sink > 0.0).then_some(Absorption { sink, end: End::Solvent, size });
        }
        let (mut sink, mut cause) = (0.0, None);
        for (id, shape) in self.field.sources().charged_shapes() {
            let own = -sign * shape.divergence(at);
            sink += own;
            cause = if own > 0.0 { Some((id, shape.size())) } else { cause };
        }
        sink *= self.field.scene().unit_field();
        if let Some(response) = self.field.response() {
            let bodies = response.local();
            for volume in bodies.tree.volumes_at(response.domain.local(at).as_vec3a()) {
                let own = -sign * f64::from(volume.divergence) * bodies.field_unit / self.scale;
                let body = bodies.source(volume.end).map(|id| (id, self.length(volume.size)));
                (sink, cause) = (sink + own, if own > 0.0 { body } else { cause });
            }
        }
        cause.filter(|_| sink > 0.0).map(|(body, size)| Absorption {
            sink,
            end: End::Source(body),
            size,
        })
    }

    fn approach(self, distance: f64, ahead: f64, min_step: f64) -> SurfaceAhead {
        let from_afar = f64::from(MAX_FAR_APPROACH) * ahead.max(self.scale);
        let tolerance = self.length(SURFACE_TOLERANCE);
        SurfaceAhead {
            distance,
            clearance: distance.max(tolerance),
            max_step: (ahead * f64::from(MAX_APPROACH)).min(from_afar).max(min_step),
            is_reached: distance <= tolerance,
        }
    }

    fn length(self, local: f32) -> f64 {
        f64::from(local) * self.scale
    }
}

/// The field at one point of a step.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    /// With the line's sign.
    pub direction: DVec3,
    pub magnitude: f64,
}

/// How the field changed over one step, from which a null ahead is extrapolated.
///
/// Round a null of order n the field varies as rⁿ, so its n-th root is linear and a secant finds the
/// null. The field changes by a factor of e over r / n, so the rate at which that length shrinks
/// gives n. The angle between a line and the way to the null grows as a power of 1 / r: n + 1 in a
/// plane, and more in the fan plane of a null in space. That tells how well the line was aimed.
#[derive(Clone, Copy)]
pub(crate) struct FieldChange {
    /// At the step's start, at its third stage and at its end.
    pub stages: [Stage; 3],
    pub step: f64,
    /// At the step's start and end.
    pub clearances: [f64; 2],
    pub is_two_d: bool,
}

/// A null that a line is near.
pub(crate) struct NullAhead {
    pub order: f64,
    pub max_step: f64,
    /// The way to it, if the line ends there: it has all but arrived, or is starting to turn a corner.
    pub offset: Option<DVec3>,
}

impl FieldChange {
    /// `None` unless the field is about to vanish. A jump or a dip in it looks the same, but for one
    /// step only, so a line ends only if `last_order`, from the step before, agrees.
    pub fn null_ahead(self, last_order: f64) -> Option<NullAhead> {
        let (fall, [before, after]) = (self.fall(1.0), self.clearances);
        let reach = f64::from(NEAR_NULL) * before.min(after);
        if !(fall.dot(self.stages[2].direction) > 0.0 && self.step < reach * fall.length()) {
            return None;
        }
        let growth = (f64::from(NULL_APPROACH) / fall.length()).max(NULL_MIN_GROWTH.into());
        let decays = (self.step < reach).then(|| [0, 1].map(|part| self.decay(part)));
        let (order, power) = decays.map_or((1.0, 2.0), |decays| self.fit(decays));
        let agrees = (order - last_order).abs() <= order * f64::from(NULL_ORDER_TOLERANCE);
        let offset = decays.filter(|_| agrees).and_then(|[(_, early_sine), (_, late_sine)]| {
            self.offset(order, power, late_sine > early_sine)
        });
        Some(NullAhead { order, max_step: self.step * growth, offset })
    }

    /// The `order`-th root of the field at the step's start minus that at its end, over the latter's
    /// magnitude.
    fn fall(self, order: f64) -> DVec3 {
        let [from, _, to] = self.stages;
        let ratio = from.magnitude / to.magnitude;
        if order == 1.0 {
            return from.direction * ratio - to.direction;
        }
        let turned = to.direction.lerp(from.direction, order.recip()).normalize();
        turned * ratio.powf(order.recip()) - to.direction
    }

    /// Over the step's early part (0) or its late part (1), the length in which the field changes by a
    /// factor of e, and the sine of the angle between the line and the way to a null.
    fn decay(self, part: usize) -> (f64, f64) {
        let (from, to) = (self.stages[part], self.stages[part + 1]);
        let turn = from.direction.distance(to.direction);
        let change = (from.magnitude / to.magnitude).ln().hypot(turn);
        (
            self.step * f64::from([STAGE_TIMES[2], 1.0 - STAGE_TIMES[2]][part]) / change,
            turn / change,
        )
    }

    /// The null's order, and the power of the distance by which the line turns from it.
    fn fit(self, [(early, early_sine), (late, late_sine)]: [(f64, f64); 2]) -> (f64, f64) {
        if !(early_sine < NULL_FIT_SINE.into() && late < early) {
            return (1.0, 2.0);
        }
        let closer = self.step / 2.0 * (1.0 - early_sine * late_sine).sqrt();
        let order = (closer / (early - late) - f64::from(NULL_ORDER_BIAS)).round();
        if (2.0..=MAX_NULL_ORDER.into()).contains(&order) {
            return (order, order + 1.0);
        }
        let power = (late_sine / early_sine).ln() / (early / late).ln();
        let is_in_fan = power > 2.0 && early_sine < FAN_FIT_SINE.into() && !self.is_two_d;
        (1.0, if is_in_fan { power.min(MAX_FAN_POWER.into()) } else { 2.0 })
    }

    /// A line that curves into a null is not `turning_away` from it.
    fn offset(self, order: f64, power: f64, turning_away: bool) -> Option<DVec3> {
        let (towards, size) = self.fall(order).normalize_and_length();
        let ahead = towards.project_onto_normalized(self.stages[2].direction);
        let (sine, distance) = (towards.distance(ahead), self.step / size);
        let nearness = distance / (distance + self.clearances[1]);
        let aim = sine.max(NULL_TURN_SINE.into()) * nearness.powf(power);
        let turns_corner =
            turning_away && sine > NULL_MIN_TURN_SINE.into() && aim < NULL_AIM.into();
        (turns_corner || nearness.powf(order) < NULL_ARRIVAL.into())
            .then(|| ahead.lerp(towards, order / (power - 1.0)) * distance)
    }
}
