//! Solved bodies as the tracer reads them.

use crate::layout::{Ptr, shared};
use crate::trace::Source;

shared! {
    constants {
        /// The kinds of primitive.
        KIND_NONE: u32 = 0;
        KIND_SPHERE: u32 = 1;
        KIND_BOX: u32 = 2;
        KIND_CYLINDER: u32 = 3;
        KIND_PRISM: u32 = 4;
        KIND_HALF_SPACE: u32 = 5;

        /// The zone of a node that is deep in metal.
        NO_ZONE: u32 = u32::MAX;
        /// Between these distances outside the bodies' box, proxy charges replace the table.
        PROXIES_FROM: f32 = 0.8;
        TABLE_UNTIL: f32 = 1.15;
    }

    /// The response at one node, as seen from one zone.
    struct Entry {
        field: [f32; 3],
        /// The fraction of the sources' own field that is to be added.
        weight: f32,
        potential: f32,
        zone: u32,
        /// The node's next entry, or 0.
        next: u32,
    }

    struct Primitive {
        kind: u32,
        half: [f32; 3],
        /// A prism's index among all corners.
        first_corner: u32,
        corners: u32,
    }

    /// The axes of one frame, as seen from another.
    struct Rotation {
        x: [f32; 3],
        y: [f32; 3],
        z: [f32; 3],
    }

    struct PlacedSolid {
        centre: [f32; 3],
        rotation: Rotation,
        outer: Primitive,
        inner: Primitive,
        /// A dielectric's permittivity, or the divergence of the field that a space charge causes.
        coefficient: f32,
    }

    /// Everything is in the grid's frame, except the transform from the tracer's.
    struct Bodies {
        /// Conductors, dielectrics, space charges, cavities, then sides of thin conductors.
        solids: Ptr<PlacedSolid>,
        corners: Ptr<[f32; 2]>,
        /// The table's nodes along x, then y, then z.
        nodes: Ptr<f32>,
        entries: Ptr<Entry>,
        proxies: Ptr<Source>,
        conductors: u32,
        dielectrics: u32,
        space_charges: u32,
        cavities: u32,
        sides: u32,
        /// Zero if there is no table.
        columns: u32,
        rows: u32,
        layers: u32,
        proxy_count: u32,
        is_two_d: u32,
        is_mirrored: u32,
        has_plane: u32,
        /// The grid's origin and axes in the tracer's frame, and the grid's units in one of the
        /// tracer's.
        origin: [f32; 3],
        rotation: Rotation,
        scale: f32,
        /// The tracer's unit of field in one of the grid's.
        field_scale: f32,
        exterior_weight: f32,
        low: [f32; 3],
        high: [f32; 3],
        padding: u32,
    }
}
