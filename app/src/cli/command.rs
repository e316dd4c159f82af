//! The commands, and which function runs each.

use anyhow::Result;
use clap::Subcommand;
use document::formats::{
    AnimationFormat, FigureFormat, FileFormat, GridFormat, LineFormat, PlotFormat,
};

use super::caller::Caller;
use super::{animate, devices, gauss, grid, info, plan, plot, presets, probe, render, trace};

/// Those that give their report as a value, and so can be run by another program too.
#[derive(Subcommand)]
pub enum Command {
    #[command(about = format!("Write field lines as {}", LineFormat::listed()))]
    Trace(trace::Args),
    #[command(about = format!("Write a figure as {}", FigureFormat::listed()))]
    Render(render::Args),
    #[command(about = format!("Write an animation as {}, or as numbered frames", AnimationFormat::listed()))]
    Animate(animate::Args),
    #[command(about = format!("Plot the field along a ruler, or the charge round a body, as {}", PlotFormat::listed()))]
    Plot(plot::Args),
    /// Print the memory plan without tracing
    Plan(plan::Args),
    /// List devices, and who holds or waits for their memory
    Devices(devices::Args),
    /// List the built-in scenes, or give one as a scene file
    Presets(presets::Args),
    /// Describe a scene
    Info(info::Args),
    /// Give the field and potential at points
    Probe(probe::Args),
    #[command(about = format!("Write the potential on a grid as {}", GridFormat::listed()))]
    Grid(grid::Args),
    /// Give the flux through a closed surface, the charge inside it and the lines that cross it
    Gauss(gauss::Args),
}

impl Command {
    /// Gives the text to print, which may be empty.
    pub fn run(self, caller: &mut Caller) -> Result<String> {
        match self {
            Self::Trace(args) => trace::run(args, caller),
            Self::Render(args) => render::run(args, caller),
            Self::Animate(args) => animate::run(args, caller),
            Self::Plot(args) => plot::run(args, caller),
            Self::Plan(args) => plan::run(args, caller),
            Self::Devices(args) => devices::run(args, caller),
            Self::Presets(args) => presets::run(args),
            Self::Info(args) => info::run(args, caller),
            Self::Probe(args) => probe::run(args, caller),
            Self::Grid(args) => grid::run(args, caller),
            Self::Gauss(args) => gauss::run(args, caller),
        }
    }
}
