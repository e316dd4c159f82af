//! Regions that a conductor shields completely, as a Faraday cage does.

use super::state::State;
use super::system::{Link, System, Terminal};

/// A region with no charge in it and one potential all around it has no field at all. Setting that
/// exactly keeps the solver's last digits from showing up as arrows and nulls inside a cage.
/// Returns a piece of the wall of each such region.
pub(crate) fn flatten_shielded_regions(
    system: &System,
    state: &mut State,
) -> Vec<Option<Terminal>> {
    let domain = &*system.domain;
    let mut walls: Vec<Option<Terminal>> = vec![None; domain.regions()];
    let mut is_uniform: Vec<bool> =
        (0..domain.regions()).map(|region| domain.weight(region) == 0.0).collect();
    for [own, other] in system.links.iter().flat_map(|&Link { ends: [a, b], .. }| [[a, b], [b, a]])
    {
        if let Some(region) = own.material.region() {
            is_uniform[region] &= other.material.region().is_none()
                && state.at(*walls[region].get_or_insert(other)) == state.at(other);
        }
    }
    let loaded = system.loads.iter().filter(|load| load.1 != 0.0);
    let charged = loaded.filter_map(|load| system.material[load.0].region());
    charged.for_each(|region| is_uniform[region] = false);
    walls.iter_mut().zip(is_uniform).for_each(|(wall, keep)| *wall = wall.filter(|_| keep));
    let uniform: Vec<Option<f64>> =
        walls.iter().map(|wall| wall.map(|wall| state.at(wall))).collect();
    if uniform.iter().any(Option::is_some) {
        for (potential, material) in state.potential.iter_mut().zip(&*system.material) {
            *potential = material.region().and_then(|region| uniform[region]).unwrap_or(*potential);
        }
    }
    walls
}
