//! A mesh's vertices, which are shaded, and its triangles, across which their colours are blended.

use bytemuck::{Pod, Zeroable};

use crate::builtins::*;
use crate::lit::camera::{Lens, is_before_eye, project, towards_eye};
use crate::lit::mesh::Material;
use crate::lit::shading::{MESH_GLOSS, finished, lit, slanted};
use crate::shared::shared;

shared! {
    const GLASS: u32 = Material::Glass as u32;
    const UNLIT: u32 = Material::Unlit as u32;
    /// The facing of a corner that is not before the eye.
    pub const BEHIND: f32 = -2.0;

    /// A shaded vertex.
    #[derive(Pod, Zeroable)]
    pub struct Corner {
        /// Premultiplied.
        colour: Vec4,
        at: Vec3,
        /// The cosine between its normal and the way to the eye.
        facing: f32,
    }

    pub struct Triangle {
        /// At the top corner, and the change in a column and in a row.
        colour: Vec4,
        colour_across: Vec4,
        colour_down: Vec4,
        top: Vec3,
        depth_gradient: Vec2,
        middle: Vec2,
        /// Columns in a row, along the long edge, the upper one and the lower one.
        slopes: Vec3,
    }

    pub fn corner_of(
        lens: Lens,
        in_view: Vec4,
        normal: Vec3,
        colour: Vec4,
        material: u32,
        is_one_sided: bool,
    ) -> Corner {
        if !is_before_eye(in_view) {
            return Corner(colour, normal, BEHIND);
        }
        let seen = project(lens, in_view);
        let facing = dot(normal, towards_eye(lens, in_view));
        if material == UNLIT {
            return Corner(finished(colour, lens.background, 0.0), seen.at, facing);
        }
        // Mirrored in the plane of the screen, a normal changes smoothly across a silhouette.
        let back = select(-normal, with_z(normal, abs(normal.z)), material == GLASS);
        let shaded = lit(colour, select(back, normal, facing >= 0.0 || is_one_sided), MESH_GLOSS);
        // Half the cue is enough for a surface, whose colour has a meaning.
        let faded = seen.fade / 2.0;
        if material == GLASS {
            // Light passes through it, so its shaded side is less dark.
            let clear = with_w(mix(shaded, colour, 0.35), slanted(colour.w, facing));
            return Corner(finished(clear, lens.background, faded), seen.at, facing);
        }
        return Corner(finished(shaded, lens.background, faded), seen.at, facing);
    }

    /// Whether the interpolated normal turns away from the eye within a triangle.
    pub fn has_silhouette(a: Corner, b: Corner, c: Corner) -> bool {
        return (a.facing > 0.0) != (b.facing > 0.0) || (b.facing > 0.0) != (c.facing > 0.0);
    }

    pub fn is_drawn(a: Vec3, b: Vec3, c: Vec3, is_one_sided: bool) -> bool {
        let area = dot(perp(xy(b - a)), xy(c - a));
        return (area < 0.0) || (area > 0.0 && !is_one_sided);
    }

    pub fn triangle_bounds(a: Vec3, b: Vec3, c: Vec3) -> Vec4 {
        let low = min(min(xy(a), xy(b)), xy(c));
        let high = max(max(xy(a), xy(b)), xy(c));
        return vec4f(low.x, low.y, high.x, high.y);
    }

    fn edge_slope(top: Vec3, bottom: Vec3) -> f32 {
        return (bottom.x - top.x) / max(bottom.y - top.y, 1e-12);
    }

    /// The corners are in order from the top.
    pub fn triangle_of(a: Corner, b: Corner, c: Corner) -> Triangle {
        let p = b.at - a.at;
        let q = c.at - a.at;
        let per_area = 1.0 / dot(perp(xy(p)), xy(q));
        let of_b = vec2f(q.y, -q.x) * per_area;
        let of_c = vec2f(-p.y, p.x) * per_area;
        let to_b = b.colour - a.colour;
        let to_c = c.colour - a.colour;
        return Triangle(
            a.colour,
            to_b * of_b.x + to_c * of_c.x,
            to_b * of_b.y + to_c * of_c.y,
            a.at,
            of_b * p.z + of_c * q.z,
            xy(b.at),
            vec3f(edge_slope(a.at, c.at), edge_slope(a.at, b.at), edge_slope(b.at, c.at)),
        );
    }

    /// Each edge is followed downwards, so two triangles that share it agree on every pixel.
    pub fn triangle_span(it: Triangle, y: f32) -> Vec2 {
        let is_upper = y < it.middle.y;
        let start = select(it.middle, xy(it.top), is_upper);
        let long = it.top.x + it.slopes.x * (y - it.top.y);
        let short = start.x + select(it.slopes.z, it.slopes.y, is_upper) * (y - start.y);
        return vec2f(min(long, short), max(long, short));
    }

    pub fn triangle_depth(it: Triangle, pixel: Vec2) -> f32 {
        return it.top.z + dot(it.depth_gradient, pixel - xy(it.top));
    }

    pub fn triangle_colour(it: Triangle, pixel: Vec2) -> Vec4 {
        let offset = pixel - xy(it.top);
        return it.colour + it.colour_across * offset.x + it.colour_down * offset.y;
    }
}
