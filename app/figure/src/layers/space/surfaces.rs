//! Equipotential surfaces.

use std::sync::Arc;

use compute::analysis::{self, Isosurface, IsosurfaceFinder};
use compute::field::{Accuracy, Field};
use compute::scene::geometry::PlacedSolid;
use compute::scene::{Ball, Model};
use compute::solvent::{GridField, MolecularSurface};
use document::Document;
use document::notation::{self, SharedPrefix};
use document::view::SurfaceColour;
use glam::{DVec3, Vec2};
use rayon::prelude::*;
use shaders::lit::{Material, Mesh, Outline, Vertex};

use crate::canvas::{Colour, DisplayList, Item, Layer, RampUse, Ramps};
use crate::layers::annotations::colour_scale::ColourScale;
use crate::layers::context::{DrawContext, has_molecular_surface, has_sticks, thermal_voltage};
use crate::layers::keys::Keys;
use crate::layers::region::{Cutaway, reach, surface_reach};

/// The opacity of the outermost surface, seen square on, and of the innermost.
const OPACITIES: [f32; 2] = [0.11, 0.24];
/// More nested surfaces than this are each fainter, so that what they hold can still be seen.
const CLEAR_LAYERS: f32 = 2.2;
/// The surfaces of so few charges are quick enough to be fine on screen too.
const MAX_ALWAYS_FINE: usize = 4;
/// At most so many probes have their surfaces drawn, and so many levels are listed.
const MAX_THROUGH_PROBES: usize = 4;
const MAX_LISTED: usize = 12;
/// A probe's level adds no surface if it is this near to another, as a fraction of the largest.
const SAME_LEVEL: f64 = 1e-5;

#[derive(Default)]
pub struct Surfaces {
    pub meshes: Vec<Arc<Mesh>>,
    /// Each level that is seen, with its colour.
    levels: Vec<(f64, Colour)>,
    pub strength: Option<ColourScale>,
}

impl Surfaces {
    /// For a file they are `is_exact`: twice as fine, with their borders on their levels too.
    pub fn new(ctx: &DrawContext, document: &Document, field: &Field, is_exact: bool) -> Self {
        if !ctx.layers.equipotential_surfaces || ctx.scene.model != Model::ThreeD {
            return Self::default();
        }
        let ball = surface_reach(ctx);
        let is_simple = ctx.scene.charges.len() <= MAX_ALWAYS_FINE && !field.is_extended();
        let finder = IsosurfaceFinder::new(field, 5 + u32::from(is_exact || is_simple));
        let finder =
            &if solid_molecule(ctx, field).is_some() { finder.outside_molecule() } else { finder };
        let own = levels(ctx, field, ball);
        let probed = document.probes.iter().take(MAX_THROUGH_PROBES);
        let probed = probed.filter_map(|&at| field.sampler(Accuracy::Interpolated).at(at));
        let mut all = own.clone();
        for sample in probed.filter(|sample| sample.field != DVec3::ZERO) {
            let range = all.iter().map(|it| it.abs()).fold(0.0, f64::max);
            let is_known = all.iter().any(|it| (it - sample.potential).abs() <= SAME_LEVEL * range);
            all.extend((!is_known).then_some(sample.potential));
        }
        let surfaces = finder.surfaces(reach(ctx), &all);
        let strengths =
            surfaces.iter().flat_map(|it| it.fields.iter().step_by(7)).map(|it| it.length());
        let strength = (ctx.layers.surface_colour == SurfaceColour::Strength)
            .then(|| {
                ColourScale::of_strength(&Ramps::of(ctx.style.theme).strength_lines, strengths)
            })
            .flatten()
            .map(|scale| scale.chosen(&ctx.layers.colours, ctx.style.theme, RampUse::Lines));
        let painter = Painter { ctx, field, finder, ball, levels: &own, strength, is_exact };
        let made = surfaces.par_iter().map(|surface| (surface.potential, painter.mesh(surface)));
        let mut made: Vec<_> = made.filter(|(_, mesh)| !mesh.triangles.is_empty()).collect();
        made.sort_by(|a, b| b.0.total_cmp(&a.0));
        let levels = made.iter().map(|(level, _)| (*level, painter.colour(*level))).collect();
        Self {
            meshes: made.into_iter().map(|(_, mesh)| Arc::new(mesh)).collect(),
            levels,
            strength,
        }
    }

