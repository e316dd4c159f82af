//! What the bodies add to the field, once it is solved.

use std::sync::Arc;

use glam::DVec3;
use kernels::bodies::{GATHERED_FROM, TABLE_UNTIL};

use super::balance::Convergence;
use super::estimate::Estimate;
use super::fit::fitted;
use super::gridded::Gridded;
use super::setting::Setting;
use crate::sample::Sample;

/// Between these distances from a surface, in grid steps, sums take over from local fits.
const SUMMED: (f64, f64) = (6.0, 8.0);

/// The response at a point: the field there is `weight` times the sources' own, plus the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Share {
    pub weight: f64,
    pub field: DVec3,
    pub potential: f64,
}

impl Share {
    pub fn scaled(self, by: f64) -> Self {
        Self { weight: self.weight * by, field: self.field * by, potential: self.potential * by }
    }

    /// Goes smoothly from `near` to `far` as `progress` goes from 0 to 1.
    fn fade(progress: f64, near: impl FnOnce() -> Self, far: impl FnOnce() -> Self) -> Self {
        if progress <= 0.0 {
            return near();
        }
        if progress >= 1.0 || progress.is_nan() {
            return far();
        }
        let share = progress * progress * (3.0 - 2.0 * progress);
        let (a, b) = (near().scaled(1.0 - share), far().scaled(share));
        Self {
            weight: a.weight + b.weight,
            field: a.field + b.field,
            potential: a.potential + b.potential,
        }
    }
}

/// How much work a reading is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Care {
    /// Interpolated, in a fraction of a microsecond: for lines and maps.
    Quick,
    /// Summed over every induced charge: for numbers that people read.
    Exact,
}

/// One conductor's solved state, in volts and the scene's unit of charge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Solved {
    pub potential: f64,
    pub charge: f64,
    /// The positive charge on it, and the size of the negative.
    pub parts: [f64; 2],
}

/// A conductor's potential in volts, and its charge in the scene's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConductorReading {
    pub potential: Estimate,
    pub charge: Estimate,
}

/// The solved response of a scene's bodies to its sources.
#[derive(Debug)]
pub struct Response {
    pub(crate) setting: Arc<Setting>,
    pub(crate) gridded: Option<Gridded>,
    pub(crate) conductors: Vec<Solved>,
    pub(crate) is_isolated: Vec<bool>,
    /// The potential that the grid's zero stands for.
    pub(crate) datum: f64,
    pub(crate) convergence: Convergence,
    /// The memory that the solve was allowed, and what its arrays took at their peak.
    pub(crate) planned_bytes: u64,
    pub(crate) peak_bytes: u64,
    /// The answer on a grid half as fine, which errors are estimated from.
    pub(crate) coarser: Option<Arc<Response>>,
}

impl Response {
    pub fn convergence(&self) -> Convergence {
        self.convergence
    }

    /// The nodes along each axis of the grid, if there is one.
    pub fn grid_size(&self) -> Option<[usize; 3]> {
        self.gridded.as_ref().map(|gridded| gridded.guess.grid.size().0)
    }

    /// Whether this is a first answer on a coarse grid, with no estimate of its error.
    pub fn is_preview(&self) -> bool {
        self.gridded.is_some() && self.coarser.is_none()
    }

    pub(crate) fn coarsest(&self) -> &Self {
        self.coarser.as_deref().unwrap_or(self)
    }

    /// The most charge of one sign on any body.
    pub(crate) fn largest_charge(&self, scene: &crate::scene::Scene) -> f64 {
        let of_clouds = scene.bodies.space_charges.iter().map(|cloud| cloud.charge.abs());
        self.conductors.iter().flat_map(|solved| solved.parts).chain(of_clouds).fold(0.0, f64::max)
    }

    pub(crate) fn has_edges(&self) -> bool {
        self.setting.surfaces().any(|hull| hull.has_edges())
    }

