//! The pieces of surface that lines start on. Each list is in Morton order, so that a run of its
//! pieces lies close together.

use glam::DVec3;
use rayon::prelude::*;

use crate::lines::End;
use crate::morton::morton_code;
use crate::poisson::Size;
use crate::scene::{Lattice, Medium, PotentialGrid, Scene};
use crate::solvent::{GridField, MolecularSurface};

/// In a grid with no atoms, the share of the nodes that count as the peaks of its potential.
const PEAK_SHARE: f64 = 0.002;
/// The flux is read so many steps outside the surface, on which the spline rounds off its jump.
const FLUX_HEIGHT: f64 = 0.17;
/// Seeds on a face of the grid lie this many steps inside it.
const INSET: f64 = 0.01;

pub struct Patch {
    pub at: DVec3,
    pub place: Place,
    /// The flux of D out through it, as a charge in the scene's unit.
    pub flux: f64,
}

pub enum Place {
    /// About a step of a molecule's surface.
    Surface { outwards: DVec3, area: f64 },
    /// A face of a grid's cell.
    Rectangle { sides: [DVec3; 2], origin: End },
    /// All round a charge.
    Atom(u32),
}

pub fn round_atoms(scene: &Scene, site: &[usize]) -> Vec<Patch> {
    let patch = |&atom: &usize| Patch {
        at: scene.charges[atom].at,
        place: Place::Atom(atom as u32),
        flux: scene.charges[atom].q,
    };
    site.iter().map(patch).collect()
}

/// `site` is in order. Unless it is empty, only its atoms' part of the surface counts.
pub fn in_grid(scene: &Scene, grid: &GridField, site: &[usize]) -> Vec<Patch> {
    let permittivity =
        if scene.solvent.medium == Medium::Vacuum { 1.0 } else { scene.solvent.permittivity };
    let charge = permittivity / (scene.unit_field() * scene.model.solid_angle());
    let (mut patches, Lattice { origin, steps, .. }) = match (grid.surface(), &scene.potential) {
        (Some(surface), _) => (on_surface(grid, surface, site), surface.lattice()),
        (None, Some(given)) => {
            (round_peaks(grid, given, scene.has_unlisted_atoms()), given.lattice())
        }
        (None, None) => return Vec::new(),
    };
    patches.iter_mut().for_each(|patch| patch.flux *= charge);
    patches.par_sort_by_cached_key(|patch| morton_code(((patch.at - origin) / steps).as_uvec3()));
    patches
}

/// With their flux of E.
fn on_surface(grid: &GridField, surface: &MolecularSurface, site: &[usize]) -> Vec<Patch> {
    let is_wanted = |at: &DVec3| {
        let is_on_site =
            || surface.nearest_atom(*at).is_some_and(|it| site.binary_search(&it).is_ok());
        at.clamp(grid.extent().min, grid.extent().max) == *at && (site.is_empty() || is_on_site())
    };
    let patch = |at: DVec3| {
        let outwards = -surface.depth(at).1.try_normalize()?;
        // The points are where the grid's edges cross the surface.
        let area = surface.step().powi(2) / outwards.abs().element_sum();
        let flux = grid.at(at + outwards * FLUX_HEIGHT * surface.step()).field.dot(outwards) * area;
        Some(Patch { at, place: Place::Surface { outwards, area }, flux })
    };
    surface.points().into_par_iter().filter(is_wanted).filter_map(patch).collect()
}

/// The faces through which the field leaves the cells of highest potential, and those through which
/// it enters the rest of the grid. They have their flux of E.
///
/// Nearly all of the flux of atoms goes to their neighbours. So if the grid `has_atoms`, the faces are
/// instead those at ±1 kT/e, where the potential is as smooth as it is in water.
fn round_peaks(grid: &GridField, given: &PotentialGrid, has_atoms: bool) -> Vec<Patch> {
    let (lattice, values, size) = (given.lattice(), given.values(), Size(given.lattice().counts));
    let rank = (PEAK_SHARE * values.len() as f64) as usize;
    let level = *values.to_vec().select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1;
    let is_peak =
        |node: usize| if has_atoms { values[node].abs() > 1.0 } else { values[node] > level };
    let is_smooth =
        |node: usize, next: usize| !has_atoms || (values[node] - values[next]).abs() < 0.5;
    let inset = INSET * lattice.steps;
    let (low, high) = (grid.extent().min + inset, grid.extent().max - inset);
    let face = |node: usize, axis: usize, is_forward: bool| {
        let (coords, stride) = (size.coords(node), size.strides()[axis]);
        let is_last = coords[axis] == if is_forward { size.0[axis] - 1 } else { 0 };
        let next = (!is_last).then(|| if is_forward { node + stride } else { node - stride });
        let (origin, sign) = match (is_peak(node), next) {
            (true, Some(next)) if !is_peak(next) && is_smooth(node, next) => (End::Seed, 1.0),
            (false, None) if !has_atoms => (End::Infinity, -1.0),
            _ => return None,
        };
        let outwards = DVec3::AXES[axis] * if is_forward { 1.0 } else { -1.0 };
        let middle = lattice.node(coords) + outwards * lattice.steps / 2.0;
        let half = (1.0 - outwards.abs()) * lattice.steps / 2.0;
        let [min, max] = [middle - half, middle + half].map(|corner| corner.clamp(low, high));
        let sides = [1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3] * (max - min));
        let (at, area) = (min.midpoint(max), sides[0].cross(sides[1]).length());
        let flux = sign * grid.at(at).field.dot(outwards) * area;
        (flux > 0.0 || has_atoms).then_some(Patch {
            at,
            place: Place::Rectangle { sides, origin },
            flux,
        })
    };
    let is_on_face =
        |node| (0..3).any(|axis| size.coords(node)[axis].is_multiple_of(size.0[axis] - 1));
    let nodes = (0..values.len()).into_par_iter().filter(|&node| is_peak(node) || is_on_face(node));
    nodes
        .flat_map_iter(|node| (0..6).filter_map(move |side| face(node, side / 2, side % 2 == 1)))
        .collect()
}
