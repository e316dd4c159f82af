//! The surface charge round a body's outline.

use anyhow::{Context, Result, ensure};
use compute::analysis::{ChargedFacet, outline_charge};
use compute::field::Field;
use compute::scene::geometry::PlacedSolid;
use compute::scene::{Model, SourceId};
use glam::DVec3;

use super::table::{Column, Graph, Plot};
use crate::notation;

/// The least number of pieces in the whole outline.
const PIECES: f64 = 400.0;
/// An endless surface is followed for so many of the scene's radii each way.
const REACH: f64 = 6.0;

/// Loops follow one another along the x axis, each with the body on its left.
pub fn round_body(field: &Field, body: SourceId) -> Result<Plot> {
    let (scene, extent) = (field.scene(), field.extent());
    let solid = scene.bodies.solids().find(|(id, _)| *id == body);
    let (_, solid) = solid.with_context(|| format!("the scene has no {body}"))?;
    let placed = PlacedSolid::new(solid, scene.model);
    let reach = REACH * extent.radius();
    let step =
        if placed.is_plane() { 2.0 * reach } else { 6.0 * placed.extent().radius() } / PIECES;
    let loops = outline_charge(field, body, (extent.centre(), reach / 2.0, reach), &|_| step);
    ensure!(!loops.is_empty(), "{body} has no outline, since the plane z = 0 does not cut it");

    // Each loop ends in an empty row, so that no curve joins it to the next.
    let (mut rows, mut marks, mut run) = (Vec::new(), Vec::new(), 0.0);
    let tidy =
        |at: DVec3| DVec3::select(at.abs().cmplt(DVec3::splat(1e-3 * step)), DVec3::ZERO, at);
    for pieces in &loops {
        for side in pieces.chunk_by(ChargedFacet::is_smooth_with) {
            marks.push((run, notation::point(tidy(side[0].facet.corners[0]))));
            for piece in side {
                rows.push((run + piece.facet.size() / 2.0, Some(piece)));
                run += piece.facet.size();
            }
        }
        rows.push((run, None));
    }
    rows.pop();
    let values = |of: &dyn Fn(&ChargedFacet) -> f64| -> Vec<f64> {
        rows.iter().map(|(_, piece)| piece.map_or(f64::NAN, of)).collect()
    };
    let unit = scene.units.length.symbol();
    let columns = vec![
        Column::plain("distance along the outline", unit, rows.iter().map(|row| row.0)),
        Column::plain("x", unit, values(&|piece| piece.facet.centre().x)),
        Column::plain("y", unit, values(&|piece| piece.facet.centre().y)),
        Column::si("free σ", "C/m²", values(&|piece| piece.charge.free)),
        Column::si("bound σ", "C/m²", values(&|piece| piece.charge.bound)),
    ];
    let (own, other) = if matches!(body, SourceId::Conductor(_)) { (3, 4) } else { (4, 3) };
    let has_other = columns[other].values.iter().any(|value| value.abs() > 0.0);
    let (name, curves) =
        if has_other { ("σ", vec![own, other]) } else { (&*columns[own].name, vec![own]) };
    let graphs = vec![Graph { name: name.into(), curves, has_poles: true }];
    let name = if solid.label.is_empty() { body.to_string() } else { solid.label.clone() };
    let section = if scene.model == Model::TwoD { "" } else { ", at z = 0" };
    let title = format!("Surface charge on {name}{section}");
    Ok(Plot { title, columns, graphs, marks, ..Plot::default() })
}
