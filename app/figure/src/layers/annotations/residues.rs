//! The names of the residues whose lines are drawn.

use document::{Document, markup};
use glam::{DVec3, Vec2};

use crate::canvas::{DisplayList, Float, Placing};
use crate::layers::context::DrawContext;

/// More names than this would hide the site.
const MAX_LABELS: usize = 12;
/// A name stands this many ångströms from its residue's middle.
const DISTANCE: f64 = 3.0;

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, document: &Document) {
    if document.site().nth(MAX_LABELS).is_some() {
        return;
    }
    for residue in document.site() {
        let Some(atoms) = ctx.scene.charges.get(residue.atoms.clone()) else { continue };
        let middle = atoms.iter().map(|atom| atom.at).sum::<DVec3>() / atoms.len() as f64;
        let Some(seen) = ctx.view.project(middle).filter(|it| ctx.view.contains(it.at, 0.0)) else {
            continue;
        };
        let radius = (DISTANCE * ctx.scene.angstrom() * ctx.view.points_per_length()) as f32;
        let towards = (seen.at - ctx.view.centre()).normalize_or(Vec2::Y);
        list.float(Float::label(
            format!("residue {} name", residue.atoms.start + 1),
            ctx.label(markup::escape(residue.name), seen.at),
            Placing::Beside { radius, towards },
        ));
    }
}
