//! The window's colours, type and spacing.

use std::sync::Arc;

use document::view::Typeface;
use egui::epaint::text::{
    FallbackRequest, FontInsert, FontPriority, FontProvider, InsertFontFamily,
};
use egui::style::WidgetVisuals;
use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Shadow, Stroke,
    Style, TextStyle, Theme, Ui, vec2,
};
use figure::canvas::text;

/// The height of a button, field or list row.
pub const ROW_HEIGHT: f32 = 26.0;
pub const RADIUS: u8 = 6;
const SEMIBOLD: &str = "semibold";

/// The colours of everything round the picture. The picture's own come from its style.
#[derive(Clone, Copy)]
pub struct Palette {
    pub panel: Color32,
    /// Menus, dialogs and whatever else floats.
    pub raised: Color32,
    /// Fields and buttons at rest.
    pub well: Color32,
    pub hover: Color32,
    pub border: Color32,
    pub text: Color32,
    pub muted: Color32,
    /// Neither red nor blue, which belong to the charges.
    pub accent: Color32,
    pub on_accent: Color32,
    pub warning: Color32,
    pub error: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

impl Palette {
    const LIGHT: Self = Self {
        panel: rgb(0xf7f7f8),
        raised: rgb(0xffffff),
        well: rgb(0xebecef),
        hover: rgb(0xdfe1e6),
        border: rgb(0xdcdee3),
        text: rgb(0x1c2027),
        muted: rgb(0x626a77),
        accent: rgb(0x0b7a6e),
        on_accent: rgb(0xffffff),
        warning: rgb(0x9a5b00),
        error: rgb(0xb4261c),
    };

    const DARK: Self = Self {
        panel: rgb(0x191c22),
        raised: rgb(0x21252d),
        well: rgb(0x2a2f39),
        hover: rgb(0x373d49),
        border: rgb(0x2f343e),
        text: rgb(0xe6e8ec),
        muted: rgb(0x99a1af),
        accent: rgb(0x45d0bb),
        on_accent: rgb(0x06231f),
        warning: rgb(0xf0b552),
        error: rgb(0xff8b80),
    };

    pub fn of(ui: &Ui) -> Self {
        Self::for_mode(ui.visuals().dark_mode)
    }

    pub fn for_mode(dark: bool) -> Self {
        if dark { Self::DARK } else { Self::LIGHT }
    }

    /// The accent, faint enough to lie behind text.
    pub fn accent_wash(self) -> Color32 {
        self.accent.gamma_multiply(0.16)
    }
}

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(SEMIBOLD.into()))
}

/// The frame of a group of controls that stands out from its panel.
pub fn raised(ui: &Ui) -> Frame {
    let palette = Palette::of(ui);
    Frame::new().fill(palette.raised).stroke((1.0, palette.border)).corner_radius(9)
}

/// The frame of a panel that floats over the picture.
pub fn floating(style: &Style) -> Frame {
    Frame::popup(style).corner_radius(10).inner_margin(4)
}

pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    ctx.add_font_provider(Arc::new(PictureFonts));
    ctx.options_mut(|options| {
        // The desktops' usual delay. egui's is shorter, and one slow frame can use it up.
        options.input_options.max_double_click_delay = 0.5;
        // A press on the canvas changes the selection, so what was typed must be taken before that.
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses;
    });
    for theme in [Theme::Light, Theme::Dark] {
        ctx.style_mut_of(theme, |style| {
            set_type_and_spacing(style);
            set_colours(style, Palette::for_mode(theme == Theme::Dark));
        });
    }
}

/// Gives the panels the same fonts for unusual characters as the picture has.
struct PictureFonts;

impl FontProvider for PictureFonts {
    fn font_for(&self, request: &FallbackRequest) -> Option<FontInsert> {
        let font = text::font_for(request.cluster.chars().next()?, Typeface::Sans)?;
        let data = FontData { index: font.index, ..FontData::from_static(font.data) };
        let (family, priority) = (request.family.clone(), FontPriority::Lowest);
        Some(FontInsert::new(&font.name, data, vec![InsertFontFamily { family, priority }]))
    }
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    let faces = [
        ("regular", FontFamily::Proportional, assets::FONT),
        (SEMIBOLD, FontFamily::Name(SEMIBOLD.into()), assets::FONT_SEMIBOLD),
    ];
    for (name, family, bytes) in faces {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [vec![name.into()], fallbacks.clone()].concat());
    }
    fonts.families.entry(FontFamily::Monospace).or_default().push("regular".into());
    fonts
}

fn set_type_and_spacing(style: &mut Style) {
    style.text_styles = [
        (TextStyle::Small, regular(11.5)),
        (TextStyle::Body, regular(13.0)),
        (TextStyle::Button, regular(13.0)),
        (TextStyle::Heading, semibold(17.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.35;
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 6.0);
    spacing.button_padding = vec2(9.0, 4.0);
    spacing.interact_size = vec2(36.0, ROW_HEIGHT);
    spacing.window_margin = Margin::same(18);
    spacing.menu_margin = Margin::same(7);
    spacing.slider_rail_height = 4.0;
    spacing.extra_text_line_spacing = 1.0;
    spacing.tooltip_width = 300.0;
    spacing.combo_height = 320.0;
}

fn set_colours(style: &mut Style, palette: Palette) {
    let look = |fill, outline| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: outline,
        corner_radius: RADIUS.into(),
        fg_stroke: Stroke::new(1.3, palette.text),
        expansion: 0.0,
    };
    let border = Stroke::new(1.0, palette.border);
    let visuals = &mut style.visuals;
    visuals.widgets.noninteractive = look(palette.panel, border);
    visuals.widgets.inactive = look(palette.well, Stroke::NONE);
    visuals.widgets.hovered = look(palette.hover, Stroke::NONE);
    visuals.widgets.active = look(palette.hover, Stroke::new(1.5, palette.accent));
    visuals.widgets.open = look(palette.hover, Stroke::NONE);
    visuals.selection.bg_fill = palette.panel.lerp_to_gamma(palette.accent, 0.32);
    visuals.selection.stroke = Stroke::new(1.3, palette.text);
    visuals.text_cursor.stroke = Stroke::new(1.5, palette.accent);
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.weak_text_color = Some(palette.muted);
    visuals.hyperlink_color = palette.accent;
    visuals.warn_fg_color = palette.warning;
    visuals.error_fg_color = palette.error;
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.raised;
    visuals.window_stroke = border;
    visuals.extreme_bg_color = palette.well;
    visuals.faint_bg_color = palette.well.gamma_multiply(0.5);
    visuals.window_corner_radius = 12.into();
    visuals.menu_corner_radius = 9.into();
    visuals.slider_trailing_fill = true;
    let color = Color32::from_black_alpha(if visuals.dark_mode { 90 } else { 24 });
    visuals.popup_shadow = Shadow { offset: [0, 3], blur: 14, spread: 0, color };
    visuals.window_shadow = Shadow { offset: [0, 10], blur: 36, spread: 0, color };
}
