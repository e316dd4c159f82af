//! What the readers' targets share.

use fluxline_document::Document;
use fluxline_document::formats::InputFormat;
use fluxline_document::import;

/// The reader must not panic, and what it accepts must save exactly.
pub fn check(bytes: &[u8], format: InputFormat) {
    if let Ok(opened) = import::read(bytes, format) {
        assert_eq!(Document::from_toml(&opened.document.to_toml()).unwrap(), opened.document);
    }
}

/// The fuzz target of one format.
#[macro_export]
macro_rules! reader {
    ($format:ident) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $crate::check(bytes, fluxline_document::formats::InputFormat::$format);
        });
    };
}
