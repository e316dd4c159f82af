//! Points must be finite, from whichever format they come.

#![no_main]

use fluxline_document::formats::InputFormat::{Npy, Ods, Table, Xlsx};
use fluxline_document::import;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in [Table, Npy, Xlsx, Ods] {
        if let Ok((points, _)) = import::read_points(bytes, format, Default::default()) {
            assert!(points.iter().all(|point| point.is_finite()));
        }
    }
});
