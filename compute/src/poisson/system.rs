//! The cut-cell finite-volume discretisation of Poisson's equation, as a network of conductances.
//!
//! Each node's cell balances the flux through its faces. Where a surface crosses an edge, the edge
//! becomes a [`Link`] that records where: a conductor ends it at the true distance, and dielectrics
//! add in series. That keeps the matrix symmetric and the potential second-order. It assumes that
//! each dielectric is thick enough to contain nodes; metal may be thinner than a step.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::dirichlet::{DirichletTerm, DirichletTerms};
use super::domain::{Domain, Material, OuterBoundary};
use super::grid::Grid;
use super::hierarchy::{Hierarchy, Patch};
use super::huge_vec::HugeVec;
use super::size::Coords;
use crate::sample::Sample;
use crate::scene::geometry::PlacedSolid;

/// The shortest that a link is taken to be, as a fraction of its edge.
const MIN_LINK: f64 = 1e-3;

/// The field of the analytic sources at a point, all in local units.
pub(crate) type Sources<'a> = &'a (dyn Fn(DVec3) -> Sample + Sync);

/// One end of a link: a node, or the conductor or outer boundary that `material` names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terminal {
    pub node: usize,
    pub material: Material,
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
    /// Whether it crosses a dielectric's surface, and so joins two unknowns.
    pub fn is_interface(&self) -> bool {
        self.free_ends().count() == 2
    }

    /// The ends that are unknowns, each with the sign of the link's flux into it.
    #[inline]
    pub fn free_ends(&self) -> impl Iterator<Item = (Terminal, f64)> + Clone + use<> {
        self.ends.into_iter().zip([-1.0, 1.0]).filter(|(end, _)| end.material.region().is_some())
    }
}

pub(crate) struct System {
    pub domain: Arc<Domain>,
    pub grid: Grid,
    pub material: HugeVec<Material>,
    /// Bit `axis` is set if the edge from a node to the next along that axis has links.
    pub cuts: Vec<u8>,
    /// Ordered by their edge's first node, then by axis.
    pub links: Vec<Link>,
    /// The flux that space charges put into nodes.
    pub loads: Vec<(usize, f64)>,
    /// The flux that comes in from far away, at the four corners of a 2D grid.
    pub boundary_flux: f64,
}

impl System {
    pub fn new(grid: Grid, domain: &Arc<Domain>, sources: Sources<'_>) -> Self {
        let material = classify(&grid, domain);
        let mut system = Self {
            domain: Arc::clone(domain),
            cuts: vec![0; grid.len()],
            grid,
            material,
            links: Vec::new(),
            loads: Vec::new(),
            boundary_flux: 0.0,
        };
        let lines = (0..domain.dimensions())
            .flat_map(|axis| system.line_starts(axis).map(move |at| (at, axis)));
        let lines: Vec<_> = lines.collect();
        let cut = |&(start, axis): &(Coords, usize)| system.links_along(start, axis, sources);
        let mut links: Vec<Link> = lines.par_iter().with_min_len(64).flat_map_iter(cut).collect();
        links.par_sort_by_key(|link| (link.ends[0].node, link.axis));
        links.iter().for_each(|link| system.cuts[link.ends[0].node] |= 1 << link.axis);
        system.links = links;
        system
    }

