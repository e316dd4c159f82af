//! Conductors, dielectrics and clouds: in section on a flat picture, and as shaded solids in space.

use compute::geometry::{Facet, Hull};
use compute::scene::{BodyId, Model, Solid};
use glam::{DVec3, Vec2};

use super::format::number;
use super::{Colour, DisplayList, Item, Layer, Path, Stage};

/// Facets across a solid.
pub(super) const FINENESS: usize = 18;
/// A body thinner than this many points is drawn as a stroke this wide.
pub(super) const SHEET_WIDTH: f32 = 4.0;
const GLASS: Colour = Colour::hex(0x2fa69a);

/// One body as a picture sees it.
pub(super) struct Seen<'a> {
    pub stage: &'a Stage<'a>,
    pub id: BodyId,
    pub solid: &'a Solid,
    pub hull: Hull,
}

pub(super) fn all_seen<'a>(stage: &'a Stage<'a>) -> impl Iterator<Item = Seen<'a>> {
    let seen =
        move |(id, solid)| Seen { stage, id, solid, hull: Hull::new(solid, stage.scene.model) };
    stage.scene.bodies.solids().map(seen)
}

/// Whether bodies are shown by their cross-sections at z = 0.
pub(super) fn in_section(stage: &Stage) -> bool {
    stage.scene.model == Model::TwoD
        || (stage.scene.model == Model::Slice && !stage.view.is_orbit())
}

pub(super) fn metal(stage: &Stage) -> Colour {
    stage.palette().background.mix(stage.palette().muted, 0.34)
}

pub(super) fn draw(list: &mut DisplayList, stage: &Stage) {
    for body in all_seen(stage) {
        if in_section(stage) || (body.hull.is_plane() && !stage.view.is_orbit()) {
            body.draw_section(list)
        } else {
            body.draw_solid(list)
        }
        let label = match body.id {
            _ if stage.layers.labels && !body.solid.label.is_empty() => body.solid.label.clone(),
            BodyId::Dielectric(k) if stage.layers.values => {
                format!("ε = {}", number(stage.scene.bodies.dielectrics[k].permittivity, 4))
            }
            _ => continue,
        };
        list.push(Layer::Labels, stage.label(label, body.label_place(0.0)));
    }
}

