//! The whole grid: the core, and margins of growing cells that reach far into the solvent.

use glam::DVec3;

use super::atoms::Core;
use crate::poisson::Size;
use crate::spline::Axis;

/// The logarithm of the ratio of one step to the last, far from the core.
const GROWTH: f64 = 0.2;
/// The margins end at so many Debye lengths or widths of the core, whichever is less.
const DEBYE_LENGTHS: f64 = 10.0;
const CORE_WIDTHS: f64 = 20.0;

/// Lengths are in ångströms from the core's first node.
#[derive(Debug)]
pub(crate) struct Domain {
    pub axes: [Axis; 3],
    pub size: Size,
    /// The inverse of the Debye length.
    pub kappa: f64,
    /// The middle of the core.
    pub centre: DVec3,
    pub nodes: [Vec<f64>; 3],
    /// Of each node's cell. The end nodes have none.
    pub widths: [Vec<f64>; 3],
    /// From each node to the next, and then zero.
    pub inverse_steps: [Vec<f32>; 3],
}

impl Domain {
    /// Widths and steps are fitted to the exponential, so that a potential that decays along an axis
    /// is exact however long the steps are.
    pub fn new(core: &Core, kappa: f64) -> Self {
        let step = f64::from(core.step);
        let sides = DVec3::from(core.size.0.map(|count| (count - 1) as f64)) * step;
        let margin = (DEBYE_LENGTHS / kappa).min(CORE_WIDTHS * sides.max_element()).max(2.0 * step);
        let axes = core.size.0.map(|count| Axis::uniform(count, step).widened(margin, GROWTH));
        let nodes = axes.map(|it| (0..it.len()).map(|k| it.position(k as f64)).collect::<Vec<_>>());
        let ratio = |of: fn(f64) -> f64, x: f64| if x > 0.0 { of(x) / x } else { 1.0 };
        let widths = [0, 1, 2].map(|axis| {
            let nodes = &nodes[axis];
            let half = |own: usize, other: usize| {
                let face = axes[axis].position((own + other) as f64 / 2.0);
                let step = (nodes[other] - nodes[own]).abs();
                (face - nodes[own]).abs() * ratio(f64::tanh, kappa * step / 2.0)
            };
            let inner = (1..nodes.len() - 1).map(|k| half(k, k - 1) + half(k, k + 1));
            [0.0].into_iter().chain(inner).chain([0.0]).collect()
        });
        let inverse_steps = nodes.each_ref().map(|nodes| {
            let steps = nodes.windows(2).map(|pair| pair[1] - pair[0]);
            let fitted = steps.map(|step| (step * ratio(f64::sinh, kappa * step)).recip() as f32);
            fitted.chain([0.0]).collect()
        });
        let size = Size(axes.map(Axis::len));
        Self { axes, size, kappa, centre: sides / 2.0, nodes, widths, inverse_steps }
    }

    /// The nodes and the widths, as a hierarchy takes them.
    pub fn cells(&self) -> [[&[f64]; 3]; 2] {
        [&self.nodes, &self.widths].map(|lists| lists.each_ref().map(Vec::as_slice))
    }

    pub fn position(&self, coords: [usize; 3]) -> DVec3 {
        [0, 1, 2].map(|axis| self.nodes[axis][coords[axis]]).into()
    }

    /// The flux from a node to the next along an axis, for a unit potential and permittivity.
    pub fn conductance(&self, coords: [usize; 3], axis: usize) -> f32 {
        let [a, b] = [1, 2].map(|turn| (axis + turn) % 3).map(|it| self.widths[it][coords[it]]);
        (a * b) as f32 * self.inverse_steps[axis][coords[axis]]
    }

    /// The potential at `to` over that at `from`, if the molecule were one screened point charge.
    pub fn decay(&self, from: DVec3, to: DVec3) -> f64 {
        let (from, to) = (from.distance(self.centre), to.distance(self.centre));
        from / to * (self.kappa * (from - to)).exp()
    }

    /// A node of the core, among all nodes.
    pub fn coords_of(&self, in_core: [usize; 3]) -> [usize; 3] {
        [0, 1, 2].map(|axis| in_core[axis] + self.axes[axis].margin)
    }
}
