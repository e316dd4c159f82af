use document::view::{ColourRamp, LineColour, Map};

use super::*;
use crate::canvas::Layer;

fn legend(document: &Document) -> Vec<String> {
    figure(document).list.texts(Layer::Legend).map(|text| text.text.clone()).collect()
}

#[test]
fn a_bar_keeps_to_its_range_and_gives_the_extremes_that_it_clips() {
    let mut document = preset("plate-capacitor");
    (document.layers.map, document.layers.surface_charge) = (Map::Potential, false);
    document.layers.colours.linear = true;
    document.layers.colours.potential = Some([-2.0, 2.0]);
    let clipped = ["Potential", "−2 V", "−1 V", "0 V", "1 V", "2 V", "to −5 V", "to 5 V"];
    assert_eq!(legend(&document), clipped);
    (document.layers.map, document.layers.line_colour) = (Map::None, LineColour::Potential);
    assert_eq!(legend(&document), clipped);
    (document.layers.map, document.layers.line_colour) = (Map::Potential, LineColour::Plain);
    document.layers.colours.potential = Some([-6.0, 6.0]);
    assert!(legend(&document).iter().all(|text| !text.starts_with("to")));
    document.layers.legends = false;
    assert!(legend(&document).is_empty());
}

#[test]
fn each_ramp_looks_different_and_a_fixed_range_gives_one_colour_in_any_view() {
    use ColourRamp::*;
    let mut document = preset("single-charge");
    (document.layers.map, document.layers.lines) = (Map::Strength, false);
    document.layers.colours.strength = Some([1.0, 100.0]);
    let mut seen = std::collections::HashSet::new();
    for ramp in [BlueRed, PurpleOrange, Heat, GreenBlue, Grey] {
        document.layers.colours.ramp = ramp;
        let [near, far] = [0.1, 0.4].map(|half_span| {
            let target = DVec3::X * 1.5;
            document.camera = Some(document::view::Camera { target, half_span, orbit: None });
            pixels(&document, &sized(81, 61)).pixels[30 * 81 + 40]
        });
        assert!(near.0.iter().zip(far.0).all(|(a, b)| a.abs_diff(b) < 4), "{ramp:?}");
        assert!(seen.insert(near), "{ramp:?}");
    }
}

#[test]
fn a_range_that_does_not_rise_is_refused() {
    for range in
        ["potential = [1, 1]", "potential = [2, 1]", "strength = [-1, 5]", "strength = [1, 1e99]"]
    {
        let error = Document::from_toml(&format!("layers.colours.{range}")).unwrap_err();
        assert!(error.to_string().contains("colour range"), "{range}");
    }
}
