//! A long seeded sequence of whatever a user can do, straight through the editor.

use std::sync::{Arc, Weak};

use compute::field::Field;
use compute::lines::Batch;
use compute::run::{Budget, Event};
use compute::scene::{Charge, Form, Model, Shape};
use compute::workload::Workload;
use document::Document;
use document::objects::{Charges, ObjectId, Pins, Probes, Shapes, add};
use document::view::{LineColour, Map};
use figure::canvas::Colour;
use fluxline::editor::placement::PlaceFn;
use fluxline::editor::{Editor, Intent, LineSink, Progress, Severity, lecture};
use glam::{DVec3, Vec2};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::user::{DIPOLE, on_cpu};

const CANVAS: Vec2 = Vec2::new(200.0, 150.0);

const TOOLS: [PlaceFn; 5] = [
    |document, spot| add::<Charges>(document, Charge { at: spot.at, q: 1.0 }),
    |document, spot| add::<Charges>(document, Charge { at: spot.at, q: -1.0 }),
    |document, spot| add::<Pins>(document, spot.at),
    |document, spot| add::<Probes>(document, spot.at),
    |document, spot| {
        let form = Form::Rod { length: spot.size };
        add::<Shapes>(document, Shape { form, q: 1.0, at: spot.at, axis: DVec3::X })
    },
];

/// Stands where the renderer does, and notes what it would show and what is still in memory.
#[derive(Default)]
struct Screen {
    promised_lines: usize,
    batches: usize,
    has_had_lines: bool,
    fields: Vec<Weak<Field>>,
}

impl LineSink for Screen {
    fn observe(&mut self, event: &Event) {
        if let Event::Started(started) = event {
            self.fields.push(Arc::downgrade(&started.field));
        }
    }

    fn begin(&mut self, workload: Workload) {
        (self.promised_lines, self.batches) = (workload.lines as usize, 0);
    }

    fn push(&mut self, _: &Batch, _: Option<&[Colour]>) {
        self.batches += 1;
        self.has_had_lines = true;
    }

    fn wants_more(&self) -> bool {
        true
    }
}

fn act(editor: &mut Editor, rng: &mut TestRng) {
    let objects = ObjectId::count_all(editor.document());
    let anywhere = Vec2::new(rng.random(), rng.random()) * CANVAS;
    let some_object = ObjectId::all_from(editor.document(), rng.random_range(0..=objects)).next();
    let seen =
        some_object.and_then(|object| editor.view().project(object.position(editor.document())));
    let on_object = seen.map_or(anywhere, |seen| seen.at);
    let Editor { draft, viewport, gesture, lecture, .. } = editor;
    match rng.random_range(0..40) {
        0..4 => gesture.press(draft, viewport, on_object, Intent::Select),
        4 => gesture.press(draft, viewport, on_object, Intent::Extend),
        5 => gesture.press(
            draft,
            viewport,
            anywhere,
            [Intent::Select, Intent::Extend, Intent::Pan][rng.random_range(0..3)],
        ),
        6..9 if objects < 12 => gesture.press(
            draft,
            viewport,
            anywhere,
            Intent::Place(TOOLS[rng.random_range(0..TOOLS.len())]),
        ),
        9 if objects < 12 => editor.duplicate_selection(),
        10 => editor.draft.delete_selection(),
        11 | 12 => draft.undo(),
        13 => draft.redo(),
        14 => editor.draft.flip_selection(),
        15 => editor.nudge(DVec3::AXES[rng.random_range(0..3)], rng.random()),
        16 => editor.set_model([Model::Slice, Model::TwoD, Model::ThreeD][rng.random_range(0..3)]),
        17 => viewport.zoom(draft, anywhere, rng.random_range(0.5..2.0)),
        18 => viewport.fit(draft),
        19 => viewport.snap ^= true,
        20 => {
            let budget = Budget::Bytes(1 << rng.random_range(21..28));
            editor.tracing.resources.budget = budget;
        }
        21 => editor.draft.edit(|document| {
            document.layers.map =
                [Map::None, Map::Potential, Map::Strength][rng.random_range(0..3)];
            document.layers.line_colour =
                [LineColour::Plain, LineColour::Strength][rng.random_range(0..2)];
            document.layers.equipotentials = rng.random();
        }),
        22 => drop(draft.cancel_gesture()),
        23 if lecture.is_running() => lecture.advance(draft, viewport, 1),
        23 if draft.document().steps.len() < 4 => lecture::add_step(draft, viewport),
        24 if rng.random_ratio(1, 4) => lecture.start(draft, viewport, Some(0)),
        25 => lecture.end(draft),
        26 => viewport.resize(draft, CANVAS * f32::from(rng.random::<bool>())),
        27 => viewport.set_orbit(draft, rng.random()),
        28..32 => gesture.release(draft),
        _ => gesture.drag(draft, viewport, anywhere),
    }
    editor.commit();
}

#[test]
fn nothing_panics_blanks_or_piles_up() {
    act_at_random(300, 1);
}

#[test]
#[ignore = "takes long"]
fn nothing_panics_blanks_or_piles_up_in_a_long_run() {
    act_at_random(3000, 7);
}

fn act_at_random(actions: usize, seed: u8) {
    let document = Document::from_toml(&format!("[lines]\nper_unit_charge = 8\n{DIPOLE}")).unwrap();
    let mut editor = Editor::new(document, None, on_cpu(), Arc::new(|| ()));
    let (mut screen, mut rng) =
        (Screen::default(), TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
    editor.viewport.resize(&mut editor.draft, CANVAS);
    for number in 0..actions {
        act(&mut editor, &mut rng);
        editor.update(number as f64 / 20.0, &mut screen);

        assert!(
            screen.promised_lines == 0 || screen.batches > 0,
            "a blank frame after action {number}"
        );
        assert!(
            !matches!(editor.tracing.progress(), Progress::Failed(_)),
            "{:?}",
            editor.tracing.progress()
        );
        let errors: Vec<_> = editor
            .notices
            .take()
            .into_iter()
            .filter(|notice| notice.severity == Severity::Error)
            .collect();
        assert!(errors.is_empty(), "{errors:?}");
        assert!(editor.draft.selection().iter().all(|object| object.exists_in(editor.document())));
        screen.fields.retain(|field| field.strong_count() > 0);
        assert!(screen.fields.len() <= 8, "the fields of old runs are piling up");
    }
    assert!(screen.has_had_lines, "no lines were ever traced");
    editor.lecture.end(&mut editor.draft);
    assert_eq!(
        &Document::from_toml(&editor.document().to_toml()).unwrap().scene,
        &editor.document().scene
    );
}
