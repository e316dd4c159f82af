//! `fluxline probe`

use anyhow::Result;
use compute::field::Accuracy;
use document::estimates::{self, ProbeReading};
use glam::DVec3;
use rayon::prelude::*;
use serde_json::json;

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

pub fn run(args: Args) -> Result<()> {
    if args.at.is_empty() {
        return probe_many::run(&args.many, &args.scene);
    }
    let (document, solved) = args.scene.open_field()?;
    let sampler = solved.sampler(Accuracy::Exact);
    let samples: Vec<_> = args.at.par_iter().map(|&at| sampler.at(at)).collect();
    if args.scene.json {
        let entries = args.at.iter().zip(&samples).map(|(at, sample)| {
            let (field, potential) = sample.map(|sample| (sample.field, sample.potential)).unzip();
            let mut entry = json!({"at": at, "field": field, "potential": potential});
            if let Some(error) = solved.uncertainty(*at) {
                (entry["field_error"], entry["potential_error"]) =
                    (json!(error.field), json!(error.potential));
            }
            entry
        });
        return print::json(&entries.collect::<Vec<_>>());
    }
    let rows = args.at.iter().zip(samples).map(|(&at, sample)| {
        let reading = sample.map_or("undefined, since it lies on a charge".into(), |sample| {
            let ProbeReading { strength, potential, field } =
                ProbeReading::new(&solved, at, sample);
            let (strength, potential) =
                (estimates::si(strength, "V/m"), estimates::si(potential, "V"));
            format!("E = {} V/m   |E| = {strength}   V = {potential}", print::vector(field))
        });
        (format!("{} {}", print::vector(at), document.scene.units.length.symbol()), reading)
    });
    print::text(&print::columns(&rows.collect::<Vec<_>>()))
}
