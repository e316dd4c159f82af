//! Inflates compressed input, up to the limits on its size.

use std::io::{self, Read};

use anyhow::{Context, Result};
use flate2::bufread::MultiGzDecoder;

use crate::limits::{MAX_FILE_BYTES, check_inflated};

/// The limits are checked after each piece of this size.
const STEP_BYTES: u64 = 4 << 20;

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The contents of a gzip file, which may have several members as `bgzip` and `cat` make.
pub fn gunzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let (mut decoder, mut contents) = (MultiGzDecoder::new(bytes), Vec::new());
    loop {
        let step = decoder.by_ref().take(STEP_BYTES).read_to_end(&mut contents);
        if step.context("the gzip file is damaged or cut short")? == 0 {
            return Ok(contents);
        }
        let consumed = bytes.len() - decoder.get_ref().len();
        check_inflated(contents.len() as u64, consumed as u64, MAX_FILE_BYTES)?;
    }
}

/// Checks the sizes that a zip file states for its parts. The reader lets none exceed its own.
pub fn check_zip(bytes: &[u8], limit: u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(io::Cursor::new(bytes)).context(DAMAGED_WORKBOOK)?;
    let mut inflated = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).context(DAMAGED_WORKBOOK)?;
        inflated = inflated.saturating_add(part.size());
    }
    check_inflated(inflated, bytes.len() as u64, limit)
}

pub const DAMAGED_WORKBOOK: &str =
    "it is not a whole workbook: it is damaged, cut short, of another format or has a password";
