use std::fs::{self, File};
use std::io::BufReader;

use compute::run::{Event, Shard};
use document::Step;
use document::glide::Solver;

use super::*;

use crate::export::timeline::Timeline;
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
fn every_frame_of_a_glide_is_one_true_field_whose_lines_come_singly() {
    let mut document = lecture(&[&[(-1.0, 1.0), (1.0, -1.0)], &[(-1.0, 4.0), (1.0, -1.0)]]);
    document.time_steps(Some(0.0), Some(2.0));
    let mut timeline =
        Timeline::new(&document, Motion::Steps, (50, 2.0), [8.0, 6.0].into()).unwrap();
    let (runner, cancel, mut totals) = (&mut Runner::new(), &Cancel::new(), Vec::new());
    for frame in 0..50 {
        let solver = &mut Solver { runner, resources: &Default::default(), cancel };
        let [layer] = &timeline.layers(timeline.moment(frame), solver).unwrap()[..] else {
            panic!("two pictures")
        };
        let (charges, mut request) = (&layer.document.scene.charges, layer.document.request());
        request.seeds = layer.seeds.clone().unwrap_or(request.seeds);
        // Among charges in a row, Σ q cos θ is constant along a line.
        let flux =
            |at: DVec3| charges.iter().map(|it| it.q * (at - it.at).normalize().x).sum::<f64>();
        let mut total = 0.0;
        let check = |event| {
            let Event::Batch(batch) = event else { return };
            for line in batch.lines() {
                let inner = &line.knots[..line.knots.len() - 1];
                let at = |k: usize| flux(batch.frame.scene_from_local(inner[k].position));
                assert!((at(0) - at(inner.len() / 2)).abs() < 0.02, "frame {frame}");
                total += line.weight;
            }
        };
        runner.run(&request, cancel, check).unwrap();
        assert!(
            (f64::from(total) / charges[0].q - 16.0).abs() < 2.5,
            "{total} lines in frame {frame}"
        );
        totals.push(total);
    }
    assert!(totals.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 3.5), "{totals:?}");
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
