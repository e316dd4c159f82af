//! One picture on the CPU: its primitives projected, shaded and sorted into tiles.

use std::ops::Range;

use glam::{DVec3, UVec2, Vec2, Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::camera::{Camera, Lens, is_before_eye, project, project_clipped};
use super::mesh::{Mesh, Outline, Vertex, straight};
use super::primitives::{Ball, Cone, Primitives, Tube, TubeKind};
use super::raster;
use super::sample::{has_halo, line_id};
use super::shapes::arrow::{Arrow, arrow_bounds, arrow_of, is_arrow_seen};
use super::shapes::disc::{Disc, disc_bounds, disc_of};
use super::shapes::segment::{Pen, STROKE_BIAS, Segment, segment_bounds, segment_of, silhouette};
use super::shapes::triangle::{self, BEHIND, Corner, corner_of, triangle_bounds};
use super::tile::{HEIGHT, Tile, WIDTH};
use crate::cpu::common::{pack, pixels_between};

#[derive(Clone, Copy)]
enum Shape {
    Triangle([u32; 3]),
    Segment(u32),
    Disc(u32),
    Arrow(u32),
}

/// Some rows of a picture, ready to be drawn.
pub struct Frame {
    camera: Camera,
    /// Its lengths count samples, and so do all others here.
    lens: Lens,
    /// Samples along a pixel's side.
    samples: usize,
    /// The first row, and the size from there.
    top: f32,
    size: UVec2,
    tiles_across: usize,
    tiles: Vec<Vec<Shape>>,
    corners: Vec<Corner>,
    segments: Vec<Segment>,
    discs: Vec<Disc>,
    arrows: Vec<Arrow>,
    lines: u32,
}

impl Frame {
    /// Each pixel takes `samples` by `samples`, which is 1 or 2. Without `paths`, cones and the tubes
    /// that a vector file holds as paths are left out, though they still have their halos.
    pub fn new(
        parts: &[&Primitives],
        camera: Camera,
        rows: Range<u32>,
        samples: u32,
        paths: bool,
    ) -> Self {
        let size = UVec2::new(camera.pixels().x, rows.len() as u32) * samples;
        let tiles_across = (size.x as usize).div_ceil(WIDTH);
        let mut frame = Self {
            camera,
            lens: camera.lens(samples),
            samples: samples as usize,
            top: (rows.start * samples) as f32,
            size,
            tiles_across,
            tiles: vec![Vec::new(); tiles_across * (size.y as usize).div_ceil(HEIGHT)],
            corners: Vec::new(),
            segments: Vec::new(),
            discs: Vec::new(),
            arrows: Vec::new(),
            lines: 0,
        };
        // What is opaque goes first, so that it spares the work on what it hides.
        let meshes = parts.iter().flat_map(|part| &part.meshes);
        let (opaque, clear): (Vec<_>, Vec<_>) =
            meshes.partition(|mesh| mesh.vertices.first().is_some_and(|it| it.colour[3] == 255));
        opaque.into_iter().for_each(|mesh| frame.add_mesh(mesh));
        parts.iter().flat_map(|part| &part.balls).for_each(|ball| frame.add_ball(ball));
        let cones = parts.iter().flat_map(|part| &part.cones).filter(|_| paths);
        cones.for_each(|cone| frame.add_cone(cone));
        let (tubes, has_halos) =
            (parts.iter().flat_map(|part| &part.tubes), Primitives::have_halos(parts));
        tubes.for_each(|tube| frame.add_tube(tube, has_halos, paths));
        clear.into_iter().for_each(|mesh| frame.add_mesh(mesh));
        frame
    }

    /// Lists a shape under each tile that its box touches, and returns whether there was any.
    #[inline(always)]
    fn bin(&mut self, bounds: Vec4, shape: Shape) -> bool {
        let columns = pixels_between(bounds.x, bounds.z, Vec2::new(0.0, self.size.x as f32));
        let rows = pixels_between(
            bounds.y - self.top,
            bounds.w - self.top,
            Vec2::new(0.0, self.size.y as f32),
        );
        if columns.is_empty() || rows.is_empty() {
            return false;
        }
        for row in rows.start / HEIGHT..(rows.end - 1) / HEIGHT + 1 {
            for column in columns.start / WIDTH..(columns.end - 1) / WIDTH + 1 {
                self.tiles[row * self.tiles_across + column].push(shape);
            }
        }
        true
    }

    /// A scene length in samples, at the target's depth.
    fn length(&self, length: f64) -> f32 {
        (length / self.camera.half_span) as f32 * self.lens.half_span
    }

    fn add_mesh(&mut self, mesh: &Mesh) {
        let (camera, lens, first) = (self.camera, self.lens, self.corners.len() as u32);
        let corner = |vertex: &Vertex| {
            let (at, normal) = (camera.in_view(vertex.at), camera.direction_in_view(vertex.normal));
            let (colour, material) = (straight(vertex.colour), mesh.material as u32);
            corner_of(lens, at, normal, colour, material, mesh.is_one_sided)
        };
        self.corners.par_extend(mesh.vertices.par_iter().with_min_len(2048).map(corner));
        let line = self.next_line(false);
        let outline = mesh.outline.map(|Outline { colour, width }| {
            (straight(colour), Pen(width * lens.scale / 2.0, TubeKind::Stroke as u32, line))
        });
        for own in &mesh.triangles {
            let indices = own.map(|k| k + first);
            let [a, b, c] = indices.map(|k| self.corners[k as usize]);
            if [a, b, c].iter().any(|corner| corner.facing == BEHIND) {
                let in_view = own.map(|k| camera.in_view(mesh.vertices[k as usize].at));
                self.add_near_triangle([a, b, c], in_view, mesh.is_one_sided);
                continue;
            }
            self.add_triangle(indices, mesh.is_one_sided);
            if let Some((colour, pen)) = outline.filter(|_| triangle::has_silhouette(a, b, c)) {
                self.push_segment(silhouette(lens, a, b, c, colour, pen));
            }
        }
        let Some((colour, pen)) = outline else { return };
        for ends in &mesh.creases {
            self.add_segment(ends.map(|at| (camera.in_view(at), colour)), pen);
        }
    }

    #[inline(always)]
    fn add_triangle(&mut self, indices: [u32; 3], is_one_sided: bool) {
        let [a, b, c] = indices.map(|k| self.corners[k as usize].at);
        if triangle::is_drawn(a, b, c, is_one_sided) {
            self.bin(triangle_bounds(a, b, c), Shape::Triangle(indices));
        }
    }

    /// Adds the part of a triangle that lies before the near plane.
    fn add_near_triangle(&mut self, corners: [Corner; 3], in_view: [Vec4; 3], is_one_sided: bool) {
        let first = self.corners.len() as u32;
        // Like the shaders, this starts from the corner that is alone on its side.
        let sides = in_view.map(is_before_eye);
        let alone = (0..3).find(|k| sides[(k + 1) % 3] == sides[(k + 2) % 3]).unwrap_or(0);
        for [from, to] in (alone..alone + 3).map(|k| [k % 3, (k + 1) % 3]) {
            let is_kept = sides[from];
            self.corners.extend(is_kept.then_some(corners[from]));
            if is_kept != sides[to] {
                let (kept, cut) = if is_kept { (from, to) } else { (to, from) };
                let at = project_clipped(self.lens, in_view[cut], in_view[kept]).at;
                self.corners.push(Corner { at, ..corners[kept] });
            }
        }
        for last in first + 2..self.corners.len() as u32 {
            self.add_triangle([first, last - 1, last], is_one_sided);
        }
    }

    fn next_line(&mut self, has_halo: bool) -> u32 {
        self.lines += 1;
        line_id(self.lines, has_halo)
    }

    fn add_tube(&mut self, tube: &Tube, has_halos: bool, paths: bool) {
        let line = self.next_line(has_halos && tube.kind == TubeKind::FieldLine);
        let (camera, is_shown) = (self.camera, paths || tube.kind == TubeKind::Solid);
        let mut points =
            tube.points.iter().map(|&(at, colour)| (camera.in_view(at), straight(colour)));
        let Some(mut from) = points.next().filter(|_| is_shown || has_halo(line)) else { return };
        let (first, pen) =
            (self.segments.len(), Pen(self.length(tube.radius), tube.kind as u32, line));
        for to in points {
            self.add_segment([from, to], pen);
            from = to;
        }
        for segment in self.segments[first..].iter_mut().filter(|_| !is_shown) {
            (segment.halo, segment.radii) = (segment.halo + segment.radii.x - 0.5, Vec2::ZERO);
        }
    }

    /// Each end is a point in view, with its colour.
    fn add_segment(&mut self, [(from, first), (to, last)]: [(Vec4, Vec4); 2], pen: Pen) {
        if is_before_eye(from) || is_before_eye(to) {
            self.push_segment(segment_of(self.lens, from, to, first, last, pen));
        }
    }

    fn push_segment(&mut self, segment: Segment) {
        if self.bin(segment_bounds(segment), Shape::Segment(self.segments.len() as u32)) {
            self.segments.push(segment);
        }
    }

    fn add_ball(&mut self, ball: &Ball) {
        let (centre, (sign, ink)) = (self.camera.in_view(ball.centre), ball.mark());
        let (radius, colour) = (self.length(ball.radius), straight(ball.colour));
        let disc = disc_of(self.lens, centre, radius, colour, sign, straight(ink));
        let shape = Shape::Disc(self.discs.len() as u32);
        if is_before_eye(centre) && self.bin(disc_bounds(disc), shape) {
            self.discs.push(disc);
        }
    }

    fn add_cone(&mut self, cone: &Cone) {
        let [base, tip] = [cone.base, cone.tip].map(|at| self.camera.in_view(at));
        let arrow = arrow_of(self.lens, base, tip, self.length(cone.radius), straight(cone.colour));
        let shape = Shape::Arrow(self.arrows.len() as u32);
        if is_arrow_seen(base, tip) && self.bin(arrow_bounds(arrow), shape) {
            self.arrows.push(arrow);
        }
    }

    fn draw_tile(&self, tile: &mut Tile, index: usize) {
        let (column, row) = (index % self.tiles_across, index / self.tiles_across);
        tile.clear(Vec2::new((column * WIDTH) as f32, (row * HEIGHT) as f32 + self.top));
        for shape in &self.tiles[index] {
            match *shape {
                Shape::Triangle([a, b, c]) => {
                    let corner = |k: u32| &self.corners[k as usize];
                    raster::triangle(tile, [corner(a), corner(b), corner(c)]);
                }
                Shape::Segment(k) => raster::segment(tile, self.segments[k as usize]),
                Shape::Disc(k) => raster::disc(tile, self.discs[k as usize]),
                Shape::Arrow(k) => raster::arrow(tile, self.arrows[k as usize]),
            }
        }
    }

    /// A word for each pixel, from its first sample in the tile that `draw` fills. An empty tile's
    /// are zero.
    #[inline(always)]
    fn words(
        &self,
        draw: impl Fn(&Self, &mut Tile, usize) + Sync,
        word: impl Fn(&mut Tile, usize) -> u32 + Sync,
    ) -> Vec<u32> {
        let (samples, width) = (self.samples, self.size.x as usize / self.samples);
        let mut words = vec![0; width * (self.size.y as usize / samples)];
        let bands = words.par_chunks_mut(width * HEIGHT / samples).with_max_len(1).enumerate();
        bands.for_each(|(band, words)| {
            let mut tile = Tile::new(self.lens);
            for column in 0..self.tiles_across {
                let index = band * self.tiles_across + column;
                if self.tiles[index].is_empty() {
                    continue;
                }
                draw(self, &mut tile, index);
                for (y, row) in words.chunks_mut(width).enumerate() {
                    let pixels = row[column * WIDTH / samples..].iter_mut().take(WIDTH / samples);
                    for (x, pixel) in pixels.enumerate() {
                        *pixel = word(&mut tile, (y * WIDTH + x) * samples);
                    }
                }
            }
        });
        words
    }

    /// The corners of a box of pixels outside which nothing is drawn, unless nothing is at all.
    pub fn bounds(&self) -> Option<[UVec2; 2]> {
        let side = UVec2::new(WIDTH as u32, HEIGHT as u32);
        let used = (0..self.tiles.len()).filter(|&k| !self.tiles[k].is_empty());
        let places =
            used.map(|k| [k % self.tiles_across, k / self.tiles_across].map(|it| it as u32));
        let corners =
            places.map(UVec2::from).map(|it| [it * side, ((it + 1) * side).min(self.size)]);
        let bounds = corners.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])?;
        Some(bounds.map(|corner| corner / self.samples as u32))
    }

    /// Premultiplied sRGB on a transparent background, in rows from the top.
    pub fn pixels(&self) -> Vec<u32> {
        let packed =
            |colour: Vec4| pack(colour.min(Vec4::splat(colour.w.min(1.0))).max(Vec4::ZERO));
        if self.samples == 1 {
            return self.words(Self::draw_tile, |tile, sample| packed(tile.colour(sample)));
        }
        self.words(Self::draw_tile, |tile, first| {
            let mut sum = Vec4::ZERO;
            for sample in [0, 1, WIDTH, WIDTH + 1] {
                sum += tile.colour(first + sample);
            }
            packed(sum * 0.25)
        })
    }

    /// What hides dense lines at each pixel, as [`crate::layout::Uniforms::has_occluders`] describes.
    pub fn occluders(&self) -> Vec<u32> {
        let draw = |frame: &Self, tile: &mut Tile, index: usize| {
            frame.draw_tile(tile, index);
            for shape in &frame.tiles[index] {
                if let Shape::Disc(k) = *shape {
                    raster::bring_forward(tile, frame.discs[k as usize]);
                }
            }
        };
        self.words(draw, Tile::occluder)
    }

    /// For each point on the axis of a tube of some kind and radius, the premultiplied blend of the
    /// surfaces before it, or `None` if it is hidden.
    pub fn veils(&self, points: &[(DVec3, TubeKind, f64)]) -> Vec<Option<Vec4>> {
        let mut by_tile = vec![Vec::new(); self.tiles.len()];
        for (index, &(at, kind, radius)) in points.iter().enumerate() {
            let in_view = self.camera.in_view(at);
            let seen = project(self.lens, in_view).at;
            let at = seen.xy() - Vec2::Y * self.top;
            if is_before_eye(in_view)
                && at.min_element() >= 0.0
                && at.cmplt(self.size.as_vec2()).all()
            {
                let ([x, y], is_line) =
                    (at.to_array().map(|it| it as usize), kind == TubeKind::FieldLine);
                let bias = if is_line { 0.0 } else { STROKE_BIAS * self.lens.scale };
                let depth = seen.z - bias - self.length(radius);
                let query = (index, y % HEIGHT * WIDTH + x % WIDTH, depth, is_line);
                by_tile[y / HEIGHT * self.tiles_across + x / WIDTH].push(query);
            }
        }
        let asked = by_tile.par_iter().enumerate().filter(|(_, queries)| !queries.is_empty());
        let answers = asked.map_init(
            || Tile::new(self.lens),
            |tile, (index, queries)| {
                self.draw_tile(tile, index);
                let answer = |&(k, pixel, depth, is_line)| (k, tile.veil(pixel, depth, is_line));
                queries.iter().map(answer).collect::<Vec<(usize, _)>>()
            },
        );
        let mut veils = vec![None; points.len()];
        answers.collect::<Vec<_>>().into_iter().flatten().for_each(|(k, veil)| veils[k] = veil);
        veils
    }
}
