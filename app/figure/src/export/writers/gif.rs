//! GIF frames, each quantised to its own 256 colours by median cut.

use glam::{UVec2, Vec3};

/// Colours that agree in their top six bits are counted as one.
const BINS: usize = 1 << 18;

/// The pixels of one bin.
#[derive(Clone, Copy)]
struct Bucket {
    bin: u32,
    count: u32,
    colour: Vec3,
}

impl Bucket {
    /// Large flat areas count for more, but leave colours for the edges of lines.
    fn weight(&self) -> f32 {
        (self.count as f32).sqrt()
    }
}

/// A compressed frame from opaque RGBA.
pub fn frame(rgba: &[u8], size: UVec2) -> gif::Frame<'static> {
    let pixels: &[[u8; 4]] = rgba.as_chunks().0;
    let mut buckets = buckets(pixels);
    let (mut palette, mut entries) = (Vec::new(), vec![0u8; BINS]);
    for (entry, group) in median_cut(&mut buckets).into_iter().enumerate() {
        palette
            .extend(mean(group, |bucket| bucket.count as f32).to_array().map(|v| v.round() as u8));
        group.iter().for_each(|bucket| entries[bucket.bin as usize] = entry as u8);
    }
    let indices: Vec<u8> = pixels.iter().map(|pixel| entries[bin(pixel)]).collect();
    let mut frame =
        gif::Frame::from_palette_pixels(size.x as u16, size.y as u16, indices, palette, None);
    frame.make_lzw_pre_encoded();
    frame
}

#[inline]
fn bin(&[r, g, b, _]: &[u8; 4]) -> usize {
    usize::from(r >> 2) << 12 | usize::from(g >> 2) << 6 | usize::from(b >> 2)
}

fn buckets(pixels: &[[u8; 4]]) -> Vec<Bucket> {
    let (mut buckets, mut slots) = (Vec::<Bucket>::new(), vec![0u32; BINS]);
    for run in pixels.chunk_by(|a, b| a == b) {
        let (bin, [r, g, b, _]) = (bin(&run[0]), run[0].map(f32::from));
        if slots[bin] == 0 {
            buckets.push(Bucket { bin: bin as u32, count: 0, colour: Vec3::ZERO });
            slots[bin] = buckets.len() as u32;
        }
        let bucket = &mut buckets[slots[bin] as usize - 1];
        bucket.count += run.len() as u32;
        bucket.colour =
            bucket.colour.lerp(Vec3::new(r, g, b), run.len() as f32 / bucket.count as f32);
    }
    buckets
}

/// Up to 256 groups, made by halving the one with the most spread until there are enough.
fn median_cut(buckets: &mut [Bucket]) -> Vec<&mut [Bucket]> {
    let mut groups = vec![(spread(buckets), buckets)];
    while groups.len() < 256 {
        let divisible = (0..groups.len()).filter(|&index| groups[index].1.len() > 1);
        let Some(widest) = divisible
            .max_by(|&a, &b| groups[a].0.max_element().total_cmp(&groups[b].0.max_element()))
        else {
            break;
        };
        let (widths, group) = groups.swap_remove(widest);
        let (axis, middle) = (widths.max_position(), mean(group, Bucket::weight));
        group.sort_unstable_by(|a, b| a.colour[axis].total_cmp(&b.colour[axis]));
        let cut = group
            .partition_point(|bucket| bucket.colour[axis] < middle[axis])
            .clamp(1, group.len() - 1);
        let (low, high) = group.split_at_mut(cut);
        groups.extend([(spread(low), low), (spread(high), high)]);
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

fn mean(buckets: &[Bucket], weight: impl Fn(&Bucket) -> f32) -> Vec3 {
    let total: Vec3 = buckets.iter().map(|bucket| bucket.colour * weight(bucket)).sum();
    total / buckets.iter().map(weight).sum::<f32>()
}

fn spread(buckets: &[Bucket]) -> Vec3 {
    let middle = mean(buckets, Bucket::weight);
    let offset = |bucket: &Bucket| bucket.colour - middle;
    buckets.iter().map(|bucket| offset(bucket) * offset(bucket) * bucket.weight()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_of_many_colours_comes_back_close_and_its_background_exact() {
        let pixel = |k: u32| {
            if k < 4096 { [(k % 64 * 2) as u8, (k / 64 * 2) as u8, 90, 255] } else { [255; 4] }
        };
        let rgba: Vec<u8> = (0..64 * 128).flat_map(pixel).collect();
        let mut encoder = gif::Encoder::new(Vec::new(), 64, 128, &[]).unwrap();
        encoder.write_lzw_pre_encoded_frame(&frame(&rgba, UVec2::new(64, 128))).unwrap();
        let (file, mut options) = (encoder.into_inner().unwrap(), gif::DecodeOptions::new());
        options.set_color_output(gif::ColorOutput::RGBA);
        let mut decoder = options.read_info(&file[..]).unwrap();
        let back = &decoder.read_next_frame().unwrap().unwrap().buffer;
        assert!(back.iter().zip(&rgba).all(|(a, b)| a.abs_diff(*b) <= 8));
        assert_eq!(back[4096 * 4..], rgba[4096 * 4..]);
    }
}
