//! What is drawn over the picture for the hand's sake, and is no part of any export.

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};
use glam::{DVec3, Vec2};

use super::Canvas;
use crate::editor::{Editor, Grip, Hit, ObjectId, Progress};
use crate::ui::objects::{self, Tool};
use crate::ui::paint::colour32;
use crate::ui::theme::{self, Palette};
use crate::ui::{icons, toasts};
use crate::view::Theme;

/// A larger selection is shown by an even sample of its objects.
const MOST_MARKED: usize = 1500;

struct Overlay<'a> {
    canvas: &'a Canvas,
    painter: &'a Painter,
    editor: &'a Editor,
    palette: Palette,
    paper: Color32,
}

impl Canvas {
    pub(super) fn paint_overlay(&self, painter: &Painter, editor: &Editor, tool: Option<&Tool>) {
        let palette = Palette::for_darkness(editor.theme() == Theme::Dark);
        let paper = colour32(editor.document().style.palette().background);
        let overlay = Overlay { canvas: self, painter, editor, palette, paper };
        if editor.snap && !editor.view().is_orbit() && (editor.is_holding() || tool.is_some()) {
            overlay.snap_dots();
        }
        overlay.pins();
        overlay.selection();
        overlay.grips();
        if let Some([a, b]) = editor.selection_rectangle() {
            let rect = Rect::from_two_pos(self.on_screen(a), self.on_screen(b));
            painter.rect(rect, 2, palette.accent_wash(), (1.0, palette.accent), StrokeKind::Middle);
        }
        if let Some((tool, at)) = tool.zip(self.pointer).filter(|_| self.hovered.is_none()) {
            overlay.ghost(tool, at);
        }
        if painter.ctx().input(|input| !input.raw.hovered_files.is_empty()) {
            overlay.message("Drop to open", palette.accent);
        } else if let Progress::Failed(cause) = editor.tracing().progress() {
            overlay.message(&toasts::sentence(cause), palette.error);
        } else if let Progress::Waiting { ahead } = editor.tracing().progress() {
            let text = format!(
                "Other programs hold the memory that tracing needs, and this window is number {} in the queue. \
                 You can go on editing, and the lines will catch up.",
                ahead + 1
            );
            overlay.message(&text, palette.warning);
        }
    }
}

impl Overlay<'_> {
    fn project(&self, point: DVec3) -> Option<Pos2> {
        Some(self.canvas.on_screen(self.editor.view().project(point)?.at))
    }

    fn pins(&self) {
        let document = self.editor.document();
        let pins = document.seeding.pinned.iter().filter(|_| document.layers.lines);
        for at in pins.filter_map(|&pin| self.project(document.scene.place(pin))) {
            self.painter.circle(at, 4.0, self.palette.accent, (1.5, self.paper));
        }
    }

    fn selection(&self) {
        let (editor, radius_of) = (self.editor, self.editor.mark_radii());
        let selection = editor.selection();
        for &object in selection.iter().step_by(selection.len().div_ceil(MOST_MARKED).max(1)) {
            self.mark(object, radius_of(object), Stroke::new(2.0, self.palette.accent));
        }
        if let Some(Hit::Mark(object) | Hit::Outline(object)) = self.canvas.hovered
            && !editor.is_selected(object)
        {
            self.mark(
                object,
                radius_of(object),
                Stroke::new(2.0, self.palette.accent.gamma_multiply(0.45)),
            );
        }
    }

    fn mark(&self, object: ObjectId, radius: f32, stroke: Stroke) {
        let document = self.editor.document();
        let curves = object.outline(document).curves;
        if curves.is_empty()
            && let Some(seen) = self.editor.view().project(object.position(document))
        {
            let (centre, radius) = (self.canvas.on_screen(seen.at), radius * seen.magnification);
            self.painter.circle_stroke(centre, radius + 1.0, (stroke.width + 3.0, self.paper));
            self.painter.circle_stroke(centre, radius + 2.5, stroke);
        }
        for curve in curves {
            let points: Vec<_> = curve.iter().filter_map(|&point| self.project(point)).collect();
            self.painter.line(points, Stroke::new(9.0, stroke.color.gamma_multiply(0.28)));
        }
    }

    fn grips(&self) {
        let origin =
            self.editor.selection().first().map(|first| first.position(self.editor.document()));
        for (grip, point) in self.editor.grips() {
            let Some(at) = self.project(point) else { continue };
            let grown = if self.canvas.hovered == Some(Hit::Grip(grip)) { 1.5 } else { 0.0 };
            let accent = self.palette.accent;
            match grip {
                Grip::Handle(..) => {
                    self.painter.circle(at, 3.5 + grown, self.paper, (2.0, accent));
                }
                Grip::Axis(axis) => {
                    let from = origin.and_then(|origin| self.project(origin)).unwrap_or(at);
                    self.painter.line_segment([from.lerp(at, 0.35), at], (2.0, accent));
                    self.painter.circle(at, 8.5 + grown, accent, (1.5, self.paper));
                    let (name, font) = (["x", "y", "z"][axis], theme::semibold(12.0));
                    let middle = at - vec2(0.0, 1.0);
                    self.painter.text(
                        middle,
                        Align2::CENTER_CENTER,
                        name,
                        font,
                        self.palette.on_accent,
                    );
                }
                Grip::Plane => {
                    self.painter.circle(at, 10.0 + grown, accent, (1.5, self.paper));
                    icons::paint(self.painter, icons::PLATE, at, 14.0, self.palette.on_accent);
                }
            }
        }
    }

    /// Shows where a press would place the tool's object.
    fn ghost(&self, tool: &Tool, pointer: Vec2) {
        let Some(at) = self.project(self.editor.place_under(pointer)) else { return };
        let tint = objects::sign_tint(self.editor, tool.sign).unwrap_or(self.palette.accent);
        if !self.editor.is_holding() {
            self.painter.circle_filled(at, 13.0, self.paper.gamma_multiply(0.7));
            icons::paint(self.painter, tool.icon, at, 30.0, tint.gamma_multiply(0.75));
        }
    }

    fn snap_dots(&self) {
        let (view, step) = (self.editor.view(), self.editor.snap_step());
        let corner = view.unproject(Vec2::ZERO, view.camera.target);
        let Some(first) = self.project((corner / step).round() * step) else { return };
        let pitch = (step * view.points_per_length()) as f32;
        let counts = (view.size / pitch).as_uvec2() + 2;
        let mut dots = Mesh::default();
        for (column, row) in (0..counts.x).flat_map(|x| (0..counts.y).map(move |y| (x, y))) {
            let centre = first + vec2(column as f32, row as f32) * pitch;
            let dot = Rect::from_center_size(centre.round(), vec2(2.0, 2.0));
            dots.add_colored_rect(dot, self.palette.muted.gamma_multiply(0.55));
        }
        self.painter.add(Shape::mesh(dots));
    }

    /// A sentence on a card in the upper part of the picture.
    fn message(&self, text: &str, colour: Color32) {
        let canvas = self.canvas.rect;
        let width = (canvas.width() - 200.0).clamp(120.0, 520.0);
        let text = self.painter.layout(text.into(), theme::regular(14.0), self.palette.text, width);
        let place =
            Align2::CENTER_TOP.anchor_size(canvas.center_top() + vec2(0.0, 72.0), text.size());
        let card = place.expand2(vec2(16.0, 12.0));
        self.painter.rect(card, 10, self.palette.raised, (1.5, colour), StrokeKind::Inside);
        self.painter.galley(place.min, text, self.palette.text);
    }
}
