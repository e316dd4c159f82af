//! Atoms as balls and their bonds as sticks, with a small molecule's dipole moment.

use document::Document;
use document::chemistry::Dipole;
use glam::{DVec3, Vec2};
use shaders::lit::{Ball, Cone, Primitives, Sign, Tube, TubeKind};

use crate::canvas::{Colour, DisplayList, Layer};
use crate::layers::context::{DrawContext, ball_radius, has_molecular_surface, has_sticks};
use crate::layers::keys::Keys;
use crate::layers::region::Cutaway;

/// A larger site is not drawn as sticks.
const MAX_SITE_ATOMS: usize = 2000;
/// In ångströms.
const STICK_RADIUS: f64 = 0.11;
const ARROW_RADIUS: f64 = 0.055;
/// An atom shows its sign if it has this much of the largest charge.
const SIGNED_SHARE: f64 = 0.4;

/// The atoms of the site, in order, if they are few enough to be drawn.
pub fn site(document: &Document) -> Vec<usize> {
    let mut atoms = Some(&document.seeding.site)
        .filter(|it| it.len() <= MAX_SITE_ATOMS)
        .cloned()
        .unwrap_or_default();
    atoms.retain(|atom| *atom < document.scene.charges.len());
    atoms.sort_unstable();
    atoms
}

/// A whole small molecule, or else the site under a large one's surface.
pub fn draw(ctx: &DrawContext, document: &Document) -> Primitives {
    let (charges, cutaway) = (&ctx.scene.charges, Cutaway::new(ctx));
    let mut atoms = match has_sticks(ctx.scene) {
        true => (0..charges.len()).collect(),
        false if has_molecular_surface(ctx.scene, ctx.layers) => site(document),
        false => Vec::new(),
    };
    atoms.retain(|atom| cutaway.keeps_charge(ctx.scene, charges[*atom].at));
    let largest = atoms.iter().map(|atom| charges[*atom].q.abs()).fold(0.0, f64::max);
    let ball = |&atom: &usize| {
        let ([fill, ink], q) = (colours(ctx, document, atom), charges[atom].q);
        let sign =
            (q.abs() > SIGNED_SHARE * largest).then_some(Sign { is_plus: q > 0.0, colour: ink.0 });
        let radius = ball_radius(ctx.scene, ctx.style, atom);
        Ball { centre: charges[atom].at, radius, colour: fill.0, sign }
    };
    let radius = STICK_RADIUS * ctx.scene.angstrom() * f64::from(ctx.style.charge_size);
    let halves = document.bonds(&atoms).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    let half = |(own, other): (usize, usize)| {
        let ends = [charges[own].at, charges[own].at.midpoint(charges[other].at)];
        let points = ends.map(|at| (at, colours(ctx, document, own)[0].0)).into();
        Tube { points, radius, kind: TubeKind::Solid }
    };
    let (balls, tubes) = (atoms.iter().map(ball).collect(), halves.map(half).collect());
    let mut primitives = Primitives { balls, tubes, ..Primitives::default() };
    if let Some(dipole) = dipole(ctx) {
        add_arrow(&mut primitives, ctx, dipole);
    }
    primitives
}

/// An atom's colour, by the convention of Corey, Pauling and Koltun, and that of a sign on it.
fn colours(ctx: &DrawContext, document: &Document, atom: usize) -> [Colour; 2] {
    let element = document.element(atom).filter(|_| !ctx.is_print());
    let fill = match element {
        None => return ctx.charge_colours(ctx.scene.charges[atom].q),
        Some(1) => return [Colour::hex(0xe9e9ec), Colour::hex(0x30343c)],
        Some(6) => 0x6f747d,
        Some(7) => 0x3561dd,
        Some(8) => 0xe0352b,
        Some(9 | 17) => 0x35ad4c,
        Some(15) => 0xee8a1c,
        Some(16) => 0xd4b614,
        Some(35) => 0x9c3a26,
        Some(3 | 11 | 19 | 37 | 53 | 55) => 0x9457d6,
        Some(_) => 0xc0809c,
    };
    [Colour::hex(fill), Colour::WHITE]
}

fn dipole(ctx: &DrawContext) -> Option<Dipole> {
    (has_sticks(ctx.scene) && ctx.layers.charges && ctx.layers.dipole_moment)
        .then(|| Dipole::of(ctx.scene))
        .flatten()
}

fn arrow_colour(ctx: &DrawContext) -> Colour {
    if ctx.is_print() { Colour::BLACK } else { Colour::hex(0x11a37f) }
}

/// Its length only suits the molecule, and the key gives its size.
fn add_arrow(
    primitives: &mut Primitives,
    ctx: &DrawContext,
    Dipole { centre, moment, .. }: Dipole,
) {
    let Some(along) = moment.try_normalize() else { return };
    let reach = |towards: DVec3| {
        let heights = ctx.scene.charges.iter().map(|atom| (atom.at - centre).dot(towards));
        centre + towards * (heights.fold(0.0, f64::max) + 0.8 * ctx.scene.angstrom())
    };
    let (tail, base, colour) = (reach(-along), reach(along), arrow_colour(ctx).0);
    let radius = (ARROW_RADIUS * ctx.scene.angstrom()).max(0.011 * tail.distance(base));
    let points = vec![(tail, colour), (base, colour)];
    primitives.tubes.push(Tube { points, radius, kind: TubeKind::Solid });
    primitives.cones.push(Cone {
        base,
        tip: base + along * 8.0 * radius,
        radius: 2.8 * radius,
        colour,
    });
}

pub fn draw_key(list: &mut DisplayList, ctx: &DrawContext, keys: &mut Keys) {
    let Some(dipole) = dipole(ctx) else { return };
    if dipole.moment == DVec3::ZERO {
        keys.add(list, 0.0, &format!("Dipole moment {dipole}"));
        return;
    }
    let at = keys.add(list, 22.0, &format!("Dipole moment {dipole}, from − to +"));
    list.extend(Layer::Legend, ctx.arrow(at, at + Vec2::X * 22.0, ctx.pen(arrow_colour(ctx), 2.0)));
}
