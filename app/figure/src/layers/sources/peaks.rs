//! The strongest field on each conductor, marked where it is.

use compute::analysis::{Peak, outline_charge, probe};
use compute::bem::Estimate;
use compute::field::{Accuracy, Field};
use compute::scene::SourceId;
use compute::scene::geometry::Facet;
use document::moved::Owner;
use document::{estimates, notation};
use glam::{DVec3, Vec2};

use super::bodies::{BodyView, body_views, in_section};
use crate::canvas::{DisplayList, Float, Item, Layer, Path, Placing};
use crate::layers::context::DrawContext;

/// The length of the wedge that points at a peak, in ems.
const WEDGE: f32 = 0.9;
/// The room that a wedge and its label need, in ems.
const ROOM: f32 = 4.0;
/// Among more conductors than this, only the strongest peaks are marked.
const MAX_MARKED: usize = 12;
/// A point of a cross-section is the peak if its field is this close to the peak's.
const SAME: f64 = 0.99;

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, field: &Field) {
    let peaks = field.response().map(|response| response.peaks()).unwrap_or_default();
    let found = body_views(ctx).zip(peaks).filter_map(|(body, peak)| Some((body, peak?)));
    let mut found = Vec::from_iter(found);
    let strength = |peak: &Peak| peak.field.map_or(f64::INFINITY, |field| field.value);
    found.sort_by(|a, b| strength(&b.1).total_cmp(&strength(&a.1)));
    for (body, peak) in found.iter().take(MAX_MARKED) {
        mark(list, body, field, peak);
    }
}

fn mark(list: &mut DisplayList, body: &BodyView, field: &Field, peak: &Peak) -> Option<()> {
    let (ctx, SourceId::Conductor(index)) = (body.ctx, body.id) else { return None };
    let is_off_plane =
        in_section(ctx) && ctx.scene.place(peak.at).z.abs() * ctx.view.points_per_length() > 0.5;
    let twin = is_off_plane.then(|| in_plane(body, field, peak)).flatten();
    let at = twin.unwrap_or(peak.at);
    let tip = ctx.view.project(at).filter(|screen| ctx.view.contains(screen.at, 0.0))?.at;
    let outside = at + side(body, at) / ctx.view.points_per_length();
    let out = (ctx.view.project(outside)?.at - tip).normalize_or(Vec2::NEG_Y);
    let (length, palette) = (WEDGE * ctx.style.text_size(), ctx.palette());
    let base = [-0.4, 0.4].map(|by| tip + (out + out.perp() * by) * length);
    let wedge = Path::polygon([tip, base[0], base[1]]);
    list.push(
        Layer::Nulls,
        Item::outlined(wedge, palette.foreground, ctx.pen(palette.background, 1.0)),
    );

    let mut text = match peak.field {
        Some(value) => {
            let shown = Estimate::exact(notation::rounded(estimates::rounded_value(value), 3));
            format!(r"$E_\mathrm{{max}}$ = {}", estimates::si(shown, "V/m"))
        }
        None => "No limit at a sharp edge".into(),
    };
    if is_off_plane && twin.is_none() && peak.field.is_some() {
        text += ", off the plane";
    }
    let (name, anchor) =
        (Owner("conductor", index as usize).name("peak"), tip + out * length / 2.0);
    let placing = Placing::Beside { radius: 0.7 * length, towards: out };
    list.float(Float::label(name, ctx.label(text, anchor), placing));
    Some(())
}

/// The direction from a peak to its mark. That is outwards, but in a narrow gap the label would lie on
/// the other conductor, and be read as its peak.
fn side(body: &BodyView, at: DVec3) -> DVec3 {
    let (ctx, normal) = (body.ctx, body.placed.nearest(at).normal);
    let (room, mut is_blocked) = (ctx.length(ROOM * ctx.style.text_size()), false);
    for other in body_views(ctx).filter(|it| it.is_metal() && it.id != body.id) {
        other.placed.crossings(at, normal, |from, to| is_blocked |= from < room && to > 0.0);
    }
    if is_blocked { -normal } else { normal }
}

/// The point of the body's cross-section that is as good as a peak off the plane. A round body has
/// a whole ring of them.
fn in_plane(body: &BodyView, field: &Field, peak: &Peak) -> Option<DVec3> {
    let (view, point) = (body.ctx.view, body.ctx.view.points_per_length().recip());
    let (focus, near) = (view.camera.target.with_z(0.0), f64::from(view.size.length()) * point);
    let step = |piece: &Facet| (3.0 * point).max(piece.centre().distance(focus) - near);
    let pieces = outline_charge(field, body.id, (focus, near, near), &step).concat();
    let points = Vec::from_iter(pieces.iter().map(|piece| piece.facet.corners[0]));
    let read = probe(field, &points, Accuracy::Approximate, DVec3::ZERO);
    let strengths = read.iter().map(|it| it.sample.map_or(0.0, |it| it.field.length()));
    let most = strengths.clone().fold(0.0, f64::max);
    // Of two mirror images the right one is taken, so that the mark does not flit between them.
    let best = points.into_iter().zip(strengths).filter(|it| it.1 > 0.999 * most);
    let (at, strength) = best.max_by(|a, b| a.0.x.total_cmp(&b.0.x))?;
    peak.field.is_none_or(|it| strength >= SAME * (it.value - it.error)).then_some(at)
}
