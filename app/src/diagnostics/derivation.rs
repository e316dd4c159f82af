//! A memory plan's arithmetic, step by step, with the job's own numbers.

use compute::device::Device;
use compute::memory::plan::{
    Budget, Concession, MAX_PINNED_BYTES, MemorySpace, Plan, Reason, SEGMENT_SECONDS,
    TooLittleMemory, Transfer, Tuning, plan,
};
use compute::workload::{Method, Workload};
use document::notation::si;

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
        split_by_memory(plan),
        grids_in_time(plan),
        segments(plan),
        spread(plan),
    ]
}

/// The whole plan in a sentence or two.
pub fn summary(plan: &Plan) -> String {
    let lines = many(plan.lines, "line");
    let split = || format!("{lines} in {}", many(plan.segments, "segment"));
    let memory = match plan.memory_segments {
        0 | 1 => "The budget could hold them all in one.".to_owned(),
        forced => format!("The budget alone would force {}.", many(forced, "segment")),
    };
    match plan.reason {
        _ if plan.lines == 0 => "There are no lines to trace, so nothing is allocated.".to_owned(),
        Reason::Fits => format!("One segment holds the job's {lines}."),
        Reason::Memory => format!("{}, because the budget holds no more at once.", split()),
        Reason::Latency => format!("{}, so that the first ones appear at once. {memory}", split()),
        Reason::PinnedCap => format!("{}, to keep pinned memory under its cap. {memory}", split()),
    }
}

/// Why there is no plan, and how much memory would do.
pub fn refusal(
    device: &Device,
    workload: &Workload,
    mut tuning: Tuning,
    TooLittleMemory { budget_bytes, min_bytes }: TooLittleMemory,
) -> String {
    let needed = size(enough(min_bytes));
    let mut text =
        format!("This job needs at least {needed} here, and has {}.", size(budget_bytes));
    tuning.budget = Budget::Bytes(min_bytes);
    let Ok(least) = plan(device, workload, tuning) else { return text };
    let (resident, for_lines) = (least.resident_bytes, min_bytes - least.resident_bytes);
    text += &if resident > for_lines {
        format!(" The charges alone take {}, and every segment reads them all.", size(resident))
    } else if least.lines < least.grid_lines {
        format!(
            " Its {} take {}, however little is allowed for each.",
            many(least.lines, "line"),
            size(for_lines)
        )
    } else {
        format!(
            " A segment is never less than one grid, and the smallest here is {} = {}, which take \
             {}. A device with more multiprocessors has a larger grid, so it needs more memory \
             than a small one.",
            grid(device, &least).sum,
            many(least.grid_lines, "line"),
            size(for_lines),
        )
    };
    if min_bytes > device.total_bytes {
        text += &format!(" The device has only {} in all.", size(device.total_bytes));
    }
    text
}

/// The smallest budget in whole mebibytes that holds `min_bytes`.
pub fn enough(min_bytes: u64) -> u64 {
    min_bytes.next_multiple_of(1 << 20)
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
    let lanes = match plan.method {
        Method::Teams => "line for each block",
        _ if device.is_gpu() => "threads",
        _ => "lanes",
    };
    let mut why =
        "The unit of work is the smallest grid that fills the device. The multiplicity is \
                   its blocks for each "
            .to_owned();
    why += if device.is_gpu() { "multiprocessor." } else { "thread." };
    if plan.method == Method::Teams {
        why += " A block's threads work as a team here, and share out the charges for one line.";
    }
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
        "A knot is a stored point of a line. The tracer writes knots into the step log as it goes, \
         and they are then sorted by line into a staging buffer, to be drawn or saved. A line has \
         its state, and space for {} knots in the step log and in {staging}{kind}.",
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

fn split_by_memory(plan: &Plan) -> Step {
    let (needed, fit) = (many(plan.grids_needed, "grid"), many(plan.grids_that_fit, "grid"));
    let why = if plan.memory_segments > 1 {
        "The job doesn't fit at once, so memory forces at least this many segments."
    } else {
        "The whole job fits at once, so memory forces no split. A smaller budget would."
    };
    Step {
        title: "Split by memory",
        sum: format!("{needed} ÷ {fit} at once, rounded up"),
        result: many(plan.memory_segments, "segment"),
        why: why.to_owned(),
    }
}

fn grids_in_time(plan: &Plan) -> Step {
    let (allowed, each) = (si(SEGMENT_SECONDS, "s"), si(plan.grid_seconds, "s"));
    let (least, most) = (plan.min_grids, many(plan.max_grids, "grid"));
    Step {
        title: "Grids in time",
        sum: format!("{allowed} ÷ {each} a grid, rounded down, from {least} up to {most}"),
        result: many(plan.grids_in_time, "grid"),
        why: format!(
            "This is the limit for latency. A segment's lines appear only when it ends, so it \
             should take at most {allowed}. A grid's time is estimated from the field's sources. \
             Too few grids would leave the device idle, and more than {most} would be no faster."
        ),
    }
}

fn segments(plan: &Plan) -> Step {
    let (fit, in_time) = (many(plan.grids_that_fit, "grid"), many(plan.grids_in_time, "grid"));
    let mut why =
        format!("A segment has the lesser of the {fit} that fit and the {in_time} in time");
    if plan.grids_per_segment < plan.grids_that_fit.min(plan.grids_in_time) {
        why += ", and no more than can be pinned";
    }
    why += &match plan.reason {
        Reason::Fits => ". That is enough for the whole job.".to_owned(),
        Reason::Memory => {
            ". Memory is the limit: a larger budget would give fewer segments.".to_owned()
        }
        Reason::Latency => {
            ". Latency is the limit: a larger budget would change nothing.".to_owned()
        }
        Reason::PinnedCap => format!(
            ". Pinned memory is the limit. The host can't page it out, so a plan pins at most {}.",
            size(MAX_PINNED_BYTES)
        ),
    };
    let (needed, at_once) = (many(plan.grids_needed, "grid"), many(plan.grids_per_segment, "grid"));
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
                    assert_eq!(
                        plan.grids_needed.div_ceil(plan.grids_that_fit),
                        plan.memory_segments
                    );
                    let in_time = (SEGMENT_SECONDS / plan.grid_seconds) as u64;
                    assert_eq!(in_time.clamp(plan.min_grids, plan.max_grids), plan.grids_in_time);
                    assert!(plan.grids_per_segment <= plan.grids_that_fit.min(plan.grids_in_time));
                    assert_eq!(plan.grids_needed.div_ceil(plan.grids_per_segment), plan.segments);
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

    #[test]
    fn a_refusal_names_its_cause_and_a_budget_that_works() {
        let (device, mut tuning) = (GPU_MODELS[5].device(), Tuning::default());
        for (charges, lines, cause) in [
            (6, 1 << 20, "132 multiprocessors"),
            (1 << 20, 1, "charges alone"),
            (2, 9000, "Its 9,000"),
        ] {
            let workload = Workload::new(charges, lines);
            tuning.budget = Budget::Bytes(1 << 20);
            let refused = plan(&device, &workload, tuning).unwrap_err();
            let text = refusal(&device, &workload, tuning, refused);
            assert!(
                text.contains(cause) && text.contains(&size(enough(refused.min_bytes))),
                "{text}"
            );
            tuning.budget = Budget::Bytes(enough(refused.min_bytes));
            assert!(plan(&device, &workload, tuning).is_ok());
        }
    }
}
