//! A document being edited, and the lines, picture and readings that follow it.
//!
//! Nothing here knows of egui. Start at [`Editor`], whose fields are the parts. A frame of the
//! window is: edits and gestures, [`Editor::update`], painting what [`Editor::picture`] holds, and
//! [`Editor::commit`] if no button or key is down.

pub mod annotating;
pub mod background;

mod charge_index;
mod draft;
mod edits;
pub mod export;
mod file;
mod gesture;
pub mod lecture;
mod live;
mod notices;
mod picking;
pub mod placement;
pub mod preview;
mod reload;
mod saved_picture;
mod sketch;
mod sketching;
mod state;
mod viewport;
pub mod web_worker;

pub use draft::Draft;
pub use file::{SceneFile, Source, recovery};
pub use gesture::{Gesture, Intent};

pub use live::{
    Capacitance, InstrumentState, LineSink, Loads, Picture, Progress, Tracing, plot_subject,
};
pub use notices::{Notice, Notices, Severity};

pub use picking::{Grip, Hit, Picker};
pub use sketch::{Sketch, Subject};
pub use state::Editor;
pub use viewport::{Viewport, snap_step};
