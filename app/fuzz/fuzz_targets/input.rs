//! Every reader is given the same bytes. None may panic, and what one accepts must save exactly.

#![no_main]

use fluxline::document::Document;
use fluxline::import::{self, Format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    use Format::{Figure, Mol2, Npy, Pqr, Scene, Table, Xyz};
    for format in [Scene, Table, Npy, Pqr, Mol2, Xyz, Figure] {
        if let Ok(opened) = import::read(bytes, format) {
            assert_eq!(Document::from_toml(&opened.document.to_toml()).unwrap(), opened.document);
        }
    }
});
