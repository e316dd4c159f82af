//! A page of the manual as blocks to lay out.

use std::mem::take;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

pub enum Block {
    Heading {
        level: HeadingLevel,
        text: String,
    },
    /// `depth` counts the lists that it is in. The first paragraph of an item has a `marker`.
    Paragraph {
        depth: usize,
        marker: String,
        spans: Vec<Span>,
    },
    Code(String),
    /// Rows of cells, the headings first.
    Table(Vec<Vec<Vec<Span>>>),
    Picture {
        name: String,
        description: String,
    },
}

/// A run of text in one style.
#[derive(Clone, Default)]
pub struct Span {
    pub text: String,
    pub is_strong: bool,
    pub is_emphasised: bool,
    pub is_code: bool,
    pub link: Option<String>,
}

/// The name by which links refer to a heading.
pub fn anchor(heading: &str) -> String {
    let kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    heading.to_lowercase().replace(' ', "-").chars().filter(kept).collect()
}

/// Of the window's fonts only the monospaced one has these, so they get spans of their own.
pub fn is_circled_sign(letter: char) -> bool {
    ('⊕'..='⊙').contains(&letter)
}

pub fn parse(markdown: &str) -> Vec<Block> {
    let mut page = Page::default();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(tag) => page.start(tag),
            Event::End(tag) => page.end(tag),
            Event::Text(text) | Event::InlineHtml(text) => page.push(&text, false),
            Event::Code(text) => page.push(&text, true),
            Event::SoftBreak | Event::HardBreak => page.push(" ", false),
            _ => {}
        }
    }
    page.blocks
}

#[derive(Default)]
struct Page {
    blocks: Vec<Block>,
    /// The text since the last block or cell ended.
    spans: Vec<Span>,
    style: Span,
    /// Each open list, with its next number if it has numbers.
    lists: Vec<Option<u64>>,
    marker: String,
    rows: Vec<Vec<Vec<Span>>>,
    cells: Vec<Vec<Span>>,
    picture: String,
}

impl Page {
    fn push(&mut self, text: &str, is_code: bool) {
        let letters: Vec<_> = text.chars().collect();
        for run in letters.chunk_by(|&a, &b| is_circled_sign(a) == is_circled_sign(b)) {
            self.spans.push(Span { text: run.iter().collect(), is_code, ..self.style.clone() });
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Strong | Tag::TableHead => self.style.is_strong = true,
            Tag::Emphasis => self.style.is_emphasised = true,
            Tag::Link { dest_url, .. } => self.style.link = Some(dest_url.into_string()),
            Tag::Image { dest_url, .. } => {
                self.end_paragraph();
                self.picture = dest_url.into_string();
            }
            Tag::List(first) => {
                self.end_paragraph();
                self.lists.push(first);
            }
            Tag::Item => {
                self.marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}.", std::mem::replace(number, *number + 1)),
                    _ => "•".into(),
                };
            }
            Tag::CodeBlock(_) | Tag::Table(_) => self.end_paragraph(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        let mut text = || take(&mut self.spans).into_iter().map(|span| span.text).collect();
        match tag {
            TagEnd::Heading(level) => self.blocks.push(Block::Heading { level, text: text() }),
            TagEnd::CodeBlock => self.blocks.push(Block::Code(text())),
            TagEnd::Image => {
                let name = take(&mut self.picture);
                self.blocks.push(Block::Picture { name, description: text() });
            }
            TagEnd::Strong => self.style.is_strong = false,
            TagEnd::Emphasis => self.style.is_emphasised = false,
            TagEnd::Link => self.style.link = None,
            TagEnd::Paragraph | TagEnd::Item => self.end_paragraph(),
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::TableCell => self.cells.push(take(&mut self.spans)),
            TagEnd::TableHead | TagEnd::TableRow => {
                self.rows.push(take(&mut self.cells));
                self.style.is_strong = false;
            }
            TagEnd::Table => self.blocks.push(Block::Table(take(&mut self.rows))),
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        if !self.spans.is_empty() {
            let (marker, spans) = (take(&mut self.marker), take(&mut self.spans));
            self.blocks.push(Block::Paragraph { depth: self.lists.len(), marker, spans });
        }
    }
}
