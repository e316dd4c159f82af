//! The residual of a state, matrix-free and in f64.
//!
//! The flux along uncut edges follows from the grid's spacing. Links, loads and tangential fluxes
//! touch few nodes, which keep lists of what reaches them.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::node_set::NodeSet;
use super::state::State;
use super::system::{Link, System, Terminal};
use super::tangential::TangentialFlux;

/// The fewest links or touched nodes that are worth handing to another thread.
const MIN_TASK: usize = 1 << 12;

pub(crate) struct Residual<'a> {
    system: &'a System,

    touched: NodeSet,
    /// For each touched node, where its weights begin, and then the end.
    starts: Vec<usize>,
    /// The index of a flux (links first, then tangential fluxes), and the fraction that a node
    /// gains.
    weights: Vec<(usize, f64)>,
    /// What the loads and the analytic sources put into each touched node.
    source_terms: Vec<f64>,
    /// The matrix's diagonal at each.
    diagonals: Vec<f64>,
    inverse_steps: [Vec<f64>; 3],
}

impl<'a> Residual<'a> {
    pub fn new(system: &'a System, tangential: &[TangentialFlux]) -> Self {
        let of_links = system.links.iter().enumerate().flat_map(|(k, link)| {
            link.free_ends().map(move |(end, inwards)| (end.node, (k, inwards)))
        });
        let of_tangential = tangential.iter().zip(system.links.len()..).flat_map(|(face, k)| {
            face.outlets.iter().map(move |&(node, weight)| (node, (k, weight)))
        });
        let gains = of_links.chain(of_tangential);
        let nodes = gains.clone().map(|gain| gain.0).chain(system.all_loads().map(|load| load.0));
        let touched = NodeSet::new(system.grid.len(), nodes);
        let (starts, weights) = touched.group(gains);

        let of_uncut_edges = |&node: &usize| system.uncut_conductance_at(node);
        let mut diagonals: Vec<f64> =
            touched.nodes.par_iter().with_min_len(MIN_TASK).map(of_uncut_edges).collect();
        let mut source_terms = vec![0.0; diagonals.len()];
        system.all_loads().for_each(|(node, flux)| source_terms[touched.rank(node)] += flux);
        for link in &system.links {
            for (end, inwards) in link.free_ends() {
                let is_analytic =
                    end.material.region().is_some_and(|r| system.domain.has_sources(r));
                source_terms[touched.rank(end.node)] -=
                    f64::from(is_analytic) * inwards * link.source_flux;
                diagonals[touched.rank(end.node)] += link.conductance;
            }
        }
        let inverse_steps = system.grid.axes.each_ref().map(|axis| axis.inverse_steps());
        Self { system, touched, starts, weights, source_terms, diagonals, inverse_steps }
    }

    fn along_links(&self, flux: impl Fn(&Link) -> f64 + Send + Sync) -> Vec<f64> {
        self.system.links.par_iter().with_min_len(MIN_TASK).map(flux).collect()
    }

    /// The flux into a touched node. Any that `fluxes` stops short of count as zero.
    #[inline]
    fn inflow(&self, rank: usize, fluxes: &[f64], state: &State) -> f64 {
        let weights = &self.weights[self.starts[rank]..self.starts[rank + 1]];
        let gains = weights.iter().filter_map(|&(k, weight)| Some(weight * fluxes.get(k)?));
        gains.sum::<f64>() + f64::from(state.with_sources) * self.source_terms[rank]
    }

    /// The norm of the right-hand side, which is the residual of a grid at zero. Each node is
    /// weighted by its diagonal.
    pub fn rhs_norm(&self, state: &State) -> f64 {
        let fixed =
            |end: Terminal| if end.material.region().is_some() { 0.0 } else { state.at(end) };
        let fluxes = self.along_links(|link| {
            let emf = f64::from(state.with_sources) * link.emf;
            link.conductance * (fixed(link.ends[0]) - fixed(link.ends[1]) + emf)
        });
        let squared = |(rank, diagonal): (usize, &f64)| {
            self.inflow(rank, &fluxes, state).powi(2) / diagonal.max(f32::MIN_POSITIVE.into())
        };
        let squares: Vec<f64> =
            self.diagonals.par_iter().enumerate().with_min_len(MIN_TASK).map(squared).collect();
        squares.iter().sum::<f64>().sqrt()
    }

    /// Writes the residual over `norm`. `along_surfaces` is the value of each tangential flux.
    pub fn row_writer(
        &self,
        state: &State,
        along_surfaces: &[f64],
        norm: f64,
    ) -> impl Fn(usize, &mut [f32]) + Sync {
        let mut fluxes = self.along_links(|link| state.flux(link));
        fluxes.extend(along_surfaces);
        let (columns, simd) = (self.system.grid.axes[0].len(), fearless_simd::Level::new());
        move |start, rows| {
            let mut sums = vec![0.0; columns];
            for (first, out) in (start..).step_by(columns).zip(rows.chunks_exact_mut(columns)) {
                dispatch!(simd, _ => {
                    self.through_uncut_edges(&state.potential, first, &mut sums);
                    for rank in self.touched.rank(first)..self.touched.rank(first + columns) {
                        sums[self.touched.nodes[rank] - first] += self.inflow(rank, &fluxes, state);
                    }
                    let scale = norm.recip();
                    out.iter_mut().zip(&sums).for_each(|(out, sum)| *out = (sum * scale) as f32);
                });
            }
        }
    }

    /// The flux into each node of the row that begins at `first`, through edges that nothing cuts.
    #[inline(always)]
    fn through_uncut_edges(&self, potential: &[f64], first: usize, sums: &mut [f64]) {
        let System { domain, grid, material, cuts, .. } = self.system;
        let [_, y, z] = grid.coords(first);
        sums.fill(0.0);
        if !grid.is_inner([1, y, z]) {
            return;
        }
        let (count, first) = (sums.len() - 2, first + 1);
        let (sums, own, kinds) =
            (&mut sums[1..][..count], &potential[first..][..count], &material[first..][..count]);
        for (axis, stride) in grid.strides().into_iter().enumerate().take(grid.dimensions()) {
            for (back, other) in [(1, first - stride), (0, first + stride)] {
                let factors = |d: usize, i: usize| {
                    if d == axis {
                        &self.inverse_steps[d][i - back..]
                    } else {
                        &grid.axes[d].widths[i..]
                    }
                };
                let (along_x, across) =
                    (&factors(0, 1)[..count], factors(1, y)[0] * factors(2, z)[0]);
                let (others, other_kinds) =
                    (&potential[other..][..count], &material[other..][..count]);
                let cuts = &cuts[first - back * stride..][..count];
                for i in 0..count {
                    let is_uncut = (kinds[i] == other_kinds[i]) & (cuts[i] & (1 << axis) == 0);
                    let flux = across * along_x[i] * (others[i] - own[i]);
                    sums[i] += if is_uncut { flux } else { 0.0 };
                }
            }
        }
        let mut start = 0;
        for run in kinds.chunk_by(|a, b| a == b) {
            let permittivity = run[0].region().map_or(0.0, |region| domain.permittivity(region));
            sums[start..][..run.len()].iter_mut().for_each(|sum| *sum *= permittivity);
            start += run.len();
        }
    }
}
