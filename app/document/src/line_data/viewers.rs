//! Lines with arrowheads, for molecular viewers. The files hold nothing of the user's but numbers.

use std::io::Write;

use anyhow::Result;
use glam::DVec3;

use super::spool::{Reader, SpooledLine};

/// An arrowhead's length, over the scale of the lines' frame.
const ARROW_LENGTH: f64 = 1.0 / 56.0;
/// It lies halfway along its line, or else so many of its lengths from the end nearer the middle.
const MAX_ARROW_DISTANCE: f64 = 8.0;
/// A viewer makes a shape of each segment, so it gets one in so many of a polyline's points.
const THINNING: usize = 4;

/// The numbers are text, since Python compiles a list of a million slowly.
const PYMOL: [&str; 2] = [
    "# Field lines from Fluxline. In PyMOL: run FILE\nfrom pymol import cgo, cmd\n\n_rows = \"\"\"\n",
    r#""""
_grey = [0.45, 0.45, 0.45]
_shapes = [cgo.LINEWIDTH, 1.5, cgo.COLOR, *_grey]
for _kind, *_words in map(str.split, _rows.strip().splitlines()):
    _numbers = list(map(float, _words))
    if _kind == "cone":
        _shapes += [cgo.CONE, *_numbers, 0.0, *_grey, *_grey, 1.0, 0.0]
    else:
        _shapes += [cgo.BEGIN, cgo.LINE_STRIP]
        for _first in range(0, len(_numbers), 3):
            _shapes += [cgo.VERTEX, *_numbers[_first : _first + 3]]
        _shapes.append(cgo.END)
cmd.load_cgo(_shapes, cmd.get_unused_name("field_lines", 0), zoom=0)
"#,
];
const CHIMERAX: &str =
    ".comment Field lines from Fluxline. In ChimeraX: open FILE\n.color 0.45 0.45 0.45\n";
const VMD: &str = "# Field lines from Fluxline. In VMD: source FILE\n\
    if {[molinfo num] == 0} {mol new}\ngraphics top color gray\n";

pub fn pymol(lines: &mut Reader, out: &mut impl Write) -> Result<()> {
    out.write_all(PYMOL[0].as_bytes())?;
    write(
        lines,
        out,
        |points| format!("line {}\n", points.join(" ")),
        |base, tip, radius| format!("cone {base} {tip} {radius}\n"),
    )?;
    Ok(out.write_all(PYMOL[1].as_bytes())?)
}

pub fn chimerax(lines: &mut Reader, out: &mut impl Write) -> Result<()> {
    out.write_all(CHIMERAX.as_bytes())?;
    write(
        lines,
        out,
        |points| format!(".move {}\n", points.join("\n.draw ")),
        |base, tip, radius| format!(".cone {base} {tip} {radius}\n"),
    )
}

pub fn vmd(lines: &mut Reader, out: &mut impl Write) -> Result<()> {
    out.write_all(VMD.as_bytes())?;
    let segment =
        |[from, to]: &[String; 2]| format!("graphics top line {{{from}}} {{{to}}} width 2\n");
    write(
        lines,
        out,
        |points| points.array_windows().map(segment).collect(),
        |base, tip, radius| {
            format!("graphics top cone {{{base}}} {{{tip}}} radius {radius} resolution 12\n")
        },
    )
}

/// `polyline` and `cone` give the text of each from that of its points.
fn write(
    lines: &mut Reader,
    out: &mut impl Write,
    polyline: impl Fn(&[String]) -> String + Sync,
    cone: impl Fn(&str, &str, f32) -> String + Sync,
) -> Result<()> {
    let words = |at: &DVec3| format!("{:?} {:?} {:?}", at.x as f32, at.y as f32, at.z as f32);
    lines.write_pass(out, 0.0..1.0, |line: &SpooledLine, text: &mut Vec<u8>| {
        let all: Vec<_> = line.polyline().collect();
        let mut points: Vec<_> =
            all.iter().step_by(THINNING).chain(all.last()).map(words).collect();
        // A segment of no length has no direction to draw a cylinder along.
        points.dedup();
        if points.len() > 1 {
            text.extend(polyline(&points).bytes());
        }
        let length = ARROW_LENGTH * line.frame.scale;
        if let Some((at, direction)) = arrowhead(&all, line.frame.centre, length) {
            let [base, tip] = [-0.5, 0.5].map(|part| words(&(at + direction * length * part)));
            text.extend(cone(&base, &tip, 0.3 * length as f32).bytes());
        }
    })
}

/// Its middle and its direction. A line that it would cover has none.
fn arrowhead(points: &[DVec3], centre: DVec3, length: f64) -> Option<(DVec3, DVec3)> {
    let segments =
        || points.array_windows().map(|&[from, to]| (from, (to - from).normalize_and_length()));
    let whole =
        Some(segments().map(|it| it.1.1).sum::<f64>()).filter(|whole| *whole > 4.0 * length)?;
    let from_end = (whole / 2.0).min(MAX_ARROW_DISTANCE * length);
    let starts_nearer = points.first()?.distance(centre) <= points.last()?.distance(centre);
    let mut left = if starts_nearer { from_end } else { whole - from_end };
    segments().find_map(|(from, (direction, run))| {
        left -= run;
        (left < 0.0).then(|| (from + direction * (run + left), direction))
    })
}
