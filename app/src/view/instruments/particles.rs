//! Test particles: each one's path, beside the field line through its start.

use compute::lines::End;

use super::cards::{Card, Key, Row};
use super::{Flown, Readings};
use crate::document::instruments::{Instruments, TestParticle};
use crate::view::format::si;
use crate::view::{DisplayList, Item, Layer, Stage, Stroke, charges};

const RADIUS: f32 = 6.5;

pub(super) fn draw(
    list: &mut DisplayList,
    stage: &Stage,
    instruments: &Instruments,
    readings: &Readings,
) -> Option<Card> {
    let seconds = instruments.flight.progress * readings.duration;
    let flights = || instruments.particles.iter().zip(&readings.flights);
    for (_, Flown { flight, field_line }) in flights() {
        let mut stroke = |points: &[_], pen| {
            list.push(Layer::Highlights, Item::stroke(stage.curve(points), pen))
        };
        stroke(field_line, field_line_pen(stage));
        stroke(&flight.trail(seconds), path_pen(stage));
    }
    instruments.particles.iter().for_each(|test| draw_launch(list, stage, test));
    for (test, Flown { flight, .. }) in flights() {
        let Some(seen) = stage.view.project(flight.at(seconds).at) else { continue };
        let (palette, radius) = (stage.palette(), RADIUS * stage.style.emphasis());
        let rim = Some(stage.pen(palette.background, 1.2));
        list.push(
            Layer::Particles,
            Item::Disc { centre: seen.at, radius, fill: Some(palette.accent), stroke: rim },
        );
        if test.particle.q != 0.0 {
            let sign = charges::sign(test.particle.q, seen.at, radius * 0.45);
            list.push(Layer::Particles, Item::stroke(sign, stage.pen(palette.background, 1.6)));
        }
    }

    flights().next()?;
    let mut rows = vec![
        Row::new("Path", "").keyed(Key::Line(path_pen(stage))),
        Row::new("Field line at the start", "").keyed(Key::Line(field_line_pen(stage))),
        Row::new("Time", si(seconds, "s")),
    ];
    if let [Flown { flight, .. }] = &readings.flights[..] {
        rows.push(Row::new("Speed", si(flight.at(seconds).velocity.length(), "m/s")));
        let degrees = |angle: f64| format!("{:.1}°", angle.to_degrees());
        rows.extend(flight.deflection(seconds).map(|angle| Row::new("Turned by", degrees(angle))));
    }
    let cut_short = |flown: &&Flown| flown.flight.stopped_by == Some(End::GaveUp);
    let stop = readings.flights.iter().find(cut_short).map(|flown| flown.flight.last().seconds);
    rows.extend(stop.map(|seconds| Row::new("Followed only until", si(seconds, "s"))));
    let title = if instruments.particles.len() == 1 { "Test particle" } else { "Test particles" };
    Some(Card { title: title.into(), colour: stage.palette().accent, rows, plots: Vec::new() })
}

fn path_pen(stage: &Stage) -> Stroke {
    stage.pen(stage.palette().accent, 2.4)
}

fn field_line_pen(stage: &Stage) -> Stroke {
    stage.pen(stage.palette().equipotential, 1.8).dashed(6.0, 4.0)
}

fn draw_launch(list: &mut DisplayList, stage: &Stage, test: &TestParticle) {
    let [start, tip] =
        [test.particle.at, test.arrow_tip()].map(|at| stage.view.project(stage.scene.place(at)));
    let (Some(start), palette) = (start, stage.palette()) else { return };
    if let Some(tip) = tip.filter(|tip| tip.at.distance(start.at) > RADIUS) {
        for item in stage.arrow(start.at, tip.at, stage.pen(palette.ink, 1.6)) {
            list.push(Layer::Particles, item);
        }
    }
    let ring = Key::Dot {
        radius: 4.0 * stage.style.emphasis(),
        fill: palette.background,
        rim: path_pen(stage),
    };
    list.push(Layer::Particles, ring.at(start.at, 0.0));
}
