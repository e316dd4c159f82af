//! The response near the bodies, as a table of fields that is read by trilinear interpolation.
//!
//! The field jumps at a surface, so a node beside one has a ghost entry for each zone on the other
//! side, extrapolated from there. A sample uses only the entries of its own zone, which keeps it
//! second-order right up to the surface and smooth a little past it.

use glam::{DVec3, IVec3, Vec3};
use kernels::bodies::{Entry, NO_ZONE};
use rayon::prelude::*;

use super::domain::Domain;
use super::grid::locate;
use super::huge_vec::HugeVec;
use super::node_fields::NodeFields;
use super::node_set::NodeSet;
use super::response_sample::ResponseSample;
use super::size::{Coords, Size};
use super::spacing::MARGIN;
use super::state::State;
use super::system::System;

#[derive(Debug)]
pub(crate) struct Table {
    pub nodes: [Vec<f64>; 3],
    /// One for each node, then the ghost entries.
    pub entries: HugeVec<Entry>,
}

impl Table {
    pub fn new(system: &System, state: &State) -> Self {
        let ranges = Self::ranges(&system.grid, &system.domain);
        let nodes =
            [0, 1, 2].map(|axis| system.grid.axes[axis].nodes[ranges[axis].clone()].to_vec());
        let fields = NodeFields::new(system, state);
        let mut table = Self { nodes, entries: HugeVec::zeros(0) };
        let (size, first) = (table.size(), ranges.map(|range| range.start));
        let in_grid = |coords: Coords| [0, 1, 2].map(|axis| coords[axis] + first[axis]);
        let ghosts = table.ghost_nodes(&fields, first);
        table.entries = HugeVec::zeros(size.len() + ghosts.len());
        size.for_rows(&mut table.entries[..size.len()], |node, out| {
            fields.row(in_grid(size.coords(node)), out);
        });

        table.add_ghost_entries(ghosts);
        table
    }

    /// The nodes of each axis that the table covers.
    pub fn ranges(grid: &super::grid::Grid, domain: &Domain) -> [std::ops::Range<usize>; 3] {
        let (low, high) = (domain.extent.min - MARGIN - 1e-9, domain.extent.max + MARGIN + 1e-9);
        [0, 1, 2].map(|axis| {
            let nodes = &grid.axes[axis].nodes;
            let is_on_plane = axis == 1 && domain.has_plane();
            let first =
                if is_on_plane { 0 } else { nodes.partition_point(|node| *node < low[axis]) };
            first..nodes.partition_point(|node| *node <= high[axis])
        })
    }

    fn size(&self) -> Size {
        Size([self.nodes[0].len(), self.nodes[1].len(), self.nodes[2].len()])
    }

    fn index(&self, coords: Coords) -> usize {
        self.size().node(coords)
    }

