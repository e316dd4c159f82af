//! The scenes between two lecture steps.
//!
//! Point charges are blended directly, since there may be millions. Everything else is blended as
//! the values of its scene file, so that a new key glides without being named here.

mod charges;
mod pairing;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use compute::scene::{Charge, SourceId};
use toml::Table;

use crate::document::Document;
use crate::labels::Labels;

/// Two steps, with each object of one paired with what it becomes in the other.
///
/// What only one step has grows from nothing or shrinks to it. In between, the objects of the later
/// step keep their numbers, and those that are leaving follow them.
pub struct Blend {
    ends: [Document; 2],
    /// Empty if no charge changes.
    charges: Vec<[Charge; 2]>,
    /// The keys that differ, with values of the same structure at both ends.
    tables: [Table; 2],
    renamed: BTreeMap<SourceId, SourceId>,
}

impl Blend {
    /// `solved` holds the charge on each conductor of both steps. With it, one that is earthed or
    /// isolated between them gains or loses its charge smoothly, and otherwise only at the end.
    pub fn new(from: &Document, to: &Document, solved: Option<[&[f64]; 2]>) -> Self {
        let ends = [from.clone(), to.clone()];
        let (charges, tables, renamed) = Default::default();
        let mut blend = Self { ends, charges, tables, renamed };
        if !blend.is_cut() {
            blend.charges = charges::paired(from, to, &mut blend.renamed);
            blend.tables = tables::aligned([from, to], solved, &mut blend.renamed);
        }
        blend
    }

    pub fn ends(&self) -> &[Document; 2] {
        &self.ends
    }

    /// Whether no field lies between the steps, because their models, units or given potentials differ.
    pub fn is_cut(&self) -> bool {
        let [old, new] = [&self.ends[0].scene, &self.ends[1].scene];
        (old.model, old.units, &old.potential) != (new.model, new.units, &new.potential)
    }

    /// What the earlier step's sources are called in between, where that differs.
    pub fn renamed(&self) -> &BTreeMap<SourceId, SourceId> {
        &self.renamed
    }

    /// The earlier step's labels, on the charges as they are numbered in between.
    pub fn earlier_labels(&self) -> Labels {
        let renumbered =
            |(index, label): (usize, &str)| match self.renamed.get(&SourceId::Charge(index as u32))
            {
                Some(&SourceId::Charge(now)) => (now as usize, label.to_owned()),
                _ => (index, label.to_owned()),
            };
        self.ends[0].labels.iter().map(renumbered).collect()
    }

    /// The picture a fraction `t` of the way, unless that is no valid scene. What is not a number
    /// is as in the later step.
    pub fn at(&self, t: f64) -> Option<Document> {
        if self.is_cut() {
            return None;
        }
        let mut blended = self.ends[1].clone();
        if !self.charges.is_empty() {
            let charge = |[old, new]: &[Charge; 2]| Charge {
                at: old.at + (new.at - old.at) * t,
                q: old.q + (new.q - old.q) * t,
            };
            blended.scene.charges = Vec::from_iter(self.charges.iter().map(charge)).into();
        }
        let blended = blended.with_values(tables::mixed(&self.tables, t), &self.ends[0]).ok()?;
        Some(Document { camera: self.nearer_end(t).camera, ..blended })
    }

    /// The nearer step, seen from where the camera is a fraction `t` of the way.
    pub fn nearer_end(&self, t: f64) -> Document {
        let ([from, to], end) = (&self.ends, &self.ends[usize::from(t >= 0.5)]);
        let camera = from.camera.zip(to.camera).map(|(from, to)| from.lerp(to, t));
        Document { camera: camera.or(end.camera), ..end.clone() }
    }
}
