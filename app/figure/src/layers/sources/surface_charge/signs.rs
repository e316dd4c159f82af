//! Signs on a cross-section. Like lines, each stands for the same charge throughout the picture.

use compute::analysis::{ChargedFacet, WholeSurfaces};
use compute::field::Field;
use compute::scene::geometry::Facet;
use glam::{DVec3, Vec2};

use super::scale::{CLIPPED, Density, Scale, nearly_densest};
use super::section::{BAND, Section, is_seen};
use crate::canvas::{DisplayList, Float, Layer, Occupancy, Placing, Stroke};
use crate::layers::context::DrawContext;
use crate::layers::sources::charges;

/// In points: the usual and the least distance between signs, and the length of a sign's arm.
const PITCH: f64 = 15.0;
const MIN_PITCH: f64 = 9.5;
const ARM: f32 = 3.2;

/// A smooth stretch of an outline whose charge has one sign.
struct Run {
    /// Each with the charge that it stands for, which in a slice includes what lies off the plane.
    pieces: Vec<(Facet, f64)>,
    /// In points.
    length: f64,
    placement: Placement,
}

/// Where a run's signs stand. They are inside their body, unless that is too thin.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    Inside,
    /// Inside metal that has room for only one row.
    Midway,
    /// Off the face that carries them.
    InFront,
    /// Off the other face, since a neighbour leaves no room.
    Behind,
    /// On the body, which has neighbours on both sides.
    Across,
}

impl Run {
    fn charge(&self) -> f64 {
        self.pieces.iter().map(|piece| piece.1).sum()
    }

    fn is_inside(&self) -> bool {
        matches!(self.placement, Placement::Inside | Placement::Midway)
    }
}

/// In points: a sign's arm, and how far its centre is from the surface.
fn sizes(ctx: &DrawContext) -> (f32, f32) {
    let arm = ARM * ctx.style.emphasis();
    (arm, arm + 3.3 + if ctx.is_print() { 0.0 } else { BAND })
}

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    sections: &[Section],
    scale: Scale,
) {
    let surfaces = WholeSurfaces::new(field);
    let runs: Vec<Vec<Run>> =
        sections.iter().map(|section| runs(section, &surfaces, scale)).collect();
    let is_seen = |piece: &&(Facet, f64)| is_seen(ctx, &piece.0);
    let seen = || runs.iter().flatten().filter(|run| run.pieces.iter().any(|it| is_seen(&it)));
    let density = |(facet, charge): &(Facet, f64)| Density {
        value: charge / facet.size(),
        size: facet.size(),
        is_seen: true,
    };
    let Some(densest) =
        nearly_densest(seen().flat_map(|run| &run.pieces).filter(is_seen).map(density), CLIPPED)
    else {
        return;
    };
    let (point, emphasis) = (ctx.view.points_per_length().recip(), f64::from(ctx.style.emphasis()));
    let least =
        |run: &Run| run.charge().abs() / (run.length / (MIN_PITCH * emphasis) - 1.5).max(1.0);
    let unit = seen().map(least).fold(densest * PITCH * emphasis * point, f64::max);
    let mut occupied = Occupancy::default();
    for (section, runs) in sections.iter().zip(&runs) {
        let charges: Vec<f64> = runs.iter().map(|run| run.charge() / unit).collect();
        for (run, count) in runs.iter().zip(whole_counts(&charges)) {
            draw_run(list, section, run, count, &mut occupied);
        }
    }
}

fn runs(section: &Section, surfaces: &WholeSurfaces, scale: Scale) -> Vec<Run> {
    let sign = |piece: &ChargedFacet| match section.density(piece) {
        density if scale.is_noise(density) => 0.0,
        density => density.signum(),
    };
    let joins = |a: &ChargedFacet, b: &ChargedFacet| a.is_smooth_with(b) && sign(a) == sign(b);
    let (ctx, (arm, inset)) = (section.body.ctx, sizes(section.body.ctx));
    let length = |run: &[ChargedFacet]| {
        run.iter().map(|it| it.facet.size()).sum::<f64>() * ctx.view.points_per_length()
    };
    let mut stretches: Vec<Vec<ChargedFacet>> = Vec::new();
    for pieces in &section.loops {
        let mut parts: Vec<Vec<_>> = pieces.chunk_by(joins).map(Vec::from).collect();
        // A loop may start in the middle of a run.
        let (first, last) = (&pieces[0], &pieces[pieces.len() - 1]);
        if joins(last, first) && meet(&last.facet, &first.facet) {
            if let [whole] = &mut parts[..] {
                whole.rotate_left(start_of_loop(section, pieces));
            } else {
                let first = parts.remove(0);
                parts.last_mut().into_iter().for_each(|last| last.extend(&first));
            }
        }
        stretches.extend(
            parts.into_iter().filter(|run| sign(&run[0]) != 0.0 && length(run) > MIN_PITCH),
        );
    }
    let charges = surfaces.charge_of_runs(section.body.id, section.window, &stretches);
    let run = |(pieces, charge): (Vec<ChargedFacet>, f64)| {
        let (weight, out) =
            (|it: &ChargedFacet| section.density(it) * it.facet.size(), section.overhang() + inset);
        let factor = charge / pieces.iter().map(weight).sum::<f64>();
        let placement = match section.thickness {
            thick if thick > 2.0 * inset + 2.6 * arm || !section.body.is_metal() => {
                Placement::Inside
            }
            thick if thick > 2.0 * arm + 1.0 => Placement::Midway,
            _ if section.has_room(&pieces, 1.0, out) => Placement::InFront,
            _ if section.has_room(&pieces, -1.0, out) => Placement::Behind,
            _ => Placement::Across,
        };
        Run {
            length: length(&pieces),
            pieces: pieces.iter().map(|it| (it.facet, weight(it) * factor)).collect(),
            placement,
        }
    };
    let mut runs: Vec<Run> = stretches.into_iter().zip(charges).map(run).collect();
    join_faces(&mut runs, f64::from(section.thickness + 10.0) / ctx.view.points_per_length());
    runs
}

