//! Blanks after long elements, for libxml2, with which librsvg and Inkscape read XML.
//!
//! Version 2.9 gives up when its buffer reaches 10 MB. It empties the buffer only when a read, of
//! 4,000 bytes, ends between elements, which in a run of long ones may never happen.

const LONG_ELEMENT: usize = 32_000;
const BLANKS: usize = 5000;

pub fn padded(mut element: String) -> String {
    if element.len() > LONG_ELEMENT {
        element += &" ".repeat(BLANKS);
    }
    element
}
