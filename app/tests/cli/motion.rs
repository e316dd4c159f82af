//! Glides, sweeps, videos and particle paths.

use crate::sandbox::Sandbox;

const PAIR: &str = "charge = [{ q = 1, at = [0, 0] }, { q = 1, at = [1, 0] }]\n";

fn rows(text: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    text.lines().skip(1).map(row).collect()
}

#[test]
fn holds_and_glides_last_as_long_as_they_are_told() {
    let sandbox = Sandbox::new();
    let moved = "charge = [{ q = 3, at = [0, 0] }, { q = 1, at = [1, 1] }]";
    sandbox.write("a.toml", format!("{PAIR}[[step]]\n[[step]]\n{moved}\ntiming.hold = 1"));
    for (folder, flags, count, moving) in [("a", "", 20, 6), ("b", "--hold 0.5 --glide 2", 12, 8)] {
        sandbox.run(&format!("animate a.toml -o {folder} --fps 4 --size 60x40 {flags}"));
        assert_eq!(sandbox.path(folder).read_dir().unwrap().count(), count);
        let read = |number| sandbox.read(&format!("{folder}/frame-{number:05}.png"));
        let mut frames: Vec<_> = (1..=count).map(read).collect();
        frames.dedup();
        assert_eq!(frames.len() - 2, moving, "{flags}");
    }
}

#[test]
fn a_sweep_is_plotted_and_kept_in_the_figure() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", PAIR);
    let sweep = "--vary charge.2.at.x --range 1,2 --points 3 --reading force.charge.2";
    sandbox.run(&format!("render a.toml -o a.svg {sweep}"));
    assert!(sandbox.text("a.svg").contains("Force on charge 2"));
    sandbox.run("plot a.svg -o a.csv");
    assert!(sandbox.text("a.csv").starts_with("x of charge 2 (m),Fx (N),"));
    let rows = rows(&sandbox.text("a.csv"));
    assert!(
        rows.len() == 3
            && rows.iter().all(|row| (row[1] * row[0].powi(2) / 8.98755e-9 - 1.0).abs() < 1e-5)
    );
    sandbox.run("animate a.svg -o frames --frames 2 --size 60x40");
    assert_ne!(sandbox.read("frames/frame-00001.png"), sandbox.read("frames/frame-00002.png"));

    for (flags, cause) in [
        ("--vary charge.3.q --range 0,1", "charge.1.q"),
        ("--vary charge.1.q --range 1,1", "range"),
        ("--vary charge.1.q --range 0,1 --reading capacitance", "conductor 1"),
        ("--reading torque", "energy"),
        ("--hold 1", "steps"),
    ] {
        sandbox.fails(&format!("animate a.toml -o b.gif {flags}"), 2, cause);
    }
}

#[test]
fn a_particle_in_a_uniform_field_follows_a_parabola() {
    let sandbox = Sandbox::new();
    let particle = "particle = [{ q = 1, mass = 1e-9, at = [0, 0], velocity = [3, 0] }]";
    sandbox.write("a.toml", format!("background_field = [0, -2]\nflight.duration = 2\n{particle}"));
    sandbox.run("trace a.toml --particles -o a.csv");
    let rows = rows(&sandbox.text("a.csv"));
    assert!(rows.len() > 500 && rows[rows.len() - 1][1] == 2.0);
    for row in rows {
        let [_, t, x, y, _, _, vy, _, kinetic, potential] = row[..] else { panic!("{row:?}") };
        let errors = [x - 3.0 * t, y + t * t, vy + 2.0 * t, (kinetic + potential) * 1e9 - 4.5];
        assert!(errors.iter().all(|error| error.abs() < 1e-9), "{row:?}");
    }
    sandbox.fails("trace dipole --particles -o b.csv", 1, "no test particles");
    sandbox.fails("trace a.toml --particles -o b.npz", 2, ".csv");
}

#[test]
fn without_ffmpeg_a_video_is_refused_with_advice_and_the_old_one_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mp4", "old");
    let output = sandbox.command("animate dipole -o a.mp4").env("PATH", sandbox.path("")).output();
    assert!(String::from_utf8_lossy(&output.unwrap().stderr).contains("install ffmpeg"));
    assert!(sandbox.files() == ["a.mp4"] && sandbox.text("a.mp4") == "old");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_has_every_frame_whatever_its_name_and_size() {
    let sandbox = Sandbox::new();
    for name in ["-y.mp4", "pipe:%03d.mp4"] {
        sandbox.run(&format!("animate dipole --output={name} --frames 7 --size 81x61"));
        let mut probe = sandbox.program("ffprobe");
        probe.args(
            "-v error -of csv=p=0 -show_entries stream=codec_name,width,nb_frames".split(' '),
        );
        let said = probe.arg(sandbox.path(name)).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&said).trim(), "h264,82,7");
    }
    assert_eq!(sandbox.files().len(), 2);
}
