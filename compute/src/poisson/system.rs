//! Poisson's equation on the grid, as a network of conductances.
//!
//! Each node's cell balances the flux through its faces. Where a surface crosses an edge, the edge
//! becomes a [`Link`] that knows exactly where: a conductor ends it at the true distance, and
//! dielectrics add in series. That keeps the matrix symmetric and the potential second-order.

use glam::DVec3;
use rayon::prelude::*;

use super::grid::Grid;
use super::ladder::{Ladder, Patch};
use super::leaks::{Leak, Leaks};
use super::pages::Pages;
use super::setting::{Matter, Setting, Surroundings};
use super::size::Place;
use crate::sample::Sample;
use crate::scene::geometry::PlacedSolid;

/// The shortest that a link is taken to be, as a share of its edge.
const SHORTEST_LINK: f64 = 1e-3;

/// The field of the analytic sources at a point, all in local units.
pub(crate) type Sources<'a> = &'a (dyn Fn(DVec3) -> Sample + Sync);

/// One end of a link: a node, or the conductor or far edge that `matter` names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terminal {
    pub node: usize,
    pub matter: Matter,
}

/// The part of an edge between two terminals, running towards higher coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub axis: usize,
    pub ends: [Terminal; 2],
    /// The flux along it is `conductance × (first end − second end + emf)`.
    pub conductance: f64,
    /// What the analytic sources add, in volts.
    pub emf: f64,
    /// The flux of the sources' own field through the edge's face.
    pub source_flux: f64,
    /// The coordinate of each end along the axis.
    pub span: [f64; 2],
}

impl Link {
    /// The ends that are unknowns, each with the sign of the link's flux into it.
    #[inline]
    pub fn free_ends(&self) -> impl Iterator<Item = (Terminal, f64)> + Clone + use<> {
        self.ends.into_iter().zip([-1.0, 1.0]).filter(|(end, _)| end.matter.region().is_some())
    }
}

pub(crate) struct System {
    pub grid: Grid,
    pub matter: Pages<Matter>,
    /// Bit `axis` is set if the edge from a node to the next along that axis has links.
    pub cuts: Vec<u8>,
    /// Ordered by their edge's first node, then by axis.
    pub links: Vec<Link>,
    /// The flux that clouds put into nodes.
    pub loads: Vec<(usize, f64)>,
    /// The flux that comes in from far away, at the four corners of a flat grid.
    pub from_afar: f64,
}

impl System {
    pub fn new(grid: Grid, setting: &Setting, sources: Sources<'_>) -> Self {
        let matter = classify(&grid, setting);
        let mut system = Self {
            cuts: vec![0; grid.len()],
            grid,
            matter,
            links: Vec::new(),
            loads: Vec::new(),
            from_afar: 0.0,
        };
        let lines = (0..setting.dimensions())
            .flat_map(|axis| system.line_starts(axis).map(move |at| (at, axis)));
        let lines: Vec<_> = lines.collect();
        let cut =
            |&(start, axis): &(Place, usize)| system.links_along(start, axis, setting, sources);
        let mut links: Vec<Link> = lines.par_iter().with_min_len(64).flat_map_iter(cut).collect();
        links.par_sort_by_key(|link| (link.ends[0].node, link.axis));
        links.iter().for_each(|link| system.cuts[link.ends[0].node] |= 1 << link.axis);
        system.links = links;
        system
    }

    /// The first node of every line of inner nodes along an axis.
    fn line_starts(&self, axis: usize) -> impl Iterator<Item = Place> + use<> {
        let range = |other: usize| match self.grid.axes[other].len() {
            count if other != axis && count > 1 => 1..count - 1,
            _ => 0..1,
        };
        let [xs, ys, zs] = [0, 1, 2].map(range);
        zs.flat_map(move |z| {
            let xs = xs.clone();
            ys.clone().flat_map(move |y| xs.clone().map(move |x| [x, y, z]))
        })
    }

