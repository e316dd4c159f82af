//! Solved numbers, with their errors and no more digits than those support.

use compute::analysis::{Load, MAX_CHARGES_FOR_ENERGY, Peak};
use compute::bem::{Estimate, Location};
use compute::field::{Field, Sample};
use compute::scene::{Model, Scene};
use glam::DVec3;

use crate::notation::{self, number, per_length};

/// The relative error past which a solve comes with a warning.
const WARNING_THRESHOLD: f64 = 0.01;
/// The significant figures of an exact value, and of a coarse one that has no error estimate yet.
const FIGURES: [usize; 2] = [6, 2];

/// The significant figures that are worth showing: down to the error's first digit.
pub fn figures(Estimate { value, error }: Estimate) -> usize {
    match error {
        0.0 => FIGURES[0],
        f64::INFINITY => FIGURES[1],
        _ => ((value.abs().log10().floor() - error.log10().floor()) as usize + 1).min(FIGURES[0]),
    }
}

/// The value alone, with the digits that its error makes meaningless rounded away.
pub fn rounded_value(estimate: Estimate) -> f64 {
    let is_below_error = estimate.error.is_finite() && estimate.value.abs() < estimate.error;
    if is_below_error { 0.0 } else { notation::rounded(estimate.value, figures(estimate)) }
}

/// Such as "73.5 ± 0.2 pF".
pub fn si(estimate: Estimate, unit: &str) -> String {
    let Estimate { value, error } = estimate;
    let size = if error.is_finite() { value.abs().max(error) } else { value };
    match notation::prefix(size) {
        Some((prefix, factor)) => {
            plain(estimate.scaled(factor.recip()), &format!("{prefix}{unit}"))
        }
        None => plain(estimate, unit),
    }
}

/// The same in a unit that takes no prefix.
fn plain(estimate: Estimate, unit: &str) -> String {
    let Estimate { value, error } = estimate;
    if error == 0.0 || !error.is_finite() {
        let about = if error == 0.0 { "" } else { "≈ " };
        return format!("{about}{} {unit}", number(value, figures(estimate)));
    }
    let power = error.log10().floor() as i32;
    let last_digit = 10f64.powi(power);
    let (value, error) =
        ((value / last_digit).round() * last_digit + 0.0, (error / last_digit).ceil() * last_digit);
    if (-6..4).contains(&power) {
        let decimals = (-power).max(0) as usize;
        format!("{value:.decimals$} ± {error:.decimals$} {unit}").replace('-', "−")
    } else {
        format!("{} ± {} {unit}", number(value, figures(estimate)), number(error, 1))
    }
}

/// A charge that is given in the scene's unit. Coulombs take whichever prefix suits.
pub fn charge(scene: &Scene, charge: Estimate) -> String {
    let unit = scene.units.charge;
    let Estimate { value, error } = charge;
    let sign = if value > error || (value > 0.0 && error.is_infinite()) { "+" } else { "" };
    let text = match unit.symbol().ends_with('C') {
        true => si(charge.scaled(unit.coulombs()), &per_length(scene, "C")),
        false => plain(charge, &notation::charge_unit(scene)),
    };
    text.strip_prefix("≈ ").map_or(format!("{sign}{text}"), |rest| format!("≈ {sign}{rest}"))
}

