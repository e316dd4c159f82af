//! A molecule's atoms on the evenly spaced grid that holds them. Lengths are in ångströms from the
//! grid's first node, and charges in e.

use glam::{DVec3, Vec3};
pub(super) use kernels::solvent::ION_RADIUS;
use rayon::prelude::*;

use crate::poisson::Size;
use crate::scene::{ChargeUnit, Extent, LengthUnit, Scene};
use crate::simd::LANES;

/// Of a water molecule, which rolls over the atoms to give their solvent-excluded surface.
pub const PROBE_RADIUS: f32 = 1.4;

/// A smaller atom is given this radius, so that no charge lies on the surface. Force fields' smaller
/// hydrogens lie deeper than this inside their neighbours.
pub const MIN_RADIUS: f32 = 0.4;

#[derive(Clone, Copy)]
pub(super) struct Atom {
    pub at: Vec3,
    pub radius: f32,
    pub q: f32,
}

/// The evenly spaced nodes, which cover all that ions can't reach.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    pub fn excluded_box(scene: &Scene) -> Extent {
        let scale = angstroms(scene);
        let atoms = scene.charges.par_iter().enumerate().with_min_len(1 << 14);
        let boxes = atoms.map(|(index, atom)| {
            let reach =
                (scene.radius(index) * scale).max(MIN_RADIUS.into()) + f64::from(ION_RADIUS);
            Extent { min: atom.at * scale - reach, max: atom.at * scale + reach }
        });
        boxes.reduce(|| Extent::EMPTY, Extent::union)
    }

    pub fn new(scene: &Scene, excluded: Extent, step: f32) -> Self {
        // The surface's neighbourhood needs three nodes outside the atoms, and a row fills a vector.
        let spare = (6.0 - 2.0 * ION_RADIUS / step).max(1.0);
        let steps = (excluded.max - excluded.min) / f64::from(step) + f64::from(spare);
        let steps = steps.ceil().max(DVec3::splat(LANES as f64));
        let scale = angstroms(scene);
        let origin = (excluded.centre() - steps * f64::from(step) / 2.0) / scale;
        Self { origin, scale, step, size: Size(steps.to_array().map(|steps| steps as usize + 1)) }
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

    /// A scene's atoms, in order of z.
    pub(super) fn atoms(&self, scene: &Scene) -> Vec<Atom> {
        let charge_scale = elementary_charges(scene);
        let atoms = scene.charges.par_iter().enumerate().map(|(index, atom)| Atom {
            at: self.local_from_scene(atom.at).as_vec3(),
            radius: ((scene.radius(index) * self.scale) as f32).max(MIN_RADIUS),
            q: (atom.q * charge_scale) as f32,
        });
        let mut atoms: Vec<_> = atoms.collect();
        atoms.par_sort_by(|a, b| a.at.z.total_cmp(&b.at.z));
        atoms
    }
}

fn angstroms(scene: &Scene) -> f64 {
    scene.units.length.metres() / LengthUnit::Angstrom.metres()
}

/// How many there are in the scene's unit of charge.
pub(super) fn elementary_charges(scene: &Scene) -> f64 {
    scene.units.charge.coulombs() / ChargeUnit::Elementary.coulombs()
}
