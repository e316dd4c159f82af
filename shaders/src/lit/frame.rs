//! One picture: its primitives projected, shaded and sorted into tiles.

use std::ops::Range;

use glam::{DVec3, UVec2, Vec2, Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::camera::{Camera, is_before_eye, near_crossing};
use super::mesh::{Material, Mesh, Outline, Vertex};
use super::primitives::{Ball, Cone, Primitives, Tube, TubeKind};
use super::raster::{self, Arrow, Corner, Disc, Segment};
use super::shading::{finished, lit, slanted, straight};
use super::tile::{HEIGHT, Tile, WIDTH};
use crate::cpu::common::{depth_key, pack, pixels_between};

const MESH_GLOSS: f32 = 0.34;
/// A ball's colour has a meaning, and so fades less than a line's.
const BALL_CUE: f32 = 0.65;
/// In points, like the next.
const HALO_WIDTH: f32 = 2.0;
/// How far a stroke is brought forward, so that the surface that it lies in does not hide it.
const STROKE_BIAS: f32 = 2.5;
/// Among more segments than this, halos would leave nothing but crumbs, and take long.
const MAX_WITH_HALOS: usize = 60_000;
/// A line that passes close by the eye would otherwise be drawn very wide.
const MAX_LINE_MAGNIFICATION: f32 = 1.5;

#[derive(Clone, Copy)]
enum Shape {
    Triangle([u32; 3]),
    Segment(u32),
    Disc(u32),
    Arrow(u32),
}

/// Some rows of a picture, ready to be drawn.
pub struct Frame {
    /// Its scale counts samples, and so does all else here.
    camera: Camera,
    background: Vec4,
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
        let width = ((camera.size.x * camera.scale).round() as u32).max(1);
        let size = UVec2::new(width, rows.len() as u32) * samples;
        let tiles_across = (size.x as usize).div_ceil(WIDTH);
        let mut frame = Self {
            camera: Camera { scale: camera.scale * samples as f32, ..camera },
            background: straight(camera.background),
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
        let tubes = || parts.iter().flat_map(|part| &part.tubes);
        let lines = tubes().filter(|tube| tube.kind == TubeKind::FieldLine);
        let has_halos = lines.map(|tube| tube.points.len()).sum::<usize>() <= MAX_WITH_HALOS;
        tubes().for_each(|tube| frame.add_tube(tube, has_halos, paths));
        clear.into_iter().for_each(|mesh| frame.add_mesh(mesh));
        frame
    }

    /// Lists a shape under each tile that its box touches, and returns whether there was any.
    #[inline(always)]
    fn bin(&mut self, [min, max]: [Vec2; 2], shape: Shape) -> bool {
        let columns = pixels_between(min.x, max.x, Vec2::new(0.0, self.size.x as f32));
        let rows =
            pixels_between(min.y - self.top, max.y - self.top, Vec2::new(0.0, self.size.y as f32));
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

    fn add_mesh(&mut self, mesh: &Mesh) {
        let (camera, background, first) = (self.camera, self.background, self.corners.len() as u32);
        let shade = |vertex: &Vertex| shaded(&camera, background, mesh, vertex);
        self.corners.par_extend(mesh.vertices.par_iter().with_min_len(2048).map(shade));
        for triangle in &mesh.triangles {
            let indices = triangle.map(|k| k + first);
            let corners = indices.map(|k| self.corners[k as usize]);
            if corners.iter().any(|corner| corner.facing.is_nan()) {
                self.add_near_triangle(mesh, triangle.map(|k| &mesh.vertices[k as usize]));
                continue;
            }
            self.add_triangle(indices, mesh.is_one_sided);
            let [a, b, c] = corners.map(|corner| corner.facing > 0.0);
            if let Some(outline) = mesh.outline.filter(|_| a != b || b != c) {
                self.add_silhouette(corners, outline);
            }
        }
        let Some(Outline { colour, width }) = mesh.outline else { return };
        let line = self.next_line(false);
        for ends in &mesh.creases {
            let ends = ends.map(|at| (camera.in_view(at), straight(colour)));
            self.add_segment(ends, width * camera.scale / 2.0, TubeKind::Stroke, line);
        }
    }

    #[inline(always)]
    fn add_triangle(&mut self, indices: [u32; 3], is_one_sided: bool) {
        let [a, b, c] = indices.map(|k| self.corners[k as usize].at.xy());
        let area = (b - a).perp_dot(c - a);
        if area < 0.0 || (area > 0.0 && !is_one_sided) {
            self.bin([a.min(b).min(c), a.max(b).max(c)], Shape::Triangle(indices));
        }
    }

    /// Adds the part of a triangle that lies before the near plane.
    fn add_near_triangle(&mut self, mesh: &Mesh, vertices: [&Vertex; 3]) {
        let (camera, first) = (self.camera, self.corners.len() as u32);
        for [a, b] in [0, 1, 2].map(|k| [vertices[k], vertices[(k + 1) % 3]]) {
            let [from, to] = [a, b].map(|vertex| camera.in_view(vertex.at));
            if is_before_eye(from) {
                self.corners.push(shaded(&camera, self.background, mesh, a));
            }
            if is_before_eye(from) != is_before_eye(to) {
                let kept =
                    shaded(&camera, self.background, mesh, if is_before_eye(to) { b } else { a });
                let at = camera.project(from.lerp(to, near_crossing(from, to))).at;
                self.corners.push(Corner { at, ..kept });
            }
        }
        for last in first + 2..self.corners.len() as u32 {
            self.add_triangle([first, last - 1, last], mesh.is_one_sided);
        }
    }

    /// The line across a triangle on which its interpolated normal turns away from the eye.
    fn add_silhouette(&mut self, corners: [Corner; 3], Outline { colour, width }: Outline) {
        let sides = [0, 1, 2].map(|k| (corners[k], corners[(k + 1) % 3]));
        let crossed = sides.into_iter().filter(|(a, b)| (a.facing > 0.0) != (b.facing > 0.0));
        let mut ends = crossed.map(|(a, b)| a.at.lerp(b.at, a.facing / (a.facing - b.facing)));
        let Some((from, to)) = ends.next().zip(ends.next()) else { return };
        // The triangle is seen edge on, so its own nearest corner must not hide the line.
        let nearest = corners.iter().map(|it| it.at.z).fold(f32::MAX, f32::min);
        let depth = nearest - 4.0 * STROKE_BIAS * self.camera.scale;
        self.push_segment(Segment {
            colours: [straight(colour); 2],
            ends: [from, to].map(|end| end.with_z(depth)),
            radii: [width * self.camera.scale / 2.0; 2],
            fades: [self.camera.cue.fade(self.camera.depth(nearest)); 2],
            halo: 0.0,
            line: 2 * self.lines + 3,
            is_lit: false,
        });
    }

    fn next_line(&mut self, has_halo: bool) -> u32 {
        self.lines += 1;
        2 * self.lines + u32::from(!has_halo)
    }

    fn add_tube(&mut self, tube: &Tube, has_halos: bool, paths: bool) {
        let (camera, has_halo) = (self.camera, has_halos && tube.kind == TubeKind::FieldLine);
        let (line, is_shown) = (self.next_line(has_halo), paths || tube.kind == TubeKind::Solid);
        let mut points =
            tube.points.iter().map(|&(at, colour)| (camera.in_view(at), straight(colour)));
        let Some(mut from) = points.next().filter(|_| is_shown || has_halo) else { return };
        let first = self.segments.len();
        for to in points {
            self.add_segment([from, to], camera.pixels(tube.radius), tube.kind, line);
            from = to;
        }
        for segment in self.segments[first..].iter_mut().filter(|_| !is_shown) {
            (segment.halo, segment.radii) = (segment.halo + segment.radii[0] - 0.5, [0.0; 2]);
        }
    }

    /// Each end is a point in view, with its colour.
    fn add_segment(&mut self, mut ends: [(Vec4, Vec4); 2], radius: f32, kind: TubeKind, line: u32) {
        let [(from, _), (to, _)] = ends;
        match ends.map(|(at, _)| is_before_eye(at)) {
            [true, true] => {}
            [false, false] => return,
            [first, _] => ends[usize::from(first)].0 = from.lerp(to, near_crossing(from, to)),
        }
        let (projected, scale) = (ends.map(|(at, _)| self.camera.project(at)), self.camera.scale);
        let (bias, max_magnification) = match kind {
            TubeKind::FieldLine => (0.0, MAX_LINE_MAGNIFICATION),
            TubeKind::Stroke => (STROKE_BIAS * scale + radius, 1.0),
            TubeKind::Solid => (0.0, f32::MAX),
        };
        self.push_segment(Segment {
            colours: ends.map(|(_, colour)| colour),
            ends: projected.map(|it| it.at.with_z(it.at.z - bias)),
            radii: projected.map(|it| radius * it.magnification.min(max_magnification)),
            fades: projected.map(|it| it.fade),
            halo: if line.is_multiple_of(2) { HALO_WIDTH * scale } else { 0.0 },
            line,
            is_lit: kind != TubeKind::Stroke,
        });
    }

    fn push_segment(&mut self, segment: Segment) {
        let ([a, b], reach) = (segment.ends.map(|end| end.xy()), segment.reach());
        let shape = Shape::Segment(self.segments.len() as u32);
        if self.bin([a.min(b) - reach, a.max(b) + reach], shape) {
            self.segments.push(segment);
        }
    }

    fn add_ball(&mut self, ball: &Ball) {
        let in_view = self.camera.in_view(ball.centre);
        let seen = self.camera.project(in_view);
        let radius = self.camera.pixels(ball.radius) * seen.magnification;
        let bounds = [seen.at.xy() - (radius + 1.0), seen.at.xy() + (radius + 1.0)];
        if is_before_eye(in_view) && self.bin(bounds, Shape::Disc(self.discs.len() as u32)) {
            self.discs.push(Disc {
                colour: straight(ball.colour),
                sign: ball.sign.map(|sign| (sign.is_plus, straight(sign.colour))),
                centre: seen.at,
                radius,
                magnification: seen.magnification,
                fade: seen.fade * BALL_CUE,
            });
        }
    }

    fn add_cone(&mut self, cone: &Cone) {
        let ends = [cone.base, cone.tip].map(|at| self.camera.in_view(at));
        let [base, tip] = ends.map(|end| self.camera.project(end));
        let radius = self.camera.pixels(cone.radius) * base.magnification;
        let arrow = Arrow {
            colour: straight(cone.colour),
            base: base.at,
            tip: tip.at,
            radius,
            fade: base.fade,
        };
        let is_seen = ends.into_iter().all(is_before_eye) && base.magnification < 3.0;
        if is_seen && self.bin(arrow.bounds(), Shape::Arrow(self.arrows.len() as u32)) {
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
                Shape::Segment(k) => self.segments[k as usize].draw(tile, self.background),
                Shape::Disc(k) => {
                    self.discs[k as usize].draw(tile, self.background, self.camera.scale)
                }
                Shape::Arrow(k) => self.arrows[k as usize].draw(tile, self.background),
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
            let mut tile = Tile::new(self.camera.scale);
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
            let samples = [0, 1, WIDTH, WIDTH + 1].into_iter().map(|k| tile.colour(first + k));
            packed(samples.sum::<Vec4>() * 0.25)
        })
    }

    /// What hides dense lines at each pixel, as [`crate::layout::Uniforms::has_occluders`] describes.
    pub fn occluders(&self) -> Vec<u32> {
        let key = |z: f32| if z.is_finite() { depth_key(self.camera.depth(z)) } else { 0 };
        let draw = |frame: &Self, tile: &mut Tile, index: usize| {
            frame.draw_tile(tile, index);
            for shape in &frame.tiles[index] {
                if let Shape::Disc(k) = *shape {
                    frame.discs[k as usize].bring_forward(tile);
                }
            }
        };
        self.words(draw, |tile, sample| {
            let [opaque, clear, opacity] = tile.occluders(sample);
            key(opaque) << 16 | key(clear) & !31 | (opacity.clamp(0.0, 1.0) * 31.0 + 0.5) as u32
        })
    }

    /// For each point on the axis of a tube of some kind and radius, the premultiplied blend of the
    /// surfaces before it, or `None` if it is hidden.
    pub fn veils(&self, points: &[(DVec3, TubeKind, f64)]) -> Vec<Option<Vec4>> {
        let mut by_tile = vec![Vec::new(); self.tiles.len()];
        for (index, &(at, kind, radius)) in points.iter().enumerate() {
            let in_view = self.camera.in_view(at);
            let seen = self.camera.project(in_view).at;
            let at = seen.xy() - Vec2::Y * self.top;
            if is_before_eye(in_view)
                && at.min_element() >= 0.0
                && at.cmplt(self.size.as_vec2()).all()
            {
                let ([x, y], is_line) =
                    (at.to_array().map(|it| it as usize), kind == TubeKind::FieldLine);
                let bias = if is_line { 0.0 } else { STROKE_BIAS * self.camera.scale };
                let depth = seen.z - bias - self.camera.pixels(radius);
                let query = (index, y % HEIGHT * WIDTH + x % WIDTH, depth, is_line);
                by_tile[y / HEIGHT * self.tiles_across + x / WIDTH].push(query);
            }
        }
        let asked = by_tile.par_iter().enumerate().filter(|(_, queries)| !queries.is_empty());
        let answers = asked.map_init(
            || Tile::new(self.camera.scale),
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

/// Its facing is NaN if it is not before the eye.
#[inline(always)]
fn shaded(camera: &Camera, background: Vec4, mesh: &Mesh, vertex: &Vertex) -> Corner {
    let (in_view, colour) = (camera.in_view(vertex.at), straight(vertex.colour));
    if !is_before_eye(in_view) {
        return Corner { facing: f32::NAN, ..Corner::default() };
    }
    let (seen, normal) = (camera.project(in_view), camera.direction_in_view(vertex.normal));
    let facing = normal.dot(camera.towards_eye(in_view));
    // Mirrored in the plane of the screen, a normal changes smoothly across a silhouette.
    let normal = match facing < 0.0 && !mesh.is_one_sided {
        true if mesh.material == Material::Glass => normal.with_z(normal.z.abs()),
        true => -normal,
        false => normal,
    };
    // Half the cue is enough for a surface, whose colour has a meaning.
    let (colour, fade) = match mesh.material {
        Material::Unlit => (colour, 0.0),
        Material::Plain => (lit(colour, normal, MESH_GLOSS), seen.fade / 2.0),
        Material::Glass => {
            // Light passes through it, so its shaded side is less dark.
            let clear = colour.with_w(slanted(colour.w, facing));
            (lit(clear, normal, MESH_GLOSS).lerp(clear, 0.35), seen.fade / 2.0)
        }
    };
    Corner { colour: finished(colour, background, fade), at: seen.at, facing }
}
