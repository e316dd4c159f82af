//! Draws a scene file, a charge file or a preset, with its equipotentials.
//!
//! `cargo run -p fluxline-figure --example draw -- dipole dipole.svg`

use anyhow::{Result, bail};
use fluxline_figure::document::import;
use fluxline_figure::export::{self, Options, Size};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [input, output] = &arguments[..] else { bail!("usage: draw INPUT FIGURE") };

    let mut opened = import::open(input)?;
    opened.document.layers.equipotentials = true;
    let warnings = export::save(output, &opened.document, &Options::new(Size::pixels(800, 600)))?;
    for warning in opened.warnings.iter().chain(&warnings) {
        eprintln!("warning: {warning}");
    }
    Ok(())
}
