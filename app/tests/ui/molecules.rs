//! A molecule's medium and its residues.

use compute::field::Accuracy;
use document::formats::InputFormat;
use document::import;
use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use glam::DVec3;

use crate::user::User;

fn two_ions() -> User {
    let text =
        "ATOM 1 NZ LYS A 27 0.0 0.0 0.0 1.000 2.0\nATOM 2 OD1 ASP A 54 6.0 0.0 0.0 -0.500 2.0\n";
    User::with_document(import::read(text.as_bytes(), InputFormat::Pqr).unwrap().document)
}

#[test]
fn more_salt_screens_the_molecule_and_is_undone() {
    let mut user = two_ions();
    let volts = |user: &User| {
        let sampler = user.editor().tracing.field().unwrap().sampler(Accuracy::Exact);
        sampler.at(DVec3::X * -12.0).unwrap().potential
    };
    let before = volts(&user);
    user.fill("Salt (M) value", "1");
    assert!(volts(&user) < 0.3 * before && user.sees("Debye length is 3.04"));
    user.chord(Modifiers::COMMAND, Key::Z);
    assert_eq!(volts(&user), before);
}

#[test]
fn a_residue_is_found_framed_and_let_go() {
    let mut user = two_ions();
    let find = |user: &mut User, query| {
        user.get_by_role_and_label(Role::TextInput, "Find").focus();
        user.settle();
        user.type_in(query);
    };
    find(&mut user, "trp");
    assert!(user.sees("No residue matches") && user.document().seeding.site.is_empty());
    find(&mut user, "D54");
    assert_eq!(user.document().seeding.site, [1]);
    assert_eq!(user.editor().view().camera.target, DVec3::X * 6.0);
    user.get_by_label("Show the whole molecule").click_accesskit();
    user.settle();
    assert!(user.document().seeding.site.is_empty() && user.editor().view().camera.target.x == 3.0);
}
