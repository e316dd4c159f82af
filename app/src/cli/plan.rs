//! `fluxline plan`

use anyhow::{Context, Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use compute::memory::plan::{Budget, plan};
use compute::run::{Backend, Request, Resources, WorkerPlan};
use document::notation;
use serde_json::json;

use super::caller::Caller;
use super::flags::JobArgs;
use super::print;
use crate::diagnostics::gpu_models::{CAUTION, GPU_MODELS, GpuModel};
use crate::diagnostics::{derivation, size};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
    /// Plan for a well-known GPU, which need not be here
    #[arg(long, value_name = "GPU", value_parser = gpu(), conflicts_with_all = ["devices", "backend"])]
    what_if: Option<GpuModel>,
}

fn gpu() -> impl TypedValueParser<Value = GpuModel> {
    PossibleValuesParser::new(GPU_MODELS.map(|gpu| gpu.key))
        .try_map(|key| GPU_MODELS.into_iter().find(|gpu| gpu.key == key).ok_or("unknown"))
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let request = args.job.open(caller)?.1;
    let workers = match args.what_if {
        Some(gpu) => vec![what_if(gpu, &request, caller)?],
        None => caller.runner.plan(&request)?.workers,
    };
    if !args.job.scene.json {
        let caution = args.what_if.map(|_| format!("{CAUTION}\n"));
        let plans = workers.iter().map(|worker| describe(worker, request.resources.budget));
        return Ok(caution.into_iter().chain(plans).collect::<Vec<_>>().join("\n"));
    }
    let mut report = json!(workers.first().context("the job has no workers")?.plan);
    report["what_if"] = args.what_if.is_some().into();
    report["workers"] = json!(workers);
    print::as_json(&report)
}

fn what_if(gpu: GpuModel, request: &Request, caller: &mut Caller) -> Result<WorkerPlan> {
    // Only the size of the job is wanted of this machine, so its own memory must not refuse it.
    let mut unlimited = request.clone();
    unlimited.resources = Resources::default();
    unlimited.resources.backend = Backend::Cpu;
    unlimited.resources.budget = Budget::Bytes(u64::MAX);
    let workload = caller.runner.plan(&unlimited)?.workload;
    let (device, tuning) = (gpu.device(), request.resources.tuning());
    let explain = |refusal| derivation::refusal(&device, &workload, tuning, refusal);
    let plan = plan(&device, &workload, tuning)
        .map_err(|refusal| anyhow!("no plan for the {}. {}", gpu.name, explain(refusal)))?;
    Ok(WorkerPlan { device, plan })
}

fn describe(WorkerPlan { device, plan }: &WorkerPlan, budget: Budget) -> String {
    let (properties, summary) = (derivation::device_line(device), derivation::summary(plan));
    let mut text = format!("{} ({properties})\n{summary}\n\n", device.name);
    for (number, step) in (1..).zip(derivation::steps(device, plan, budget)) {
        text += &format!("{number}. {}: {} = {}\n", step.title, step.sum, step.result);
        text += &indented(&step.why);
    }
    let row =
        |name, bytes, space| (name, format!("{:>10}  {space}", size(bytes)).trim_end().to_owned());
    let parts = plan.allocations.iter();
    let mut rows: Vec<_> =
        parts.map(|part| row(part.name, part.bytes, derivation::space_name(part.space))).collect();
    rows.push(row("planned in all", plan.planned_bytes, ""));
    text + "\n" + &print::columns(&rows)
}

/// A paragraph under its step, broken to fit a terminal.
fn indented(paragraph: &str) -> String {
    let lines = notation::wrap(paragraph, 77.0, |part| part.chars().count() as f32);
    lines.iter().map(|line| format!("   {line}\n")).collect()
}
