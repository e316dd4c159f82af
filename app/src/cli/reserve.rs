//! `fluxline reserve`

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use compute::backend;
use compute::device::{Device, DeviceId};
use compute::memory::broker::{Amount, Broker, Client, Policy, Pool};
use compute::run::Budget;

use super::caller::Caller;
use super::flags::{self, QueueArgs, one_of};

const POLICIES: &[(&str, Policy)] =
    &[("fair", Policy::Fair), ("strict", Policy::Strict), ("best-use", Policy::BestUse)];

#[derive(clap::Args)]
pub struct Args {
    /// A GPU's number, `cpu`, a set such as 0,1, or `any` GPU (the CPU if there is none)
    #[arg(long, value_name = "D", default_value = "any")]
    device: Choice,
    /// How much to lease: 64MiB, 2GB, or 50% of the device's total
    #[arg(long, value_name = "SIZE", value_parser = flags::budget, required_unless_present = "exclusive")]
    memory: Option<Budget>,
    /// Lease the whole device
    #[arg(long, conflicts_with = "memory")]
    exclusive: bool,
    #[command(flatten)]
    queue: QueueArgs,
    /// Whether smaller requests pass one that does not fit: for a while, never, or always
    #[arg(long, default_value = "fair", value_parser = one_of(POLICIES))]
    policy: Policy,
    /// The program to run, and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Clone)]
enum Choice {
    Any,
    Among(Vec<DeviceId>),
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ids = text.split(',').map(str::parse).collect::<Result<_, _>>();
        if text == "any" { Ok(Self::Any) } else { ids.map(Self::Among) }
    }
}

impl Choice {
    fn devices(&self) -> Result<Vec<Device>> {
        let ids = match self {
            Self::Among(ids) => ids.clone(),
            Self::Any if backend::gpus().next().is_none() => vec![DeviceId::Cpu],
            Self::Any => backend::gpus().collect(),
        };
        let identify = |id| {
            backend::identify(id).map_err(|cause| anyhow!("device {id} cannot be used: {cause}"))
        };
        ids.into_iter().map(identify).collect()
    }
}

pub fn run(args: Args, caller: &Caller) -> Result<u8> {
    let (program, devices) = (Path::new(&args.command[0]), args.device.devices()?);
    let mut client = Client::new(program.file_name().unwrap_or_default().to_string_lossy());
    (client.timeout, client.priority) = (args.queue.wait, args.queue.priority);
    client.policy = args.policy;
    let amount = match args.memory {
        Some(Budget::Bytes(bytes)) => Amount::Bytes(bytes),
        Some(Budget::ShareOfTotal(share)) => Amount::ShareOfTotal(share),
        Some(Budget::Free) | None => Amount::Exclusive,
    };
    let pools: Vec<_> =
        devices.iter().map(|device| Pool::new(&device.uuid, device.total_bytes)).collect();
    let mut position = None;
    let mut lease = Broker::common().lease(&client, &pools, amount, |ahead| {
        if position.replace(ahead) != Some(ahead) {
            caller.messages.waiting(ahead);
        }
        ControlFlow::Continue(())
    })?;
    caller.messages.warn_all(lease.take_notice());

    let (device, mut command) = (&devices[lease.pool()], Command::new(program));
    command.args(&args.command[1..]).env("FLUXLINE_LEASE_DEVICE", device.id.to_string());
    command.env("FLUXLINE_LEASE_BYTES", lease.bytes().to_string());
    if device.is_gpu() {
        command.env("CUDA_VISIBLE_DEVICES", &device.uuid);
    }
    #[cfg(unix)]
    let status = super::signals::run_and_forward(&mut command);
    #[cfg(not(unix))]
    let status = command.status().map(|status| status.code().unwrap_or(1));
    let status = status.with_context(|| format!("cannot run {}", program.display()))?;
    Ok(u8::try_from(status).unwrap_or(super::exit::FAILED))
}
