//! How much of a device's memory a job may use.

use crate::device::Device;

const MIN_HEADROOM: u64 = 256 << 20;

/// The working memory allowed on each device.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Budget {
    /// What is free now, less headroom for the display. A fixed share of the total would fail on a
    /// busy GPU and waste an idle one.
    #[default]
    Free,
    /// Exactly this much.
    Bytes(u64),
    /// This fraction of the device's memory, between 0 and 1.
    ShareOfTotal(f64),
}

impl Budget {
    /// What it comes to on a device.
    pub fn bytes(self, device: &Device) -> u64 {
        match self {
            Self::Free => device.free_bytes - Self::headroom(device),
            Self::Bytes(bytes) => bytes,
            Self::ShareOfTotal(share) => (device.total_bytes as f64 * share) as u64,
        }
    }

    /// What the default budget leaves: a twentieth of the device and at least 256 MiB, but no more
    /// than half of what is free.
    pub fn headroom(device: &Device) -> u64 {
        (device.total_bytes / 20).max(MIN_HEADROOM).min(device.free_bytes / 2)
    }
}
