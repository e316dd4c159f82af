//! The computational domain: a scene's bodies in the grid's frame, and the regions between them.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::sample::Sample;
use crate::scene::geometry::{PlacedSolid, Pose};
use crate::scene::{
    BoundaryCondition, Dielectric, Extent, Geometry, Model, Scene, Solid, SourceId,
};

/// What fills a node: a conductor, the outer boundary of the grid, or a region.
///
/// A region has one permittivity and lies in one cavity. Region 0 reaches to infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Material(u16);

impl Material {
    const METAL: u16 = 1 << 15;
    pub const EXTERIOR: Self = Self(0);
    pub const BOUNDARY: Self = Self(u16::MAX);

    pub fn metal(conductor: usize) -> Self {
        Self(Self::METAL | conductor as u16)
    }

    pub fn region(self) -> Option<usize> {
        (self.0 < Self::METAL).then_some(usize::from(self.0))
    }

    pub fn conductor(self) -> Option<usize> {
        (self.0 >= Self::METAL && self != Self::BOUNDARY).then(|| usize::from(self.0 - Self::METAL))
    }
}

/// What bounds the potential far from the bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OuterBoundary {
    /// The response dies away, or in `2d` grows as the logarithm of its net charge.
    Open,
    /// `2d` with a conductor at a set potential: no net charge, and a free potential at infinity.
    Neutral,
    /// A ground plane at y = 0, as its index among the conductors.
    Plane(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Domain {
    /// The bodies lie within one unit of the origin, square to the axes where they can be.
    pub pose: Pose,
    pub is_two_d: bool,
    pub boundary: OuterBoundary,
    /// The potential that counts as zero while solving.
    pub datum: f64,
    pub conductors: Vec<PlacedSolid>,
    /// Largest first, each with its permittivity relative to the medium.
    pub dielectrics: Vec<(PlacedSolid, f64)>,
    pub space_charges: Vec<PlacedSolid>,
    /// Of each space charge, per unit of local volume.
    pub charge_densities: Vec<f64>,
    /// Largest first.
    pub cavities: Vec<PlacedSolid>,
    /// One side of each thin conductor.
    pub sides: Vec<PlacedSolid>,
    /// The box around the bodies other than the plane.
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

impl Domain {
    pub fn new(scene: &Scene) -> Self {
        let (bodies, pose, is_two_d) = (&scene.bodies, pose_for(scene), scene.model == Model::TwoD);
        let placed = |solid: &Solid| PlacedSolid::in_pose(solid, scene.model, &pose);
        let conductors: Vec<_> = bodies.conductors.iter().map(|body| placed(&body.solid)).collect();
        let dielectric =
            |body: &Dielectric| (placed(&body.solid), body.permittivity / bodies.medium);
        let mut dielectrics: Vec<_> = bodies.dielectrics.iter().map(dielectric).collect();
        // A cavity's boundary can be anywhere in metal. Mid-wall keeps it clear of both surfaces.
        let mut cavities: Vec<_> = (conductors.iter().filter_map(|solid| solid.cavity(0.5)))
            .chain(dielectrics.iter().filter_map(|(solid, _)| solid.cavity(0.0)))
            .collect();
        dielectrics.sort_by(|a, b| b.0.extent().radius().total_cmp(&a.0.extent().radius()));
        cavities.sort_by(|a, b| b.extent().radius().total_cmp(&a.extent().radius()));
        let (boundary, datum) = outer_boundary(scene);
        let mut extent = finite_extent(scene, &pose);
        if bodies.plane().is_some() {
            extent.min.y = extent.min.y.max(0.0);
        }
        let per_length = scene.unit_field() * scene.units.length.metres();
        let regions = (dielectrics.len() + 1) * (cavities.len() + 1);
        let mut domain = Self {
            pose,
            is_two_d,
            boundary,
            datum,
            sides: conductors.iter().filter_map(PlacedSolid::one_side).collect(),
            space_charges: bodies.space_charges.iter().map(|body| placed(&body.solid)).collect(),
            charge_densities: (bodies.space_charges.iter())
                .map(|body| body.charge / placed(&body.solid).volume())
                .collect(),
            extent,
            flux_per_charge: TAU * per_length * if is_two_d { 1.0 } else { 2.0 / pose.scale },
            has_sources: vec![!scene.shapes.is_empty(); regions],
            metres: scene.units.length.metres(),
            is_mirrored: is_two_d || scene.is_mirrored(),
            background: scene.place(scene.background_field),
            conductors,
            dielectrics,
            cavities,
        };
        domain.find_sources(scene);
        domain
    }

    fn find_sources(&mut self, scene: &Scene) {
        let charges =
            scene.charges.par_iter().with_min_len(1 << 12).filter(|charge| charge.q != 0.0);
        let regions: Vec<_> = charges.map(|charge| self.region_at(self.local(charge.at))).collect();
        regions.into_iter().for_each(|region| self.has_sources[region] = true);
        self.has_sources[0] |= self.background != DVec3::ZERO;
    }

    pub fn local(&self, at: DVec3) -> DVec3 {
        self.pose.local(if self.is_two_d { at.with_z(0.0) } else { at })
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
        if self.is_two_d { 2 } else { 3 }
    }

    pub fn has_plane(&self) -> bool {
        matches!(self.boundary, OuterBoundary::Plane(_))
    }

    pub fn regions(&self) -> usize {
        self.has_sources.len()
    }

    /// The permittivity relative to the medium.
    pub fn permittivity(&self, region: usize) -> f64 {
        let dielectric = (region % (self.dielectrics.len() + 1)).checked_sub(1);
        dielectric.map_or(1.0, |k| self.dielectrics[k].1)
    }

    /// The fraction of the sources' own field that is kept analytic in a region. A region without
    /// sources keeps none, so a shielded field is never a small difference of two large ones.
    pub fn weight(&self, region: usize) -> f64 {
        if self.has_sources[region] { self.permittivity(region).recip() } else { 0.0 }
    }

    pub fn has_sources(&self, region: usize) -> bool {
        self.has_sources[region]
    }

    /// Whether every source lies in the exterior region.
    pub fn sources_are_exterior(&self) -> bool {
        !self.has_sources[1..].contains(&true)
    }

    /// Conductors other than the plane, and dielectrics.
    pub fn surfaces(&self) -> impl Iterator<Item = &PlacedSolid> {
        let dielectrics = self.dielectrics.iter().map(|(solid, _)| solid);
        self.conductors.iter().filter(|solid| !solid.is_plane()).chain(dielectrics)
    }

    /// The bodies whose surfaces a line can cross: dielectrics, then space charges.
    pub fn interfaces(&self) -> impl Iterator<Item = &PlacedSolid> {
        self.dielectrics.iter().map(|(solid, _)| solid).chain(&self.space_charges)
    }

    /// The region at a point, as if no metal were there.
    pub fn region_at(&self, at: DVec3) -> usize {
        let dielectric = self.dielectrics.iter().rposition(|(solid, _)| solid.contains(at));
        self.region_in(dielectric, self.cavities.iter().rposition(|solid| solid.contains(at)))
    }

    fn region_in(&self, dielectric: Option<usize>, cavity: Option<usize>) -> usize {
        let number = |index: Option<usize>| index.map_or(0, |k| k + 1);
        number(dielectric) + (self.dielectrics.len() + 1) * number(cavity)
    }

    /// A number that two nearby points share only if the field runs smoothly between them.
    pub fn zone(&self, region: usize, at: DVec3) -> u32 {
        let mix = |zone: u32, side: &PlacedSolid| {
            zone.wrapping_mul(3).wrapping_add(side.contains(at).into())
        };
        self.sides.iter().fold(region as u32, mix)
    }

    /// What lies along the line through `origin` that is parallel to an axis: the coordinate at
    /// which each interval begins, in order. It is empty if the line meets no body.
    pub fn intervals(&self, origin: DVec3, axis: usize, with_metal: bool) -> Vec<(f64, Material)> {
        let (mut origin, mut ranges) = (origin, Vec::new());
        origin[axis] = 0.0;
        let mut add = |layer: u8, index: usize, solid: &PlacedSolid| {
            solid.crossings(origin, DVec3::AXES[axis], |from, to| {
                ranges.push((layer, index, from, to))
            });
        };
        let metals =
            self.conductors.iter().enumerate().filter(|(_, solid)| with_metal && !solid.is_plane());
        metals.for_each(|(k, solid)| add(0, k, solid));
        self.dielectrics.iter().enumerate().for_each(|(k, (solid, _))| add(1, k, solid));
        self.cavities.iter().enumerate().for_each(|(k, solid)| add(2, k, solid));
        let material_after = |at: f64| {
            let mut covering = [None; 3];
            for &(layer, index, ..) in ranges.iter().filter(|(.., a, b)| (*a..*b).contains(&at)) {
                covering[usize::from(layer)] = Some(index);
            }
            let region = Material(self.region_in(covering[1], covering[2]) as u16);
            covering[0].map_or(region, Material::metal)
        };
        let ends = ranges.iter().flat_map(|&(.., from, to)| [from, to]);
        let mut intervals: Vec<_> = ends.map(|at| (at, material_after(at))).collect();
        intervals.sort_by(|a, b| a.0.total_cmp(&b.0));
        intervals.dedup_by_key(|interval| interval.1);
        intervals
    }
}

/// With the datum that goes with it.
fn outer_boundary(scene: &Scene) -> (OuterBoundary, f64) {
    let potential = |k: usize| match scene.bodies.conductors[k].boundary {
        BoundaryCondition::Fixed(volts) => Some(volts),
        BoundaryCondition::Floating(_) => None,
    };
    let first_fixed = (0..scene.bodies.conductors.len()).find_map(potential);
    match (scene.bodies.plane(), first_fixed) {
        (Some(plane), _) => (OuterBoundary::Plane(plane), potential(plane).unwrap_or(0.0)),
        (None, Some(volts)) if scene.model == Model::TwoD => (OuterBoundary::Neutral, volts),
        _ => (OuterBoundary::Open, 0.0),
    }
}

/// Every body of a scene, in a frame.
pub(crate) fn placed_bodies(
    scene: &Scene,
    pose: &Pose,
) -> impl Iterator<Item = (SourceId, PlacedSolid)> {
    scene.bodies.solids().map(|(id, solid)| (id, PlacedSolid::in_pose(solid, scene.model, pose)))
}

fn finite_extent(scene: &Scene, pose: &Pose) -> Extent {
    let finite = placed_bodies(scene, pose).filter(|(_, solid)| !solid.is_plane());
    finite.map(|(_, solid)| solid.extent()).fold(Extent::EMPTY, Extent::union)
}

/// The grid is square to the ground plane, or else to the largest body with edges.
fn pose_for(scene: &Scene) -> Pose {
    let rank = |(id, solid): &(SourceId, &Solid)| match solid.geometry {
        Geometry::Plane => f64::INFINITY,
        Geometry::Sphere { .. } => 0.0,
        _ if matches!(id, SourceId::SpaceCharge(_)) => 0.0,
        _ => PlacedSolid::new(&Solid { rotation: DVec3::ZERO, ..(*solid).clone() }, Model::ThreeD)
            .outer
            .half_size()
            .length(),
    };
    let largest = scene.bodies.solids().max_by(|a, b| rank(a).total_cmp(&rank(b)));
    let scene_from_local = match largest.filter(|body| rank(body) > 0.0) {
        Some((_, solid)) if scene.model == Model::TwoD => {
            let up = solid.scene_from_body().y_axis.with_z(0.0).normalize_or(DVec3::Y);
            DMat3::from_cols(up.cross(DVec3::Z), up, DVec3::Z)
        }
        Some((_, solid)) => solid.scene_from_body(),
        None => DMat3::IDENTITY,
    };
    let anchor = scene.bodies.plane().map(|k| &scene.bodies.conductors[k].solid);
    let anchor = anchor.or(largest.map(|(_, solid)| solid)).map_or(DVec3::ZERO, |solid| solid.at);
    let rotated = Pose { centre: scene.place(anchor), scene_from_local, scale: 1.0 };
    let mut extent = finite_extent(scene, &rotated);
    if extent.is_empty() {
        return rotated;
    }
    let mut centre = extent.centre();
    if scene.bodies.plane().is_some() {
        (extent.min.y, centre.y) = (0.0, 0.0);
    }
    let scale = (extent.max - extent.min).max_element() / 2.0;
    Pose { centre: rotated.scene(centre), scene_from_local, scale }
}
