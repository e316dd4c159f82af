//! Traces from given points one pass at a time, as a program with its own event loop would, and
//! prints the lines as CSV.

use fluxline_compute::glam::DVec3;
use fluxline_compute::run::{Cancel, Event, Request, Run, RunError, Runner, Seeds};
use fluxline_compute::scene::{Charge, Model, Scene};

fn main() -> Result<(), RunError> {
    let dipole = vec![Charge { at: -DVec3::X, q: 1.0 }, Charge { at: DVec3::X, q: -1.0 }];
    let mut request = Request::new(Scene::new(Model::ThreeD, dipole));
    request.seeds = Seeds::given((1..=5).map(|k| DVec3::Y * 0.5 * f64::from(k)));

    let (mut runner, mut run) = (Runner::new(), Run::new(&request, &Cancel::new()));
    println!("line,x,y,z");
    while runner.step(&mut run, print_lines)?.is_none() {
        // Draw a frame or read input here.
    }
    Ok(())
}

fn print_lines(event: Event) {
    let Event::Batch(batch) = event else { return };
    for line in batch.lines() {
        for knot in line.knots {
            let DVec3 { x, y, z } = batch.frame.scene_from_local(knot.position);
            println!("{},{x:.5},{y:.5},{z:.5}", line.index);
        }
    }
}