/// A vector with one error for all of its parts, such as "(1.25, 0, −0.30) ± 0.02 nN". Without a z
/// it has two parts. A part that is NaN has no limit.
pub fn vector(value: DVec3, error: f64, unit: &str) -> String {
    let size = value
        .to_array()
        .into_iter()
        .map(f64::abs)
        .fold(0.0, f64::max)
        .max(if error.is_finite() { error } else { 0.0 });
    let (prefix, factor) = notation::prefix(size).unwrap_or(("", 1.0));
    let (error, unit) = (error / factor, format!("{prefix}{unit}"));
    // A part that is lost in the rounding of the others is zero.
    let part = |value: f64| rounded_value(Estimate { value: value / factor, error });
    let shown = |value: f64| if value.abs() < 1e-6 * size { 0.0 } else { part(value) };
    let text =
        |it: f64| if it.is_nan() { "no limit".into() } else { number(shown(it), FIGURES[0]) };
    let parts = value.to_array().map(text);
    let parts = parts[..if shown(value.z) == 0.0 { 2 } else { 3 }].join(", ");
    match error {
        0.0 => format!("({parts}) {unit}"),
        f64::INFINITY => format!("≈ ({parts}) {unit}"),
        _ => {
            let last_digit = 10f64.powf(error.log10().floor());
            format!("({parts}) ± {} {unit}", number((error / last_digit).ceil() * last_digit, 1))
        }
    }
}

/// The force on a body, and the torque about its position. In a plane the torque is about z.
pub fn force_and_torque(scene: &Scene, load: &Load) -> [String; 2] {
    let (unit, error) = (per_length(scene, "N·m"), load.torque_error);
    let torque = match load.torque.truncate().length() <= error {
        _ if load.torque.is_nan() => "no limit".into(),
        true => si(Estimate { value: load.torque.z, error }, &unit),
        false => vector(load.torque, error, &unit),
    };
    [vector(load.force, load.force_error, &per_length(scene, "N")), torque]
}

/// A conductor's strongest field, and its place.
pub fn peak(scene: &Scene, peak: Option<Peak>) -> String {
    let Some(Peak { at, field, .. }) = peak else { return "none".into() };
    let radius = scene.extent().radius();
    let noise = DVec3::splat(1e-3 * at.length().max(1e-3 * radius).min(radius));
    let at = DVec3::select(at.abs().cmplt(noise), DVec3::ZERO, at);
    let place = format!("{} {}", notation::point(at), scene.units.length.symbol());
    match field {
        Some(field) => format!("{} at {place}", si(field, "V/m")),
        None => format!("no limit, at a sharp edge such as {place}"),
    }
}

/// Why [`energy_estimate`](compute::analysis::energy_estimate) gave none.
pub fn why_no_energy(scene: &Scene) -> &'static str {
    match &scene.bodies {
        _ if scene.charges.len() > MAX_CHARGES_FOR_ENERGY => "it is not summed for so many charges",
        bodies if !bodies.is_empty() && scene.background_field != DVec3::ZERO => {
            "a background field's energy with bodies depends on what makes that field"
        }
        bodies if bodies.space_charges.is_empty() || bodies.dielectrics.is_empty() => {
            "two sources coincide"
        }
        _ => "it is not found for space charge that lies in more than one permittivity",
    }
}

/// The unit of a dipole moment, which in `2d` is for each metre.
pub fn dipole_unit(scene: &Scene) -> String {
    per_length(scene, &format!("{}·{}", scene.units.charge.symbol(), scene.units.length.symbol()))
}

/// In farads, which in `2d` are for each metre.
pub fn capacitance(scene: &Scene, farads: Estimate) -> String {
    si(farads, &per_length(scene, "F"))
}

/// Why a scene's only conductor has no capacitance, if that is so. Its matrix is then a zero.
pub fn why_no_capacitance(scene: &Scene) -> Option<&'static str> {
    match scene.bodies.conductors.len() {
        1 if scene.bodies.plane().is_some() => {
            Some("a ground plane is endless, and has a capacitance only to another conductor")
        }
        1 if scene.model == Model::TwoD => Some(
            "in 2D the potential has no limit far away, so a conductor has a capacitance only to \
             another one",
        ),
        _ => None,
    }
}

/// A probe's reading with its errors, which are zero in a scene without bodies.
pub struct ProbeReading {
    pub strength: Estimate,
    pub potential: Estimate,
    /// Rounded to the strength's error.
    pub field: DVec3,
}

