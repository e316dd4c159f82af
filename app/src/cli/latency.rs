//! `fluxline latency`: drags an object through the window's own editor and renderer, with no
//! display, and times the delay that a user would see. With `--window` it times the real window's start.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use crossbeam_channel::{Receiver, bounded};
use document::Document;
use document::annotations::Note;
use document::objects::{Notes, ObjectId, add};
use figure::export::{Options, Size};
use figure::render::{Gpu, Renderer};
use glam::{DVec3, Vec2};
use serde_json::json;

use super::caller::Caller;
use super::flags::SceneArgs;
use super::picture::PictureArgs;
use super::print;
use crate::editor::placement::PlaceFn;
use crate::editor::{Editor, Intent, Progress, background};
use crate::ui::{self, Tool};

/// Moves that are not timed, in which threads start and buffers grow.
const WARM_UP: usize = 3;
/// How many moves are also followed until their last line is drawn.
const FINISHED_MOVES: usize = 5;
const TYPED: &str = r"By Gauss's law, $\oint \vec E \cdot d\vec A = \frac{Q}{\varepsilon_0}$. ";
/// Unless `--size` gives another.
const CANVAS: Size = Size::pixels(1920, 1080);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// Which object to drag, counted from 1 as the window lists them
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    object: u32,
    /// Place a new object with one of the window's tools, and drag that
    #[arg(long, value_parser = tool(), conflicts_with = "object")]
    tool: Option<PlaceFn>,
    /// Type into a new note instead, a letter for each move
    #[arg(long, conflicts_with_all = ["object", "tool", "window", "turn"])]
    typing: bool,
    /// Open the real window instead, and time its first picture
    #[arg(long, conflicts_with_all = ["object", "tool"])]
    window: bool,
    /// Drag the view round in place of an object, and time each frame
    #[arg(long, conflicts_with_all = ["object", "tool"])]
    turn: bool,
    /// Select everything and duplicate it instead, and time that until the picture is finished
    #[arg(long, conflicts_with_all = ["object", "tool", "typing", "window", "turn"])]
    duplicate: bool,
    /// How many moves to time
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    moves: u32,
    #[command(flatten)]
    picture: PictureArgs,
}

fn tool() -> impl TypedValueParser<Value = PlaceFn> {
    let key = |tool: &Tool| tool.name.to_lowercase().replace(' ', "-");
    // Clap wants names that last, and these are made once.
    PossibleValuesParser::new(ui::tools().map(|tool| &*key(tool).leak())).try_map(move |name| {
        ui::tools().find(|tool| key(tool) == name).map(|tool| tool.place).ok_or("unknown")
    })
}

struct Driver {
    editor: Editor,
    gpu: Gpu,
    renderer: Renderer,
    woken: Receiver<()>,
    object: Option<ObjectId>,
    origin: DVec3,
    moves: usize,
    is_typing: bool,
}

pub fn run(args: Args, caller: &Caller) -> Result<()> {
    if args.window {
        let document = args.picture.applied_to(&args.scene.open(caller)?, CANVAS)?;
        let turns = if args.turn { args.moves as usize } else { 0 };
        let (time, frames) = ui::time_window(document, args.scene.resources.resources()?, turns)?;
        let mut timings = vec![("first_picture", vec![time])];
        timings.extend((args.turn && !frames.is_empty()).then_some(("turned", frames)));
        return report(json!({}), "In the window", timings, args.scene.json);
    }
    background::leave_common_pool()?;
    let (mut driver, first_picture) = Driver::new(&args, caller)?;
    if driver.editor.picture.space.is_lit() {
        driver.renderer.compile_lit();
    }
    driver.finish()?;
    if args.turn {
        let timings = vec![
            ("first_picture", vec![first_picture]),
            ("turned", driver.time_turning(args.moves)),
        ];
        return driver.report(timings, args.scene.json);
    }
    if args.duplicate {
        let timings = vec![("finished", vec![driver.time_duplicating()?])];
        return driver.report(timings, args.scene.json);
    }
    let note: PlaceFn =
        |document, spot| add::<Notes>(document, Note { at: spot.at, ..Note::default() });
    if let Some(place) = args.tool.or(args.typing.then_some(note)) {
        driver.editor.place_in_view(place);
        driver.grab(driver.editor.draft.selection().first().copied())?;
    } else {
        let object = ObjectId::all_from(driver.editor.document(), args.object as usize - 1).next();
        driver.grab(object).with_context(|| format!("object {}", args.object))?;
    }
    for _ in 0..WARM_UP {
        driver.time_move()?;
    }
    let moves: Vec<_> = (0..args.moves).map(|_| driver.time_move()).collect::<Result<_>>()?;
    driver.finish()?;
    let finished: Result<Vec<_>> = (0..FINISHED_MOVES).map(|_| driver.time_to_finish()).collect();
    let stage = |index: usize| moves.iter().map(|times| times[index]).collect();
    let timings = vec![
        ("first_picture", vec![first_picture]),
        ("pick", (0..9).map(|_| driver.time_pick()).collect()),
        ("new_lines", stage(0)),
        ("with_layers", stage(1)),
        ("drawn", stage(2)),
        ("read", stage(3)),
        ("finished", finished?),
        ("selected", vec![driver.time_selection()?]),
    ];
    driver.report(timings, args.scene.json)
}

