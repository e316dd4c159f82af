//! `fluxline trace`

use std::io::{Cursor, Read};

use glam::{DVec3, Vec3};

use crate::sandbox::Sandbox;

/// One array of an `.npz` file, whose header must give this type and shape.
fn array<T: bytemuck::Pod>(npz: &[u8], name: &str, descr: &str, shape: &str) -> Vec<T> {
    let (mut archive, mut bytes) = (zip::ZipArchive::new(Cursor::new(npz)).unwrap(), Vec::new());
    archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
    let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    let header = String::from_utf8_lossy(header);
    assert!(header.contains(descr) && header.contains(shape) && header.ends_with('\n'), "{header}");
    bytemuck::pod_collect_to_vec(data)
}

/// The rows of a `.csv` file of lines.
fn rows(text: &str) -> Vec<Vec<f64>> {
    let numbers = |row: &str| row.split(',').map(|cell| cell.parse().unwrap()).collect();
    text.lines().skip(1).map(numbers).collect()
}

#[test]
fn each_seed_starts_its_own_line_exactly() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds.csv", "x,y,z\n-0.9,0.1,0.000000001\n-1.1,0,0\n");
    let flags = "--seeds seeds.csv --capture-radius 0.01 --bounds 5 --repeat 3 --stats stats.json";
    sandbox.run(&format!("trace dipole --model 3d -o a.npz {flags}"));
    let npz = sandbox.read("a.npz");
    let offsets: Vec<i64> = array(&npz, "offsets", "i8", "(3,)");
    let (second, count) = (offsets[1] as usize, offsets[2] as usize);
    let points: Vec<DVec3> = array(&npz, "points", "f8", &format!("({count},3,)"));
    let tangents: Vec<Vec3> = array(&npz, "tangents", "f4", &format!("({count},3,)"));
    assert_eq!(
        [points[0], points[second]],
        [DVec3::new(-0.9, 0.1, 1e-9), DVec3::new(-1.1, 0.0, 0.0)]
    );
    assert!(points[second - 1].distance(DVec3::X) <= 0.0105 && points[count - 1].length() >= 4.995);
    assert!(tangents.len() == count && tangents[second].distance(Vec3::NEG_X) < 1e-3);
    assert_eq!(array::<i32>(&npz, "source", "i4", "(2,)"), [-3, -3]);
    assert_eq!(array::<i32>(&npz, "sink", "i4", "(2,)"), [1, -1]);

    let stats: serde_json::Value = serde_json::from_slice(&sandbox.read("stats.json")).unwrap();
    assert!(stats["lines"] == 2 && stats["points"] == count && stats["backend"] == "cpu");
    assert_eq!(stats["trace_seconds"].as_array().unwrap().len(), 3);
    assert!(stats["peak_bytes"].as_u64().unwrap() <= stats["planned_bytes"].as_u64().unwrap());
}

#[test]
fn polylines_are_smooth_and_lie_on_the_true_circles() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds.csv", "x,y\n-0.6,0.8\n");
    sandbox.run("trace line-charges --seeds seeds.csv -o a.csv");
    let points: Vec<_> =
        rows(&sandbox.text("a.csv")).iter().map(|row| DVec3::from_slice(&row[1..])).collect();
    assert!(points.iter().all(|point| (point.length() - 1.0).abs() < 2e-3));
    assert!(points.len() > 30 && points.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.06));
}

