//! Times the broker in its usual folder: an uncontended lease, and a release reaching a waiter.
//!
//! `cargo bench -p fluxline-compute --bench broker`

use std::ops::ControlFlow;
use std::thread;
use std::time::{Duration, Instant};

use fluxline_compute::memory::broker::{Amount, Broker, Client, Lease, Pool};

fn lease() -> Lease {
    let (client, pools) = (Client::new("benchmark"), [Pool::new("benchmark", 1 << 30)]);
    let lease =
        Broker::common().lease(&client, &pools, Amount::Exclusive, |_| ControlFlow::Continue(()));
    let mut lease = lease.expect("nobody else holds this pool");
    assert_eq!(lease.take_notice(), None);
    lease
}

fn take_and_release(_round: u64) -> Duration {
    let start = Instant::now();
    drop(lease());
    start.elapsed()
}

/// Threads meet through the same files and locks as processes do, and share a clock.
fn hand_over(round: u64) -> Duration {
    let held = lease();
    let waiter = thread::spawn(|| (lease(), Instant::now()).1);
    // Releases fall at every phase of the waiter's polling.
    thread::sleep(Duration::from_micros(10_000 + round * 97 % 5000));
    let released = Instant::now();
    drop(held);
    waiter.join().expect("the waiter is served") - released
}

fn report(name: &str, rounds: u64, time: fn(u64) -> Duration) {
    let mut times: Vec<_> = (0..rounds).map(time).collect();
    times.sort();
    let (median, slow) = (times[times.len() / 2], times[times.len() * 99 / 100]);
    println!("{name}: median {median:.1?}, 99th percentile {slow:.1?}, of {rounds}");
}

fn main() {
    report("uncontended lease and release", 5000, take_and_release);
    report("release to a waiter's start", 200, hand_over);
}
