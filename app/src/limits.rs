//! The largest inputs that are accepted. Past one, the refusal comes before the work.

pub const MAX_FILE_BYTES: u64 = 2 << 30;
pub const MAX_CHARGES: usize = compute::run::MOST_CHARGES;
/// Keys, values, punctuation and blanks in a scene file: about 300,000 `[[charge]]` entries.
pub const MAX_SCENE_TOKENS: usize = 8_000_000;
pub const MAX_STEPS: usize = 1000;
