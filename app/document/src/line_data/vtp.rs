//! VTK's XML PolyData, with its arrays appended as raw bytes.

use std::io::{self, Write};

use anyhow::Result;
use compute::scene::Frame;

use super::spool::{Reader, SpooledLine, running_totals, write_values};

const BYTE_ORDER: &str = if cfg!(target_endian = "little") { "LittleEndian" } else { "BigEndian" };

pub fn write(lines: &mut Reader, out: &mut impl Write) -> Result<()> {
    let mut lengths = Vec::with_capacity(lines.line_count());
    let measure = |line: &SpooledLine, lengths: &mut Vec<_>| lengths.push(line.polyline_len());
    lines.pass(0.0..0.1, measure, |some| {
        lengths.extend_from_slice(some);
        Ok(())
    })?;
    let (count, points) =
        (lengths.len() as u64, lengths.iter().copied().map(u64::from).sum::<u64>());
    // Narrow numbers halve the file. Knots are no finer, unless the scene lies far from the origin.
    let float_bytes = if lines.frames().all(fits_f32) { 4 } else { 8 };
    let index_bytes = if i32::try_from(points).is_ok() { 4 } else { 8 };
    let (float_bits, index_bits) = (8 * float_bytes, 8 * index_bytes);
    // Each array follows its own size, in the order in which they are written below.
    let sizes =
        [3 * float_bytes * points, index_bytes * points, index_bytes * count, 4 * count, 4 * count];
    let [_, connectivity, offsets, source, sink] =
        std::array::from_fn(|array| sizes[..array].iter().map(|size| 8 + size).sum::<u64>());
    write!(
        out,
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="{BYTE_ORDER}" header_type="UInt64">
  <PolyData>
    <Piece NumberOfPoints="{points}" NumberOfLines="{count}">
      <Points>
        <DataArray type="Float{float_bits}" Name="points" NumberOfComponents="3" format="appended" offset="0"/>
      </Points>
      <Lines>
        <DataArray type="Int{index_bits}" Name="connectivity" format="appended" offset="{connectivity}"/>
        <DataArray type="Int{index_bits}" Name="offsets" format="appended" offset="{offsets}"/>
      </Lines>
      <CellData>
        <DataArray type="Int32" Name="source" format="appended" offset="{source}"/>
        <DataArray type="Int32" Name="sink" format="appended" offset="{sink}"/>
      </CellData>
    </Piece>
  </PolyData>
  <AppendedData encoding="raw">
_"#
    )?;
    let sizes = sizes.map(u64::to_ne_bytes);
    out.write_all(&sizes[0])?;
    lines.write_pass(out, 0.1..0.9, |line: &SpooledLine, bytes: &mut Vec<u8>| {
        line.polyline().for_each(|point| match float_bytes {
            4 => bytes.extend_from_slice(bytemuck::bytes_of(&point.as_vec3())),
            _ => bytes.extend_from_slice(bytemuck::bytes_of(&point)),
        });
    })?;
    out.write_all(&sizes[1])?;
    write_indices(out, 0..points as i64, index_bytes)?;
    out.write_all(&sizes[2])?;
    write_indices(out, running_totals(lengths.into_iter()), index_bytes)?;
    out.write_all(&sizes[3])?;
    write_values(out, lines.records().map(|record| record.source))?;
    out.write_all(&sizes[4])?;
    write_values(out, lines.records().map(|record| record.sink))?;
    Ok(out.write_all(b"\n  </AppendedData>\n</VTKFile>\n")?)
}

fn fits_f32(Frame { centre, scale }: Frame) -> bool {
    centre.abs().max_element() <= 4.0 * scale && (1e-20..1e20).contains(&scale)
}

fn write_indices(
    out: &mut impl Write,
    indices: impl Iterator<Item = i64>,
    bytes: u64,
) -> io::Result<()> {
    match bytes {
        4 => write_values(out, indices.map(|index| index as i32)),
        _ => write_values(out, indices),
    }
}
