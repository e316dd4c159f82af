//! `fluxline probe` at a file's points, at every atom, or along bonds.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use compute::field::{Accuracy, Sample};
use compute::run::RunError;
use document::formats::{FileFormat, SampleFormat};
use document::objects::{Charges, ObjectId};
use document::{Document, field_data, notation};
use rayon::prelude::*;
use serde_json::json;

use super::caller::Caller;
use super::flags::{SceneArgs, open_points};
use super::print;

/// Each takes a term for every other.
const MAX_ATOMS: usize = 500_000;
const OWN_FIELD: &str = "an atom's own field can't be taken out of a given potential";

#[derive(clap::Args)]
#[group(id = "many")]
pub struct Args {
    /// Every point of this table, workbook or .npy file (n×3)
    #[arg(long, value_name = "FILE", requires = "output", conflicts_with_all = ["at", "atoms", "bond"])]
    points: Option<PathBuf>,
    /// Every atom or point charge, leaving out its own field
    #[arg(long, requires = "output", conflicts_with_all = ["at", "bond"])]
    atoms: bool,
    /// The field along the bond from atom I to atom J, counted from 1. Repeat it for more
    #[arg(long, value_name = "I,J", value_parser = bond, conflicts_with = "at")]
    bond: Vec<[usize; 2]>,
    #[arg(help = format!("The file to write for --points or --atoms: {}", SampleFormat::listed()))]
    #[arg(short, long, value_name = "OUT", conflicts_with_all = ["at", "bond", "json"])]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| SampleFormat::of(&path).map(|_| path)))]
    output: Option<PathBuf>,
    /// Sum over every charge at every point, however long that takes
    #[arg(long)]
    exact: bool,
}

pub fn run(args: &Args, scene: &SceneArgs, caller: &mut Caller) -> Result<String> {
    let Some(output) = &args.output else { return along_bonds(&args.bond, scene, caller) };
    let document = scene.open(caller)?;
    let (points, samples) = if let Some(path) = &args.points {
        let points = open_points(path, &document, caller)?;
        let field = scene.solve(&document, caller)?;
        let samples = if args.exact {
            field.sampler(Accuracy::Exact).at_many(&points)
        } else {
            field_data::sample_many(&field, &points)
        };
        (points, samples)
    } else {
        let atoms = document.scene.charges.iter().map(|atom| atom.at).collect();
        (atoms, at_atoms(&document, scene, caller)?)
    };
    field_data::write_samples(output, &points, &samples).map(|()| String::new())
}

/// At each atom or point charge, without its own field.
pub fn at_atoms(
    document: &Document,
    scene: &SceneArgs,
    caller: &mut Caller,
) -> Result<Vec<Option<Sample>>> {
    let count = document.scene.charges.len();
    ensure!(document.scene.potential.is_none(), OWN_FIELD);
    ensure!(count <= MAX_ATOMS, "--atoms takes at most {MAX_ATOMS} atoms");
    let (field, cancel) = (scene.solve(document, caller)?, &caller.cancel);
    let at = |k| (!cancel.is_cancelled()).then(|| field.at_charge(k));
    Ok((0..count).into_par_iter().map(at).collect::<Option<_>>().ok_or(RunError::Cancelled)?)
}

/// The mean of the fields at a bond's two atoms, projected on it.
fn along_bonds(bonds: &[[usize; 2]], scene: &SceneArgs, caller: &mut Caller) -> Result<String> {
    let document = scene.open(caller)?;
    ensure!(document.scene.potential.is_none(), OWN_FIELD);
    let atoms = &document.scene.charges;
    if let Some(index) = bonds.as_flattened().iter().find(|index| **index >= atoms.len()) {
        anyhow::bail!("there is no atom {}: the scene has {}", index + 1, atoms.len());
    }
    let field = scene.solve(&document, caller)?;
    let projection = |[from, to]: [usize; 2]| {
        let at = |index| Some(field.at_charge(index)?.field);
        let direction = document.scene.place(atoms[to].at - atoms[from].at).try_normalize()?;
        Some(at(from)?.midpoint(at(to)?).dot(direction))
    };
    if scene.json {
        let entry = |&bond: &[usize; 2]| json!({"atoms": bond.map(|index| index + 1), "projection": projection(bond)});
        return print::as_json(&bonds.iter().map(entry).collect::<Vec<_>>());
    }
    let row = |&bond: &[usize; 2]| {
        let names = bond.map(|index| ObjectId::of::<Charges>(index).name(&document));
        let reading = projection(bond)
            .map_or("undefined, since two charges coincide".into(), |it| {
                format!("{} MV/cm", notation::signed(it / 1e8, 3))
            });
        (names.join(" to "), reading)
    };
    Ok(print::columns(&bonds.iter().map(row).collect::<Vec<_>>()))
}

/// As indices from 0.
fn bond(text: &str) -> Result<[usize; 2]> {
    let index = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
    let ends = text.split_once(',').and_then(|(from, to)| Some([index(from)?, index(to)?]));
    ends.filter(|[from, to]| from != to).context("a bond is two different atoms, such as 5,6")
}
