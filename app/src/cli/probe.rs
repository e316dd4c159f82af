//! `fluxline probe`

use anyhow::Result;
use compute::analysis;
use compute::bem::Location;
use compute::field::Accuracy;
use document::estimates::{self, ProbeReading};
use glam::DVec3;
use rayon::prelude::*;
use serde_json::json;

use super::caller::Caller;
use super::flags::{self, SceneArgs};
use super::{print, probe_many};

#[derive(clap::Args)]
pub struct Args {
    /// A point in the scene's own unit of length. Repeat it for more
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = flags::point)]
    #[arg(required_unless_present_any = ["points", "atoms", "bond"])]
    at: Vec<DVec3>,
    #[command(flatten)]
    many: probe_many::Args,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    if args.at.is_empty() {
        return probe_many::run(&args.many, &args.scene, caller);
    }
    let (document, solved) = args.scene.open_field(caller)?;
    let probes = analysis::probe(&solved, &args.at, Accuracy::Exact, DVec3::ZERO);
    if args.scene.json {
        let entries = args.at.par_iter().zip(&probes).map(|(at, probe)| {
            let (field, potential) = probe.sample.map(|it| (it.field, it.potential)).unzip();
            let mut entry = json!({"at": at, "field": field, "potential": potential});
            if let Some(error) = solved.uncertainty(*at) {
                (entry["field_error"], entry["potential_error"]) =
                    (json!(error.field), json!(error.potential));
            }
            match probe.location {
                Location::Outside => {}
                Location::On(k) => entry["on_conductor"] = json!(k + 1),
                Location::Inside(k) => entry["in_conductor"] = json!(k + 1),
            }
            estimates::location_note(probe.location)
                .into_iter()
                .for_each(|it| entry["note"] = json!(it));
            entry
        });
        return print::as_json(&entries.collect::<Vec<_>>());
    }
    let rows = args.at.iter().zip(probes).map(|(&at, probe)| {
        let grid = solved.grid_field().filter(|it| it.is_bounded()).map(|it| it.extent());
        let missing = match grid.is_some_and(|it| at.clamp(it.min, it.max) != at) {
            true => "unknown, since it lies outside the grid",
            false => "undefined, since it lies on a charge",
        };
        let reading = probe.sample.map_or(missing.into(), |sample| {
            let ProbeReading { strength, potential, field } =
                ProbeReading::new(&solved, at, sample);
            let (strength, potential) =
                (estimates::si(strength, "V/m"), estimates::si(potential, "V"));
            let note = estimates::location_note(probe.location).map(|it| format!("   ({it})"));
            let (field, note) = (print::vector(field), note.unwrap_or_default());
            format!("E = {field} V/m   |E| = {strength}   V = {potential}{note}")
        });
        (format!("{} {}", print::vector(at), document.scene.units.length.symbol()), reading)
    });
    Ok(print::columns(&rows.collect::<Vec<_>>()))
}
