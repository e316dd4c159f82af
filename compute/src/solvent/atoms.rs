//! A molecule's atoms on the evenly spaced grid that holds them. Lengths are in ångströms from the
//! grid's first node, and charges in e.

use glam::{DVec3, Vec3};
pub(super) use kernels::grid_field::ION_RADIUS;
use rayon::prelude::*;

use super::linear::{Result, SolvationError};
use crate::poisson::Size;
use crate::scene::{ChargeUnit, EPSILON_0, Extent, Lattice, Scene};
use crate::simd::LANES;
use crate::spline::Axis;

/// The metres in an ångström.
pub(super) const ANGSTROM: f64 = 1e-10;
/// The volts in one e/Å.
pub(super) const VOLTS: f64 =
    1.602_176_634e-19 / (4.0 * std::f64::consts::PI * EPSILON_0 * ANGSTROM);

/// A small molecule gets about [`USUAL_NODES`] in its core, within these steps.
const STEPS: [f64; 2] = [0.2, 0.6];
const USUAL_NODES: f64 = 5e5;
/// A core that would have more nodes gets a longer step, up to [`MAX_STEP`].
const MAX_NODES: f64 = 1.5e8;
const MAX_STEP: f64 = 0.9;
/// A preview's step, over the final one.
const PREVIEW_RATIO: f64 = 2.2;

/// Of a water molecule, which rolls over the atoms to give their solvent-excluded surface.
pub const PROBE_RADIUS: f32 = 1.4;

/// A smaller atom is given this radius, so that no charge lies on the surface. Force fields' smaller
/// hydrogens lie deeper than this inside their neighbours.
pub const MIN_RADIUS: f32 = 0.4;

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Atom {
    pub at: Vec3,
    pub radius: f32,
    pub q: f32,
    /// Among the scene's charges.
    pub index: u32,
}

/// The evenly spaced nodes, which cover all that ions can't reach.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Core {
    /// The first node, in scene coordinates.
    pub origin: DVec3,
    /// The ångströms in the scene's unit of length.
    pub scale: f64,
    pub step: f32,
    pub size: Size,
}

impl Core {
    /// The box that ions can't enter, in ångströms from the scene's origin.
    fn excluded_box(scene: &Scene) -> Extent {
        let scale = scene.angstrom().recip();
        let atoms = scene.charges.par_iter().enumerate().with_min_len(1 << 14);
        let boxes = atoms.map(|(index, atom)| {
            let reach =
                (scene.radius(index) * scale).max(MIN_RADIUS.into()) + f64::from(ION_RADIUS);
            Extent { min: atom.at * scale - reach, max: atom.at * scale + reach }
        });
        boxes.reduce(|| Extent::EMPTY, Extent::union)
    }

    /// Round a scene that has atoms.
    pub fn new(scene: &Scene, is_preview: bool) -> Result<Self> {
        let excluded = Self::excluded_box(scene);
        let sides = excluded.max - excluded.min;
        // The margins make a long thin box cost more than its volume.
        let step_for =
            |nodes: f64, margins: f64| ((sides + margins).element_product() / nodes).cbrt();
        let step =
            step_for(USUAL_NODES, 0.0).clamp(STEPS[0], STEPS[1]).max(step_for(MAX_NODES, 30.0));
        if step > MAX_STEP {
            return Err(SolvationError::TooLarge(sides.into()));
        }
        let step = (if is_preview { step * PREVIEW_RATIO } else { step }) as f32;
        // The surface's neighbourhood needs three nodes outside the atoms, and a row fills a vector.
        let spare = (6.0 - 2.0 * ION_RADIUS / step).max(1.0);
        let steps = sides / f64::from(step) + f64::from(spare);
        let steps = steps.ceil().max(DVec3::splat(LANES as f64));
        let scale = scene.angstrom().recip();
        let origin = (excluded.centre() - steps * f64::from(step) / 2.0) / scale;
        Ok(Self {
            origin,
            scale,
            step,
            size: Size(steps.to_array().map(|steps| steps as usize + 1)),
        })
    }

    /// The nodes in scene coordinates.
    pub fn lattice(&self) -> Lattice {
        let steps = DVec3::splat(f64::from(self.step) / self.scale);
        Lattice { origin: self.origin, steps, counts: self.size.0 }
    }

    /// The same, for a spline.
    pub fn axes(&self) -> [Axis; 3] {
        self.size.0.map(|count| Axis::uniform(count, self.lattice().steps.x))
    }

    pub fn local_from_scene(&self, at: DVec3) -> DVec3 {
        (at - self.origin) * self.scale
    }

    pub fn scene_from_local(&self, at: DVec3) -> DVec3 {
        self.origin + at / self.scale
    }

    /// A node's position, in steps.
    pub fn steps_to(&self, node: usize) -> Vec3 {
        self.size.coords(node).map(|index| index as f32).into()
    }

    pub fn layer_len(&self) -> usize {
        self.size.strides()[2]
    }

    /// The items of one layer and of those beside it, from lists for every layer.
    pub fn round_layer<'a, T>(
        &self,
        lists: &'a [Vec<T>],
        layer: usize,
    ) -> impl Iterator<Item = &'a T> + use<'a, T> {
        lists[layer.saturating_sub(1)..self.size.0[2].min(layer + 2)].iter().flatten()
    }

    /// A scene's atoms, in order of z.
    pub(super) fn atoms(&self, scene: &Scene) -> Vec<Atom> {
        let charge_scale = elementary_charges(scene);
        let atoms = scene.charges.par_iter().enumerate().map(|(index, atom)| Atom {
            at: self.local_from_scene(atom.at).as_vec3(),
            radius: ((scene.radius(index) * self.scale) as f32).max(MIN_RADIUS),
            q: (atom.q * charge_scale) as f32,
            index: index as u32,
        });
        let mut atoms: Vec<_> = atoms.collect();
        atoms.par_sort_by(|a, b| a.at.z.total_cmp(&b.at.z));
        atoms
    }
}

/// How many there are in the scene's unit of charge.
pub(super) fn elementary_charges(scene: &Scene) -> f64 {
    scene.units.charge.coulombs() / ChargeUnit::Elementary.coulombs()
}
