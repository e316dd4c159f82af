//! What is drawn over the picture to help editing, and is no part of any export.

use document::objects::{ObjectId, Role};
use document::view::Theme;
use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};
use figure::canvas::{self, Placing};
use figure::layers::DrawContext;
use figure::layers::placement::Placed;
use figure::layers::space::plane_rim;
use glam::{DVec3, Vec2};

use super::pointer::Pointer;
use crate::editor::{Editor, Grip, Hit, Progress, snap_step};
use crate::ui::objects::{self, Tool};
use crate::ui::paint::{colour32, on_screen};
use crate::ui::theme::{self, Palette};
use crate::ui::{icons, widgets};

/// A larger selection is shown by an even sample of its objects.
const MAX_MARKED: usize = 1500;
/// A profile with more handles than this shows no numbers on its points.
const MAX_NUMBERED: usize = 80;

struct Overlay<'a> {
    canvas: Rect,
    hovered: Option<Hit>,
    painter: &'a Painter,
    editor: &'a Editor,
    palette: Palette,
    background: Color32,
}

pub fn paint(
    painter: &Painter,
    canvas: Rect,
    editor: &Editor,
    pointer: &Pointer,
    tool: Option<&Tool>,
) {
    let palette = Palette::for_mode(editor.draft.theme() == Theme::Dark);
    let background = colour32(canvas::Palette::of(editor.draft.theme()).background);
    let overlay =
        Overlay { canvas, hovered: pointer.hovered, painter, editor, palette, background };
    if editor.viewport.snap
        && !editor.view().is_orbit()
        && (editor.draft.in_gesture() || tool.is_some() || pointer.carried.is_some())
    {
        overlay.snap_dots();
    }
    overlay.pins();
    overlay.annotations();
    overlay.selection();
    match editor.sketch {
        Some(_) => overlay.sketch(pointer.position),
        None => overlay.grips(),
    }
    if let Some([a, b]) = editor.gesture.selection_rectangle(&editor.draft) {
        let rect = Rect::from_two_pos(on_screen(canvas.min, a), on_screen(canvas.min, b));
        painter.rect(rect, 2, palette.accent_wash(), (1.0, palette.accent), StrokeKind::Middle);
    }
    if let Some((tool, position)) = pointer.carried {
        overlay.ghost(tool, position);
    } else if let Some((tool, at)) =
        tool.zip(pointer.position).filter(|_| pointer.hovered.is_none() && !editor.is_sketching())
    {
        overlay.ghost(tool, editor.viewport.position_under(&editor.draft, at));
    }
    if painter.ctx().input(|input| !input.raw.hovered_files.is_empty()) {
        overlay.message("Drop to open, or to add an STL mesh", palette.accent);
    } else if let Progress::Failed(cause) = editor.tracing.progress() {
        overlay.message(&widgets::sentence(cause), palette.error);
    } else if let Progress::Waiting { ahead } = editor.tracing.progress() {
        let text = format!(
            "Other programs hold the memory that tracing needs, and this window is number {} in the queue. \
                 You can go on editing, and the lines will catch up.",
            ahead + 1
        );
        overlay.message(&text, palette.warning);
    }
}

