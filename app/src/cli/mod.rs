//! The command line, with one file for each command.

mod animate;
mod choices;
#[cfg(windows)]
mod console;
mod devices;
mod exit;
mod flags;
mod gauss;
mod grid;
mod info;
mod latency;
mod molecule_flags;
mod outputs;
mod picture;
mod plan;
mod plot;
mod presets;
mod print;
mod probe;
mod probe_many;
mod progress;
mod render;
mod reserve;
#[cfg(unix)]
mod signals;
mod sweep;
mod time_drawing;
mod trace;
mod window;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use document::formats::{
    AnimationFormat, FigureFormat, FileFormat, GridFormat, LineFormat, PlotFormat,
};

/// Electric field lines: drag charges in a window, or trace and draw them from here.
#[derive(Parser)]
#[command(name = "fluxline", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Exit status: 0 done, 2 bad usage, 75 memory not granted in time, 1 any other failure."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Args,
}

#[derive(Subcommand)]
enum Command {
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
    /// Run any command under a memory lease
    Reserve(reserve::Args),
    /// Time a drag through the window's editor and renderer, with no display
    Latency(latency::Args),
    /// Time the renderer alone on a scene's lines, with no display
    TimeDrawing(time_drawing::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    run(&Cli::command().get_matches()).unwrap_or_else(|error| {
        let status = exit::status(&error);
        print::error(&error);
        if status == exit::NOT_GRANTED {
            let hint = "`fluxline devices` shows who holds it, and --wait sets how long to queue";
            print::aside(hint);
        }
        ExitCode::from(status)
    })
}

fn run(arguments: &ArgMatches) -> Result<ExitCode> {
    let cli = Cli::from_arg_matches(arguments).unwrap_or_else(|error| error.exit());
    // `reserve` passes signals on instead.
    #[cfg(unix)]
    if !matches!(cli.command, Some(Command::Reserve(_))) {
        signals::discard_unfinished_files_on_exit()?;
    }
    if let Some((command, arguments)) = arguments.subcommand() {
        outputs::check(command, arguments)?;
    }
    match cli.command {
        #[cfg(windows)]
        None => console::without_own(|| window::run(cli.window)),
        #[cfg(not(windows))]
        None => window::run(cli.window),
        Some(Command::Trace(args)) => trace::run(args),
        Some(Command::Render(args)) => render::run(args),
        Some(Command::Animate(args)) => animate::run(args),
        Some(Command::Plot(args)) => plot::run(args),
        Some(Command::Plan(args)) => plan::run(args),
        Some(Command::Devices(args)) => devices::run(args),
        Some(Command::Presets(args)) => presets::run(args),
        Some(Command::Info(args)) => info::run(args),
        Some(Command::Probe(args)) => probe::run(args),
        Some(Command::Grid(args)) => grid::run(args),
        Some(Command::Gauss(args)) => gauss::run(args),
        Some(Command::Latency(args)) => latency::run(args),
        Some(Command::Reserve(args)) => return reserve::run(args),
        Some(Command::TimeDrawing(args)) => time_drawing::run(args),
        Some(Command::Completions { shell }) => completions(shell),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "fluxline", &mut script);
    print::text(&String::from_utf8(script)?)
}

#[test]
fn the_flags_are_consistent() {
    Cli::command().debug_assert();
}
