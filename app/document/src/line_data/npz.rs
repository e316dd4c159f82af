//! NumPy's `.npz`: the cubic knots themselves, as uncompressed arrays in a zip file.

use std::io::{Seek, Write};

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::spool::{Reader, SpooledLine, running_totals, write_values};

const BYTE_ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };
/// A `.npy` header is padded so that the data is aligned.
const HEADER_BYTES: usize = 128;

pub fn write(lines: &mut Reader, out: &mut (impl Write + Seek)) -> Result<()> {
    let (mut zip, knots, count) = (ZipWriter::new(out), lines.knot_count(), lines.line_count());
    begin_array(&mut zip, "points", ('f', 8), &[knots, 3])?;
    lines.write_pass(&mut zip, 0.0..0.6, |line: &SpooledLine, points: &mut Vec<_>| {
        points.push(line.first_point());
        points
            .extend(line.knots[1..].iter().map(|knot| line.frame.scene_from_local(knot.position)));
    })?;
    begin_array(&mut zip, "tangents", ('f', 4), &[knots, 3])?;
    lines.write_pass(&mut zip, 0.6..1.0, |line: &SpooledLine, tangents: &mut Vec<_>| {
        tangents.extend(line.knots.iter().map(|knot| knot.tangent()));
    })?;
    begin_array(&mut zip, "offsets", ('i', 8), &[count + 1])?;
    let lengths = [0].into_iter().chain(lines.records().map(|record| record.knots));
    write_values(&mut zip, running_totals(lengths))?;
    begin_array(&mut zip, "source", ('i', 4), &[count])?;
    write_values(&mut zip, lines.records().map(|record| record.source))?;
    begin_array(&mut zip, "sink", ('i', 4), &[count])?;
    write_values(&mut zip, lines.records().map(|record| record.sink))?;
    zip.finish()?;
    Ok(())
}

/// Starts an array of this NumPy kind and item size. Its values are to follow.
pub fn begin_array(
    zip: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    (kind, size): (char, usize),
    shape: &[usize],
) -> Result<()> {
    // NumPy itself writes every array with zip64's sizes.
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    zip.start_file(format!("{name}.npy"), options.large_file(true))?;
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let fields = format!(
        "{{'descr': '{BYTE_ORDER}{kind}{size}', 'fortran_order': False, 'shape': ({shape}), }}"
    );
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let length = HEADER_BYTES - MAGIC.len() - size_of::<u16>();
    let text = format!("{fields:0$}\n", length - 1);
    Ok(zip.write_all(&[MAGIC, &(length as u16).to_le_bytes(), text.as_bytes()].concat())?)
}
