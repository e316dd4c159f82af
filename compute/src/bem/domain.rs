//! The space round the surfaces: its frame and units, its materials, and its unbounded bodies.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use crate::sample::Sample;
use crate::scene::boundary::{Material, Materials};
use crate::scene::geometry::PlacedSolid;
use crate::scene::{BoundaryCondition, Charge, Extent, Frame, Model, Scene, Shape, Solid};

/// An unbounded plane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub point: DVec3,
    /// The unit vector out of the body that lies under it.
    pub normal: DVec3,
}

impl Plane {
    fn of(solid: &Solid, scene: &Scene) -> Self {
        let normal = scene.place(solid.scene_from_body().y_axis).normalize();
        Self { point: scene.place(solid.at), normal }
    }

    pub fn height(&self, at: DVec3) -> f64 {
        (at - self.point).dot(self.normal)
    }

    pub fn mirrored(&self, at: DVec3) -> DVec3 {
        at - self.normal * (2.0 * self.height(at))
    }
}

/// The solver's lengths are those of the scene's [`Frame`], its charges the scene's, and its
/// permittivities relative to the medium's. A unit charge then has a potential of 1/r.
pub(crate) struct Domain {
    pub scene: Arc<Scene>,
    pub frame: Frame,
    /// The ground plane and a dielectric half-space's surface, in scene coordinates.
    pub ground: Option<Plane>,
    pub half_space: Option<Plane>,
    /// The volts in one of the solver's units of potential, and the V/m in one of field.
    pub volts: f64,
    pub volts_per_metre: f64,
    /// Whether the scene is its own mirror image in the plane z = 0.
    pub is_mirrored: bool,
    pub conductors: Vec<(PlacedSolid, Extent)>,
    materials: Materials,
}

impl fmt::Debug for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Domain").field("frame", &self.frame).finish_non_exhaustive()
    }
}

impl Domain {
    pub fn new(scene: &Arc<Scene>, extent: Extent) -> Self {
        let (bodies, frame, metres) =
            (&scene.bodies, Frame::around(extent), scene.units.length.metres());
        let is_two_d = scene.model == Model::TwoD;
        let volts = scene.unit_field() * metres / if is_two_d { 1.0 } else { frame.scale };
        let placed =
            bodies.conductors.iter().map(|body| PlacedSolid::new(&body.solid, scene.model));
        Self {
            frame,
            ground: bodies.plane().map(|k| Plane::of(&bodies.conductors[k].solid, scene)),
            half_space: bodies.half_space().map(|k| Plane::of(&bodies.dielectrics[k].solid, scene)),
            volts,
            volts_per_metre: volts / (frame.scale * metres),
            is_mirrored: is_two_d || scene.is_mirrored(),
            conductors: placed.map(|solid| (solid.extent(), solid)).map(|(a, b)| (b, a)).collect(),
            materials: Materials::new(scene),
            scene: Arc::clone(scene),
        }
    }

    pub fn local(&self, at: DVec3) -> DVec3 {
        (self.scene.place(at) - self.frame.centre) / self.frame.scale
    }

    pub fn in_scene(&self, local: DVec3) -> DVec3 {
        self.frame.centre + local * self.frame.scale
    }

    /// The ground plane in local coordinates.
    pub fn local_ground(&self) -> Option<Plane> {
        self.ground.map(|plane| Plane { point: self.local(plane.point), ..plane })
    }

    pub fn is_two_d(&self) -> bool {
        self.scene.model == Model::TwoD
    }

    /// The jump in the normal field across a unit density of charge.
    pub fn solid_angle(&self) -> f64 {
        self.scene.model.solid_angle()
    }

    /// A sample in the solver's units, from one in SI.
    pub fn in_solver_units(&self, sample: Sample) -> Sample {
        Sample {
            field: sample.field / self.volts_per_metre,
            potential: sample.potential / self.volts,
        }
    }

    pub fn in_si(&self, sample: Sample) -> Sample {
        Sample {
            field: sample.field * self.volts_per_metre,
            potential: sample.potential * self.volts,
        }
    }

    /// The potential of the ground plane, or else zero.
    pub fn datum(&self) -> f64 {
        let plane = self.scene.bodies.plane().and_then(|index| self.fixed_potential(index));
        plane.unwrap_or(0.0)
    }

    pub fn fixed_potential(&self, conductor: usize) -> Option<f64> {
        match self.scene.bodies.conductors[conductor].boundary {
            BoundaryCondition::Fixed(volts) => Some(volts),
            BoundaryCondition::Floating(_) => None,
        }
    }

