//! `fluxline render` and `fluxline animate`

use std::fs;

use crate::sandbox::{FLUXLINE, Sandbox};

#[test]
fn a_figure_reopens_and_draws_itself_again() {
    let sandbox = Sandbox::new();
    let flags = "--theme dark --show grid,values --hide notes --from -20,10 --zoom 1.5 --lines 20";
    sandbox.run(&format!("render quadrupole -o first.svg --size 200x150 {flags}"));
    for name in ["a.png", "a.pdf", "a.svg"] {
        sandbox.run(&format!("render first.svg -o {name} --size 200x150"));
        sandbox.run(&format!("render {name} -o again.svg --size 200x150"));
        assert_eq!(sandbox.text("again.svg"), sandbox.text("first.svg"), "{name}");
    }
}

#[test]
fn every_scene_of_the_gallery_opens_and_is_on_its_page() {
    let (sandbox, page) = (Sandbox::new(), include_str!("../../../docs/gallery.md"));
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/gallery")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let Some(stem) = name.strip_suffix(".toml") else { continue };
        sandbox.write(name, fs::read(&path).unwrap());
        let output = sandbox.run(&format!("render {name} -o a.svg"));
        assert!(!String::from_utf8_lossy(&output.stderr).contains("warning"), "{name}");
        assert!(page.contains(&format!("(images/gallery-{stem}.png)")), "{name}");
    }
}

#[test]
fn a_close_view_of_a_wide_sheet_has_an_arrowhead_on_every_line() {
    let sandbox = Sandbox::new();
    let arrowheads = |width: u32| {
        let sheet = format!(
            "shape = [{{ kind = 'plate', q = {width}, width = {width}, depth = 1, at = [0, 0] }}]"
        );
        let view = "camera = { target = [0, 0], half_span = 1.5 }";
        sandbox
            .write("a.toml", format!("model = '2d'\nlines.per_unit_charge = 4\n{sheet}\n{view}"));
        sandbox.run("render a.toml -o a.svg --size 800x600");
        let svg = sandbox.text("a.svg");
        let group = svg.split("id=\"arrowheads\"").nth(1).unwrap().split("</g>").next().unwrap();
        group.matches('z').count()
    };
    assert_eq!([arrowheads(100), arrowheads(400)], [16, 16]);
}

#[test]
fn bad_usage_is_named_and_writes_nothing() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("render dipole -o a.jpg", ".png, .svg or .pdf"),
        ("render dipole -o a.png --size 800", "1600x1200"),
        ("render dipole -o a.png --size 50000x40000", "32768"),
        ("render dipole -o a.png --show sparkles", "equipotentials"),
        ("animate dipole -o a.avi", ".gif"),
        ("render dipole -o a.png --size column --text-size 90", "too large"),
        ("render lesson-gauss -o a.svg --handout", ".pdf"),
        ("animate dipole -o a.gif --frames 0", "frames"),
        ("animate dipole -o a.gif --shard 1/2", "folder"),
        ("animate dipole -o a.gif --transparent", "transparency"),
    ] {
        sandbox.fails(arguments, 2, cause);
    }
    sandbox.fails("animate dipole -o a.gif --steps", 1, "no lecture steps");
    sandbox.fails("animate dipole -o a.gif --flight", 1, "no test particles");
    assert!(sandbox.files().is_empty());
}

#[test]
fn a_figure_from_elsewhere_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("other.svg", "<svg xmlns='http://www.w3.org/2000/svg'><scene/></svg>");
    sandbox.fails("info other.svg", 1, "holds no scene");
}

#[test]
#[ignore = "needs GNU parallel"]
fn shards_under_gnu_parallel_add_up_to_the_whole() {
    let sandbox = Sandbox::new();
    let in_parallel = |arguments: &str| {
        let mut parallel = sandbox.program("parallel");
        parallel.args(["--will-cite", "--quote", FLUXLINE]).args(arguments.split(' '));
        assert!(
            parallel.args(["--shard", "{}/3", ":::", "1", "2", "3"]).status().unwrap().success()
        );
    };
    let animate = "animate dipole-3d --frames 10 --size 160x120 -o";
    sandbox.run(&format!("{animate} whole"));
    in_parallel(&format!("{animate} parts"));
    assert_eq!(fs::read_dir(sandbox.path("parts")).unwrap().count(), 10);
    for name in (1..=10).map(|frame| format!("frame-{frame:05}.png")) {
        assert!(sandbox.read(&format!("whole/{name}")) == sandbox.read(&format!("parts/{name}")));
    }

    sandbox.run("trace dipole-3d -o whole.csv");
    in_parallel("trace dipole-3d -o part-{}.csv");
    // A file numbers its own lines, in the first column.
    let rows = |name: &str| -> Vec<String> {
        sandbox
            .text(name)
            .lines()
            .skip(1)
            .map(|row| row.split_once(',').unwrap().1.into())
            .collect()
    };
    assert!(!rows("whole.csv").is_empty());
    assert!(["part-1.csv", "part-2.csv", "part-3.csv"].map(rows).concat() == rows("whole.csv"));
}

#[test]
fn a_figure_keeps_its_seeds_and_bounds() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds.csv", "x,y\n0,1\n-0.3,0.123456789\n");
    sandbox.run("render dipole -o plain.svg");
    for flags in ["--seeds seeds.csv", "--bounds 1.5", "--capture-radius 0.3"] {
        assert!(sandbox.json(&format!("render dipole -o a.svg {flags}"))["warnings"][0].is_null());
        sandbox.run("render a.svg -o b.svg");
        assert_eq!(sandbox.text("a.svg"), sandbox.text("b.svg"), "{flags}");
        assert_ne!(sandbox.text("a.svg"), sandbox.text("plain.svg"), "{flags}");
    }
    sandbox.run("render dipole -o a.svg --seeds seeds.csv");
    sandbox.run("render a.svg -o b.svg --lines 8");
    assert_eq!(document::import::open(sandbox.path("b.svg")).unwrap().document.trace.seeds, None);
}

#[test]
fn a_shard_which_a_scene_cannot_hold_is_named_at_export() {
    let sandbox = Sandbox::new();
    let said = sandbox.json("render dipole -o a.svg --shard 1/2")["warnings"].to_string();
    assert!(said.contains("other lines") && said.contains("--shard"));
    let reopened = document::import::open(sandbox.path("a.svg")).unwrap().warnings.concat();
    assert!(reopened.ends_with("--shard"), "{reopened}");
}

#[test]
fn surface_charge_can_be_hidden_and_shown() {
    let sandbox = Sandbox::new();
    let is_shown =
        |name| document::import::open(sandbox.path(name)).unwrap().document.layers.surface_charge;
    sandbox.run("render dipole -o a.svg --hide surface-charge");
    sandbox.run("render a.svg -o b.svg --show surface-charge");
    assert!(!is_shown("a.svg") && is_shown("b.svg"));
}

#[test]
fn a_handout_has_a_page_for_each_step_and_reopens_as_the_lesson() {
    let (sandbox, lesson) =
        (Sandbox::new(), document::import::open("lesson-gauss").unwrap().document);
    sandbox.run("render lesson-gauss -o a.pdf --handout --paper letter");
    let pdf = String::from_utf8_lossy(&sandbox.read("a.pdf")).into_owned();
    assert_eq!(pdf.matches("/MediaBox [0 0 792 612]").count(), lesson.steps.len());
    assert_eq!(document::import::open(sandbox.path("a.pdf")).unwrap().document.steps, lesson.steps);
    sandbox.fails("render dipole -o b.pdf --handout", 1, "no lecture steps");
}
