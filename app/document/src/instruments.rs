//! The teaching instruments that a scene holds, and their tables in a scene file.

use compute::analysis::{Effort, Enclosure, Particle, Trajectory};
use compute::field::Field;
use compute::scene::{Model, Scene, SourceId};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::notation;
use crate::point::Point;

/// A flight with no set length lasts up to so many of its slowest particle's crossings.
const CROSSINGS: f64 = 8.0;
/// Only so many particles are drawn, and decide how long a flight lasts.
const MAX_FLOWN: usize = 100;

/// Everything that measures a scene without changing its field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruments {
    pub surfaces: Vec<GaussianSurface>,
    pub particles: Vec<TestParticle>,
    pub rulers: Vec<Ruler>,
    pub flight: FlightClock,
    pub follow: Follow,
}

/// One `[[gauss]]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "SurfaceEntry", into = "SurfaceEntry")]
pub struct GaussianSurface(pub Enclosure);

/// One `[[particle]]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "ParticleEntry", into = "ParticleEntry")]
pub struct TestParticle {
    pub particle: Particle,
    /// The launch arrow's length in the scene's unit, for each m/s.
    pub arrow_scale: f64,
}

/// One `[[ruler]]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ruler {
    #[serde(with = "crate::point")]
    pub from: DVec3,
    #[serde(with = "crate::point")]
    pub to: DVec3,
}

/// The time that all particles share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FlightClock {
    /// In seconds. Left out, it is a few times what the particles take to cross the scene.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    /// The fraction of that time that is shown, from 0 to 1.
    pub progress: f64,
}

/// The one charge or shape whose flux the picture follows, by its number from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Follow {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub charge: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<usize>,
}

impl Instruments {
    /// All that readings depend on, unless there is nothing to read.
    pub fn reading_inputs(&self) -> Option<Self> {
        let flight = FlightClock { progress: 1.0, ..self.flight };
        Some(Self { flight, ..self.clone() }).filter(|inputs| *inputs != Self::default())
    }

    /// The first particles' paths, and the flight's length in seconds. Unless that is set, it ends
    /// when nothing is left to see.
    pub fn flights(&self, field: &Field, effort: Effort) -> (Vec<Trajectory>, f64) {
        let particles = || self.particles.iter().take(MAX_FLOWN).map(|test| &test.particle);
        let crossing = particles().filter_map(|it| it.crossing_time(field)).reduce(f64::max);
        let longest = self.flight.duration.or(crossing.map(|seconds| CROSSINGS * seconds));
        let flown: Vec<Particle> = particles().copied().collect();
        let paths = Particle::trajectories(&flown, field, longest.unwrap_or(1.0), effort);
        let in_sight = paths.iter().map(|path| path.time_near_scene(field)).fold(0.0, f64::max);
        (paths, self.flight.duration.unwrap_or(if in_sight > 0.0 { in_sight } else { 1.0 }))
    }

    /// What is wrong with values that no single table can judge.
    pub(crate) fn validation_error(&self, scene: &Scene) -> Option<&'static str> {
        let FlightClock { duration, progress } = self.flight;
        if duration.is_some_and(|seconds| !(seconds > 0.0 && seconds.is_finite())) {
            Some("the flight's `duration` must be a number of seconds above zero")
        } else if !(0.0..=1.0).contains(&progress) {
            Some("the flight's `progress` must lie between 0 and 1")
        } else if self.follow != Follow::of(self.follow.source(scene)) {
            Some("`follow` must name one `charge` or one `shape` of the scene, counting from 1")
        } else {
            None
        }
    }
}

impl Default for FlightClock {
    fn default() -> Self {
        Self { duration: None, progress: 1.0 }
    }
}

impl Follow {
    /// Follows a charge or a shape. A body cannot be followed.
    pub fn of(source: Option<SourceId>) -> Self {
        match source {
            Some(SourceId::Charge(k)) => Self { charge: Some(k as usize + 1), shape: None },
            Some(SourceId::Shape(k)) => Self { charge: None, shape: Some(k as usize + 1) },
            _ => Self::default(),
        }
    }

    /// What is followed, if the scene has it.
    pub fn source(self, scene: &Scene) -> Option<SourceId> {
        let index = |number: Option<usize>| u32::try_from(number?.checked_sub(1)?).ok();
        let named =
            [index(self.charge).map(SourceId::Charge), index(self.shape).map(SourceId::Shape)];
        named.into_iter().flatten().find(|&source| scene.source(source).is_some())
    }

