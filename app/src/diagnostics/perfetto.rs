//! A recording in the Trace Event format, which Perfetto and Chrome's tracing page open.

use std::time::Duration;

use compute::run::WorkerPlan;
use serde_json::{Value, json};

use super::recording::{Activity, Recording};

/// Leaves space for the tracks of one activity among a worker's thread numbers.
const TRACKS: usize = 100;

/// Each worker is a process, and each activity has one or more of its threads.
pub fn trace(recording: &Recording) -> String {
    let mut events = Vec::new();
    for (worker, WorkerPlan { device, .. }) in recording.workers.iter().enumerate() {
        let name = format!("Worker {}: {}", worker + 1, device.name);
        events.push(
            json!({"ph": "M", "name": "process_name", "pid": worker + 1, "args": {"name": name}}),
        );
        for activity in Activity::ALL {
            add_slices(&mut events, recording, worker, activity);
        }
    }
    json!({"traceEvents": events, "displayTimeUnit": "ms"}).to_string()
}

/// Slices on one track may not overlap, but kernels on several streams do.
fn add_slices(events: &mut Vec<Value>, recording: &Recording, worker: usize, activity: Activity) {
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let (pid, mut free_from) = (worker + 1, Vec::new());
    for pass in recording.passes_of(worker) {
        let Some(interval) = pass.interval(activity) else { continue };
        let track = free_from.iter().position(|&free| free <= interval.start);
        let tid = (activity as usize + 1) * TRACKS + track.unwrap_or(free_from.len());
        match track {
            Some(track) => free_from[track] = interval.end,
            None => {
                free_from.push(interval.end);
                let args = json!({"name": activity.name()});
                events.push(
                    json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": args}),
                );
            }
        }
        let timing = &pass.timing;
        events.push(json!({
            "ph": "X",
            "name": format!("Segment {}", timing.segment + 1),
            "cat": activity.name(),
            "pid": pid,
            "tid": tid,
            "ts": microseconds(interval.start),
            "dur": microseconds(interval.end.saturating_sub(interval.start)),
            "args": {
                "first_seed": timing.seeds.start,
                "lines": timing.seeds.len(),
                "bytes": timing.bytes,
                "active_lanes": timing.lane_use.mean_active(),
            },
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::super::recording::tests::recorded;
    use super::*;

    #[test]
    fn every_interval_is_a_slice_and_overlapping_ones_get_tracks_of_their_own() {
        let mut recording = recorded();
        recording.passes[1].timing.kernel = recording.passes[0].timing.kernel.clone();
        let trace: Value = serde_json::from_str(&trace(&recording)).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let slices: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
        assert_eq!(slices.len(), 3 * recording.passes.len());
        assert_eq!(slices[0]["ts"], slices[1]["ts"]);
        assert_ne!(slices[0]["tid"], slices[1]["tid"]);
    }
}
