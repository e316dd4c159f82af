//! VTK's XML PolyData, with its arrays appended as raw bytes.

use std::io::{self, Seek, Write};
use std::path::Path;

use anyhow::Result;
use compute::field::{Accuracy, Field, Sample};
use compute::scene::Frame;
use glam::DVec3;

use super::region::Region;
use super::spool::{Reader, Record, SpooledLine, running_totals, write_values};
use crate::storage::Stream;

const BYTE_ORDER: &str = if cfg!(target_endian = "little") { "LittleEndian" } else { "BigEndian" };

/// Each part of a line is a cell. `scratch` is a folder for a temporary file.
pub fn write(
    lines: &mut Reader,
    out: &mut impl Write,
    field: &Field,
    region: Option<Region>,
    scratch: &Path,
) -> Result<()> {
    let mut cells: Vec<(u32, Record)> = Vec::with_capacity(lines.line_count());
    let measure = |line: &SpooledLine, cells: &mut Vec<_>| {
        cells.extend(line.parts(region).iter().map(|part| (part.len() as u32, line.record)));
    };
    lines.pass(0.0..0.1, measure, |some| {
        cells.extend_from_slice(some);
        Ok(())
    })?;
    let (count, points) = (cells.len() as u64, cells.iter().map(|it| u64::from(it.0)).sum::<u64>());
    // Narrow numbers halve the file. Knots are no finer, unless the scene lies far from the origin.
    let float_bytes = if lines.frames().all(fits_f32) { 4 } else { 8 };
    let index_bytes = if i32::try_from(points).is_ok() { 4 } else { 8 };
    let (float_bits, index_bits) = (8 * float_bytes, 8 * index_bytes);
    // Each array follows its own size, in the order in which they are written below.
    let (of_points, of_cells) = (4 * points, 4 * count);
    let sizes = [
        3 * float_bytes * points,
        index_bytes * points,
        index_bytes * count,
        of_cells,
        of_cells,
        of_cells,
        of_points,
        of_points,
    ];
    let [_, connectivity, offsets, source, sink, line, potential, strength] =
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
        <DataArray type="Int32" Name="line" format="appended" offset="{line}"/>
      </CellData>
      <PointData Scalars="potential">
        <DataArray type="Float32" Name="potential" format="appended" offset="{potential}"/>
        <DataArray type="Float32" Name="field_strength" format="appended" offset="{strength}"/>
      </PointData>
    </Piece>
  </PolyData>
  <AppendedData encoding="raw">
_"#
    )?;
    let sizes = sizes.map(u64::to_ne_bytes);
    out.write_all(&sizes[0])?;
    lines.write_pass(out, 0.1..0.5, |line: &SpooledLine, bytes: &mut Vec<u8>| {
        line.parts(region).into_iter().flatten().for_each(|point| match float_bytes {
            4 => bytes.extend_from_slice(bytemuck::bytes_of(&point.as_vec3())),
            _ => bytes.extend_from_slice(bytemuck::bytes_of(&point)),
        });
    })?;
    out.write_all(&sizes[1])?;
    write_indices(out, 0..points as i64, index_bytes)?;
    out.write_all(&sizes[2])?;
    write_indices(out, running_totals(cells.iter().map(|cell| cell.0)), index_bytes)?;
    let of_record: [fn(Record) -> i32; 3] = [|it| it.source, |it| it.sink, |it| it.index as i32];
    for (size, value) in sizes[3..].iter().zip(of_record) {
        out.write_all(size)?;
        write_values(out, cells.iter().map(|cell| value(cell.1)))?;
    }
    out.write_all(&sizes[6])?;
    // One pass samples both arrays, and the second waits on disk.
    let mut strengths = Stream::scratch(scratch)?;
    let sample = field.sampler(Accuracy::Approximate).in_parts(points as usize);
    let gather = |line: &SpooledLine, all: &mut Vec<DVec3>| all.extend(line.parts(region).concat());
    lines.pass(0.5..1.0, gather, |points| {
        let samples = sample(points);
        let values =
            |of: fn(Sample) -> f64| samples.iter().map(move |it| it.map_or(f64::NAN, of) as f32);
        write_values(out, values(|it| it.potential))?;
        write_values(&mut strengths, values(|it| it.field.length()))
    })?;
    out.write_all(&sizes[7])?;
    strengths.rewind()?;
    io::copy(&mut strengths, out)?;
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
