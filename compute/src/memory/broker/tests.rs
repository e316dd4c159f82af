use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use super::policy::{Decision, decide};
use super::ticket::{State, Ticket};
use super::*;

fn broker() -> (tempfile::TempDir, Broker) {
    let folder = tempfile::tempdir().unwrap();
    let broker = Broker::new(folder.path().join("leases"));
    (folder, broker)
}

fn gpu() -> [Pool<'static>; 1] {
    [Pool::new("GPU-a", 100)]
}

fn try_bytes(broker: &Broker, bytes: u64) -> Result<Lease, Refusal> {
    broker.try_lease(&Client::new("test"), &gpu(), Amount::Bytes(bytes))
}

fn keep_waiting(_ahead: usize) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

#[test]
fn the_outcomes_are_distinct() {
    let (_folder, broker) = broker();
    let mut lease = try_bytes(&broker, 70).unwrap();
    assert_eq!(try_bytes(&broker, 31).err(), Some(Refusal::NotNow));
    assert_eq!(try_bytes(&broker, 101).err(), Some(Refusal::TooLarge { asked: 101, total: 100 }));
    let hasty = Client { timeout: Duration::from_millis(10), ..Client::new("hasty") };
    let late = broker.lease(&hasty, &gpu(), Amount::Bytes(31), keep_waiting);
    assert_eq!(late.err(), Some(Refusal::TimedOut(hasty.timeout)));
    let gave_up =
        broker.lease(&Client::new("test"), &gpu(), Amount::Bytes(31), |_| ControlFlow::Break(()));
    assert_eq!(gave_up.err(), Some(Refusal::Cancelled));
    assert_eq!(broker.accounts("GPU-a").unwrap().waiters, []);

    lease.shrink_to(20);
    assert!(try_bytes(&broker, 80).is_ok() && try_bytes(&broker, 81).is_err());
    drop(lease);
    assert_eq!(fs::read_dir(broker.folder.path()).unwrap().count(), 0);
}

#[test]
fn a_set_gives_the_device_with_most_free_and_an_exclusive_lease_excludes_others() {
    let ((_folder, broker), client) = (broker(), Client::new("test"));
    let gpus = [Pool::new("a", 100), Pool::new("b", 80), Pool::new("c", 10)];
    let ask = |amount| broker.try_lease(&client, &gpus, amount);
    let leases = [Amount::Bytes(30), Amount::Bytes(30), Amount::Exclusive]
        .map(|amount| ask(amount).unwrap());
    assert_eq!(leases.each_ref().map(Lease::pool), [0, 1, 2]);
    assert_eq!(ask(Amount::Exclusive).err(), Some(Refusal::NotNow));
    assert_eq!(
        broker.try_lease(&client, &gpus[2..], Amount::Bytes(0)).err(),
        Some(Refusal::NotNow)
    );
    assert_eq!(ask(Amount::Between { min: 5, max: 99 }).unwrap().bytes(), 70);
}

#[test]
fn memory_taken_outside_the_broker_is_counted_once() {
    let ((_folder, broker), free) = (broker(), AtomicU64::new(40));
    let measure = || free.load(Ordering::Relaxed);
    let gpu = [Pool { free_bytes: Some(&measure), ..gpu()[0] }];
    let available = || {
        let any = Amount::Between { min: 1, max: 100 };
        broker.try_lease(&Client::new("test"), &gpu, any).unwrap().bytes()
    };
    let _held = broker.try_lease(&Client::new("test"), &gpu, Amount::Bytes(25)).unwrap();
    assert_eq!(available(), 15, "before the holder allocates");
    free.store(15, Ordering::Relaxed);
    assert_eq!(available(), 15, "after it has");
    free.store(5, Ordering::Relaxed);
    assert_eq!(available(), 5, "after an outsider takes more");
}

