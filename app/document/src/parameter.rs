//! Any number of a scene, by its path in the scene file.
//!
//! A path is keys with full stops between them. Lists count from 1, and a vector's parts are `x`,
//! `y` and `z`: `charge.2.q`, `dielectric.1.at.x`, `background_field.y`.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use compute::scene::{Charge, Model};
use toml::{Table, Value};

use crate::document::Document;
use crate::notation;
use crate::objects::attachments;

const AXES: [&str; 3] = ["x", "y", "z"];
/// The keys of vectors that leave out a z of zero.
const VECTORS: [&str; 7] = ["at", "from", "to", "axis", "velocity", "background_field", "probes"];
/// Settings that have a path, but that [`paths`] does not offer.
const SETTINGS: [&str; 8] =
    ["camera", "flight", "layers", "lines", "style", "sweep", "timing", "tolerance"];
/// [`paths`] offers only so many items of any one list.
const MAX_OFFERED: usize = 24;

pub fn get(document: &Document, path: &str) -> Result<f64> {
    if let Some((index, part)) = of_charge(document, path) {
        return Ok(*part(&mut document.scene.charges[index].clone()));
    }
    let mut values = document.values();
    let value = find(&mut values, path).ok_or_else(|| unknown(document, path))?;
    Ok(value.as_float().or(value.as_integer().map(|whole| whole as f64)).unwrap_or_default())
}

/// The document with one number changed, if that leaves a valid scene. Annotations keep their hold
/// on what it moves.
pub fn set(document: &Document, path: &str, number: f64) -> Result<Document> {
    let (mut changed, mut values) = (document.clone(), Table::new());
    if let Some((index, part)) = of_charge(document, path) {
        *part(&mut Arc::make_mut(&mut changed.scene.charges)[index]) = number;
    } else {
        values = document.values();
        let value = find(&mut values, path).ok_or_else(|| unknown(document, path))?;
        *value = if value.is_integer() { (number.round() as i64).into() } else { number.into() };
        values.retain(|key, _| path.split('.').next() == Some(key));
    }
    let cannot = || format!("`{path}` cannot be {}", notation::short(number, 6));
    let mut changed = changed.with_values(values, document).with_context(cannot)?;
    attachments::follow_moves(document, &mut changed);
    Ok(changed)
}

type ChargePart = fn(&mut Charge) -> &mut f64;

fn of_charge(document: &Document, path: &str) -> Option<(usize, ChargePart)> {
    let (number, key) = path.strip_prefix("charge.")?.split_once('.')?;
    let part: ChargePart = match key {
        "q" => |charge| &mut charge.q,
        "at.x" => |charge| &mut charge.at.x,
        "at.y" => |charge| &mut charge.at.y,
        "at.z" => |charge| &mut charge.at.z,
        _ => return None,
    };
    Some((index(number).filter(|&index| index < document.scene.charges.len())?, part))
}

fn index(part: &str) -> Option<usize> {
    AXES.iter()
        .position(|axis| *axis == part)
        .or_else(|| part.parse::<usize>().ok()?.checked_sub(1))
}

fn find<'a>(values: &'a mut Table, path: &str) -> Option<&'a mut Value> {
    let mut parts = path.split('.');
    let mut key = parts.next().filter(|key| *key != "sweep")?;
    let mut value = values.get_mut(key)?;
    for part in parts {
        value = match value {
            Value::Table(table) => {
                key = part;
                table.get_mut(part)?
            }
            Value::Array(values) => {
                complete(key, values);
                values.get_mut(index(part)?)?
            }
            _ => return None,
        };
    }
    if key == "rotation" && value.is_array() {
        value = value.get_mut(2)?;
    }
    (value.is_float() || value.is_integer()).then_some(value)
}

fn complete(key: &str, values: &mut Vec<Value>) {
    if VECTORS.contains(&key) && matches!(values[..], [Value::Float(_), Value::Float(_)]) {
        values.push(0.0.into());
    }
}

/// Names the numbers whose paths begin most like this one.
fn unknown(document: &Document, path: &str) -> anyhow::Error {
    let shared =
        |other: &str| other.split('.').zip(path.split('.')).take_while(|(a, b)| a == b).count();
    let mut paths = paths(document, None);
    let most = paths.iter().map(|path| shared(path)).max();
    paths.retain(|path| Some(shared(path)) == most);
    let more = if paths.len() > 16 { " and others" } else { "" };
    paths.truncate(16);
    anyhow!("the scene has no number `{path}`; it has {}{more}", paths.join(", "))
}

/// The numbers that are worth offering in a list: those of the first charges, of the one at the
/// index `charge`, and of everything else in the scene.
pub fn paths(document: &Document, charge: Option<usize>) -> Vec<String> {
    let first = 0..document.scene.charges.len().min(MAX_OFFERED);
    let charges = first.chain(charge.filter(|&index| index >= MAX_OFFERED));
    let of_charge =
        |k: usize| ["q", "at.x", "at.y", "at.z"].map(|key| format!("charge.{}.{key}", k + 1));
    let mut paths: Vec<String> = charges.flat_map(of_charge).collect();
    let mut values = Vec::from_iter(document.values());
    values.retain(|(key, _)| key != "solvent" || document.scene.is_solvated());
    values.sort_by_key(|(key, _)| ["background_field", "permittivity"].contains(&key.as_str()));
    for (key, value) in values.into_iter().filter(|(key, _)| !SETTINGS.contains(&key.as_str())) {
        collect(&key, key.clone(), value, &mut paths);
    }
    let in_plane = |path: &String| match path.rsplit_once('.') {
        Some((of, axis)) if of.ends_with("rotation") => axis == "z",
        Some((of, "z")) => of.ends_with("size") && document.scene.model == Model::Slice,
        _ => true,
    };
    paths.retain(|path| document.scene.model == Model::ThreeD || in_plane(path));
    paths
}

