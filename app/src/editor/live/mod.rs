//! What follows the document as it is edited, computed off the window's thread: the lines, the
//! layers drawn with them, and the instruments' readings.

mod capacitance;
mod instruments;
mod loads;
mod picture;
mod plot;
mod query;
mod sink;
mod space;
mod sweep;
mod tracing;

pub use capacitance::{Capacitance, SolveCapacitance};
pub use instruments::InstrumentState;
pub use loads::{Loads, MeasureLoads};
pub use picture::Picture;
pub use plot::plot_subject;
pub use sink::LineSink;
pub use sweep::MeasureSweep;
pub(super) use tracing::Frame;
pub use tracing::{Progress, Tracing};
