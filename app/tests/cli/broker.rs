//! The broker between real processes, with the CPU as the device.

use std::process::{Child, Stdio};

use rustix::process::Signal;

use crate::sandbox::{Sandbox, signal, until};

/// `reserve` on the CPU round a shell script, whose input stays open until it is waited for.
fn reserve(sandbox: &Sandbox, flags: &str, script: &str) -> Child {
    let mut command = sandbox.command(&format!("reserve --device cpu {flags} -- sh -c"));
    command.arg(script).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// The processes that `devices` lists as the CPU's `holders` or `waiters`.
fn listed(sandbox: &Sandbox, list: &str) -> Vec<u32> {
    let devices = sandbox.json("devices");
    let entries = devices.as_array().unwrap().last().unwrap()[list].as_array().unwrap();
    entries.iter().map(|entry| entry["pid"].as_u64().unwrap() as u32).collect()
}

fn until_listed(sandbox: &Sandbox, list: &str, child: Child) -> Child {
    until(|| listed(sandbox, list).contains(&child.id()));
    child
}

fn holder(sandbox: &Sandbox, flags: &str) -> Child {
    until_listed(sandbox, "holders", reserve(sandbox, flags, "exec cat"))
}

fn finish(children: impl IntoIterator<Item = Child>) {
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
}

#[test]
fn each_outcome_has_its_exit_status() {
    let sandbox = Sandbox::new();
    let held = holder(&sandbox, "--memory 60%");
    sandbox.run("reserve --device cpu --memory 40% --wait 0 -- true");
    sandbox.fails("reserve --device cpu --memory 60% --wait 0 -- true", 75, "leased to others");
    sandbox.fails(
        "reserve --device cpu --exclusive --wait 0.05 -- true",
        75,
        "number 1 in the queue",
    );
    sandbox.fails("reserve --device cpu --memory 101% -- true", 1, "could ever give");
    sandbox.fails("reserve --device cpu --memory 1MB -- ./absent", 1, "cannot run ./absent");
    assert_eq!(reserve(&sandbox, "--memory 1MB", "exit 42").wait().unwrap().code(), Some(42));
    finish([held]);
    assert_eq!(listed(&sandbox, "holders"), [0; 0]);
}

#[test]
fn a_killed_holder_s_memory_goes_to_the_waiters_by_priority_then_arrival() {
    let sandbox = Sandbox::new();
    let mut held = holder(&sandbox, "--exclusive");
    let waiters = [("c", 5), ("a", -1), ("d", 5), ("b", 0)].map(|(name, priority)| {
        let (flags, script) =
            (format!("--memory 60% --priority {priority}"), format!("printf {name} >> order"));
        until_listed(&sandbox, "waiters", reserve(&sandbox, &flags, &script))
    });
    assert_eq!(listed(&sandbox, "waiters"), [1, 3, 0, 2].map(|index| waiters[index].id()));
    held.kill().unwrap();
    finish(waiters);
    assert_eq!(sandbox.text("order"), "abcd");
    assert!(!held.wait().unwrap().success());
}

#[test]
fn a_small_request_passes_a_blocked_one_unless_that_is_strict() {
    for (policy, status) in [("fair", 0), ("best-use", 0), ("strict", 75)] {
        let sandbox = Sandbox::new();
        let held = holder(&sandbox, "--memory 50%");
        let large = reserve(&sandbox, &format!("--memory 90% --policy {policy}"), "true");
        let large = until_listed(&sandbox, "waiters", large);
        let mut small = reserve(&sandbox, "--memory 10% --wait 0", "true");
        assert_eq!(small.wait().unwrap().code(), Some(status), "{policy}");
        finish([held, large]);
    }
}

#[test]
fn a_signal_reaches_the_command() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 7' TERM; touch ready; while :; do sleep 0.01; done";
    let mut child = reserve(&sandbox, "--memory 1MB", script);
    until(|| sandbox.path("ready").exists());
    signal(&child, Signal::TERM);
    assert_eq!(child.wait().unwrap().code(), Some(7));
    assert_eq!(reserve(&sandbox, "--memory 1MB", "kill -9 $$").wait().unwrap().code(), Some(137));
}

#[test]
fn sixteen_jobs_that_each_need_most_of_the_memory_never_overlap() {
    let sandbox = Sandbox::new();
    let script = "mkdir busy && sleep 0.01 && rmdir busy";
    finish([(); 16].map(|()| reserve(&sandbox, "--memory 51%", script)));
}

#[test]
fn a_trace_queues_for_its_memory() {
    let sandbox = Sandbox::new();
    let held = holder(&sandbox, "--exclusive");
    sandbox.fails("trace dipole -o a.npz --wait 0.05", 75, "leased to others");
    sandbox.fails("trace dipole -o a.npz --wait 0 --devices cpu,cpu", 75, "leased to others");
    assert_eq!(sandbox.files(), [""; 0]);
    let trace = sandbox.command("trace dipole -o a.npz").stderr(Stdio::null()).spawn().unwrap();
    finish([held, until_listed(&sandbox, "waiters", trace)]);
    assert_eq!(sandbox.files(), ["a.npz"]);
}

#[test]
fn by_default_a_trace_makes_do_with_what_is_left() {
    let sandbox = Sandbox::new();
    let job = "trace dipole --model 3d --lines 30000 --backend cpu --wait 0";
    assert!(
        sandbox.json(&format!("{job} -o free.npz"))["planned_bytes"].as_u64().unwrap() > 300_000
    );
    let devices = sandbox.json("devices");
    let total = devices.as_array().unwrap().last().unwrap()["total_bytes"].as_u64().unwrap();
    let held = holder(&sandbox, &format!("--memory {}", total - 300_000));
    assert!(
        sandbox.json(&format!("{job} -o tight.npz"))["peak_bytes"].as_u64().unwrap() <= 300_000
    );
    assert!(sandbox.read("tight.npz") == sandbox.read("free.npz"));
    sandbox.fails(&format!("{job} -o a.npz --memory 64MiB"), 75, "leased to others");
    finish([held]);
}

#[test]
fn an_unusable_folder_is_mentioned_once() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let mut trace = sandbox.command("trace dipole -o a.npz --repeat 2 --devices cpu,cpu");
    let output = trace.env("FLUXLINE_BROKER_DIR", "file/leases").output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && said.matches("warning").count() == 1, "{said}");
}

#[test]
fn a_login_and_a_cron_job_share_the_default_folder() {
    let sandbox = Sandbox::new();
    let mut login = sandbox.command("reserve --device cpu --memory 7KiB -- cat");
    login.env_remove("FLUXLINE_BROKER_DIR").stdin(Stdio::piped());
    for variable in ["XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "HOME", "TMPDIR"] {
        login.env(variable, sandbox.path("login"));
    }
    let held = login.spawn().unwrap();
    until(|| {
        let listing = sandbox.command("devices --json").env_clear().output().unwrap().stdout;
        String::from_utf8(listing)
            .unwrap()
            .replace(' ', "")
            .contains(&format!("\"pid\":{}", held.id()))
    });
    finish([held]);
}
