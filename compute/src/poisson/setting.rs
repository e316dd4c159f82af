//! A scene's bodies in the frame of the grid, and the regions into which they part space.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::sample::Sample;
use crate::scene::geometry::{PlacedSolid, Pose};
use crate::scene::{BodyId, Extent, Geometry, BoundaryCondition, Model, Scene, Solid};

/// What fills a place: a conductor, the far edge of the grid, or a region.
///
/// A region has one permittivity and lies in one cavity. Region 0 reaches to infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Matter(u16);

impl Matter {
    const METAL: u16 = 1 << 15;
    pub const OPEN: Self = Self(0);
    pub const FAR_EDGE: Self = Self(u16::MAX);

    pub fn metal(conductor: usize) -> Self {
        Self(Self::METAL | conductor as u16)
    }

    pub fn region(self) -> Option<usize> {
        (self.0 < Self::METAL).then_some(usize::from(self.0))
    }

    pub fn conductor(self) -> Option<usize> {
        (self.0 >= Self::METAL && self != Self::FAR_EDGE).then(|| usize::from(self.0 - Self::METAL))
    }
}

/// What bounds the potential far from the bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Surroundings {
    /// The response dies away, or in `2d` grows as the logarithm of its net charge.
    Open,
    /// `2d` with a conductor at a set potential: no net charge, and a free potential at infinity.
    Neutral,
    /// A ground plane at y = 0, as its place among the conductors.
    Plane(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    /// The bodies lie within one unit of the origin, square to the axes where they can be.
    pub pose: Pose,
    pub is_flat: bool,
    pub surroundings: Surroundings,
    /// The potential that counts as zero while solving.
    pub datum: f64,
    pub conductors: Vec<PlacedSolid>,
    /// Largest first, each with its permittivity relative to the medium.
    pub dielectrics: Vec<(PlacedSolid, f64)>,
    pub space_charges: Vec<PlacedSolid>,
    /// Each cloud's charge in a unit of volume.
    pub cloud_densities: Vec<f64>,
    /// Largest first.
    pub cavities: Vec<PlacedSolid>,
    /// One side of each thin conductor.
    pub sides: Vec<PlacedSolid>,
    /// The box round the bodies other than the plane.
    pub extent: Extent,
    /// The flux of one of the scene's units of charge, in volts times local lengths.
    pub flux_per_charge: f64,
    /// Metres in one of the scene's lengths.
    pub metres: f64,
    /// Whether the scene is its own mirror image in the plane z = 0.
    pub is_mirrored: bool,
    background: DVec3,
    has_sources: Vec<bool>,
}

impl Setting {
    pub fn new(scene: &Scene) -> Self {
        let (bodies, pose, is_flat) = (&scene.bodies, pose_for(scene), scene.model == Model::TwoD);
        let hull = |solid: &Solid| PlacedSolid::in_pose(solid, scene.model, &pose);
        let conductors: Vec<_> = bodies.conductors.iter().map(|body| hull(&body.solid)).collect();
        let dielectric = |body: &crate::scene::Dielectric| {
            (hull(&body.solid), body.permittivity / bodies.medium)
        };
        let mut dielectrics: Vec<_> = bodies.dielectrics.iter().map(dielectric).collect();
        // Metal hides where a cavity's boundary is, and mid-wall keeps each side's field whole.
        let mut cavities: Vec<_> = (conductors.iter().filter_map(|hull| hull.cavity(0.5)))
            .chain(dielectrics.iter().filter_map(|(hull, _)| hull.cavity(0.0)))
            .collect();
        dielectrics.sort_by(|a, b| b.0.extent().radius().total_cmp(&a.0.extent().radius()));
        cavities.sort_by(|a, b| b.extent().radius().total_cmp(&a.extent().radius()));
        let (surroundings, datum) = surroundings_of(scene);
        let mut extent = finite_extent(scene, &pose);
        if bodies.plane().is_some() {
            extent.min.y = extent.min.y.max(0.0);
        }
        let per_length = scene.unit_field() * scene.units.length.metres();
        let mut setting = Self {
            pose,
            is_flat,
            surroundings,
            datum,
            sides: conductors.iter().filter_map(PlacedSolid::one_side).collect(),
            space_charges: bodies.space_charges.iter().map(|body| hull(&body.solid)).collect(),
            cloud_densities: (bodies.space_charges.iter())
                .map(|body| body.charge / hull(&body.solid).volume())
                .collect(),
            extent,
            flux_per_charge: TAU * per_length * if is_flat { 1.0 } else { 2.0 / pose.scale },
            has_sources: vec![
                !scene.shapes.is_empty();
                (dielectrics.len() + 1) * (cavities.len() + 1)
            ],
            metres: scene.units.length.metres(),
            is_mirrored: is_flat || scene.is_mirrored(),
            background: scene.place(scene.background_field),
            conductors,
            dielectrics,
            cavities,
        };
        setting.find_sources(scene);
        setting
    }