impl Overlay<'_> {
    fn project(&self, point: DVec3) -> Option<Pos2> {
        Some(on_screen(self.canvas.min, self.editor.view().project(point)?.at))
    }

    fn pins(&self) {
        let document = self.editor.document();
        let pins = document.seeding.pinned.iter().filter(|_| self.editor.draft.shows_lines());
        for at in pins.filter_map(|&pin| self.project(document.scene.place(pin))) {
            self.painter.circle(at, 4.0, self.palette.accent, (1.5, self.background));
        }
    }

    /// The points of line styles, and a frame round a float that the pointer is on.
    fn annotations(&self) {
        let (document, accent) = (self.editor.document(), self.palette.accent);
        let styles =
            document.annotations.line_styles.iter().filter(|_| !self.editor.lecture.is_running());
        for at in styles.filter_map(|style| self.project(document.scene.place(style.near))) {
            self.painter.circle(at, 3.0, self.background, (1.5, accent));
        }
        if let Some(Hit::Float(index, _)) = self.hovered {
            let stroke = Stroke::new(1.5, accent.gamma_multiply(0.6));
            self.editor
                .viewport
                .placed
                .get(index)
                .into_iter()
                .for_each(|it| self.frame(it, stroke));
        }
    }

    fn frame(&self, placed: &Placed, stroke: Stroke) {
        let [min, max] = placed.bounds.map(|at| on_screen(self.canvas.min, at));
        self.painter.rect_stroke(Rect { min, max }.expand(1.0), 4, stroke, StrokeKind::Outside);
    }

    fn selection(&self) {
        let (editor, radius_of) = (self.editor, self.editor.picker().mark_radii());
        let selection = editor.draft.selection();
        for &object in selection.iter().step_by(selection.len().div_ceil(MAX_MARKED).max(1)) {
            self.mark(object, radius_of(object), Stroke::new(2.0, self.palette.accent));
        }
        if let Some(object) =
            self.hovered.and_then(Hit::object).filter(|&id| !editor.draft.is_selected(id))
        {
            let faint = self.palette.accent.gamma_multiply(0.45);
            self.mark(object, radius_of(object), Stroke::new(2.0, faint));
        }
    }

    fn mark(&self, object: ObjectId, radius: f32, stroke: Stroke) {
        let document = self.editor.document();
        let (view, mut curves) = (self.editor.view(), object.outline(document).curves);
        let rim = |solid| plane_rim(&DrawContext::new(document, &view), solid);
        curves.extend(object.solid(document).filter(|_| object.body().is_some()).and_then(rim));
        let mut texts =
            self.editor.viewport.placed.iter().take_while(|it| it.placing == Placing::Pinned);
        if let Some(text) = texts.find(|text| ObjectId::owning(&text.name) == Some(object)) {
            self.frame(text, stroke);
        } else if curves.is_empty()
            && let Some(seen) = self.editor.view().project(object.position(document))
        {
            let (centre, radius) =
                (on_screen(self.canvas.min, seen.at), radius * seen.magnification);
            self.painter.circle_stroke(centre, radius + 1.0, (stroke.width + 3.0, self.background));
            self.painter.circle_stroke(centre, radius + 2.5, stroke);
        }
        for curve in curves {
            let points: Vec<_> = curve.iter().filter_map(|&point| self.project(point)).collect();
            self.painter.line(points, Stroke::new(9.0, stroke.color.gamma_multiply(0.28)));
        }
    }

    fn sketch(&self, pointer: Option<Vec2>) {
        let (lines, accent) = (self.editor.sketch_lines(pointer), self.palette.accent);
        let projected =
            |curve: &[DVec3]| Vec::from_iter(curve.iter().filter_map(|&at| self.project(at)));
        for guide in &lines.guides {
            self.painter.extend(Shape::dashed_line(&projected(guide), (1.0, accent), 6.0, 5.0));
        }
        let points = projected(&lines.points);
        self.painter.line(points.clone(), Stroke::new(2.0, accent));
        for at in points {
            self.painter.circle(at, 3.5, self.background, (2.0, accent));
        }
    }

    fn grips(&self) {
        let first = self.editor.draft.selection().first();
        let roles = first.map_or(Vec::new(), |object| object.roles(self.editor.document()));
        let origin = self
            .editor
            .draft
            .selection()
            .first()
            .map(|first| first.position(self.editor.document()));
        for (grip, point) in self.editor.picker().grips() {
            let Some(at) = self.project(point) else { continue };
            let grown = if self.hovered == Some(Hit::Grip(grip)) { 1.5 } else { 0.0 };
            let Palette { accent, on_accent, .. } = self.palette;
            match grip {
                Grip::Handle(_, handle) if matches!(roles.get(handle), Some(Role::Bend(_))) => {
                    self.painter.circle(at, 3.5 + grown, accent, (1.0, self.background));
                }
                Grip::Handle(_, handle) => {
                    self.painter.circle(at, 3.5 + grown, self.background, (2.0, accent));
                    if let Some(Role::Point(index)) =
                        roles.get(handle).filter(|_| roles.len() <= MAX_NUMBERED)
                    {
                        let away = origin
                            .and_then(|origin| self.project(origin))
                            .map_or(vec2(0.0, -1.0), |middle| (at - middle).normalized());
                        self.painter.text(
                            at + away * 14.0,
                            Align2::CENTER_CENTER,
                            index + 1,
                            theme::semibold(11.0),
                            accent,
                        );
                    }
                }
                Grip::Axis(axis) => {
                    let from = origin.and_then(|origin| self.project(origin)).unwrap_or(at);
                    self.painter.line_segment([from.lerp(at, 0.35), at], (2.0, accent));
                    self.painter.circle(at, 8.5 + grown, accent, (1.5, self.background));
                    let (name, font) = (["x", "y", "z"][axis], theme::semibold(12.0));
                    let middle = at - vec2(0.0, 1.0);
                    self.painter.text(middle, Align2::CENTER_CENTER, name, font, on_accent);
                }
                Grip::Plane(face) => {
                    // A cut with no map on it has nothing else to show where it lies.
                    if grown > 0.0 || self.editor.draft.in_gesture() {
                        let corners = self.editor.picker().planes()[face].corners();
                        let corners = corners.into_iter().filter_map(|corner| self.project(corner));
                        let pen = (1.0, accent.gamma_multiply(0.5));
                        self.painter.add(Shape::closed_line(corners.collect(), pen));
                    }
                    self.painter.circle(at, 10.0 + grown, accent, (1.5, self.background));
                    icons::paint(self.painter, icons::PLATE, at, 14.0, on_accent);
                }
            }
        }
    }

    /// Shows where the tool's object would be placed.
    fn ghost(&self, tool: &Tool, position: DVec3) {
        let Some(at) = self.project(position) else { return };
        let tint = objects::sign_tint(self.editor, tool.sign).unwrap_or(self.palette.accent);
        if !self.editor.draft.in_gesture() {
            self.painter.circle_filled(at, 13.0, self.background.gamma_multiply(0.7));
            icons::paint(self.painter, tool.icon, at, 30.0, tint.gamma_multiply(0.75));
        }
    }

    fn snap_dots(&self) {
        let (view, step) = (self.editor.view(), snap_step(&self.editor.view()));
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

    /// A sentence in a box in the upper part of the picture.
    fn message(&self, text: &str, colour: Color32) {
        let canvas = self.canvas;
        let width = (canvas.width() - 200.0).clamp(120.0, 520.0);
        let text = self.painter.layout(text.into(), theme::regular(14.0), self.palette.text, width);
        let bounds =
            Align2::CENTER_TOP.anchor_size(canvas.center_top() + vec2(0.0, 72.0), text.size());
        let frame = bounds.expand2(vec2(16.0, 12.0));
        self.painter.rect(frame, 10, self.palette.raised, (1.5, colour), StrokeKind::Inside);
        self.painter.galley(bounds.min, text, self.palette.text);
    }
}