#[test]
fn a_vtp_file_holds_the_same_points_as_the_table() {
    let sandbox = Sandbox::new();
    let count = sandbox.json("trace quadrupole -o a.vtp")["lines"].as_u64().unwrap() as usize;
    sandbox.run("trace quadrupole -o a.csv");
    let (vtp, table) = (sandbox.read("a.vtp"), rows(&sandbox.text("a.csv")));
    let start = vtp.windows(2).position(|pair| pair == b"\n_").unwrap() + 2;
    let (head, data) = (str::from_utf8(&vtp[..start]).unwrap(), &vtp[start..]);
    let block = |name: &str| {
        let tag = head.split_once(&format!("Name=\"{name}\"")).unwrap().1;
        let at: usize =
            tag.split_once("offset=\"").unwrap().1.split('"').next().unwrap().parse().unwrap();
        &data[at + 8..][..bytemuck::pod_read_unaligned::<u64>(&data[at..at + 8]) as usize]
    };
    let points: Vec<glam::Vec3> = bytemuck::pod_collect_to_vec(block("points"));
    let offsets: Vec<i32> = bytemuck::pod_collect_to_vec(block("offsets"));
    let sinks: Vec<i32> = bytemuck::pod_collect_to_vec(block("sink"));
    assert!(count > 0 && sinks.len() == count);
    assert_eq!((points.len(), offsets.len()), (table.len(), count));
    assert!(
        points
            .iter()
            .zip(&table)
            .all(|(point, row)| point.as_dvec3().distance(DVec3::from_slice(&row[1..])) < 1e-3)
    );
    assert!(
        offsets.iter().zip(sinks).all(|(&end, sink)| table[end as usize - 1][5] == f64::from(sink))
    );

    sandbox.write("far.csv", "x,y,q\n1e6,0,1\n1000001,0,-1\n");
    sandbox.run("trace far.csv -o far.vtp");
    assert!(
        head.contains("Float32")
            && String::from_utf8_lossy(&sandbox.read("far.vtp")).contains("Float64")
    );
}

#[test]
fn the_file_is_the_same_under_any_budget_and_any_number_of_workers() {
    let sandbox = Sandbox::new();
    let traced = |flags: &str| {
        sandbox.run(&format!("trace unequal-charges --model 3d --lines 20000 -o a.npz {flags}"));
        sandbox.read("a.npz")
    };
    let whole = traced("--backend cpu");
    assert!(whole.len() > 1_000_000, "the file holds too few lines to be split");
    assert!(whole == traced("--backend cpu --memory 200KiB"));
    assert!(whole == traced("--devices cpu,cpu,cpu --memory 1MiB"));
}

fn assert_shards_add_up(sandbox: &Sandbox) {
    sandbox.run("trace random-charges -o whole.csv");
    let shards = (1..=3).flat_map(|shard| rows(&sandbox.text(&format!("{shard}.csv"))));
    let whole = rows(&sandbox.text("whole.csv"));
    assert!(!whole.is_empty() && shards.eq(whole));
}

#[test]
fn shards_add_up_to_the_whole() {
    let sandbox = Sandbox::new();
    for shard in 1..=3 {
        sandbox.run(&format!("trace random-charges --shard {shard}/3 -o {shard}.csv"));
    }
    assert_shards_add_up(&sandbox);
}

#[test]
#[ignore = "needs GNU parallel"]
fn gnu_parallel_spreads_the_shards() {
    let sandbox = Sandbox::new();
    let job = "trace random-charges --shard {}/3 -o {}.csv ::: 1 2 3".split(' ');
    let mut parallel = sandbox.program("parallel");
    assert!(parallel.args(["-q", crate::sandbox::FLUXLINE]).args(job).status().unwrap().success());
    assert_shards_add_up(&sandbox);
}

#[test]
fn no_field_gives_an_empty_file_and_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.toml", "version = 1");
    let said = sandbox.run("trace empty.toml -o a.npz").stderr;
    assert!(String::from_utf8(said).unwrap().contains("no field lines"));
    assert_eq!(array::<i64>(&sandbox.read("a.npz"), "offsets", "i8", "(1,)"), [0]);
}

#[cfg(unix)]
#[test]
fn running_out_of_disk_space_leaves_the_old_file_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "old");
    let script = "ulimit -f 64; exec \"$0\" trace dipole --lines 100 -o a.csv";
    let output =
        sandbox.program("sh").args(["-c", script, crate::sandbox::FLUXLINE]).output().unwrap();
    assert!(
        output.status.code() == Some(1) && output.stderr.starts_with(b"error: cannot write a.csv")
    );
    assert_eq!((sandbox.files(), sandbox.text("a.csv")), (vec!["a.csv".into()], "old".into()));
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_the_old_file_and_nothing_else() {
    use std::os::unix::process::ExitStatusExt;

    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "old");
    let mut child =
        sandbox.command("trace salt-crystal --backend cpu --lines 2e6 -o a.csv").spawn().unwrap();
    crate::sandbox::until(|| sandbox.files().len() > 1);
    crate::sandbox::signal(&child, rustix::process::Signal::INT);
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!((sandbox.files(), sandbox.text("a.csv")), (vec!["a.csv".into()], "old".into()));
}
