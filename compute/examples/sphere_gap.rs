//! Finds the capacitance of two spheres, and the field along the gap between them.

use std::sync::Arc;

use fluxline_compute::field::Accuracy;
use fluxline_compute::glam::DVec3;
use fluxline_compute::run::{Cancel, Resources, RunError, Runner};
use fluxline_compute::scene::{BoundaryCondition, Conductor, Geometry, Model, Scene, Solid};

fn main() -> Result<(), RunError> {
    let sphere = |x: f64, volts: f64| Conductor {
        solid: Solid::new(Geometry::Sphere { radius: 0.1 }, DVec3::X * x),
        boundary: BoundaryCondition::Fixed(volts),
    };
    let mut scene = Scene::new(Model::ThreeD, Vec::new());
    scene.bodies.conductors = vec![sphere(-0.15, 1000.0), sphere(0.15, 0.0)];

    let (mut runner, resources, cancel) = (Runner::new(), Resources::default(), Cancel::new());
    let mutual = runner.capacitance(&scene, &resources, &cancel)?[0][1].scaled(-1e12);
    println!("mutual capacitance: {:.3} ± {:.3} pF", mutual.value, mutual.error);

    let field = runner.field(&Arc::new(scene), &resources, &cancel)?;
    for x in [-0.04, -0.02, 0.0, 0.02, 0.04] {
        let sample = field.sampler(Accuracy::Exact).at(DVec3::X * x).expect("no charge is there");
        println!("x = {x:5} m: {:4.0} V, {:5.0} V/m", sample.potential, sample.field.x);
    }
    Ok(())
}
