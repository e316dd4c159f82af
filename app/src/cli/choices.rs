//! Flags that take one of a few names.

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A flag whose values are the names in `table`.
pub fn one_of<T: Copy + Send + Sync>(
    table: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(table.iter().map(|(name, _)| *name)).try_map(|chosen| {
        table.iter().find(|(name, _)| *name == chosen).map(|&(_, value)| value).ok_or("unknown")
    })
}