impl Driver {
    /// Also gives the time from having a graphics device until the first lines are drawn.
    fn new(args: &Args, caller: &Caller) -> Result<(Self, Duration)> {
        let document = Document { export: Default::default(), ..args.scene.open(caller)? };
        let document = args.picture.applied_to(&document, CANVAS)?;
        let options = Options::of(&document, CANVAS);
        options.validate()?;
        let (gpu, (signal, woken), began) = (Gpu::headless()?, bounded(1), Instant::now());
        let wake = Arc::new(move || signal.try_send(()).unwrap_or(()));
        let mut editor = Editor::new(document, None, args.scene.resources.resources()?, wake);
        editor.viewport.resize(&mut editor.draft, options.pixels().as_vec2());
        let renderer = Renderer::new(&gpu);
        let ((object, origin, moves), is_typing) = (Default::default(), args.typing);
        let mut driver = Self { editor, renderer, gpu, woken, object, origin, moves, is_typing };
        driver.update_until(|driver| driver.editor.tracing.is_current())?;
        driver.draw();
        Ok((driver, began.elapsed()))
    }

    fn report(&self, timings: Vec<(&str, Vec<Duration>)>, as_json: bool) -> Result<()> {
        let run = self.editor.tracing.shown().context("nothing was traced")?;
        let tracer = run.workers.first().map_or("", |worker| &worker.device.name);
        let (lines, renderer) = (run.seeds.len(), &self.renderer.stats().drawn_by);
        let mut heading = format!("{lines} lines, traced by {tracer} and drawn by {renderer}");
        let mut about = json!({ "lines": lines, "traced_by": tracer, "drawn_by": renderer });
        if self.editor.picture.space.is_lit() {
            let lit_by = if self.renderer.lit_texture().is_some() { renderer } else { "CPU" };
            heading += &format!(", in a picture lit by {lit_by}");
            let resolution = self.editor.picture.space.moving_resolution();
            heading += &format!(" at {:.0}% resolution", 100.0 * resolution);
            (about["lit_by"], about["lit_resolution"]) = (lit_by.into(), resolution.into());
        }
        report(about, &heading, timings, as_json)
    }

    /// Each frame of a drag on the background.
    fn time_turning(&mut self, frames: u32) -> Vec<Duration> {
        let Editor { gesture, draft, viewport, .. } = &mut self.editor;
        gesture.press(draft, viewport, Vec2::ZERO, Intent::Select);
        let frame = |number: u32| {
            let (began, Editor { gesture, draft, viewport, .. }) =
                (Instant::now(), &mut self.editor);
            gesture.drag(draft, viewport, Vec2::X * 5.0 * number as f32);
            self.editor.update(0.0, &mut self.renderer);
            self.draw();
            began.elapsed()
        };
        (1..=frames).map(frame).collect()
    }

    fn grab(&mut self, object: Option<ObjectId>) -> Result<()> {
        self.origin =
            object.context("the scene has no such object")?.position(self.editor.document());
        self.object = object;
        self.finish()
    }