    fn find_sources(&mut self, scene: &Scene) {
        let charges =
            scene.charges.par_iter().with_min_len(1 << 12).filter(|charge| charge.q != 0.0);
        let homes: Vec<_> = charges.map(|charge| self.region_at(self.local(charge.at))).collect();
        homes.into_iter().for_each(|home| self.has_sources[home] = true);
        self.has_sources[0] |= self.background != DVec3::ZERO;
    }

    pub fn local(&self, at: DVec3) -> DVec3 {
        self.pose.local(if self.is_flat { at.with_z(0.0) } else { at })
    }

    /// The sources' field at a point in scene coordinates, with that of their images in a ground
    /// plane, on which the potential is then zero.
    pub fn with_images(
        &self,
        at: DVec3,
        sources: impl Fn(DVec3) -> Option<Sample>,
    ) -> Option<Sample> {
        let own = sources(at)?;
        if !self.has_plane() {
            return Some(own);
        }
        let up = self.pose.scene_from_local.y_axis;
        let height = (at - self.pose.centre).dot(up);
        let image = sources(at - up * (2.0 * height))?;
        // The background has no image, so the one that this gave it is taken off.
        Some(Sample {
            field: own.field - image.field.reflect(up) - self.background,
            potential: own.potential - image.potential
                + self.background.dot(up) * height * self.metres,
        })
    }

    pub fn dimensions(&self) -> usize {
        if self.is_flat { 2 } else { 3 }
    }

    pub fn has_plane(&self) -> bool {
        matches!(self.surroundings, Surroundings::Plane(_))
    }

    pub fn regions(&self) -> usize {
        self.has_sources.len()
    }

    /// The permittivity relative to the medium.
    pub fn permittivity(&self, region: usize) -> f64 {
        (region % (self.dielectrics.len() + 1))
            .checked_sub(1)
            .map_or(1.0, |k| self.dielectrics[k].1)
    }

    /// The share of the sources' own field that is kept analytic in a region. A region without
    /// sources keeps none, so a shielded field is never a small difference of two large ones.
    pub fn weight(&self, region: usize) -> f64 {
        if self.has_sources[region] { self.permittivity(region).recip() } else { 0.0 }
    }

    pub fn has_sources(&self, region: usize) -> bool {
        self.has_sources[region]
    }

    /// Whether every source lies in the open region.
    pub fn sources_are_in_the_open(&self) -> bool {
        !self.has_sources[1..].contains(&true)
    }

    /// Conductors other than the plane, and dielectrics.
    pub fn surfaces(&self) -> impl Iterator<Item = &PlacedSolid> {
        let dielectrics = self.dielectrics.iter().map(|(hull, _)| hull);
        self.conductors.iter().filter(|hull| !hull.is_plane()).chain(dielectrics)
    }

    /// The region at a point, as if no metal were there.
    pub fn region_at(&self, at: DVec3) -> usize {
        let dielectric = self.dielectrics.iter().rposition(|(hull, _)| hull.contains(at));
        self.region_in(dielectric, self.cavities.iter().rposition(|hull| hull.contains(at)))
    }

    fn region_in(&self, dielectric: Option<usize>, cavity: Option<usize>) -> usize {
        let number = |place: Option<usize>| place.map_or(0, |k| k + 1);
        number(dielectric) + (self.dielectrics.len() + 1) * number(cavity)
    }

    /// A number that two nearby points share only if the field runs smoothly between them.
    pub fn zone(&self, region: usize, at: DVec3) -> u32 {
        let mix =
            |zone: u32, side: &PlacedSolid| zone.wrapping_mul(3).wrapping_add(side.contains(at).into());
        self.sides.iter().fold(region as u32, mix)
    }

