//! Jacobi relaxation and multigrid on a card. The grids stay there from the first sweep to the last.

use bytemuck::{Pod, Zeroable};
use kernels::layout::Ptr;
use kernels::poisson::{
    self as card, JACOBI_BLOCK, JACOBI_HALO, JACOBI_TILE, MOST_PARTS, MULTIGRID_BLOCK, Stage,
    Sweeps,
};
use kernels::ptx::POISSON;

use super::driver::{Card, DeviceMemory, Grid, Kernel, Stream};
use crate::backend::Fault;
use crate::poisson::{Level, Outcome, SolveError, Stages, Sweeper};

impl From<Fault> for SolveError {
    fn from(fault: Fault) -> Self {
        Self::Device(fault.to_string())
    }
}

pub(crate) fn sweeper<T: Pod>(
    ordinal: u32,
    columns: usize,
    potential: &[T],
    source: &[T],
) -> Outcome<Box<dyn Sweeper>> {
    let card = Card::open(ordinal)?;
    let stream = card.stream()?;
    let uploaded = |array: &[T]| {
        let memory = card.allocate(size_of_val(array))?;
        stream.upload(memory.ptr(), array).map(|()| memory)
    };
    Ok(Box::new(CardSweeper {
        kernel: card
            .kernel(POISSON, if size_of::<T>() == 4 { "jacobi_f32" } else { "jacobi_f64" })?,
        buffers: [uploaded(potential)?, card.allocate(size_of_val(potential))?],
        source: uploaded(source)?,
        size: [columns as u32, (potential.len() / columns) as u32],
        stream,
    }))
}

struct CardSweeper {
    stream: Stream,
    kernel: Kernel,
    /// The first holds the potential.
    buffers: [DeviceMemory; 2],
    source: DeviceMemory,
    size: [u32; 2],
}

impl Sweeper for CardSweeper {
    fn sweep(&mut self, count: u32) -> Outcome {
        let [columns, rows] = self.size;
        let tiles =
            self.size.iter().map(|side| side.div_ceil(JACOBI_TILE - 2 * JACOBI_HALO)).product();
        for done in (0..count).step_by(JACOBI_HALO as usize) {
            let (from, to, source) =
                (self.buffers[0].ptr(), self.buffers[1].ptr(), self.source.ptr());
            let sweeps = Sweeps {
                from,
                to,
                source,
                columns,
                rows,
                count: (count - done).min(JACOBI_HALO),
                padding: 0,
            };
            // SAFETY: both Jacobi kernels take `Sweeps`, which points to no host memory.
            unsafe { self.stream.launch(&self.kernel, Grid::new(tiles, JACOBI_BLOCK), sweeps) }?;
            self.buffers.swap(0, 1);
        }
        Ok(self.stream.wait()?)
    }

    fn read(&mut self, out: &mut [u8]) -> Outcome {
        Ok(self.stream.download(out, self.buffers[0].ptr())?)
    }
}

#[derive(Clone, Copy)]
enum Step {
    FirstSweep,
    Sweep,
    Restrict,
    Prolong,
    Energy,
    Turn,
    Curvature,
    Advance,
}

/// In the order of [`Step`].
const KERNELS: [&str; 8] = [
    "first_sweep",
    "sweep",
    "restrict_residual",
    "prolong",
    "energy",
    "turn",
    "curvature",
    "advance",
];

pub(super) struct CardStages {
    stream: Stream,
    kernels: Vec<Kernel>,
    levels: Vec<card::Level>,
    /// The arguments that are the same for every level.
    common: Stage,
    /// The solution is apart from the rest, so that it can be cleared alone.
    solution: DeviceMemory,
    rest: DeviceMemory,
    /// The host keeps the matrices too.
    bytes_on_host: usize,
}

/// Hands out parts of one allocation. Without a stream it only measures them.
struct Carver<'a> {
    next: Ptr<u32>,
    stream: Option<&'a Stream>,
}

