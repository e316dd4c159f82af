//! Saves changes into a hand-edited file, leaving its comments, order and spelling alone.
//!
//! It is a three-way merge. Where the document's plain form is the same before and after the edits,
//! the handwritten text stands, even if it spells out a default that the plain form leaves out.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Context;
use toml_edit::{DocumentMut, Item, TableLike};

use crate::document::Document;
use crate::output;

impl Document {
    /// Replaces the file at `path` in one step, and only with one that will open again.
    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        let text = self.to_commented_toml();
        Self::from_toml(&text).context("the scene cannot be saved until this is put right")?;
        output::write_durably(path, text.as_bytes())
    }

    /// The scene file of this document, with the comments of the file that it came from.
    pub fn to_commented_toml(&self) -> String {
        let after = self.to_toml();
        let Some(original) = self.source_text.0.as_deref() else { return after };
        // One that names a mesh's file does not open without its folder.
        let before = Self::from_toml(original).map_or(original.into(), |opened| opened.to_toml());
        // A file keeps its version until it needs a newer one. Text that stands can also change its
        // meaning, as when a step's key stops matching the step before. Taking the original as the
        // base then overwrites every difference.
        [(&*before, false), (&*before, true), (original, true)]
            .into_iter()
            .filter_map(|(base, upgrade)| merged(original, base, &after, upgrade))
            .find(|text| Self::from_toml(text).is_ok_and(|reread| reread == *self))
            .unwrap_or(after)
    }
}

fn merged(original: &str, before: &str, after: &str, upgrade: bool) -> Option<String> {
    // Comments at the top belong to the file, not to whichever key happens to follow them.
    let is_heading = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let heading: usize = original.split_inclusive('\n').take_while(is_heading).map(str::len).sum();
    let (heading, body) =
        original.split_at(original[..heading].rfind("\n\n").map_or(0, |at| at + 2));
    let [mut file, before, after] =
        [body, before, after].map(|text| text.parse::<DocumentMut>().ok());
    let (file, before, after) = (file.as_mut()?, before?, after?);
    merge_tables(file.as_table_mut(), Some(before.as_table()), after.as_table(), false);
    let version = file.entry("version").or_insert(toml_edit::value(1));
    if upgrade {
        merge(version, None, after.get("version")?);
    }
    file.entry("model").or_insert(after.get("model")?.clone());
    Some(format!("{heading}{file}"))
}

fn merge_tables(
    file: &mut dyn TableLike,
    before: Option<&dyn TableLike>,
    after: &dyn TableLike,
    is_inline: bool,
) {
    for (key, _) in before.iter().flat_map(|before| before.iter()) {
        if !after.contains_key(key) {
            file.remove(key);
        }
    }
    for (key, new) in after.iter() {
        let old = before.and_then(|before| before.get(key));
        match file.get_mut(key) {
            _ if old.map(fingerprint) == Some(fingerprint(new)) => {}
            Some(item) => merge(item, old, new),
            None => drop(file.insert(key, detached(new, is_inline))),
        }
    }
}

fn merge(item: &mut Item, before: Option<&Item>, after: &Item) {
    let is_inline = item.is_value();
    if let (Some(table), Some(after)) = (item.as_table_like_mut(), after.as_table_like()) {
        return merge_tables(table, before.and_then(Item::as_table_like), after, is_inline);
    }
    match (elements(item), before.and_then(elements), elements(after)) {
        (Some(written), Some(before), Some(after))
            if written.len() == before.len() && !after.is_empty() =>
        {
            merge_lists(item, &written, &before, &after);
        }
        _ => {
            let mut new = detached(after, is_inline);
            if let (Some(new), Some(old)) = (new.as_value_mut(), item.as_value()) {
                *new.decor_mut() = old.decor().clone();
            }
            *item = new;
        }
    }
}

fn merge_lists(list: &mut Item, written: &[Item], before: &[Item], after: &[Item]) {
    let is_inline = list.is_value();
    let merged = match_elements(before, after).into_iter().zip(after).map(|(ancestor, new)| {
        let Some(index) = ancestor else { return detached(new, is_inline) };
        let mut item = written[index].clone();
        if fingerprint(&before[index]) != fingerprint(new) {
            merge(&mut item, Some(&before[index]), new);
        }
        item
    });
    if let Some(array) = list.as_array_mut() {
        array.clear();
        merged.flat_map(Item::into_value).for_each(|value| array.push_formatted(value));
    } else {
        *list = Item::ArrayOfTables(merged.flat_map(Item::into_table).collect());
    }
}

/// For each element of `after`, the matching one of `before`. Unchanged tables anchor the
/// match, and the elements between two anchors pair off in order.
fn match_elements(before: &[Item], after: &[Item]) -> Vec<Option<usize>> {
    let mut indices: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, old) in before.iter().enumerate().filter(|(_, old)| old.is_table_like()) {
        indices.entry(fingerprint(old)).or_default().push(index);
    }
    let (mut ancestors, mut next) = (Vec::new(), 0);
    let pair_off = |ancestors: &mut Vec<_>, count: usize, unused: std::ops::Range<usize>| {
        let missing = count - ancestors.len();
        ancestors.extend(unused.map(Some).chain(std::iter::repeat(None)).take(missing));
    };
    for (index, new) in after.iter().enumerate() {
        let same = indices.get(&fingerprint(new)).map_or(&[][..], Vec::as_slice);
        if let Some(&anchor) = same.get(same.partition_point(|&index| index < next)) {
            pair_off(&mut ancestors, index, next..anchor);
            ancestors.push(Some(anchor));
            next = anchor + 1;
        }
    }
    pair_off(&mut ancestors, after.len(), next..before.len());
    ancestors
}

fn elements(list: &Item) -> Option<Vec<Item>> {
    match list {
        Item::ArrayOfTables(tables) => Some(tables.iter().cloned().map(Item::Table).collect()),
        _ => Some(list.as_array()?.iter().cloned().map(Item::Value).collect()),
    }
}

/// Text that two items share exactly when their values are the same.
fn fingerprint(item: &Item) -> String {
    if let Some(table) = item.as_table_like() {
        table.iter().map(|(key, item)| format!("{key:?}({})", fingerprint(item))).collect()
    } else if let Some(elements) = elements(item) {
        elements.iter().map(|element| format!("[{}]", fingerprint(element))).collect()
    } else {
        let number = item.as_float().or(item.as_integer().map(|whole| whole as f64));
        format!("{:?}", (number, item.as_str(), item.as_bool()))
    }
}

/// A copy without its position in the source file, so that it is written after its new neighbour.
fn detached(item: &Item, is_inline: bool) -> Item {
    fn clear_position(table: &mut toml_edit::Table) {
        table.set_position(None);
        table.iter_mut().for_each(|(_, item)| *item = detached(item, false));
    }
    let mut item = item.clone();
    match &mut item {
        item if is_inline => item.make_value(),
        Item::Table(table) => clear_position(table),
        Item::ArrayOfTables(tables) => tables.iter_mut().for_each(clear_position),
        _ => {}
    }
    item
}
