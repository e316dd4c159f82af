//! A potential on a grid, and the molecule and salt that it belongs to, as the tracer reads them.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        /// Ions stay this many ångströms outside the atoms.
        ION_RADIUS: f32 = 2.0;
        /// A step aims this many of the grid's steps past the surface.
        LANDING_STEPS: f32 = 0.02;
        /// On the surface, the field changes over about this many of the grid's steps.
        CLEARANCE_STEPS: f32 = 4.0;
        /// As a space charge, the salt counts as this many Debye lengths in size.
        SALT_LENGTHS: f32 = 2.0;
    }

    /// Evenly spaced nodes from zero, with a margin on each side in which the steps grow.
    struct SplineAxis {
        core: u32,
        margin: u32,
        step: f32,
        growth: f32,
    }

    /// A tricubic B-spline, with x running fastest.
    struct Spline {
        coefficients: Ptr<f32>,
        x: SplineAxis,
        y: SplineAxis,
        z: SplineAxis,
    }

    /// Lengths are in ångströms from the first evenly spaced node, but for `origin`.
    struct Solvent {
        potential: Spline,
        /// The distance under the molecule's surface.
        depth: Spline,
        /// That node in the tracer's frame, and the ångströms in the tracer's unit of length.
        origin: [f32; 3],
        scale: f32,
        /// The middle of the grid, and half of its sides.
        centre: [f32; 3],
        half: [f32; 3],
        /// The tracer's field where the potential falls by 1 in an ångström.
        field_scale: f32,
        /// The inverse of the Debye length.
        kappa: f32,
        /// For the nonlinear equation, the kT/e in a potential of 1. Otherwise zero.
        thermal: f32,
        padding: u32,
    }
}
