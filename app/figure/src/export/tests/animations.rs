use std::fs::{self, File};
use std::io::BufReader;

use compute::run::Shard;
use document::Step;

use super::*;

use crate::export::{Animation, Motion, Progress};

fn animate(document: &Document, path: &Path, motion: Motion, frames: u32, shard: Option<Shard>) {
    let mut request = document.request();
    request.shard = shard;
    let animation = Animation { frames: Some(frames), ..Animation::new(motion) };
    with_exporter(|e| e.animate(path, document, &request, &sized(120, 90), &animation)).unwrap();
}

fn lecture(steps: &[&[(f64, f64)]]) -> Document {
    let step = |charges: &&[(f64, f64)]| Step {
        caption: format!("{} charges", charges.len()),
        document: on_axis(charges),
    };
    Document { steps: steps.iter().map(step).collect(), ..on_axis(steps[0]) }
}

fn frames(folder: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn shards_add_up_to_the_same_bytes() {
    let lecture = lecture(&[&[(0.0, 1.0)], &[(0.0, 1.0), (2.0, -2.0)], &[(0.0, 1.0), (3.0, -2.0)]]);
    for (document, motion) in [(lecture, Motion::Steps), (preset("dipole-3d"), Motion::Orbit)] {
        let (whole, parts) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        animate(&document, whole.path(), motion, 13, None);
        [3, 1, 2]
            .into_iter()
            .for_each(|k| animate(&document, parts.path(), motion, 13, Shard::new(k, 3)));
        let (whole, parts) = (frames(whole.path()), frames(parts.path()));
        assert!(whole.len() == 13 && whole == parts && whole[0] != whole[6]);
    }
}

#[test]
fn a_gif_and_a_png_hold_every_frame_at_the_right_pace() {
    let folder = tempfile::tempdir().unwrap();
    let [gif_path, png_path] = ["a.gif", "a.png"].map(|name| folder.path().join(name));
    [&gif_path, &png_path]
        .iter()
        .for_each(|path| animate(&preset("dipole"), path, Motion::Orbit, 5, None));
    let gif = gif::Decoder::new(File::open(gif_path).unwrap()).unwrap();
    assert_eq!(gif.into_iter().map(|frame| frame.unwrap().delay).collect::<Vec<_>>(), [4; 5]);
    let mut png =
        png::Decoder::new(BufReader::new(File::open(png_path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; 120 * 90 * 3];
    assert_eq!(std::iter::from_fn(|| png.next_frame(&mut pixels).ok()).count(), 5);
}

#[test]
fn lines_dissolve_when_their_number_changes() {
    let folder = tempfile::tempdir().unwrap();
    let mut document = lecture(&[&[(-1.0, 1.0), (1.0, -1.0)], &[(-1.0, 3.0), (1.0, -1.0)]]);
    document.steps.iter_mut().for_each(|step| step.document.camera = Some(Default::default()));
    animate(&document, folder.path(), Motion::Steps, 64, None);
    let decoded = frames(folder.path())
        .into_iter()
        .map(|bytes| tiny_skia::Pixmap::decode_png(&bytes).unwrap());
    let images: Vec<_> = decoded
        .map(|image| Bitmap {
            width: 120,
            height: 90,
            pixels: bytemuck::pod_collect_to_vec(image.data()),
        })
        .collect();
    assert!(clear_differences(&images[0], &images[63]) > 200);
    assert!(images.windows(2).all(|pair| clear_differences(&pair[0], &pair[1]) == 0));
}

#[test]
fn a_cancelled_animation_leaves_no_file() {
    let (folder, document, cancel) =
        (tempfile::tempdir().unwrap(), preset("dipole"), Cancel::new());
    let mut stop_early = |progress: Progress| {
        if matches!(progress, Progress::Drawing(fraction) if fraction > 0.05) {
            cancel.cancel();
        }
    };
    let (path, animation) = (folder.path().join("a.gif"), Animation::new(Motion::Orbit));
    let result = Exporter::new(&mut Runner::new(), &cancel, &mut stop_early).animate(
        &path,
        &document,
        &document.request(),
        &sized(40, 30),
        &animation,
    );
    assert_eq!(result.unwrap_err().to_string(), "cancelled");
    assert!(frames(folder.path()).is_empty());
}
