//! VTK's XML PolyData, with its arrays appended as raw bytes.

use std::io::Write;

use anyhow::Result;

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
    // Each array follows its own size, in the order in which they are written below.
    let sizes = [24 * points, 8 * points, 8 * count, 4 * count, 4 * count];
    let [_, connectivity, offsets, source, sink] =
        std::array::from_fn(|array| sizes[..array].iter().map(|size| 8 + size).sum::<u64>());
    write!(
        out,
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="{BYTE_ORDER}" header_type="UInt64">
  <PolyData>
    <Piece NumberOfPoints="{points}" NumberOfLines="{count}">
      <Points>
        <DataArray type="Float64" Name="points" NumberOfComponents="3" format="appended" offset="0"/>
      </Points>
      <Lines>
        <DataArray type="Int64" Name="connectivity" format="appended" offset="{connectivity}"/>
        <DataArray type="Int64" Name="offsets" format="appended" offset="{offsets}"/>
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
    lines.write_pass(out, 0.1..0.9, |line: &SpooledLine, all: &mut Vec<_>| {
        all.extend(line.polyline())
    })?;
    out.write_all(&sizes[1])?;
    write_values(out, 0..points)?;
    out.write_all(&sizes[2])?;
    write_values(out, running_totals(lengths.into_iter()))?;
    out.write_all(&sizes[3])?;
    write_values(out, lines.records().map(|record| record.source))?;
    out.write_all(&sizes[4])?;
    write_values(out, lines.records().map(|record| record.sink))?;
    Ok(out.write_all(b"\n  </AppendedData>\n</VTKFile>\n")?)
}
