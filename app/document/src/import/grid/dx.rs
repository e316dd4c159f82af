//! OpenDX, as APBS, VMD and GridDataFormats write a scalar on a regular grid.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::PotentialUnit;

use super::parts::{GridFile, lattice, lines_with_rest, values, vector};
use crate::import::text::quoted;
use crate::import::{number, parse_length_unit};

/// The words that may begin the lines after the values.
const TRAILERS: [&str; 5] = ["attribute", "object", "component", "end", "#"];
/// What APBS's other maps are called in their comments.
const OTHER_MAPS: [&str; 7] = [
    "CHARGE DISTRIBUTION",
    "CHARGE DENSITY",
    "NUMBER DENSITY",
    "ENERGY DENSITY",
    "DIELECTRIC MAP",
    "KAPPA MAP",
    "ACCESSIBILITY",
];

pub fn read(text: &str) -> Result<GridFile> {
    let (mut counts, mut origin, mut axes) = (None, None, Vec::new());
    let (mut length, mut temperature) = (None, None);
    for (number, line, rest) in lines_with_rest(text) {
        if line.starts_with('#') {
            ensure!(
                !OTHER_MAPS.iter().any(|name| line.contains(name)),
                "line {number} says that it is no potential: {}",
                quoted(line)
            );
            let after = |words: &str| line.split_once(words)?.1.split_whitespace().next();
            temperature = temperature.or_else(|| number::parse_number(after("in kT/e at ")?).ok());
            length = length.or_else(|| {
                parse_length_unit(after("Lengths are in ")?.trim_end_matches('.')).ok()
            });
            continue;
        }
        let words: Vec<_> = line.split_whitespace().take(32).collect();
        let after =
            |key: &str| words.iter().position(|word| *word == key).map(|at| &words[at + 1..]);
        let in_line = || format!("line {number}");
        match words[..] {
            [] => {}
            ["origin", ..] => origin = Some(vector(&words[1..]).with_context(in_line)?),
            ["delta", ..] if axes.len() < 3 => {
                axes.push(vector(&words[1..]).with_context(in_line)?)
            }
            ["object", ..] if let Some(["counts", sides @ ..]) = after("gridpositions") => {
                let sides =
                    sides.iter().map(|side| side.parse().ok()).collect::<Option<Vec<usize>>>();
                let sides = sides.and_then(|sides| <[usize; 3]>::try_from(sides).ok());
                counts = Some(
                    sides
                        .context("the counts must be three whole numbers")
                        .with_context(in_line)?,
                );
            }
            ["object", ..] if after("array").is_some() => {
                ensure!(after("binary").is_none(), "only a grid that is text can be read");
                ensure!(
                    matches!(after("rank"), None | Some(["0", ..])),
                    "it holds vectors, not a potential"
                );
                ensure!(
                    words.ends_with(&["data", "follows"]),
                    "line {number} must end in \"data follows\""
                );
                let (Some(counts), Some(origin), Ok(axes)) = (counts, origin, axes.try_into())
                else {
                    bail!(
                        "the values must follow a regular grid's counts, origin and three deltas"
                    );
                };
                let lattice = lattice(origin, axes, counts)?;
                let values = values(without_trailers(rest), number + 1, lattice)?;
                let (unit, (atoms, warnings)) = (PotentialUnit::Thermal, Default::default());
                return Ok(GridFile {
                    lattice,
                    length,
                    values,
                    unit,
                    temperature,
                    atoms,
                    warnings,
                });
            }
            ["object" | "attribute", ..] => {}
            _ => bail!("line {number}: {} is no part of an OpenDX header", quoted(line)),
        }
    }
    bail!("the file is cut short: it has no line that ends in \"data follows\"")
}

fn without_trailers(mut text: &str) -> &str {
    loop {
        let (before, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
        if !TRAILERS.iter().any(|word| last.trim_start().starts_with(word)) {
            return text;
        }
        text = before;
    }
}
