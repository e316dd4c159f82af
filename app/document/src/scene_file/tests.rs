use std::sync::Arc;

use compute::scene::{Charge, Model, Scene};
use glam::DVec3;
use proptest::prelude::*;

use crate::Document;
use crate::formats::InputFormat;
use crate::import::{self, tests::seeded};

const HANDWRITTEN: &str = r#"# Lab 3

background_field = [0, 0, 0]   # V/m

[lines]
per_unit_charge = 8  # enough for a slide

# the big one
[[charge]]
q = 2
at = [-1, 0]  # left

# the small one
[[charge]]
q = -1
at = [1, 0, 0]

# the far one
[[charge]]
at = [5, 5]
q = 1e0   # spelt my way
"#;

fn charge(x: f64, y: f64, q: f64) -> Charge {
    Charge { at: DVec3::new(x, y, 0.0), q }
}

fn error_of(text: &str) -> String {
    Document::from_toml(text).expect_err("this should be refused").to_string()
}

#[test]
fn every_preset_opens_describes_itself_and_saves_exactly() {
    for preset in assets::PRESETS {
        let document = Document::from_toml(preset.toml).unwrap();
        assert!(
            !document.title.is_empty() && document.description.ends_with('.'),
            "{}",
            preset.name
        );
        assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document, "{}", preset.name);
    }
}

#[test]
fn the_model_follows_from_depth_unless_it_is_named() {
    let model = |text| Document::from_toml(text).unwrap().scene.model;
    assert_eq!(model(""), Model::Slice);
    assert_eq!(model("charge = [{ q = 1, at = [1, 2, 0] }]"), Model::Slice);
    assert_eq!(model("charge = [{ q = 1, at = [1, 2, 3] }]"), Model::ThreeD);
    assert_eq!(model("model = '2d'\ncharge = [{ q = 1, at = [1, 2, 3] }]"), Model::TwoD);
}

#[test]
fn a_mistake_is_pointed_at() {
    let message = error_of("[[charge]]\nq = 1\nat = [0, 0]\n  lable = 'a'\n");
    assert!(message.starts_with("line 4, column 3: unknown field `lable`"), "{message}");
    assert!(message.ends_with("\n      lable = 'a'\n      ^"), "{message}");
    assert!(
        error_of("[lines]\nper_unit_charge = nan")
            .starts_with("line 2, column 19: expected a finite")
    );
    assert!(
        error_of("[[shape]]\nkind = 'rod'\nlenght = 1").starts_with("line 3, column 1: unknown")
    );
    assert!(error_of("probes = [[1, -inf]]").contains("finite"));
    assert!(error_of("[[charge]]\nq = 1\nat = [0, 0").starts_with("line 3"));
    assert!(error_of("[charge_table]\nrows = '''\n0 0 0 1\n0 0 1'''").starts_with("row 2"));
    assert!(error_of(&format!("probes = {}", "[".repeat(100_000))).len() < 500);
}

#[test]
fn a_newer_format_is_refused_by_name_whatever_it_holds() {
    assert!(error_of("magnets = 3\nversion = 3\n").contains("format version 3"));
    assert!(error_of("version = 0").contains("expected a format version"));
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let rows = format!("[charge_table]\nrows = '''{}'''\n", "0 0 0 1\n".repeat(50_000));
    for (text, cause) in [
        ("[[step]]\n".repeat(1001), "1000 steps"),
        (rows + &"[[step]]\n".repeat(1000), "counted over all steps"),
        (format!("title = '{}'", "a".repeat(10_001)), "10000 letters"),
        (format!("probes = [{}]", "[0, 1],".repeat(1001)), "1000 probes"),
        ("[[ruler]]\nfrom = [0, 0]\nto = [1, 0]\n".repeat(1001), "1000 rulers"),
        ("[[step]]\ncharge = [{ q = 1e300, at = [0, 0] }]".into(), "step 1: the largest charge"),
    ] {
        assert!(error_of(&text).contains(cause), "{}", error_of(&text));
    }
}

#[test]
fn a_step_inherits_what_it_leaves_out() {
    let text = "probes = [[0, 1]]\ncharge = [{ q = 1, at = [0, 0] }]\n\
        [[step]]\ncaption = 'a'\nmodel = '2d'\n[[step]]\ncharge = []\n";
    let document = Document::from_toml(text).unwrap();
    let [first, second] = [0, 1].map(|step| &document.steps[step].document);
    assert_eq!((first.scene.charges.len(), second.scene.charges.len()), (1, 0));
    assert_eq!((second.scene.model, &second.probes), (Model::TwoD, &document.probes));
    assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document);
}

