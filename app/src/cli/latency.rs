//! `fluxline latency`: drags an object through the window's own editor and renderer, with no
//! display, and times what a hand would feel.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use crossbeam_channel::{Receiver, bounded};
use glam::{DVec3, Vec2};
use serde_json::json;

use super::flags::SceneArgs;
use super::picture::PictureArgs;
use super::print;
use crate::editor::{Editor, ObjectId, Progress, background};
use crate::export::Size;
use crate::render::{Gpu, Renderer};

/// Moves that are not timed, in which threads start and buffers grow.
const WARM_UP: usize = 3;
/// How many moves are also followed until their last line is drawn.
const FINISHED_MOVES: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// Which object to drag, counted from 1 as the window lists them
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    object: u32,
    /// How many moves to time
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    moves: u32,
    /// The size of the canvas
    #[arg(long, default_value = "1920x1080")]
    size: Size,
    #[command(flatten)]
    picture: PictureArgs,
}

struct Rig {
    editor: Editor,
    gpu: Gpu,
    renderer: Renderer,
    bell: Receiver<()>,
    object: ObjectId,
    home: DVec3,
    moves: usize,
}

pub fn run(args: Args) -> Result<()> {
    background::leave_common_pool()?;
    let mut rig = Rig::new(&args)?;
    rig.finish()?;
    for _ in 0..WARM_UP {
        rig.time_move()?;
    }
    let moves: Vec<_> = (0..args.moves).map(|_| rig.time_move()).collect::<Result<_>>()?;
    rig.finish()?;
    let finished: Result<Vec<_>> = (0..FINISHED_MOVES).map(|_| rig.time_to_finish()).collect();
    let stage = |index: usize| moves.iter().map(|times| times[index]).collect();
    let timings = [
        ("pick", (0..9).map(|_| rig.time_pick()).collect()),
        ("new_lines", stage(0)),
        ("with_layers", stage(1)),
        ("drawn", stage(2)),
        ("finished", finished?),
    ];
    report(&rig, timings, args.scene.json)
}

impl Rig {
    fn new(args: &Args) -> Result<Self> {
        let (mut document, options) = (args.scene.open()?, args.picture.options(args.size));
        options.validate()?;
        args.picture.apply(&mut document, &options);
        let object = ObjectId::all_from(&document, args.object as usize - 1).next();
        let object = object.with_context(|| format!("the scene has no object {}", args.object))?;
        let (home, gpu, (ring, bell)) = (object.position(&document), Gpu::headless()?, bounded(1));
        let wake = Arc::new(move || ring.try_send(()).unwrap_or(()));
        let mut editor = Editor::new(document, None, args.scene.resources.resources()?, wake);
        editor.resize(options.pixels().as_vec2());
        Ok(Self { editor, renderer: Renderer::new(&gpu), gpu, bell, object, home, moves: 0 })
    }

    /// Takes the object a step further round a small circle, and returns when that began.
    fn step(&mut self) -> Instant {
        self.moves += 1;
        let turn = Vec2::from_angle(self.moves as f32 * 0.1) - Vec2::X;
        let to = self.home + turn.as_dvec2().extend(0.0) * self.editor.camera().half_span * 0.1;
        self.editor.select([self.object]);
        let began = Instant::now();
        self.editor.move_selection(|_, _| to);
        began
    }

    /// The times from an edit until its preview, then its layers too, then the first pixels.
    fn time_move(&mut self) -> Result<[Duration; 3]> {
        let began = self.step();
        self.update_until(|rig| rig.editor.tracing().is_current())?;
        let lines = self.editor.tracing().answered_at().unwrap_or(began) - began;
        if self.editor.picture().is_busy() {
            self.update_until(|rig| !rig.editor.picture().is_busy())?;
        }
        let layers = began.elapsed();
        self.draw();
        Ok([lines, layers, began.elapsed()])
    }

    fn time_to_finish(&mut self) -> Result<Duration> {
        let began = self.step();
        self.finish()?;
        Ok(began.elapsed())
    }

    fn time_pick(&self) -> Duration {
        let began = Instant::now();
        std::hint::black_box(self.editor.hit(self.editor.view().centre()));
        began.elapsed()
    }

    /// Lets go, and waits for the whole picture.
    fn finish(&mut self) -> Result<()> {
        self.editor.select([]);
        self.editor.commit();
        self.update_until(|rig| {
            while rig.draw() {}
            rig.editor.is_at_rest()
        })
    }

    /// Returns whether there is more to draw.
    fn draw(&mut self) -> bool {
        let drawn = self.editor.draw_lines(&mut self.renderer, 1.0);
        self.gpu.wait();
        drawn.unfinished
    }

    fn update_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> Result<()> {
        loop {
            let more_waiting = self.editor.update(0.0, &mut self.renderer);
            if let Progress::Failed(cause) = self.editor.tracing().progress() {
                bail!("{cause}");
            }
            if done(self) {
                return Ok(());
            }
            if !more_waiting {
                self.bell.recv()?;
            }
        }
    }
}

fn report(rig: &Rig, timings: [(&str, Vec<Duration>); 5], as_json: bool) -> Result<()> {
    let run = rig.editor.tracing().shown().context("nothing was traced")?;
    let tracer = run.workers.first().map_or("", |(device, _)| &device.name);
    let (lines, drawer) = (run.seeds.len(), rig.renderer.usage().drawn_by);
    let milliseconds = timings.map(|(name, mut times)| {
        times.sort();
        (
            name,
            [times.len() / 2, times.len() * 95 / 100].map(|rank| times[rank].as_secs_f64() * 1e3),
        )
    });
    if as_json {
        let mut all = json!({ "lines": lines, "traced_by": tracer, "drawn_by": drawer });
        for (name, [median, p95]) in milliseconds {
            all[name] = json!({ "median_ms": median, "p95_ms": p95 });
        }
        return print::json(&all);
    }
    let rows = milliseconds.map(|(name, [median, p95])| {
        (name.replace('_', " "), format!("{median:8.2} ms   (95% within {p95:.2} ms)"))
    });
    let heading = format!("{lines} lines, traced by {tracer} and drawn by {drawer}");
    print::text(&format!("{heading}\n{}", print::columns(&rows)))
}
