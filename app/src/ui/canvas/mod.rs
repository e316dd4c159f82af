//! The picture, and the pointer and keys that act on it.

mod keyboard;
mod lines;
mod overlay;
mod pointer;

use eframe::egui_wgpu::RenderState;
use egui::emath::TSTransform;
use egui::{Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo};
use glam::Vec2;

use super::objects::Tool;
use super::paint::{self, colour32};
use crate::editor::{Editor, Hit};
use crate::view::{Layer, View};
use lines::Lines;

pub struct Canvas {
    pub rect: Rect,
    /// Where the pointer is on the canvas, if it is.
    pub pointer: Option<Vec2>,
    /// Whether the user has done anything here yet.
    pub touched: bool,
    pub lines: Lines,
    hovered: Option<Hit>,
    /// Whether a key has been pressed since the pointer last moved, which then points at nothing.
    pointer_is_parked: bool,
    keyboard: keyboard::Keyboard,
    painter: paint::Painter,
}

impl Canvas {
    pub fn new(graphics: Option<&RenderState>) -> Self {
        Self {
            rect: Rect::ZERO,
            pointer: None,
            touched: false,
            lines: Lines::new(graphics),
            hovered: None,
            pointer_is_parked: false,
            keyboard: keyboard::Keyboard::default(),
            painter: paint::Painter::default(),
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        editor: &mut Editor,
        tool: &mut Option<&'static Tool>,
    ) -> Response {
        self.rect = ui.available_rect_before_wrap();
        editor.resize(Vec2::new(self.rect.width(), self.rect.height()));
        let response = ui.allocate_rect(self.rect, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Field picture"));
        self.follow_pointer(&response, editor, tool);
        if editor.update(ui.time(), &mut self.lines) {
            ui.request_repaint();
        }
        if self.rect.is_positive() {
            let painter = ui.painter_at(self.rect);
            self.paint_picture(&painter, editor);
            self.paint_overlay(&painter, editor, *tool);
        }
        response
    }

    fn on_screen(&self, at: Vec2) -> Pos2 {
        self.rect.min + egui::vec2(at.x, at.y)
    }

    fn on_canvas(&self, at: Pos2) -> Vec2 {
        Vec2::new(at.x - self.rect.min.x, at.y - self.rect.min.y)
    }

    fn paint_picture(&mut self, painter: &egui::Painter, editor: &mut Editor) {
        let mut lines = self.lines.draw(painter.ctx(), self.rect, editor);
        let (picture, view) = (editor.picture(), editor.view());
        painter.rect_filled(self.rect, 0, colour32(editor.document().style.palette().background));

        let sharp = picture.sharp.groups(view.is_orbit()).into_iter().map(|group| (group, None));
        let sampled = picture.sampled.iter().flat_map(|(list, made_for)| {
            let catch_up = self.catch_up(made_for, &view);
            let groups = list.groups(made_for.is_orbit()).into_iter();
            groups.map(move |group| {
                let moves = group.layer < Layer::Legend;
                (group, catch_up.filter(|_| moves))
            })
        });
        let mut groups: Vec<_> = sampled.chain(sharp).collect();
        groups.sort_by_key(|(group, _)| group.layer);

        for (group, transform) in &groups {
            painter.extend(lines.take_if(|_| group.layer >= Layer::Lines));
            let first = painter.add(egui::Shape::Noop);
            self.painter.paint(painter, self.rect.min, [group]);
            if let Some(transform) = *transform {
                transform_since(painter, first, transform);
            }
        }
        painter.extend(lines);
    }

    /// What moves layers that were made for an earlier plane view to where they belong now.
    fn catch_up(&self, then: &View, now: &View) -> Option<TSTransform> {
        if then == now || then.is_orbit() || now.is_orbit() {
            return None;
        }
        let scaling = (now.points_per_length() / then.points_per_length()) as f32;
        let (old, new) = (then.centre(), now.project(then.camera.target)?.at);
        let translation = self.on_screen(new) - self.on_screen(old) * scaling;
        Some(TSTransform { scaling, translation })
    }
}

/// Moves the shapes painted since `first`, but not their clipping.
fn transform_since(painter: &egui::Painter, first: egui::layers::ShapeIdx, transform: TSTransform) {
    painter.ctx().graphics_mut(|layers| {
        let shapes = layers.entry(painter.layer_id());
        for index in first.0..shapes.next_idx().0 {
            shapes.mutate_shape(egui::layers::ShapeIdx(index), |clipped| {
                clipped.shape.transform(transform)
            });
        }
    });
}
