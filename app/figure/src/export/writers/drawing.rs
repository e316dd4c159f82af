//! The input of the vector writers.

use crate::canvas::{Colour, Group};
use crate::export::options::Options;

/// What a vector writer is given.
pub struct Drawing<'a> {
    pub groups: Vec<Group<'a>>,
    pub options: &'a Options,
    pub background: Colour,
    pub title: &'a str,
    pub description: &'a str,
    pub scene: Option<&'a str>,
}