impl Carver<'_> {
    fn zeros<T>(&mut self, words: usize) -> Ptr<T> {
        let start = self.next;
        self.next = start.offset(words.next_multiple_of(32));
        start.cast()
    }

    fn filled<T: Pod>(&mut self, words: &[T]) -> Result<Ptr<T>, Fault> {
        let start = self.zeros(words.len());
        self.stream
            .filter(|_| !words.is_empty())
            .map_or(Ok(()), |stream| stream.upload(start, words))
            .map(|()| start)
    }

    fn level(&mut self, level: &Level) -> Result<card::Level, Fault> {
        let mut padded = |array: &[f32]| {
            if array.is_empty() {
                Ok(Ptr::NULL)
            } else {
                self.filled(array).map(|start| start.offset(level.padding()))
            }
        };
        let [x, y, z] = &level.couplings;
        let (along_x, along_y, along_z, leaks) =
            (padded(x)?, padded(y)?, padded(z)?, padded(&level.leaks)?);
        let [right, estimate, spare] =
            [(); 3].map(|()| self.zeros(level.leaks.len()).offset(level.padding()));
        let (parents, children) =
            (self.filled(&level.parents.concat())?, self.filled(&level.children.concat())?);
        let ([columns, rows, layers], nodes) =
            (level.size.map(|side| side as u32), level.len() as u32);
        Ok(card::Level {
            along_x,
            along_y,
            along_z,
            leaks,
            right,
            estimate,
            spare,
            parents,
            children,
            columns,
            rows,
            layers,
            nodes,
        })
    }

    fn all(&mut self, levels: &[Level]) -> Result<(Vec<card::Level>, Stage), Fault> {
        let direction = self.zeros(levels[0].leaks.len()).offset(levels[0].padding());
        let common =
            Stage { direction, parts: self.zeros(MOST_PARTS as usize), ..Zeroable::zeroed() };
        Ok((levels.iter().map(|level| self.level(level)).collect::<Result<_, _>>()?, common))
    }
}

impl CardStages {
    pub fn new(card: &Card, levels: &[Level]) -> Result<Self, Fault> {
        let (stream, mut measure) = (card.stream()?, Carver { next: Ptr::NULL, stream: None });
        measure.all(levels)?;
        let (rest, solution) = (
            card.allocate(measure.next.address() as usize)?,
            card.allocate(size_of::<f64>() * levels[0].len())?,
        );
        let bytes_on_host = levels.iter().map(Level::bytes).sum();
        stream.zero(&rest)?;
        let (levels, common) = Carver { next: rest.ptr(), stream: Some(&stream) }.all(levels)?;
        let kernels =
            KERNELS.iter().map(|name| card.kernel(POISSON, name)).collect::<Result<_, _>>()?;
        Ok(Self {
            stream,
            kernels,
            levels,
            common: Stage { solution: solution.ptr(), ..common },
            solution,
            rest,
            bytes_on_host,
        })
    }

    /// Returns how many blocks it launched.
    fn launch(&self, step: Step, level: usize, factor: f32) -> Outcome<u32> {
        let coarser = self.levels.get(level + 1).copied().unwrap_or(Zeroable::zeroed());
        let stage = Stage { level: self.levels[level], coarser, factor, ..self.common };
        let threads = match step {
            Step::Restrict => coarser.nodes,
            Step::Energy | Step::Curvature => stage.level.nodes.min(MOST_PARTS * MULTIGRID_BLOCK),
            _ => stage.level.nodes,
        };
        let grid = Grid::covering(threads, MULTIGRID_BLOCK);
        // SAFETY: every multigrid kernel takes `Stage`, which points to no host memory.
        unsafe { self.stream.launch(&self.kernels[step as usize], grid, stage) }?;
        Ok(grid.blocks)
    }

    fn sum(&self, step: Step) -> Outcome<f64> {
        let mut parts = vec![0f32; self.launch(step, 0, 0.0)? as usize];
        self.stream.download(&mut parts, self.common.parts)?;
        Ok(parts.into_iter().map(f64::from).sum())
    }
}

impl Stages for CardStages {
    fn levels(&self) -> usize {
        self.levels.len()
    }

    fn bytes(&self) -> usize {
        self.rest.capacity::<u8>() + self.solution.capacity::<u8>() + self.bytes_on_host
    }

    fn begin(&mut self, residual: &[f32]) -> Outcome {
        self.stream.zero(&self.solution)?;
        Ok(self.stream.upload(self.levels[0].right, residual)?)
    }

    fn first_sweep(&mut self, level: usize, damping: f32) -> Outcome {
        self.launch(Step::FirstSweep, level, damping).map(drop)
    }

    fn sweep(&mut self, level: usize, damping: f32) -> Outcome {
        self.launch(Step::Sweep, level, damping)?;
        let card::Level { estimate, spare, .. } = &mut self.levels[level];
        std::mem::swap(estimate, spare);
        Ok(())
    }

    fn restrict(&mut self, level: usize) -> Outcome {
        self.launch(Step::Restrict, level, 0.0).map(drop)
    }

    fn prolong(&mut self, level: usize) -> Outcome {
        self.launch(Step::Prolong, level, 0.0).map(drop)
    }

    fn energy(&mut self) -> Outcome<f64> {
        self.sum(Step::Energy)
    }

    fn turn(&mut self, keep: f32) -> Outcome<f64> {
        self.launch(Step::Turn, 0, keep)?;
        self.sum(Step::Curvature)
    }

    fn advance(&mut self, step: f32) -> Outcome {
        self.launch(Step::Advance, 0, step).map(drop)
    }

    fn solution(&mut self, out: &mut [f64]) -> Outcome {
        Ok(self.stream.download(out, self.solution.ptr())?)
    }
}