    /// What lies along the line through `origin` that is parallel to an axis: the coordinate at
    /// which each stretch begins, in order. It is empty if the line meets no body.
    pub fn stretches(&self, origin: DVec3, axis: usize, with_metal: bool) -> Vec<(f64, Matter)> {
        let (mut origin, mut ranges) = (origin, Vec::new());
        origin[axis] = 0.0;
        let mut add = |layer: u8, place: usize, hull: &PlacedSolid| {
            hull.crossings(origin, DVec3::AXES[axis], |from, to| {
                ranges.push((layer, place, from, to))
            });
        };
        let metals =
            self.conductors.iter().enumerate().filter(|(_, hull)| with_metal && !hull.is_plane());
        metals.for_each(|(k, hull)| add(0, k, hull));
        self.dielectrics.iter().enumerate().for_each(|(k, (hull, _))| add(1, k, hull));
        self.cavities.iter().enumerate().for_each(|(k, hull)| add(2, k, hull));
        let matter_after = |at: f64| {
            let mut covering = [None; 3];
            for &(layer, place, ..) in
                ranges.iter().filter(|range| (range.2..range.3).contains(&at))
            {
                covering[usize::from(layer)] = Some(place);
            }
            let region = Matter(self.region_in(covering[1], covering[2]) as u16);
            covering[0].map_or(region, Matter::metal)
        };
        let ends = ranges.iter().flat_map(|&(.., from, to)| [from, to]);
        let mut stretches: Vec<_> = ends.map(|at| (at, matter_after(at))).collect();
        stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
        stretches.dedup_by_key(|stretch| stretch.1);
        stretches
    }
}

fn surroundings_of(scene: &Scene) -> (Surroundings, f64) {
    let potential = |k: usize| match scene.bodies.conductors[k].held {
        BoundaryCondition::Fixed(volts) => Some(volts),
        BoundaryCondition::Floating(_) => None,
    };
    let first_held = (0..scene.bodies.conductors.len()).find_map(potential);
    match (scene.bodies.plane(), first_held) {
        (Some(plane), _) => (Surroundings::Plane(plane), potential(plane).unwrap_or(0.0)),
        (None, Some(volts)) if scene.model == Model::TwoD => (Surroundings::Neutral, volts),
        _ => (Surroundings::Open, 0.0),
    }
}

fn finite_extent(scene: &Scene, pose: &Pose) -> Extent {
    let hulls = scene.bodies.solids().map(|(_, solid)| PlacedSolid::in_pose(solid, scene.model, pose));
    hulls
        .filter(|hull| !hull.is_plane())
        .map(|hull| hull.extent())
        .fold(Extent::EMPTY, Extent::union)
}

/// The grid is square to the ground plane, or else to the largest body with edges.
fn pose_for(scene: &Scene) -> Pose {
    let rank = |(id, solid): &(BodyId, &Solid)| match solid.geometry {
        Geometry::Plane => f64::INFINITY,
        Geometry::Sphere { .. } => 0.0,
        _ if matches!(id, BodyId::SpaceCharge(_)) => 0.0,
        _ => PlacedSolid::new(&Solid { rotation: DVec3::ZERO, ..(*solid).clone() }, Model::ThreeD)
            .outer
            .half_size()
            .length(),
    };
    let leader = scene.bodies.solids().max_by(|a, b| rank(a).total_cmp(&rank(b)));
    let scene_from_local = match leader.filter(|body| rank(body) > 0.0) {
        Some((_, solid)) if scene.model == Model::TwoD => {
            let up = solid.scene_from_body().y_axis.with_z(0.0).normalize_or(DVec3::Y);
            DMat3::from_cols(up.cross(DVec3::Z), up, DVec3::Z)
        }
        Some((_, solid)) => solid.scene_from_body(),
        None => DMat3::IDENTITY,
    };
    let anchor = scene.bodies.plane().map(|k| &scene.bodies.conductors[k].solid);
    let anchor = anchor.or(leader.map(|(_, solid)| solid)).map_or(DVec3::ZERO, |solid| solid.at);
    let turned = Pose { centre: scene.place(anchor), scene_from_local, scale: 1.0 };
    let mut extent = finite_extent(scene, &turned);
    if extent.is_empty() {
        return turned;
    }
    let mut centre = extent.centre();
    if scene.bodies.plane().is_some() {
        (extent.min.y, centre.y) = (0.0, 0.0);
    }
    Pose {
        centre: turned.scene(centre),
        scene_from_local,
        scale: (extent.max - extent.min).max_element() / 2.0,
    }
}
