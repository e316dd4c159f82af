//! The picture, and the pointer and the keyboard focus on it.

mod focus;
mod lines;
mod overlay;
mod pointer;
mod solids;

use document::objects::{Notes, ObjectId};
use egui::emath::TSTransform;
use egui::{Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo};
use figure::canvas::{Layer, Palette, View};
use glam::Vec2;

use super::paint::{self, colour32, on_screen};
use super::state::{AppState, SidebarTab};
use super::{objects, widgets};
use crate::editor::{Editor, Hit};
use focus::ObjectFocus;
use lines::Lines;
use pointer::Pointer;
use solids::Solids;

pub struct Canvas {
    pub rect: Rect,
    pub lines: Lines,
    pub pointer: Pointer,
    pub focus: ObjectFocus,
    solids: Solids,
    painter: paint::Painter,
    /// How many notes there were when the last gesture ended.
    notes: usize,
}

impl Canvas {
    pub fn new(context: &eframe::CreationContext) -> Self {
        let (pointer, focus, solids, painter, notes) = Default::default();
        Self {
            rect: Rect::ZERO,
            lines: Lines::new(context),
            pointer,
            focus,
            solids,
            painter,
            notes,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut AppState) -> Response {
        let (rect, editor) = (ui.available_rect_before_wrap(), &mut app.editor);
        self.rect = rect;
        editor.viewport.resize(&mut editor.draft, Vec2::new(rect.width(), rect.height()));
        let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Field picture"));
        self.pointer.handle(&response, rect, editor, &mut app.input);
        let opened =
            self.pointer.double_clicked(&response, editor).or_else(|| self.new_note(editor));
        if let Some(object) = opened.filter(|_| !editor.lecture.is_running()) {
            editor.draft.select([object]);
            (app.panels.hide_sidebar, app.panels.sidebar_tab) = (false, SidebarTab::Scene);
            let is_label = matches!(self.pointer.hovered, Some(Hit::Float(..)));
            let entry = objects::entry_of(object);
            widgets::focus_number(
                ui,
                if is_label { &["Label", "Label of x"] } else { entry.main_value },
            );
            ui.request_repaint();
        }
        if editor.update(ui.time(), &mut self.lines) {
            ui.request_repaint();
        }
        if rect.is_positive() {
            let painter = ui.painter_at(rect);
            self.paint_picture(&painter, editor);
            overlay::paint(&painter, rect, editor, &self.pointer, app.input.tool);
        }
        response
    }

    /// The note that has just been placed, and waits for its text.
    fn new_note(&mut self, editor: &Editor) -> Option<ObjectId> {
        let notes =
            Some(&editor.document().annotations.notes).filter(|_| !editor.draft.in_gesture())?;
        let next = ObjectId::of::<Notes>(std::mem::replace(&mut self.notes, notes.len()));
        (editor.draft.selection() == [next] && notes[next.index].text == objects::NEW_NOTE)
            .then_some(next)
    }

    fn paint_picture(&mut self, painter: &egui::Painter, editor: &mut Editor) {
        let mut lines = self.lines.draw(painter.ctx(), self.rect, editor);
        lines.take_if(|_| editor.picture.has_lines);
        let mut solids = self.solids.draw(painter.ctx(), self.rect, editor, &mut self.lines);
        let (picture, view) = (&editor.picture, editor.view());
        painter.rect_filled(
            self.rect,
            0,
            colour32(Palette::of(editor.document().style.theme).background),
        );

        painter.extend(solids.take_if(|_| lines.is_none() || picture.space.solids().hide_lines()));
        let mut lines = Some(lines.into_iter().chain(solids));

        let sharp = picture.sharp.groups().into_iter().map(|group| (group, None));
        let sampled = picture.sampled.iter().flat_map(|(list, made_for)| {
            let transform = reprojection(self.rect.min, made_for, &view);
            let groups = list.groups().into_iter();
            groups.map(move |group| {
                let moves = group.layer < Layer::Legend;
                (group, transform.filter(|_| moves))
            })
        });
        let mut groups: Vec<_> = sampled.chain(sharp).collect();
        groups.sort_by_key(|(group, _)| group.layer);

        for (group, transform) in &groups {
            painter.extend(lines.take_if(|_| group.layer >= Layer::Lines).into_iter().flatten());
            let first = painter.add(egui::Shape::Noop);
            self.painter.paint(painter, self.rect.min, [group]);
            if let Some(transform) = *transform {
                transform_since(painter, first, transform);
            }
        }
        painter.extend(lines.into_iter().flatten());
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

/// What moves layers that were made for an earlier plane view to where they belong now.
fn reprojection(origin: Pos2, then: &View, now: &View) -> Option<TSTransform> {
    if then == now || then.is_orbit() || now.is_orbit() {
        return None;
    }
    let scaling = (now.points_per_length() / then.points_per_length()) as f32;
    let (old, new) = (then.centre(), now.project(then.camera.target)?.at);
    let translation = on_screen(origin, new) - on_screen(origin, old) * scaling;
    Some(TSTransform { scaling, translation })
}