    /// Takes the object a step further round a small circle, or types a letter, and returns when that began.
    fn step(&mut self) -> Instant {
        self.moves += 1;
        let turn = Vec2::from_angle(self.moves as f32 * 0.1) - Vec2::X;
        let to =
            self.origin + turn.as_dvec2().extend(0.0) * self.editor.view().camera.half_span * 0.1;
        self.editor.draft.select(self.object);
        self.editor.draft.begin_gesture();
        let began = Instant::now();
        match self.object.and_then(ObjectId::index_in::<Notes>).filter(|_| self.is_typing) {
            Some(index) => {
                let typed = TYPED.chars().cycle().take(self.moves).collect();
                self.editor.draft.edit(|document| document.annotations.notes[index].text = typed);
            }
            None => self.editor.draft.move_selection(|_, _| to),
        }
        began
    }

    /// The times from an edit until its preview, its layers, its first pixels and its readings.
    fn time_move(&mut self) -> Result<[Duration; 4]> {
        let began = self.step();
        self.update_until(|driver| driver.editor.tracing.is_current())?;
        let lines = self.editor.tracing.answered_at().unwrap_or(began) - began;
        if self.editor.picture.is_busy() {
            self.update_until(|driver| !driver.editor.picture.is_busy())?;
        }
        let layers = began.elapsed();
        self.draw();
        let drawn = began.elapsed();
        if self.editor.instruments.is_reading() {
            self.update_until(|driver| !driver.editor.instruments.is_reading())?;
        }
        Ok([lines, layers, drawn, began.elapsed()])
    }

    /// Until the sidebar has all of its numbers.
    fn time_selection(&mut self) -> Result<Duration> {
        // Readings for the sidebar are rate-limited, and a user would not select again at once.
        std::thread::sleep(Duration::from_millis(200));
        let began = Instant::now();
        self.editor.draft.select(self.object);
        self.update_until(|driver| driver.editor.is_idle())?;
        Ok(began.elapsed())
    }

    fn time_to_finish(&mut self) -> Result<Duration> {
        let began = self.step();
        self.finish()?;
        Ok(began.elapsed())
    }

    fn time_duplicating(&mut self) -> Result<Duration> {
        let began = Instant::now();
        self.editor.draft.select_all();
        self.editor.duplicate_selection();
        self.finish()?;
        Ok(began.elapsed())
    }

    fn time_pick(&self) -> Duration {
        let began = Instant::now();
        std::hint::black_box(self.editor.picker().hit(self.editor.view().centre()));
        began.elapsed()
    }

    /// Ends the drag, and waits for the whole picture.
    fn finish(&mut self) -> Result<()> {
        self.editor.draft.select([]);
        self.editor.commit();
        self.update_until(|driver| {
            while driver.draw() {}
            driver.editor.is_idle()
        })
    }

    /// Returns whether there is more to draw.
    fn draw(&mut self) -> bool {
        let drawn = self.editor.draw_lines(&mut self.renderer, 1.0);
        self.editor.draw_solids(Some(&mut self.renderer), 1.0);
        self.gpu.wait();
        drawn.unfinished
    }

    fn update_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> Result<()> {
        loop {
            let more_waiting = self.editor.update(0.0, &mut self.renderer);
            if let Progress::Failed(cause) = self.editor.tracing.progress() {
                bail!("{cause}");
            }
            if done(self) {
                return Ok(());
            }
            if !more_waiting {
                self.woken.recv()?;
            }
        }
    }
}

fn report(
    mut about: serde_json::Value,
    heading: &str,
    timings: Vec<(&str, Vec<Duration>)>,
    as_json: bool,
) -> Result<()> {
    let mut rows = Vec::new();
    for (name, mut times) in timings {
        times.sort();
        let [median, p95] =
            [times.len() / 2, times.len() * 95 / 100].map(|rank| times[rank].as_secs_f64() * 1e3);
        about[name] = json!({ "median_ms": median, "p95_ms": p95 });
        let spread =
            if times.len() > 1 { format!("   (95% within {p95:.2} ms)") } else { String::new() };
        rows.push((name.replace('_', " "), format!("{median:8.2} ms{spread}")));
    }
    if as_json {
        print::json(&about)
    } else {
        print::text(&format!("{heading}\n{}", print::columns(&rows)))
    }
}
