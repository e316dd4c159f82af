//! No command's output destroys a file that it reads or writes, or a finished run.

use std::fs;

use crate::sandbox::Sandbox;

const CHARGES: &str = "x,y,q\n0,0,1\n";

#[test]
fn two_outputs_cannot_be_one_file() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("in")).unwrap();
    for stats in ["a.csv", "./a.csv", "in/../a.csv"] {
        sandbox.fails(&format!("trace dipole -o a.csv --stats {stats}"), 2, "already an output");
    }
    assert_eq!(sandbox.files(), ["in"]);
    sandbox.run("trace dipole -o a.csv --stats in/a.csv");
    fs::hard_link(sandbox.path("a.csv"), sandbox.path("b.json")).unwrap();
    sandbox.fails("trace dipole -o a.csv --stats b.json", 2, "already an output");
    assert!(sandbox.text("a.csv").starts_with("line,"));
}

#[test]
fn no_command_writes_over_its_input() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", CHARGES);
    fs::create_dir(sandbox.path("frames")).unwrap();
    for link in ["link.csv", "link.svg", "link.gif", "frames/frame-00002.png"] {
        fs::hard_link(sandbox.path("in.csv"), sandbox.path(link)).unwrap();
    }
    sandbox.run("render dipole -o a.svg");
    for arguments in [
        "trace in.csv -o link.csv",
        "trace in.csv -o b.csv --stats in.csv",
        "trace dipole --seeds in.csv -o in.csv",
        "render a.svg -o a.svg",
        "render dipole --seeds in.csv -o link.svg",
        "animate in.csv -o link.gif",
        "animate in.csv -o frames",
    ] {
        sandbox.fails(arguments, 2, "is an input");
    }
    assert_eq!(sandbox.text("in.csv"), CHARGES);
}

#[test]
fn a_folder_of_frames_may_have_its_presets_name() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        sandbox.run("animate dipole -o dipole --frames 2 --size 40x30");
    }
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_any_other_is() {
    let sandbox = Sandbox::new();
    sandbox.fails("trace dipole -o a.csv --stats nowhere/b.json", 1, "nowhere does not exist");
    sandbox.fails("trace dipole -o a.csv --stats b.json/", 1, "cannot write b.json/");
    assert!(sandbox.files().is_empty());
}

#[cfg(unix)]
#[test]
fn links_to_what_is_not_there_yet_are_followed() {
    let sandbox = Sandbox::new();
    for (link, to) in [("a.csv", "real.csv"), ("b.json", "a.csv"), ("frames", "real")] {
        std::os::unix::fs::symlink(to, sandbox.path(link)).unwrap();
    }
    sandbox.fails("trace dipole -o real.csv --stats b.json", 2, "already an output");
    sandbox.run("trace dipole -o a.csv");
    sandbox.run("animate dipole -o frames/ --frames 1 --size 40x30");
    assert!(sandbox.text("real.csv").starts_with("line,"));
    assert!(sandbox.path("real/frame-00001.png").is_file());
    assert!(sandbox.path("a.csv").is_symlink() && sandbox.path("frames").is_symlink());
}

#[cfg(unix)]
#[test]
fn a_log_that_standard_output_is_added_to_keeps_its_start() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "old\n");
    let log = fs::File::options().append(true).open(sandbox.path("log")).unwrap();
    let mut trace = sandbox.command("trace dipole -o a.csv --stats /dev/stdout");
    assert!(trace.stdout(log).status().unwrap().success());
    assert!(sandbox.text("log").starts_with("old\n{"));
}

#[test]
fn a_preset_is_written_as_a_scene_file() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("presets dipole -o mine.toml").stdout.is_empty());
    assert_eq!(sandbox.text("mine.toml"), assets::preset("dipole").unwrap().toml);
    sandbox.fails("presets -o all.toml", 2, "NAME");
    sandbox.fails("presets dipole -o a.png", 2, ".toml");
    assert_eq!(sandbox.files(), ["mine.toml"]);
}
