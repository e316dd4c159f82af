//! `fluxline devices`

use anyhow::Result;
use bytesize::ByteSize;
use compute::device::{self, Device};

use super::print;

#[derive(clap::Args)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let devices = device::list();
    if args.json {
        return print::json(&devices);
    }
    print::text(&devices.iter().map(describe).collect::<Vec<_>>().join("\n"))
}

fn describe(device: &Device) -> String {
    let yes_or_no = |holds| if holds { "yes" } else { "no" }.to_owned();
    let memory =
        format!("{} free of {}", ByteSize(device.free_bytes), ByteSize(device.total_bytes));
    let rows = if device.is_cuda() {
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
    format!("{}: {}\n{}", device.id, device.name, print::columns(&rows))
}
