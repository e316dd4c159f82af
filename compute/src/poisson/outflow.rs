//! The solved field's flux through a closed surface, and the free charge within it.
//!
//! Interpolated between nodes, the field is good only to a per cent beside a surface. The solver's
//! own values are the flux densities along its edges, so the integral is taken over those: wherever
//! an edge pierces the surface, the density along it times the area of the cell's face. An edge
//! that ends on metal ends where the metal truly is, on a patch of which the surface may hold a
//! part.

use glam::DVec3;
use rayon::prelude::*;

use super::domain::Domain;
use super::gridded::Network;
use super::response::Response;
use super::size::{Coords, Size};
use super::solution::GridSolution;
use super::system::Link;
use crate::scene::Extent;
use crate::scene::geometry::PlacedSolid;

/// A patch or a cell that the surface cuts is looked at in so many parts along each side.
const PARTS: usize = 4;
/// How far a patch may climb for each unit across its edge.
const MAX_PATCH_SLOPE: f64 = 4.0;
/// Two points along each side integrate the sources' field over a face that is no wider than this
/// fraction of its distance from the middle.
const MAX_FACE_WIDTH: f64 = 0.25;

/// A quadrature point, with the outward area that it stands for, in scene coordinates.
pub(crate) struct AreaElement {
    pub at: DVec3,
    pub area: DVec3,
}

/// In the scene's units of charge. A ground plane counts as outside.
#[derive(Default)]
pub(crate) struct Outflow {
    /// The flux of D, less that of the sources' own field except through the `grid_only` areas.
    pub flux: f64,
    /// Where the grid holds the whole field, because no source is kept analytic on either side.
    pub grid_only: Vec<AreaElement>,
    /// The charge inside, on conductors and in space charges.
    pub charge: f64,
    /// The sum of the magnitudes of all such charge, inside or not.
    pub gross: f64,
}

impl Response {
    /// `distance` is that to a surface, negative inside, which lies within `bounds`.
    pub(crate) fn outflow(
        &self,
        bounds: Extent,
        distance: &(dyn Fn(DVec3) -> f64 + Sync),
    ) -> Option<Outflow> {
        let (domain, gridded) = (&*self.domain, self.gridded.as_ref()?);
        let distance = |at: DVec3| distance(domain.pose.scene(at)) / domain.pose.scale;
        let mut cut = Cut::new(domain, &gridded.solution, &gridded.network, &distance, bounds);
        cut.weigh_nodes();
        let layers: Vec<Outflow> =
            (0..cut.size.0[2]).into_par_iter().map(|z| cut.through_edges(z)).collect();
        let mut sum = cut.through_network();
        for layer in layers {
            sum.flux += layer.flux;
            sum.grid_only.extend(layer.grid_only);
        }
        let [flux, charge, gross] =
            [sum.flux, sum.charge, sum.gross].map(|flux| flux / domain.flux_per_charge);
        Some(Outflow { flux, charge, gross, ..sum })
    }
}

/// The part of the grid around a surface, and how much of each node the surface holds.
struct Cut<'a> {
    domain: &'a Domain,
    solved: &'a GridSolution,
    network: &'a Network,
    /// In local units.
    distance: &'a (dyn Fn(DVec3) -> f64 + Sync),
    first: Coords,
    size: Size,
    fractions: Vec<f32>,
}

