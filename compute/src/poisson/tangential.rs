//! The tangential flux at a dielectric's surface, as a deferred correction. It assumes that the
//! surface is nearly flat across a cell.
//!
//! Dielectrics in series are right only for the part of the field that crosses the surface. The
//! part along it sees them side by side, so through each face that a surface cuts there is a
//! further flux of (mean permittivity over the face − series permittivity of the edge) × that part
//! of the field. Without it the error is first-order. The field along the surface is read on the
//! side of higher permittivity, where it is smoothest, and the flux that that side carries is kept
//! among its own nodes, where its error cannot swamp the other side's much smaller flux.
//!
//! The terms are not symmetric, so they stay out of the matrix, and are brought up to date between
//! corrections.

use glam::DVec3;
use rayon::prelude::*;

use super::node_set::NodeSet;
use super::size::Coords;
use super::system::{Sources, System};

/// The extra flux through one face.
pub(crate) struct TangentialFlux {
    /// The nodes that it reaches, each with the fraction that it gains.
    pub outlets: Vec<(usize, f64)>,
    from_sources: f64,
    /// Nodes, and the flux for each volt on them.
    terms: Vec<(u32, f64)>,
}

impl TangentialFlux {
    pub fn flux(&self, potential: &[f64], with_sources: bool) -> f64 {
        let from_grid: f64 =
            self.terms.iter().map(|&(node, rate)| rate * potential[node as usize]).sum();
        from_grid + if with_sources { self.from_sources } else { 0.0 }
    }
}

/// One for each face near a dielectric's surface at which the series permittivity is not enough.
pub(crate) fn tangential_fluxes(system: &System, sources: Sources<'_>) -> Vec<TangentialFlux> {
    let builder = Builder { system, sources };
    let (strides, dimensions) = (system.grid.strides(), system.grid.dimensions());
    let interfaces = system.links.iter().filter(|link| link.is_interface());
    // An edge is numbered by its first node and its axis.
    let around = |node: usize| {
        (0..dimensions).flat_map(move |axis| [3 * (node - strides[axis]) + axis, 3 * node + axis])
    };
    let edges = interfaces.flat_map(|link| link.ends).flat_map(|end| around(end.node));
    let edges = NodeSet::new(3 * system.grid.len(), edges).nodes;
    edges.into_par_iter().filter_map(|edge| builder.face(edge / 3, edge % 3)).collect()
}

struct Builder<'a> {
    system: &'a System,

    sources: Sources<'a>,
}