/// The piece on the side away from a loop's charge, or from that of its body's other loops, or else
/// at its top, so that its signs keep any mirror symmetry.
fn start_of_loop(section: &Section, pieces: &[ChargedFacet]) -> usize {
    let mean = |pieces: &[ChargedFacet], weight: &dyn Fn(&ChargedFacet) -> f64| {
        let weights = || pieces.iter().map(|it| weight(it) * it.facet.size());
        let moment: DVec3 =
            pieces.iter().zip(weights()).map(|(it, by)| it.facet.centre() * by).sum();
        moment / weights().sum::<f64>()
    };
    let centre = mean(pieces, &|_| 1.0);
    let least = 1e-3 * centre.distance(pieces[0].facet.centre());
    let loops = std::iter::once(pieces).chain(section.loops.iter().map(Vec::as_slice));
    let mut ways = loops.map(|pieces| centre - mean(pieces, &|it| section.density(it).abs()));
    let away = ways.find(|way| way.length() >= least).unwrap_or(DVec3::Y);
    let angle = |&k: &usize| (pieces[k].facet.corners[0] - centre).angle_between(away);
    (0..pieces.len()).min_by(|a, b| angle(a).total_cmp(&angle(b))).unwrap_or(0)
}

fn meet(last: &Facet, first: &Facet) -> bool {
    last.corners[1].distance(first.corners[0]) < 1e-6 * first.size()
}

/// Signs that stand behind a thin body make one row with the like signs of the face that is there.
/// So do those midway between two faces.
fn join_faces(runs: &mut [Run], reach: f64) {
    for (k, j) in (0..runs.len()).flat_map({
        let count = runs.len();
        move |k| (0..count).map(move |j| (k, j))
    }) {
        let Ok([run, other]) = runs.get_disjoint_mut([k, j]) else { continue };
        let share_a_row = match (run.placement, other.placement) {
            (Placement::Behind, Placement::InFront) => true,
            (Placement::Midway, Placement::Midway) => {
                // The row follows a whole face, and not the short end of a bar.
                let is_longer = run.length > 1.5 * other.length;
                let is_as_long = 1.5 * run.length >= other.length;
                is_longer || (is_as_long && run.charge().abs() >= other.charge().abs())
            }
            _ => false,
        };
        if !share_a_row || run.charge() * other.charge() <= 0.0 {
            continue;
        }
        for (facet, charge) in &mut other.pieces {
            let (at, reach) = (facet.centre(), reach + facet.size());
            let gaps = run.pieces.iter_mut().map(|piece| (piece.0.centre().distance(at), piece));
            if let Some((_, piece)) =
                gaps.filter(|it| it.0 < reach).min_by(|a, b| a.0.total_cmp(&b.0))
            {
                piece.1 += std::mem::take(charge);
            }
        }
    }
}

/// Rounds one body's charges to counts, so that those of each sign differ by its rounded net charge.
fn whole_counts(charges: &[f64]) -> Vec<f64> {
    let total = |sign: f64| charges.iter().map(|q| (q * sign).max(0.0)).sum::<f64>();
    let (lesser, net) = (total(1.0).min(total(-1.0)).round(), (total(1.0) - total(-1.0)).round());
    let mut counts: Vec<f64> = charges.iter().map(|q| q.abs().floor()).collect();
    for sign in [1.0, -1.0] {
        let own: Vec<usize> = (0..charges.len()).filter(|&k| charges[k] * sign > 0.0).collect();
        let missing = lesser + (net * sign).max(0.0) - own.iter().map(|&k| counts[k]).sum::<f64>();
        for _ in 0..missing.abs().min(own.len() as f64 + 1.0) as usize {
            let need = |&k: &usize| (charges[k].abs() - counts[k]) * missing.signum();
            let neediest = own.iter().copied().max_by(|a, b| need(a).total_cmp(&need(b)));
            neediest.into_iter().for_each(|k| counts[k] += missing.signum());
        }
    }
    counts
}

