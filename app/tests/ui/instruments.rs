//! The Gaussian surface, the flux of a charge, test particles and the ruler.

use egui::{Key, Modifiers};
use figure::canvas::{Item, Layer};

use crate::user::{DIPOLE, User};

/// Whether one of the picture's cards prints `wanted`.
fn prints(user: &User, wanted: &str) -> bool {
    let mut items = user.editor().picture.sharp.items(Layer::Legend);
    items.any(|item| matches!(item, Item::Text(text) if text.text == wanted))
}

#[test]
fn a_gaussian_surface_follows_the_drag_and_undoes() {
    let mut user = User::with_scene(DIPOLE);
    user.press(&[Key::G]);
    user.click_at(-1.0, 0.01);
    assert_eq!(user.document().instruments.surfaces[0].0.centre(), glam::DVec3::NEG_X);
    assert!(prints(&user, "+16") && prints(&user, "112.9 V·m"));

    user.press(&[Key::Escape]);
    user.drag((-1.0, 0.0), (0.2, -1.0));
    assert!(prints(&user, "0 V·m") && !prints(&user, "112.9 V·m"));
    user.chord(Modifiers::COMMAND, Key::Z);
    assert!(prints(&user, "112.9 V·m"));
    user.chord(Modifiers::COMMAND, Key::Z);
    assert!(user.document().instruments.surfaces.is_empty() && !prints(&user, "+16"));
}

#[test]
fn a_selected_charge_shows_where_its_flux_goes() {
    let mut user = User::with_scene(&DIPOLE.replacen("q = 1", "q = 4", 1));
    let highlighted = |user: &User| user.editor().picture.sharp.items(Layer::Highlights).count();
    user.press(&[Key::Tab, Key::Tab]);
    assert!(highlighted(&user) >= 16 && user.sees("100%") && user.sees("8.99 nN"));
    assert!(user.sees("FORCE AND ENERGY"));

    user.chord(Modifiers::SHIFT, Key::Tab);
    user.press(&[Key::I, Key::Escape]);
    assert!(user.selected().is_empty() && highlighted(&user) >= 64);
    assert!(prints(&user, "25%") && prints(&user, "−18 nJ") && prints(&user, "Force and energy"));
    user.chord(Modifiers::COMMAND, Key::Z);
    assert_eq!(highlighted(&user), 0);
}

#[test]
fn a_flight_plays_pauses_and_steps_without_being_an_edit() {
    let mut user = User::with_scene(DIPOLE);
    let progress = |user: &User| user.document().instruments.flight.progress;
    user.press(&[Key::T, Key::Enter, Key::J, Key::J, Key::J]);
    assert_eq!(progress(&user), 0.02);
    user.chord(Modifiers::SHIFT, Key::J);
    assert_eq!(progress(&user), 0.01);

    user.key_press(Key::K);
    user.run_steps(10);
    user.press(&[Key::K]);
    assert!((0.1..0.5).contains(&progress(&user)) && !user.editor().instruments.is_playing());
    user.press(&[Key::K]);
    assert_eq!(progress(&user), 1.0);
    user.chord(Modifiers::COMMAND, Key::Z);
    assert!(user.document().instruments.particles.is_empty());
}

#[test]
fn a_ruler_is_drawn_out_and_exports_its_values() {
    let (mut user, folder) = (User::with_scene(DIPOLE), tempfile::tempdir().unwrap());
    user.state_mut().app.editor.viewport.snap = true;
    user.press(&[Key::R]);
    user.drag((0.0, 0.0), (0.0, 1.0));
    assert!(prints(&user, "1 m") && prints(&user, "0 V"));

    let path = folder.path().join("ruler.csv");
    user.will_choose(Some(path.clone()));
    user.click("Export ruler as CSV…");
    let table = std::fs::read_to_string(path).unwrap();
    let rows: Vec<&str> = table.lines().collect();
    assert_eq!(rows.len(), 1002);
    assert!(rows[0].starts_with("distance (m),x (m),y (m),z (m),V (V),E (V/m)"), "{}", rows[0]);
    assert!(rows[1].starts_with("0.0,0.0,0.0,0.0,0.0,17.975"), "{}", rows[1]);
}

#[test]
fn brackets_resize_a_surface_even_in_a_lecture() {
    let mut user = User::with_scene(&format!(
        "{DIPOLE}[[gauss]]\nshape = 'sphere'\nat = [0.5, 0]\nradius = 0.45"
    ));
    user.press(&[Key::F5, Key::Tab, Key::Tab, Key::Tab]);
    assert!(prints(&user, "0 V·m"));
    user.press(&[Key::CloseBracket]);
    assert!(prints(&user, "−112.9 V·m"));
    user.press(&[Key::OpenBracket]);
    assert!(prints(&user, "0 V·m"));
}

#[test]
fn a_null_is_not_round_and_is_labelled() {
    let user =
        User::with_scene(&format!("layers.nulls = true\n{}", DIPOLE.replace("q = -1", "q = 1")));
    let (list, _) = user.editor().picture.sampled.as_ref().unwrap();
    let marks: Vec<_> = list.items(Layer::Nulls).collect();
    assert!(marks.len() == 1 && !matches!(marks[0], Item::Disc { .. }));
    assert!(list.texts(Layer::Labels).any(|label| label.text == "E = 0"));
}

#[test]
fn the_plot_follows_the_selection_and_exports() {
    let scene = "background_field = [10, 0]\nmodel = '2d'\n[[conductor]]\nradius = 1\ncharge = 0\n\
                 [[ruler]]\nfrom = [-3, 2]\nto = [3, 2]";
    let (mut user, folder) = (User::with_scene(scene), tempfile::tempdir().unwrap());
    user.press(&[Key::Tab]);
    user.click("Plot its surface charge");
    assert!(user.sees("Surface charge on conductor 1"));
    user.click("Ruler 1");
    assert!(user.sees("From (−3, 2) to (3, 2) m"));

    let path = folder.path().join("plot.csv");
    user.will_choose(Some(path.clone()));
    user.click("Export plot");
    user.click("CSV");
    assert_eq!(std::fs::read_to_string(path).unwrap().lines().count(), 1002);
    user.click("Close the plot");
    assert!(!user.sees("Export plot"));
}