impl Builder<'_> {
    fn permittivity(&self, node: usize) -> Option<f64> {
        self.system.material[node].region().map(|region| self.system.domain.permittivity(region))
    }

    fn face(&self, from: usize, axis: usize) -> Option<TangentialFlux> {
        let grid = &self.system.grid;
        let (coords, to) = (grid.coords(from), from + grid.strides()[axis]);
        let series = match self.system.links_on(from, axis) {
            [] => self.permittivity(from)?,
            [link] if link.is_interface() => link.conductance / grid.conductance(coords, axis),
            _ => return None,
        };
        let centre = grid.face_centre(coords, axis);
        let surfaces =
            self.system.domain.dielectrics.iter().map(|(solid, _)| solid.nearest(centre));
        let normal = surfaces.min_by(|a, b| a.distance.abs().total_cmp(&b.distance.abs()))?.normal;
        let mean = self.mean_permittivity(coords, axis, normal);
        let along = DVec3::AXES[axis] - normal * normal[axis];
        if (mean - series).abs() * along.length() < 1e-6 * series {
            return None;
        }
        let donors = self.donors([from, to], axis);
        let highest = self.permittivity(*donors.first()?)?;
        let (outlets, terms) = (Vec::with_capacity(8), Vec::with_capacity(6 * donors.len()));
        let mut face = TangentialFlux { outlets, from_sources: 0.0, terms };
        for (end, sign) in [(from, -1.0), (to, 1.0)] {
            let own = self.permittivity(end)?;
            let hosts = if own < highest { self.hosts(end, highest, &donors) } else { vec![end] };
            let hosted = sign * (mean - own) / (highest * hosts.len() as f64);
            face.outlets.extend(hosts.into_iter().map(|host| (host, hosted)));
            face.outlets.push((end, sign * (own - series) / highest));
        }
        let rates = along * (highest * grid.area(coords, axis) / donors.len() as f64);
        donors.into_iter().for_each(|donor| self.add_field_at(donor, rates, &mut face));
        Some(face)
    }

    /// The nodes that take the flux through the part of a node's cell that is of the highest
    /// permittivity: its neighbours of that kind, or else the donors.
    fn hosts(&self, node: usize, highest: f64, donors: &[usize]) -> Vec<usize> {
        let grid = &self.system.grid;
        let strides = grid.strides().into_iter().take(grid.dimensions());
        let around = strides.flat_map(|step| [node - step, node + step]);
        let hosts: Vec<_> =
            around.filter(|&other| self.permittivity(other) == Some(highest)).collect();
        if hosts.is_empty() { donors.to_vec() } else { hosts }
    }

    /// Over the face, taken exactly along lines that run across the surface.
    fn mean_permittivity(&self, coords: Coords, axis: usize, normal: DVec3) -> f64 {
        let grid = &self.system.grid;
        let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
        let steepness = |d: usize| if d < grid.dimensions() { normal[d].abs() } else { -1.0 };
        let (centre, widths) = (grid.face_centre(coords, axis), grid.widths(coords));
        let along_lines = |across: usize, aside: usize| {
            let offsets: &[f64] =
                if self.system.domain.is_two_d { &[0.0] } else { &[-1.0 / 3.0, 0.0, 1.0 / 3.0] };
            let origins =
                offsets.iter().map(|offset| centre + DVec3::AXES[aside] * (widths[aside] * offset));
            let means = origins.map(|origin| self.mean_along(origin, across, widths[across]));
            means.sum::<f64>() / offsets.len() as f64
        };
        match steepness(a) - steepness(b) {
            lead if lead > 1e-9 => along_lines(a, b),
            lead if lead < -1e-9 => along_lines(b, a),
            _ => along_lines(a, b).midpoint(along_lines(b, a)),
        }
    }

    fn mean_along(&self, centre: DVec3, axis: usize, width: f64) -> f64 {
        let end = centre[axis] + width / 2.0;
        let (mut mean, mut before) = (1.0, 1.0);
        for (begins, material) in self.system.domain.intervals(centre, axis, false) {
            let here = material.region().map_or(before, |r| self.system.domain.permittivity(r));
            mean += (here - before) * ((end - begins) / width).clamp(0.0, 1.0);
            before = here;
        }
        mean
    }

    /// The nodes nearest to an edge that have the highest permittivity around it.
    fn donors(&self, ends: [usize; 2], axis: usize) -> Vec<usize> {
        let grid = &self.system.grid;
        let aside = (0..grid.dimensions()).filter(|d| *d != axis).map(|d| grid.strides()[d]);
        let beside: Vec<_> =
            aside.flat_map(|step| ends.map(|end| [end - step, end + step])).flatten().collect();
        let nodes = ends.iter().chain(&beside);
        let highest = nodes.filter_map(|&node| self.permittivity(node)).fold(0.0, f64::max);
        let among = |nodes: &[usize]| -> Vec<usize> {
            nodes.iter().copied().filter(|&node| self.permittivity(node) == Some(highest)).collect()
        };
        Some(among(&ends)).filter(|donors| !donors.is_empty()).unwrap_or_else(|| among(&beside))
    }

    /// Adds `rates · field` at a node, from differences that stay inside the node's region.
    fn add_field_at(&self, node: usize, rates: DVec3, face: &mut TangentialFlux) {
        let (system, grid) = (self.system, &self.system.grid);
        let weight = system.material[node].region().map_or(0.0, |r| system.domain.weight(r));
        let of_sources = if weight > 0.0 {
            (self.sources)(grid.position(grid.coords(node))).field * weight
        } else {
            DVec3::ZERO
        };
        for axis in (0..grid.dimensions()).filter(|&axis| rates[axis] != 0.0) {
            let spans = self.spans_near(node, axis);
            for &[from, to] in &spans {
                let [a, b] = [from, to].map(|end| grid.axes[axis].nodes[grid.coords(end)[axis]]);
                let rate = rates[axis] / ((b - a) * spans.len() as f64);
                face.terms.extend([(from as u32, rate), (to as u32, -rate)]);
            }
            face.from_sources +=
                if spans.is_empty() { 0.0 } else { rates[axis] * of_sources[axis] };
        }
    }

    /// Pairs of nodes whose difference gives the field along an axis at a node. Where the line of
    /// nodes only grazes the region, the node has no neighbour on it, and the lines beside it
    /// serve.
    fn spans_near(&self, node: usize, axis: usize) -> Vec<[usize; 2]> {
        let (system, strides) = (self.system, self.system.grid.strides());
        let span = |node: usize| {
            let behind = if system.is_cut(node - strides[axis], axis) { 0 } else { strides[axis] };
            let ahead = if system.is_cut(node, axis) { 0 } else { strides[axis] };
            (behind + ahead > 0).then_some([node - behind, node + ahead])
        };
        let beside = || {
            let sides = (0..system.grid.dimensions()).filter(|side| *side != axis);
            let others =
                sides.flat_map(|side| [(side, node - strides[side]), (side, node + strides[side])]);
            let joined = others.filter(|&(side, other)| !system.is_cut(node.min(other), side));
            joined.filter_map(|(_, other)| span(other)).collect()
        };
        span(node).map_or_else(beside, |span| vec![span])
    }
}
