//! `fluxline plot`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::value_parser;
use compute::scene::SourceId;
use document::Document;
use document::formats::{FileFormat, PlotFormat};
use document::glide::Solver;
use document::instruments::Ruler;
use document::plot::{self, Subject};
use document::view::Theme;
use figure::export::{self, Options, Size};
use glam::DVec3;
use serde_json::json;

use super::caller::Caller;
use super::exit::BadUsage;
use super::flags::{self, SceneArgs};
use super::progress::Reporter;
use super::sweep::SweepArgs;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("The file to write: {}", PlotFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| PlotFormat::of(&path).map(|_| path)))]
    output: PathBuf,
    /// The potential and the field along the scene's Nth ruler [default: its first ruler, or else its first body]
    #[arg(long, value_name = "N", group = "subject", value_parser = value_parser!(u32).range(1..))]
    ruler: Option<u32>,
    /// The same between two points: X1,Y1,X2,Y2 or X1,Y1,Z1,X2,Y2,Z2
    #[arg(long, value_name = "A,B", group = "subject", allow_hyphen_values = true, value_parser = segment)]
    along: Option<Ruler>,
    /// The surface charge round the Nth conductor's outline
    #[arg(long, value_name = "N", group = "subject", value_parser = value_parser!(u32).range(1..))]
    conductor: Option<u32>,
    /// The bound charge round the Nth dielectric's outline
    #[arg(long, value_name = "N", group = "subject", value_parser = value_parser!(u32).range(1..))]
    dielectric: Option<u32>,
    /// The sweep's reading against the swept number. This is the default for a scene that has one
    #[arg(long, group = "subject")]
    sweep: bool,
    /// Width and height, in pixels or with a unit: 80x60mm (px, mm, cm, in, pt)
    #[arg(long, default_value = "1600x1200")]
    size: Size,
    /// Dots per inch [default: 96 for a size in pixels, else 300]
    #[arg(long, value_parser = flags::positive)]
    dpi: Option<f64>,
    /// Make the background transparent
    #[arg(long)]
    transparent: bool,
    /// The colours and weights of everything
    #[arg(long)]
    theme: Option<Theme>,
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    swept: SweepArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let options =
        Options { dpi: args.dpi, transparent: args.transparent, ..Options::new(args.size) };
    options.validate().map_err(|error| BadUsage(error.to_string()))?;
    let mut document = args.scene.open(caller)?;
    document.style.theme = args.theme.unwrap_or(document.style.theme);
    args.swept.apply(&mut document)?;
    let is_named =
        args.along.is_some() || args.ruler.or(args.conductor).or(args.dielectric).is_some();
    let (plot, gaps) = if args.sweep
        || (!is_named && (args.swept.is_given() || document.sweep.reading.is_some()))
    {
        let (runner, resources) = (&mut caller.runner, &args.scene.resources.resources()?);
        let (solver, reporter) = (
            &mut Solver { runner, resources, cancel: &caller.cancel },
            Reporter::new(&caller.messages),
        );
        plot::of_sweep(&document, solver, |fraction| reporter.show("Sweeping", fraction))?
    } else {
        let subject = args.subject(&document).map_err(BadUsage)?;
        (subject.measure(&*args.scene.solve(&document, caller)?)?, None)
    };
    let mut warnings = export::save_plot(&args.output, &plot, &document, &options)?;
    warnings.extend(gaps);
    caller.messages.warn_all(&warnings);
    let report = json!({ "output": args.output.to_string_lossy(), "warnings": warnings });
    args.scene.json_if_asked(&report)
}

impl Args {
    fn subject(&self, document: &Document) -> Result<Subject, String> {
        let conductor = self.conductor.map(|number| SourceId::Conductor(number - 1));
        if let Some(body) = conductor.or(self.dielectric.map(|it| SourceId::Dielectric(it - 1))) {
            let exists = document.scene.bodies.solids().any(|(id, _)| id == body);
            return exists
                .then_some(Subject::Outline(body))
                .ok_or(format!("the scene has no {body}"));
        }
        if let Some(number) = self.ruler {
            let ruler = document.instruments.rulers.get(number as usize - 1).copied();
            return ruler.map(Subject::Ruler).ok_or(format!("the scene has no ruler {number}"));
        }
        let missing = "the scene has no ruler or body to plot; give two points with --along";
        self.along.map(Subject::Ruler).or(Subject::first_in(document)).ok_or(missing.into())
    }
}

fn segment(text: &str) -> Result<Ruler> {
    let [from, to] = match flags::numbers(text)?[..] {
        [a, b, c, d] => [[a, b, 0.0], [c, d, 0.0]],
        [a, b, c, d, e, f] => [[a, b, c], [d, e, f]],
        _ => bail!("two points are X1,Y1,X2,Y2 or X1,Y1,Z1,X2,Y2,Z2"),
    }
    .map(DVec3::from_array);
    anyhow::ensure!(from.distance(to).is_normal(), "the points must be apart, by less than 1e150");
    Ok(Ruler { from, to })
}
