//! `fluxline gauss`

use anyhow::{Context, Result, bail, ensure};
use compute::analysis::{self, Enclosure};
use compute::run::{Event, Seeds};
use document::notation::signed;
use figure::layers::instruments::gauss;
use glam::DVec3;
use serde_json::json;

use super::caller::Caller;
use super::exit::BadUsage;
use super::flags::{self, SceneArgs};
use super::print;
use super::progress::Reporter;

/// Among more charges, lines take far longer than the flux, and are counted only if they are asked for.
const MAX_CHARGES_WITH_LINES: usize = 200_000;

#[derive(clap::Args)]
pub struct Args {
    /// A sphere's centre and radius, or in `2d` a circle's [default: the scene's first surface]
    #[arg(long, value_name = "X,Y,Z,R", allow_hyphen_values = true, value_parser = sphere)]
    sphere: Option<Enclosure>,
    /// A box's centre and sides, or in `2d` a rectangle's
    #[arg(long = "box", value_name = "X,Y,Z,W,H,D", allow_hyphen_values = true, value_parser = cuboid)]
    #[arg(conflicts_with = "sphere")]
    cuboid: Option<Enclosure>,
    /// A cylinder's or a pillbox's centre, radius and length, and its axis if that is not y
    #[arg(long, value_name = "X,Y,Z,R,L[,AX,AY,AZ]", allow_hyphen_values = true, value_parser = cylinder)]
    #[arg(conflicts_with_all = ["sphere", "cuboid"])]
    cylinder: Option<Enclosure>,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let (resources, document) = (args.scene.resources.resources()?, args.scene.open(caller)?);
    anyhow::ensure!(
        !document.scene.is_on_grid(),
        "the flux is found only in a vacuum, and not in water or a given potential; see --medium"
    );
    let saved = document.instruments.surfaces.first().map(|surface| surface.0);
    let missing =
        "the scene has no Gaussian surface; give one with --sphere X,Y,Z,R, --box or --cylinder";
    let enclosure =
        args.sphere.or(args.cuboid).or(args.cylinder).or(saved).ok_or(BadUsage(missing.into()))?;

    let (mut field, mut crossed, reporter) = (None, [0i64; 2], Reporter::new(&caller.messages));
    let mut request = document.request();
    request.resources = resources;
    let is_asked = document.seeding.total.or(document.seeding.per_unit_charge.map(|_| 0)).is_some()
        || request.seeds.are_given();
    let has_lines = is_asked || document.scene.charges.len() <= MAX_CHARGES_WITH_LINES;
    if !has_lines {
        request.seeds = Seeds::given([]);
    }
    caller.runner.run(&request, &caller.cancel, |event| {
        reporter.observe(&event);
        match event {
            Event::Started(started) => field = Some(started.field.clone()),
            Event::Batch(batch) => {
                for crossing in enclosure.crossings(&document.scene, &batch) {
                    crossed[usize::from(crossing.outward)] += 1;
                }
            }
            _ => {}
        }
    })?;
    drop(reporter);
    let (reading, [inward, out]) =
        (analysis::gauss(&*field.context("tracing never started")?, &enclosure), crossed);
    if args.scene.json {
        return print::as_json(&json!({
            "flux": reading.flux,
            "enclosed_charge": reading.enclosed_charge,
            "flux_of_charge": reading.flux_of_charge,
            "crossings": has_lines.then_some(out - inward),
            "lines_out": has_lines.then_some(out),
            "lines_in": has_lines.then_some(inward),
        }));
    }
    let lines =
        ("Net lines out", format!("{} ({out} out, {inward} in)", signed((out - inward) as f64, 9)));
    let rows: Vec<_> = gauss::rows(&document.scene, &reading)
        .into_iter()
        .chain(has_lines.then_some(lines))
        .collect();
    Ok(print::columns(&rows))
}

fn sphere(text: &str) -> Result<Enclosure> {
    checked(match flags::numbers(text)?[..] {
        [x, y, radius] => Enclosure::Sphere { at: DVec3::new(x, y, 0.0), radius },
        [x, y, z, radius] => Enclosure::Sphere { at: DVec3::new(x, y, z), radius },
        _ => bail!("a sphere is X,Y,Z,R or X,Y,R"),
    })
}

fn cuboid(text: &str) -> Result<Enclosure> {
    checked(match flags::numbers(text)?[..] {
        [x, y, width, height] => {
            Enclosure::box_of(DVec3::new(x, y, 0.0), DVec3::new(width, height, 0.0))
        }
        [x, y, z, width, height, depth] => {
            Enclosure::Box { at: DVec3::new(x, y, z), size: DVec3::new(width, height, depth) }
        }
        _ => bail!("a box is X,Y,Z,W,H,D or X,Y,W,H"),
    })
}

fn cylinder(text: &str) -> Result<Enclosure> {
    let numbers = flags::numbers(text)?;
    let axis = match numbers[..] {
        [_, _, _, _, _] => DVec3::Y,
        [_, _, _, _, _, x, y, z] if [x, y, z] != [0.0; 3] => DVec3::new(x, y, z),
        _ => bail!("a cylinder is X,Y,Z,R,L, and then perhaps an axis AX,AY,AZ that is not zero"),
    };
    let (at, radius, length) = (DVec3::from_slice(&numbers), numbers[3], numbers[4]);
    checked(Enclosure::Cylinder { at, axis, radius, length })
}

fn checked(enclosure: Enclosure) -> Result<Enclosure> {
    ensure!(enclosure.is_valid(), "its size must be above zero, and between 1e-150 and 1e150");
    Ok(enclosure)
}
