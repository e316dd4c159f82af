//! Numbers and path data, in as few characters as will do.

use std::fmt::{self, Display, Write};

use glam::{I64Vec2, Vec2};

use crate::canvas::{Path, Segment};

/// A number to two decimals at most.
#[derive(Clone, Copy)]
pub struct Rounded(pub f32);

impl Display for Rounded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", (self.0 * 100.0).round() / 100.0 + 0.0)
    }
}

/// Path data in relative steps between points rounded to a hundredth, so that errors do not add up.
pub struct PathData<'a>(pub &'a Path);

impl Display for PathData<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let snap =
            |at: Vec2| (at.clamp(Vec2::splat(-1e9), Vec2::splat(1e9)) * 100.0).round().as_i64vec2();
        let (mut here, mut start, mut last) = (I64Vec2::ZERO, I64Vec2::ZERO, ' ');
        for segment in &self.0.0 {
            let (command, points): (char, &[Vec2]) = match *segment {
                Segment::Move(to) => ('m', &[to]),
                Segment::Line(to) => ('l', &[to]),
                Segment::Cubic(a, b, to) => ('c', &[a, b, to]),
                Segment::Close => ('z', &[]),
            };
            let mut separated = command != std::mem::replace(&mut last, command) || command == 'm';
            if separated {
                out.write_char(command)?;
            }
            for step in points.iter().flat_map(|&at| (snap(at) - here).to_array()) {
                write_hundredths(out, step, std::mem::take(&mut separated))?;
            }
            here = points.last().map_or(start, |&to| snap(to));
            if command == 'm' {
                start = here;
            }
        }
        Ok(())
    }
}

/// `separated` says that a command letter precedes it, so that it needs no space.
fn write_hundredths(out: &mut fmt::Formatter, value: i64, separated: bool) -> fmt::Result {
    let gap = if separated { "" } else { " " };
    let lead = if value < 0 { "-" } else { gap };
    match (value.abs() / 100, value.abs() % 100) {
        (whole, 0) => write!(out, "{lead}{whole}"),
        (whole, rest) if rest % 10 == 0 => write!(out, "{lead}{whole}.{}", rest / 10),
        (whole, rest) => write!(out, "{lead}{whole}.{rest:02}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_data_is_relative_and_resumes_from_the_start_of_a_closed_run() {
        let triangle = Path::polygon([(1.0, 2.0), (3.5, 2.0), (0.96, -1.0)].map(Vec2::from));
        let path = triangle.and(Path::polyline([(2.0, 2.0), (2.0, 3.0)].map(Vec2::from)));
        assert_eq!(PathData(&path).to_string(), "m1 2l2.5 0-2.54-3zm1 0l0 1");
    }
}
