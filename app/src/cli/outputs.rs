//! Checks the files that a command will write, before it does any work.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ArgMatches;
use document::formats::AnimationFormat;
use document::output::{self, FileIdentity};
use figure::export::frames_in;

use super::exit::BadUsage;

/// The arguments that name a file to write. Every other path that a command is given is an input.
const OUTPUTS: [&str; 2] = ["output", "stats"];

pub fn check(command: &str, arguments: &ArgMatches) -> Result<()> {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for id in arguments.ids().map(clap::Id::as_str) {
        for path in arguments.try_get_many::<PathBuf>(id).into_iter().flatten().flatten() {
            if !OUTPUTS.contains(&id) {
                // Anything else is a preset's name, or is refused when it is opened.
                inputs.extend(path.is_file().then(|| path.clone()));
            } else if command == "animate" && AnimationFormat::of(path)? == AnimationFormat::Frames
            {
                outputs.extend(frames_in(path));
            } else {
                outputs.push(path.clone());
            }
        }
    }
    ensure_distinct(&inputs, &outputs)?;
    output::check_writable(&outputs)
}

/// Refuses an output that would replace an input or another output.
fn ensure_distinct(inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<()> {
    let mut taken: HashMap<_, _> = inputs
        .iter()
        .filter_map(|path| Some((FileIdentity::of(path)?, (path, "an input"))))
        .collect();
    for path in outputs {
        let clash =
            FileIdentity::of(path).and_then(|id| taken.insert(id, (path, "already an output")));
        if let Some((other, role)) = clash {
            let alias =
                if other == path { String::new() } else { format!(" (as {})", other.display()) };
            bail!(BadUsage(format!(
                "{} is {role}{alias}; choose another name to write to",
                path.display()
            )));
        }
    }
    Ok(())
}