    /// A figure that `of` reads from a response, with its error. `scale` is its natural size.
    pub fn estimate(&self, scale: f64, of: impl Fn(&Self) -> f64) -> Estimate {
        if self.gridded.is_none() {
            return Estimate::exact(of(self));
        }
        Estimate::from_grids(of(self), self.coarser.as_deref().map(&of), scale, self.has_edges())
    }

    /// A ground plane's charge is what the other charges induce on it.
    pub fn conductors(&self) -> Vec<ConductorReading> {
        let reading = |(k, solved): (usize, &Solved)| {
            let (potential, charge) =
                (Estimate::exact(solved.potential), Estimate::exact(solved.charge));
            if self.is_isolated[k] {
                ConductorReading {
                    potential: self.estimate_potential(|on| on.conductors[k].potential),
                    charge,
                }
            } else {
                let scale = solved.parts[0] + solved.parts[1];
                ConductorReading {
                    potential,
                    charge: self.estimate(scale, |on| on.conductors[k].charge),
                }
            }
        };
        self.conductors.iter().enumerate().map(reading).collect()
    }

    /// The largest error that is likely in the charge on any body, as a share of all their charge.
    pub fn looseness(&self) -> f64 {
        let gross = |on: &Self, k: usize| on.conductors[k].parts[0] + on.conductors[k].parts[1];
        let finite =
            || (0..self.conductors.len()).filter(|&k| !self.setting.conductors[k].is_plane());
        let largest = finite().map(|k| gross(self, k)).fold(f64::MIN_POSITIVE, f64::max);
        finite().map(|k| self.estimate(0.0, |on| gross(on, k)).error / largest).fold(0.0, f64::max)
    }

    /// The energy in joules, or in `2d` joules a metre, that dielectrics add to that of point charges
    /// in an endless medium like the one round them: a molecule's solvation energy. It is `None` if
    /// anything else makes a field, or the charges lie in different media.
    pub fn reaction_energy(&self, scene: &crate::scene::Scene) -> Option<Estimate> {
        let setting = &*self.setting;
        let is_alone = scene.shapes.is_empty()
            && scene.background_field == DVec3::ZERO
            && setting.conductors.is_empty()
            && setting.space_charges.is_empty();
        let homes = (0..setting.regions()).filter(|&region| setting.weight(region) > 0.0).count();
        let energy = |on: &Self| {
            let each = scene.charges.iter().map(|charge| {
                charge.q * (on.quick(setting.local(charge.at), true).potential + on.datum)
            });
            each.sum::<f64>() * scene.units.charge.coulombs() / 2.0
        };
        (is_alone && homes == 1).then(|| self.estimate(energy(self).abs(), energy))
    }

    /// The conductor whose metal holds a point in scene coordinates.
    pub fn metal_at(&self, at: DVec3) -> Option<usize> {
        let at = self.setting.local(at);
        self.setting.conductors.iter().position(|hull| hull.contains(at))
    }

    /// The potential of a point that is in metal, or that metal shields wholly.
    fn level_at(&self, at: DVec3) -> Option<f64> {
        let shield = || {
            let walls = Some(&self.gridded.as_ref()?.walls)
                .filter(|walls| walls.iter().any(Option::is_some))?;
            walls[self.setting.region_at(self.setting.local(at))]?.matter.conductor()
        };
        self.metal_at(at).or_else(shield).map(|conductor| self.conductors[conductor].potential)
    }

    /// As [`Self::estimate`] for a potential, which may be near zero among larger ones.
    pub(crate) fn estimate_potential(&self, of: impl Fn(&Self) -> f64) -> Estimate {
        let others = self.gridded.as_ref().map_or(0.0, |gridded| 0.1 * gridded.volts);
        self.estimate((of(self) - self.datum).abs().max(others), of)
    }

