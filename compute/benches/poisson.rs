//! Times the Poisson solvers: `cargo bench -p fluxline-compute --bench poisson -- cuda`, or `cpu`,
//! which is the default.
//!
//! Each figure is the best of a few runs. The CPU gets smaller uniform grids.

use std::error::Error;
use std::time::Instant;

use fluxline_compute::device::DeviceId;
use fluxline_compute::glam::DVec3;
use fluxline_compute::poisson::{Jacobi, Multigrid, Node, Real, UniformGrid};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    // Cargo adds `--bench`.
    match std::env::args().skip(1).find(|argument| argument != "--bench").as_deref() {
        Some("cuda") => time_all(true),
        Some("cpu") | None => time_all(false),
        _ => Err("give cuda or cpu".into()),
    }
}

fn time_all(on_gpu: bool) -> Result {
    let (device, square, block, cube) =
        if on_gpu { (DeviceId::Cuda(0), 8192, 400, 256) } else { (DeviceId::Cpu, 2048, 200, 129) };
    for size in [[square, square, 1], [block; 3]] {
        jacobi::<f32>(device, size)?;
        jacobi::<f64>(device, size)?;
    }
    multigrid(device, cube)
}

/// The shortest of three runs in milliseconds, and the last result.
fn best_of<T>(mut run: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut timed = || {
        let start = Instant::now();
        run().map(|result| (start.elapsed().as_secs_f64() * 1e3, result))
    };
    let (first, second, (third, result)) = (timed()?.0, timed()?.0, timed()?);
    Ok((first.min(second).min(third), result))
}

fn jacobi<T: Real>(device: DeviceId, size: [usize; 3]) -> Result {
    const SWEEPS: u32 = 120;
    let source = |[x, y, z]: [usize; 3]| Node::Free(T::from(((x * 7 + y * 13 + z) % 32) as f32));
    let mut solver = Jacobi::new(&UniformGrid::new(size, source), device)?;
    let (ms, ()) = best_of(|| Ok(solver.sweep(SWEEPS)?))?;
    let rate = size.iter().product::<usize>() as f64 * f64::from(SWEEPS) / ms / 1e6;
    println!("Jacobi {size:?}, {}: {rate:.1} G cell updates/s", std::any::type_name::<T>());
    Ok(())
}

/// A sphere at one volt in a grounded box of space charge, from a guess of zero. A first solve finds how
/// many cycles bring the true residual, measured in f64, to a millionth.
fn multigrid(device: DeviceId, side: usize) -> Result {
    let grid = UniformGrid::new([side; 3], |place| {
        let at = DVec3::from_array(place.map(|k| k as f64 / side as f64));
        if at.distance(DVec3::new(0.45, 0.5, 0.6)) < 0.2 {
            Node::Fixed(1.0)
        } else {
            Node::Free(10.0 / (side * side) as f32)
        }
    });
    let mut solver = Multigrid::new(&grid, device)?;
    let mut residual = f64::INFINITY;
    let mut needed = 0;
    while residual > 1e-6 && needed < 20 {
        needed += 1;
        if solver.cycle()? < 1e-5 {
            residual =
                grid.residual(&solver.potential(&grid)?) / grid.residual(grid.initial_potential());
        }
    }
    for _ in 0..3 {
        let start = Instant::now();
        let mut solver = Multigrid::new(&grid, device)?;
        let ready = start.elapsed();
        (0..needed).try_for_each(|_| solver.cycle().map(drop))?;
        let solving = start.elapsed() - ready;
        println!(
            "Multigrid {side}³: residual {residual:.1e} after {needed} cycles; set-up {ready:.1?} + solve {solving:.1?} = {:.1?}",
            ready + solving
        );
    }
    Ok(())
}