impl ProbeReading {
    pub fn new(field: &Field, at: DVec3, sample: Sample) -> Self {
        let errors = field.uncertainty(at).unwrap_or_default();
        let last_digit = 10f64.powf(errors.field.log10().floor());
        let rounded = (sample.field / last_digit).round() * last_digit;
        Self {
            strength: Estimate { value: sample.field.length(), error: errors.field },
            potential: Estimate { value: sample.potential, error: errors.potential },
            field: if last_digit.is_normal() { rounded } else { sample.field },
        }
    }
}

/// What to add to the reading of a probe that is on or in metal.
pub fn location_note(location: Location) -> Option<String> {
    match location {
        Location::Outside => None,
        Location::On(k) => Some(format!("on conductor {}: the field just outside", k + 1)),
        Location::Inside(k) => Some(format!("inside conductor {}", k + 1)),
    }
}

/// The warning for a field whose estimated error is past 1%. A preview has none.
pub fn accuracy_warning(field: &Field) -> Option<String> {
    let response = field.response().filter(|response| !response.is_preview())?;
    warning_for(field.scene(), response.relative_error())
}

/// The same for a capacitance matrix, by the errors on its diagonal.
pub fn matrix_warning(scene: &Scene, matrix: &[Vec<Estimate>]) -> Option<String> {
    let diagonal = matrix.iter().enumerate().map(|(k, row)| row[k].error / row[k].value.abs());
    warning_for(scene, diagonal.filter(|error| error.is_finite()).fold(0.0, f64::max))
}

fn warning_for(scene: &Scene, error: f64) -> Option<String> {
    let cause = match scene.bodies.tolerance > error / 2.0 {
        true => "a smaller tolerance would improve them",
        false => "the solver could not resolve all of the scene's detail",
    };
    let percent = (100.0 * error).ceil();
    (error > WARNING_THRESHOLD)
        .then(|| format!("the bodies' results may be out by {percent}%: {cause}"))
}

/// The capacitance between a scene's two conductors when they have equal and opposite charges.
pub fn capacitance_between(scene: &Scene, matrix: &[Vec<Estimate>]) -> Option<Estimate> {
    let [first, second] = matrix else { return None };
    // With a ground plane, or in 2D, they have no other charges and the matrix is singular.
    if scene.model == Model::TwoD || scene.bodies.plane().is_some() {
        return Some(first[1].scaled(-1.0));
    }
    // Their mutual capacitance, in parallel with their two capacitances to infinity in series.
    let [a, b] = [first, second].map(|row| (row[0].value + row[1].value).max(0.0));
    let share = if a + b > 0.0 { a / (a + b) } else { 0.0 };
    let error = first[0].error * (1.0 - share).powi(2)
        + second[1].error * share.powi(2)
        + first[1].error * 2.0 * share * (1.0 - share);
    Some(Estimate { value: share * b - first[1].value, error })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_digit_goes_past_the_error() {
        for (value, error, text) in [
            (7.35104e-11, 1.7e-13, "73.5 ± 0.2 pF"),
            (-1.0, 5e-4, "−1.0000 ± 0.0005 F"),
            (1e-9, 3e-6, "0 ± 3 µF"),
            (1234.5, 60.0, "1.23 ± 0.06 kF"),
            (12.0, 0.0, "12 F"),
            (0.0, 0.0, "0 F"),
            (0.1234, f64::INFINITY, "≈ 120 mF"),
        ] {
            assert_eq!(si(Estimate { value, error }, "F"), text);
        }
        let force = DVec3::new(1.2512e-9, 3e-13, -3.04e-10);
        assert_eq!(vector(force, 1.2e-11, "N"), "(1.25, 0, −0.3) ± 0.02 nN");
        assert_eq!(
            vector(force.with_y(f64::NAN), 1.2e-11, "N"),
            "(1.25, no limit, −0.3) ± 0.02 nN"
        );
        assert_eq!(vector(force.with_z(1e-25), 0.0, "N"), "(1.2512, 0.0003) nN");
    }
}
