//! The unknowns of a solve.

use super::cpu::update;
use super::huge_vec::HugeVec;
use super::system::{Link, System, Terminal};

/// The grid's potential and the conductors', all against the domain's datum.
#[derive(Debug)]
pub(crate) struct State {
    pub potential: HugeVec<f64>,
    pub volts: Vec<f64>,
    /// Whether the analytic sources and the space charges are switched on.
    pub with_sources: bool,
}

impl State {
    /// The grid's potential, for keeping.
    pub fn rounded(&self) -> HugeVec<f32> {
        let mut rounded = HugeVec::zeros(self.potential.len());
        update(&mut rounded, &self.potential, |rounded, volts| *rounded = volts as f32);
        rounded
    }

    #[inline]
    pub fn at(&self, end: Terminal) -> f64 {
        match end.material.region() {
            Some(_) => self.potential[end.node],
            None => end.material.conductor().map_or(0.0, |k| self.volts[k]),
        }
    }

    /// The whole flux along a link.
    #[inline]
    pub fn flux(&self, link: &Link) -> f64 {
        let emf = if self.with_sources { link.emf } else { 0.0 };
        link.conductance * (self.at(link.ends[0]) - self.at(link.ends[1]) + emf)
    }

    /// For each link that ends on a conductor, the conductor and the flux out of it.
    pub fn outflows<'a>(&'a self, system: &'a System) -> impl Iterator<Item = (usize, f64)> + 'a {
        system.links.iter().flat_map(|link| {
            let out = |end: usize, sign: f64| {
                link.ends[end].material.conductor().map(|k| (k, sign * self.flux(link)))
            };
            [out(0, 1.0), out(1, -1.0)].into_iter().flatten()
        })
    }

    /// The net flux out of each conductor.
    pub fn charges(&self, system: &System) -> Vec<f64> {
        let mut charges = vec![0.0; self.volts.len()];
        self.outflows(system).for_each(|(k, flux)| charges[k] += flux);
        charges
    }
}
