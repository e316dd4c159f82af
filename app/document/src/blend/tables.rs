//! Two steps' scene files, brought to one structure so that their numbers can be mixed.

use std::collections::BTreeMap;

use compute::scene::SourceId;
use glam::DVec3;
use toml::{Table, Value};

use super::pairing::{in_between, matches, renaming};
use crate::document::Document;
use crate::motion::source_in;

/// Keys that are no part of the picture, or that glide by rules of their own.
const UNBLENDED: [&str; 3] = ["camera", "sweep", "timing"];
/// The size at which a conductor appears, as a fraction of its own.
const FIRST_SIZE: f64 = 0.02;
/// A ground plane arrives from so many scene radii away.
const PLANE_DISTANCE: f64 = 8.0;

/// The keys that differ between two steps.
pub fn aligned(
    ends: [&Document; 2],
    solved: Option<[&[f64]; 2]>,
    renamed: &mut BTreeMap<SourceId, SourceId>,
) -> [Table; 2] {
    let ([mut before, after], mut tables) =
        (ends.map(Document::values), [(); 2].map(|()| Table::new()));
    for (key, new) in after.into_iter().filter(|(key, _)| !UNBLENDED.contains(&key.as_str())) {
        let Some(old) = before.remove(&key).filter(|old| *old != new) else { continue };
        let [old, new] = match (old, new) {
            (Value::Array(old), Value::Array(new)) if source_in(&key, 0).is_some() => {
                let pairs = paired(&old, &new);
                renamed.extend(renaming(&pairs, &key));
                listed(&key, [&old, &new], &pairs, ends, solved)
            }
            (old, new) => align(&key, old, new, ends),
        };
        tables[0].insert(key.clone(), old);
        tables[1].insert(key, new);
    }
    tables
}

/// Whatever has no counterpart in `old` is as in `new` at both ends.
fn align(key: &str, old: Value, new: Value, ends: [&Document; 2]) -> [Value; 2] {
    match (old, new) {
        (old @ Value::Float(_), new @ Value::Float(_)) => [old, new],
        (Value::Table(mut old), Value::Table(new)) => {
            let mut tables = [Table::new(), Table::new()];
            for (key, new) in new {
                let old = old.remove(&key).unwrap_or_else(|| new.clone());
                let [old, new] = align(&key, old, new, ends);
                tables[0].insert(key.clone(), old);
                tables[1].insert(key, new);
            }
            tables.map(Value::Table)
        }
        (Value::Array(old), Value::Array(new)) if old.iter().chain(&new).any(Value::is_table) => {
            listed(key, [&old, &new], &paired(&old, &new), ends, None)
        }
        (Value::Array(mut old), Value::Array(mut new)) => {
            // A point leaves out a z of zero.
            if old.iter().chain(&new).all(Value::is_float) && old.len() * new.len() == 6 {
                [&mut old, &mut new].into_iter().for_each(|point| point.resize(3, 0.0.into()));
            }
            old.extend(new.iter().skip(old.len()).cloned());
            let pairs =
                old.into_iter().zip(new).map(|(old, new)| align(key, old, new, ends).into());
            let (old, new): (Vec<Value>, Vec<Value>) = pairs.unzip();
            [old.into(), new.into()]
        }
        (_, new) => [new.clone(), new],
    }
}

/// An object continues one that is the same, or else one of its form with the same label, or in
/// the same place, or else the next of its form.
fn paired(old: &[Value], new: &[Value]) -> Vec<[Option<usize>; 2]> {
    let share = |key, i: usize, j: usize| old[i].get(key) == new[j].get(key);
    let corners = |entry: &Value| entry.get("points").and_then(Value::as_array).map(Vec::len);
    let is_alike = |i: usize, j: usize| {
        ["shape", "kind", "copy", "open"].into_iter().all(|key| share(key, i, j))
            && corners(&old[i]) == corners(&new[j])
    };
    let criteria: [&dyn Fn(usize, usize) -> bool; 4] = [
        &|i, j| old[i] == new[j],
        &|i, j| is_alike(i, j) && old[i].get("label").is_some() && share("label", i, j),
        &|i, j| is_alike(i, j) && share("at", i, j),
        &is_alike,
    ];
    in_between(old.len(), matches(old.len(), new.len(), &criteria))
}