impl Seen<'_> {
    pub fn is_metal(&self) -> bool {
        matches!(self.id, BodyId::Conductor(_))
    }

    /// How far round the middle of the view a ground plane is drawn.
    fn plane_reach(&self) -> f64 {
        let view = self.stage.view;
        if view.is_orbit() {
            1.2 * view.camera.half_span
        } else {
            f64::from(view.size.length()) / view.points_per_length()
        }
    }

    /// Its outlines, in pieces a few points long.
    pub fn rims(&self) -> Vec<Vec<Facet>> {
        let reach = self.plane_reach();
        let mut rims = self.hull.rims(384, self.stage.view.camera.target, reach / 2.0, reach);
        // A sheet's ends have no length to show anything on.
        let shortest = if self.hull.is_plane() { 0.0 } else { 1e-6 * self.hull.extent().radius() };
        rims.iter_mut().for_each(|rim| rim.retain(|piece| piece.size() > shortest));
        rims
    }

    /// The facets that are turned towards the eye.
    pub fn facing(&self) -> Vec<Facet> {
        let (view, reach) = (self.stage.view, self.plane_reach());
        let fineness = if self.hull.is_plane() { 2 * FINENESS } else { FINENESS };
        let facets = self.hull.faces(fineness, view.camera.target, reach, reach).concat().concat();
        let faces_eye = |facet: &Facet| {
            let centre = facet.centre();
            let is_buried = |plane: &Solid| Hull::new(plane, Model::ThreeD).contains(centre);
            let plane = self
                .stage
                .scene
                .bodies
                .plane()
                .map(|k| &self.stage.scene.bodies.conductors[k].solid);
            view.project(centre).is_some_and(|seen| {
                self.hull.is_plane() || view.ray(seen.at).direction.dot(facet.normal) < 0.0
            }) && (self.hull.is_plane() || !plane.is_some_and(is_buried))
        };
        facets.into_iter().filter(faces_eye).collect()
    }

    /// Adds a facet, `forward` of where it lies so that it covers another in the same place.
    pub fn push_facet(&self, list: &mut DisplayList, facet: &Facet, colour: Colour, forward: f32) {
        let layer =
            if self.is_metal() && !self.hull.is_plane() { Layer::Bodies } else { Layer::Media };
        let depth = self.stage.view.project(facet.centre()).map_or(0.0, |seen| seen.depth);
        list.push_at_depth(
            layer,
            depth - forward,
            Item::fill(self.stage.polygon(facet.corners), colour),
        );
    }

    /// Its fill, and the colour of its edge.
    fn colours(&self) -> (Colour, Colour) {
        let stage = self.stage;
        match self.id {
            BodyId::Conductor(_) => (metal(stage), stage.palette().ink),
            BodyId::Dielectric(_) => (GLASS.thinned(0.18), GLASS.mix(stage.palette().ink, 0.25)),
            BodyId::Cloud(k) => {
                let colour = stage.sign_colour(stage.scene.bodies.clouds[k].charge);
                (colour.thinned(0.16), colour)
            }
        }
    }

    fn draw_solid(&self, list: &mut DisplayList) {
        let (stage, (fill, edge)) = (self.stage, self.colours());
        if self.hull.is_plane() {
            let whole = self.hull.faces(
                1,
                stage.view.camera.target,
                self.plane_reach(),
                self.plane_reach(),
            );
            let path = stage.polygon(whole[0][0][0].corners);
            return list.push(
                Layer::Media,
                Item::Path {
                    path,
                    fill: Some(fill.thinned(0.55)),
                    stroke: Some(stage.pen(stage.palette().muted, 1.0)),
                },
            );
        }
        let [right, up, back] = stage.view.axes();
        let lamp = (back + up * 0.7 - right * 0.45).normalize();
        // The window draws lines under this layer, so even metal lets some of them through.
        let fill = if self.is_metal() {
            fill.thinned(if self.solid.wall.is_some() { 0.4 } else { 0.82 })
        } else {
            fill
        };
        for facet in self.facing() {
            let shade = 0.42 * (1.0 - facet.normal.dot(lamp).max(0.0)) as f32;
            self.push_facet(list, &facet, fill.mix(edge.thinned(fill.opacity()), shade), 0.0);
        }
    }

    /// The least that it measures across in the picture, in points.
    pub fn thickness(&self) -> f32 {
        (self.hull.thickness() * self.stage.view.points_per_length()) as f32
    }

    fn draw_section(&self, list: &mut DisplayList) {
        let (stage, (fill, edge)) = (self.stage, self.colours());
        let layer = if self.is_metal() { Layer::Bodies } else { Layer::Media };
        if self.hull.is_plane() {
            return self.draw_ground(list, fill);
        }
        let joined = |hull: &Hull| {
            let loops = hull.outlines().into_iter().map(|outline| stage.polygon(outline));
            loops.fold(Path::default(), Path::and)
        };
        let path = joined(&self.hull);
        if path.is_empty() {
            // It lies off the plane, so it is shown as a ghost.
            let level = Hull::new(
                &Solid { at: self.solid.at.with_z(0.0), ..self.solid.clone() },
                stage.scene.model,
            );
            return list.push(
                Layer::Media,
                Item::stroke(joined(&level), stage.pen(edge, 1.0).dashed(2.0, 4.0)),
            );
        }
        let pen = match self.id {
            BodyId::Conductor(_) if self.thickness() < SHEET_WIDTH => {
                stage.pen(edge, SHEET_WIDTH - self.thickness().min(2.5))
            }
            BodyId::Cloud(_) => stage.pen(edge, 1.2).dashed(5.0, 4.0),
            _ => stage.pen(edge, 1.3),
        };
        list.push(layer, Item::Path { path, fill: Some(fill), stroke: Some(pen) });
    }

    fn draw_ground(&self, list: &mut DisplayList, fill: Colour) {
        let (stage, rims) = (self.stage, self.rims());
        let Some((first, last)) = rims.first().and_then(|rim| rim.first().zip(rim.last())) else {
            return;
        };
        let (from, to, down) =
            (first.corners[0], last.corners[1], -first.normal * self.plane_reach());
        list.push(
            Layer::Bodies,
            Item::fill(stage.polygon([from, to, to + down, from + down]), fill),
        );
        list.push(
            Layer::Bodies,
            Item::stroke(stage.polyline([from, to]), stage.pen(stage.palette().ink, 1.6)),
        );
    }

    /// Where a row of text about it goes: in its middle if there is room, and else on its far side
    /// from the middle of the scene.
    pub fn label_place(&self, row: f32) -> Vec2 {
        let (view, pitch) = (self.stage.view, 1.45 * self.stage.style.text_size());
        let at = |point: DVec3| view.project(point).map_or(Vec2::splat(-1e4), |seen| seen.at);
        if self.hull.is_plane() {
            let nearest = self.hull.nearest(view.camera.target);
            let foot = view.camera.target - nearest.normal * nearest.distance;
            return at(foot - nearest.normal * (42.0 / view.points_per_length()))
                + Vec2::Y * pitch * row;
        }
        let extent = self.hull.extent();
        if self.solid.wall.is_none()
            && self.thickness() > if self.is_metal() { 110.0 } else { 30.0 }
        {
            return at(extent.centre()) + Vec2::Y * pitch * row;
        }
        let is_low =
            extent.centre().y < self.stage.scene.extent().centre().y - 1e-6 * extent.radius();
        let (edge, away) = if is_low { (extent.min.y, 1.0) } else { (extent.max.y, -1.0) };
        at(extent.centre().with_y(edge)) + Vec2::Y * away * (12.0 + pitch * (row + 0.6))
    }
}
