//! The solved field's flux through a closed surface, and the free charge within it.
//!
//! Interpolated between nodes, the field is good only to a per cent beside a surface. The solver's
//! own values are the flux densities along its edges, so the integral is taken over those: wherever
//! an edge pierces the surface, the density along it times the area of the cell's face. An edge that
//! ends on metal ends where the metal truly is, on a patch of which the surface may hold a part.

use glam::DVec3;
use rayon::prelude::*;

use super::guess::Guess;
use super::response::Response;
use super::setting::Setting;
use super::shear::Shear;
use super::size::{Place, Size};
use super::state::State;
use super::system::Link;
use crate::scene::geometry::PlacedSolid;
use crate::scene::Extent;

/// A patch or a cell that the surface cuts is looked at in so many parts along each side.
const PARTS: usize = 4;
/// How far a patch may climb for each unit across its edge.
const STEEPEST_PATCH: f64 = 4.0;
/// Two points along each side integrate the sources' field over a face that is no wider than this
/// share of its distance from the middle.
const WIDEST_FACE: f64 = 0.25;

/// The fluxes that differences of the potential don't give.
#[derive(Debug)]
pub(crate) struct Network {
    /// In the system's order.
    links: Vec<Link>,
    /// The whole flux along each.
    fluxes: Vec<f64>,
    /// What nodes gain from the flux along dielectrics' surfaces.
    sheared: Vec<(usize, f64)>,
    /// What they gain from clouds.
    loads: Vec<(usize, f64)>,
}

impl Network {
    pub fn new(
        links: Vec<Link>,
        loads: Vec<(usize, f64)>,
        shears: &[Shear],
        state: &State,
    ) -> Self {
        let gains = shears.par_iter().flat_map_iter(|shear| {
            let flux = shear.flux(&state.potential, true);
            shear.outlets.iter().map(move |&(node, share)| (node, share * flux))
        });
        let fluxes = links.iter().map(|link| state.flux(link)).collect();
        Self { links, fluxes, sheared: gains.collect(), loads }
    }

    fn link_on(&self, node: usize, axis: usize) -> Option<&Link> {
        let key = |link: &Link| (link.ends[0].node, link.axis);
        Some(&self.links[self.links.binary_search_by_key(&(node, axis), key).ok()?])
    }
}

/// In the scene's units of charge. A ground plane counts as outside.
#[derive(Default)]
pub(crate) struct Outflow {
    /// The flux of D, less that of the sources' own field except through the `unlit` areas.
    pub flux: f64,
    /// Points where the grid holds the whole field, each with the outward area that it stands for.
    pub unlit: Vec<(DVec3, DVec3)>,
    /// The charge inside, on conductors and in clouds.
    pub charge: f64,
    /// The sum of its sizes, inside or not.
    pub gross: f64,
}

impl Response {
    /// `distance` is that to a surface, negative inside, which lies within `bounds`.
    pub(crate) fn outflow(
        &self,
        bounds: Extent,
        distance: &(dyn Fn(DVec3) -> f64 + Sync),
    ) -> Option<Outflow> {
        let (setting, gridded) = (&*self.setting, self.gridded.as_ref()?);
        let distance = |at: DVec3| distance(setting.pose.scene(at)) / setting.pose.scale;
        let mut cut = Cut::new(setting, &gridded.guess, &gridded.network, &distance, bounds);
        cut.weigh_nodes();
        let layers: Vec<Outflow> =
            (0..cut.size.0[2]).into_par_iter().map(|z| cut.through_edges(z)).collect();
        let mut sum = cut.through_network();
        for layer in layers {
            sum.flux += layer.flux;
            sum.unlit.extend(layer.unlit);
        }
        let [flux, charge, gross] =
            [sum.flux, sum.charge, sum.gross].map(|flux| flux / setting.flux_per_charge);
        Some(Outflow { flux, charge, gross, ..sum })
    }
}

/// The part of the grid round a surface, and how much of each node the surface holds.
struct Cut<'a> {
    setting: &'a Setting,
    solved: &'a Guess,
    network: &'a Network,
    /// In local units.
    distance: &'a (dyn Fn(DVec3) -> f64 + Sync),
    first: Place,
    size: Size,
    shares: Vec<f32>,
}

impl<'a> Cut<'a> {
    fn new(
        setting: &'a Setting,
        solved: &'a Guess,
        network: &'a Network,
        distance: &'a (dyn Fn(DVec3) -> f64 + Sync),
        bounds: Extent,
    ) -> Self {
        let corner = |k: u32| {
            let is_high = glam::BVec3::from_array([1, 2, 4].map(|bit| k & bit != 0));
            setting.local(DVec3::select(is_high, bounds.max, bounds.min))
        };
        let bounds = Extent::of((0..8).map(corner));
        let ranges = [0, 1, 2].map(|axis| {
            let nodes = &solved.grid.axes[axis].nodes;
            let before = |at: f64| nodes.partition_point(|node| *node < at);
            before(bounds.min[axis]).saturating_sub(2)
                ..nodes.len().min(before(bounds.max[axis]) + 2)
        });
        let (first, size) =
            (ranges.clone().map(|range| range.start), Size(ranges.map(|range| range.len())));
        Self { setting, solved, network, distance, first, size, shares: Vec::new() }
    }

