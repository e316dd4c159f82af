//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// Prints `text` as whole lines. A reader that has left, as `head` does, is no error.
pub fn text(text: &str) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    text(&as_json(value)?)
}

pub fn as_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)?)
}

/// Names beside their values, lined up.
pub fn columns(rows: &[(impl AsRef<str>, impl Display)]) -> String {
    let width = rows.iter().map(|(name, _)| name.as_ref().chars().count()).max().unwrap_or(0);
    rows.iter().map(|(name, value)| format!("{:width$}  {value}\n", name.as_ref())).collect()
}

/// Three numbers in brackets.
pub fn vector(vector: glam::DVec3) -> String {
    format!("({})", vector.to_array().map(|part| document::notation::number(part, 6)).join(", "))
}

pub fn warning(message: impl Display) {
    aside(format_args!("warning: {message}"));
}

pub fn error(error: &anyhow::Error) {
    aside(format_args!("error: {error:#}"));
}

pub fn aside(message: impl Display) {
    // If standard error is gone, there is nowhere left to say so.
    drop(writeln!(io::stderr(), "{message}"));
}
