//! NumPy's `.npy`: a two-dimensional array of numbers.

use anyhow::{Context, Result, bail, ensure};
use compute::scene::{Charge, Scene};
use glam::DVec3;
use rayon::prelude::*;

use super::lookalikes;
use super::opened::{Opened, scene_of};
use super::text::quoted;
use crate::limits::MAX_CHARGES;
use crate::stated_units::StatedUnits;

pub fn charges(bytes: &[u8], given: StatedUnits) -> Result<Opened> {
    let charge = |[x, y, z, q]: [f64; 4]| Charge { at: DVec3::new(x, y, z), q };
    let charges = rows(bytes, "x, y, z, q", MAX_CHARGES, charge)?;
    let index = "the fourth column counts the rows, yet is read as their charges";
    let warnings = lookalikes::is_index(&charges).then(|| index.into()).into_iter().collect();
    Opened::charges(Scene { units: given.into(), ..scene_of(charges) }, warnings)
}

pub fn points(bytes: &[u8]) -> Result<Vec<DVec3>> {
    let points = rows(bytes, "x, y, z", usize::MAX, DVec3::from_array)?;
    if let Some(row) = points.iter().position(|point| !point.is_finite()) {
        bail!("point {} is not finite", row + 1);
    }
    Ok(points)
}

fn rows<const N: usize, T: Send>(
    bytes: &[u8],
    columns: &str,
    max_rows: usize,
    make: impl Fn([f64; N]) -> T + Sync,
) -> Result<Vec<T>> {
    let (header, data) = split_header(bytes).context("this is not a whole .npy file")?;
    let (size, element) = element_reader(value_of(header, "descr", '\'').unwrap_or("records"))?;
    let shape = value_of(header, "shape", ')').context("the .npy header gives no shape")?;
    let sizes: Vec<_> = shape.split_terminator(',').map(|n| n.trim().parse::<usize>()).collect();
    let count = match sizes[..] {
        [Ok(count), Ok(width)] if width == N => count,
        _ => bail!("the array has the shape {}, and needs {N} columns: {columns}", quoted(shape)),
    };
    let whole_rows = data.len() / (size * N);
    ensure!(count <= whole_rows, "the file is cut short: it has {whole_rows} of {count} rows");
    ensure!(count <= max_rows, "the array has more than the limit of {max_rows} rows");
    let (row_step, column_step) = if header.contains("True") { (1, count) } else { (N, 1) };
    let at = |row, column| element(&data[(row * row_step + column * column_step) * size..]);
    let row = |row| make(std::array::from_fn(|column| at(row, column)));
    Ok((0..count).into_par_iter().with_min_len(1 << 14).map(row).collect())
}

fn split_header(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
}

/// The text inside the quotes or brackets that follow `key` in the header's dictionary.
fn value_of<'a>(header: &'a str, key: &str, closer: char) -> Option<&'a str> {
    let value = header.split_once(key)?.1.split_once(':')?.1.trim_start();
    Some(value.strip_prefix(['\'', '('])?.split_once(closer)?.0)
}

/// Reads the element at the start of a slice.
type ReadElement = fn(&[u8]) -> f64;

fn element_reader(descr: &str) -> Result<(usize, ReadElement)> {
    macro_rules! reader {
        ($kind:ty, $from:ident) => {
            (size_of::<$kind>(), |bytes| <$kind>::$from(std::array::from_fn(|k| bytes[k])) as _)
        };
    }
    Ok(match descr {
        "<f8" => reader!(f64, from_le_bytes),
        "<f4" => reader!(f32, from_le_bytes),
        "<i8" => reader!(i64, from_le_bytes),
        "<i4" => reader!(i32, from_le_bytes),
        ">f8" => reader!(f64, from_be_bytes),
        ">f4" => reader!(f32, from_be_bytes),
        _ => bail!("the array holds {}; save it with .astype(float)", quoted(descr)),
    })
}
