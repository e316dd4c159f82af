//! `plan`'s explanation, and plans for GPUs that aren't there.

use crate::sandbox::Sandbox;

#[test]
fn a_plan_for_an_absent_gpu_is_explained_and_marked_as_a_plan() {
    let (sandbox, command) =
        (Sandbox::new(), "plan dipole --lines 2e5 --what-if rtx-3060 --memory 64MiB");
    let (text, plan) =
        (String::from_utf8(sandbox.run(command).stdout).unwrap(), sandbox.json(command));
    assert!(text.starts_with("A plan only") && plan["what_if"] == true);
    assert!(text.contains("× 28 multiprocessors ×"));
    assert!(text.contains(&format!("rounded up = {} segments", plan["segments"])), "{text}");
    sandbox.fails("plan dipole --what-if voodoo", 2, "rtx-4090");
    sandbox.fails("plan dipole --what-if h100 --memory 1KiB", 1, "needs at least");
}
