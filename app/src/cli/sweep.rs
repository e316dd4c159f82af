//! The flags that set or change a scene's sweep.

use anyhow::{Result, bail};
use document::Document;
use document::motion::{Reading, Sweep};

use super::exit::BadUsage;
use super::flags::numbers;

/// What is left out is as the scene says.
#[derive(clap::Args)]
#[command(next_help_heading = "Sweep")]
pub struct SweepArgs {
    /// The number to sweep, by its keys in a scene file: charge.1.q, dielectric.2.at.x
    #[arg(long, value_name = "PATH", requires = "range")]
    vary: Option<String>,
    /// Its first and last values, in the scene's units
    #[arg(long, value_name = "FROM,TO", value_parser = range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// What to plot against it: capacitance, energy, flux.N, field.N, force.charge.N and others
    #[arg(long)]
    reading: Option<Reading>,
    /// How many values the reading is taken at [default: 41]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=i64::from(*Sweep::POINTS.end())))]
    points: Option<u32>,
}

impl SweepArgs {
    pub fn is_given(&self) -> bool {
        self.range.is_some() || self.reading.is_some() || self.points.is_some()
    }

    pub fn apply(&self, document: &mut Document) -> Result<()> {
        if !self.is_given() {
            return Ok(());
        }
        let sweep = &mut document.sweep;
        sweep.vary = self.vary.clone().unwrap_or(sweep.vary.clone());
        [sweep.from, sweep.to] = self.range.unwrap_or([sweep.from, sweep.to]);
        (sweep.reading, sweep.points) =
            (self.reading.or(sweep.reading), self.points.unwrap_or(sweep.points));
        let reading = sweep.reading;
        let checked =
            document.check_sweep().and_then(|()| reading.map_or(Ok(()), |it| it.check(document)));
        checked.map_err(|error| BadUsage(format!("{error:#}")).into())
    }
}

fn range(text: &str) -> Result<[f64; 2]> {
    let [from, to] = numbers(text)?[..] else { bail!("give two numbers, such as -1,1") };
    Ok([from, to])
}
