//! Animations, made a few frames at a time so that memory does not grow with their length.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use compute::platform::IS_BROWSER;
use compute::run::Request;
use document::formats::{AnimationFormat, FigureFormat};
use document::page::Size;
use document::{Document, output};
use rayon::prelude::*;

use super::exporter::{Exporter, request_for};
use super::figure::Figure;
use super::options::Options;
use super::timeline::{Moment, Motion, Timeline};
use super::writers::{gif, mp4, png};
use crate::canvas::Colour;
use crate::layers::{DrawContext, draw_caption};

const MAX_FRAMES: u32 = 99_999;
/// Whole frames are held in memory.
const MAX_FRAME_SIDE: u32 = 8192;
/// The pixels of the frames that are drawn at once.
const MAX_PIXELS_IN_FLIGHT: u32 = 1 << 25;

/// An animation's motion and timing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Animation {
    pub motion: Motion,
    /// Left out, the motion runs at its natural pace.
    pub frames: Option<u32>,
    pub fps: u16,
}

impl Animation {
    pub const DEFAULT_FPS: u16 = 25;
    pub const DEFAULT_SIZE: Size = Size::pixels(800, 600);

    pub fn new(motion: Motion) -> Self {
        Self { motion, frames: None, fps: Self::DEFAULT_FPS }
    }

    /// What a document's page asks for, less a transparency that the format can't hold.
    pub fn options(document: &Document, format: AnimationFormat) -> Options {
        let options = Options::of(document, Self::DEFAULT_SIZE);
        Options { transparent: options.transparent && format.has_transparency(), ..options }
    }

    pub fn frame_count(&self, document: &Document) -> u32 {
        self.frames.unwrap_or((self.motion.seconds(document) * f64::from(self.fps)).round().max(1.0) as u32)
    }

    /// Checks what can be known before any work.
    pub fn validate(
        &self,
        format: AnimationFormat,
        document: &Document,
        request: &Request,
        options: &Options,
    ) -> Result<()> {
        options.validate()?;
        ensure!(
            !IS_BROWSER || matches!(format, AnimationFormat::Gif | AnimationFormat::Apng),
            "a browser writes a GIF or an animated PNG; the desktop program writes this format"
        );
        ensure!(
            (1..=MAX_FRAMES).contains(&self.frame_count(document)),
            "an animation has from 1 to {MAX_FRAMES} frames"
        );
        let max_fps = match format {
            AnimationFormat::Gif => 50,
            AnimationFormat::Apng | AnimationFormat::Mp4 | AnimationFormat::Frames => 240,
        };
        ensure!(
            (1..=max_fps).contains(&self.fps),
            "this format plays from 1 to {max_fps} frames a second"
        );
        ensure!(
            options.pixels().max_element() <= MAX_FRAME_SIDE,
            "a frame has at most {MAX_FRAME_SIDE} pixels on each side"
        );
        ensure!(
            format.has_transparency() || !options.transparent,
            "a GIF or an MP4 has no soft transparency; write a .png or a folder of frames"
        );
        ensure!(
            format == AnimationFormat::Frames || request.shard.is_none(),
            "a shard writes numbered frames; give a folder as the output"
        );
        Ok(())
    }
}

/// What is to be drawn.
struct FrameJob<'a> {
    timeline: Timeline,
    frames: Range<usize>,
    request: &'a Request,
    options: &'a Options,
}

