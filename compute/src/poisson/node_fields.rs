//! The field at each node of a solved grid, by finite differences that never cross a surface.

use bytemuck::Zeroable;
use kernels::bodies::{Entry, NO_ZONE};

use super::grid::Axis;
use super::size::Coords;
use super::state::State;
use super::system::System;

pub(crate) struct NodeFields<'a> {
    pub system: &'a System,
    state: &'a State,
    /// Along each axis, the weights of the potential drops on the edges before and after each node.
    rates: [Vec<[f64; 2]>; 3],
}

fn rates(axis: &Axis) -> Vec<[f64; 2]> {
    let inner = axis.nodes.array_windows().map(|[before, own, after]| {
        let (prev, next) = (own - before, after - own);
        [next / prev, prev / next].map(|ratio| ratio / (prev + next))
    });
    [[0.0; 2]].into_iter().chain(inner).collect()
}

impl<'a> NodeFields<'a> {
    pub fn new(system: &'a System, state: &'a State) -> Self {
        Self { system, state, rates: system.grid.axes.each_ref().map(rates) }
    }

    pub fn zone(&self, coords: Coords) -> u32 {
        let System { domain, grid, material, .. } = self.system;
        let region = material[grid.node(coords)].region();
        region.map_or(NO_ZONE, |region| domain.zone(region, grid.position(coords)))
    }

    /// A run of nodes along x.
    pub fn row(&self, start @ [x, y, z]: Coords, out: &mut [Entry]) {
        let System { domain, grid, material, cuts, .. } = self.system;
        let (cuts, potential, strides) = (&**cuts, &*self.state.potential, grid.strides());
        let (first, mut done) = (grid.node(start), 0);
        for run in material[first..][..out.len()].chunk_by(|a, b| a == b) {
            let nodes = done..done + run.len();
            done = nodes.end;
            let Some(region) = run[0].region() else {
                out[nodes].fill(Entry { zone: NO_ZONE, ..Entry::zeroed() });
                continue;
            };
            let weight = domain.weight(region) as f32;
            for i in nodes {
                let (node, coords, mut field) = (first + i, [x + i, y, z], [0.0; 3]);
                for axis in 0..grid.dimensions() {
                    let (before, after) = (node - strides[axis], node + strides[axis]);
                    field[axis] = if (cuts[before] | cuts[node]) & (1 << axis) == 0 {
                        let [prev, next] = self.rates[axis][coords[axis]];
                        prev * (potential[before] - potential[node])
                            + next * (potential[node] - potential[after])
                    } else {
                        self.beside_a_surface(node, coords, axis, region)
                    } as f32;
                }
                let zone = domain.zone(region, grid.position(coords));
                out[i] = Entry { field, weight, potential: potential[node] as f32, zone, next: 0 };
            }
        }
    }

    /// From the field on the edges to either side. An edge that ends on metal gives it through its
    /// flux. One that crosses into another dielectric mixes two fields, so it is passed over.
    fn beside_a_surface(&self, node: usize, coords: Coords, axis: usize, region: usize) -> f64 {
        let (system, potential) = (self.system, &self.state.potential);
        let (line, stride, i) =
            (&system.grid.axes[axis], system.grid.strides()[axis], coords[axis]);
        let first_of = |edge: usize| node + edge * stride - i * stride;
        let is_uncut = |edge: usize| !system.is_cut(first_of(edge), axis);
        let uncut = |edge: usize| {
            (potential[first_of(edge)] - potential[first_of(edge) + stride]) / line.step(edge)
        };
        let between = |(a, at_a): (usize, f64), (b, at_b): (usize, f64)| {
            let middle = |edge: usize| line.nodes[edge].midpoint(line.nodes[edge + 1]);
            at_a + (at_b - at_a) * (line.nodes[i] - middle(a)) / (middle(b) - middle(a))
        };
        let weight = system.domain.weight(region);
        let read = |edge: usize| {
            let links = system.links_on(first_of(edge), axis);
            let Some(link) = (if edge == i { links.first() } else { links.last() }) else {
                return (uncut(edge), false);
            };
            let of_sources = if self.state.with_sources { weight * link.source_flux } else { 0.0 };
            let flux = self.state.flux(link) / system.domain.permittivity(region) - of_sources;
            (flux / system.grid.area(coords, axis), link.is_interface())
        };
        match (read(i - 1), read(i)) {
            ((prev, false), (_, true)) if is_uncut(i - 1) && i >= 2 && is_uncut(i - 2) => {
                between((i - 2, uncut(i - 2)), (i - 1, prev))
            }
            ((_, true), (next, false)) if is_uncut(i) && is_uncut(i + 1) => {
                between((i, next), (i + 1, uncut(i + 1)))
            }
            ((prev, _), (next, _)) => between((i - 1, prev), (i, next)),
        }
    }
}