    fn position(&self, coords: Coords) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| self.nodes[axis][coords[axis]]))
    }

    fn moved(&self, from: Coords, step: IVec3) -> Option<Coords> {
        let along = |d: usize| {
            from[d].checked_add_signed(step[d] as isize).filter(|to| *to < self.nodes[d].len())
        };
        Some([along(0)?, along(1)?, along(2)?])
    }

    /// The steps to a node's 26 neighbours.
    fn steps() -> impl Iterator<Item = IVec3> {
        (0..27).filter(|k| *k != 13).map(|k| IVec3::new(k % 3, k / 3 % 3, k / 9) - 1)
    }

    /// The nodes that a sample in another zone may use, each with that zone, in order. `first` is
    /// the table's first node in the grid.
    fn ghost_nodes(&self, fields: &NodeFields<'_>, first: Coords) -> Vec<(usize, u32)> {
        let system = fields.system;
        let ends = system.links.iter().flat_map(|link| link.free_ends());
        let beside = &NodeSet::new(system.grid.len(), ends.map(|(end, _)| end.node));
        let in_grid = move |coords: Coords| [0, 1, 2].map(|axis| coords[axis] + first[axis]);
        let in_table = |node: usize| {
            let (at, size) = (system.grid.coords(node), self.size().0);
            let along = |axis: usize| at[axis].checked_sub(first[axis]).filter(|i| *i < size[axis]);
            Some((node, [along(0)?, along(1)?, along(2)?]))
        };
        let ghosts_of = |(node, from): (usize, Coords)| {
            let zone = fields.zone(in_grid(from));
            let neighbours = Self::steps().filter_map(move |step| self.moved(from, step));
            // Past a sheet's rim the zones differ, but the field runs straight through.
            let is_separated = move |to: &Coords| {
                let other = system.grid.node(in_grid(*to));
                (system.material[other] != system.material[node] || beside.contains(other))
                    && fields.zone(in_grid(*to)) != zone
            };
            neighbours.filter(is_separated).map(move |to| (self.index(to), zone))
        };
        let inside = beside.nodes.par_iter().filter_map(|&node| in_table(node));
        let mut ghosts: Vec<(usize, u32)> = inside.flat_map_iter(ghosts_of).collect();
        ghosts.par_sort_unstable();
        ghosts.dedup();
        ghosts
    }

    fn add_ghost_entries(&mut self, ghosts: Vec<(usize, u32)>) {
        let extrapolated =
            |&(node, zone): &(usize, u32)| self.extrapolated(self.size().coords(node), zone);
        let further: Vec<Entry> = ghosts.par_iter().map(extrapolated).collect();
        let mut count = self.size().len();
        for ((node, _), entry) in ghosts.into_iter().zip(further) {
            if self.entries[node].zone == NO_ZONE {
                self.entries[node] = entry;
            } else {
                let next = std::mem::replace(&mut self.entries[node].next, count as u32);
                self.entries[count] = Entry { next, ..entry };
                count += 1;
            }
        }
        self.entries.truncate(count);
    }

    /// The mean of the straight-line extrapolations from each direction in which the zone lies.
    fn extrapolated(&self, to: Coords, zone: u32) -> Entry {
        let of_zone = |at: Coords| {
            Some((at, self.entries[self.index(at)])).filter(|found| found.1.zone == zone)
        };
        let (mut field, mut potential, mut weight, mut total) = (DVec3::ZERO, 0.0, 0.0, 0.0);
        for step in Self::steps() {
            let Some((near, entry)) = self.moved(to, step).and_then(of_zone) else { continue };
            let reach = self.position(to) - self.position(near);
            let (mut guess, mut confidence) =
                (field_of(&entry), f64::from(step.length_squared()).powi(-2));
            match self.moved(near, step).and_then(of_zone) {
                Some((far, behind)) => {
                    let stretch = reach.length() / self.position(near).distance(self.position(far));
                    guess += (field_of(&entry) - field_of(&behind)) * stretch;
                }
                None => confidence *= 1e-3,
            }
            field += guess * confidence;
            potential += (f64::from(entry.potential) - (guess + field_of(&entry)).dot(reach) / 2.0)
                * confidence;
            (weight, total) = (entry.weight, total + confidence);
        }
        let (field, potential) = ((field / total).as_vec3().into(), (potential / total) as f32);
        Entry { field, potential, weight, zone, next: 0 }
    }

    /// The response at a point of a zone. Deep in metal it is zero.
    pub fn read(&self, at: DVec3, zone: u32) -> ResponseSample {
        let [x, y, z] = [0, 1, 2].map(|axis| locate(&self.nodes[axis], at[axis]));
        let (mut sum, mut total) = (ResponseSample::default(), 0.0);
        for corner in 0..if self.nodes[2].len() == 1 { 4 } else { 8 } {
            let side = |bit: usize, (node, fraction): (usize, f64)| {
                if corner >> bit & 1 == 0 { (node, 1.0 - fraction) } else { (node + 1, fraction) }
            };
            let ((i, a), (j, b), (k, c)) = (side(0, x), side(1, y), side(2, z));
            let entry = self.entry_for(self.index([i, j, k]), zone);
            let fraction = if entry.zone == NO_ZONE { 0.0 } else { a * b * c };
            // Half of the first-order term makes a trilinear mean exact for quadratics.
            let (field, offset) = (field_of(entry), at - self.position([i, j, k]));
            sum.field += field * fraction;
            sum.potential += (f64::from(entry.potential) - field.dot(offset) / 2.0) * fraction;
            sum.weight += f64::from(entry.weight) * fraction;
            total += fraction;
        }
        sum.scaled(total.max(f64::MIN_POSITIVE).recip())
    }

    fn entry_for(&self, node: usize, zone: u32) -> &Entry {
        let mut entry = &self.entries[node];
        while entry.zone != zone {
            if entry.next == 0 {
                return &self.entries[node];
            }
            entry = &self.entries[entry.next as usize];
        }
        entry
    }
}

fn field_of(entry: &Entry) -> DVec3 {
    Vec3::from(entry.field).as_dvec3()
}
