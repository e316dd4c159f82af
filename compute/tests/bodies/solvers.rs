//! Jacobi and multigrid on uniform grids, on the CPU and against it on CUDA.

use fluxline_compute::analysis::Plane;
use fluxline_compute::device::DeviceId;
use fluxline_compute::poisson::{Jacobi, Multigrid, Node, Race, Real, Uniform};
use fluxline_compute::scene::Model;
use glam::DVec3;

use crate::scenes::*;

/// A parabola, which the grid holds exactly, with a held block in it.
fn parabola<T: Real>(size: [usize; 3]) -> (Uniform<T>, impl Fn(usize) -> f64) {
    let truth = |x: usize, y: usize| (x * x + y) as f32 / 1024.0;
    let grid = Uniform::new(size, |place @ [x, y, _]| {
        let is_edge = (0..3)
            .any(|axis| size[axis] > 1 && (place[axis] == 0 || place[axis] == size[axis] - 1));
        let is_held = is_edge || (x / 3, y / 3) == (2, 2);
        if is_held { Node::Held(truth(x, y).into()) } else { Node::Free((-2.0 / 1024.0).into()) }
    });
    (grid, move |node| truth(node % size[0], node / size[0] % size[1]).into())
}

fn largest_miss<T: Real>(potential: &[T], truth: impl Fn(usize) -> f64) -> f64 {
    let misses =
        potential.iter().enumerate().map(|(node, found)| ((*found).into() - truth(node)).abs());
    misses.max_by(f64::total_cmp).unwrap()
}

#[test]
fn jacobi_reaches_the_answer_in_both_precisions() {
    fn miss<T: Real>() -> f64 {
        let (grid, truth) = parabola::<T>([21, 17, 1]);
        let mut jacobi = Jacobi::new(&grid, DeviceId::Cpu).unwrap();
        jacobi.sweep(3000).unwrap();
        largest_miss(jacobi.potential().unwrap(), truth)
    }
    assert!(miss::<f32>() < 1e-5 && miss::<f64>() < 1e-13);
}

fn multigrid_takes_few_cycles(device: DeviceId, sizes: &[[usize; 3]]) {
    for &size in sizes {
        let (grid, truth) = parabola::<f32>(size);
        let mut multigrid = Multigrid::new(&grid, device).unwrap();
        assert!((0..17).any(|_| multigrid.cycle().unwrap() < 1e-7), "{size:?} needs more cycles");
        let (largest, potential) = (truth(size[0] - 1), multigrid.potential().unwrap());
        assert!(largest_miss(&potential, truth) < 1e-4 * largest);
        assert!(grid.residual(&potential) < 1e-6 * grid.residual(grid.start()));
    }
}

#[test]
fn multigrid_takes_few_cycles_at_any_size() {
    multigrid_takes_few_cycles(DeviceId::Cpu, &[[20, 13, 1], [400, 300, 1], [61, 50, 43]]);
}

#[test]
fn both_contestants_find_the_same_picture() {
    let field =
        scene(Model::TwoD).metal(plate(1.0, [0.0; 3]), 0.0).charge(1.0, [0.2, 0.5, 0.0]).solved();
    let plane = Plane {
        origin: DVec3::new(-1.0, -1.0, 0.0),
        step_u: DVec3::X / 16.0,
        step_v: DVec3::Y / 16.0,
        columns: 33,
        rows: 33,
    };
    let mut race = Race::new(&field, plane);
    while !(race.jacobi.is_done() && race.multigrid.is_done()) {
        race.sweep(50);
        race.cycle();
    }
    assert!(
        race.multigrid.steps() < 15 && race.jacobi.steps() > 500 && race.is_metal[16 * 33 + 16]
    );
    assert!(
        largest_miss(&race.jacobi.potential, |node| race.multigrid.potential[node].into()) < 1e-3
    );
}

mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs a CUDA device"]
    fn jacobi_gives_the_bits_of_the_cpu() {
        fn check<T: Real>() {
            let (grid, _) = parabola::<T>([131, 70, 1]);
            let mut twins = [DeviceId::Cpu, DeviceId::Cuda(0)]
                .map(|device| Jacobi::new(&grid, device).unwrap());
            for count in [1, 8, 19] {
                twins.iter_mut().for_each(|twin| twin.sweep(count).unwrap());
                let [cpu, card] = twins.each_mut().map(|twin| twin.potential().unwrap());
                assert_eq!(largest_miss(card, |node| cpu[node].into()), 0.0);
            }
        }
        check::<f32>();
        check::<f64>();
    }

    #[test]
    #[ignore = "needs a CUDA device"]
    fn multigrid_takes_few_cycles_at_any_size() {
        multigrid_takes_few_cycles(DeviceId::Cuda(0), &[[45, 30, 1], [21, 14, 11]]);
    }
}
