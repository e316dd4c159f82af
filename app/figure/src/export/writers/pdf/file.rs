//! Object numbering and stream compression.

use std::io::Write;

use flate2::write::ZlibEncoder;
use pdf_writer::{Pdf, Ref};

/// A file being put together.
pub struct File {
    pub pdf: Pdf,
    pub last: Ref,
}

impl File {
    pub fn reserve(&mut self) -> Ref {
        self.last = self.last.next();
        self.last
    }
}

pub fn deflated(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::new(4));
    encoder.write_all(bytes)?;
    encoder.finish()
}
