//! Explains a run: why it was split as it was, and what then happened. The diagnostics panel and
//! `fluxline plan` both show what is worked out here.

pub mod derivation;
pub mod gpu_models;
pub mod perfetto;
pub mod recording;
pub mod transfers;

/// A number of bytes in binary units.
pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).to_string()
}