    /// What a number becomes when the objects at the sorted indices `removed` go.
    pub(crate) fn renumbered(number: Option<usize>, removed: &[usize]) -> Option<usize> {
        let before = removed.binary_search(&number?.checked_sub(1)?).err()?;
        Some(number? - before)
    }
}

impl GaussianSurface {
    /// The edges of a box, three great circles of a sphere, or the section and rims of a cylinder;
    /// in `2d` the loop. Each is closed, and the first is the one to show from above.
    pub fn wireframe(&self, model: Model) -> Vec<Vec<DVec3>> {
        let surface = self.0.in_model(model);
        let (centre, half) = (surface.centre(), surface.half_size());
        let [x, y, z] = DVec3::AXES.map(|axis| axis * half);
        let rectangle = |at: DVec3, u: DVec3, v: DVec3| {
            vec![at + u + v, at - u + v, at - u - v, at + u - v, at + u + v]
        };
        match (surface, model == Model::TwoD) {
            (Enclosure::Cylinder { axis, radius, length, .. }, is_loop) => {
                let (along, across) = (axis * length / 2.0, across(axis) * radius);
                if is_loop {
                    return vec![rectangle(centre.with_z(0.0), along, across)];
                }
                let rim = |at: DVec3| ellipse(at, across, axis.cross(across));
                let mut curves = vec![rim(centre + along), rim(centre - along)];
                if axis.z.abs() <= axis.truncate().length() {
                    curves.insert(0, rectangle(centre, along, across));
                }
                curves
            }
            (Enclosure::Sphere { .. }, true) => vec![ellipse(centre.with_z(0.0), x, y)],
            (Enclosure::Box { .. }, true) => vec![rectangle(centre.with_z(0.0), x, y)],
            (Enclosure::Sphere { .. }, false) => {
                [(x, y), (y, z), (z, x)].map(|(u, v)| ellipse(centre, u, v)).to_vec()
            }
            (Enclosure::Box { .. }, false) => [(z, x), (-z, x), (x, z), (-x, z)]
                .map(|(out, u)| rectangle(centre + out, u, y))
                .to_vec(),
        }
    }
}

/// A unit vector square to a cylinder's axis, in the plane of the picture.
pub(crate) fn across(axis: DVec3) -> DVec3 {
    axis.cross(DVec3::Z).normalize_or(DVec3::X)
}

/// The closed polyline of which `u` and `v` are conjugate radii.
pub fn ellipse(centre: DVec3, u: DVec3, v: DVec3) -> Vec<DVec3> {
    const CORNERS: u32 = 120;
    let turn =
        |k: u32| (f64::from(k % CORNERS) / f64::from(CORNERS) * std::f64::consts::TAU).sin_cos();
    (0..=CORNERS).map(turn).map(|(sin, cos)| centre + u * cos + v * sin).collect()
}

impl Ruler {
    /// Its length with the scene's unit, such as "2.5 cm".
    pub fn length_text(&self, scene: &Scene) -> String {
        let length = scene.place(self.to - self.from).length();
        format!("{} {}", notation::number(length, 4), scene.units.length.symbol())
    }
}

impl TestParticle {
    /// The tip of the arrow that shows the launch velocity.
    pub fn arrow_tip(&self) -> DVec3 {
        self.particle.at + self.particle.velocity * self.arrow_scale
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "shape", rename_all = "lowercase", deny_unknown_fields)]
enum SurfaceEntry {
    #[serde(alias = "circle")]
    Sphere { at: Point, radius: f64 },
    #[serde(alias = "rectangle")]
    Box { at: Point, size: Point },
    #[serde(alias = "pillbox")]
    Cylinder { at: Point, axis: Option<Point>, radius: f64, length: f64 },
}

impl TryFrom<SurfaceEntry> for GaussianSurface {
    type Error = &'static str;

    fn try_from(entry: SurfaceEntry) -> Result<Self, Self::Error> {
        let enclosure = match entry {
            SurfaceEntry::Sphere { at: Point(at), radius } => Enclosure::Sphere { at, radius },
            SurfaceEntry::Box { at: Point(at), size: Point(size) } => Enclosure::box_of(at, size),
            SurfaceEntry::Cylinder { at: Point(at), axis, radius, length } => {
                Enclosure::Cylinder { at, axis: axis.map_or(DVec3::Y, |it| it.0), radius, length }
            }
        };
        let surface = enclosure.is_valid().then_some(Self(enclosure));
        surface.ok_or("a Gaussian surface's sizes must be above zero, and its `axis` not zero")
    }
}

