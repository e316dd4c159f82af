//! Files from earlier formats, which must always open. Never regenerate them.

use std::path::Path;

use compute::scene::{Charge, LengthUnit, Model};
use document::Document;
use glam::DVec3;

fn open(name: &str) -> Document {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    document::import::open(path).unwrap().document
}

#[test]
fn a_version_1_scene_opens_whole_and_saves_exactly() {
    let document = open("version-1/scene.toml");
    let (scene, tools) = (&document.scene, &document.instruments);
    assert_eq!((scene.model, scene.units.length), (Model::TwoD, LengthUnit::Centimetre));
    assert_eq!(scene.charges[0], Charge { at: DVec3::NEG_X, q: 2.0 });
    assert_eq!((scene.shapes.len(), scene.bodies.len(), scene.bodies.medium), (1, 4, 1.5));
    assert_eq!([tools.surfaces.len(), tools.particles.len(), tools.rulers.len()], [1; 3]);
    assert_eq!(document.camera.unwrap().half_span, 5.0);
    assert_eq!(document.steps[1].document.labels.get(1), Some("second"));
    assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document);
    assert_eq!(document.to_commented_toml(), include_str!("../fixtures/version-1/scene.toml"));
}

#[test]
fn version_1_figures_give_their_scene_back() {
    for extension in ["png", "svg", "pdf"] {
        let document = open(&format!("version-1/figure.{extension}"));
        let charges = [Charge { at: DVec3::NEG_X, q: 1.0 }, Charge { at: DVec3::X, q: -1.0 }];
        assert_eq!(
            (&document.scene.charges[..], document.labels.get(1)),
            (&charges[..], Some("−q"))
        );
    }
}
