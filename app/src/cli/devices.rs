//! `fluxline devices`

use anyhow::Result;
use bytesize::ByteSize;
use compute::backend;
use compute::device::{Device, DeviceId};
use compute::memory::broker::{Accounts, Broker, Entry};
use serde::Serialize;

use super::caller::Caller;
use super::print;

#[derive(clap::Args)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    device: Device,
    #[serde(flatten)]
    accounts: Accounts,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let (mut devices, mut trouble) = (Vec::new(), None);
    for device in backend::devices() {
        let accounts =
            Broker::common().accounts(&device.uuid).map_err(|error| trouble = Some(error));
        devices.push(Listing { device, accounts: accounts.unwrap_or_default() });
    }
    if let Some(error) = trouble {
        caller.messages.warn(format_args!("the folder of memory leases cannot be read: {error}"));
    }
    if args.json {
        return print::as_json(&devices);
    }
    let mut sections: Vec<_> = devices.iter().map(describe).collect();
    if !devices.iter().any(|listing| listing.device.is_gpu()) {
        let cause = backend::describe(DeviceId::FIRST_GPU).err();
        sections.extend(cause.map(|cause| format!("No CUDA device: {cause}.")));
    }
    Ok(sections.join("\n"))
}

fn describe(Listing { device, accounts }: &Listing) -> String {
    let yes_or_no = |holds| if holds { "yes" } else { "no" }.to_owned();
    let memory =
        format!("{} free of {}", ByteSize(device.free_bytes), ByteSize(device.total_bytes));
    let mut rows = if device.is_gpu() {
        vec![
            ("  UUID", device.uuid.clone()),
            ("  Compute capability", device.capability.clone()),
            ("  Multiprocessors", device.multiprocessors.to_string()),
            (
                "  Clocks",
                format!("{} MHz, memory {} MHz", device.clock_mhz, device.memory_clock_mhz),
            ),
            ("  Memory", memory),
            ("  Copy engines", device.copy_engines.to_string()),
            ("  Integrated", yes_or_no(device.integrated)),
            ("  Maps host memory", yes_or_no(device.maps_host_memory)),
        ]
    } else {
        let threads = device.multiprocessors.to_string();
        vec![("  SIMD", device.capability.clone()), ("  Threads", threads), ("  Memory", memory)]
    };
    rows.extend(accounts.holders.iter().map(|entry| ("  Held", describe_entry(entry))));
    rows.extend(accounts.waiters.iter().map(|entry| ("  Waiting", describe_entry(entry))));
    if accounts.holders.is_empty() {
        rows.push(("  Held", "nothing".into()));
    }
    format!("{}: {}\n{}", device.id, device.name, print::columns(&rows))
}

fn describe_entry(Entry { pid, name, bytes, priority, seconds, .. }: &Entry) -> String {
    format!(
        "{} for {name} (process {pid}, priority {priority}, asked {seconds:.0} s ago)",
        ByteSize(*bytes)
    )
}