impl<'a> Cut<'a> {
    fn new(
        domain: &'a Domain,
        solved: &'a GridSolution,
        network: &'a Network,
        distance: &'a (dyn Fn(DVec3) -> f64 + Sync),
        bounds: Extent,
    ) -> Self {
        let corner = |k: u32| {
            let is_high = glam::BVec3::from_array([1, 2, 4].map(|bit| k & bit != 0));
            domain.local(DVec3::select(is_high, bounds.max, bounds.min))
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
        Self { domain, solved, network, distance, first, size, fractions: Vec::new() }
    }

    fn in_grid(&self, coords: Coords) -> Coords {
        [0, 1, 2].map(|axis| coords[axis] + self.first[axis])
    }

    fn index(&self, node: usize) -> Option<usize> {
        let at = self.solved.grid.coords(node);
        let along = |axis: usize| {
            at[axis].checked_sub(self.first[axis]).filter(|index| *index < self.size.0[axis])
        };
        Some(self.size.node([along(0)?, along(1)?, along(2)?]))
    }

    fn fraction(&self, node: usize) -> f64 {
        self.index(node).map_or(0.0, |index| self.fractions[index].into())
    }

    /// A node is in or out, unless its cell holds charge. A surface that passes the grid's outer
    /// boundary is closed short of it, and of the corners at which flux comes in from infinity.
    fn weigh_nodes(&mut self) {
        let (grid, mut fractions) = (&self.solved.grid, vec![0.0; self.size.len()]);
        self.size.for_rows(&mut fractions, |first, out| {
            let [_, y, z] = self.size.coords(first);
            for (x, out) in out.iter_mut().enumerate() {
                let at = self.in_grid([x, y, z]);
                let is_within = grid.is_inner(at) && (2..grid.size().0[0] - 2).contains(&at[0]);
                *out = f32::from(is_within && (self.distance)(grid.position(at)) < 0.0);
            }
        });
        let loads = self.network.loads.par_iter().with_min_len(1024);
        let cut: Vec<_> = loads
            .filter_map(|&(node, _)| Some((self.index(node)?, self.charge_inside(node)?)))
            .collect();
        cut.into_iter().for_each(|(index, fraction)| fractions[index] = fraction as f32);
        self.fractions = fractions;
    }

    /// The fraction of a cell's space charge that is inside, if the surface comes near.
    fn charge_inside(&self, node: usize) -> Option<f64> {
        let (grid, at) = (&self.solved.grid, self.solved.grid.coords(node));
        let middle = grid.middle(at);
        let widths = grid.widths(at) * DVec3::new(1.0, 1.0, f64::from(!self.domain.is_two_d));
        if (self.distance)(middle).abs() > widths.length() {
            return None;
        }
        let point = |offset: DVec3| middle + widths * offset;
        let to_charge = |offset| {
            let each =
                self.domain.space_charges.iter().map(|solid| solid.nearest(point(offset)).distance);
            each.fold(f64::INFINITY, f64::min)
        };
        let dimensions = grid.dimensions();
        let filled = fractions_inside(dimensions, to_charge);
        let inside = fractions_inside(dimensions, |offset| (self.distance)(point(offset)));
        let both: f64 = filled.iter().zip(inside).map(|(filled, inside)| filled.min(inside)).sum();
        Some(both / filled.iter().sum::<f64>()).filter(|fraction| fraction.is_finite())
    }

    /// Through the edges that start in one layer of nodes, apart from the flux along links.
    fn through_edges(&self, z: usize) -> Outflow {
        let (grid, mut found) = (&self.solved.grid, Outflow::default());
        let (Size(size), strides) = (self.size, self.size.strides());
        for at in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y, z])) {
            let index = self.size.node(at);
            for axis in (0..3).filter(|&axis| at[axis] + 1 < size[axis]) {
                let outward = self.fractions[index] - self.fractions[index + strides[axis]];
                if outward != 0.0 {
                    self.add_edge(grid.node(self.in_grid(at)), axis, outward.into(), &mut found);
                }
            }
        }
        found
    }

    fn add_edge(&self, node: usize, axis: usize, outward: f64, found: &mut Outflow) {
        let (GridSolution { grid, material, potential }, domain) = (self.solved, self.domain);
        let (at, next) = (grid.coords(node), node + grid.strides()[axis]);
        let link = self.network.link_on(node, axis);
        if let (None, Some(region), true) =
            (link, material[node].region(), material[node] == material[next])
        {
            let fall = f64::from(potential[node]) - f64::from(potential[next]);
            found.flux += outward * domain.permittivity(region) * grid.conductance(at, axis) * fall;
        }
        let has_sources =
            |node: usize| material[node].region().is_some_and(|r| domain.weight(r) > 0.0);
        match link {
            Some(link) if link.source_flux != 0.0 => found.flux -= outward * link.source_flux,
            _ if has_sources(node) || has_sources(next) => {}
            _ => self.add_face(at, axis, outward, &mut found.grid_only),
        }
    }

    /// Gauss-Legendre points on the face between a node and the next, in the scene's frame.
    fn add_face(&self, at: Coords, axis: usize, outward: f64, to: &mut Vec<AreaElement>) {
        let (grid, pose) = (&self.solved.grid, &self.domain.pose);
        let (centre, widths) = (grid.face_centre(at, axis), grid.widths(at));
        let widest = MAX_FACE_WIDTH * centre.length().max(1.0);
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
        let points = us.iter().flat_map(|u| vs.iter().map(move |v| pose.scene(centre + u + v)));
        to.extend(points.map(|at| AreaElement { at, area }));
    }

    /// The flux along links and surfaces, and the charge from which it comes.
    fn through_network(&self) -> Outflow {
        let Network { links, fluxes, tangential, loads } = self.network;
        let of_link = |(link, flux): (&Link, &f64)| {
            let mut sums = DVec3::ZERO;
            for (end, outward) in [*flux, -flux].into_iter().enumerate() {
                let (terminal, conductors) = (link.ends[end], &self.domain.conductors);
                let metal = terminal.material.conductor().map(|k| &conductors[k]);
                if let Some(solid) = metal.filter(|solid| !solid.is_plane()) {
                    let inside = outward * self.patch_inside(link, end, solid);
                    sums += DVec3::new(inside, inside, flux.abs());
                } else if terminal.material.region().is_some() {
                    sums.x += outward * self.fraction(terminal.node);
                }
            }
            sums
        };
        let parts = links.par_chunks(1024).zip(fluxes.par_chunks(1024));
        let parts: Vec<DVec3> =
            parts.map(|(links, fluxes)| links.iter().zip(fluxes).map(of_link).sum()).collect();
        let [flux, charge, gross] = parts.into_iter().sum::<DVec3>().to_array();
        let gained = |gains: &[(usize, f64)]| {
            gains.iter().map(|&(node, flux)| flux * self.fraction(node)).sum::<f64>()
        };
        Outflow {
            flux: flux - gained(tangential),
            grid_only: Vec::new(),
            charge: charge + gained(loads),
            gross: gross + loads.iter().map(|load| load.1.abs()).sum::<f64>(),
        }
    }

    /// The fraction that is inside of the patch of metal on which a link ends.
    fn patch_inside(&self, link: &Link, end: usize, solid: &PlacedSolid) -> f64 {
        let (grid, axis) = (&self.solved.grid, link.axis);
        let coords = grid.coords(link.ends[0].node);
        let (mut foot, mut widths) = (grid.position(coords), grid.widths(coords));
        foot[axis] = link.span[end];
        widths[axis] = 0.0;
        widths.z *= f64::from(!self.domain.is_two_d);
        let distance = (self.distance)(foot);
        if distance.abs() > (1.0 + MAX_PATCH_SLOPE) * widths.length() {
            return f64::from(distance < 0.0);
        }
        // Clear of a sheet's two faces, so that the patch keeps to its own.
        let foot = foot + DVec3::AXES[axis] * [1e-6, -1e-6][end];
        let normal = solid.nearest(foot).normal;
        let climb = normal / normal[axis].abs().max(MAX_PATCH_SLOPE.recip()).copysign(normal[axis]);
        let sides: Vec<usize> = (0..grid.dimensions()).filter(|side| *side != axis).collect();
        let shift = grid.middle(coords) - grid.position(coords);
        let to_surface = |part: DVec3| {
            let mut at = foot;
            for (&side, part) in sides.iter().zip(part.to_array()) {
                let across = shift[side] + widths[side] * part;
                at[side] += across;
                at[axis] -= across * climb[side];
            }
            let nearest = solid.nearest(at);
            (self.distance)(at - nearest.normal * nearest.distance)
        };
        let fractions = fractions_inside(sides.len(), to_surface);
        fractions.iter().sum::<f64>() / fractions.len() as f64
    }
}

/// For each part of a unit segment, square or cube about the origin, the fraction in which
/// `distance` is negative, as judged from its corners.
fn fractions_inside(dimensions: usize, distance: impl Fn(DVec3) -> f64) -> Vec<f64> {
    let lattice =
        |side: usize| Size([0, 1, 2].map(|axis| if axis < dimensions { side } else { 1 }));
    let points = |size: Size| (0..size.len()).map(move |k| size.coords(k));
    let point = |at: Coords| DVec3::from_array(at.map(|k| k as f64 / PARTS as f64 - 0.5));
    let values: Vec<f64> = points(lattice(PARTS + 1)).map(|at| distance(point(at))).collect();
    let index = |at: Coords| lattice(PARTS + 1).node(at);
    let corners: Vec<usize> = points(lattice(2)).map(index).collect();
    let fraction = |part: Coords| {
        let corners = corners.iter().map(|corner| values[index(part) + corner]);
        let inside: f64 = corners.clone().map(|value| (-value).max(0.0)).sum();
        inside / corners.map(f64::abs).sum::<f64>().max(f64::MIN_POSITIVE)
    };
    points(lattice(PARTS)).map(fraction).collect()
}
