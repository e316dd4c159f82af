//! What a column's heading means: its role and its unit.

use crate::import::unit_names::{charge_unit, length_unit};

/// Words that add nothing to a column's name, as in "x position" and "charge in nC".
const FILLERS: [&str; 8] =
    ["pos", "position", "coord", "coordinate", "in", "value", "partial", "electric"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    X,
    Y,
    Z,
    Q,
    Label,
}

impl Role {
    pub const NUMBERS: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::Q];

    pub fn name(self) -> &'static str {
        ["x", "y", "z", "q", "label"][self as usize]
    }

    pub fn named(word: &str) -> Option<Self> {
        Some(match word.to_lowercase().as_str() {
            "x" | "xpos" | "posx" => Self::X,
            "y" | "ypos" | "posy" => Self::Y,
            "z" | "zpos" | "posz" => Self::Z,
            "q" | "charge" | "charges" | "λ" | "lambda" => Self::Q,
            "label" | "name" => Self::Label,
            _ => return None,
        })
    }
}

/// A column's role and unit, from a heading such as `x (cm)`, `Charge [µC]`, `x/mm` or `pos_x_m`.
pub fn heading(cell: &str) -> Option<(Role, String)> {
    let (name, bracketed) = cell.split_once(['(', '[', '/', '（']).unwrap_or((cell, ""));
    let mut words = name
        .split(|c: char| c.is_whitespace() || "_-#\",.:;".contains(c))
        .filter(|word| !word.is_empty() && !FILLERS.contains(&word.to_lowercase().as_str()))
        .peekable();
    let role = Role::named(words.next()?)?;
    words.next_if(|word| Role::named(word) == Some(role));
    let bracketed =
        bracketed.trim_matches(|c: char| c.is_whitespace() || "()[]\";,（）".contains(c));
    let unit = match (words.next(), words.next()) {
        (None, _) => bracketed.to_owned(),
        // Any other word makes it another quantity, as in `x_error`.
        (Some(word), None) if length_unit(word).is_some() || charge_unit(word).is_some() => {
            if bracketed.is_empty() {
                word.to_owned()
            } else {
                format!("{word}/{bracketed}")
            }
        }
        _ => return None,
    };
    Some((role, unit))
}