    fn in_grid(&self, place: Place) -> Place {
        [0, 1, 2].map(|axis| place[axis] + self.first[axis])
    }

    fn index(&self, node: usize) -> Option<usize> {
        let at = self.solved.grid.place(node);
        let along = |axis: usize| {
            at[axis].checked_sub(self.first[axis]).filter(|index| *index < self.size.0[axis])
        };
        Some(self.size.node([along(0)?, along(1)?, along(2)?]))
    }

    fn share(&self, node: usize) -> f64 {
        self.index(node).map_or(0.0, |index| self.shares[index].into())
    }

    /// A node is in or out, unless its cell holds charge. A surface that passes the grid's far edge
    /// is closed short of it, and of the corners at which flux comes in from afar.
    fn weigh_nodes(&mut self) {
        let (grid, mut shares) = (&self.solved.grid, vec![0.0; self.size.len()]);
        self.size.for_rows(&mut shares, |first, out| {
            let [_, y, z] = self.size.place(first);
            for (x, out) in out.iter_mut().enumerate() {
                let at = self.in_grid([x, y, z]);
                let is_within = grid.is_inner(at) && (2..grid.size().0[0] - 2).contains(&at[0]);
                *out = f32::from(is_within && (self.distance)(grid.position(at)) < 0.0);
            }
        });
        let loads = self.network.loads.par_iter().with_min_len(1024);
        let cut: Vec<_> = loads
            .filter_map(|&(node, _)| Some((self.index(node)?, self.share_of_cloud(node)?)))
            .collect();
        cut.into_iter().for_each(|(index, share)| shares[index] = share as f32);
        self.shares = shares;
    }

    /// The share of a cell's cloud that is inside, if the surface comes near.
    fn share_of_cloud(&self, node: usize) -> Option<f64> {
        let (grid, at) = (&self.solved.grid, self.solved.grid.place(node));
        let middle = grid.middle(at);
        let widths = grid.widths(at) * DVec3::new(1.0, 1.0, f64::from(!self.setting.is_flat));
        if (self.distance)(middle).abs() > widths.length() {
            return None;
        }
        let point = |place: DVec3| middle + widths * place;
        let to_cloud = |place| {
            let each = self.setting.space_charges.iter().map(|hull| hull.nearest(point(place)).distance);
            each.fold(f64::INFINITY, f64::min)
        };
        let dimensions = grid.dimensions();
        let filled = shares_inside(dimensions, to_cloud);
        let inside = shares_inside(dimensions, |place| (self.distance)(point(place)));
        let both: f64 = filled.iter().zip(inside).map(|(filled, inside)| filled.min(inside)).sum();
        Some(both / filled.iter().sum::<f64>()).filter(|share| share.is_finite())
    }

