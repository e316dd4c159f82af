//! The flat faces of a mesh: its triangles, merged where they are coplanar.

use std::collections::HashMap;

use glam::DVec3;

use super::face::Face;
use super::patch::Side;
use super::surface::{Axes, Segment};

/// Each face's x is as near to `hint` as it can be.
pub fn mesh_faces(
    vertices: &[DVec3],
    triangles: &[[u32; 3]],
    hint: DVec3,
    tolerance: f64,
) -> Vec<Face> {
    let corners = |triangle: usize| triangles[triangle].map(|vertex| vertices[vertex as usize]);
    let edges = |triangle: usize| {
        [0, 1, 2].map(|k| (triangles[triangle][k], triangles[triangle][(k + 1) % 3]))
    };
    let all = 0..triangles.len();
    let owners: HashMap<_, _> = all.clone().flat_map(|k| edges(k).map(|edge| (edge, k))).collect();
    let across = |(from, to): (u32, u32)| owners.get(&(to, from)).copied();
    let areas: Vec<_> = all
        .clone()
        .map(corners)
        .map(|[a, b, c]| (b - a).cross(c - a).normalize_and_length())
        .collect();

    // The largest triangles have the best normals, so each face grows from its largest.
    let mut order: Vec<_> = all.filter(|k| areas[*k].1 > 0.0).collect();
    order.sort_by(|a, b| areas[*b].1.total_cmp(&areas[*a].1));
    let (mut group_of, mut groups) = (vec![usize::MAX; triangles.len()], Vec::new());
    for seed in order {
        if group_of[seed] != usize::MAX {
            continue;
        }
        let (plane, mut members, mut next) =
            (Axes::about(corners(seed)[0], areas[seed].0, hint), vec![seed], 0);
        group_of[seed] = groups.len();
        while let Some(&member) = members.get(next) {
            for other in edges(member).into_iter().filter_map(across) {
                let is_level = |at: &DVec3| plane.local(*at).z.abs() <= tolerance / 2.0;
                if group_of[other] == usize::MAX && corners(other).iter().all(is_level) {
                    group_of[other] = groups.len();
                    members.push(other);
                }
            }
            next += 1;
        }
        groups.push((plane, members));
    }

    let face = |(group, (plane, members)): (usize, &(Axes, Vec<usize>))| {
        let border = members.iter().flat_map(|member| edges(*member)).filter_map(|edge| {
            let other = across(edge).map_or(usize::MAX, |other| group_of[other]);
            let [from, to] = [edge.0, edge.1].map(|vertex| vertices[vertex as usize]);
            let normal = groups.get(other).map_or(plane.z, |(beyond, _)| beyond.z);
            let turn =
                plane.z.cross(normal).dot((to - from).normalize()).atan2(plane.z.dot(normal));
            let segment = Segment::line(plane.local(from).truncate(), plane.local(to).truncate());
            (other != group && segment.from != segment.to).then_some((segment, Side::turning(turn)))
        });
        let (loops, sides): (Vec<_>, _) = border.unzip();
        (loops.len() >= 3).then(|| Face::flat(*plane, loops, sides))
    };
    groups.iter().enumerate().filter_map(face).collect()
}
