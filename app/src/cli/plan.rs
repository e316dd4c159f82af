//! `fluxline plan`

use anyhow::{Context, Result};
use bytesize::ByteSize;
use compute::run::{Runner, WorkerPlan};
use serde_json::json;

use super::flags::JobArgs;
use super::print;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: Args) -> Result<()> {
    let workers = Runner::new().plan(&args.job.open()?.1)?.workers;
    if !args.job.scene.json {
        return print::text(&workers.iter().map(describe).collect::<Vec<_>>().join("\n"));
    }
    let mut report = json!(workers.first().context("the job has no workers")?.1);
    report["workers"] =
        workers.iter().map(|(device, plan)| json!({"device": device, "plan": plan})).collect();
    print::json(&report)
}

fn describe((device, plan): &WorkerPlan) -> String {
    let mut rows = vec![
        ("Device", format!("{}: {}", device.id, device.name)),
        ("Budget", ByteSize(plan.budget_bytes).to_string()),
        ("Segments", format!("{} of {} lines", plan.segments, plan.lines_per_segment)),
        ("Planned", ByteSize(plan.planned_bytes).to_string()),
    ];
    rows.extend(plan.allocations.iter().map(|part| (part.name, ByteSize(part.bytes).to_string())));
    print::columns(&rows)
}
