//! Perceptually uniform colour ramps.

use std::sync::LazyLock;

use document::view::{ColourRamp, Theme};
use glam::{Mat3, Vec3};

use super::colour::Colour;

const STEPS: usize = 255;

/// Colours at equal distances in the Oklab space.
#[derive(Debug, PartialEq)]
pub struct Ramp([Colour; STEPS]);

/// The ramps of one theme. Those of maps stay near the background, so that lines show on them, and
/// those of lines stay away from it.
pub struct Ramps {
    pub potential_map: Ramp,
    pub strength_map: Ramp,
    pub potential_lines: Ramp,
    pub strength_lines: Ramp,
    /// The potential on a lit surface, which is white at zero on any background.
    pub molecule: Ramp,
}

static ON_LIGHT: LazyLock<Ramps> = LazyLock::new(|| Ramps {
    potential_map: Ramp::diverging([0xfcfcfa, 0xa9cbee, 0x4c88d8], [0xfcfcfa, 0xf8bba4, 0xe05a46]),
    strength_map: Ramp::through(&[0xfffef6, 0xfdeab0, 0xfbb878, 0xf0806e, 0xc4569c]),
    potential_lines: Ramp::diverging(
        [0xa3a3ab, 0x5586cf, 0x143f96],
        [0xa3a3ab, 0xdd6f58, 0xb0140f],
    ),
    strength_lines: Ramp::through(&[0xf2b63e, 0xe4604e, 0xa12c7e, 0x4a1579, 0x140e36]),
    molecule: Ramp::blue_white_red(),
});

static ON_DARK: LazyLock<Ramps> = LazyLock::new(|| Ramps {
    potential_map: Ramp::diverging([0x14171e, 0x1d3f73, 0x3576d6], [0x14171e, 0x6f2c27, 0xcc4d3b]),
    strength_map: Ramp::through(&[0x0d0f1a, 0x2c145c, 0x6c1f7e, 0xae3579, 0xe85c60]),
    potential_lines: Ramp::diverging(
        [0x7c808a, 0x5b93e6, 0x8fd0ff],
        [0x7c808a, 0xe26d5a, 0xffb08a],
    ),
    strength_lines: Ramp::through(&[0x474a8f, 0x2a788e, 0x22a884, 0x7ad151, 0xfde725]),
    molecule: Ramp::blue_white_red(),
});

/// Lightness runs one way through zero, since two ends of one grey could not be told apart.
static IN_GREY: LazyLock<Ramps> = LazyLock::new(|| Ramps {
    potential_map: Ramp::through(&[0x787878, 0xffffff]),
    strength_map: Ramp::through(&[0xffffff, 0x787878]),
    potential_lines: Ramp::through(&[0x000000, 0xc0c0c0]),
    strength_lines: Ramp::through(&[0xc0c0c0, 0x000000]),
    molecule: Ramp::through(&[0x404040, 0xffffff]),
});

/// One ramp for a map, and one for lines.
type Pair = [Ramp; 2];

/// Each on a light background, and then on a dark one.
static PURPLE_ORANGE: LazyLock<[Pair; 2]> = LazyLock::new(|| {
    let light = [
        Ramp::diverging([0xfcfcfa, 0xcbbfe6, 0x8f73c6], [0xfcfcfa, 0xfbd094, 0xdd8019]),
        Ramp::diverging([0xa3a3ab, 0x8468bd, 0x452080], [0xa3a3ab, 0xd08428, 0x8f4800]),
    ];
    let dark = [
        Ramp::diverging([0x14171e, 0x3f2c6e, 0x8160cc], [0x14171e, 0x5e3a12, 0xb86c14]),
        Ramp::diverging([0x7c808a, 0xa083e0, 0xd9c4ff], [0x7c808a, 0xd68c30, 0xffcf80]),
    ];
    [light, dark]
});

static GREEN_BLUE: LazyLock<[Pair; 2]> = LazyLock::new(|| {
    let light = [
        Ramp::through(&[0xfefff0, 0xd2eeb4, 0x86d2b8, 0x4aaecb, 0x4d7fd0]),
        Ramp::through(&[0xa6ce4c, 0x2fa57e, 0x1a76a0, 0x233d8c, 0x130f40]),
    ];
    let dark = [
        Ramp::through(&[0x0d0f1a, 0x172a5e, 0x12537c, 0x0f7c78, 0x3fa055]),
        Ramp::through(&[0x474a8f, 0x2a788e, 0x22a884, 0x7ad151, 0xfde725]),
    ];
    [light, dark]
});

static GREY_ON_DARK: LazyLock<Pair> =
    LazyLock::new(|| [Ramp::through(&[0x101010, 0x808080]), Ramp::through(&[0x505050, 0xffffff])]);

static HEAT_LINES_ON_DARK: LazyLock<Ramp> =
    LazyLock::new(|| Ramp::through(&[0x6c2a8e, 0xbb3a7c, 0xf0705a, 0xfcb760, 0xfdf5b8]));

/// What a ramp colours.
#[derive(Clone, Copy, PartialEq)]
pub enum RampUse {
    Map,
    Lines,
}

