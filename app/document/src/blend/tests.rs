use super::*;

fn scene(text: &str) -> Document {
    Document::from_toml(&format!("model = '3d'\n{text}")).unwrap()
}

#[track_caller]
fn assert_half_way(from: &str, to: &str, half_way: &str) {
    assert_eq!(Blend::new(&scene(from), &scene(to), None).at(0.5), Some(scene(half_way)));
}

#[test]
fn charges_move_grow_and_fade() {
    let on_axis = |charges: &[(i32, f64)]| {
        charges.iter().map(|(x, q)| format!("[[charge]]\nq = {q}\nat = [{x}, 0]\n")).collect()
    };
    let [from, to, half_way]: [String; 3] = [
        on_axis(&[(0, 1.0), (4, -2.0), (9, 3.0)]),
        on_axis(&[(8, -2.0), (0, 5.0), (-3, -8.0)]),
        on_axis(&[(6, -2.0), (0, 3.0), (-3, -4.0), (9, 1.5)]),
    ];
    assert_half_way(&from, &to, &half_way);
    let blend = Blend::new(&scene(&from), &scene(&to), None);
    let renamed = [(0, 1), (1, 0), (2, 3)].map(|(a, b)| (SourceId::Charge(a), SourceId::Charge(b)));
    assert_eq!(blend.renamed(), &renamed.into());
    assert_half_way(&on_axis(&[(0, 1.0)]), &on_axis(&[(2, 3.0)]), &on_axis(&[(1, 2.0)]));
}

#[test]
fn every_number_glides() {
    let with = |[a, b, c, d]: [f64; 4]| {
        format!(
            "probes = [[{a}, 0, {b}]]\nbackground_field = [0, {b}]
            shape = [{{ kind = 'rod', q = {a}, length = {c}, at = [0, 9] }}]
            conductor = [{{ shape = 'box', size = [1, {c}, 1], potential = {a}, rotation = {b} }}]
            dielectric = [{{ radius = {c}, permittivity = {d}, at = [9, 0, {b}] }}]
            gauss = [{{ shape = 'sphere', at = [0, 0], radius = {c} }}]"
        )
    };
    let [from, to, half_way] = [[1., 0., 1., 1.], [5., 30., 2., 16.], [3., 15., 1.5, 4.]].map(with);
    assert_half_way(&from, &to, &half_way);
}

#[test]
fn bodies_come_from_nothing_and_go_back_to_it() {
    let whole = "conductor = [{ radius = 100, potential = 5, at = [1, 1] }]
        dielectric = [{ permittivity = 9, at = [500, 0] }]
        space_charge = [{ charge = 2, at = [0, 500] }]";
    let half = whole.replace("100", "51").replace('9', "3").replace('2', "1");
    assert_half_way("", whole, &half);
    assert_half_way(whole, "", &half);
}

#[test]
fn a_body_turns_the_short_way_and_is_earthed_gradually() {
    let [from, to] = ["charge = 0, rotation = 170", "potential = 0, rotation = -170"]
        .map(|keys| scene(&format!("conductor = [{{ {keys} }}]")));
    let half_way = Blend::new(&from, &to, Some([&[0.0], &[-3.0]])).at(0.5);
    assert_eq!(half_way, Some(scene("conductor = [{ charge = -1.5, rotation = 180 }]")));
}