    fn links_along(
        &self,
        start: Place,
        axis: usize,
        setting: &Setting,
        sources: Sources<'_>,
    ) -> Vec<Link> {
        let stretches = setting.stretches(self.grid.position(start), axis, true);
        let (nodes, stride) = (&self.grid.axes[axis].nodes, self.grid.strides()[axis]);
        let last = nodes.len() - 2;
        let mut links = Vec::new();
        let mut rest = &stretches[stretches.partition_point(|stretch| stretch.0 <= nodes[0])..];
        let mut current =
            stretches[..stretches.len() - rest.len()].last().map_or(Matter::OPEN, |s| s.1);
        for i in (0..=last).step_by(if stretches.is_empty() { last } else { 1 }) {
            let inside;
            (inside, rest) =
                rest.split_at(rest.partition_point(|stretch| stretch.0 <= nodes[i + 1]));
            let node = self.grid.node(start) + i * stride;
            let ends =
                [node, node + stride].map(|node| Terminal { node, matter: self.matter[node] });
            let is_walled = setting.surroundings == Surroundings::Neutral && (i == 0 || i == last);
            if !is_walled && (!inside.is_empty() || ends[0].matter != ends[1].matter) {
                let path = [(nodes[i], ends[0].matter), (nodes[i], current)].into_iter();
                let path =
                    path.chain(inside.iter().copied()).chain([(nodes[i + 1], ends[1].matter)]);
                self.link_edge(ends, axis, &path.collect::<Vec<_>>(), setting, sources, &mut links);
            }
            current = inside.last().map_or(current, |stretch| stretch.1);
        }
        links
    }

    /// Adds a link for each part of an edge that is not metal. `path` gives the coordinate at which
    /// each stretch of the edge begins, and has both nodes as stretches of no length.
    fn link_edge(
        &self,
        ends: [Terminal; 2],
        axis: usize,
        path: &[(f64, Matter)],
        setting: &Setting,
        sources: Sources<'_>,
        links: &mut Vec<Link>,
    ) {
        let place = self.grid.place(ends[0].node);
        let weight = |matter: Matter| matter.region().map_or(0.0, |region| setting.weight(region));
        let is_driven = path.iter().any(|stretch| weight(stretch.1) > 0.0);
        let along =
            if is_driven { sources(self.grid.face_centre(place, axis)).field[axis] } else { 0.0 };
        let jump = |at: f64, before: Matter, after: Matter| {
            let mut point = self.grid.position(place);
            point[axis] = at;
            let change = weight(before) - weight(after);
            // At the far edge it is the response that vanishes, and not the whole potential.
            let is_far = [before, after].contains(&Matter::FAR_EDGE);
            if change == 0.0 || is_far { 0.0 } else { change * sources(point).potential }
        };
        let area = self.grid.area(place, axis);
        let shortest = SHORTEST_LINK * self.grid.axes[axis].step(place[axis]);
        let (mut from, mut length, mut resistance, mut emf) = (path[0], 0.0, 0.0, 0.0);
        for (k, &(begins, here)) in path.iter().enumerate() {
            let (stops, next) = path[(k + 1).min(path.len() - 1)];
            let Some(region) = here.region() else {
                (from, length, resistance, emf) =
                    ((stops, here), 0.0, 0.0, jump(stops, here, next));
                continue;
            };
            let is_last = next.region().is_none() || k + 1 == path.len();
            let span =
                if is_last { (stops - begins).max(shortest - length) } else { stops - begins };
            length += span;
            resistance += span / setting.permittivity(region);
            emf += along * span * weight(here) + jump(stops, here, next);
            if is_last {
                links.push(Link {
                    axis,
                    ends: [
                        Terminal { matter: from.1, ..ends[0] },
                        Terminal { matter: next, ..ends[1] },
                    ],
                    conductance: area / resistance,
                    emf,
                    source_flux: along * area,
                    span: [from.0, stops],
                });
            }
        }
    }

    pub fn is_cut(&self, node: usize, axis: usize) -> bool {
        self.cuts[node] & (1 << axis) != 0
    }

    /// The links on the edge from a node to the next along an axis.
    pub fn links_on(&self, node: usize, axis: usize) -> &[Link] {
        if !self.is_cut(node, axis) {
            return &[];
        }
        let key = |link: &Link| (link.ends[0].node, link.axis);
        let rest = &self.links[self.links.partition_point(|link| key(link) < (node, axis))..];
        &rest[..rest.iter().take_while(|link| key(link) == (node, axis)).count()]
    }

    /// Spreads a flux through a solid, in proportion to how much of each cell the solid fills.
    /// What would lie in metal is lost to it. Returns the share that is left, or nothing if the
    /// solid slips between the nodes.
    pub fn load_cloud(&mut self, hull: &PlacedSolid, flux: f64) -> Option<f64> {
        let (grid, extent) = (&self.grid, hull.extent());
        let filled = |node: usize| {
            let place = grid.place(node);
            let (middle, widths) = (grid.middle(place), grid.widths(place));
            if (middle + widths).cmplt(extent.min).any()
                || (middle - widths).cmpgt(extent.max).any()
            {
                return None;
            }
            let nearest = hull.nearest(middle);
            let share = (0.5 - nearest.distance / nearest.normal.abs().dot(widths)).clamp(0.0, 1.0);
            Some((node, share * widths.element_product())).filter(|part| part.1 > 0.0)
        };
        let mut parts: Vec<_> = (0..grid.len()).into_par_iter().filter_map(filled).collect();
        let volume = |parts: &[(usize, f64)]| parts.iter().map(|part| part.1).sum::<f64>();
        let whole = volume(&parts);
        parts.retain(|part| self.matter[part.0].region().is_some());
        self.loads.extend(parts.iter().map(|&(node, part)| (node, flux * part / whole)));
        (whole > 0.0).then(|| volume(&parts) / whole)
    }

