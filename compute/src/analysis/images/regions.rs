//! Finds the regions of a scene to which the method applies, and their mirrors.

use glam::DVec3;

use super::forms::{Form, cavities};
use super::mirror::{Mirror, Surface, series};
use crate::field::Field;
use crate::scene::geometry::PlacedSolid;
use crate::scene::{BoundaryCondition, Charge, Geometry, Model, Scene, Solid, SourceId};

/// Images are found for so many real charges at most.
pub const MAX_CHARGES_FOR_IMAGES: usize = 100;
/// A face counts as an endless plane if its edges are so many times as far off as the charges.
const WIDE: f64 = 5.0;
/// The reflections between one pair of parallel planes, and between each of two or three pairs.
const REFLECTIONS: [usize; 3] = [100, 8, 4];

/// Where a set of images gives the true field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Outside every body.
    Outside,
    /// In a cavity of this conductor, or in this dielectric half-space.
    Within(SourceId),
}

/// What stands in for the bodies in one region. With the real charges of that region and any
/// background field, in a uniform space of its permittivity, they give the field there.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Images {
    /// Where they apply. They all lie outside it.
    pub region: Region,
    /// In the scene's units.
    pub charges: Vec<Charge>,
    /// What the real charges beyond a dielectric's face seem to be, seen through it.
    pub seen_through: Vec<Charge>,
    /// The position and moment of a point dipole, which is a round body's image of a uniform field.
    pub dipole: Option<(DVec3, DVec3)>,
    /// Whether they are the first terms of a series that goes on.
    pub is_truncated: bool,
    /// Whether wide faces were taken to be endless.
    pub is_approximate: bool,
}

/// Why the method of images does not apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoImages {
    /// There is nothing to reflect in.
    #[error("there is no conductor or dielectric")]
    NoBodies,
    /// There are charged shapes, space charges, or more than [`MAX_CHARGES_FOR_IMAGES`] charges.
    #[error("they are shown only for point charges, up to {MAX_CHARGES_FOR_IMAGES}")]
    Sources,
    /// This body is no mirror.
    #[error("{0} is not a plane, a metal sphere, a circle in 2D, or a wide grounded face")]
    Shape(SourceId),
    /// The bodies are mirrors, but not as they stand.
    #[error("the method does not apply to these bodies and sources together")]
    Arrangement,
}