impl Ramps {
    pub fn of(theme: Theme) -> &'static Self {
        match theme {
            Theme::Light | Theme::Projector => &ON_LIGHT,
            Theme::Dark => &ON_DARK,
            Theme::Print => &IN_GREY,
        }
    }
}

impl Ramp {
    /// The version of a chosen ramp that suits the theme and the use. `Auto` has none.
    pub fn chosen(choice: ColourRamp, theme: Theme, usage: RampUse) -> Option<&'static Self> {
        let is_dark = theme == Theme::Dark;
        let usual: &Ramps = if is_dark { &ON_DARK } else { &ON_LIGHT };
        let pair = match choice {
            ColourRamp::Auto => return None,
            ColourRamp::BlueRed => [&usual.potential_map, &usual.potential_lines],
            ColourRamp::Heat if is_dark => [&usual.strength_map, &*HEAT_LINES_ON_DARK],
            ColourRamp::Heat => [&usual.strength_map, &usual.strength_lines],
            ColourRamp::PurpleOrange => PURPLE_ORANGE[usize::from(is_dark)].each_ref(),
            ColourRamp::GreenBlue => GREEN_BLUE[usize::from(is_dark)].each_ref(),
            ColourRamp::Grey if is_dark => GREY_ON_DARK.each_ref(),
            ColourRamp::Grey => [&IN_GREY.strength_map, &IN_GREY.strength_lines],
        };
        Some(pair[usage as usize])
    }

    /// The colour a fraction `t` of the way along.
    #[inline]
    pub fn at(&self, t: f32) -> Colour {
        self.0[((t * STEPS as f32) as usize).min(STEPS - 1)]
    }

    fn through(stops: &[u32]) -> Self {
        let stops: Vec<Vec3> = stops.iter().map(|&stop| oklab(Colour::hex(stop))).collect();
        let length: f32 = stops.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        Self(std::array::from_fn(|step| {
            let mut left = length * step as f32 / (STEPS - 1) as f32;
            for pair in stops.windows(2) {
                let leg = pair[0].distance(pair[1]);
                if left < leg {
                    return from_oklab(pair[0].lerp(pair[1], left / leg));
                }
                left -= leg;
            }
            from_oklab(stops[stops.len() - 1])
        }))
    }

    fn blue_white_red() -> Self {
        Self::diverging([0xffffff, 0x8db2f7, 0x2456e0], [0xffffff, 0xfa9a8a, 0xdf2020])
    }

    /// Two ramps that run outwards from the middle.
    fn diverging(down: [u32; 3], up: [u32; 3]) -> Self {
        let (down, up, last) = (Self::through(&down), Self::through(&up), STEPS - 1);
        Self(std::array::from_fn(|step| {
            if 2 * step < last { down.0[last - 2 * step] } else { up.0[2 * step - last] }
        }))
    }
}

// The two matrices that define Oklab (Björn Ottosson, 2020).
const LMS_FROM_LINEAR: Mat3 = Mat3::from_cols_array(&[
    0.412_221, 0.211_903, 0.088_302, 0.536_333, 0.680_700, 0.281_719, 0.051_446, 0.107_397,
    0.629_979,
]);
const OKLAB_FROM_LMS_ROOTS: Mat3 = Mat3::from_cols_array(&[
    0.210_454, 1.977_998, 0.025_904, 0.793_618, -2.428_592, 0.782_772, -0.004_072, 0.450_594,
    -0.808_676,
]);

fn oklab(Colour([r, g, b, _]): Colour) -> Vec3 {
    let decode = |v: f32| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) };
    let linear = (Vec3::from([r, g, b].map(f32::from)) / 255.0).map(decode);
    OKLAB_FROM_LMS_ROOTS * (LMS_FROM_LINEAR * linear).map(f32::cbrt)
}

fn from_oklab(lab: Vec3) -> Colour {
    let encode =
        |v: f32| if v <= 0.003_130_8 { v * 12.92 } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 };
    let linear =
        LMS_FROM_LINEAR.inverse() * (OKLAB_FROM_LMS_ROOTS.inverse() * lab).map(|v| v * v * v);
    let [r, g, b] = linear.to_array().map(|v| (encode(v) * 255.0).round() as u8);
    Colour([r, g, b, 255])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canvas::Palette;

    #[test]
    fn strength_ramps_take_even_steps_and_keep_their_order_in_grey() {
        for ramps in [&*ON_LIGHT, &*ON_DARK, &*IN_GREY] {
            for ramp in [&ramps.strength_map, &ramps.strength_lines] {
                let marks: Vec<Vec3> = (0..=10).map(|k| oklab(ramp.at(k as f32 / 10.0))).collect();
                let steps: Vec<Vec3> = marks.windows(2).map(|pair| pair[1] - pair[0]).collect();
                for step in &steps {
                    assert!((step.length() / steps[0].length() - 1.0).abs() < 0.2, "{steps:?}");
                    assert!(step.x * steps[0].x > 0.0);
                }
            }
        }
    }

    #[test]
    fn the_two_signs_differ_in_grey() {
        for theme in [Theme::Light, Theme::Dark, Theme::Projector] {
            let palette = Palette::of(theme);
            assert!(oklab(palette.positive).x - oklab(palette.negative).x > 0.12, "{theme:?}");
        }
    }
}
