//! Notes, dimensions, axes and the styles of single lines.

use compute::scene::{Model, Scene};
use glam::DVec3;

use super::kind::{ObjectKind, Outline, UnitRatios, placed, stored_in};
use crate::annotations::{Axes, Dimension, LineLook, LineStyle, Note};
use crate::document::Document;
use crate::point::Point;
use crate::{markup, notation};

/// The start of a text, for a list.
fn excerpt(text: &str) -> String {
    markup::truncated(text.trim().lines().next().unwrap_or_default(), 22)
}

fn outline_of(curves: Vec<Vec<DVec3>>, document: &Document) -> Outline {
    let place = |curve: Vec<DVec3>| curve.into_iter().map(|at| document.scene.place(at)).collect();
    Outline { curves: curves.into_iter().map(place).collect(), solid: false }
}

pub struct Notes;

impl ObjectKind for Notes {
    stored_in!(annotations.notes: Note);

    fn noun(note: &Note) -> &'static str {
        if note.text.is_empty() && note.arrow_to.is_some() { "Arrow" } else { "Note" }
    }

    fn position(note: &Note) -> DVec3 {
        note.at
    }

    /// An arrow alone moves whole. One with text goes on pointing at the same place.
    fn set_position(note: &mut Note, to: DVec3) {
        if let Some(Point(tip)) = note.arrow_to.as_mut().filter(|_| note.text.is_empty()) {
            *tip += to - note.at;
        }
        note.at = to;
    }

    fn convert(note: &mut Note, UnitRatios { length, .. }: UnitRatios) {
        (note.at, note.arrow_to) =
            (note.at * length, note.arrow_to.map(|tip| Point(tip.0 * length)));
    }

    fn detail(note: &Note, _: &Document) -> String {
        excerpt(&note.text)
    }

    fn outline(note: &Note, document: &Document) -> Outline {
        outline_of(note.arrow_to.map(|tip| vec![note.at, tip.0]).into_iter().collect(), document)
    }

    fn handles(note: &Note, model: Model) -> Vec<DVec3> {
        let ends = note.arrow_to.into_iter().flat_map(|tip| [tip.0, note.at]);
        ends.take(if note.text.is_empty() { 2 } else { 1 }).map(|at| placed(at, model)).collect()
    }

    fn drag_handle(note: &mut Note, handle: usize, to: DVec3, _: Model) {
        if handle == 0 { note.arrow_to = Some(Point(to)) } else { note.at = to }
    }
}

pub struct Dimensions;

impl Dimensions {
    /// A dimension as the model sees it.
    pub fn placed(dimension: &Dimension, model: Model) -> Dimension {
        let [from, to] = [dimension.from, dimension.to].map(|at| placed(at, model));
        let vertex = dimension.vertex.map(|vertex| Point(placed(vertex.0, model)));
        Dimension { from, to, vertex, ..dimension.clone() }
    }

    /// Its length or its angle, with the unit.
    pub fn value(dimension: &Dimension, scene: &Scene) -> String {
        let measure = Self::placed(dimension, scene.model).measure();
        match dimension.vertex {
            Some(_) => {
                format!("{}°", notation::number((measure.to_degrees() * 10.0).round() / 10.0, 4))
            }
            None => format!("{} {}", notation::number(measure, 3), scene.units.length.symbol()),
        }
    }

    fn points(dimension: &mut Dimension) -> impl Iterator<Item = &mut DVec3> {
        let vertex = dimension.vertex.as_mut().map(|vertex| &mut vertex.0);
        [&mut dimension.to, &mut dimension.from].into_iter().chain(vertex)
    }
}

impl ObjectKind for Dimensions {
    stored_in!(annotations.dimensions: Dimension);

    fn noun(dimension: &Dimension) -> &'static str {
        if dimension.vertex.is_some() { "Angle" } else { "Length" }
    }

    fn position(dimension: &Dimension) -> DVec3 {
        dimension.vertex.map_or(dimension.from, |vertex| vertex.0)
    }

    fn set_position(dimension: &mut Dimension, to: DVec3) {
        let from = Self::position(dimension);
        Self::points(dimension).for_each(|at| *at = to + (*at - from));
    }

    fn convert(dimension: &mut Dimension, UnitRatios { length, .. }: UnitRatios) {
        Self::points(dimension).for_each(|at| *at *= length);
        dimension.offset *= length;
    }

    fn detail(dimension: &Dimension, document: &Document) -> String {
        match &*dimension.label {
            "" => Self::value(dimension, &document.scene),
            label => excerpt(label),
        }
    }

    fn outline(dimension: &Dimension, document: &Document) -> Outline {
        outline_of(vec![Self::placed(dimension, document.scene.model).curve()], document)
    }

    /// Its end, its start and any vertex. The last sets its offset, and is clear of its label.
    fn handles(dimension: &Dimension, model: Model) -> Vec<DVec3> {
        let mut dimension = Self::placed(dimension, model);
        let offset = dimension.at(0.25);
        Self::points(&mut dimension).map(|at| *at).chain([offset]).collect()
    }

    fn drag_handle(dimension: &mut Dimension, handle: usize, to: DVec3, model: Model) {
        if let Some(at) = Self::points(dimension).nth(handle) {
            return *at = to;
        }
        let seen = Self::placed(dimension, model);
        let offset = seen.vertex.map_or((to - seen.from).dot(seen.side()), |it| to.distance(it.0));
        dimension.offset = notation::rounded(offset, 3);
    }
}

pub struct AxisSets;

impl ObjectKind for AxisSets {
    stored_in!(annotations.axes: Axes);

    fn noun(_: &Axes) -> &'static str {
        "Axes"
    }

    fn position(axes: &Axes) -> DVec3 {
        axes.at
    }

    fn set_position(axes: &mut Axes, to: DVec3) {
        axes.at = to;
    }

    fn convert(axes: &mut Axes, UnitRatios { length, .. }: UnitRatios) {
        (axes.at, axes.lengths) = (axes.at * length, axes.lengths * length);
    }

    fn outline(axes: &Axes, document: &Document) -> Outline {
        let back = f64::from(u8::from(axes.both_ways));
        let line = |arm: DVec3| vec![axes.at - arm * back, axes.at + arm];
        outline_of(DVec3::AXES.map(|axis| line(axis * axes.lengths)).into(), document)
    }

    fn handles(axes: &Axes, model: Model) -> Vec<DVec3> {
        let count = if model == Model::ThreeD { 3 } else { 2 };
        DVec3::AXES[..count]
            .iter()
            .map(|axis| placed(axes.at + axis * axes.lengths, model))
            .collect()
    }

    fn drag_handle(axes: &mut Axes, handle: usize, to: DVec3, _: Model) {
        axes.lengths[handle] = notation::rounded((to - axes.at)[handle], 6);
    }
}

pub struct LineStyles;

impl ObjectKind for LineStyles {
    stored_in!(annotations.line_styles: LineStyle);

    fn noun(_: &LineStyle) -> &'static str {
        "Line style"
    }

    fn position(style: &LineStyle) -> DVec3 {
        style.near
    }

    fn set_position(style: &mut LineStyle, to: DVec3) {
        style.near = to;
    }

    fn convert(style: &mut LineStyle, ratios: UnitRatios) {
        style.near *= ratios.length;
    }

    fn detail(style: &LineStyle, _: &Document) -> String {
        match style.look {
            LineLook::Emphasised => "Emphasised".into(),
            LineLook::Dashed => "Dashed".into(),
            LineLook::Hidden => "Hidden".into(),
        }
    }
}
