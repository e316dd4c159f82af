//! A potential on a grid, and any molecule and salt that it belongs to, as the tracer reads them.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        /// Ions stay this many ångströms outside the atoms.
        ION_RADIUS: f32 = 2.0;
        /// A step aims this many of the grid's steps past the surface.
        LANDING_STEPS: f32 = 0.02;
        /// On the surface, the field changes over about this many of the grid's steps.
        CLEARANCE_STEPS: f32 = 4.0;
        /// Where there is no molecule, a step covers at most this many of the grid's.
        FREE_STEPS: f32 = 16.0;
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
        /// The first evenly spaced node.
        origin: [f32; 3],
        /// What a value of 1 stands for.
        unit: f32,
    }

    /// Lengths and potentials are in the tracer's units.
    struct GridField {
        potential: Spline,
        /// The distance under the molecule's surface, whose unit is the ångström. Its coefficients
        /// are null if there is no molecule.
        depth: Spline,
        /// The middle of the grid, and half of its sides.
        centre: [f32; 3],
        half: [f32; 3],
        /// The inverse of the Debye length.
        kappa: f32,
        /// For the nonlinear equation, the kT/e in a potential of 1. Otherwise zero.
        thermal: f32,
        /// Whether lines end at the grid's faces.
        is_bounded: u32,
        padding: u32,
    }
}
