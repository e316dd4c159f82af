//! The response as a sum over equivalent charges, which holds at any distance.
//!
//! This is a discrete Green's identity. Truncate the grid's potential at the boundary of one region
//! and apply the plain Laplacian: what is left is a layer of charges beside the boundary, whose
//! field is the response inside the region. It assumes one permittivity in each region. Summing the
//! layer gives probes more digits than interpolation would.
//!
//! The exterior layer is also compressed, by Lagrange interpolation, to a few hundred proxy charges
//! at Chebyshev nodes. Lines follow those beyond the table.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use kernels::bodies::PROXIES_FROM;
use rayon::prelude::*;

use super::domain::{Domain, Material};
use super::node_set::NodeSet;
use super::response_sample::ResponseSample;
use super::size::Size;
use super::state::State;
use super::system::{Link, System};
use super::tangential::TangentialFlux;
use crate::scene::Extent;

const LANES: usize = 8;

/// x, y, z and flux, for several charges at a time. Spare lanes repeat a position with no flux.
type Block = [[f64; LANES]; 4];

fn charges_in(blocks: &[Block]) -> impl Iterator<Item = (DVec3, f64)> + Clone {
    let lanes = blocks
        .iter()
        .flat_map(|[x, y, z, flux]| (0..LANES).map(|k| (DVec3::new(x[k], y[k], z[k]), flux[k])));
    lanes.filter(|charge| charge.1 != 0.0)
}

/// Charges in local units, each as the flux that leaves it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChargeLayer {
    blocks: Vec<Block>,
    /// The potential to add.
    pub base: f64,
}

impl ChargeLayer {
    fn new(charges: &[(DVec3, f64)], base: f64) -> Self {
        let block = |part: &[(DVec3, f64)]| {
            let lane =
                |k: usize| part.get(k).map_or(part[0].0.extend(0.0), |(at, flux)| at.extend(*flux));
            [0, 1, 2, 3].map(|row| std::array::from_fn(|k| lane(k)[row]))
        };
        Self { blocks: charges.chunks(LANES).map(block).collect(), base }
    }

    pub fn charges(&self) -> impl Iterator<Item = (DVec3, f64)> + Clone {
        charges_in(&self.blocks)
    }

    /// The field at a point, with that of the images below a ground plane, and the potential if
    /// asked.
    pub fn read(&self, domain: &Domain, at: DVec3, with_potential: bool) -> ResponseSample {
        let simd = fearless_simd::Level::new();
        let sum = |at: DVec3| {
            let (field, mut potential) =
                fearless_simd::dispatch!(simd, _ => self.sum(at, domain.is_two_d));
            if domain.is_two_d && with_potential {
                potential = self.logarithms(at, domain.pose.scale);
            }
            ResponseSample { weight: 0.0, field, potential }
        };
        let mut sample = sum(at);
        if domain.has_plane() {
            let image = sum(at.with_y(-at.y));
            sample.field -= image.field.with_y(-image.field.y);
            sample.potential -= image.potential;
        }
        let sample = sample.scaled(if domain.is_two_d { 1.0 / TAU } else { 0.5 / TAU });
        ResponseSample { potential: sample.potential + self.base, ..sample }
    }

    #[inline(always)]
    fn sum(&self, at: DVec3, is_two_d: bool) -> (DVec3, f64) {
        let mut sums = [[0.0; LANES]; 4];
        let mut add = |[x, y, z, flux]: &Block, is_two_d: bool| {
            for k in 0..LANES {
                let (dx, dy, dz) = (at.x - x[k], at.y - y[k], at.z - z[k]);
                let inverse = (dx * dx + dy * dy + dz * dz).recip();
                let potential = if is_two_d { flux[k] } else { flux[k] * inverse.sqrt() };
                sums[0][k] += dx * (potential * inverse);
                sums[1][k] += dy * (potential * inverse);
                sums[2][k] += dz * (potential * inverse);
                sums[3][k] += potential;
            }
        };
        if is_two_d {
            self.blocks.iter().for_each(
                #[inline(always)]
                |block| add(block, true),
            );
        } else {
            self.blocks.iter().for_each(
                #[inline(always)]
                |block| add(block, false),
            );
        }
        let [x, y, z, potential] = sums.map(|lanes| lanes.iter().sum());
        (DVec3::new(x, y, z), potential)
    }

    /// Line charges' potential, which is zero one scene unit from each.
    fn logarithms(&self, at: DVec3, scale: f64) -> f64 {
        self.charges()
            .map(|(from, flux)| -0.5 * flux * (at.distance_squared(from) * scale * scale).ln())
            .sum()
    }

    /// Proxy charges that have the same field from [`PROXIES_FROM`] outwards.
    pub fn proxies(&self, is_two_d: bool) -> Self {
        let extent = Extent::of(self.charges().map(|charge| charge.0));
        if extent.is_empty() {
            return self.clone();
        }
        let (centre, half) = (extent.centre(), (extent.max - extent.min) / 2.0);
        let error: f64 = if is_two_d { 1e-3 } else { 8e-3 };
        let nodes = half.to_array().map(|half| {
            let count =
                (-error.ln() / (f64::from(PROXIES_FROM) / half).asinh()).ceil().max(1.0) as u32;
            (0..count)
                .map(|k| half * (PI * (f64::from(k) + 0.5) / f64::from(count)).cos())
                .collect::<Vec<_>>()
        });
        let spread = |blocks: &[Block]| {
            let mut fluxes = vec![0.0; nodes.iter().map(Vec::len).product()];
            let mut basis = nodes.clone();
            for (at, flux) in charges_in(blocks) {
                (0..3)
                    .for_each(|axis| lagrange(&nodes[axis], (at - centre)[axis], &mut basis[axis]));
                let rows = basis[2].iter().flat_map(|z| basis[1].iter().map(move |y| flux * y * z));
                for (row, part) in fluxes.chunks_exact_mut(basis[0].len()).zip(rows) {
                    row.iter_mut().zip(&basis[0]).for_each(|(sum, x)| *sum += part * x);
                }
            }
            fluxes
        };
        let parts: Vec<Vec<f64>> = self.blocks.par_chunks(256).map(spread).collect();
        let fluxes = (0..parts[0].len()).map(|k| parts.iter().map(|part| part[k]).sum());
        let size = Size([0, 1, 2].map(|axis| nodes[axis].len()));
        let position = |k| centre + DVec3::from([0, 1, 2].map(|d| nodes[d][size.coords(k)[d]]));
        let charges: Vec<_> = fluxes.enumerate().map(|(k, flux)| (position(k), flux)).collect();
        Self::new(&charges, self.base)
    }
}

