//! The input of the vector writers.

use glam::Vec2;

use crate::canvas::{Colour, Group};
use crate::export::options::Options;

/// What a vector writer is given.
pub struct Drawing<'a> {
    pub groups: Vec<Group<'a>>,
    /// Left out, the picture fills the page. Only a PDF can have one.
    pub inset: Option<Inset<'a>>,
    pub options: &'a Options,
    pub background: Colour,
    pub title: &'a str,
    pub description: &'a str,
    pub scene: Option<&'a str>,
}

/// The rectangle of a page that its picture fills, and what else is on the page.
pub struct Inset<'a> {
    pub corners: [Vec2; 2],
    pub around: Group<'a>,
}
