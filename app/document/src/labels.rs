//! Names for the few charges that have one.

use std::collections::BTreeMap;
use std::sync::Arc;

/// Labels by charge index. A million unlabelled charges cost nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(Arc<BTreeMap<usize, String>>);

impl Labels {
    pub fn get(&self, charge: usize) -> Option<&str> {
        self.0.get(&charge).map(String::as_str)
    }

    /// An empty label removes the charge's entry.
    pub fn set(&mut self, charge: usize, label: &str) {
        if !label.is_empty() {
            Arc::make_mut(&mut self.0).insert(charge, label.to_owned());
        } else if self.0.contains_key(&charge) {
            Arc::make_mut(&mut self.0).remove(&charge);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every label with its charge's index, in order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.iter().map(|(&charge, label)| (charge, label.as_str()))
    }

    pub(crate) fn mapped(&self, map: impl Fn(&str) -> String) -> Self {
        self.iter().map(|(charge, label)| (charge, map(label))).collect()
    }

    /// Follows the removal of the charges in `removed`, which is sorted.
    pub(crate) fn renumber(&mut self, removed: &[usize]) {
        let moved = |(charge, label)| Some((charge - removed.binary_search(&charge).err()?, label));
        *self = self.iter().filter_map(moved).collect();
    }
}

impl<S: Into<String>> FromIterator<(usize, S)> for Labels {
    fn from_iter<I: IntoIterator<Item = (usize, S)>>(labels: I) -> Self {
        let owned = labels.into_iter().map(|(charge, label)| (charge, label.into()));
        Self(Arc::new(owned.filter(|(_, label): &(_, String)| !label.is_empty()).collect()))
    }
}
