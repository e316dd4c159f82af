//! Icons, drawn as strokes on a 24 × 24 grid so that they are sharp at any scale.

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, vec2};

use Mark::{Arc, Dot, Fill, Line, Loop, Oval, Ring};

pub type Icon = &'static [Mark];

/// One stroke of an icon. The y axis points down.
pub enum Mark {
    Line(&'static [[f32; 2]]),
    Loop(&'static [[f32; 2]]),
    /// A filled convex polygon.
    Fill(&'static [[f32; 2]]),
    /// Centre and radius.
    Ring([f32; 2], f32),
    Dot([f32; 2], f32),
    /// Centre and the two radii.
    Oval([f32; 2], [f32; 2]),
    /// Centre, radius, and the first and last angle in degrees, clockwise from the right.
    Arc([f32; 2], f32, [f32; 2]),
}

const MIDDLE: [f32; 2] = [12., 12.];

pub const SELECT: Icon = &[Loop(&[[6., 4.], [19., 12.], [13., 13.5], [9.5, 19.5]])];
pub const POSITIVE: Icon =
    &[Ring(MIDDLE, 9.), Line(&[[7.5, 12.], [16.5, 12.]]), Line(&[[12., 7.5], [12., 16.5]])];
pub const NEGATIVE: Icon = &[Ring(MIDDLE, 9.), Line(&[[7.5, 12.], [16.5, 12.]])];
pub const NEUTRAL: Icon = &[Ring(MIDDLE, 9.)];
pub const PIN: Icon =
    &[Arc([12., 27.], 13., [222., 318.]), Line(&[[12., 9.], [12., 14.]]), Dot([12., 6.5], 3.2)];
pub const RAKE: Icon = &[
    Oval(MIDDLE, [3.5, 8.]),
    Line(&[[3., 6.5], [12., 4.], [21., 6.5]]),
    Line(&[[3., 12.], [21., 12.]]),
    Line(&[[3., 17.5], [12., 20.], [21., 17.5]]),
];
pub const PROBE: Icon = &[
    Ring([8., 16.], 4.),
    Dot([8., 16.], 1.2),
    Line(&[[11., 13.], [19.5, 4.5]]),
    Line(&[[13.5, 4.5], [19.5, 4.5], [19.5, 10.5]]),
];
pub const ROD: Icon = &[Loop(&[[3.5, 17.5], [17.5, 3.5], [20.5, 6.5], [6.5, 20.5]])];
pub const RING: Icon = &[Oval(MIDDLE, [10., 6.]), Oval(MIDDLE, [6., 2.6])];
pub const DISC: Icon = &[Oval(MIDDLE, [10., 6.]), Dot(MIDDLE, 1.2)];
pub const PLATE: Icon = &[Loop(&[[7., 7.], [22., 7.], [17., 17.], [2., 17.]])];
pub const GAUSS: Icon = &[
    Arc(MIDDLE, 8.5, [15., 75.]),
    Arc(MIDDLE, 8.5, [105., 165.]),
    Arc(MIDDLE, 8.5, [195., 255.]),
    Arc(MIDDLE, 8.5, [285., 345.]),
    Dot(MIDDLE, 2.6),
];
pub const PILLBOX: Icon =
    &[Line(&[[2., 12.], [22., 12.]]), Loop(&[[6.5, 6.5], [17.5, 6.5], [17.5, 17.5], [6.5, 17.5]])];
pub const PARTICLE: Icon = &[Arc([2., 3.], 16., [22., 85.]), Dot([17.8, 6.], 3.4)];
pub const RULER: Icon = &[
    Loop(&[[2.5, 8.], [21.5, 8.], [21.5, 16.], [2.5, 16.]]),
    Line(&[[7.2, 8.], [7.2, 11.5]]),
    Line(&[[12., 8.], [12., 12.5]]),
    Line(&[[16.8, 8.], [16.8, 11.5]]),
];
pub const PLAY: Icon = &[Fill(&[[7., 4.5], [19.5, 12.], [7., 19.5]])];
pub const PAUSE: Icon = &[
    Fill(&[[6., 5.], [10., 5.], [10., 19.], [6., 19.]]),
    Fill(&[[14., 5.], [18., 5.], [18., 19.], [14., 19.]]),
];
pub const MORE: Icon = &[
    Ring([7., 7.], 3.4),
    Loop(&[[14., 4.], [20., 4.], [20., 10.], [14., 10.]]),
    Loop(&[[7., 14.], [10.5, 20.], [3.5, 20.]]),
    Line(&[[13.5, 17.], [20.5, 17.]]),
    Line(&[[17., 13.5], [17., 20.5]]),
];
pub const UNDO: Icon = &[
    Line(&[[9., 5.], [4.5, 9.5], [9., 14.]]),
    Line(&[[4.5, 9.5], [14.5, 9.5]]),
    Arc([14.5, 14.5], 5., [-90., 90.]),
    Line(&[[14.5, 19.5], [10., 19.5]]),
];
pub const REDO: Icon = &[
    Line(&[[15., 5.], [19.5, 9.5], [15., 14.]]),
    Line(&[[19.5, 9.5], [9.5, 9.5]]),
    Arc([9.5, 14.5], 5., [90., 270.]),
    Line(&[[9.5, 19.5], [14., 19.5]]),
];
pub const FIT: Icon = &[
    Line(&[[4., 9.], [4., 4.], [9., 4.]]),
    Line(&[[15., 4.], [20., 4.], [20., 9.]]),
    Line(&[[20., 15.], [20., 20.], [15., 20.]]),
    Line(&[[9., 20.], [4., 20.], [4., 15.]]),
    Dot(MIDDLE, 2.),
];
pub const SNAP: Icon = &[
    Line(&[[9., 4.], [9., 20.]]),
    Line(&[[16., 4.], [16., 20.]]),
    Line(&[[4., 9.], [20., 9.]]),
    Line(&[[4., 16.], [20., 16.]]),
    Dot([9., 9.], 2.8),
];
pub const GALLERY: Icon = &[
    Loop(&[[4., 4.], [10., 4.], [10., 10.], [4., 10.]]),
    Loop(&[[14., 4.], [20., 4.], [20., 10.], [14., 10.]]),
    Loop(&[[4., 14.], [10., 14.], [10., 20.], [4., 20.]]),
    Loop(&[[14., 14.], [20., 14.], [20., 20.], [14., 20.]]),
];
pub const LECTURE: Icon = &[
    Loop(&[[3., 4.], [21., 4.], [21., 16.], [3., 16.]]),
    Line(&[[8., 21.], [12., 16.], [16., 21.]]),
    Fill(&[[10., 7.], [15., 10.], [10., 13.]]),
];
pub const EXPORT: Icon = &[
    Line(&[[4., 14.], [4., 20.], [20., 20.], [20., 14.]]),
    Line(&[[12., 15.], [12., 4.]]),
    Line(&[[7.5, 8.5], [12., 4.], [16.5, 8.5]]),
];
pub const THEME: Icon = &[
    Ring(MIDDLE, 8.),
    Fill(&[[12., 4.], [16., 5.1], [18.9, 8.], [20., 12.], [18.9, 16.], [16., 18.9], [12., 20.]]),
];
pub const SIDEBAR: Icon =
    &[Loop(&[[3., 5.], [21., 5.], [21., 19.], [3., 19.]]), Line(&[[15., 5.], [15., 19.]])];
pub const GAUGE: Icon =
    &[Arc([12., 15.], 9., [155., 385.]), Line(&[[12., 15.], [16., 10.]]), Dot([12., 15.], 1.8)];
pub const EYE: Icon = &[Oval(MIDDLE, [9.5, 6.]), Dot(MIDDLE, 2.8)];
pub const RETAKE: Icon = &[
    Loop(&[[3., 8.], [8., 8.], [9.5, 5.], [14.5, 5.], [16., 8.], [21., 8.], [21., 19.], [3., 19.]]),
    Ring([12., 13.], 3.),
];
pub const DUPLICATE: Icon =
    &[Loop(&[[9., 9.], [20., 9.], [20., 20.], [9., 20.]]), Line(&[[4., 15.], [4., 4.], [15., 4.]])];
pub const DELETE: Icon = &[
    Line(&[[4., 7.], [20., 7.]]),
    Line(&[[6., 7.], [7., 20.], [17., 20.], [18., 7.]]),
    Line(&[[9., 7.], [9.5, 4.], [14.5, 4.], [15., 7.]]),
];
pub const FLIP: Icon = &[
    Line(&[[4., 7.5], [11., 7.5]]),
    Line(&[[7.5, 4.], [7.5, 11.]]),
    Line(&[[19., 5.], [5., 19.]]),
    Line(&[[13., 17.], [20., 17.]]),
];
pub const ADD: Icon = &[Line(&[[5., 12.], [19., 12.]]), Line(&[[12., 5.], [12., 19.]])];
pub const TICK: Icon = &[Line(&[[4., 13.], [9.5, 18.5], [20., 6.]])];
pub const CLOSE: Icon = &[Line(&[[6., 6.], [18., 18.]]), Line(&[[18., 6.], [6., 18.]])];
pub const LEFT: Icon = &[Line(&[[15., 5.], [8., 12.], [15., 19.]])];
pub const RIGHT: Icon = &[Line(&[[9., 5.], [16., 12.], [9., 19.]])];
pub const UP: Icon = &[Line(&[[5., 15.], [12., 8.], [19., 15.]])];
pub const DOWN: Icon = &[Line(&[[5., 9.], [12., 16.], [19., 9.]])];
pub const INFO: Icon = &[Ring(MIDDLE, 9.), Line(&[[12., 11.], [12., 17.]]), Dot([12., 7.6], 1.2)];
pub const WARNING: Icon = &[
    Loop(&[[12., 3.5], [21.5, 20.], [2.5, 20.]]),
    Line(&[[12., 9.5], [12., 14.]]),
    Dot([12., 17.], 1.1),
];
pub const LOGO: Icon = &[
    Dot([4., 12.], 3.),
    Ring([20., 12.], 2.4),
    Line(&[[4., 12.], [17.5, 12.]]),
    Arc([12., 13.5], 8.2, [190., 332.]),
    Arc([12., 10.5], 8.2, [28., 170.]),
];

/// Draws `icon` as a square of side `size` round `centre`.
pub fn paint(painter: &Painter, icon: Icon, centre: Pos2, size: f32, colour: Color32) {
    let scale = size / 24.0;
    let corner = Rect::from_center_size(centre, vec2(size, size)).min;
    let place = |[x, y]: [f32; 2]| corner + vec2(x, y) * scale;
    let path = |points: &[[f32; 2]]| points.iter().copied().map(place).collect::<Vec<_>>();
    let stroke = Stroke::new((1.75 * scale).max(1.2), colour);
    painter.extend(icon.iter().map(|mark| match *mark {
        Line(points) => Shape::line(path(points), stroke),
        Loop(points) => Shape::closed_line(path(points), stroke),
        Fill(points) => Shape::convex_polygon(path(points), colour, Stroke::NONE),
        // egui strokes round shapes on their outside.
        Ring(at, radius) => {
            Shape::circle_stroke(place(at), radius * scale - stroke.width / 2.0, stroke)
        }
        Dot(at, radius) => Shape::circle_filled(place(at), radius * scale, colour),
        Oval(at, [x, y]) => {
            let radii = vec2(x, y) * scale - egui::Vec2::splat(stroke.width / 2.0);
            Shape::ellipse_stroke(place(at), radii, stroke)
        }
        Arc(at, radius, [first, last]) => {
            let along = |step: u8| {
                let angle = egui::lerp(first..=last, f32::from(step) / 16.0).to_radians();
                place(at) + egui::Vec2::angled(angle) * radius * scale
            };
            Shape::line((0..=16).map(along).collect(), stroke)
        }
    }));
}
