//! A rectangular grid whose spacing varies along each axis.

use glam::DVec3;

use super::size::{Coords, Size};

/// The nodes along one axis, and the faces between their cells.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub nodes: Vec<f64>,
    /// Face `i` lies between nodes `i` and `i + 1`.
    pub faces: Vec<f64>,
    /// The width of each node's cell. The two end nodes only carry a boundary value and have none.
    pub widths: Vec<f64>,
}

impl Axis {
    /// Faces sit where a smooth stretching of a uniform grid would put them, short of halfway where
    /// steps grow. On steps that grow geometrically this reproduces open space with an error that
    /// falls exponentially with their number, so a few nodes reach thousands of radii.
    pub fn through(nodes: Vec<f64>) -> Self {
        let steps: Vec<f64> = nodes.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let face = |i: usize| {
            let (before, after) = (i.saturating_sub(1), (i + 1).min(steps.len() - 1));
            let growth = (steps[after] / steps[before]).powf(1.0 / (after - before) as f64);
            nodes[i] + steps[i] / (1.0 + growth.sqrt())
        };
        let faces: Vec<f64> = (0..steps.len()).map(face).collect();
        let inner = faces.windows(2).map(|pair| pair[1] - pair[0]);
        Self { widths: [0.0].into_iter().chain(inner).chain([0.0]).collect(), nodes, faces }
    }

    /// The z axis of a 2D grid.
    pub fn single() -> Self {
        Self { nodes: vec![0.0], faces: Vec::new(), widths: vec![1.0] }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The distance from node `i` to the next.
    pub fn step(&self, i: usize) -> f64 {
        self.nodes[i + 1] - self.nodes[i]
    }

    /// The inverse of each node's step. The last has none.
    pub fn inverse_steps(&self) -> Vec<f64> {
        self.nodes.windows(2).map(|pair| (pair[1] - pair[0]).recip()).chain([0.0]).collect()
    }

    /// The middle of a node's cell.
    fn middle(&self, i: usize) -> f64 {
        if self.is_inner(i) { self.faces[i - 1].midpoint(self.faces[i]) } else { self.nodes[i] }
    }

    fn is_inner(&self, i: usize) -> bool {
        i > 0 && i + 1 < self.len()
    }
}

/// The node at or before a coordinate, and the fraction of the way from it to the next.
#[inline]
pub(crate) fn locate(nodes: &[f64], at: f64) -> (usize, f64) {
    if nodes.len() == 1 {
        return (0, 0.0);
    }
    let i = nodes[1..nodes.len() - 1].partition_point(|node| *node <= at);
    (i, ((at - nodes[i]) / (nodes[i + 1] - nodes[i])).clamp(0.0, 1.0))
}

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub axes: [Axis; 3],
}

impl Grid {
    pub fn size(&self) -> Size {
        Size([self.axes[0].len(), self.axes[1].len(), self.axes[2].len()])
    }

    pub fn len(&self) -> usize {
        self.size().len()
    }

    pub fn dimensions(&self) -> usize {
        self.size().dimensions()
    }

    pub fn strides(&self) -> [usize; 3] {
        self.size().strides()
    }

    pub fn node(&self, coords: Coords) -> usize {
        self.size().node(coords)
    }

    pub fn coords(&self, node: usize) -> Coords {
        self.size().coords(node)
    }

    pub fn position(&self, coords: Coords) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| self.axes[axis].nodes[coords[axis]]))
    }

    pub fn widths(&self, coords: Coords) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| self.axes[axis].widths[coords[axis]]))
    }

    /// The middle of a node's cell.
    pub fn middle(&self, coords: Coords) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| self.axes[axis].middle(coords[axis])))
    }

    pub fn is_inner(&self, coords: Coords) -> bool {
        (0..self.dimensions()).all(|axis| self.axes[axis].is_inner(coords[axis]))
    }

    /// The area of the face between a node and the next one along an axis.
    pub fn area(&self, coords: Coords, axis: usize) -> f64 {
        let width = |step: usize| self.axes[(axis + step) % 3].widths[coords[(axis + step) % 3]];
        width(1) * width(2)
    }

    pub fn face_centre(&self, coords: Coords, axis: usize) -> DVec3 {
        let mut centre = self.middle(coords);
        centre[axis] = self.axes[axis].faces[coords[axis]];
        centre
    }

    /// The flux for each volt between a node and the next along an axis, in the surrounding medium.
    pub fn conductance(&self, coords: Coords, axis: usize) -> f64 {
        self.area(coords, axis) / self.axes[axis].step(coords[axis])
    }

    /// The longest side of the cell at a point.
    pub fn spacing_at(&self, at: DVec3) -> f64 {
        let step = |axis: usize| self.axes[axis].step(locate(&self.axes[axis].nodes, at[axis]).0);
        (0..self.dimensions()).map(step).fold(0.0, f64::max)
    }
}
