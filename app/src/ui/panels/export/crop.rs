//! The frame on the canvas that shows what an export holds.

use document::notation::{number, rounded};
use document::page::{Crop, Size};
use document::view::{Camera, Theme};
use egui::{
    Align2, Area, Color32, CursorIcon, Id, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2,
};

use crate::editor::Editor;
use crate::editor::export::Export;
use crate::ui::theme::{self, Palette};

/// A handle's side, and the least that a frame's may be.
const HANDLE: f32 = 16.0;
const MIN_SIDE: f32 = 48.0;

/// Each handle's place from the frame's middle, in half sides.
const HANDLES: [(Vec2, &str, CursorIcon); 8] = [
    (vec2(-1.0, -1.0), "top left", CursorIcon::ResizeNwSe),
    (vec2(1.0, -1.0), "top right", CursorIcon::ResizeNeSw),
    (vec2(-1.0, 1.0), "bottom left", CursorIcon::ResizeNeSw),
    (vec2(1.0, 1.0), "bottom right", CursorIcon::ResizeNwSe),
    (vec2(0.0, -1.0), "top", CursorIcon::ResizeVertical),
    (vec2(0.0, 1.0), "bottom", CursorIcon::ResizeVertical),
    (vec2(-1.0, 0.0), "left", CursorIcon::ResizeHorizontal),
    (vec2(1.0, 0.0), "right", CursorIcon::ResizeHorizontal),
];

/// The page as it lies on the canvas.
struct PageFrame {
    /// From the canvas's corner.
    rect: Rect,
    camera: Camera,
    size: Size,
}

impl PageFrame {
    fn of(editor: &Editor, export: &Export) -> Option<Self> {
        let ((document, options), view) = (export.picture(editor), editor.view());
        let (camera, shape) = (document.camera?, options.size.shape());
        let seen = view.project(camera.target)?;
        let short = (2.0 * camera.half_span * view.points_per_length()) as f32 * seen.magnification;
        let sides = shape * (short / shape.min_element());
        let rect = Rect::from_center_size(egui::pos2(seen.at.x, seen.at.y), vec2(sides.x, sides.y));
        rect.is_finite().then_some(Self { rect, camera, size: options.size })
    }

    /// Crops to another rectangle. The page keeps its width, and takes that shape if `reshapes`.
    fn set(&self, editor: &mut Editor, rect: Rect, reshapes: bool) {
        let middle = glam::Vec2::new(rect.center().x, rect.center().y);
        let scale = f64::from(rect.size().min_elem() / self.rect.size().min_elem());
        let (least, most) = Camera::HALF_SPANS.into_inner();
        let crop = Crop {
            target: editor.view().unproject(middle, self.camera.target),
            half_span: (self.camera.half_span * scale).clamp(least, most),
        };
        let height = rounded(self.size.width / f64::from(rect.aspect_ratio()), 4);
        editor.draft.edit(|document| {
            document.export.crop = Some(crop);
            if reshapes {
                document.export.size = Some(Size { height, ..self.size }.whole());
            }
        });
    }
}

/// Zooms out if the page reaches past the canvas, and leaves the page as it is.
pub fn reveal(editor: &mut Editor, export: &Export) {
    let (Some(frame), canvas) = (PageFrame::of(editor, export), editor.view().size) else { return };
    let fit = (vec2(canvas.x, canvas.y) / frame.rect.size()).min_elem();
    if fit < 0.97 {
        frame.set(editor, frame.rect, false);
        editor.viewport.zoom(&mut editor.draft, canvas / 2.0, f64::from(0.9 * fit));
    }
}

pub fn show(ui: &Ui, canvas: Rect, editor: &mut Editor, export: &Export) {
    let Some(frame) = PageFrame::of(editor, export) else { return };
    let (palette, painter) =
        (Palette::for_mode(editor.draft.theme() == Theme::Dark), ui.painter_at(canvas));
    let rect = frame.rect.translate(canvas.min.to_vec2());
    let within = |area: Rect| Rect::from_min_max(area.clamp(rect.min), area.clamp(rect.max));
    let (shown, reachable) = (within(canvas), within(canvas.shrink(HANDLE / 2.0)));
    let beside = canvas.with_min_y(shown.top()).with_max_y(shown.bottom());
    let outside = [
        canvas.with_max_y(shown.top()),
        canvas.with_min_y(shown.bottom()),
        beside.with_max_x(shown.left()),
        beside.with_min_x(shown.right()),
    ];
    outside
        .into_iter()
        .for_each(|part| _ = painter.rect_filled(part, 0, Color32::from_black_alpha(70)));
    painter.rect_stroke(shown, 0, (1.5, palette.accent), StrokeKind::Inside);

    for (place, name, cursor) in HANDLES {
        let at = reachable.center() + place * reachable.size() / 2.0;
        let handle = Rect::from_center_size(at, Vec2::splat(HANDLE));
        painter.rect(
            handle.shrink(3.5),
            2,
            palette.raised,
            (2.0, palette.accent),
            StrokeKind::Middle,
        );
        let response = grip(ui, handle, &format!("Crop: {name}")).on_hover_and_drag_cursor(cursor);
        if let Some(pointer) =
            response.interact_pointer_pos().filter(|_| response.drag_delta() != Vec2::ZERO)
        {
            let resized = resized(frame.rect, place, canvas.clamp(pointer) - canvas.min);
            frame.set(editor, resized, place.x * place.y == 0.0);
        }
    }
    let Size { width, height, unit } = frame.size;
    let text = format!("{} × {} {}", number(width, 5), number(height, 4), unit.symbol());
    let text = painter.layout_no_wrap(text, theme::semibold(12.0), palette.on_accent);
    let corner = reachable.right_top()
        + vec2(-HANDLE, if reachable.top() > canvas.top() + 30.0 { -24.0 } else { 0.0 });
    let tab = Align2::RIGHT_TOP.anchor_size(corner, text.size() + vec2(16.0, 8.0));
    painter.rect_filled(tab, 4, palette.accent);
    painter.galley(tab.min + vec2(8.0, 4.0), text, palette.on_accent);
    let moved =
        grip(ui, tab, "Move the crop").on_hover_and_drag_cursor(CursorIcon::Move).drag_delta();
    if moved != Vec2::ZERO {
        frame.set(editor, frame.rect.translate(moved), false);
    }
}

/// Something to drag, on a layer of its own so that the canvas does not take the press.
fn grip(ui: &Ui, rect: Rect, name: &str) -> Response {
    let area = Area::new(Id::unique(name)).fixed_pos(rect.min).constrain(false).fade_in(false);
    let response =
        area.show(ui.ctx(), |ui| ui.allocate_exact_size(rect.size(), Sense::DRAG).1).inner;
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, name));
    response
}

/// With the handle at `place` moved to `to`. A corner keeps the shape, and an edge changes it.
fn resized(rect: Rect, place: Vec2, to: Vec2) -> Rect {
    let fixed = rect.center() - place * rect.size() / 2.0;
    let reach = ((to - fixed.to_vec2()) * place).max(Vec2::splat(MIN_SIDE));
    let size = match (place.x, place.y) {
        (0.0, _) => vec2(rect.width(), reach.y),
        (_, 0.0) => vec2(reach.x, rect.height()),
        _ => rect.size() * (reach / rect.size()).max_elem(),
    };
    Rect::from_center_size(fixed + place * size / 2.0, size)
}
