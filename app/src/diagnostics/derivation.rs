//! A memory plan's arithmetic, step by step, with the job's own numbers.

use compute::device::Device;
use compute::memory::plan::{
    Budget, Concession, MAX_PINNED_BYTES, MemorySpace, Plan, Reason, Transfer,
};
use compute::workload::Method;

use super::size;
use crate::numbers::count;

/// One line of the arithmetic: `sum` gives `result`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub title: &'static str,
    pub sum: String,
    pub result: String,
    pub why: String,
}

/// How `plan` follows from the device and the `budget` that was asked for.
pub fn steps(device: &Device, plan: &Plan, budget: Budget) -> Vec<Step> {
    if plan.lines == 0 {
        return vec![budget_step(device, plan, budget)];
    }
    vec![
        budget_step(device, plan, budget),
        resident(plan),
        grid(device, plan),
        grid_size(device, plan),
        grids_that_fit(plan),
        grids_needed(plan),
        segments(plan),
        spread(plan),
    ]
}

/// The whole plan in a sentence.
pub fn summary(plan: &Plan) -> String {
    let lines = many(plan.lines, "line");
    let split = || format!("{lines} in {}", many(plan.segments, "segment"));
    match plan.reason {
        _ if plan.lines == 0 => "There are no lines to trace, so nothing is allocated.".to_owned(),
        Reason::Fits => format!("One segment holds the job's {lines}."),
        Reason::Memory => format!("{}, because the budget holds no more at once.", split()),
        Reason::Latency => format!("{}, so that the first ones appear at once.", split()),
        Reason::PinnedCap => format!("{}, to keep pinned memory under its cap.", split()),
    }
}

/// The properties that a plan depends on.
pub fn device_line(device: &Device) -> String {
    let (units, memory) = (units(device), size(device.total_bytes));
    if device.is_gpu() {
        let shared = if device.integrated { " shared with the host" } else { "" };
        format!("{units}, {memory}{shared}, compute capability {}", device.capability)
    } else {
        format!("{units}, {memory}, {}", device.capability)
    }
}

pub fn space_name(space: MemorySpace) -> &'static str {
    match space {
        MemorySpace::Device => "GPU",
        MemorySpace::Pinned => "pinned host",
        MemorySpace::Host => "host",
    }
}

pub fn transfer_name(transfer: Transfer) -> &'static str {
    match transfer {
        Transfer::Pinned => "Pinned",
        Transfer::Pageable => "Pageable",
        Transfer::ZeroCopy => "Zero-copy",
    }
}

pub fn transfer_explanation(transfer: Transfer) -> &'static str {
    match transfer {
        Transfer::Pinned => {
            "A copy engine writes page-locked host memory while the next kernel runs."
        }
        Transfer::Pageable => {
            "Ordinary memory can be paged out, so the driver copies twice, through a buffer of its own."
        }
        Transfer::ZeroCopy => "The kernel writes mapped host memory itself, and there is no copy.",
    }
}

/// The bytes that one grid's lines take.
pub fn grid_bytes(plan: &Plan) -> u64 {
    plan.grid_lines.saturating_mul(plan.bytes_per_line)
}

fn many(number: u64, noun: &str) -> String {
    count(number as usize, noun)
}

fn units(device: &Device) -> String {
    many(device.multiprocessors.into(), if device.is_gpu() { "multiprocessor" } else { "thread" })
}

fn left_for_lines(plan: &Plan) -> u64 {
    plan.budget_bytes.saturating_sub(plan.resident_bytes)
}

fn budget_step(device: &Device, plan: &Plan, budget: Budget) -> Step {
    let (free, total) = (size(device.free_bytes), size(device.total_bytes));
    let asked = budget.bytes(device);
    let (sum, why) = match budget {
        _ if asked != plan.budget_bytes => (
            format!("this worker's part of {}", size(asked)),
            "It has less than was asked for, since other workers or programs share the device."
                .into(),
        ),
        Budget::Free => (
            format!("{free} free − {} headroom", size(Budget::headroom(device))),
            format!(
                "The headroom is for the display. A fixed share of the whole {total} would fail on \
                 a busy device and waste an idle one."
            ),
        ),
        Budget::ShareOfTotal(share) => (
            format!("{}% of {total}", (share * 1e4).round() / 100.0),
            format!("A share that you set. The device has {free} free."),
        ),
        Budget::Bytes(_) => {
            ("as you set it".into(), format!("The device has {free} free of {total}."))
        }
    };
    Step { title: "Budget", sum, result: size(plan.budget_bytes), why }
}

fn resident(plan: &Plan) -> Step {
    let what = match plan.method {
        Method::Direct | Method::Teams => "the charges, padded to whole tiles",
        Method::FarField => "the charges, padded to whole tiles, and the tree of their far field",
    };
    Step {
        title: "Left for lines",
        sum: format!("{} − {} resident", size(plan.budget_bytes), size(plan.resident_bytes)),
        result: size(left_for_lines(plan)),
        why: format!("Every segment reads {what}, so that memory comes off first."),
    }
}

fn grid(device: &Device, plan: &Plan) -> Step {
    let blocks = many(plan.multiplicity.into(), "block");
    let lanes = if device.is_gpu() { "threads" } else { "lanes" };
    let mut why =
        "The unit of work is the smallest grid that fills the device. The multiplicity is \
                   its blocks for each "
            .to_owned();
    why += if device.is_gpu() { "multiprocessor." } else { "thread." };
    if plan.concessions.contains(&Concession::LowerMultiplicity) {
        why += " It was lowered so that one grid would fit.";
    }
    Step {
        title: "One grid",
        sum: format!("{blocks} × {} × {} {lanes}", units(device), plan.block_size),
        result: many(plan.grid_lines, "line"),
        why,
    }
}

