//! The field and the potential at a list of points.

use std::io::{Seek, Write};
use std::path::Path;

use anyhow::Result;
use compute::field::{Accuracy, Field, Sample};
use glam::DVec3;
use rayon::prelude::*;
use zip::ZipWriter;

use crate::formats::SampleFormat;
use crate::line_data::{begin_array, write_values};
use crate::output;

/// The exact sum of this many point-charge pairs takes a few tenths of a second.
const MAX_EXACT_PAIRS: f64 = 4e8;

/// Exact sums where that is quick, and otherwise through the far field. `None` is on a charge.
pub fn sample_many(field: &Field, points: &[DVec3]) -> Vec<Option<Sample>> {
    field.sampler(accuracy_for(field, points.len())).at_many(points)
}

/// The accuracy at which [`sample_many`] takes so many points.
pub fn accuracy_for(field: &Field, points: usize) -> Accuracy {
    let is_quick = points as f64 * field.scene().charges.len() as f64 <= MAX_EXACT_PAIRS;
    // Bodies are interpolated at any other accuracy, which is too coarse for numbers.
    let is_exact = is_quick || !field.scene().bodies.is_empty();
    if is_exact { Accuracy::Exact } else { Accuracy::Approximate }
}

/// Writes the file at `path`, in the format that its extension names.
pub fn write_samples(path: &Path, points: &[DVec3], samples: &[Option<Sample>]) -> Result<()> {
    let format = SampleFormat::of(path)?;
    output::write(path, |out| match format {
        SampleFormat::Npz => npz(points, samples, out),
        SampleFormat::Csv => csv(points, samples, out),
    })
}

fn npz(points: &[DVec3], samples: &[Option<Sample>], out: impl Write + Seek) -> Result<()> {
    let (mut zip, count) = (ZipWriter::new(out), samples.len());
    let samples = || samples.iter().map(|sample| sample.unwrap_or(Sample::UNDEFINED));
    begin_array(&mut zip, "points", ('f', 8), &[count, 3])?;
    zip.write_all(bytemuck::cast_slice(points))?;
    begin_array(&mut zip, "field", ('f', 8), &[count, 3])?;
    write_values(&mut zip, samples().map(|sample| sample.field))?;
    begin_array(&mut zip, "potential", ('f', 8), &[count])?;
    write_values(&mut zip, samples().map(|sample| sample.potential))?;
    zip.finish()?;
    Ok(())
}

fn csv(points: &[DVec3], samples: &[Option<Sample>], out: &mut impl Write) -> Result<()> {
    out.write_all(b"x,y,z,field_x,field_y,field_z,potential\n")?;
    write_text(out, points.len(), |index, digits, text| {
        let Sample { field, potential } = samples[index].unwrap_or(Sample::UNDEFINED);
        for number in [points[index], field].iter().flat_map(DVec3::to_array) {
            text.extend_from_slice(digits.format(number).as_bytes());
            text.push(b',');
        }
        text.extend_from_slice(digits.format(potential).as_bytes());
        text.push(b'\n');
    })
}

/// Writes the text of `count` items in order, having made it on every core.
pub(super) fn write_text(
    out: &mut impl Write,
    count: usize,
    item: impl Fn(usize, &mut ryu::Buffer, &mut Vec<u8>) + Sync,
) -> Result<()> {
    const PIECE: usize = 1 << 12;
    const BLOCK: usize = 64 * PIECE;
    let piece = |first: usize| {
        let (mut text, mut digits) = (Vec::new(), ryu::Buffer::new());
        (first..count.min(first + PIECE)).for_each(|index| item(index, &mut digits, &mut text));
        text
    };
    for first in (0..count).step_by(BLOCK) {
        let firsts = (first..count.min(first + BLOCK)).into_par_iter().step_by(PIECE);
        firsts.map(piece).collect::<Vec<_>>().iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}