/// A list of objects at both ends. One that has no effect on the field comes and goes at once.
fn listed(
    key: &str,
    [old, new]: [&[Value]; 2],
    pairs: &[[Option<usize>; 2]],
    ends: [&Document; 2],
    solved: Option<[&[f64]; 2]>,
) -> [Value; 2] {
    let both_ends = |pair: &[Option<usize>; 2]| match *pair {
        [Some(i), Some(j)] => {
            let (old, new) = (old[i].as_table()?.clone(), new[j].as_table()?.clone());
            let charges = solved.filter(|_| key == "conductor");
            let [old, new] = comparable(old, new, charges.map(|[old, new]| [old[i], new[j]]));
            Some(align(key, old.into(), new.into(), ends))
        }
        [Some(i), None] => Some([old[i].clone(), absent(key, &old[i], ends[0])?]),
        [None, j] => {
            let entry = &new[j?];
            Some([absent(key, entry, ends[1]).unwrap_or(entry.clone()), entry.clone()])
        }
    };
    let (old, new): (Vec<Value>, Vec<Value>) =
        pairs.iter().filter_map(both_ends).map(<(Value, Value)>::from).unzip();
    [old.into(), new.into()]
}

/// Gives two states of one body the same keys, and a turn between them of at most half a circle
/// unless either angle is written past that.
fn comparable(old: Table, new: Table, solved_charges: Option<[f64; 2]>) -> [Table; 2] {
    let mut ends = [old, new];
    if ends.iter().any(|end| end.contains_key("cut")) {
        ends.iter_mut().for_each(|end| _ = end.entry("cut").or_insert(Value::Array(Vec::new())));
    }
    if ends[0].contains_key("potential") != ends[1].contains_key("potential") {
        let first = ["potential", "charge"].map(|key| Some((key, ends[0].get(key)?.clone())));
        for (k, end) in ends.iter_mut().enumerate() {
            let is_held = end.remove("potential").is_some();
            match solved_charges {
                Some(charges) if is_held => _ = end.insert("charge".into(), charges[k].into()),
                Some(_) => {}
                None => {
                    end.remove("charge");
                    end.extend(first.iter().flatten().map(|(key, it)| ((*key).into(), it.clone())));
                }
            }
        }
    }
    if let [Some(Value::Array(old)), Some(Value::Array(new))] =
        ends.each_mut().map(|end| end.get_mut("rotation"))
    {
        for angles in old.iter().zip(new) {
            if let (&Value::Float(old), Value::Float(new)) = angles
                && old.abs().max(new.abs()) <= 180.0
                && (*new - old).abs() > 180.0
            {
                *new -= 360.0_f64.copysign(*new);
            }
        }
    }
    ends
}

/// An object of `document` in a state in which it has next to no effect on the field.
fn absent(key: &str, entry: &Value, document: &Document) -> Option<Value> {
    let (mut entry, bodies) = (entry.as_table()?.clone(), &document.scene.bodies);
    match key {
        "shape" => entry["q"] = 0.0.into(),
        "space_charge" => entry["charge"] = 0.0.into(),
        "dielectric" => entry["permittivity"] = bodies.medium.into(),
        "conductor" if entry.get("shape").and_then(Value::as_str) == Some("plane") => {
            let plane = &bodies.conductors[bodies.plane()?].solid;
            let distance = PLANE_DISTANCE * document.scene.extent().radius();
            let far: DVec3 = plane.at - plane.scene_from_body().y_axis * distance;
            let axes = entry["at"].as_array()?.len();
            entry["at"] = far.to_array()[..axes].to_vec().into();
        }
        "conductor" | "cut" => {
            let is_size = |key: &str| !["at", "potential"].contains(&key);
            entry.iter_mut().filter(|(key, _)| is_size(key)).for_each(|(key, it)| shrink(key, it));
        }
        _ => return None,
    }
    Some(entry.into())
}

fn shrink(key: &str, value: &mut Value) {
    match value {
        _ if key == "rotation" || key == "arcs" => {}
        Value::Float(number) => *number *= FIRST_SIZE,
        Value::Array(values) => values.iter_mut().for_each(|value| shrink(key, value)),
        Value::Table(table) => table.iter_mut().for_each(|(key, value)| shrink(key, value)),
        _ => {}
    }
}

/// The values a fraction `t` of the way between two aligned tables.
pub fn mixed([old, new]: &[Table; 2], t: f64) -> Table {
    mixed_tables(old, new, t)
}

fn mixed_tables(old: &Table, new: &Table, t: f64) -> Table {
    new.iter().map(|(key, new)| (key.clone(), mix(key, &old[key], new, t))).collect()
}

fn mix(key: &str, old: &Value, new: &Value, t: f64) -> Value {
    match (old, new) {
        // The field follows ratios of permittivity, so equal steps would do nearly all at once.
        (Value::Float(old), Value::Float(new)) if key == "permittivity" => {
            (old * (new / old).powf(t)).into()
        }
        (Value::Float(old), Value::Float(new)) => (old + (new - old) * t).into(),
        (Value::Table(old), Value::Table(new)) => mixed_tables(old, new, t).into(),
        (Value::Array(old), Value::Array(new)) => {
            Value::Array(old.iter().zip(new).map(|(old, new)| mix(key, old, new, t)).collect())
        }
        _ => new.clone(),
    }
}