impl From<GaussianSurface> for SurfaceEntry {
    fn from(surface: GaussianSurface) -> Self {
        match surface.0 {
            Enclosure::Sphere { at, radius } => Self::Sphere { at: Point(at), radius },
            Enclosure::Box { at, size } => Self::Box { at: Point(at), size: Point(size) },
            Enclosure::Cylinder { at, axis, radius, length } => {
                Self::Cylinder { at: Point(at), axis: Some(Point(axis)), radius, length }
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ParticleEntry {
    q: f64,
    mass: f64,
    #[serde(with = "crate::point")]
    at: DVec3,
    #[serde(default, with = "crate::point")]
    velocity: DVec3,
    arrow_scale: Option<f64>,
}

impl TryFrom<ParticleEntry> for TestParticle {
    type Error = &'static str;

    fn try_from(entry: ParticleEntry) -> Result<Self, Self::Error> {
        let ParticleEntry { q, mass, at, velocity, arrow_scale } = entry;
        let particle = Particle { at, velocity, q, mass };
        let half_a_unit = Some(0.5 / velocity.length()).filter(|scale| scale.is_normal());
        let arrow_scale = arrow_scale.or(half_a_unit).unwrap_or(0.5);
        let is_valid = particle.is_valid() && arrow_scale > 0.0 && arrow_scale.is_finite();
        is_valid
            .then_some(Self { particle, arrow_scale })
            .ok_or("a particle needs a finite `q`, and a `mass` and an `arrow_scale` above zero")
    }
}

impl From<TestParticle> for ParticleEntry {
    fn from(TestParticle { particle, arrow_scale }: TestParticle) -> Self {
        let Particle { at, velocity, q, mass } = particle;
        Self { q, mass, at, velocity, arrow_scale: Some(arrow_scale) }
    }
}

#[cfg(test)]
mod tests {
    use super::SourceId;
    use crate::Document;

    const CHARGES: &str = "charge = [{ q = 1, at = [0, 0] }, { q = -1, at = [1, 0] }]\n";

    #[test]
    fn instruments_survive_a_save() {
        let tables = "gauss = [{ shape = 'box', at = [0, 0], size = [1, 2] }, { shape = 'sphere', at = [1, 0], radius = 0.3 },
                { shape = 'pillbox', at = [0, 1], axis = [1, 1], radius = 1, length = 0.2 }]
            particle = [{ q = 1, mass = 1e-9, at = [0, 1], velocity = [3, 0] }]
            ruler = [{ from = [0, 1], to = [2, 1, 1] }]
            flight = { duration = 2, progress = 0.5 }
            follow = { charge = 2 }";
        let mut document = Document::from_toml(&format!("{CHARGES}{tables}")).unwrap();
        assert_eq!(document.instruments.follow.source(&document.scene), Some(SourceId::Charge(1)));
        assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document);

        for followed in [Some(SourceId::Charge(0)), None] {
            document.remove_charges([0]);
            assert_eq!(document.instruments.follow.source(&document.scene), followed);
        }
    }

    #[test]
    fn impossible_instruments_are_refused_by_name() {
        for (table, cause) in [
            ("gauss = [{ shape = 'sphere', at = [0, 0], radius = 0 }]", "above zero"),
            ("gauss = [{ shape = 'sphere', at = [0, 0], radius = nan }]", "finite"),
            ("gauss = [{ shape = 'sphere', at = [0, 0], size = [1, 1] }]", "size"),
            (
                "gauss = [{ shape = 'cylinder', at = [0, 0], radius = 1, length = -1 }]",
                "above zero",
            ),
            (
                "gauss = [{ shape = 'cylinder', at = [0, 0], axis = [0, 0], radius = 1, length = 1 }]",
                "axis",
            ),
            ("particle = [{ q = 1, mass = 0, at = [0, 0] }]", "mass"),
            ("particle = [{ q = 1, mass = inf, at = [0, 0] }]", "mass"),
            ("flight = { progress = 2 }", "progress"),
            ("flight = { duration = -1 }", "duration"),
            ("follow = { charge = 3 }", "follow"),
            ("follow = { charge = 0 }", "follow"),
        ] {
            let error = Document::from_toml(&format!("{CHARGES}{table}")).unwrap_err().to_string();
            assert!(error.contains(cause), "{table}: {error}");
        }
    }
}
