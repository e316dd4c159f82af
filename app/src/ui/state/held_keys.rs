//! Which keys are held.

use std::collections::HashSet;

use egui::{Event, Key};

/// egui's own list goes by what a key types. A key that goes down as `+` and comes up as `=`,
/// because Shift was let go first, stays in it for good.
#[derive(Default)]
pub struct HeldKeys(HashSet<Key>);

impl HeldKeys {
    pub fn update(&mut self, events: &[Event]) {
        for event in events {
            match *event {
                Event::Key { key, physical_key, pressed, .. } => {
                    let key = physical_key.unwrap_or(key);
                    _ = if pressed { self.0.insert(key) } else { self.0.remove(&key) };
                }
                Event::WindowFocused(false) => self.0.clear(),
                _ => {}
            }
        }
    }

    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }
}