    /// The permittivity at a point, relative to the medium's.
    pub fn permittivity_at(&self, at: DVec3) -> f64 {
        self.setting.permittivity(self.setting.region_at(self.setting.local(at)))
    }

    /// The whole field and potential at a point in scene coordinates. `sources` gives those of the
    /// charges, shapes and background alone: it is asked at that point, and at its mirror image in
    /// a ground plane.
    pub(crate) fn total(
        &self,
        at: DVec3,
        care: Care,
        sources: impl Fn(DVec3) -> Option<Sample>,
    ) -> Option<Sample> {
        self.total_of(at, care, || self.setting.with_images(at, sources))
    }

    /// The same, where `bare` gives the sources' part at the point with that of their images.
    pub(crate) fn total_of(
        &self,
        at: DVec3,
        care: Care,
        bare: impl FnOnce() -> Option<Sample>,
    ) -> Option<Sample> {
        if let Some(potential) = self.level_at(at) {
            return Some(Sample { field: DVec3::ZERO, potential });
        }
        let local = self.setting.local(at);
        let share = if care == Care::Exact { self.exact(local) } else { self.quick(local, true) };
        let own = if share.weight == 0.0 { Sample::default() } else { bare()? };
        let field = own.field * share.weight + self.field_in_scene(share.field);
        let is_mirror_plane = self.setting.is_mirrored && at.z == 0.0;
        let potential = own.potential * share.weight + share.potential + self.datum;
        Some(Sample { field: if is_mirror_plane { field.with_z(0.0) } else { field }, potential })
    }

    /// Joins what the sources give at a point to what they give at its mirror image.
    pub(crate) fn with_images(
        &self,
        at: DVec3,
        own: Option<Sample>,
        mirrored: Option<Sample>,
    ) -> Option<Sample> {
        let is_first = std::cell::Cell::new(true);
        self.setting.with_images(at, |_| if is_first.replace(false) { own } else { mirrored })
    }

    /// A local field in V/m along the scene's axes.
    pub(crate) fn field_in_scene(&self, field: DVec3) -> DVec3 {
        self.setting.pose.scene_from_local * field / (self.setting.pose.scale * self.setting.metres)
    }

    pub(crate) fn quick(&self, at: DVec3, with_potential: bool) -> Share {
        let setting = &*self.setting;
        let open = |share: Share| Share { weight: setting.weight(0), ..share };
        let Some(gridded) = &self.gridded else { return open(Share::default()) };
        let beyond = (setting.extent.min - at).max(at - setting.extent.max).max_element();
        Share::fade(
            (beyond - f64::from(GATHERED_FROM)) / f64::from(TABLE_UNTIL - GATHERED_FROM),
            || gridded.table.read(at, setting.zone(setting.region_at(at), at)),
            || open(gridded.gathered.read(setting, at, with_potential)),
        )
    }

    pub(crate) fn exact(&self, at: DVec3) -> Share {
        let (setting, Some(gridded)) = (&*self.setting, &self.gridded) else {
            return self.quick(at, true);
        };
        let in_steps = |hull: &crate::scene::geometry::PlacedSolid, is_filled: bool| {
            let nearest = hull.nearest(at);
            let distance = if is_filled { nearest.distance } else { nearest.distance.abs() };
            distance / gridded.guess.grid.spacing_at(at - nearest.normal * nearest.distance)
        };
        let clearances = setting.surfaces().map(|hull| in_steps(hull, false));
        let clearance = clearances
            .chain(setting.space_charges.iter().map(|hull| in_steps(hull, true)))
            .fold(f64::INFINITY, f64::min);
        let region = setting.region_at(at);
        Share::fade(
            (clearance - SUMMED.0) / (SUMMED.1 - SUMMED.0),
            || fitted(&gridded.guess, setting, at).unwrap_or_else(|| self.quick(at, true)),
            || Share {
                weight: setting.weight(region),
                ..gridded.layers[region].read(setting, at, true)
            },
        )
    }
}
