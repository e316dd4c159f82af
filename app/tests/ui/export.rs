//! The export panel.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::time::{Duration, Instant};

use document::import;
use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use crate::user::{DIPOLE, User};

/// A dipole's window with the panel set up for a small animation.
fn about_to_animate(path: &Path, format: &str, frames: &str) -> User {
    let mut user = User::with_scene(DIPOLE);
    user.will_choose(Some(path.to_owned()));
    for label in ["Export", "Animation", format] {
        user.click(label);
    }
    user.fill("Frame count", frames);
    user.fill("Width", "200");
    user
}

#[test]
fn an_exported_figure_holds_the_scene_on_screen() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    user.press(&[Key::Tab, Key::X]);
    for format in ["SVG", "PDF", "PNG"] {
        let path = folder.path().join("figure").with_extension(format.to_lowercase());
        user.will_choose(Some(path.clone()));
        user.click("Export");
        user.click(format);
        user.click("Export…");
        let reopened = import::open(path).unwrap().document;
        assert_eq!(
            (reopened.scene, reopened.camera),
            (user.document().scene.clone(), user.document().camera)
        );
    }
}

#[test]
fn a_typed_extension_overrides_the_chosen_format_or_gets_its_extension_added() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    for (typed, written, start) in [("x.PDF", "x.PDF", "%PDF"), ("x.2", "x.2.svg", "<")] {
        user.will_choose(Some(folder.path().join(typed)));
        for label in ["Export", "SVG", "Export…"] {
            user.click(label);
        }
        assert!(fs::read(folder.path().join(written)).unwrap().starts_with(start.as_bytes()));
    }
}

#[test]
fn an_orbit_is_exported_as_frames() {
    let folder = tempfile::tempdir().unwrap();
    about_to_animate(folder.path(), "Frames", "3").click("Export…");
    let frames = fs::read_dir(folder.path()).unwrap().flatten();
    let is_png = |path: &Path| path.extension().is_some_and(|kind| kind == "png");
    assert_eq!(frames.filter(|frame| is_png(&frame.path())).count(), 3);
}

#[test]
fn an_orbit_is_exported_as_a_gif_and_an_animated_png() {
    let folder = tempfile::tempdir().unwrap();
    let [gif, png] = ["orbit.gif", "orbit.png"].map(|name| folder.path().join(name));
    about_to_animate(&gif, "GIF", "3").click("Export…");
    let decoder = gif::Decoder::new(File::open(gif).unwrap()).unwrap();
    assert_eq!((decoder.width(), decoder.into_iter().flatten().count()), (200, 3));

    about_to_animate(&png, "Animated PNG", "4").click("Export…");
    let reader = png::Decoder::new(BufReader::new(File::open(png).unwrap())).read_info().unwrap();
    assert_eq!(reader.info().animation_control.unwrap().num_frames, 4);
}

#[test]
fn line_data_is_exported_in_each_format() {
    let (folder, mut user) = (tempfile::tempdir().unwrap(), User::with_scene(DIPOLE));
    for (format, start) in [("CSV", "line"), ("VTP", "<?xml"), ("NPZ", "PK")] {
        let path = folder.path().join("lines").with_extension(format.to_lowercase());
        user.will_choose(Some(path.clone()));
        for label in ["Export", "Line data", format, "Export…"] {
            user.click(label);
        }
        let bytes = fs::read(path).unwrap();
        assert!(bytes.starts_with(start.as_bytes()) && bytes.len() > 2000, "{format}");
    }
}

#[test]
fn a_cancelled_export_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, began) = (folder.path().join("orbit.gif"), Instant::now());
    fs::write(&path, "old").unwrap();
    let mut user = about_to_animate(&path, "GIF", "50000");
    let wait_for = |user: &mut User, files: usize| {
        while fs::read_dir(folder.path()).unwrap().count() != files {
            user.step();
            assert!(began.elapsed() < Duration::from_secs(120), "never {files} files");
        }
        user.run_steps(5);
    };
    user.get_by_label("Export…").click();
    wait_for(&mut user, 2);
    user.click("Cancel");
    wait_for(&mut user, 1);
    assert!(fs::read(path).unwrap() == b"old" && !user.sees("Exported"));
}

/// Exports from the window in each format, and compares with what `render` makes of `scene`.
#[track_caller]
fn assert_same_files(user: &mut User, scene: &Path) {
    for format in ["SVG", "PDF", "PNG"] {
        let [ours, theirs] = ["window", "render"]
            .map(|name| scene.with_file_name(name).with_extension(format.to_lowercase()));
        user.will_choose(Some(ours.clone()));
        for label in ["Export", format, "Export…"] {
            user.click(label);
        }
        let mut render = std::process::Command::new(env!("CARGO_BIN_EXE_fluxline"));
        assert!(render.arg("render").arg(scene).arg("-o").arg(&theirs).status().unwrap().success());
        assert!(fs::read(ours).unwrap() == fs::read(theirs).unwrap(), "{format}");
    }
}

#[test]
fn the_window_and_render_give_the_same_file() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, text) =
        (folder.path().join("a.toml"), format!("export.size = '200x150'\n{DIPOLE}"));
    fs::write(&scene, &text).unwrap();
    let mut user = User::with_scene(&text);
    assert_same_files(&mut user, &scene);
    assert!(!user.editor().has_unsaved_work());

    user.click("Export");
    user.click("Column");
    user.get_by_label("Print").click_accesskit();
    user.fill("Resolution", "100");
    let handle = user.get_by_label("Crop: top").rect().center();
    user.drag_with(Modifiers::NONE, handle, handle + vec2(0.0, 200.0));
    let page = user.document().export;
    assert!(page.size.unwrap().height < 50.0 && page.crop.unwrap().target.y < -0.3, "{page:?}");
    // A cropped page stays where it is when the view moves.
    user.click("Close");
    user.press(&[Key::Minus]);
    assert_eq!(user.document().export, page);
    user.editor().main_document().save(&scene).unwrap();
    assert_same_files(&mut user, &scene);
    user.chord(Modifiers::COMMAND, Key::Z);
    assert_eq!(user.document().export.crop, None);
}

#[test]
fn a_hidden_answer_is_not_exported() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) =
        (folder.path().join("a.svg"), format!("probes = [[0, 1]]\n{DIPOLE}[[step]]"));
    let mut user = User::with_scene(&text);
    user.will_choose(Some(path.clone()));
    user.press(&[Key::F5]);
    for is_shown in [false, true] {
        user.press(&[Key::H]);
        user.chord(Modifiers::COMMAND, Key::E);
        user.click("SVG");
        user.click("Export…");
        let svg = fs::read_to_string(&path).unwrap();
        assert!(svg.contains(r#"id="charges""#));
        assert_eq!([r#"id="field-lines""#, "V/m"].map(|it| svg.contains(it)), [is_shown; 2]);
    }
}