#[test]
fn who_may_pass_whom() {
    let ticket = |arrival, priority, state, bytes| Ticket {
        key: "a".into(),
        arrival,
        pid: 1,
        priority,
        state,
        bytes,
        deadline: 0,
        capacity: 100,
    };
    let goes = |me: Ticket, waiter: Ticket| {
        matches!(
            decide(&me, &[ticket(0, 0, State::Held, 60), waiter], 100, 100),
            Decision::Grant { .. }
        )
    };
    let small = |priority, state| ticket(2, priority, state, 30);
    assert!(goes(small(0, State::Yielding), ticket(1, 0, State::Yielding, 90)));
    assert!(!goes(small(0, State::Yielding), ticket(1, 0, State::Firm, 90)));
    assert!(!goes(small(0, State::Firm), ticket(1, 0, State::Yielding, 90)));
    assert!(goes(small(-1, State::Firm), ticket(1, 0, State::Firm, 90)), "priority beats arrival");
    assert!(!goes(small(-1, State::Yielding), ticket(1, 0, State::Overdue, 90)));
    assert!(
        !goes(small(0, State::Yielding), ticket(1, 0, State::Yielding, 20)),
        "that available is spoken for"
    );
}

#[test]
fn by_default_a_stream_of_small_urgent_requests_cannot_starve_a_large_one() {
    let (_folder, broker) = broker();
    let urgent = Client { priority: -5, ..Client::new("small") };
    let small = || broker.try_lease(&urgent, &gpu(), Amount::Bytes(10));
    let mut held = small().unwrap();
    thread::scope(|scope| {
        let (sender, glances) = mpsc::sync_channel(0);
        let on_wait = move |_| {
            let _ = sender.send(());
            ControlFlow::Continue(())
        };
        let large =
            scope.spawn(|| broker.lease(&Client::new("large"), &gpu(), Amount::Exclusive, on_wait));
        let mut passes = 0;
        // By its third glance the waiter has seen the latest lease and acted on it.
        while let (3, Ok(next)) = (glances.iter().take(3).count(), small()) {
            (held, passes) = (next, passes + 1);
            assert!(passes < 20);
        }
        assert!(passes >= 8, "small requests pass at first");
        drop((held, glances));
        assert!(large.join().unwrap().is_ok());
    });
}

#[test]
fn many_threads_never_hold_more_than_there_is() {
    let ((_folder, broker), in_use) = (broker(), AtomicU64::new(0));
    let work = |bytes| {
        let lease = broker.lease(&Client::new("test"), &gpu(), Amount::Bytes(bytes), keep_waiting);
        let _lease = lease.unwrap();
        assert!(in_use.fetch_add(bytes, Ordering::SeqCst) + bytes <= 100);
        thread::sleep(Duration::from_micros(200));
        in_use.fetch_sub(bytes, Ordering::SeqCst);
    };
    thread::scope(|scope| {
        for worker in 0..8 {
            scope.spawn(move || {
                (0..20).for_each(|round| work(1 + (worker * 37 + round * 11) % 100))
            });
        }
    });
}

#[test]
fn damaged_and_foreign_files_harm_nothing() {
    let (_folder, broker) = broker();
    let held = try_bytes(&broker, 60).unwrap();
    let (folder, ticket) = (broker.folder.path(), &broker.folder.tickets().unwrap()[0]);
    let abandoned = Ticket { arrival: u64::MAX, bytes: u64::MAX, ..ticket.clone() }.file_name();
    for name in ["notes.txt", "lock", "a.b.lease-v1", &abandoned] {
        fs::write(folder.join(name), [0xff; 300]).unwrap();
    }
    fs::create_dir(folder.join(Ticket { pid: 0, ..ticket.clone() }.file_name())).unwrap();
    if cfg!(unix) {
        fs::write(folder.join(ticket.file_name()), b"\x1b[2J\xff").unwrap();
        assert_eq!(broker.accounts("GPU-a").unwrap().holders[0].name, " [2J\u{fffd}");
    }
    assert!(try_bytes(&broker, 40).is_ok() && try_bytes(&broker, 41).is_err());
    assert!(folder.join("notes.txt").exists() && !folder.join(abandoned).exists());
}

#[test]
fn an_unusable_folder_is_reported_once_and_stops_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let broker = Broker::new(file.path());
    let notices = [(); 2].map(|()| try_bytes(&broker, 100).unwrap().take_notice());
    assert!(matches!(notices, [Some(notice), None] if notice.contains("FLUXLINE_BROKER_DIR")));
}

#[cfg(unix)]
#[test]
fn a_new_folder_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let (_folder, broker) = broker();
    try_bytes(&broker, 1).unwrap();
    assert_eq!(fs::metadata(broker.folder.path()).unwrap().permissions().mode() & 0o777, 0o700);
}
