//! Figures from real traces.

mod animations;
mod bodies;
mod colours;
mod contours;
mod files;
mod molecules;
mod pages;
mod pictures;
mod space;

use std::path::Path;

use compute::run::{Cancel, Runner};
use compute::scene::{Charge, Model, Scene};
use document::Document;
use document::formats::FigureFormat;
use glam::DVec3;

use super::figure::Figure;
use super::{Exporter, Options, Size};
use crate::canvas::{Bitmap, Palette};

fn with_exporter<T>(work: impl FnOnce(&mut Exporter) -> T) -> T {
    work(&mut Exporter::new(&mut Runner::new(), &Cancel::new(), &mut |_| {}))
}

fn preset(name: &str) -> Document {
    Document::from_toml(assets::preset(name).unwrap().toml).unwrap()
}

fn on_axis(charges: &[(f64, f64)]) -> Document {
    let charges = charges.iter().map(|&(x, q)| Charge { at: DVec3::X * x, q });
    Document::new(Scene::new(Model::Slice, charges.collect()))
}

fn sized(width: u32, height: u32) -> Options {
    Options::new(Size::pixels(width, height))
}

fn figure(document: &Document) -> Figure {
    with_exporter(|e| e.figure(document, &document.request(), &sized(800, 600), FigureFormat::Svg))
        .unwrap()
}

fn pixels(document: &Document, options: &Options) -> Bitmap {
    with_exporter(|exporter| exporter.pixels(document, &document.request(), options)).unwrap()
}

/// Returns the warnings.
fn save(document: &Document, path: &Path, options: &Options) -> Vec<String> {
    with_exporter(|exporter| exporter.save(path, document, &document.request(), options)).unwrap()
}

/// How many pixels differ by more than a quarter of the range in some channel.
fn clear_differences(a: &Bitmap, b: &Bitmap) -> usize {
    assert_eq!(a.size(), b.size());
    let pairs = a.pixels.iter().zip(&b.pixels);
    pairs.filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 64)).count()
}
