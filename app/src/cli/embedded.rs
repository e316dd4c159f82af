//! The commands for another program to call, as the Python package does.
//!
//! Flags are parsed and checked as on the command line. The scene is the [`Caller`]'s document, and
//! nothing is printed.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use compute::field::{Field, Sample};
use compute::run::{Event, Request};
use document::Document;

use super::command::Command;
use super::flags::{JobArgs, Overrides, ResourceArgs, SceneArgs};
use super::progress::Reporter;
use super::{outputs, probe_many};
use crate::ui;

pub use super::caller::{Caller, Messages};
pub use super::exit::{BadUsage, NOT_GRANTED, UnknownFlag, status};
pub use super::presets::scene_file;

/// A flag's long name with no dashes before it, and its value unless it is a switch.
pub type Flag = (String, Option<OsString>);

/// Stands where a command line names a file that the [`Caller`] holds in memory.
pub const IN_MEMORY: &str = "-";

/// Opens a file or a preset, with the flags that change a scene.
pub fn open(input: &Path, flags: &[Flag], caller: &Caller) -> Result<Document> {
    let opened = parse::<Overrides>(flags)?.open(input)?;
    caller.messages.warn_all(&opened.warnings);
    Ok(opened.document)
}

/// Runs the command with this name, and gives its report as JSON.
pub fn run(name: &str, flags: &[Flag], caller: &mut Caller) -> Result<String> {
    let all = Command::augment_subcommands(clap::Command::new("fluxline"));
    let own = all.find_subcommand(name).with_context(|| format!("there is no command {name}"))?;
    let words = [name.into(), "--json".into()].into_iter().chain(words(own, flags)?);
    let arguments = matches(all, words)?;
    if let Some((name, arguments)) = arguments.subcommand() {
        outputs::check(name, arguments)?;
    }
    Command::from_arg_matches(&arguments)?.run(caller)
}

/// Solves the scene, with the flags for devices and memory.
pub fn solve(flags: &[Flag], caller: &mut Caller) -> Result<Arc<Field>> {
    parse::<ResourceArgs>(flags)?;
    Ok(parse::<SceneArgs>(flags)?.open_field(caller)?.1)
}

/// What `probe --atoms` writes.
pub fn at_atoms(flags: &[Flag], caller: &mut Caller) -> Result<Vec<Option<Sample>>> {
    let args = parse::<SceneArgs>(flags)?;
    probe_many::at_atoms(&args.open(caller)?, &args, caller)
}

/// The scene and the job that `trace` would have with these flags.
pub fn job(flags: &[Flag], caller: &Caller) -> Result<(Document, Request)> {
    parse::<JobArgs>(flags)?.open(caller)
}

/// Turns a run's events into the warnings that `trace` gives.
pub fn observer(messages: &Messages) -> impl Fn(&Event) + use<> {
    let reporter = Reporter::new(messages);
    move |event| reporter.observe(event)
}

/// Runs the window until it is closed. A process can do so once, on its main thread.
pub fn window(document: Document) -> Result<()> {
    ui::open(document, None, Vec::new(), Default::default())
}

fn parse<T: Args>(flags: &[Flag]) -> Result<T> {
    let command = T::augment_args(clap::Command::new("fluxline"));
    let words = words(&command, flags)?;
    Ok(T::from_arg_matches(&matches(command, words)?)?)
}

/// Each value is joined to its flag, so that none can be read as another flag.
fn words(command: &clap::Command, flags: &[Flag]) -> Result<Vec<OsString>> {
    let word = |(name, value): &Flag| {
        let is_named = |flag: &&clap::Arg| {
            let aliases = flag.get_all_aliases().unwrap_or_default();
            flag.get_long() == Some(name) || aliases.contains(&name.as_str())
        };
        let keyword = name.replace('-', "_");
        let Some(flag) = command.get_arguments().find(is_named).filter(|_| name != "json") else {
            bail!(UnknownFlag(keyword));
        };
        let wanted = if value.is_some() { "is either true or false" } else { "needs a value" };
        let is_right = flag.get_action().takes_values() == value.is_some();
        ensure!(is_right, BadUsage(format!("`{keyword}` {wanted}")));
        let mut word = OsString::from(format!("--{name}"));
        word.extend(value.iter().flat_map(|value| ["=".as_ref(), value.as_os_str()]));
        Ok(word)
    };
    let input = command.get_arguments().find(|flag| flag.get_id() == "input");
    input.map(|_| Ok(IN_MEMORY.into())).into_iter().chain(flags.iter().map(word)).collect()
}

fn matches(
    command: clap::Command,
    words: impl IntoIterator<Item = OsString>,
) -> Result<ArgMatches> {
    command.no_binary_name(true).try_get_matches_from(words).map_err(|error| {
        // What follows the first paragraph is advice for a terminal.
        let text = error.to_string();
        let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        BadUsage(problem.lines().map(str::trim).collect::<Vec<_>>().join(" ")).into()
    })
}
