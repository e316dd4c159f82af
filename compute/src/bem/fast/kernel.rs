//! Coulomb's law for sixteen quadrature nodes at a time.

use fearless_simd::prelude::*;
use glam::Vec3A;
use kernels::trace::SOFTENING;

use crate::simd::{Floats, LANES, Vectors, ln, rsqrt_cubed, splat};

/// Sixteen nodes, as x, y, z and charge.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [[f32; LANES]; 4]);

/// The field and the potential of some patches, in their own units.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LocalSample {
    pub field: Vec3A,
    pub potential: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Law {
    pub is_two_d: bool,
    pub with_potential: bool,
}

/// A partial sum in each lane.
#[derive(Clone, Copy)]
pub(super) struct Sums<S: Simd> {
    pub field: Vectors<S>,
    pub potential: Floats<S>,
}

/// Adds the lanes in one order, whatever the width of the CPU's vectors.
#[inline(always)]
pub(super) fn sum_of<S: Simd>(lanes: Floats<S>) -> f32 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let four = low + high;
    (four[0] + four[2]) + (four[1] + four[3])
}

impl Block {
    #[inline(always)]
    pub(super) fn new<S: Simd>(vectors: Vectors<S>, scalars: Floats<S>) -> Self {
        Self([vectors.x.to_array(), vectors.y.to_array(), vectors.z.to_array(), scalars.to_array()])
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> (Vectors<S>, Floats<S>) {
        let [x, y, z, scalars] = &self.0;
        (Vectors::load(simd, [x, y, z]), Floats::load_array_ref(simd, scalars))
    }
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { field: Vectors::zero(simd), potential: splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn total(self) -> LocalSample {
        let Vectors { x, y, z } = self.field;
        let field = Vec3A::new(sum_of(x), sum_of(y), sum_of(z));
        LocalSample { field, potential: sum_of(self.potential) }
    }

    /// `offset` leads from the target to each charge.
    #[inline(always)]
    pub fn add_charges(&mut self, law: Law, offset: Vectors<S>, charge: Floats<S>) {
        let squared = offset.dot_plus(offset, SOFTENING);
        let strength = if law.is_two_d { charge / squared } else { charge * rsqrt_cubed(squared) };
        self.field = offset.mul_add(-strength, self.field);
        if law.with_potential && law.is_two_d {
            self.potential = ln(squared).mul_add(charge * -0.5, self.potential);
        } else if law.with_potential {
            self.potential = strength.mul_add(squared, self.potential);
        }
    }

    /// The same for the surface of space charge, by the divergence theorem. `area` is each node's
    /// outward area times the density.
    #[inline(always)]
    pub fn add_areas(&mut self, law: Law, offset: Vectors<S>, area: Vectors<S>) {
        let squared = offset.dot_plus(offset, SOFTENING);
        let green = if law.is_two_d { ln(squared) * -0.5 } else { squared.sqrt().recip() };
        self.field = area.mul_add(green, self.field);
        if law.with_potential {
            let mean = green.mul_add(0.5, if law.is_two_d { 0.25 } else { 0.0 });
            self.potential = area.dot(offset).mul_add(mean, self.potential);
        }
    }

    /// Adds a fixed rule, for a target at `at` from its patch's centre.
    #[inline(always)]
    pub fn add_blocks(&mut self, law: Law, is_volume: bool, blocks: &[Block], at: Vec3A) {
        let simd = self.potential.simd;
        let at = Vectors::splat(simd, at.into());
        if is_volume {
            for [nodes, areas] in blocks.as_chunks().0 {
                self.add_areas(law, nodes.load(simd).0 - at, areas.load(simd).0);
            }
        } else {
            for block in blocks {
                let (nodes, charges) = block.load(simd);
                self.add_charges(law, nodes - at, charges);
            }
        }
    }
}

#[inline(always)]
pub(super) fn cross<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    let (x, y) = (a.y.mul_sub(b.z, a.z * b.y), a.z.mul_sub(b.x, a.x * b.z));
    Vectors { x, y, z: a.x.mul_sub(b.y, a.y * b.x) }
}
