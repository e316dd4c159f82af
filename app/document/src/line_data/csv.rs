//! A table with one row for each point of each line.

use std::io::Write;

use anyhow::Result;

use super::spool::{Reader, Record, SpooledLine};

pub fn write(lines: &mut Reader, out: &mut impl Write) -> Result<()> {
    out.write_all(b"line,x,y,z,source,sink\n")?;
    lines.write_pass(out, 0.0..1.0, rows)
}

fn rows(line: &SpooledLine, text: &mut Vec<u8>) {
    let Record { index, source, sink, .. } = line.record;
    let (before, after) = (index.to_string(), format!(",{source},{sink}\n"));
    let (mut digits, resolution) = (ryu::Buffer::new(), line.frame.scale * f64::from(f32::EPSILON));
    let mut is_given = line.start.is_some();
    for point in line.polyline() {
        text.extend_from_slice(before.as_bytes());
        for exact in point.to_array() {
            // Half the digits do, unless the scene lies far from the origin.
            let short = exact as f32;
            let needs_all = is_given || (f64::from(short) - exact).abs() > resolution;
            text.push(b',');
            text.extend(
                if needs_all { digits.format(exact) } else { digits.format(short) }.bytes(),
            );
        }
        text.extend_from_slice(after.as_bytes());
        is_given = false;
    }
}
