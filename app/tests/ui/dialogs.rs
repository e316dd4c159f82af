//! Every dialog and popup, used twice with the pointer: egui remembers their order between visits.

use std::fs;
use std::sync::Arc;

use document::import;
use document::view::Theme;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role};
use egui_kittest::kittest::{By, Queryable, by};
use fluxline::ui::FileAnswer;

use crate::user::{DIPOLE, User};

/// Presses and releases within one frame, as a touchpad's tap does, or any click on a slow frame.
fn tap_at(user: &mut User, pos: Pos2, button: PointerButton) {
    user.hover_at(pos);
    user.step();
    let event = |pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
    user.input_mut().events.extend([event(true), event(false)]);
    user.settle();
}

/// Taps where the last such widget is, and so hits whatever covers it.
fn tap_on(user: &mut User, widget: By) {
    let rect = user.query_all(widget).last().expect("there is such a widget").rect();
    tap_at(user, rect.center(), PointerButton::Primary);
}

fn tap(user: &mut User, labels: &[&str]) {
    labels.iter().for_each(|label| tap_on(user, by().label(label)));
}

fn pick(user: &mut User, shown: &str, option: &str) {
    tap_on(user, by().role(Role::ComboBox).value(shown));
    tap_on(user, by().label(option).predicate(|it| !matches!(it.role(), Role::Link | Role::Label)));
    let picked = user.query_all(by().role(Role::ComboBox).value(option)).next().is_some();
    assert!(picked, "{option} could not be picked");
}

#[test]
fn the_export_panel_and_its_lists_work_every_time() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    let path = folder.path().join("figure.svg");
    user.will_choose(Some(path.clone()));
    for (name, theme, [unit, next_unit]) in
        [("Dark", Theme::Dark, ["px", "mm"]), ("Print", Theme::Print, ["mm", "in"])]
    {
        tap(&mut user, &["Export", "SVG"]);
        pick(&mut user, unit, next_unit);
        user.get_by_label(name).click_accesskit();
        tap(&mut user, &["Export…"]);
        assert_eq!(import::open(&path).unwrap().document.style.theme, theme);
    }
}

#[test]
fn the_gallery_the_list_of_keys_and_the_menus_work_every_time() {
    let mut user = User::with_scene(DIPOLE);
    for preset in &assets::PRESETS[1..3] {
        let title = document::Document::from_toml(preset.toml).unwrap().title;
        tap(&mut user, &["Presets", &title]);
        assert_eq!(user.document().title, title);

        tap(&mut user, &["Help", "Keyboard shortcuts"]);
        assert!(user.sees("Next step"));
        tap(&mut user, &["Close"]);
        assert!(!user.sees("Next step"));

        tap(&mut user, &["More tools", "Ruler"]);
        assert_eq!(user.state().app.input.tool.unwrap().name, "Ruler");
        user.press(&[Key::Escape]);

        let corner = user.state().canvas_rect().right_top() + egui::vec2(-300.0, 80.0);
        tap_at(&mut user, corner, PointerButton::Secondary);
        tap(&mut user, &["Select all"]);
        assert!(!user.selected().is_empty());
    }
}

#[test]
fn the_questions_about_files_work_every_time() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    user.state_mut().app.file_dialog = Arc::new(|_| FileAnswer::NoDialog);
    for name in ["first.toml", "second.toml"] {
        let (path, mut crashed) = (folder.path().join(name), User::with_scene(DIPOLE));
        crashed.state_mut().autosave_in(folder.path().join("recovery"));
        crashed.press(&[Key::Tab, Key::X]);
        drop(crashed);
        user.state_mut().autosave_in(folder.path().join("recovery"));
        user.settle();
        tap(&mut user, &["Restore", "File", "New", "Cancel", "File", "Save as…"]);
        user.chord(Modifiers::COMMAND, Key::A);
        user.event(Event::Text(path.display().to_string()));
        tap(&mut user, &["Save"]);
        assert_eq!(import::open(&path).unwrap().document.scene.charges[0].q, -1.0);

        tap(&mut user, &["Edit", "Select all", "Edit", "Delete"]);
        fs::write(&path, DIPOLE).unwrap();
        user.wait_until(|user| user.sees("Keep mine"));
        tap(&mut user, &["Later", "Choose which to keep…", "Take the file’s"]);
        assert_eq!(user.charges()[0].2, 1.0);

        tap(&mut user, &["Undo", "File", "New", "Don’t save"]);
        assert!(user.editor().file.path().is_none());
    }
}

#[test]
fn a_long_job_can_be_cancelled_every_time() {
    let mut user = User::with_scene(DIPOLE);
    let (_answer, unanswered) = crossbeam_channel::bounded(0);
    user.state_mut().app.file_dialog =
        Arc::new(move |_| unanswered.recv().unwrap_or(FileAnswer::Cancelled));
    for _ in 0..2 {
        user.key_press_modifiers(Modifiers::COMMAND, Key::O);
        user.run_steps(10);
        tap(&mut user, &["Cancel"]);
        assert!(!user.sees("Choose a file"));
    }
}

#[test]
fn help_leads_to_every_page_of_the_manual() {
    let mut user = User::with_scene(DIPOLE);
    let (first, second) = ("Tutorial: from an empty scene to a slide", "Using the window");
    for _ in 0..2 {
        tap(&mut user, &["Help", "Manual"]);
        pick(&mut user, first, second);
        tap(&mut user, &["tutorial"]);
        assert!(user.sees("An empty scene"));
        tap(&mut user, &["Back"]);
        pick(&mut user, second, first);
        tap(&mut user, &["Close window"]);
        assert!(user.query_by_label("Back").is_none());
    }
    // The harness fails on a letter that the fonts lack.
    user.press(&[Key::F1]);
    let mut shown = first.to_owned();
    for page in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap() {
        let Ok(text) = fs::read_to_string(page.unwrap().path()) else { continue };
        let title = text.lines().next().unwrap().trim_start_matches("# ");
        pick(&mut user, &std::mem::replace(&mut shown, title.into()), title);
    }
}