/// The images for each region that has any. It is an error if the method applies nowhere.
pub fn image_charges(field: &Field) -> Result<Vec<Images>, NoImages> {
    let (scene, bodies) = (field.scene(), &field.scene().bodies);
    if bodies.conductors.is_empty() && bodies.dielectrics.is_empty() {
        return Err(NoImages::NoBodies);
    }
    let is_extended = !scene.shapes.is_empty() || !bodies.space_charges.is_empty();
    if is_extended || scene.charges.len() > MAX_CHARGES_FOR_IMAGES {
        return Err(NoImages::Sources);
    }
    let rooms = bodies.solids().filter(|(id, _)| matches!(id, SourceId::Conductor(_)));
    let rooms =
        rooms.flat_map(|(id, it)| cavities(it, scene.model).into_iter().map(move |it| (id, it)));
    let mut rooms: Vec<(SourceId, Form)> = rooms.collect();
    rooms.sort_by(|a, b| a.1.ball().1.total_cmp(&b.1.ball().1));
    // Each thing belongs to the smallest cavity round it.
    let room_of = |at: DVec3, own: Option<SourceId>, size: f64| {
        let holds =
            |&(id, form): &(_, Form)| Some(id) != own && form.ball().1 > size && form.contains(at);
        rooms.iter().position(holds)
    };
    let size = |solid| match Form::outside_of(solid, scene.model) {
        Some(form) => form.ball().1,
        None if solid.geometry == Geometry::Plane => f64::INFINITY,
        None => PlacedSolid::new(solid, scene.model).extent().radius() / 3f64.sqrt(),
    };
    let homes = bodies
        .solids()
        .map(|(id, it)| (room_of(it.origin(scene.model), Some(id), size(it)), (id, it)));
    let homes: Vec<_> = homes.collect();
    let problem = |room: Option<usize>| Problem {
        field,
        scene,
        cavity: room.map(|k| rooms[k]),
        charges: scene
            .sources()
            .filter(|it| it.q != 0.0 && room_of(it.at, None, 0.0) == room)
            .collect(),
        bodies: homes.iter().filter(|it| it.0 == room).map(|it| it.1).collect(),
    };
    let outside = problem(None).solve();
    let inside = (0..rooms.len()).map(|k| problem(Some(k)).solve());
    let (mut all, mut failure) = (Vec::new(), None);
    for solved in [outside].into_iter().chain(inside) {
        match solved {
            Ok(sets) => all.extend(sets.into_iter().filter(|set| !set.is_empty())),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.filter(|_| all.is_empty()).map_or(Ok(all), Err)
}

impl Images {
    fn new(region: Region) -> Self {
        let (charges, seen_through, dipole, is_truncated, is_approximate) = Default::default();
        Self { region, charges, seen_through, dipole, is_truncated, is_approximate }
    }

    fn is_empty(&self) -> bool {
        self.charges.is_empty() && self.seen_through.is_empty() && self.dipole.is_none()
    }
}

/// The charges and bodies in the open, or in one cavity.
struct Problem<'a> {
    field: &'a Field,
    scene: &'a Scene,
    cavity: Option<(SourceId, Form)>,
    charges: Vec<Charge>,
    bodies: Vec<(SourceId, &'a Solid)>,
}

impl Problem<'_> {
    fn solve(&self) -> Result<Vec<Images>, NoImages> {
        let model = self.scene.model;
        if let (&[(id @ SourceId::Dielectric(_), solid)], None) = (&self.bodies[..], self.cavity)
            && solid.geometry == Geometry::Plane
            && solid.cuts.is_empty()
        {
            return Ok(self.across_half_space(id, solid));
        }
        for (_, solid) in &self.bodies {
            let placed = PlacedSolid::new(solid, model);
            let form = Form::outside_of(solid, model);
            let holds = |at| placed.contains(at) || form.is_some_and(|form| form.contains(at));
            if self.charges.iter().any(|charge| holds(charge.at)) {
                return Err(NoImages::Arrangement);
            }
        }
        let mut images =
            Images::new(self.cavity.map_or(Region::Outside, |it| Region::Within(it.0)));
        let walls = self.cavity.map(|(_, form)| form.walls()).unwrap_or_default();
        let (mut mirrors, mut edges) =
            (Vec::from_iter(walls.into_iter().map(Mirror::grounded)), Vec::new());
        for &(id, solid) in &self.bodies {
            mirrors.push(self.mirror(id, solid, &mut edges).ok_or(NoImages::Shape(id))?);
        }
        // An edge that is near does no harm if it lies in other metal, as in a corner.
        let is_covered = |&(id, edge, own): &(SourceId, DVec3, DVec3)| {
            let covers = |mirror: &Mirror| match mirror.surface {
                Surface::Flat { at, normal }
                    if mirror.factor == -1.0 && normal.dot(own).abs() < 1e-9 =>
                {
                    normal.dot(edge - at) <= 1e-9 * self.field.extent().radius()
                }
                _ => false,
            };
            mirrors.iter().any(covers).then_some(()).ok_or(NoImages::Shape(id))
        };
        edges.iter().try_for_each(is_covered)?;
        let is_box = |solid| matches!(Form::outside_of(solid, model), Some(Form::Cuboid { .. }));
        images.is_approximate = self.bodies.iter().any(|(_, solid)| is_box(solid));

        let groups = self.commuting_groups(&mirrors).ok_or(NoImages::Arrangement)?;
        images.dipole = self.dipole(&groups).ok_or(NoImages::Arrangement)?;
        let is_pair = |group: &&Vec<Mirror>| group.len() == 2 && group.iter().all(is_flat);
        let pairs = groups.iter().filter(is_pair).count();
        for group in &groups {
            let sources = [&self.charges[..], &images.charges].concat();
            let limit = is_pair(&group).then(|| REFLECTIONS[pairs - 1]);
            let (more, is_truncated) = series(group, &sources, model, limit);
            images.charges.extend(more);
            images.is_truncated |= is_truncated;
        }
        Ok(vec![images])
    }

    /// The reflection coefficient of a body, seen from the medium.
    fn factor(&self, id: SourceId) -> f64 {
        let SourceId::Dielectric(k) = id else { return -1.0 };
        let bodies = &self.scene.bodies;
        let inside = bodies.dielectrics[k as usize].permittivity;
        (bodies.medium - inside) / (bodies.medium + inside)
    }

    fn across_half_space(&self, id: SourceId, solid: &Solid) -> Vec<Images> {
        let (at, up) = (solid.origin(self.scene.model), solid.scene_from_body().y_axis);
        let side = |(region, sign): (Region, f64)| {
            let (normal, factor) = (up * sign, self.factor(id) * sign);
            let (near, far): (Vec<Charge>, Vec<_>) =
                self.charges.iter().partition(|it| (up.dot(it.at - at) > 0.0) == (sign > 0.0));
            let mirror = Mirror { factor, ..Mirror::grounded(Surface::Flat { at, normal }) };
            let through = |charge: Charge| Charge { q: charge.q * (1.0 + factor), ..charge };
            Images {
                charges: series(&[mirror], &near, self.scene.model, None).0,
                seen_through: far.into_iter().map(through).collect(),
                ..Images::new(region)
            }
        };
        [(Region::Outside, 1.0), (Region::Within(id), -1.0)].map(side).into()
    }

    /// Adds to `edges` those of its face that are too near to ignore, with the face's normal.
    fn mirror(
        &self,
        id: SourceId,
        solid: &Solid,
        edges: &mut Vec<(SourceId, DVec3, DVec3)>,
    ) -> Option<Mirror> {
        let (model, factor) = (self.scene.model, self.factor(id));
        let plain = |surface| Mirror { factor, ..Mirror::grounded(surface) };
        if solid.geometry == Geometry::Plane && solid.cuts.is_empty() {
            let (at, normal) = (solid.origin(model), solid.scene_from_body().y_axis);
            return Some(plain(Surface::Flat { at, normal }));
        }
        let is_filled = solid.wall.is_none() && solid.cuts.is_empty();
        match (Form::outside_of(solid, model)?, id) {
            (Form::Round { centre, radius }, SourceId::Conductor(k)) => {
                self.round_conductor(k as usize, centre, radius)
            }
            // A dielectric sphere's image of a charge is spread along a line.
            (Form::Round { centre, radius }, _) => {
                let has_images = model == Model::TwoD || self.charges.is_empty();
                let mirror =
                    Mirror { is_isolated: true, ..plain(Surface::Round { centre, radius }) };
                (is_filled && has_images).then_some(mirror)
            }
            (form @ Form::Cuboid { axes, half, .. }, _) => {
                let (face, _) = form.face_under(self.charges.first()?.at)?;
                let Surface::Flat { at, normal } = face else { return None };
                let depth = 2.0 * half[axes.transpose_mul_vec3(normal).abs().max_position()];
                for charge in &self.charges {
                    let (height, (_, ends)) =
                        (normal.dot(charge.at - at), form.face_under(charge.at)?);
                    let is_mirror = match id {
                        SourceId::Conductor(k) => {
                            self.potential_above_ground(k as usize) == Some(0.0)
                        }
                        _ => is_filled && depth > WIDE * height,
                    };
                    (is_mirror && height > 0.0).then_some(())?;
                    let near =
                        ends.into_iter().filter(|end| end.distance(charge.at) < WIDE * height);
                    edges.extend(near.map(|end| (id, end, normal)));
                }
                Some(plain(face))
            }
        }
    }

    /// A fixed conductor's volts above those at infinity.
    fn potential_above_ground(&self, index: usize) -> Option<f64> {
        let volts = |k: usize| match self.scene.bodies.conductors[k].boundary {
            BoundaryCondition::Fixed(volts) => Some(volts),
            BoundaryCondition::Floating(_) => None,
        };
        Some(volts(index)? - self.scene.bodies.plane().and_then(volts).unwrap_or(0.0))
    }

    fn round_conductor(&self, index: usize, centre: DVec3, radius: f64) -> Option<Mirror> {
        let (scene, mirror) = (self.scene, Mirror::grounded(Surface::Round { centre, radius }));
        let volts = self.potential_above_ground(index).filter(|_| self.cavity.is_none());
        if self.is_boss(mirror) {
            return (volts == Some(0.0)).then_some(mirror);
        }
        if let Some(volts) = volts.filter(|_| scene.model != Model::TwoD) {
            let unit_potential = scene.unit_field() * scene.units.length.metres() / radius;
            let volts = volts - self.field.sample_background(centre).potential;
            return Some(Mirror { own_charge: volts / unit_potential, ..mirror });
        }
        // Its outer surface carries the charge of all that it encloses too.
        let is_within = |at: DVec3| at.distance(centre) < radius;
        let solved = self.field.response()?.conductors().into_iter().zip(&scene.bodies.conductors);
        let conductors = solved.enumerate().filter(|(k, (_, body))| {
            let form = Form::outside_of(&body.solid, scene.model);
            *k == index
                || (is_within(body.solid.origin(scene.model))
                    && body.solid.geometry != Geometry::Plane
                    && form.is_none_or(|it| it.ball().1 < radius))
        });
        let own_charge = conductors.map(|(_, (reading, _))| reading.charge.value).sum::<f64>()
            + scene.sources().filter(|it| is_within(it.at)).map(|it| it.q).sum::<f64>();
        Some(Mirror { is_isolated: true, own_charge, ..mirror })
    }

    /// Whether a round mirror has its centre on the ground plane, and so meets it at right angles.
    fn is_boss(&self, mirror: Mirror) -> bool {
        let plane = self.scene.bodies.plane().map(|k| &self.scene.bodies.conductors[k].solid);
        let (Some(plane), Surface::Round { centre, radius }) = (plane, mirror.surface) else {
            return false;
        };
        let height = plane.scene_from_body().y_axis.dot(centre - plane.origin(self.scene.model));
        self.cavity.is_none() && height.abs() < 1e-9 * radius
    }

    /// Sorts mirrors so that those of one group never meet, and meet all others at right angles.
    fn commuting_groups(&self, mirrors: &[Mirror]) -> Option<Vec<Vec<Mirror>>> {
        let is_cavity = |k: usize| k == 0 && self.cavity.is_some();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (k, mirror) in mirrors.iter().enumerate() {
            // Whether it stands apart from an earlier mirror, or else meets it at right angles.
            let is_apart = |j: usize| match (mirrors[j].surface, mirror.surface) {
                (Surface::Flat { normal: a, .. }, Surface::Flat { normal: b, .. }) => {
                    let cosine = a.dot(b);
                    (cosine < 1e-12 - 1.0 || cosine.abs() < 1e-9).then_some(cosine < -0.5)
                }
                _ if mirrors[j].factor != -1.0 && !is_flat(&mirrors[j]) => None,
                _ if mirror.factor != -1.0 && !is_flat(mirror) => None,
                (
                    Surface::Round { centre: a, radius: r },
                    Surface::Round { centre: b, radius: s },
                ) => {
                    let gap =
                        if is_cavity(j) { r - s - a.distance(b) } else { a.distance(b) - r - s };
                    (gap > 0.0).then_some(true)
                }
                (Surface::Flat { at, normal }, Surface::Round { centre, radius })
                | (Surface::Round { centre, radius }, Surface::Flat { at, normal }) => {
                    let is_clear = normal.dot(centre - at) > radius;
                    let is_boss = self.is_boss(*mirror) || self.is_boss(mirrors[j]);
                    (is_clear || (is_boss && mirrors.len() == 2)).then_some(is_clear)
                }
            };
            let apart: Vec<bool> = (0..k).map(is_apart).collect::<Option<_>>()?;
            let mates: Vec<usize> = (0..k).filter(|&j| apart[j]).collect();
            match groups.iter_mut().find(|group| **group == mates) {
                Some(group) => group.push(k),
                None if mates.is_empty() => groups.push(vec![k]),
                None => return None,
            }
        }
        Some(groups.iter().map(|group| group.iter().map(|&k| mirrors[k]).collect()).collect())
    }

    /// The image of the background field, if any. The outer `None` means that it has no simple one.
    fn dipole(&self, groups: &[Vec<Mirror>]) -> Option<Option<(DVec3, DVec3)>> {
        let (scene, background) = (self.scene, self.scene.place(self.scene.background_field));
        if background == DVec3::ZERO || self.cavity.is_some() {
            return Some(None);
        }
        let mut dipole = None;
        for group in groups {
            let [Mirror { surface, factor, .. }] = group[..] else { return None };
            match surface {
                Surface::Flat { normal, .. } => {
                    let is_normal = background.cross(normal).length() < 1e-9 * background.length();
                    (is_normal && factor == -1.0 && scene.bodies.plane().is_some()).then_some(())?;
                }
                Surface::Round { centre, radius } => {
                    let polarisability = match scene.model {
                        Model::TwoD => -factor * radius.powi(2),
                        _ => -2.0 * factor / (3.0 + factor) * radius.powi(3),
                    };
                    dipole = Some((centre, background * polarisability / scene.unit_field()));
                }
            }
        }
        Some(dipole)
    }
}

fn is_flat(mirror: &Mirror) -> bool {
    matches!(mirror.surface, Surface::Flat { .. })
}
