//! What is kept of a solved grid, in the forms that its readers need.

use std::f64::consts::TAU;

use glam::DVec2;
use rayon::prelude::*;

use super::domain::Domain;
use super::equivalent::{ChargeLayer, layers};
use super::solution::GridSolution;
use super::state::State;
use super::system::{Link, System, Terminal};
use super::table::Table;
use super::tangential::TangentialFlux;

/// The part of a response that is on a grid. A lone ground plane has none.
#[derive(Debug)]
pub(crate) struct Gridded {
    pub table: Table,
    pub layers: Vec<ChargeLayer>,
    pub proxies: ChargeLayer,
    pub solution: GridSolution,
    pub network: Network,
    /// For each region that has no field, a piece of its wall.
    pub walls: Vec<Option<Terminal>>,
    /// The largest magnitude of the potential at any surface.
    pub volts: f64,
}

impl Gridded {
    pub fn new(
        system: System,
        tangential: &[TangentialFlux],
        state: &State,
        walls: Vec<Option<Terminal>>,
    ) -> Self {
        let domain = &*system.domain;
        let charges = || {
            let layers = layers(&system, tangential, state);
            (layers[0].proxies(domain.is_two_d), layers)
        };
        let ((mut proxies, mut layers), table) =
            rayon::join(charges, || Table::new(&system, state));
        if domain.is_two_d && !domain.has_plane() {
            let base = potential_offset(&table, &layers[0], domain);
            (layers[0].base, proxies.base) = (base, base);
        }
        let System { grid, material, links, loads, .. } = system;
        let ends = links.iter().flat_map(|link| link.ends);
        Self {
            volts: ends.map(|end| state.at(end).abs()).fold(0.0, f64::max),
            network: Network::new(links, loads, tangential, state),
            solution: GridSolution { grid, material, potential: state.rounded() },
            table,
            layers,
            proxies,
            walls,
        }
    }
}

/// The fluxes that differences of the potential don't give.
#[derive(Debug)]
pub(crate) struct Network {
    /// In the system's order.
    pub links: Vec<Link>,
    /// The whole flux along each.
    pub fluxes: Vec<f64>,
    /// What nodes gain from the flux along dielectrics' surfaces.
    pub tangential: Vec<(usize, f64)>,
    /// What they gain from space charges.
    pub loads: Vec<(usize, f64)>,
}

impl Network {
    fn new(
        links: Vec<Link>,
        loads: Vec<(usize, f64)>,
        tangential: &[TangentialFlux],
        state: &State,
    ) -> Self {
        let gains = tangential.par_iter().flat_map_iter(|face| {
            let flux = face.flux(&state.potential, true);
            face.outlets.iter().map(move |&(node, fraction)| (node, fraction * flux))
        });
        let fluxes = links.iter().map(|link| state.flux(link)).collect();
        Self { links, fluxes, tangential: gains.collect(), loads }
    }

    pub fn link_on(&self, node: usize, axis: usize) -> Option<&Link> {
        let key = |link: &Link| (link.ends[0].node, link.axis);
        Some(&self.links[self.links.binary_search_by_key(&(node, axis), key).ok()?])
    }
}

/// In 2D, the constant by which the grid's potential exceeds that of its equivalent charges.
fn potential_offset(table: &Table, layer: &ChargeLayer, domain: &Domain) -> f64 {
    const POINTS: u32 = 32;
    let half = (domain.extent.max - domain.extent.min).truncate() / 2.0 + 0.15;
    let excess = |k: u32| {
        let out = DVec2::from_angle(TAU * f64::from(k) / f64::from(POINTS));
        let at = domain.extent.centre() + (half * out / out.abs().max_element()).extend(0.0);
        table.read(at, domain.zone(0, at)).potential - layer.read(domain, at, true).potential
    };
    (0..POINTS).map(excess).sum::<f64>() / f64::from(POINTS)
}