    /// All the flux that is put straight into nodes.
    pub fn all_loads(&self) -> impl Iterator<Item = (usize, f64)> {
        let [columns, rows, _] = self.grid.size().0;
        let corners = [(1, 1), (columns - 2, 1), (1, rows - 2), (columns - 2, rows - 2)];
        let corners = corners.map(|(x, y)| (self.grid.node([x, y, 0]), self.from_afar / 4.0));
        self.loads.iter().copied().chain(corners.into_iter().filter(|load| load.1 != 0.0))
    }

    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&*self.links) + size_of_val(&*self.loads);
        size_of_val(&*self.matter) + self.cuts.len() + lists
    }

    /// The sum over the edges round an inner node that no surface cuts.
    pub fn whole_conductance_at(&self, node: usize, setting: &Setting) -> f64 {
        let (grid, place, own) = (&self.grid, self.grid.place(node), self.matter[node]);
        let along = |axis: usize| {
            let stride = grid.strides()[axis];
            let sides = [(1, node - stride), (0, node + stride)].into_iter();
            let whole = sides.filter(|&(_, other)| {
                self.matter[other] == own && !self.is_cut(node.min(other), axis)
            });
            let closeness = whole.map(|(back, _)| grid.axes[axis].step(place[axis] - back).recip());
            grid.area(place, axis) * closeness.sum::<f64>()
        };
        let in_medium: f64 = (0..grid.dimensions()).map(along).sum();
        own.region().map_or(0.0, |region| setting.permittivity(region) * in_medium)
    }

    /// Its matrix, for a device to build.
    pub fn ladder(&self, setting: &Setting) -> Ladder<'_> {
        let reach = |hull: &PlacedSolid| {
            if hull.is_plane() { f32::INFINITY } else { hull.extent().radius() as f32 }
        };
        let reaches: Vec<f32> = setting.conductors.iter().map(reach).collect();
        let [columns, rows, slices] = self.grid.size().sliced(self.grid.dimensions());
        let (mut cuts, mut leaks) = (<[Vec<Patch>; 3]>::default(), vec![Vec::new(); slices]);
        for link in &self.links {
            let (axis, conductance) = (link.axis, link.conductance as f32);
            let [first, second] = link.ends.map(|end| end.node);
            let is_through = link.free_ends().count() == 2;
            let patch =
                Patch { node: first as u32, value: if is_through { conductance } else { 0.0 } };
            let is_irregular = is_through || self.matter[first] == self.matter[second];
            if is_irregular && cuts[axis].last().is_none_or(|last| last.node != patch.node) {
                cuts[axis].push(patch);
            }
            if let Some((end, _)) = link.free_ends().next().filter(|_| !is_through) {
                let metal = link.ends.iter().find_map(|end| end.matter.conductor());
                let reach = metal.map_or(f32::INFINITY, |k| reaches[k]);
                let leak = Leak { node: end.node as u32, axis: axis as u8, conductance, reach };
                leaks[end.node / (columns * rows)].push(leak);
            }
        }
        let permittivities =
            (0..setting.regions()).map(|region| setting.permittivity(region) as f32);
        Ladder::new(
            &self.grid,
            &self.matter,
            permittivities.collect(),
            cuts,
            Leaks::new(leaks.into_par_iter()),
        )
    }
}

fn classify(grid: &Grid, setting: &Setting) -> Pages<Matter> {
    let (mut matter, nodes) = (Pages::zeros(grid.len()), &grid.axes[0].nodes);
    grid.size().for_rows(&mut matter, |first, out| {
        let [_, y, z] = grid.place(first);
        out.fill(Matter::FAR_EDGE);
        if grid.is_inner([1, y, z]) {
            let last = nodes.len() - 1;
            out[1..last].fill(Matter::OPEN);
            for (begins, matter) in setting.stretches(grid.position([0, y, z]), 0, true) {
                out[nodes.partition_point(|node| *node < begins).clamp(1, last)..last].fill(matter);
            }
        } else if let (Surroundings::Plane(plane), 0) = (setting.surroundings, y) {
            out.fill(Matter::metal(plane));
        }
    });
    matter
}
