//! Times the Poisson solvers: `cargo bench -p fluxline-compute --bench poisson -- cuda`, or `cpu`,
//! which is the default.
//!
//! Each figure is the best of a few runs. The CPU gets smaller uniform grids.
//!
//! With `born` it solves one ion on the CPU and exits, for `benches/apbs.py` to time.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use fluxline_compute::device::DeviceId;
use fluxline_compute::field::Field;
use fluxline_compute::poisson::{Jacobi, Multigrid, Node, Quality, Real, UniformGrid};
use fluxline_compute::run::{Cancel, Resources, Runner};
use fluxline_compute::scene::{
    Charge, ChargeUnit, Dielectric, Geometry, LengthUnit, Model, Scene, Solid, Units,
};
use glam::DVec3;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    // Cargo adds `--bench`.
    match std::env::args().skip(1).find(|argument| argument != "--bench").as_deref() {
        Some("cuda") => time_all(true),
        Some("cpu") | None => time_all(false),
        Some("born") => {
            let mut at_least_129_cubed = Quality::DEFAULT;
            at_least_129_cubed.fineness = 1.22;
            println!("{}", describe(&Field::with_quality(born_ion(), at_least_129_cubed)?)?);
            Ok(())
        }
        _ => Err("give one of cuda, cpu and born".into()),
    }
}

fn time_all(on_gpu: bool) -> Result {
    let (device, square, block, cube) =
        if on_gpu { (DeviceId::Cuda(0), 8192, 400, 256) } else { (DeviceId::Cpu, 2048, 200, 129) };
    for size in [[square, square, 1], [block; 3]] {
        jacobi::<f32>(device, size)?;
        jacobi::<f64>(device, size)?;
    }
    multigrid(device, cube)?;
    whole_scene(device)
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

/// A unit charge in a sphere of 3 Å, in water.
fn born_ion() -> Arc<Scene> {
    let mut ion = Scene::new(Model::ThreeD, vec![Charge { at: DVec3::ZERO, q: 1.0 }]);
    ion.units = Units { length: LengthUnit::Angstrom, charge: ChargeUnit::Elementary };
    ion.bodies.medium = 78.54;
    ion.bodies.dielectrics.push(Dielectric {
        solid: Solid::new(Geometry::Sphere { radius: 3.0 }, DVec3::ZERO),
        permittivity: 1.0,
    });
    Arc::new(ion)
}

fn describe(ion: &Field) -> Result<String> {
    let response = ion.response().ok_or("nothing was solved")?;
    let energy = response.reaction_energy(ion.scene()).ok_or("it has no solvation energy")?;
    let [x, y, z] = response.grid_size().ok_or("it has no grid")?;
    Ok(format!("{x} × {y} × {z} nodes, {:.2} kJ/mol", energy.value * 6.022_140_76e20))
}

/// The whole solve of a scene, with its coarse grid and its tables.
fn whole_scene(device: DeviceId) -> Result {
    let (ion, mut runner) = (born_ion(), Runner::new());
    let resources = Resources { devices: vec![device], ..Resources::default() };
    let (ms, field) = best_of(|| Ok(runner.field(&ion, &resources, &Cancel::new())?))?;
    println!("Born ion, {}: {ms:.0} ms", describe(&field)?);
    Ok(())
}
