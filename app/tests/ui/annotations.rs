//! Notes, dimensions and line styles, and moving labels, cards and legends.

use document::Document;
use egui::{Event, Key, Modifiers, Pos2, Rect, vec2};
use egui_kittest::kittest::Queryable;
use figure::canvas::{Item, Layer, Placing};
use figure::layers::compose;
use glam::{DVec3, Vec2};

use crate::user::{DIPOLE, User, builder, on_cpu};

const LABELLED: &str = "version = 2
charge = [{ q = 1, at = [-1, 0], label = '$+q$' }, { q = -1, at = [1, 0], label = '$-q$' }]
lines = { per_unit_charge = 8 }\n";

fn pick(user: &mut User, tool: &str) {
    user.click("More tools");
    user.click(tool);
}

/// Where a label, a card or a legend is in the window.
fn rect_of(user: &User, name: &str) -> Rect {
    let placed = user.editor().viewport.placed.iter().find(|placed| placed.name == name);
    let origin = user.state().canvas_rect().min;
    let [min, max] = placed.expect(name).bounds.map(|at| origin + vec2(at.x, at.y));
    Rect { min, max }
}

fn assert_near(a: Pos2, b: Pos2) {
    assert!(a.distance(b) < 1.0, "{a:?} is not {b:?}");
}

#[test]
fn a_note_is_written_by_keyboard_and_shows_in_the_same_frame() {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::M, Key::Enter]);
    user.event(Event::Text(r"Here $\vex E$".into()));
    user.step();
    let shown: Vec<_> =
        user.editor().picture.sharp.texts(Layer::Labels).map(|it| &*it.text).collect();
    assert_eq!(shown, [r"Here $\vex E$"]);
    assert!(user.sees(r"Undefined control sequence: \vex"));
    user.press(&[Key::Escape]);
    user.chord(Modifiers::COMMAND, Key::Z);
    assert!(user.document().annotations.notes.iter().all(|note| note.text == "Note"));
}

#[test]
fn a_length_snaps_to_charges_and_follows_them() {
    let mut user = User::with_scene(DIPOLE);
    pick(&mut user, "Length");
    user.drag((-0.99, 0.01), (1.02, 0.01));
    user.press(&[Key::Escape]);
    user.drag((1.0, 0.0), (1.5, 1.0));
    let (length, charges) =
        (&user.document().annotations.dimensions[0], &user.document().scene.charges);
    assert_eq!([length.from, length.to], [DVec3::NEG_X, charges[1].at]);
    assert!(charges[1].at.y > 0.9);
    user.chord(Modifiers::COMMAND, Key::Z);
    assert!(user.editor().picture.sharp.texts(Layer::Labels).any(|label| label.text == "2 m"));
}

#[test]
fn a_dragged_label_stays_with_its_charge_and_is_saved_and_undone() {
    let mut user = User::with_scene(LABELLED);
    let (first, shift) = (rect_of(&user, "charge 2 label").center(), vec2(40.0, -70.0));
    user.drag_with(Modifiers::NONE, first, first + shift);
    assert_near(rect_of(&user, "charge 2 label").center(), first + shift);
    user.drag_with(Modifiers::NONE, user.spot(1.0, 0.0), user.spot(1.0, 0.0) + shift);
    let reopened = User::with_document(Document::from_toml(&user.document().to_toml()).unwrap());
    assert_near(rect_of(&reopened, "charge 2 label").center(), first + 2.0 * shift);

    user.fill("Place of label x", "-3");
    assert_eq!(user.document().annotations.moved.0["charge 2 label"].x, -3.0);
    user.click("Place automatically");
    assert!(user.document().annotations.moved.0.is_empty());
    (0..4).for_each(|_| user.chord(Modifiers::COMMAND, Key::Z));
    assert_near(rect_of(&user, "charge 2 label").center(), first);
}

