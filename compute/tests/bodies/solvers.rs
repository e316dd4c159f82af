//! Jacobi and multigrid on uniform grids, on the CPU and against it on CUDA.

use fluxline_compute::analysis::Plane;
use fluxline_compute::analysis::SolverComparison;
use fluxline_compute::device::DeviceId;
use fluxline_compute::poisson::{Jacobi, Multigrid, Node, Real, UniformGrid};
use fluxline_compute::scene::Model;
use glam::DVec3;

use crate::scenes::*;

/// A parabola, which the grid holds exactly, with a fixed block in it.
fn parabola<T: Real>(size: [usize; 3]) -> (UniformGrid<T>, impl Fn(usize) -> f64) {
    let truth = |x: usize, y: usize| (x * x + y) as f32 / 1024.0;
    let grid = UniformGrid::new(size, |place @ [x, y, _]| {
        let is_edge = (0..3)
            .any(|axis| size[axis] > 1 && (place[axis] == 0 || place[axis] == size[axis] - 1));
        let is_fixed = is_edge || (x / 3, y / 3) == (2, 2);
        if is_fixed { Node::Fixed(truth(x, y).into()) } else { Node::Free((-2.0 / 1024.0).into()) }
    });
    (grid, move |node| truth(node % size[0], node / size[0] % size[1]).into())
}

fn max_error<T: Real>(potential: &[T], truth: impl Fn(usize) -> f64) -> f64 {
    let errors =
        potential.iter().enumerate().map(|(node, found)| ((*found).into() - truth(node)).abs());
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn jacobi_reaches_the_answer_in_both_precisions() {
    fn error<T: Real>(size: [usize; 3]) -> f64 {
        let (grid, truth) = parabola::<T>(size);
        let mut jacobi = Jacobi::new(&grid, DeviceId::Cpu).unwrap();
        jacobi.sweep(3000).unwrap();
        max_error(&jacobi.potential().unwrap(), truth)
    }
    for size in [[21, 17, 1], [14, 11, 9]] {
        assert!(error::<f32>(size) < 1e-5 && error::<f64>(size) < 1e-13);
    }
}

/// Tiling must not change the result, which is that of sweeping node by node.
fn jacobi_matches_plain_sweeps<T: Real>(device: DeviceId, size: [usize; 3], tolerance: f64) {
    const DAMPING: f32 = 0.75;
    let strides = &[1, size[0], size[0] * size[1]][..if size[2] == 1 { 2 } else { 3 }];
    let place = |node: usize| [node % size[0], node / size[0] % size[1], node / size[0] / size[1]];
    let given = |at @ [x, y, z]: [usize; 3]| {
        let mut random = fastrand::Rng::with_seed((x + 1000 * (y + 1000 * z)) as u64);
        let is_edge = (0..strides.len()).any(|axis| at[axis] == 0 || at[axis] == size[axis] - 1);
        let value = T::from(random.f32());
        if is_edge || random.u8(..20) == 0 { Node::Fixed(value) } else { Node::Free(value) }
    };
    let grid = UniformGrid::new(size, given);
    let mut jacobi = Jacobi::new(&grid, device).unwrap().damped(DAMPING);
    let mut plain: Vec<f64> = grid.initial_potential().iter().map(|&volts| volts.into()).collect();
    for count in [1, 2, 11] {
        for _ in 0..count {
            let relaxed = |(node, &own): (usize, &f64)| {
                let Node::Free(source) = given(place(node)) else { return own };
                let sum: f64 = strides.iter().map(|by| plain[node - by] + plain[node + by]).sum();
                own + f64::from(DAMPING)
                    * ((sum + source.into()) / (2 * strides.len()) as f64 - own)
            };
            plain = plain.iter().enumerate().map(relaxed).collect();
        }
        jacobi.sweep(count).unwrap();
        let error = max_error(&jacobi.potential().unwrap(), |node| plain[node]);
        assert!(error < tolerance, "{size:?} is {error} off after {count} more sweeps");
    }
}

fn jacobi_matches_in_both_precisions(device: DeviceId, sizes: &[[usize; 3]]) {
    for &size in sizes {
        jacobi_matches_plain_sweeps::<f32>(device, size, 3e-6);
        jacobi_matches_plain_sweeps::<f64>(device, size, 1e-14);
    }
}

#[test]
fn tiled_sweeps_match_plain_ones() {
    jacobi_matches_in_both_precisions(
        DeviceId::Cpu,
        &[[3, 3, 1], [3, 3, 3], [301, 203, 1], [90, 53, 50]],
    );
}

fn multigrid_takes_few_cycles(device: DeviceId, sizes: &[[usize; 3]]) {
    for &size in sizes {
        let (grid, truth) = parabola::<f32>(size);
        let mut multigrid = Multigrid::new(&grid, device).unwrap();
        assert!((0..17).any(|_| multigrid.cycle().unwrap() < 1e-7), "{size:?} needs more cycles");
        let (largest, potential) = (truth(size[0] - 1), multigrid.potential(&grid).unwrap());
        assert!(max_error(&potential, truth) < 1e-4 * largest);
        assert!(grid.residual(&potential) < 1e-6 * grid.residual(grid.initial_potential()));
    }
}

#[test]
fn multigrid_takes_few_cycles_at_any_size() {
    multigrid_takes_few_cycles(DeviceId::Cpu, &[[20, 13, 1], [400, 300, 1], [61, 50, 43]]);
}

#[test]
fn jacobi_and_multigrid_find_the_same_potential() {
    let field =
        scene(Model::TwoD).metal(plate(1.0, [0.0; 3]), 0.0).charge(1.0, [0.2, 0.5, 0.0]).solved();
    let plane = Plane {
        origin: DVec3::new(-1.0, -1.0, 0.0),
        step_u: DVec3::X / 16.0,
        step_v: DVec3::Y / 16.0,
        columns: 33,
        rows: 33,
    };
    let mut race = SolverComparison::new(&field, plane);
    while !(race.jacobi.is_done() && race.multigrid.is_done()) {
        race.sweep(50);
        race.cycle();
    }
    assert!(
        race.multigrid.steps() < 15 && race.jacobi.steps() > 500 && race.is_conductor[16 * 33 + 16]
    );
    assert!(max_error(&race.jacobi.potential, |node| race.multigrid.potential[node].into()) < 1e-3);
}

mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs a CUDA device"]
    fn tiled_sweeps_match_plain_ones() {
        jacobi_matches_in_both_precisions(
            DeviceId::Cuda(0),
            &[[3, 3, 1], [131, 70, 1], [31, 15, 9]],
        );
    }

    #[test]
    #[ignore = "needs a CUDA device"]
    fn multigrid_takes_few_cycles_at_any_size() {
        multigrid_takes_few_cycles(DeviceId::Cuda(0), &[[145, 30, 1], [31, 14, 11]]);
    }
}
