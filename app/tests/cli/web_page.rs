//! Scenes inside web pages. `app/web/tests` runs such pages in browsers.

use std::process::Output;

use crate::sandbox::Sandbox;

fn render(sandbox: &Sandbox, arguments: &str, version: &str) -> Output {
    let template = include_str!("../../web/page/page.html");
    sandbox.write("empty.html", template.replace("{{version}}", version));
    let mut command = sandbox.command(&format!("render {arguments}"));
    command.env("FLUXLINE_WEB_PAGE", "empty.html").output().unwrap()
}

#[test]
fn a_page_holds_its_lesson_with_the_flags_applied_and_opens_again() {
    let sandbox = Sandbox::new();
    let output = render(&sandbox, "lesson-gauss -o a.html --lines 50", env!("CARGO_PKG_VERSION"));
    assert!(output.status.success(), "{output:?}");
    let [lesson, reopened] = ["lesson-gauss".into(), sandbox.path("a.html")]
        .map(|input| document::import::open(input).unwrap().document);
    assert_eq!((&reopened.scene, reopened.steps.len()), (&lesson.scene, lesson.steps.len()));
    assert_eq!(reopened.steps[1].document.seeding.total, Some(50));
}

#[test]
fn a_page_is_refused_if_the_scene_is_too_large_or_the_empty_page_is_of_another_version() {
    let sandbox = Sandbox::new();
    for (arguments, version, cause) in [
        ("dipole -o a.html --lines 3000000", env!("CARGO_PKG_VERSION"), "a web page takes up to"),
        ("dipole -o a.html", "0.0.1", "it is of Fluxline 0.0.1"),
    ] {
        let output = render(&sandbox, arguments, version);
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
        assert!(!output.status.success() && !sandbox.path("a.html").exists());
    }
}
