//! Numbers as a textbook prints them.

use compute::scene::{Model, Scene};
use glam::DVec3;

/// Few readers know those beyond, so a power of ten takes their place.
const PREFIXES: [&str; 11] = ["a", "f", "p", "n", "µ", "m", "", "k", "M", "G", "T"];
const UNPREFIXED: i32 = 6;

/// An SI value to three figures with a prefix, such as "−4.49 kV/m", or "undefined".
pub fn si(value: f64, unit: &str) -> String {
    si_to(value, unit, 3)
}

/// As [`si`], to so many significant figures. Zeros at the end are left off.
pub fn si_to(value: f64, unit: &str, figures: usize) -> String {
    if !value.is_finite() {
        return "undefined".to_owned();
    }
    let (mantissa, exponent) = scientific(value, figures);
    let thousands = exponent.div_euclid(3);
    match usize::try_from(thousands + UNPREFIXED).ok().and_then(|index| PREFIXES.get(index)) {
        Some(prefix) => {
            let scaled = mantissa * 10f64.powi(exponent.rem_euclid(3));
            format!("{} {prefix}{unit}", number(scaled, figures))
        }
        None => format!("{} {unit}", number(value, figures)),
    }
}

/// One prefixed unit for a set of labels, so that they can be compared at a glance.
pub struct SharedPrefix {
    unit: String,
    factor: f64,
}

impl SharedPrefix {
    /// That of the largest value, or the next below if the smallest would be under a hundredth.
    pub fn of(values: impl IntoIterator<Item = f64>, unit: &str) -> Self {
        let sizes = values.into_iter().map(f64::abs).filter(|size| size.is_normal());
        let (least, most) = sizes.fold((f64::MAX, 0.0), |(a, b), size| (size.min(a), size.max(b)));
        let is_wide =
            |&(_, factor): &(&str, f64)| least < 0.00999 * factor && most < 100.0 * factor;
        let smaller = prefix(most).filter(is_wide).and_then(|_| prefix(most / 1000.0));
        let (prefix, factor) = smaller.or(prefix(most)).unwrap_or(("", 1.0));
        Self { unit: format!("{prefix}{unit}"), factor }
    }

    /// To as many as four figures.
    pub fn text(&self, value: f64) -> String {
        format!("{} {}", number(value / self.factor, 4), self.unit)
    }
}

/// The prefix that suits a value, and the factor that it stands for.
pub fn prefix(value: f64) -> Option<(&'static str, f64)> {
    let thousands = scientific(value, 6).1.div_euclid(3);
    Some((PREFIXES.get(usize::try_from(thousands + UNPREFIXED).ok()?)?, 1000f64.powi(thousands)))
}

/// A value rounded to so many significant figures.
pub fn rounded(value: f64, figures: usize) -> f64 {
    format!("{:.*e}", figures.max(1) - 1, value).parse().unwrap_or(value)
}

/// A plain number with a true minus sign, and a power of ten if it is very large or small.
pub fn number(value: f64, figures: usize) -> String {
    if !value.is_finite() {
        return "undefined".to_owned();
    }
    let (mantissa, exponent) = scientific(value, figures);
    let text = if (-4..6).contains(&exponent) {
        let decimals = (figures as i32 - 1 - exponent).max(0) as usize;
        let digits = format!("{:.decimals$}", mantissa * 10f64.powi(exponent));
        if decimals == 0 {
            digits
        } else {
            digits.trim_end_matches('0').trim_end_matches('.').into()
        }
    } else {
        format!("{mantissa}×10{}", superscript(exponent))
    };
    text.replace('-', "−")
}

/// As [`number`], with a plus sign too.
pub fn signed(value: f64, figures: usize) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value, figures))
}

/// A unit, for each metre of length if the scene is `2d`.
pub fn per_length(scene: &Scene, unit: &str) -> String {
    format!("{unit}{}", if scene.model == Model::TwoD { "/m" } else { "" })
}

/// The unit of `q`, which in `2d` is for each metre.
pub fn charge_unit(scene: &Scene) -> String {
    per_length(scene, scene.units.charge.symbol())
}

/// Breaks `text` at spaces into lines whose `width` fits in `max_width`.
pub fn wrap(text: &str, max_width: f32, width: impl Fn(&str) -> f32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        let mut used = f32::INFINITY;
        for word in paragraph.split_whitespace() {
            let more = width(" ") + width(word);
            match lines.last_mut() {
                Some(line) if used + more <= max_width => {
                    line.extend([" ", word]);
                    used += more;
                }
                _ => {
                    lines.push(word.to_owned());
                    used = width(word);
                }
            }
        }
    }
    lines
}

/// The largest of 1, 2 and 5 times a power of ten that is no more than `max`.
pub fn round_step(max: f64) -> f64 {
    // The slack keeps a value that is round but for its last bits from dropping a step.
    let max = max * (1.0 + 1e-9);
    let power = 10f64.powi(max.log10().floor() as i32);
    [5.0, 2.0].into_iter().map(|lead| lead * power).find(|step| *step <= max).unwrap_or(power)
}

/// The rounded mantissa, from 1 to under 10, and the power of ten.
fn scientific(value: f64, figures: usize) -> (f64, i32) {
    let text = format!("{:.*e}", figures.max(1) - 1, value + 0.0);
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.parse().unwrap_or(value), exponent.parse().unwrap_or(0))
}

/// A power in raised digits.
pub fn superscript(power: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raised =
        |character: char| character.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]);
    power.to_string().chars().map(raised).collect()
}

/// `value` to at most `digits` significant digits, with no trailing zeros and a true minus sign.
/// Whole numbers of ordinary size are given in full.
pub fn short(value: f64, digits: usize) -> String {
    let scientific = format!("{:.*e}", digits - 1, value + 0.0);
    let rounded: f64 = scientific.parse().unwrap_or(value);
    let text = match value.abs() {
        0.0 => "0".into(),
        size if size < 1e8 && value.fract() == 0.0 => value.to_string(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    };
    text.replace('-', "−")
}

/// A point's coordinates, without z if that is zero.
pub fn point(at: DVec3) -> String {
    let axes = if at.z == 0.0 { 2 } else { 3 };
    let coordinates: Vec<_> = at.to_array()[..axes].iter().map(|&x| short(x, 3)).collect();
    format!("({})", coordinates.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_take_the_prefix_that_they_have_after_rounding() {
        for (value, text) in [
            (0.0, "0 V"),
            (-0.0, "0 V"),
            (8.987, "8.99 V"),
            (999.6, "1 kV"),
            (-4494.0, "−4.49 kV"),
            (2.5e-5, "25 µV"),
            (0.1, "100 mV"),
            (4e-20, "4×10⁻²⁰ V"),
            (1.5e30, "1.5×10³⁰ V"),
            (-2e-31, "−2×10⁻³¹ V"),
            (f64::NAN, "undefined"),
            (f64::INFINITY, "undefined"),
        ] {
            assert_eq!(si(value, "V"), text);
        }
    }

    #[test]
    fn a_set_of_labels_has_one_prefix() {
        for (values, texts) in [
            ([0.0, -500.0, 1500.0], ["0 kV", "−0.5 kV", "1.5 kV"]),
            ([2.0, 100.0, 5000.0], ["2 V", "100 V", "5000 V"]),
        ] {
            assert_eq!(values.map(|value| SharedPrefix::of(values, "V").text(value)), texts);
        }
    }

    #[test]
    fn steps_are_round() {
        assert_eq!([0.99, 1.0, 4.9, 70.0].map(round_step), [0.5, 1.0, 2.0, 50.0]);
    }
}