    /// Through the edges that start in one layer of nodes, apart from the flux along links.
    fn through_edges(&self, z: usize) -> Outflow {
        let (grid, mut found) = (&self.solved.grid, Outflow::default());
        let (Size(size), strides) = (self.size, self.size.strides());
        for at in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y, z])) {
            let index = self.size.node(at);
            for axis in (0..3).filter(|&axis| at[axis] + 1 < size[axis]) {
                let outward = self.shares[index] - self.shares[index + strides[axis]];
                if outward != 0.0 {
                    self.add_edge(grid.node(self.in_grid(at)), axis, outward.into(), &mut found);
                }
            }
        }
        found
    }

    fn add_edge(&self, node: usize, axis: usize, outward: f64, found: &mut Outflow) {
        let (Guess { grid, matter, potential }, setting) = (self.solved, self.setting);
        let (at, next) = (grid.place(node), node + grid.strides()[axis]);
        let link = self.network.link_on(node, axis);
        if let (None, Some(region), true) =
            (link, matter[node].region(), matter[node] == matter[next])
        {
            let fall = f64::from(potential[node]) - f64::from(potential[next]);
            found.flux +=
                outward * setting.permittivity(region) * grid.conductance(at, axis) * fall;
        }
        let is_lit = |node: usize| matter[node].region().is_some_and(|r| setting.weight(r) > 0.0);
        match link {
            Some(link) if link.source_flux != 0.0 => found.flux -= outward * link.source_flux,
            _ if is_lit(node) || is_lit(next) => {}
            _ => self.add_unlit_face(at, axis, outward, &mut found.unlit),
        }
    }

    /// Gauss-Legendre points on the face between a node and the next, in the scene's frame.
    fn add_unlit_face(&self, at: Place, axis: usize, outward: f64, to: &mut Vec<(DVec3, DVec3)>) {
        let (grid, pose) = (&self.solved.grid, &self.setting.pose);
        let (centre, widths) = (grid.face_centre(at, axis), grid.widths(at));
        let widest = WIDEST_FACE * centre.length().max(1.0);
        let [us, vs] = [1, 2].map(|step| {
            let side = (axis + step) % 3;
            if side >= grid.dimensions() {
                return vec![DVec3::ZERO];
            }
            let parts = (widths[side] / widest).ceil();
            let offset =
                |k: u32| f64::from(k / 2) + 0.5 + [-0.5, 0.5][k as usize % 2] / 3f64.sqrt();
            let point = |k| DVec3::AXES[side] * widths[side] * (offset(k) / parts - 0.5);
            (0..2 * parts as u32).map(point).collect()
        });
        let area = grid.area(at, axis) * pose.scale.powi(grid.dimensions() as i32 - 1);
        let area =
            pose.scene_from_local.col(axis) * (outward * area / (us.len() * vs.len()) as f64);
        to.extend(
            us.iter().flat_map(|u| vs.iter().map(move |v| (pose.scene(centre + u + v), area))),
        );
    }

    /// The flux along links and surfaces, and the charge from which it comes.
    fn through_network(&self) -> Outflow {
        let Network { links, fluxes, sheared, loads } = self.network;
        let of_link = |(link, flux): (&Link, &f64)| {
            let mut sums = DVec3::ZERO;
            for (end, outward) in [*flux, -flux].into_iter().enumerate() {
                let (terminal, conductors) = (link.ends[end], &self.setting.conductors);
                let metal = terminal.matter.conductor().map(|k| &conductors[k]);
                if let Some(hull) = metal.filter(|hull| !hull.is_plane()) {
                    let inside = outward * self.share_of_patch(link, end, hull);
                    sums += DVec3::new(inside, inside, flux.abs());
                } else if terminal.matter.region().is_some() {
                    sums.x += outward * self.share(terminal.node);
                }
            }
            sums
        };
        let parts = links.par_chunks(1024).zip(fluxes.par_chunks(1024));
        let parts: Vec<DVec3> =
            parts.map(|(links, fluxes)| links.iter().zip(fluxes).map(of_link).sum()).collect();
        let [flux, charge, gross] = parts.into_iter().sum::<DVec3>().to_array();
        let gained = |gains: &[(usize, f64)]| {
            gains.iter().map(|&(node, flux)| flux * self.share(node)).sum::<f64>()
        };
        Outflow {
            flux: flux - gained(sheared),
            unlit: Vec::new(),
            charge: charge + gained(loads),
            gross: gross + loads.iter().map(|load| load.1.abs()).sum::<f64>(),
        }
    }

    /// The share that is inside of the patch of metal on which a link ends.
    fn share_of_patch(&self, link: &Link, end: usize, hull: &PlacedSolid) -> f64 {
        let (grid, axis) = (&self.solved.grid, link.axis);
        let place = grid.place(link.ends[0].node);
        let (mut foot, mut widths) = (grid.position(place), grid.widths(place));
        foot[axis] = link.span[end];
        widths[axis] = 0.0;
        widths.z *= f64::from(!self.setting.is_flat);
        let distance = (self.distance)(foot);
        if distance.abs() > (1.0 + STEEPEST_PATCH) * widths.length() {
            return f64::from(distance < 0.0);
        }
        // Clear of a sheet's two faces, so that the patch keeps to its own.
        let foot = foot + DVec3::AXES[axis] * [1e-6, -1e-6][end];
        let normal = hull.nearest(foot).normal;
        let climb = normal / normal[axis].abs().max(STEEPEST_PATCH.recip()).copysign(normal[axis]);
        let sides: Vec<usize> = (0..grid.dimensions()).filter(|side| *side != axis).collect();
        let shift = grid.middle(place) - grid.position(place);
        let to_surface = |part: DVec3| {
            let mut at = foot;
            for (&side, part) in sides.iter().zip(part.to_array()) {
                let across = shift[side] + widths[side] * part;
                at[side] += across;
                at[axis] -= across * climb[side];
            }
            let nearest = hull.nearest(at);
            (self.distance)(at - nearest.normal * nearest.distance)
        };
        let shares = shares_inside(sides.len(), to_surface);
        shares.iter().sum::<f64>() / shares.len() as f64
    }
}

/// For each part of a unit segment, square or cube about the origin, the share in which `distance` is
/// negative, as judged from its corners.
fn shares_inside(dimensions: usize, distance: impl Fn(DVec3) -> f64) -> Vec<f64> {
    let lattice =
        |side: usize| Size([0, 1, 2].map(|axis| if axis < dimensions { side } else { 1 }));
    let places = |size: Size| (0..size.len()).map(move |k| size.place(k));
    let point = |at: Place| DVec3::from_array(at.map(|k| k as f64 / PARTS as f64 - 0.5));
    let values: Vec<f64> = places(lattice(PARTS + 1)).map(|at| distance(point(at))).collect();
    let index = |at: Place| lattice(PARTS + 1).node(at);
    let corners: Vec<usize> = places(lattice(2)).map(index).collect();
    let share = |part: Place| {
        let corners = corners.iter().map(|corner| values[index(part) + corner]);
        let inside: f64 = corners.clone().map(|value| (-value).max(0.0)).sum();
        inside / corners.map(f64::abs).sum::<f64>().max(f64::MIN_POSITIVE)
    };
    places(lattice(PARTS)).map(share).collect()
}