impl Exporter<'_> {
    /// Writes the frames of the request's shard, or all of them.
    pub fn animate(
        &mut self,
        path: &Path,
        document: &Document,
        request: &Request,
        options: &Options,
        animation: &Animation,
    ) -> Result<Vec<String>> {
        let format = AnimationFormat::of(path)?;
        animation.validate(format, document, request, options)?;
        let count = animation.frame_count(document) as usize;
        let length = (count, count as f64 / f64::from(animation.fps));
        let timeline = Timeline::new(document, animation.motion, length, options.canvas())?;
        let frames = request.shard.map_or(0..count, |shard| shard.of(count));
        let job = &mut FrameJob { timeline, frames, request, options };
        self.will_reuse = true;
        match format {
            AnimationFormat::Gif => {
                output::write(path, |out| self.write_gif(out, job, animation.fps))?
            }
            AnimationFormat::Apng => {
                let scene = self.scene_to_embed(document, request);
                output::write(path, |out| {
                    self.write_png(out, job, animation.fps, scene.as_deref())
                })?;
            }
            AnimationFormat::Mp4 => output::write_by_path(path, |file| {
                let mut video = mp4::Encoder::new(file, options.pixels(), animation.fps)?;
                self.encode_frames(job, |rgba| Ok(rgba.to_vec()), |_, rgba| video.push(rgba))?;
                video.finish()
            })?,
            AnimationFormat::Frames => {
                self.write_frames(path, job)?;
                let stale = path.join(frame_name(count));
                let rest = "and any later frames are left from an earlier, longer animation";
                self.warnings.extend(stale.exists().then(|| format!("{} {rest}", stale.display())));
            }
        }
        Ok(std::mem::take(&mut self.warnings))
    }

    fn write_gif(&mut self, out: impl Write, job: &mut FrameJob, fps: u16) -> Result<()> {
        let size = job.options.pixels();
        let mut encoder = ::gif::Encoder::new(out, size.x as u16, size.y as u16, &[])?;
        encoder.set_repeat(::gif::Repeat::Infinite)?;
        // Delays are whole hundredths of a second, so they vary a little to keep the pace true.
        let clock = |frame: usize| frame * 100 / usize::from(fps);
        self.encode_frames(
            job,
            |rgba| Ok(gif::frame(rgba, size)),
            |number, frame| {
                frame.delay = (clock(number + 1) - clock(number)) as u16;
                Ok(encoder.write_lzw_pre_encoded_frame(frame)?)
            },
        )?;
        encoder.into_inner()?;
        Ok(())
    }

    fn write_png(
        &mut self,
        out: impl Write,
        job: &mut FrameJob,
        fps: u16,
        scene: Option<&str>,
    ) -> Result<()> {
        let options = job.options;
        let mut apng = png::ApngWriter::new(out, options, scene, job.frames.len() as u32, fps)?;
        self.encode_frames(job, |rgba| png::frame(rgba, options), |_, frame| apng.push(frame))?;
        apng.finish()
    }

    fn write_frames(&mut self, folder: &Path, job: &mut FrameJob) -> Result<()> {
        (output::follow_links(folder).and_then(fs::create_dir_all))
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        let options = job.options;
        self.encode_frames(
            job,
            |rgba| png::file(rgba, options),
            |number, file| output::write_bytes(&folder.join(frame_name(number)), file),
        )
    }

    /// Traces frames in turn, draws and encodes several at once, and emits them in order. A picture
    /// that holds still, as most of a lecture's do, is drawn once.
    fn encode_frames<T: Send>(
        &mut self,
        job: &mut FrameJob,
        encode: impl Fn(&[u8]) -> Result<T> + Sync,
        mut emit: impl FnMut(usize, &mut T) -> Result<()>,
    ) -> Result<()> {
        let fit = MAX_PIXELS_IN_FLIGHT / job.options.pixels().element_product();
        let at_once = (2 * rayon::current_num_threads()).min(fit as usize);
        let (mut waiting, mut first) = (Vec::new(), job.frames.start);
        while first < job.frames.end {
            self.report((first - job.frames.start) as f64 / job.frames.len() as f64)?;
            let moment = job.timeline.moment(first);
            let change =
                (first + 1..job.frames.end).find(|&next| job.timeline.moment(next) != moment);
            let (end, figures) =
                (change.unwrap_or(job.frames.end), self.solvable_figures(job, moment)?);
            let is_dense = figures.iter().any(|(figure, _)| figure.dense.is_some());
            waiting.push((std::mem::replace(&mut first, end)..end, figures));
            if is_dense || waiting.len() >= at_once || end == job.frames.end {
                let encoded: Vec<_> = (waiting.par_drain(..))
                    .map(|(numbers, figures)| Ok((numbers, encode(&composite(figures))?)))
                    .collect::<Result<_>>()?;
                for (mut numbers, mut frame) in encoded {
                    numbers.try_for_each(|number| emit(number, &mut frame))?;
                }
            }
        }
        Ok(())
    }

    /// A glide may pass through scenes that have no field, as when two conductors cross.
    fn solvable_figures(
        &mut self,
        job: &mut FrameJob,
        moment: Moment,
    ) -> Result<Vec<(Figure, f32)>> {
        self.figures(job, moment).or_else(|error| {
            self.check_cancel()?;
            let Some(hold) = moment.nearer_hold() else { return Err(error) };
            const SKIPPED: &str = "part of a glide shows the nearer step instead";
            if !self.warnings.iter().any(|warning| warning.starts_with(SKIPPED)) {
                self.warnings.push(format!("{SKIPPED}, since {error:#}"));
            }
            self.figures(job, hold)
        })
    }

    fn figures(&mut self, job: &mut FrameJob, moment: Moment) -> Result<Vec<(Figure, f32)>> {
        let layers = job.timeline.layers(moment, &mut self.solver(&job.request.resources))?;
        let layers = layers.into_iter().map(|layer| {
            let request = request_for(&layer.document, layer.seeds, job.request);
            let plot = self.sweep_plot(&job.timeline.steps[layer.step].document, &request)?;
            let (document, options) = (&layer.document, job.options);
            let mut figure =
                self.figure_with(document, plot.as_deref(), &request, options, FigureFormat::Png)?;
            self.prepare_rows(&mut figure, 0..job.options.pixels().y)?;
            let ctx = DrawContext::new(&layer.document, &figure.view);
            draw_caption(&mut figure.list, &ctx, &layer.caption, layer.caption_opacity);
            Ok((figure, layer.opacity))
        });
        layers.collect()
    }
}

fn frame_name(frame: usize) -> String {
    format!("frame-{:05}.png", frame + 1)
}

/// The frames that an earlier animation left in `folder`, which a new one may replace.
pub fn frames_in(folder: &Path) -> Vec<PathBuf> {
    let is_frame = |name: &str| {
        let number: Option<usize> = name.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok();
        number.is_some_and(|number| number > 0 && frame_name(number - 1) == name)
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let frames = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_frame));
    frames.map(|entry| entry.path()).collect()
}

/// The first figure's pixels, with each of the others mixed in by its opacity.
fn composite(figures: Vec<(Figure, f32)>) -> Vec<u8> {
    let mut pixels = Vec::new();
    for (figure, opacity) in figures {
        let mut over = figure.whole();
        for (over, under) in over.as_chunks_mut::<4>().0.iter_mut().zip(pixels.as_chunks::<4>().0) {
            // A clear pixel's colour counts for nothing.
            let weights = [f32::from(under[3]) * (1.0 - opacity), f32::from(over[3]) * opacity];
            let alpha = weights[0] + weights[1];
            let Colour([r, g, b, _]) =
                Colour(*under).mix(Colour(*over), weights[1] / alpha.max(1e-3));
            *over = [r, g, b, alpha.round() as u8];
        }
        pixels = over;
    }
    pixels
}