/// The value at a point of each Lagrange polynomial through the nodes.
fn lagrange(nodes: &[f64], at: f64, out: &mut [f64]) {
    for (out, own) in out.iter_mut().zip(nodes) {
        let others = nodes.iter().filter(|other| *other != own);
        let (above, below) = others.fold((1.0, 1.0), |(above, below), other| {
            (above * (at - other), below * (own - other))
        });
        *out = above / below;
    }
}

/// The layer of each region.
pub(crate) fn layers(
    system: &System,
    tangential: &[TangentialFlux],
    state: &State,
) -> Vec<ChargeLayer> {
    let domain = &*system.domain;
    let mut layers = cut_off_layers(system, tangential, &state.potential);
    if domain.dielectrics.is_empty() && (domain.weight(0) == 0.0 || domain.sources_are_exterior()) {
        layers[0] = induced_layer(system, state);
    }
    layers
}

/// Where only metal bounds the exterior region, and hides no sources from it, its layer is simply
/// the charge on the metal. That needs no dipoles, so it keeps its digits in a conductor's shadow.
fn induced_layer(system: &System, state: &State) -> ChargeLayer {
    let System { grid, domain, .. } = system;
    let on_metal = |link: &Link, end: usize| {
        let conductor = link.ends[end].material.conductor()?;
        let mut at = grid.position(grid.coords(link.ends[0].node));
        at[link.axis] = link.span[0].midpoint(link.span[1]);
        let is_exterior = !domain.conductors[conductor].is_plane() && domain.region_at(at) == 0;
        at[link.axis] = link.span[end];
        is_exterior.then(|| (at, state.flux(link) * [1.0, -1.0][end]))
    };
    let metal =
        system.links.iter().flat_map(|link| [on_metal(link, 0), on_metal(link, 1)]).flatten();
    let loads = system.loads.iter().filter(|load| system.material[load.0] == Material::EXTERIOR);
    let loads = loads.map(|&(node, flux)| (grid.position(grid.coords(node)), flux));
    ChargeLayer::new(&metal.chain(loads).collect::<Vec<_>>(), 0.0)
}

fn cut_off_layers(
    system: &System,
    tangential: &[TangentialFlux],
    potential: &[f64],
) -> Vec<ChargeLayer> {
    let System { grid, domain, .. } = system;
    let strides = grid.strides();
    let edges = system.links.iter().map(|link| link.ends.map(|end| end.node));
    let edges = edges.filter(|nodes| nodes.iter().all(|&node| grid.is_inner(grid.coords(node))));
    let loads = system.loads.iter().chain(tangential.iter().flat_map(|face| &face.outlets));
    let nodes = NodeSet::new(grid.len(), edges.flatten().chain(loads.map(|load| load.0))).nodes;

    // A constant inside a closed surface has no field, so taking it off leaves less to cancel.
    let mut means = vec![(0.0, 0.0); domain.regions()];
    for &node in nodes.iter().filter(|_| !domain.has_plane()) {
        if let Some(region) = system.material[node].region() {
            let (mean, count) = &mut means[region];
            *count += 1.0;
            *mean += (potential[node] - *mean) / *count;
        }
    }
    let charges_at = |&node: &usize| {
        let coords = grid.coords(node);
        let mut arms = [(node, 0.0); 6];
        for axis in 0..grid.dimensions() {
            let (area, line) = (grid.area(coords, axis), &grid.axes[axis]);
            arms[2 * axis] = (node - strides[axis], area / line.step(coords[axis] - 1));
            arms[2 * axis + 1] = (node + strides[axis], area / line.step(coords[axis]));
        }
        let stencil = arms.iter().map(|arm| arm.0).chain([node]);
        let mut regions: Vec<_> = stencil.filter_map(|n| system.material[n].region()).collect();
        regions.sort_unstable();
        regions.dedup();
        let means = &means;
        regions.into_iter().map(move |region| {
            let is_inside = |n: usize| system.material[n].region() == Some(region);
            let cut = |n: usize| if is_inside(n) { potential[n] - means[region].0 } else { 0.0 };
            let flux: f64 = arms.iter().map(|&(other, g)| g * (cut(node) - cut(other))).sum();
            (region, grid.position(coords), flux)
        })
    };
    let found: Vec<_> =
        nodes.par_iter().flat_map_iter(charges_at).filter(|charge| charge.2 != 0.0).collect();
    let mut charges = vec![Vec::new(); domain.regions()];
    found.into_iter().for_each(|(region, at, flux)| charges[region].push((at, flux)));
    let base = |region: usize| if region == 0 { 0.0 } else { means[region].0 };
    (0..charges.len()).map(|region| ChargeLayer::new(&charges[region], base(region))).collect()
}
