//! An electric field-line visualizer.