#[test]
fn many_charges_are_saved_as_rows() {
    let charges = (0..5000).map(|k| charge(f64::from(k) / 7.0, 1e-300, -0.1)).collect();
    let mut document = Document::new(Scene::new(Model::ThreeD, charges));
    document.labels.set(4999, " last\n\"one\" ");
    let text = document.to_toml();
    assert!(text.contains("[charge_table]") && !text.contains("[[charge]]"));
    assert_eq!(Document::from_toml(&text).unwrap(), document);
}

#[test]
fn saving_changes_only_what_was_edited() {
    let mut document = Document::from_toml(HANDWRITTEN).unwrap();
    Arc::make_mut(&mut document.scene.charges)[0].at.y = 0.5;
    document.remove_charges([1]);
    document.add_charge(charge(3.0, 3.0, -2.0), "new");
    document.seeding.per_unit_charge = Some(4.0);
    let expected = HANDWRITTEN
        .replace("V/m\n", "V/m\nversion = 1\nmodel = \"slice\"\n")
        .replace("= 8 ", "= 4.0 ")
        .replace("[-1, 0]", "[-1, 0.5]")
        .replace("# the small one\n[[charge]]\nq = -1\nat = [1, 0, 0]\n\n", "")
        + "\n[[charge]]\nq = -2.0\nat = [3.0, 3.0]\nlabel = \"new\"\n";
    assert_eq!(document.to_commented_toml(), expected);
}

#[test]
fn comments_survive_in_inline_lists_and_in_steps() {
    let text = "title = 'a'\ncharge = [\n  { q = 1, at = [0, 0] }, # one\n  { q = 2, at = [1, 0] },\n]\n\
        # the start\n[[step]]\ntitle = 'a'\n";
    let mut document = Document::from_toml(text).unwrap();
    document.title = "b".into();
    document.add_charge(charge(2.0, 0.0, 3.0), "c");
    document.steps[0].document = Document { steps: Vec::new(), ..document.clone() };
    let saved = document.to_commented_toml();
    assert!(saved.contains("# one") && saved.contains("# the start"), "{saved}");
    assert_eq!(Document::from_toml(&saved).unwrap(), document);
}

#[test]
fn a_scene_that_would_not_open_again_never_replaces_one_that_does() {
    let (file, mut document) = (tempfile::NamedTempFile::new().unwrap(), Document::default());
    document.save(file.path()).unwrap();
    document.add_charge(charge(f64::INFINITY, 0.0, 1.0), "");
    assert!(document.save(file.path()).is_err());
    assert!(import::read(&std::fs::read(file.path()).unwrap(), InputFormat::Scene).is_ok());
}

#[test]
fn labels_follow_their_charges() {
    let mut document = Document::default();
    for label in ["a", "", "c", "d"] {
        document.add_charge(charge(0.0, 0.0, 1.0), label);
    }
    document.remove_charges([2, 0, 2]);
    assert_eq!(document.labels.iter().collect::<Vec<_>>(), [(1, "d")]);
    assert_eq!(document.scene.charges.len(), 2);
}

fn any_charge() -> impl Strategy<Value = (Charge, String)> {
    use prop::num::f64::{NEGATIVE, NORMAL, POSITIVE, ZERO};
    let number = (POSITIVE | NEGATIVE | NORMAL | ZERO).prop_map(|number| number % 1e9);
    let charge = prop::array::uniform4(number)
        .prop_map(|[x, y, z, q]| Charge { at: DVec3::new(x, y, z), q });
    (charge, "(?s).{0,6}")
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_scene_with_any_numbers_is_refused_or_saves_exactly(
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[0-9]|[1-9][0-9]{0,17}|[1-9]e-?[0-9]{1,2}"), 1..4),
    ) {
        let mut text = include_str!("../../tests/fixtures/version-1/scene.toml").to_owned();
        for (place, digits) in edits {
            let places: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
            let at = *place.get(&places);
            text.replace_range(at..=at, &digits);
        }
        if let Ok(document) = Document::from_toml(&text) {
            prop_assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document);
        }
    }

    #[test]
    fn any_edits_save_exactly_and_keep_untouched_comments(
        added in prop::collection::vec(any_charge(), 0..6),
        removed in prop::collection::vec(0..2usize, 0..2),
        title in "(?s).{0,12}",
    ) {
        let mut document = Document { title, ..Document::from_toml(HANDWRITTEN).unwrap() };
        document.remove_charges(removed);
        for (charge, label) in added {
            document.add_charge(charge, &label);
            document.probes.push(charge.at);
        }
        let saved = document.to_commented_toml();
        prop_assert!(saved.starts_with("# Lab 3") && saved.contains("q = 1e0   # spelt my way"));
        prop_assert_eq!(&Document::from_toml(&saved).unwrap(), &document);
        prop_assert_eq!(&Document::from_toml(&document.to_toml()).unwrap(), &document);
    }
}
