//! The flux tube of a closed rake, as a clear skin between the lines on its rim.

use compute::lines::{Batch, End};
use compute::seed::Rake;
use glam::DVec3;
use shaders::lit::{Material, Mesh, Vertex};

use crate::layers::context::DrawContext;
use crate::layers::lines::streamline;
use crate::layers::region::{Cutaway, reach};

const OPACITY: f32 = 0.2;
/// Along each half of a line, from the rake.
const STATIONS: usize = 64;
/// Where its lines go out of reach, it fades with them over so many stations.
const FADING: f32 = 16.0;
const STEPS_IN_SPAN: u32 = 8;

/// Half of a line: points at equal steps from its seed, and where it ends if that is within reach.
struct Half {
    points: Vec<DVec3>,
    end: Option<End>,
}

pub fn draw(ctx: &DrawContext, rake: &Rake, batches: &[Batch]) -> Option<Mesh> {
    let mut rim = rake.points(ctx.scene.model);
    rim.truncate(rake.on_rim());
    let mut mesh = Mesh { name: "flux tube".into(), material: Material::Glass, ..Mesh::default() };
    for against in [false, true].into_iter().filter(|_| rim.len() >= 3) {
        let halves: Vec<Option<Half>> =
            rim.iter().map(|&seed| half(ctx, batches, seed, against)).collect();
        let around = |k: usize| halves[k % rim.len()].as_ref();
        for k in rim.len()..2 * rim.len() {
            // Where neighbours end on different things, the tube splits between them.
            let Some((own, next)) = around(k).zip(around(k + 1)).filter(|(a, b)| a.end == b.end)
            else {
                continue;
            };
            let before = around(k - 1).filter(|it| it.end == own.end).unwrap_or(own);
            let after = around(k + 2).filter(|it| it.end == own.end).unwrap_or(next);
            mesh.append(strip(ctx, [before, own, next, after]));
        }
    }
    (!mesh.triangles.is_empty()).then(|| Cutaway::new(ctx).of_mesh(mesh))
}

fn half(ctx: &DrawContext, batches: &[Batch], seed: DVec3, against: bool) -> Option<Half> {
    let mut lines = streamline::in_order(batches);
    let (frame, line) =
        lines.find(|(_, it)| it.seed.at == seed && it.seed.heading.is_against() == against)?;
    let along = |span| {
        (0..=STEPS_IN_SPAN)
            .map(move |k| streamline::point_on(span, f64::from(k) / f64::from(STEPS_IN_SPAN)))
    };
    let mut path: Vec<DVec3> = streamline::spans(frame, &line).flat_map(along).collect();
    if against {
        path.reverse();
    }
    let ball = reach(ctx);
    let leaves = path.iter().position(|at| at.distance(ball.centre) > 0.9 * ball.radius);
    path.truncate(leaves.unwrap_or(usize::MAX));
    let length: f64 = path.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let (mut points, mut done) = (vec![*path.first()?], 0.0);
    for &[from, to] in path.array_windows() {
        let step = from.distance(to);
        let wanted = |count: usize| length * count as f64 / STATIONS as f64 - done;
        while points.len() < STATIONS && wanted(points.len()) < step {
            points.push(from.lerp(to, wanted(points.len()) / step));
        }
        done += step;
    }
    points.resize(STATIONS + 1, *path.last()?);
    Some(Half {
        points,
        end: leaves.is_none().then_some(if against { line.source } else { line.sink }),
    })
}

/// The skin between the middle two of four neighbours.
fn strip(ctx: &DrawContext, halves: [&Half; 4]) -> Mesh {
    let vertex = |station: usize, side: usize| {
        let own = &halves[side].points;
        let along = own[(station + 1).min(STATIONS)] - own[station.max(1) - 1];
        let across = halves[side + 1].points[station] - halves[side - 1].points[station];
        let left = (STATIONS - station) as f32 / FADING;
        let fade = if halves[side].end.is_none() { left.min(1.0) } else { 1.0 };
        Vertex {
            at: own[station],
            normal: along.cross(across).normalize_or(DVec3::Y).as_vec3(),
            colour: ctx.palette().accent.mul_alpha(OPACITY * fade).0,
        }
    };
    Mesh::grid(
        (0..=STATIONS).flat_map(|station| [1, 2].map(|side| vertex(station, side))).collect(),
        2,
    )
}
