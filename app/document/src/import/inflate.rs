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

/// Checks what the parts of a zip file really inflate to, since the sizes that it states may lie.
pub fn check_zip(bytes: &[u8], limit: u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(io::Cursor::new(bytes)).context(DAMAGED_WORKBOOK)?;
    let (mut inflated, mut compressed) = (0, 0u64);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).context(DAMAGED_WORKBOOK)?;
        compressed = compressed.saturating_add(part.compressed_size()).min(bytes.len() as u64);
        check_inflated(part.size().saturating_add(inflated), compressed, limit)?;
        while let step @ 1.. = io::copy(&mut part.by_ref().take(STEP_BYTES), &mut io::sink())
            .context(DAMAGED_WORKBOOK)?
        {
            inflated += step;
            check_inflated(inflated, compressed, limit)?;
        }
    }
    Ok(())
}

pub const DAMAGED_WORKBOOK: &str =
    "it is not a whole workbook: it is damaged, cut short, of another format or has a password";
