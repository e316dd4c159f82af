//! The facts that `fluxline info` prints.

use serde_json::{Map, Value};

/// The same facts for a program and for a reader.
#[derive(Default)]
pub struct Report {
    pub json: Map<String, Value>,
    pub rows: Vec<(String, String)>,
}

impl Report {
    pub fn add(&mut self, key: &str, value: Value, text: impl Into<String>) {
        self.json.insert(key.into(), value);
        self.add_text(&(key[..1].to_uppercase() + &key[1..].replace('_', " ")), &text.into());
    }

    /// A fact of several lines is named on its first, and one of none is left out.
    pub fn add_text(&mut self, name: &str, text: &str) {
        let names = [name.to_owned()].into_iter().chain(std::iter::repeat(String::new()));
        self.rows.extend(names.zip(text.lines().map(str::to_owned)));
    }
}

/// A count, or nothing if it is zero.
pub fn unless_zero(count: usize) -> String {
    if count > 0 { count.to_string() } else { String::new() }
}