    /// Whether the net charge is zero and the potential at infinity free, as in `2d` once a
    /// conductor has a set potential and there is no ground plane.
    pub fn is_neutral(&self) -> bool {
        let is_fixed = |conductor| self.fixed_potential(conductor).is_some();
        self.is_two_d() && self.ground.is_none() && (0..self.conductors.len()).any(is_fixed)
    }

    /// The conductor that takes up all the flux that the others leave, if none reaches infinity.
    pub fn reference(&self) -> Option<usize> {
        self.scene.bodies.plane().or_else(|| self.is_neutral().then(|| self.conductors.len() - 1))
    }

    /// At a point in scene coordinates.
    pub fn material_at(&self, at: DVec3) -> Material {
        self.materials.at(self.scene.place(at))
    }

    /// That round a charged shape, whose ends may lie on a surface.
    pub fn material_of(&self, shape: &Shape) -> Material {
        let outline = shape.in_model(self.scene.model).outline();
        let side = outline[0].midpoint(outline[1 % outline.len()]);
        self.material_at(if shape.form.is_filled() { side.midpoint(shape.at) } else { side })
    }

    /// Metal counts as the medium, since no field is in it to weigh.
    pub fn permittivity(&self, material: Material) -> f64 {
        let bodies = &self.scene.bodies;
        match material {
            Material::Dielectric(k) => bodies.dielectrics[k as usize].permittivity / bodies.medium,
            Material::Medium | Material::Metal(_) => 1.0,
        }
    }

    /// The charges, shapes and background, each charge with the bound charge that gathers on it in a
    /// dielectric.
    pub fn screened_sources(&self) -> Scene {
        let scene = &*self.scene;
        let screened = |q: f64, at| q / self.permittivity(self.material_at(at));
        let charges = if scene.bodies.dielectrics.is_empty() {
            Arc::clone(&scene.charges)
        } else {
            let each = scene.charges.par_iter().with_min_len(1 << 12);
            Arc::new(each.map(|it| Charge { q: screened(it.q, it.at), ..*it }).collect())
        };
        let of_shape =
            |it: &Shape| Shape { q: it.q / self.permittivity(self.material_of(it)), ..*it };
        Scene { charges, shapes: scene.shapes.iter().map(of_shape).collect(), ..scene.clone() }
    }

    /// What a half-space adds to the background field under its surface, in V/m. That is the field of
    /// a uniform bound charge, which no finite panels could carry.
    pub fn field_of_half_space(&self) -> DVec3 {
        let (Some(plane), Some(index)) = (self.half_space, self.scene.bodies.half_space()) else {
            return DVec3::ZERO;
        };
        let permittivity = self.permittivity(Material::Dielectric(index as u32));
        self.scene.background_field.project_onto_normalized(plane.normal)
            * (permittivity.recip() - 1.0)
    }

    /// The field that acts on the surfaces, at a point in scene coordinates: that of the sources, of
    /// their images in a ground plane, on which its potential is then zero, and of a half-space's
    /// uniform charge. `image` is the sources' field at the point's mirror image.
    pub fn incident(
        &self,
        at: DVec3,
        own: Sample,
        image: impl FnOnce(DVec3) -> Option<Sample>,
    ) -> Option<Sample> {
        let metres = self.scene.units.length.metres();
        let of_half_space = |at: DVec3| match self.half_space.filter(|plane| plane.height(at) < 0.0)
        {
            None => Sample::default(),
            Some(plane) => {
                let field = self.field_of_half_space();
                Sample { field, potential: field.dot(plane.point - at) * metres }
            }
        };
        let own = own + of_half_space(at);
        let Some(ground) = self.ground else { return Some(own) };
        let (image, background) =
            (image(ground.mirrored(at))?, self.scene.place(self.scene.background_field));
        // The background has no image, so the one that this gave it is taken off.
        Some(Sample {
            field: own.field - image.field.reflect(ground.normal) - background,
            potential: own.potential - image.potential - of_half_space(ground.point).potential
                + background.dot(ground.normal) * ground.height(at) * metres,
        })
    }
}

/// The field of a scene's [screened sources](Domain::screened_sources), in scene coordinates and SI.
pub(crate) trait Sources: fmt::Debug + Send + Sync {
    fn scene(&self) -> &Scene;
    /// It is not finite on a charge.
    fn sample(&self, at: DVec3) -> Sample;
    /// Infinite if there is no point charge.
    fn distance_to_charge(&self, at: DVec3) -> f64;
}
