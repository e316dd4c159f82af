//! Builds the empty web page: the program as WebAssembly, inside one HTML file.
//!
//! Usage: `cargo run --manifest-path app/web/Cargo.toml [-- OUT.html]`

mod reorder;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (target_folder, version) = metadata(&root)?;
    let output = env::args_os()
        .nth(1)
        .map_or(target_folder.join("web").join("fluxline.html"), PathBuf::from);

    let built = cargo(&root)
        .args(["rustc", "--locked", "--package", "fluxline", "--lib", "--crate-type", "cdylib"])
        .args(["--profile", "web", "--target", TARGET])
        .status()?;
    ensure!(built.success(), "the build failed. It needs `rustup target add {TARGET}`");
    let (bindings, program) = bind(&target_folder.join(TARGET).join("web/fluxline.wasm"))?;

    let page = page(&[
        ("version", &version),
        ("icon", &STANDARD.encode(include_bytes!("../../../assets/icon.svg"))),
        ("worker", include_str!("../page/worker.js")),
        ("bindings", &bindings),
        ("page", include_str!("../page/page.js")),
        ("program", &STANDARD.encode(gzip(&program)?)),
    ])?;
    output.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&output, &page).with_context(|| format!("cannot write {}", output.display()))?;
    println!("Wrote {} ({:.2} MB)", output.display(), page.len() as f64 / 1e6);
    Ok(())
}

/// Cargo reads `.cargo/config.toml` from the folder that it runs in.
fn cargo(root: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root);
    cargo
}

/// The workspace's target folder, and the program's version.
fn metadata(root: &Path) -> Result<(PathBuf, String)> {
    let output = cargo(root).args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let version =
        packages.find(|it| it["name"] == "fluxline").and_then(|it| it["version"].as_str());
    let found = metadata["target_directory"].as_str().zip(version);
    found
        .map(|(folder, version)| (folder.into(), version.into()))
        .context("Cargo lists no fluxline")
}

/// The JavaScript that calls the program, and the program as that expects it.
fn bind(wasm: &Path) -> Result<(String, Vec<u8>)> {
    let mut output = Bindgen::new().input_path(wasm).no_modules(true)?.generate_output()?;
    Ok((output.js().to_owned(), reorder::by_name(&output.wasm_mut().emit_wasm())?))
}

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

/// The template, with each part in the place of its `{{name}}`.
fn page(parts: &[(&str, &str)]) -> Result<String> {
    let mut page = include_str!("../page/page.html").to_owned();
    for (name, text) in parts {
        let ends_script = ["</script", "<!--"].iter().any(|it| text.to_lowercase().contains(it));
        ensure!(!ends_script, "the page's {name} holds markup that would end its element");
        page = page.replacen(&format!("{{{{{name}}}}}"), text, 1);
    }
    Ok(page)
}