#[test]
fn cards_and_legends_can_be_dragged() {
    let extras = "layers = { map = 'potential', scale_bar = true }
        gauss = [{ shape = 'sphere', at = [1, 0], radius = 0.5 }]\n";
    let mut user = User::with_scene(&format!("{extras}{DIPOLE}"));
    for (name, y) in
        [("gauss 1 card", -1.0), ("map legend", 0.0), ("scale bar", 1.2), ("cautions", 1.4)]
    {
        let goal = user.spot(0.0, y);
        user.drag_with(Modifiers::NONE, rect_of(&user, name).center(), goal);
        assert_near(rect_of(&user, name).center(), goal);
    }
}

#[test]
fn labels_keep_off_the_lines_and_each_other() {
    let user =
        User::with_scene(&format!("{LABELLED}note = [{{ text = 'In the way', at = [1, -0.2] }}]"));
    let (editor, origin) = (user.editor(), user.state().canvas_rect().min);
    let (field, batches) = (editor.tracing.field().unwrap(), editor.tracing.lines());
    let lines = compose::line_strokes(user.document(), &editor.view(), field, batches);
    for name in ["charge 1 label", "charge 2 label"] {
        let label = rect_of(&user, name).shrink(4.0);
        assert!(!label.intersects(rect_of(&user, "note 1 text")));
        for item in lines.items(Layer::Lines) {
            let Item::Path { path, .. } = item else { continue };
            let runs = path.flattened(0.001);
            let is_under = |at: &Vec2| label.contains(origin + vec2(at.x, at.y));
            assert!(!runs.iter().flat_map(|run| &run.points).any(is_under), "{name}");
        }
    }
}

#[test]
fn many_cards_fold_and_keep_clear_of_the_charges() {
    let surfaces = "[[gauss]]\nshape = 'sphere'\nat = [1, 0]\nradius = 0.3\n".repeat(30);
    let user = User::with_scene(&format!("{DIPOLE}[[charge]]\nq = 1\nat = [2, 1.5]\n{surfaces}"));
    let cards = user.editor().viewport.placed.iter().filter(|it| it.placing == Placing::Card);
    let cards: Vec<_> = cards.map(|card| rect_of(&user, &card.name)).collect();
    let canvas = user.state().canvas_rect();
    assert!(cards.len() > 10 && cards.iter().map(Rect::area).sum::<f32>() < 0.3 * canvas.area());
    for (index, card) in cards.iter().enumerate() {
        assert!(
            canvas.contains_rect(*card) && !cards[..index].iter().any(|it| it.intersects(*card))
        );
        assert!(user.charges().iter().all(|&(x, y, _)| !card.contains(user.spot(x, y))));
    }
}

#[test]
fn one_line_is_emphasised_dashed_or_hidden() {
    let mut user = User::with_scene(LABELLED);
    pick(&mut user, "Style a line");
    user.click_at(0.0, 0.7);
    let pens = |user: &User| -> Vec<_> {
        let pen = |item: &Item| if let Item::Path { stroke, .. } = item { *stroke } else { None };
        user.editor().picture.sharp.items(Layer::Lines).filter_map(pen).collect()
    };
    let all = pens(&user);
    assert_eq!(all.iter().filter(|pen| pen.width > 2.0).count(), 1);
    user.get_by_label("Dash").click();
    user.settle();
    assert_eq!(pens(&user).iter().filter(|pen| pen.dash.is_some()).count(), 1);
    user.click("Hide");
    assert_eq!(pens(&user).len(), all.len() - 1);
}

#[test]
fn the_first_hint_keeps_clear_of_a_legend() {
    let slab = Document::from_toml(assets::preset("capacitor-with-slab").unwrap().toml).unwrap();
    let user = User::of(builder().with_size([1000.0, 700.0]), slab, on_cpu());
    let (hint, key) =
        (user.get_by_label_contains("Drag an object to move").rect(), rect_of(&user, "key"));
    assert!(hint.left() < key.right() && hint.top() > key.bottom(), "{hint:?}, {key:?}");
}
