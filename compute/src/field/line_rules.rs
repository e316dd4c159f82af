//! Where a line ends and how far it may step, among surfaces, in space charge and beside a null.
//!
//! The f64 tracer and the CPU backend share these rules, in scene coordinates.
//! `kernels/cuda/step.cuh` has the CUDA versions.

use glam::DVec3;
use kernels::trace::*;

use super::scene_field::Field;
use crate::poisson::distance_ahead;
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

/// A line's end on a shape or a conductor.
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

/// Space charge that is absorbing a line.
pub(crate) struct Absorber {
    pub body: SourceId,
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
    /// The surface of a dielectric or a space charge. Once it is reached, one short step crosses it
    /// whatever its error, since the line has a true corner there.
    pub fn interface(self, head: Head) -> Option<SurfaceAhead> {
        let offset = self.field.response()?.interface_ahead(head.at, head.direction)?;
        let ahead = distance_ahead(offset, head.direction, INTERFACE_GRAZING_COSINE);
        Some(self.approach(offset.length(), ahead, self.length(SURFACE_TOLERANCE)))
    }

    /// A shape or a conductor, and the line's end on it if it has arrived.
    pub fn surface(self, head: Head) -> Option<(SurfaceAhead, Option<Landing>)> {
        let nearest = self.field.nearest_surface(head.at, head.direction)?;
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

    /// A step that curves towards a conductor can end inside it. This is the point of the surface
    /// that replaces such an end.
    pub fn out_of_metal(self, source: SourceId, at: DVec3) -> Option<Head> {
        let SourceId::Conductor(index) = source else { return None };
        let offset = self.field.response()?.way_out(index as usize, at)?;
        Some(Head { at: at + offset, direction: -offset.normalize() })
    }

    /// Ends a line that can make no progress on a conductor, if one is close enough.
    pub fn snap_to_conductor(self, head: Head) -> Option<Landing> {
        let nearest = self.field.nearest_surface(head.at, head.direction)?;
        let (source, offset) = (nearest.source, nearest.offset);
        let last = Some(Head { at: head.at + offset, direction: offset.normalize_or(DVec3::X) });
        (source.is_body() && offset.length() < self.length(SNAP_DISTANCE))
            .then_some(Landing { source, last })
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
        let absorbed = self.field.response().and_then(|response| response.absorption(at, sign));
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
            body: absorbed.body,
            max_step: by_depth.min(by_size).max(self.length(SURFACE_TOLERANCE)),
            ends_line: depth.left <= MIN_OPTICAL_DEPTH.into(),
        })
    }

    /// The space charge that is absorbing lines at a point. A line that ends at a null there is its.
    pub fn absorber_at(self, at: DVec3, sign: f64) -> Option<SourceId> {
        Some(self.field.response()?.absorption(at, sign)?.body)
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

/// How the field changed over one step, from which a null ahead is extrapolated.
///
/// Round a null the field is linear. The null then lies `step / |fall|` away along `fall`, and a line
/// that sees it at an angle α from its own direction will miss it by about that distance × √sin α.
#[derive(Clone, Copy)]
pub(crate) struct FieldChange {
    /// The field at the step's start minus that at its end, over the magnitude at its end, and with
    /// the line's sign.
    pub fall: DVec3,
    pub step: f64,
    /// At the step's end, as is the next.
    pub direction: DVec3,
    pub clearance: f64,
}

impl FieldChange {
    /// Whether the field is about to vanish. A jump in it looks the same, but for one step only.
    pub fn is_near_null(self) -> bool {
        let reach = f64::from(NEAR_NULL) * self.clearance;
        self.fall.dot(self.direction) > 0.0 && self.step < reach * self.fall.length()
    }

    /// The offset to the null, if the line ends there: it has all but arrived, or is starting to
    /// turn a corner. Both this step and the one before must be near a null.
    pub fn offset_to_null(self) -> Option<DVec3> {
        let offset = self.fall * (self.step / self.fall.length_squared());
        let distance = offset.length() / self.clearance;
        let sine = self.fall.normalize().cross(self.direction).length();
        let turns_corner =
            sine > NULL_TURN_SINE.into() && distance * sine.sqrt() < NULL_MISS.into();
        let is_linear = self.step < f64::from(NEAR_NULL) * self.clearance;
        (is_linear && (turns_corner || distance < NULL_ARRIVAL.into())).then_some(offset)
    }
}