    pub fn draw_key(&self, list: &mut DisplayList, ctx: &DrawContext, keys: &mut Keys) {
        let volts = SharedPrefix::of(self.levels.iter().map(|(level, _)| *level), "V");
        let name = |level: f64| match thermal_voltage(ctx.scene) {
            Some(unit) => format!("{} kT/e", notation::signed(level / unit, 3)),
            None => volts.text(level),
        };
        let ([(high, _), ..], [.., (low, _)]) = (&self.levels[..], &self.levels[..]) else {
            return;
        };
        if self.strength.is_some() || self.levels.len() > MAX_LISTED {
            let words = match self.levels.len() {
                1 => format!("Equipotential at {}", name(*low)),
                count => format!("{count} equipotentials, from {} to {}", name(*low), name(*high)),
            };
            keys.add(list, 0.0, &words);
            return;
        }
        keys.add(list, 0.0, "Equipotentials");
        for &(level, colour) in &self.levels {
            let (at, radius) = (keys.add(list, 11.0, &name(level)), 5.0 * ctx.style.emphasis());
            let fill = colour.mul_alpha(if ctx.layers.solid_surfaces { 1.0 } else { 0.55 });
            list.push(
                Layer::Legend,
                Item::disc(at + Vec2::X * 5.5, radius, fill, ctx.pen(colour, 1.0)),
            );
        }
    }
}

/// The molecule at which surfaces end. The small ones round its atoms would show only as scribbles on a cut.
fn solid_molecule<'a>(ctx: &DrawContext, field: &'a Field) -> Option<&'a Arc<MolecularSurface>> {
    let is_solid = has_molecular_surface(ctx.scene, ctx.layers) && !has_sticks(ctx.scene);
    field.grid_field().and_then(GridField::surface).filter(|_| is_solid)
}

fn levels(ctx: &DrawContext, field: &Field, ball: Ball) -> Vec<f64> {
    match thermal_voltage(ctx.scene) {
        _ if !ctx.layers.levels.is_empty() => ctx.layers.levels.to_vec(),
        Some(unit) => vec![-unit, unit],
        None => analysis::surface_levels(field, ball),
    }
}

struct Painter<'a> {
    ctx: &'a DrawContext<'a>,
    field: &'a Field,
    finder: &'a IsosurfaceFinder<'a>,
    ball: Ball,
    /// Any other level is a probe's.
    levels: &'a [f64],
    strength: Option<ColourScale>,
    is_exact: bool,
}

