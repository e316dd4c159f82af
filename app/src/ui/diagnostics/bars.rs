//! Memory as stacked bars.

use compute::device::Device;
use compute::memory::plan::{Allocation, Plan};
use egui::{Align2, Color32, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, vec2};

use crate::diagnostics::size;
use crate::ui::theme::{self, Palette};

/// Neighbours in a plan differ in lightness as well as hue.
const COLOURS: [(&str, u32); 12] = [
    ("charges", 0xd1495b),
    ("charge upload", 0xf0a3a0),
    ("shapes and bodies", 0x8c6d4f),
    ("tree cells", 0x3e8e5a),
    ("near lists", 0x9ccb6b),
    ("tree scratch", 0x5f7a3a),
    ("sort scratch", 0xc58bc9),
    ("seed upload", 0xe9cf62),
    ("line state", 0x7a5cc0),
    ("step log", 0x3b82d0),
    ("packed lines", 0x72c6e0),
    ("staging buffers", 0xe8933a),
];

/// A stretch of a bar.
pub struct Part {
    pub name: String,
    pub amount: f64,
    pub colour: Color32,
}

impl Part {
    pub fn bytes(name: &str, bytes: u64, colour: Color32) -> Self {
        Self { name: format!("{name}: {}", size(bytes)), amount: bytes as f64, colour }
    }
}

/// The colour that an allocation has everywhere in the panel.
pub fn colour_of(name: &str) -> Color32 {
    let rgb = COLOURS.iter().find(|(known, _)| *known == name).map_or(0x8b93a1, |(_, rgb)| *rgb);
    let [_, r, g, b] = rgb.to_be_bytes();
    Color32::from_rgb(r, g, b)
}

pub fn swatch(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(9.0, 9.0), Sense::hover());
    ui.painter().rect_filled(rect, 2, colour);
}

/// Parts side by side on a track that stands for `whole`. Returns where each was drawn.
pub fn stacked(ui: &mut Ui, height: f32, whole: f64, parts: &[Part]) -> Vec<Rect> {
    let (id, track) = ui.allocate_space(vec2(ui.available_width(), height));
    ui.painter().rect_filled(track, 2, Palette::of(ui).well);
    let whole = whole.max(parts.iter().map(|part| part.amount).sum()).max(f64::MIN_POSITIVE);
    // Each part that is there at all gets a hairline, and the rest of the track is shared out.
    let min_width = |part: &Part| if part.amount > 0.0 { 1.5 } else { 0.0 };
    let shared = track.width() - parts.iter().map(min_width).sum::<f32>();
    let mut left = track.left();
    let draw = |(index, part): (usize, &Part)| {
        let width = min_width(part) + shared * (part.amount / whole) as f32;
        let rect = Rect::from_x_y_ranges(left..=left + width, track.y_range());
        left += width;
        ui.painter().rect_filled(rect, 0, part.colour);
        let response = ui.interact(rect, id.with(index), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &part.name));
        response.on_hover_text(&part.name);
        rect
    };
    parts.iter().enumerate().map(draw).collect()
}

/// The budget with the plan's share of it, and under it that share enlarged to show its allocations.
pub fn budget(ui: &mut Ui, device: &Device, plan: &Plan) {
    let palette = Palette::of(ui);
    let part = |part: &Allocation| Part::bytes(part.name, part.bytes, colour_of(part.name));
    let parts: Vec<Part> = plan.allocations.iter().map(part).collect();
    let unused = plan.budget_bytes.saturating_sub(plan.planned_bytes);
    let whole = [
        Part::bytes("planned", plan.planned_bytes, palette.accent),
        Part::bytes("not needed", unused, palette.hover),
    ];
    let [planned, rest] = stacked(ui, 16.0, 0.0, &whole)[..] else { return };
    let caption = format!("{} not needed, of {} free", size(unused), size(device.free_bytes));
    if rest.width() > 230.0 {
        let (at, font) = (rest.right_center() - vec2(6.0, 0.0), theme::regular(11.0));
        ui.painter().text(at, Align2::RIGHT_CENTER, caption, font, palette.muted);
    }

    ui.add_space(6.0);
    let Some(bar) = stacked(ui, 22.0, 0.0, &parts).into_iter().reduce(Rect::union) else { return };
    let funnel =
        vec![planned.left_bottom(), planned.right_bottom(), bar.right_top(), bar.left_top()];
    ui.painter().add(Shape::convex_polygon(funnel, palette.accent_wash(), Stroke::NONE));
    legend(ui, plan);
}

fn legend(ui: &mut Ui, plan: &Plan) {
    let muted = Palette::of(ui).muted;
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 14.0;
        ui.spacing_mut().item_spacing = vec2(10.0, 2.0);
        ui.horizontal_wrapped(|ui| {
            for allocation in &plan.allocations {
                // One piece, so that a swatch never ends a row without its name.
                let name = ui.painter().layout_no_wrap(
                    allocation.name.into(),
                    theme::regular(11.5),
                    muted,
                );
                let (rect, _) =
                    ui.allocate_exact_size(name.size() + vec2(13.0, 0.0), Sense::hover());
                let swatch =
                    Rect::from_center_size(rect.left_center() + vec2(4.5, 0.0), vec2(9.0, 9.0));
                ui.painter().rect_filled(swatch, 2, colour_of(allocation.name));
                ui.painter().galley(rect.min + vec2(13.0, 0.0), name, muted);
            }
        });
    });
}