/// How far along the run each sign that is seen stands, in points.
fn distances(section: &Section, run: &Run, count: f64) -> Vec<f64> {
    let ctx = section.body.ctx;
    let (mut marks, mut passed, mut along, whole) = (Vec::new(), 0.0, 0.0, run.charge());
    for (facet, charge) in &run.pieces {
        let (share, length) = (count * charge / whole, facet.size() * ctx.view.points_per_length());
        if is_seen(ctx, facet) {
            let own = f64::round(passed) as u64..f64::round(passed + share) as u64;
            marks.extend(own.take(100).map(|k| along + length * (k as f64 + 0.5 - passed) / share));
        }
        (passed, along) = (passed + share, along + length);
    }
    // Signs that crowd at an edge are spread out and not dropped, so that the count holds.
    let pitch = MIN_PITCH * f64::from(ctx.style.emphasis());
    let is_closed = meet(&run.pieces[run.pieces.len() - 1].0, &run.pieces[0].0);
    let margin = if is_closed || !run.is_inside() { 0.5 } else { 1.2 };
    let margin = (margin * pitch).min(run.length / 2.0);
    let spread = |marks: &mut dyn Iterator<Item = &mut f64>, sign: f64, mut limit: f64| {
        for mark in marks {
            *mark = sign * (sign * *mark).max(limit);
            limit = sign * *mark + pitch;
        }
    };
    spread(&mut marks.iter_mut(), 1.0, margin);
    spread(&mut marks.iter_mut().rev(), -1.0, margin - run.length);
    marks
}

fn draw_run(
    list: &mut DisplayList,
    section: &Section,
    run: &Run,
    count: f64,
    occupied: &mut Occupancy,
) {
    let (ctx, body) = (section.body.ctx, section.body);
    let ((arm, inset), points_per_length) = (sizes(ctx), ctx.view.points_per_length());
    let (thickness, is_inside) = (section.thickness, run.is_inside());
    // Where a sign may stand, as points out from the surface.
    let rows = [0.0, 2.6, 5.2].map(|row| section.overhang() + inset + row * arm);
    let offsets = match run.placement {
        Placement::Inside => {
            [inset, inset + 2.6 * arm, 0.6 * inset].map(|it| -it.min(thickness / 2.0))
        }
        Placement::Midway => [0.5, 0.28, 0.72].map(|part| -part * thickness),
        Placement::InFront => rows,
        Placement::Behind => rows.map(|out| -thickness - out),
        Placement::Across => [-thickness / 2.0; 3],
    };
    let (mut pieces, mut start) = (run.pieces[1..].iter().map(|piece| piece.0).peekable(), 0.0);
    let (mut facet, charge) = (run.pieces[0].0, run.charge());
    for distance in distances(section, run, count) {
        let distance = distance / points_per_length;
        while let Some(next) = pieces.next_if(|_| start + facet.size() < distance) {
            (start, facet) = (start + facet.size(), next);
        }
        let along = facet.along().normalize();
        let foot = facet.corners[0] + along * (distance - start).max(0.0);
        let nudges = [0.0, 2.2 * arm, -2.2 * arm].map(|by| section.offset(foot, along, by));
        let places = nudges
            .into_iter()
            .flat_map(|foot| offsets.map(|by| section.offset(foot, facet.normal, by)));
        let is_within = |at: &DVec3| !is_inside || body.placed.contains(*at);
        let places: Vec<Vec2> =
            places.filter(is_within).filter_map(|at| Some(ctx.view.project(at)?.at)).collect();
        let free = places.iter().find(|at| occupied.is_free(at.extend(0.0), 1.1 * arm));
        let Some(&at) = free.or(places.first()) else { continue };
        occupied.add(at.extend(0.0), 1.1 * arm);
        let (sign, pen) = (charges::sign(charge, at, arm), ctx.pen(ctx.sign_colour(charge), 1.4));
        // A rim in the colour behind it parts it from lines, hatching and maps. A wider one would
        // clip the next sign.
        let behind = if is_inside { body.ground() } else { ctx.palette().background };
        let (mut content, rim) = (DisplayList::default(), if ctx.is_print() { 3.0 } else { 2.2 });
        content.stroke(Layer::Shapes, sign.clone(), Stroke::new(behind, pen.width + rim));
        content.stroke(Layer::Shapes, sign, pen);
        let ahead = section.on_canvas(foot, along, 1.0).zip(section.on_canvas(foot, along, 0.0));
        match ahead.filter(|_| !(is_inside && body.is_metal())) {
            Some((to, from)) => {
                let placing = Placing::BetweenLines((to - from).normalize_or_zero());
                list.float(Float::new(String::new(), content, at, placing));
            }
            None => list.append(content),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neutral_body_has_as_many_of_each_sign() {
        assert_eq!(whole_counts(&[1.4, 1.45, 1.4, -4.25]), [1.0, 2.0, 1.0, 4.0]);
        assert_eq!(whole_counts(&[2.501, -2.499]), [2.0, 2.0]);
    }
}