fn grid_size(device: &Device, plan: &Plan) -> Step {
    let staging = many(plan.capacity.staging_depth, "staging buffer");
    let kind = if device.is_gpu() {
        format!(" ({})", transfer_name(plan.capacity.transfer).to_lowercase())
    } else {
        String::new()
    };
    let mut why = format!(
        "A line has its state, and space for {} knots in the step log and in {staging}{kind}.",
        plan.capacity.knots_per_line
    );
    for concession in &plan.concessions {
        why += match concession {
            Concession::ShorterPasses => " That space was cut so that one grid would fit.",
            Concession::FewerStagingBuffers => " Staging buffers were given up too.",
            Concession::LowerMultiplicity => "",
        };
    }
    Step {
        title: "A grid's memory",
        sum: format!("{} × {}", many(plan.grid_lines, "line"), many(plan.bytes_per_line, "byte")),
        result: size(grid_bytes(plan)),
        why,
    }
}

fn grids_that_fit(plan: &Plan) -> Step {
    let quotient = left_for_lines(plan) / grid_bytes(plan).max(1);
    let why = if quotient == plan.grids_that_fit {
        "Only whole grids count, since part of one would leave some of the device idle."
    } else if quotient == 0 && plan.lines < plan.grid_lines {
        "A whole grid wouldn't fit, but this job is smaller than one and does."
    } else {
        "The planner counts exact sizes, with each buffer's alignment and minimum size, so its answer \
         is a little off this quotient."
    };
    Step {
        title: "Grids that fit",
        sum: format!("{} ÷ {}, rounded down", size(left_for_lines(plan)), size(grid_bytes(plan))),
        result: many(plan.grids_that_fit, "grid"),
        why: why.to_owned(),
    }
}

fn grids_needed(plan: &Plan) -> Step {
    let (lines, grid) = (many(plan.lines, "line"), many(plan.grid_lines, "line"));
    Step {
        title: "Grids needed",
        sum: format!("{lines} ÷ {grid}, rounded up"),
        result: many(plan.grids_needed, "grid"),
        why: "This depends on the job and the device's shape, and not on how much memory is free."
            .to_owned(),
    }
}

/// The grids that a segment was allowed.
fn grids_at_once(plan: &Plan) -> u64 {
    match plan.reason {
        Reason::Fits | Reason::Memory => plan.grids_that_fit,
        Reason::Latency | Reason::PinnedCap => plan.lines_per_segment.div_ceil(plan.grid_lines),
    }
}

fn segments(plan: &Plan) -> Step {
    let why = match plan.reason {
        Reason::Fits => "Everything fits at once.".to_owned(),
        Reason::Memory => {
            "Memory is the limit: a larger budget would give fewer segments.".to_owned()
        }
        Reason::Latency => "Latency is the limit. More grids would fit, but lines would be slower \
                            to appear and no faster to finish."
            .to_owned(),
        Reason::PinnedCap => format!(
            "Pinned memory is the limit. The host can't page it out, so a plan pins at most {}.",
            size(MAX_PINNED_BYTES)
        ),
    };
    let (needed, at_once) = (many(plan.grids_needed, "grid"), many(grids_at_once(plan), "grid"));
    Step {
        title: "Segments",
        sum: format!("{needed} ÷ {at_once} at once, rounded up"),
        result: many(plan.segments, "segment"),
        why,
    }
}

fn spread(plan: &Plan) -> Step {
    let mut why = format!(
        "Lines are spread evenly, with no sliver at the end. Buffers are sized for one segment and \
         used again by each: {} in all.",
        size(plan.planned_bytes)
    );
    if plan.preview_lines < plan.lines_per_segment {
        why += &format!(" The first {} go ahead as a preview.", many(plan.preview_lines, "line"));
    }
    Step {
        title: "Each segment",
        sum: format!("{} ÷ {}", many(plan.lines, "line"), many(plan.segments, "segment")),
        result: many(plan.lines_per_segment, "line"),
        why,
    }
}

#[cfg(test)]
mod tests {
    use compute::memory::plan::{Tuning, plan};
    use compute::workload::Workload;

    use super::super::gpu_models::GPU_MODELS;
    use super::*;

    /// A class will check the sums, so those that are shown as exact must be.
    #[test]
    fn the_sums_give_the_planners_answers() {
        let mut reasons = Vec::new();
        for device in GPU_MODELS.map(|gpu| gpu.device()) {
            for (charges, lines) in [(2, 40), (8, 1 << 20), (20_000, 3_000_001)] {
                for budget in [Budget::Free, Budget::Bytes(90 << 20), Budget::ShareOfTotal(0.02)] {
                    let mut tuning = Tuning::default();
                    tuning.budget = budget;
                    let Ok(plan) = plan(&device, &Workload::new(charges, lines), tuning) else {
                        continue;
                    };
                    let threads = plan.multiplicity * device.multiprocessors * plan.block_size;
                    assert_eq!(u64::from(threads), plan.grid_lines);
                    assert_eq!(lines.div_ceil(plan.grid_lines), plan.grids_needed);
                    assert_eq!(plan.grids_needed.div_ceil(grids_at_once(&plan)), plan.segments);
                    assert_eq!(lines.div_ceil(plan.segments), plan.lines_per_segment);
                    assert_eq!(
                        steps(&device, &plan, budget)[0].result,
                        size(budget.bytes(&device))
                    );
                    reasons.push(plan.reason);
                }
            }
        }
        for reason in [Reason::Fits, Reason::Memory, Reason::Latency] {
            assert!(reasons.contains(&reason), "no case was split for {reason:?}");
        }
    }
}
