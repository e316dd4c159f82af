//! Charges as balls, and charged shapes as rods and sheets, each marked with its sign.

use std::sync::Arc;

use compute::scene::Shape;
use document::Document;
use glam::DVec3;
use shaders::lit::{Ball, Mesh, Outline, Primitives, Sign, Tube, TubeKind, Vertex};

use crate::canvas::{Colour, View};
use crate::layers::context::{DrawContext, has_molecular_surface, has_sticks};
use crate::layers::region::Cutaway;
use crate::layers::sources::charges::ChargeGlyphs;
use crate::layers::sources::shapes;

/// A ball looks smaller than a disc of its size.
const BALL_SCALE: f32 = 1.2;
const SHEET_OPACITY: f32 = 0.62;

pub fn draw(ctx: &DrawContext) -> Primitives {
    let (glyphs, cutaway) = (ChargeGlyphs::new(ctx), Cutaway::new(ctx));
    let are_atoms = has_sticks(ctx.scene) || has_molecular_surface(ctx.scene, ctx.layers);
    let balls = ChargeGlyphs::drawn(ctx)
        .filter(|(at, _)| !are_atoms && cutaway.keeps_charge(ctx.scene, *at))
        .map(|(centre, q)| {
            let ([fill, ink], radius) = (ctx.charge_colours(q), BALL_SCALE * glyphs.radius(q));
            Ball { centre, radius: ctx.length(radius), colour: fill.0, sign: sign(q, ink) }
        });
    let mut primitives = Primitives { balls: balls.collect(), ..Primitives::default() };
    for shape in &ctx.scene.shapes {
        add_shape(&mut primitives, ctx, &cutaway, &shape.in_model(ctx.scene.model));
    }
    primitives
}

/// Charges that are too many for glyphs, as balls with no signs.
pub fn many_charges(document: &Document, view: &View) -> Vec<Ball> {
    let (ctx, charges) = (DrawContext::new(document, view), &document.scene.charges);
    let (glyphs, cutaway) = (ChargeGlyphs::new(&ctx), Cutaway::new(&ctx));
    let balls = charges.iter().map(|charge| Ball {
        centre: ctx.scene.place(charge.at),
        radius: ctx.length(BALL_SCALE * glyphs.radius(charge.q)),
        colour: ctx.sign_colour(charge.q).0,
        sign: None,
    });
    balls.filter(|ball| cutaway.depth(ball.centre) <= 0.0).collect()
}

fn sign(q: f64, colour: Colour) -> Option<Sign> {
    (q != 0.0).then_some(Sign { is_plus: q > 0.0, colour: colour.0 })
}

fn add_shape(primitives: &mut Primitives, ctx: &DrawContext, cutaway: &Cutaway, shape: &Shape) {
    let ([fill, ink], mut outline) = (ctx.charge_colours(shape.q), shape.outline());
    let radius = ctx.length(0.68 * shapes::bar_width(ctx));
    let (marks, ink) = if shape.form.is_filled() {
        let edge = ctx.sign_colour(shape.q).mix(ctx.palette().foreground, 0.35);
        let normal = shape.basis().z_axis.as_vec3();
        let vertex = |&at: &DVec3| Vertex { at, normal, colour: fill.mul_alpha(SHEET_OPACITY).0 };
        let count = outline.len() as u32;
        let sheet = Mesh {
            name: shape.form.name().into(),
            vertices: outline.iter().chain([&shape.at]).map(vertex).collect(),
            triangles: (0..count).map(|k| [count, k, (k + 1) % count]).collect(),
            creases: (0..outline.len())
                .map(|k| [outline[k], outline[(k + 1) % outline.len()]])
                .collect(),
            outline: Some(Outline { colour: edge.0, width: 2.0 * ctx.style.emphasis() }),
            ..Mesh::default()
        };
        primitives.meshes.push(Arc::new(cutaway.of_mesh(sheet)));
        (shapes::signs_on_face(ctx, shape), edge)
    } else {
        outline.extend(shape.form.is_round().then_some(outline[0]));
        let fill = if ctx.is_print() && shape.q >= 0.0 { Colour::hex(0xdddddd) } else { fill };
        let points = outline.iter().map(|&at| (at, fill.0)).collect();
        let tube = Tube { points, radius, kind: TubeKind::Solid };
        if shape.form.is_round() {
            // The joints of a thick tube would show.
            let torus = Mesh {
                name: shape.form.name().into(),
                is_one_sided: cutaway.faces.is_empty(),
                ..tube.mesh(16)
            };
            primitives.meshes.push(Arc::new(cutaway.of_mesh(torus)));
        } else {
            primitives.tubes.extend(cutaway.of_tube(tube));
        }
        (shapes::signs_along(ctx, &outline, 1.7), ink)
    };
    let (colour, sign) = (Colour::TRANSPARENT.0, sign(shape.q, ink));
    let marks = marks.into_iter().filter(|at| cutaway.depth(*at) <= 0.0);
    primitives.balls.extend(marks.map(|centre| Ball {
        centre,
        radius: 1.33 * radius,
        colour,
        sign,
    }));
}
