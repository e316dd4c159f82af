//! Cut, copy, paste and duplicate.

use egui::{Event, Key, Modifiers, OutputCommand};

use crate::user::User;

const SCENE: &str = "probes = [[0, 2]]
    charge = [{ q = 1, at = [-1, 1], label = '+q' }, { q = -1, at = [1, 1] }]
    conductor = [{ shape = 'plane', label = 'Earth' }]";

/// What `event` puts on the clipboard.
fn clipboard_after(user: &mut User, event: Event) -> String {
    user.event(event);
    user.step();
    let copied = user.output().platform_output.commands.iter().find_map(|command| match command {
        OutputCommand::CopyText(text) => Some(text.clone()),
        _ => None,
    });
    user.settle();
    copied.unwrap()
}

#[test]
fn whatever_is_cut_can_be_pasted_in_another_window() {
    let (mut user, mut other) = (User::with_scene(SCENE), User::with_scene(""));
    let before = user.document().clone();
    user.chord(Modifiers::COMMAND, Key::A);
    let text = clipboard_after(&mut user, Event::Cut);
    assert!(user.charges().is_empty() && user.document().scene.bodies.is_empty());
    other.event(Event::Paste(text));
    other.settle();
    let after = other.document();
    assert_eq!((&after.scene, &after.labels), (&before.scene, &before.labels));
    assert_eq!((&after.probes, other.selected().len()), (&before.probes, 4));
    user.chord(Modifiers::COMMAND, Key::Z);
    assert_eq!(user.document(), &before);
}

#[test]
fn a_charge_is_copied_as_cells_and_duplicated_with_its_label() {
    let mut user = User::with_scene(SCENE);
    user.press(&[Key::Tab]);
    let cells = "x (m)\ty (m)\tz (m)\tq (nC)\tlabel\n-1\t1\t0\t1\t'+q\n";
    assert_eq!(clipboard_after(&mut user, Event::Copy), cells);
    user.chord(Modifiers::COMMAND, Key::D);
    assert_eq!(user.document().labels.get(2), Some("+q"));
}

#[test]
fn a_duplicate_that_could_not_be_saved_is_refused() {
    let mut user = User::with_scene(SCENE);
    user.chord(Modifiers::COMMAND, Key::A);
    user.chord(Modifiers::COMMAND, Key::D);
    assert!(user.sees("second ground plane") && !user.editor().has_unsaved_work());
}
