//! What the operating system tells of the processor and its memory.

use sysinfo::{
    CGroupLimits, CpuRefreshKind, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate,
    RefreshKind, System,
};

use crate::device::{Device, DeviceError, DeviceId, Result};
use crate::platform::{BROWSER_BYTES, IS_BROWSER};
use crate::simd::simd_level;

/// Its name is left generic, since reading the real one takes longer than a small job.
pub(crate) fn properties() -> Result<Device> {
    let (total, free) = if IS_BROWSER { (BROWSER_BYTES, BROWSER_BYTES) } else { memory()? };
    let level = format!("{:?}", simd_level());
    Ok(Device {
        id: DeviceId::Cpu,
        name: "CPU".into(),
        uuid: "cpu".into(),
        capability: level.split('(').next().unwrap_or_default().to_uppercase(),
        clock_mhz: 0,
        memory_clock_mhz: 0,
        multiprocessors: rayon::current_num_threads() as u32,
        total_bytes: total,
        free_bytes: free,
        copy_engines: 0,
        integrated: true,
        maps_host_memory: true,
    })
}

/// The total and the free bytes.
fn memory() -> Result<(u64, u64)> {
    let mut system =
        system(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()))?;
    let (total, free) = (system.total_memory(), system.available_memory());
    // A container's or a scheduler's limit binds before the machine's. Its file cache is reclaimable.
    Ok(own_cgroup(&mut system).map_or((total, free), |limits| {
        (limits.total_memory, free.min(limits.total_memory.saturating_sub(limits.rss)))
    }))
}

pub(crate) fn properties_with_name() -> Result<Device> {
    let mut device = properties()?;
    let system =
        system(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_frequency()))?;
    if let Some(cpu) = system.cpus().first() {
        (device.name, device.clock_mhz) = (cpu.brand().trim().into(), cpu.frequency() as u32);
    }
    Ok(device)
}

/// The tightest limit on this process's own cgroup and those above it. Slurm and systemd set theirs
/// there, and not on the root.
fn own_cgroup(system: &mut System) -> Option<CGroupLimits> {
    let pid = sysinfo::get_current_pid().ok().filter(|_| cfg!(target_os = "linux"))?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    system.process(pid)?.cgroup_limits()
}

fn system(wanted: RefreshKind) -> Result<System> {
    System::new_with_specifics(wanted)
        .map_err(|error| DeviceError::Failed(format!("the system can't be queried: {error}")))
}