    /// The first node of every line of inner nodes along an axis.
    fn line_starts(&self, axis: usize) -> impl Iterator<Item = Coords> + use<> {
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

    fn links_along(&self, start: Coords, axis: usize, sources: Sources<'_>) -> Vec<Link> {
        let intervals = self.domain.intervals(self.grid.position(start), axis, true);
        let (nodes, stride) = (&self.grid.axes[axis].nodes, self.grid.strides()[axis]);
        let last = nodes.len() - 2;
        let mut links = Vec::new();
        let mut rest = &intervals[intervals.partition_point(|interval| interval.0 <= nodes[0])..];
        let mut current =
            intervals[..intervals.len() - rest.len()].last().map_or(Material::EXTERIOR, |s| s.1);
        for i in (0..=last).step_by(if intervals.is_empty() { last } else { 1 }) {
            let inside;
            (inside, rest) =
                rest.split_at(rest.partition_point(|interval| interval.0 <= nodes[i + 1]));
            let node = self.grid.node(start) + i * stride;
            let ends =
                [node, node + stride].map(|node| Terminal { node, material: self.material[node] });
            let is_zero_flux =
                self.domain.boundary == OuterBoundary::Neutral && (i == 0 || i == last);
            if !is_zero_flux && (!inside.is_empty() || ends[0].material != ends[1].material) {
                let path = [(nodes[i], ends[0].material), (nodes[i], current)].into_iter();
                let path =
                    path.chain(inside.iter().copied()).chain([(nodes[i + 1], ends[1].material)]);
                self.link_edge(ends, axis, &path.collect::<Vec<_>>(), sources, &mut links);
            }
            current = inside.last().map_or(current, |interval| interval.1);
        }
        links
    }

    /// Adds a link for each part of an edge that is not metal. `path` gives the coordinate at which
    /// each interval of the edge begins, and has both nodes as intervals of no length.
    fn link_edge(
        &self,
        ends: [Terminal; 2],
        axis: usize,
        path: &[(f64, Material)],
        sources: Sources<'_>,
        links: &mut Vec<Link>,
    ) {
        let (domain, coords) = (&*self.domain, self.grid.coords(ends[0].node));
        let weight = |material: Material| material.region().map_or(0.0, |r| domain.weight(r));
        let has_sources = path.iter().any(|interval| weight(interval.1) > 0.0);
        let centre = self.grid.face_centre(coords, axis);
        let along = if has_sources { sources(centre).field[axis] } else { 0.0 };
        let jump = |at: f64, before: Material, after: Material| {
            let mut point = self.grid.position(coords);
            point[axis] = at;
            let change = weight(before) - weight(after);
            // At the outer boundary it is the response that vanishes, and not the whole potential.
            let is_far = [before, after].contains(&Material::BOUNDARY);
            if change == 0.0 || is_far { 0.0 } else { change * sources(point).potential }
        };
        let area = self.grid.area(coords, axis);
        let shortest = MIN_LINK * self.grid.axes[axis].step(coords[axis]);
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
            resistance += span / domain.permittivity(region);
            emf += along * span * weight(here) + jump(stops, here, next);
            if is_last {
                let mut ends = ends;
                (ends[0].material, ends[1].material) = (from.1, next);
                let (conductance, source_flux) = (area / resistance, along * area);
                links.push(Link {
                    axis,
                    ends,
                    conductance,
                    emf,
                    source_flux,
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
    /// What would lie in metal is lost to it. Returns the fraction that is left, or nothing if the
    /// solid slips between the nodes.
    pub fn deposit_charge(&mut self, solid: &PlacedSolid, flux: f64) -> Option<f64> {
        let (grid, extent) = (&self.grid, solid.extent());
        let filled = |node: usize| {
            let coords = grid.coords(node);
            let (middle, widths) = (grid.middle(coords), grid.widths(coords));
            if (middle + widths).cmplt(extent.min).any()
                || (middle - widths).cmpgt(extent.max).any()
            {
                return None;
            }
            let nearest = solid.nearest(middle);
            let fraction =
                (0.5 - nearest.distance / nearest.normal.abs().dot(widths)).clamp(0.0, 1.0);
            Some((node, fraction * widths.element_product())).filter(|part| part.1 > 0.0)
        };
        let mut parts: Vec<_> = (0..grid.len()).into_par_iter().filter_map(filled).collect();
        let volume = |parts: &[(usize, f64)]| parts.iter().map(|part| part.1).sum::<f64>();
        let whole = volume(&parts);
        parts.retain(|part| self.material[part.0].region().is_some());
        self.loads.extend(parts.iter().map(|&(node, part)| (node, flux * part / whole)));
        (whole > 0.0).then(|| volume(&parts) / whole)
    }

    /// All the flux that is put straight into nodes.
    pub fn all_loads(&self) -> impl Iterator<Item = (usize, f64)> {
        let [columns, rows, _] = self.grid.size().0;
        let corners = [(1, 1), (columns - 2, 1), (1, rows - 2), (columns - 2, rows - 2)];
        let corners = corners.map(|(x, y)| (self.grid.node([x, y, 0]), self.boundary_flux / 4.0));
        self.loads.iter().copied().chain(corners.into_iter().filter(|load| load.1 != 0.0))
    }

    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&*self.links) + size_of_val(&*self.loads);
        size_of_val(&*self.material) + self.cuts.len() + lists
    }

    /// The sum over the edges around an inner node that no surface cuts.
    pub fn uncut_conductance_at(&self, node: usize) -> f64 {
        let (grid, coords, own) = (&self.grid, self.grid.coords(node), self.material[node]);
        let along = |axis: usize| {
            let stride = grid.strides()[axis];
            let sides = [(1, node - stride), (0, node + stride)].into_iter();
            let uncut = sides.filter(|&(_, other)| {
                self.material[other] == own && !self.is_cut(node.min(other), axis)
            });
            let inverse_steps =
                uncut.map(|(back, _)| grid.axes[axis].step(coords[axis] - back).recip());
            grid.area(coords, axis) * inverse_steps.sum::<f64>()
        };
        let in_medium: f64 = (0..grid.dimensions()).map(along).sum();
        own.region().map_or(0.0, |region| self.domain.permittivity(region) * in_medium)
    }

    /// Its matrix, for a device to build.
    pub fn hierarchy(&self) -> Hierarchy<'_> {
        let domain = &*self.domain;
        let radius = |solid: &PlacedSolid| {
            if solid.is_plane() { f32::INFINITY } else { solid.extent().radius() as f32 }
        };
        let radii: Vec<f32> = domain.conductors.iter().map(radius).collect();
        let [columns, rows, slices] = self.grid.size().sliced(self.grid.dimensions());
        let (mut cuts, mut dirichlet) = (<[Vec<Patch>; 3]>::default(), vec![Vec::new(); slices]);
        for link in &self.links {
            let (axis, conductance) = (link.axis, link.conductance as f32);
            let [first, second] = link.ends.map(|end| end.node);
            let is_through = link.is_interface();
            let patch =
                Patch { node: first as u32, value: if is_through { conductance } else { 0.0 } };
            let is_irregular = is_through || self.material[first] == self.material[second];
            if is_irregular && cuts[axis].last().is_none_or(|last| last.node != patch.node) {
                cuts[axis].push(patch);
            }
            if let Some((end, _)) = link.free_ends().next().filter(|_| !is_through) {
                let metal = link.ends.iter().find_map(|end| end.material.conductor());
                let radius = metal.map_or(f32::INFINITY, |k| radii[k]);
                let term =
                    DirichletTerm { node: end.node as u32, axis: axis as u8, conductance, radius };
                dirichlet[end.node / (columns * rows)].push(term);
            }
        }
        let permittivities = (0..domain.regions()).map(|region| domain.permittivity(region) as f32);
        let dirichlet = DirichletTerms::new(dirichlet.into_par_iter());
        Hierarchy::new(&self.grid, &self.material, permittivities.collect(), cuts, dirichlet)
    }
}

fn classify(grid: &Grid, domain: &Domain) -> HugeVec<Material> {
    let (mut material, nodes) = (HugeVec::zeros(grid.len()), &grid.axes[0].nodes);
    grid.size().for_rows(&mut material, |first, out| {
        let [_, y, z] = grid.coords(first);
        out.fill(Material::BOUNDARY);
        if grid.is_inner([1, y, z]) {
            let last = nodes.len() - 1;
            out[1..last].fill(Material::EXTERIOR);
            for (begins, material) in domain.intervals(grid.position([0, y, z]), 0, true) {
                out[nodes.partition_point(|node| *node < begins).clamp(1, last)..last]
                    .fill(material);
            }
        } else if let (OuterBoundary::Plane(plane), 0) = (domain.boundary, y) {
            out.fill(Material::metal(plane));
        }
    });
    material
}