impl Painter<'_> {
    /// From 0 for the level nearest to zero, to 1 for the furthest.
    fn rank(&self, level: f64) -> f32 {
        let sizes = self.levels.iter().map(|it| it.abs()).filter(|it| *it > 0.0);
        let (least, greatest) = sizes.fold((f64::MAX, 0.0), |(a, b), it| (a.min(it), it.max(b)));
        if greatest > least {
            ((level.abs() - least) / (greatest - least)).clamp(0.0, 1.0) as f32
        } else {
            0.6
        }
    }

    fn colour(&self, level: f64) -> Colour {
        let (ctx, palette) = (self.ctx, self.ctx.palette());
        match level {
            _ if ctx.is_print() => Colour::hex(if level > 0.0 { 0xb0b0b0 } else { 0x606060 }),
            _ if !self.levels.contains(&level) => palette.accent,
            0.0 => palette.neutral,
            _ => {
                let is_red = ctx.sign_colour(level) == palette.positive;
                let outer = Colour::hex(if is_red { 0xffa45e } else { 0x4fb8ee });
                outer.mix(ctx.sign_colour(level), self.rank(level))
            }
        }
    }

    fn mesh(&self, surface: &Isosurface) -> Mesh {
        let (ctx, level, own) = (self.ctx, surface.potential, self.colour(surface.potential));
        let opacity = match ctx.layers.solid_surfaces {
            true => 1.0,
            false if self.levels.len() <= 2 => OPACITIES[1],
            false => {
                let nested = self.levels.iter().filter(|other| **other * level > 0.0).count();
                let own = OPACITIES[0] + (OPACITIES[1] - OPACITIES[0]) * self.rank(level);
                own * (CLEAR_LAYERS / nested as f32).min(1.0)
            }
        };
        let vertices = surface.vertices.iter().zip(&surface.fields).map(|(&at, field)| {
            let colour = self.strength.map_or(own, |scale| scale.colour(field.length()));
            let normal = field.as_dvec3().normalize_or(DVec3::Y).as_vec3();
            Vertex { at, normal, colour: colour.mul_alpha(opacity).0 }
        });
        let edge = if self.strength.is_some() { ctx.palette().muted } else { own };
        let edge = edge.mix(ctx.palette().foreground, 0.12).mul_alpha(0.6);
        let mut mesh = Mesh {
            name: format!("equipotential {} V", notation::short(level, 6).replace('−', "-")),
            vertices: vertices.collect(),
            triangles: surface.triangles.clone(),
            outline: Some(Outline { colour: edge.0, width: 0.9 * ctx.style.emphasis() }),
            material: if ctx.layers.solid_surfaces { Material::Plain } else { Material::Glass },
            ..Mesh::default()
        };
        // Closed surfaces look better whole, and so may go a little further out.
        let (Ball { centre, radius }, cutaway) = (reach(ctx), Cutaway::new(ctx));
        if !cutaway.faces.is_empty()
            || surface.vertices.iter().any(|at| at.distance(centre) > radius)
        {
            mesh = mesh.clipped(&|at| at.distance(centre) - self.ball.radius, true);
        }
        // A conductor at this potential is its own equipotential, and needs no second skin.
        let readings = self.field.response().map(|it| it.conductors()).unwrap_or_default();
        let range = self.levels.iter().map(|it| it.abs()).fold(level.abs(), f64::max);
        for (body, reading) in self.field.scene().bodies.conductors.iter().zip(readings) {
            if (reading.potential.value - level).abs() <= 2e-3 * range {
                let (metal, gap) = (PlacedSolid::new(&body.solid, Model::ThreeD), ctx.length(3.0));
                mesh = mesh.clipped(&|at| gap - metal.nearest(at).distance, false);
            }
        }
        if let Some(molecule) = solid_molecule(ctx, self.field) {
            mesh = mesh.clipped(&|at| molecule.depth(at).0, false);
        }
        let mut mesh = cutaway.of_mesh(mesh);
        if self.is_exact {
            self.settle_borders(&mut mesh, surface);
        }
        mesh
    }

    /// Clipping makes vertices on straight edges, which lie a little off the surface.
    fn settle_borders(&self, mesh: &mut Mesh, surface: &Isosurface) {
        let bits = |at: DVec3| at.to_array().map(f64::to_bits);
        let mut known: Vec<_> = surface.vertices.iter().map(|at| bits(*at)).collect();
        known.sort_unstable();
        let is_new = |vertex: &&mut Vertex| known.binary_search(&bits(vertex.at)).is_err();
        let new: Vec<&mut Vertex> = mesh.vertices.iter_mut().filter(is_new).collect();
        let mut points: Vec<DVec3> = new.iter().map(|vertex| vertex.at).collect();
        self.finder.onto_level(&mut points, surface.potential, self.ctx.length(3.0));
        new.into_iter().zip(points).for_each(|(vertex, at)| vertex.at = at);
    }
}
