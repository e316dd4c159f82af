//! The command line, with one file for each command.

mod animate;
mod devices;
mod flags;
mod info;
mod picture;
mod plan;
mod presets;
mod print;
mod probe;
mod progress;
mod render;
#[cfg(unix)]
mod signals;
mod trace;
mod window;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;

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
    /// Write field lines as .npz, .vtp or .csv
    Trace(trace::Args),
    /// Write a figure as .png, .svg or .pdf
    Render(render::Args),
    /// Write an animation as .gif, animated .png or numbered frames
    Animate(animate::Args),
    /// Print the memory plan without tracing
    Plan(plan::Args),
    /// List devices, and who holds or waits for their memory
    Devices(devices::Args),
    /// List the built-in scenes, or print one as a scene file
    Presets(presets::Args),
    /// Describe a scene
    Info(info::Args),
    /// Give the field and potential at points
    Probe(probe::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Flags that are each valid but make no sense together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BadUsage(String);

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        print::error(&error);
        ExitCode::from(exit_status(&error))
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    #[cfg(unix)]
    signals::discard_unfinished_files_on_exit()?;
    match cli.command {
        None => window::run(cli.window),
        Some(Command::Trace(args)) => trace::run(args),
        Some(Command::Render(args)) => render::run(args),
        Some(Command::Animate(args)) => animate::run(args),
        Some(Command::Plan(args)) => plan::run(args),
        Some(Command::Devices(args)) => devices::run(args),
        Some(Command::Presets(args)) => presets::run(args),
        Some(Command::Info(args)) => info::run(args),
        Some(Command::Probe(args)) => probe::run(args),
        Some(Command::Completions { shell }) => completions(shell),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn exit_status(error: &anyhow::Error) -> u8 {
    if error.is::<BadUsage>() { BAD_USAGE } else { FAILED }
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
