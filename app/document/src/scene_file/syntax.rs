//! What is checked of a scene file before its keys are looked at, and the errors that result.

use compute::scene::SceneError;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::limits::MAX_SCENE_TOKENS;

/// The newest format that this program reads, and the one that it writes.
pub(crate) const VERSION: u64 = 2;

#[derive(Debug, thiserror::Error)]
pub enum SceneFileError {
    #[error("line {line}, column {column}: {problem}\n{excerpt}")]
    At { line: usize, column: usize, problem: String, excerpt: String },
    #[error(
        "this scene is in format version {0}, and this Fluxline reads up to version {VERSION}; \
         open it with a newer Fluxline"
    )]
    Newer(u64),
    #[error(transparent)]
    PastLimit(#[from] anyhow::Error),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Scene(#[from] SceneError),
}

impl SceneFileError {
    /// Points at a byte of `text`.
    fn at(text: &str, byte: usize, problem: &str) -> Self {
        const SHOWN: usize = 60;
        let (before, after) = text.split_at(text.floor_char_boundary(byte));
        let lead = before.rsplit('\n').next().unwrap_or_default();
        let (line, column) = (before.matches('\n').count() + 1, lead.chars().count() + 1);
        let rest = after.lines().next().unwrap_or_default().chars().take(SHOWN);
        let shown = lead.chars().skip((column - 1).saturating_sub(SHOWN)).chain(rest);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let excerpt = format!("    {shown}\n    {:>1$}", '^', column.min(SHOWN + 1));
        Self::At { line, column, problem: problem.trim_end().to_owned(), excerpt }
    }
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, SceneFileError> {
    // The parser keeps every token, at many times the size of its text.
    let tokens = || toml_parser::Source::new(text).lex();
    if text.len() > MAX_SCENE_TOKENS && tokens().nth(MAX_SCENE_TOKENS).is_some() {
        return Err(SceneFileError::PastLimit(anyhow::anyhow!(
            "there are more than the limit of {MAX_SCENE_TOKENS} keys, values and marks; put this \
             many charges in a table or `charge_table`"
        )));
    }
    let located = |error| located(text, &error);
    let table = DeTable::parse(text).map_err(located)?;
    // A newer file's other keys may mean anything, so this one is read first.
    if let Some(version) = table.get_ref().get("version") {
        match version.get_ref().as_integer().and_then(|number| number.as_str().parse().ok()) {
            Some(1..=VERSION) => {}
            Some(newer @ 1..) => return Err(SceneFileError::Newer(newer)),
            _ => {
                let problem = format!("expected a format version, such as {VERSION}");
                return Err(SceneFileError::at(text, version.span().start, &problem));
            }
        }
    }
    if let Some(byte) = table.get_ref().values().find_map(find_non_finite) {
        return Err(SceneFileError::at(text, byte, "expected a finite number"));
    }
    T::deserialize(table.into_deserializer()).map_err(located)
}

fn located(text: &str, error: &toml::de::Error) -> SceneFileError {
    let Some(span) = error.span() else { return SceneFileError::Invalid(error.message().into()) };
    // In a table whose keys depend on its kind, serde blames the table for a misspelt key.
    let key =
        error.message().strip_prefix("unknown field `").and_then(|rest| rest.split('`').next());
    let exact = key.and_then(|key| {
        find_key(&DeValue::Table(DeTable::parse(text).ok()?.into_inner()), key, span.start)
    });
    SceneFileError::at(text, exact.unwrap_or(span.start), error.message())
}

/// Where `key` is first written within `value`, from byte `start` on.
fn find_key(value: &DeValue, key: &str, start: usize) -> Option<usize> {
    let within = |inner: &Spanned<DeValue>| find_key(inner.get_ref(), key, start);
    match value {
        DeValue::Array(values) => values.iter().find_map(within),
        DeValue::Table(table) => {
            let own =
                table.keys().filter(|name| name.get_ref() == key).map(|name| name.span().start);
            own.filter(|&at| at >= start).chain(table.values().filter_map(within)).min()
        }
        _ => None,
    }
}

/// Where a NaN or an infinity lies within `value`. No key has a use for one.
fn find_non_finite(value: &Spanned<DeValue>) -> Option<usize> {
    match value.get_ref() {
        DeValue::Float(number) if !number.as_str().parse().is_ok_and(f64::is_finite) => {
            Some(value.span().start)
        }
        DeValue::Array(values) => values.iter().find_map(find_non_finite),
        DeValue::Table(table) => table.values().find_map(find_non_finite),
        _ => None,
    }
}
