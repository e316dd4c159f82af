//! Sets a line of markup: its plain stretches and formulas in reading order, with errors marked.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

use document::markup::{self, Kind, Span};
use document::view::Typeface;
use glam::Vec2;
use unicode_bidi::ParagraphBidiInfo;

use super::layout::{Layout, MathsError};
use super::maths::Formula;
use super::outline::Outline;
use super::shaping::shape;
use crate::canvas::colour::Colour;
use crate::canvas::path::Path;

/// It shows on white and on black. An underline marks the place in greyscale too.
const ERROR_COLOUR: Colour = Colour::hex(0xe5342b);
/// The cache starts afresh once it has this many glyphs.
const MAX_CACHED_GLYPHS: usize = 300_000;

#[derive(Default)]
struct Cache {
    /// For each typeface.
    layouts: [HashMap<String, Arc<Layout>>; 2],
    glyphs: usize,
}

pub fn layout(text: &str, typeface: Typeface) -> Arc<Layout> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    if let Some(known) = CACHE.lock().unwrap().layouts[typeface as usize].get(text) {
        return Arc::clone(known);
    }
    let layout = Arc::new(set(text, typeface));
    let mut cache = CACHE.lock().unwrap();
    cache.glyphs += layout.shapes().count() + text.len();
    if cache.glyphs > MAX_CACHED_GLYPHS {
        *cache = Cache::default();
    }
    cache.layouts[typeface as usize].insert(text.to_owned(), Arc::clone(&layout));
    layout
}

/// What is wrong with the formulas in some markup.
pub fn maths_errors(text: &str) -> Vec<MathsError> {
    if markup::is_plain(text) { Vec::new() } else { layout(text, Typeface::Sans).errors.clone() }
}

enum Piece {
    Plain,
    /// The source of a bad formula, where it is wrong.
    Fault,
    Formula(Formula),
}

/// A line's characters, divided into pieces.
#[derive(Default)]
struct Pieces {
    layout: Layout,
    pieces: Vec<(Range<usize>, Piece)>,
}

impl Pieces {
    fn push(&mut self, characters: &str, piece: Piece) {
        let line = &mut self.layout.characters;
        let start = line.len();
        line.extend(characters.chars().map(|it| if it.is_control() { ' ' } else { it }));
        self.pieces.push((start..line.len(), piece));
    }

    fn push_span(&mut self, text: &str, span: Span) {
        let error = match (span.kind, span.formula()) {
            (Kind::Plain, _) => {
                return self.push(&markup::unescape(&text[span.bytes]), Piece::Plain);
            }
            (_, None) => {
                let message = r"No $ closes this one. Write \$ for a dollar sign".to_owned();
                MathsError { bytes: span.bytes.clone(), message }
            }
            (kind, Some(source)) => {
                match Formula::new(&text[source.clone()], kind == Kind::Display) {
                    Ok(formula) => {
                        // Every piece needs a character, to have a place in the reading order.
                        let mut shown = formula.characters.clone();
                        shown.extend(shown.is_empty().then_some(' '));
                        return self.push(&shown, Piece::Formula(formula));
                    }
                    Err(MathsError { bytes, message }) => MathsError {
                        bytes: source.start + bytes.start..source.start + bytes.end,
                        message,
                    },
                }
            }
        };
        self.push(&text[span.bytes.start..error.bytes.start], Piece::Plain);
        self.push(&text[error.bytes.clone()], Piece::Fault);
        self.push(&text[error.bytes.end..span.bytes.end], Piece::Plain);
        self.layout.errors.push(error);
    }

    /// The stretches that run in one direction, from left to right, with whether that is leftwards.
    fn visual_runs(&self) -> Vec<(Range<usize>, bool)> {
        // A formula is one neutral object among the words, whatever its own characters are.
        let part = |(bytes, piece): &(Range<usize>, Piece)| match piece {
            Piece::Formula(_) => "!".repeat(bytes.len()),
            Piece::Plain | Piece::Fault => self.layout.characters[bytes.clone()].to_owned(),
        };
        let line: String = self.pieces.iter().map(part).collect();
        let bidi = (!line.is_ascii()).then(|| ParagraphBidiInfo::new(&line, None));
        let Some(bidi) = bidi.filter(ParagraphBidiInfo::has_rtl) else {
            return vec![(0..line.len(), false)];
        };
        let (levels, runs) = bidi.visual_runs(0..line.len());
        runs.into_iter().map(|run| (run.clone(), levels[run.start].is_rtl())).collect()
    }
}

fn set(text: &str, typeface: Typeface) -> Layout {
    let mut line = Pieces::default();
    markup::spans(text).for_each(|span| line.push_span(text, span));
    let runs = line.visual_runs();
    let Pieces { mut layout, pieces } = line;
    for (run, is_right_to_left) in runs {
        let overlaps =
            |(bytes, _): &&(Range<usize>, _)| bytes.start < run.end && run.start < bytes.end;
        let mut within: Vec<_> = pieces.iter().filter(overlaps).collect();
        if is_right_to_left {
            within.reverse();
            layout.has_right_to_left = true;
        }
        for (bytes, piece) in within {
            let (part, left) = (bytes.start.max(run.start)..bytes.end.min(run.end), layout.width);
            match piece {
                Piece::Plain => shape(&mut layout, part, is_right_to_left, typeface, None),
                Piece::Fault => {
                    shape(&mut layout, part, is_right_to_left, typeface, Some(ERROR_COLOUR));
                    let bar = Path::rectangle(Vec2::new(left, 0.15), Vec2::new(layout.width, 0.23));
                    layout.rules.push((Outline::new(bar), Some(ERROR_COLOUR)));
                }
                Piece::Formula(formula) if part.start == bytes.start => {
                    formula.append_to(&mut layout, bytes.start, typeface)
                }
                Piece::Formula(_) => {}
            }
        }
    }
    layout
}