fn collect(key: &str, path: String, value: Value, paths: &mut Vec<String>) {
    match value {
        Value::Float(_) => paths.push(path),
        Value::Table(mut table) => {
            // A polygon turns only about z, which is what a plain `rotation` means.
            if table.get("shape").and_then(Value::as_str) == Some("polygon") {
                table.insert("rotation".into(), 0.0.into());
            }
            table
                .into_iter()
                .for_each(|(key, it)| collect(&key, format!("{path}.{key}"), it, paths));
        }
        Value::Array(mut values) => {
            complete(key, &mut values);
            let is_vector =
                key != "arcs" && values.len() <= 3 && values.iter().all(Value::is_float);
            for (k, value) in values.into_iter().take(MAX_OFFERED).enumerate() {
                let part = if is_vector { AXES[k].to_owned() } else { (k + 1).to_string() };
                collect(key, format!("{path}.{part}"), value, paths);
            }
        }
        _ => {}
    }
}

/// What people call a number, such as "x of dielectric 1".
pub fn name(path: &str) -> String {
    let words = |parts: &[&str]| {
        let word = |part: &&str| match *part {
            "at" => None,
            "q" => Some("charge".into()),
            "probes" => Some("probe".into()),
            "points" => Some("corner".into()),
            "gauss" => Some("Gaussian surface".into()),
            other => Some(other.replace('_', " ")),
        };
        parts.iter().filter_map(word).collect::<Vec<String>>().join(" ")
    };
    match path.split('.').collect::<Vec<_>>()[..] {
        ["permittivity"] => "permittivity of the medium".into(),
        ["charge", number, "q"] => format!("charge {number}"),
        [list, number, ref rest @ ..] if number.parse::<usize>().is_ok() => {
            format!("{} of {}", words(rest), words(&[list, number]))
        }
        ref parts => words(parts),
    }
}

/// The unit in which the scene gives a number. It is empty for a plain ratio.
pub fn unit(document: &Document, path: &str) -> String {
    let scene = &document.scene;
    let key = path.rsplit('.').find(|part| index(part).is_none()).unwrap_or_default();
    match key {
        "q" if path.starts_with("particle") => scene.units.charge.symbol().into(),
        "q" | "charge" => notation::charge_unit(scene),
        "potential" => "V".into(),
        "background_field" => "V/m".into(),
        "rotation" | "arcs" | "yaw" | "pitch" => "°".into(),
        "velocity" => "m/s".into(),
        "mass" => "kg".into(),
        "salt" => "mol/L".into(),
        "temperature" => "K".into(),
        "duration" => "s".into(),
        "at" | "from" | "to" | "height" | "tube_radius" | "top_radius" | "probes" | "pinned"
        | "radius" | "length" | "width" | "depth" | "size" | "thickness" | "points" | "offset"
        | "target" | "half_span" => scene.units.length.symbol().into(),
        _ => String::new(),
    }
}

impl Document {
    /// A value of the swept number with its unit, to a hundredth of the sweep's range or better.
    pub fn swept_text(&self, value: f64) -> String {
        let step = 10f64.powf(((self.sweep.to - self.sweep.from).abs() / 100.0).log10().floor());
        let number = notation::number((value / step).round() * step, 8);
        let unit = unit(self, &self.sweep.vary);
        format!("{number}{}{unit}", if unit.is_empty() || unit == "°" { "" } else { " " })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCENE: &str = "model = '3d'\nprobes = [[0, 1]]\ncharge = [{ q = 2, at = [5, 0] }]
        shape = [{ kind = 'ring', q = 1, radius = 1, at = [0, 9] }]
        conductor = [{ shape = 'box', size = [1, 2, 3], potential = 7 }]
        dielectric = [{ shape = 'polygon', points = [[0, 0], [1, 0], [0, 1]], at = [9, 0] }]
        particle = [{ q = 1, mass = 1, at = [3, 3] }]";

    #[test]
    fn every_number_on_offer_can_be_set_and_changes_no_other() {
        let document = Document::from_toml(SCENE).unwrap();
        let paths = paths(&document, None);
        assert!(paths.len() > 40);
        for path in &paths {
            let value = get(&document, path).unwrap() + 0.25;
            let changed = set(&document, path, value).unwrap();
            for other in &paths {
                let wanted = if other == path { value } else { get(&document, other).unwrap() };
                assert_eq!(get(&changed, other).unwrap(), wanted, "{path}, {other}");
            }
            assert_eq!(set(&changed, path, value - 0.25).unwrap(), document, "{path}");
        }
    }

    #[test]
    fn a_wrong_path_or_value_is_explained() {
        let document = Document::from_toml(SCENE).unwrap();
        for (path, value, cause) in [
            ("conductor.1.radius", 1.0, "conductor.1.size.x"),
            ("charge.2.q", 1.0, "charge.1.q"),
            ("charge.0.q", 1.0, "no number"),
            ("conductor.1", 1.0, "no number"),
            ("shape.1.radius", -1.0, "above zero"),
        ] {
            let error = format!("{:#}", set(&document, path, value).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
