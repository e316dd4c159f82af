//! Test particles: each one's path, beside the field line through its start.

use compute::lines::End;
use document::instruments::{Instruments, TestParticle};
use document::notation::si;

use super::readings::{ParticleReading, Readings};
use super::readout::{LegendKey, Readout, Row};
use crate::canvas::{DisplayList, Item, Layer, Stroke};
use crate::layers::context::DrawContext;
use crate::layers::sources::charges;

const RADIUS: f32 = 6.5;

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    instruments: &Instruments,
    readings: &Readings,
) -> Option<Readout> {
    let seconds = instruments.flight.progress * readings.duration;
    let trajectories = || instruments.particles.iter().zip(&readings.trajectories);
    for (_, ParticleReading { trajectory, field_line }) in trajectories() {
        ctx.draw_curve(list, Layer::Highlights, field_line, field_line_pen(ctx));
        ctx.draw_curve(list, Layer::Particles, &trajectory.polyline(seconds), path_pen(ctx));
    }
    instruments.particles.iter().for_each(|test| draw_launch(list, ctx, test));
    for (test, ParticleReading { trajectory, .. }) in trajectories() {
        let Some(screen) = ctx.view.project(trajectory.at(seconds).at) else { continue };
        let (palette, radius) = (ctx.palette(), RADIUS * ctx.style.emphasis());
        let rim = ctx.pen(palette.background, 1.2);
        list.push(Layer::Particles, Item::disc(screen.at, radius, palette.accent, rim));
        if test.particle.q != 0.0 {
            let sign = charges::sign(test.particle.q, screen.at, radius * 0.45);
            list.stroke(Layer::Particles, sign, ctx.pen(palette.background, 1.6));
        }
    }

    trajectories().next()?;
    let mut rows = vec![
        Row::new("Path", "").keyed(LegendKey::Line(path_pen(ctx))),
        Row::new("Field line at the start", "").keyed(LegendKey::Line(field_line_pen(ctx))),
        Row::new("Time", si(seconds, "s")),
    ];
    if let [ParticleReading { trajectory, .. }] = &readings.trajectories[..] {
        rows.push(Row::new("Speed", si(trajectory.at(seconds).velocity.length(), "m/s")));
        let degrees = |angle: f64| format!("{:.1}°", angle.to_degrees());
        rows.extend(
            trajectory.deflection(seconds).map(|angle| Row::new("Turned by", degrees(angle))),
        );
    }
    let gave_up = |reading: &&ParticleReading| reading.trajectory.stopped_by == Some(End::GaveUp);
    let stop =
        readings.trajectories.iter().find(gave_up).map(|reading| reading.trajectory.last().seconds);
    rows.extend(stop.map(|seconds| Row::new("Followed only until", si(seconds, "s"))));
    let title = if instruments.particles.len() == 1 { "Test particle" } else { "Test particles" };
    Some(Readout { title: title.into(), colour: ctx.palette().accent, rows, plot: None })
}

fn path_pen(ctx: &DrawContext) -> Stroke {
    ctx.pen(ctx.palette().accent, 2.4)
}

fn field_line_pen(ctx: &DrawContext) -> Stroke {
    ctx.pen(ctx.palette().equipotential, 1.8).dashed(6.0, 4.0)
}

fn draw_launch(list: &mut DisplayList, ctx: &DrawContext, test: &TestParticle) {
    let [start, tip] =
        [test.particle.at, test.arrow_tip()].map(|at| ctx.view.project(ctx.scene.place(at)));
    let (Some(start), palette) = (start, ctx.palette()) else { return };
    if let Some(tip) = tip.filter(|tip| tip.at.distance(start.at) > RADIUS) {
        let pen = ctx.pen(palette.foreground, 1.6);
        list.extend(Layer::Particles, ctx.arrow(start.at, tip.at, pen));
    }
    let radius = 4.0 * ctx.style.emphasis();
    list.push(Layer::Particles, Item::disc(start.at, radius, palette.background, path_pen(ctx)));
}
