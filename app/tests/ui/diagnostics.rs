//! The diagnostics panel.

use compute::device::DeviceId;
use compute::memory::broker::{Amount, Broker, Client, Pool};
use compute::run::{Budget, Resources};
use document::Document;
use egui::Key;

use crate::user::{DIPOLE, User, builder, on_cpu, on_cpu_with};

fn with_panel(lines: usize, resources: Resources) -> User {
    let mut document = Document::from_toml(DIPOLE).unwrap();
    document.seeding.total = Some(lines);
    let mut user = User::of(builder().with_size([1400.0, 1400.0]), document, resources);
    user.press(&[Key::F3]);
    user
}

fn plan(user: &User) -> &compute::memory::plan::Plan {
    &user.editor().tracing.shown().unwrap().workers[0].plan
}

#[test]
fn the_controls_replan_the_job_and_the_panel_follows() {
    let mut user = with_panel(20_000, on_cpu());
    assert!(user.sees("headroom"));
    let unlimited = plan(&user).segments;
    assert!(unlimited > 1 && user.sees("Memory forces 1 segment"));

    user.fill("Memory budget", "1 MiB");
    let segments = plan(&user).segments;
    assert!(segments > unlimited && plan(&user).planned_bytes <= 1 << 20);
    assert!(user.sees("the budget holds no more"));
    assert!(user.sees(&format!("{segments} of {segments} segments done")));

    for (typed, reason) in [("plenty", "Type a size"), ("9000 GiB", "This job can use from")] {
        user.fill("Memory budget", typed);
        assert!(user.sees(reason) && plan(&user).segments == segments, "{typed}");
    }

    user.click("Grid and staging");
    user.fill("Multiplicity value", "2");
    user.fill("Staging value", "1");
    assert_eq!((plan(&user).multiplicity, plan(&user).capacity.staging_depth), (2, 1));
    user.click("Reset to the defaults");
    assert_eq!((&user.editor().tracing.resources, plan(&user).segments), (&on_cpu(), unlimited));
}

#[test]
fn a_budget_too_small_to_plan_in_can_be_put_right() {
    let mut user = with_panel(100, on_cpu_with(|resources| resources.budget = Budget::Bytes(1000)));
    user.click("Reset to the defaults");
    assert!(user.sees("One segment holds") && user.sees("Open the memory demo"));
}

#[test]
fn every_tab_tells_of_a_job_with_two_workers() {
    let mut user =
        with_panel(5000, on_cpu_with(|resources| resources.devices = vec![DeviceId::Cpu; 2]));
    assert!(user.sees("this worker's part"));
    for (tab, text) in
        [("Memory", "Peak of all workers"), ("Timeline", "Vector 2"), ("What if", "A plan only")]
    {
        user.click(tab);
        assert!(user.sees(text), "{tab} lacks {text:?}");
    }
    user.click("H100 SXM");
    assert!(user.sees("132 multiprocessors"));
}

#[test]
fn a_gpu_that_needs_more_than_the_budget_says_why_and_offers_enough() {
    let mut user = with_panel(20_000, on_cpu());
    user.fill("Memory budget", "8");
    user.click("What if");
    user.click("H100 SXM");
    assert!(user.sees("never less than one grid"));
    let enough = (9..64).map(|mebibytes| format!("Set the budget to {mebibytes}.0 MiB"));
    let offer = enough.into_iter().find(|offer| user.sees(offer)).unwrap();
    user.click(&offer);
    assert!(!user.sees("never less than one grid") && user.sees("× 132 multiprocessors"));
}

#[test]
fn a_job_with_no_lines_has_a_panel_too() {
    let mut user = User::of(builder(), Document::default(), on_cpu());
    user.press(&[Key::F3]);
    for tab in ["Memory", "Timeline", "Queue", "What if"] {
        user.click(tab);
        assert!(user.sees("no lines to trace"));
    }
}

#[test]
fn the_queue_shows_a_lease() {
    let cpu = compute::backend::describe(DeviceId::Cpu).unwrap();
    let (mut client, pool) = (Client::new("test"), Pool::new(&cpu.uuid, cpu.total_bytes));
    client.priority = -77;
    let _lease = Broker::common().try_lease(&client, &[pool], Amount::Bytes(7 << 10)).unwrap();
    let mut user = with_panel(100, on_cpu());
    user.click("Queue");
    assert!(user.sees("-77") && user.sees("7.0 KiB"));
}

#[test]
fn the_timeline_is_saved_as_a_trace() {
    let folder = tempfile::tempdir().unwrap();
    let (mut user, path) = (with_panel(5000, on_cpu()), folder.path().join("run.json"));
    user.will_choose(Some(path.clone()));
    user.click("Timeline");
    user.click("Export for Perfetto…");
    let trace: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    let lines =
        events.filter(|event| event["cat"] == "Kernel").map(|event| &event["args"]["lines"]);
    assert_eq!(lines.filter_map(|lines| lines.as_u64()).sum::<u64>(), plan(&user).lines);
}
