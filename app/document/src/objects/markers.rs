//! Objects that are only a point: pinned lines and probes.

use glam::DVec3;

use super::kind::{ObjectKind, UnitRatios, stored_in};
use crate::document::Document;
use crate::notation;

macro_rules! marker {
    ($kind:ident, $($list:ident).+, $noun:literal) => {
        pub struct $kind;

        impl ObjectKind for $kind {
            stored_in!($($list).+: DVec3);

            fn noun(_: &DVec3) -> &'static str {
                $noun
            }

            fn position(at: &DVec3) -> DVec3 {
                *at
            }

            fn set_position(at: &mut DVec3, to: DVec3) {
                *at = to;
            }

            fn convert(at: &mut DVec3, ratios: UnitRatios) {
                *at *= ratios.length;
            }

            fn detail(at: &DVec3, _: &Document) -> String {
                notation::point(*at)
            }
        }
    };
}

marker!(Pins, seeding.pinned, "Pinned line");
marker!(Probes, probes, "Probe");
