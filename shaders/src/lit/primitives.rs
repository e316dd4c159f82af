//! What the renderer draws, in scene coordinates and scene lengths.

use std::sync::Arc;

use glam::DVec3;

use super::mesh::{Mesh, Rgba, mixed};

/// A plus or a minus that faces the viewer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sign {
    pub is_plus: bool,
    pub colour: Rgba,
}

/// One that is wholly transparent shows only its sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ball {
    pub centre: DVec3,
    pub radius: f64,
    pub colour: Rgba,
    pub sign: Option<Sign>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TubeKind {
    /// A lit field line, with a halo that interrupts the lines behind it. Vector files hold it as a
    /// path.
    FieldLine,
    /// An unlit curve, which shows even where it lies in a surface. It too can be a path.
    Stroke,
    /// A lit, opaque rod.
    Solid,
}

/// A polyline of one thickness, with round ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Tube {
    pub points: Vec<(DVec3, Rgba)>,
    pub radius: f64,
    pub kind: TubeKind,
}

/// An arrowhead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    pub base: DVec3,
    pub tip: DVec3,
    pub radius: f64,
    pub colour: Rgba,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Primitives {
    pub meshes: Vec<Arc<Mesh>>,
    pub balls: Vec<Ball>,
    pub tubes: Vec<Tube>,
    pub cones: Vec<Cone>,
}

impl Ball {
    /// Its sign as 1, −1 or 0, and the sign's colour.
    pub(super) fn mark(&self) -> (f32, Rgba) {
        self.sign.map_or((0.0, [0; 4]), |sign| (if sign.is_plus { 1.0 } else { -1.0 }, sign.colour))
    }
}

impl Primitives {
    /// Whether the field lines of a picture with these parts have halos.
    pub(super) fn have_halos(parts: &[&Self]) -> bool {
        /// Among more points than this, halos would leave nothing but crumbs, and take long.
        const MAX_WITH_HALOS: usize = 60_000;
        let tubes = parts.iter().flat_map(|part| &part.tubes);
        let lines = tubes.filter(|tube| tube.kind == TubeKind::FieldLine);
        lines.map(|tube| tube.points.len()).sum::<usize>() <= MAX_WITH_HALOS
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn append(&mut self, other: Self) {
        self.meshes.extend(other.meshes);
        self.balls.extend(other.balls);
        self.tubes.extend(other.tubes);
        self.cones.extend(other.cones);
    }
}

impl Tube {
    /// The parts where `outside`, which is about linear along a segment, is not positive.
    pub fn clipped(&self, outside: &dyn Fn(DVec3) -> f64) -> Vec<Self> {
        let (mut runs, mut last) = (vec![Vec::new()], None::<(DVec3, Rgba, f64)>);
        for &(at, colour) in &self.points {
            let (value, run) = (outside(at), runs.len() - 1);
            let before = last.replace((at, colour, value));
            if let Some((from, shade, old)) = before.filter(|it| (it.2 > 0.0) != (value > 0.0)) {
                let t = old / (old - value);
                runs[run].push((from.lerp(at, t), mixed(shade, colour, t)));
                runs.extend((value > 0.0).then(Vec::new));
            }
            runs[run].extend((value <= 0.0).then_some((at, colour)));
        }
        let runs = runs.into_iter().filter(|run| run.len() > 1);
        runs.map(|points| Self { points, ..*self }).collect()
    }

    /// Its dashes, with these lengths for a dash and a gap.
    pub fn dashed(&self, [dash, gap]: [f64; 2]) -> Vec<Self> {
        /// Far more than a picture could show.
        const MAX_DASHES: usize = 4000;
        let Some(&first) = self.points.first() else { return Vec::new() };
        let (mut runs, mut left) = (vec![vec![first]], dash);
        for &[(from, _), (to, colour)] in self.points.array_windows() {
            let (length, mut done) = (from.distance(to), 0.0);
            while done + left < length && runs.len() < 2 * MAX_DASHES {
                done += left;
                let point = (from.lerp(to, done / length), colour);
                left = if runs.len() % 2 == 1 { gap } else { dash };
                runs.last_mut().into_iter().for_each(|run| run.push(point));
                runs.push(vec![point]);
            }
            left -= length - done;
            runs.last_mut().into_iter().for_each(|run| run.push((to, colour)));
        }
        runs.into_iter().step_by(2).map(|points| Self { points, ..*self }).collect()
    }
}
