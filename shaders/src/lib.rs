//! Fluxline's rasteriser: WGSL compute shaders, and twins of the same names in [`cpu`].
//!
//! Lines are not drawn as triangles, whose set-up costs more than the few pixels that each covers.
//! A thread flattens a cubic span by its size on screen and walks its pixels, merging each into a
//! *canvas* of 32-bit words by an atomic maximum or sum. Both commute, so batches may be drawn in
//! any order, over any number of frames, and give the same picture. [`Stage::Resolve`] then turns
//! the words into premultiplied sRGB.
//!
//! | Look | Merge | A pixel's first word | More words, if lines have their own colours |
//! |---|---|---|---|
//! | Stroke | maximum | opacity 8, colour 24 | none |
//! | Solid | maximum | depth key 16, opacity 8, light 8 | depth key 16, colour 5-6-5 |
//! | Density | sum | length of line, in [`layout::DENSITY_UNIT`]s | that length × red, green, blue |
//!
//! If charges are drawn, one more word follows: depth key 16, opacity 8, light 7, is negative 1.
//!
//! Pictures in space with few enough lines to follow, and all surfaces, are drawn by [`lit`].

pub mod cpu;
pub mod layout;
pub mod lit;

/// A compute shader, whose entry point is `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Binds the canvas, knots, lines, colours and highlighted ends. [`layout::Uniforms::lanes`]
    /// threads take each line.
    Lines,
    /// Binds the canvas and impostors. One thread takes each charge.
    Charges,
    /// Binds the canvas and the samples to fill. One thread takes each sample.
    SampleDensity,
    /// Binds the canvas and the image to fill. One thread takes each pixel.
    Resolve,
}

impl Stage {
    pub const ALL: [Self; 4] = [Self::Lines, Self::Charges, Self::SampleDensity, Self::Resolve];

    /// The whole WGSL module. Binding 0 is the uniforms, and the stage's buffers follow in order.
    pub fn source(self) -> String {
        let body = match self {
            Self::Lines => include_str!("wgsl/lines.wgsl"),
            Self::Charges => include_str!("wgsl/charges.wgsl"),
            Self::SampleDensity => include_str!("wgsl/sample_density.wgsl"),
            Self::Resolve => include_str!("wgsl/resolve.wgsl"),
        };
        [&layout::wgsl(), include_str!("wgsl/common.wgsl"), body].concat()
    }
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    fn parsed(source: &str) -> naga::Module {
        naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
    }

    #[test]
    fn every_stage_is_valid_with_no_optional_capability() {
        for source in Stage::ALL.map(Stage::source) {
            Validator::new(ValidationFlags::all(), Capabilities::default())
                .validate(&parsed(&source))
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        }
    }

    /// Rust's structs have no padding, so equal sizes mean equal offsets.
    #[test]
    fn both_languages_lay_structs_out_alike() {
        let module = parsed(&layout::wgsl());
        for (name, size) in [
            ("Uniforms", size_of::<layout::Uniforms>()),
            ("LineRecord", size_of::<layout::LineRecord>()),
            ("Impostor", size_of::<layout::Impostor>()),
        ] {
            let (_, found) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
            assert_eq!(found.inner.size(module.to_ctx()) as usize, size, "{name}");
        }
    }
}
