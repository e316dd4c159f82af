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

mod builtins;
mod shared;

/// A compute shader, whose entry point is `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Binds the canvas, knots, lines, colours and highlighted ends. [`layout::Uniforms::lanes`]
    /// threads take each line, in the stroke and solid looks.
    Lines,
    /// The same, in the density look.
    Density,
    /// Binds the canvas and impostors. One thread takes each charge.
    Charges,
    /// Binds the canvas and the samples to fill. One thread takes each sample.
    SampleDensity,
    /// Binds the canvas and the image to fill. One thread takes each pixel.
    Resolve,
    /// Binds a part's points, styles and corners. One thread takes each point.
    LitVertices,
    /// Binds those and its shapes, then the queue, samples, fragments and status. One thread takes
    /// each shape.
    LitShapes,
    /// Binds the same. Any number of workgroups draw what the last stage has queued.
    LitQueued,
    /// Binds the samples, fragments and status, and the image and occluders to fill. One thread takes
    /// each pixel.
    LitBlend,
}

impl Stage {
    pub const ALL: [Self; 9] = [
        Self::Lines,
        Self::Density,
        Self::Charges,
        Self::SampleDensity,
        Self::Resolve,
        Self::LitVertices,
        Self::LitShapes,
        Self::LitQueued,
        Self::LitBlend,
    ];

    /// The whole WGSL module. Binding 0 is the uniforms, and the stage's buffers follow in order.
    pub fn source(self) -> String {
        let dense = |body: &str| [include_str!("wgsl/common.wgsl"), body].concat();
        let lines = |main: &str| dense(main) + include_str!("wgsl/flatten.wgsl");
        let lit = |body: &str| [&lit::wgsl(), include_str!("wgsl/lit/common.wgsl"), body].concat();
        let raster = |main: &str| lit(main) + include_str!("wgsl/lit/raster.wgsl");
        let own = match self {
            Self::Lines => lines(include_str!("wgsl/lines.wgsl")),
            Self::Density => lines(include_str!("wgsl/density.wgsl")),
            Self::Charges => dense(include_str!("wgsl/charges.wgsl")),
            Self::SampleDensity => dense(include_str!("wgsl/sample_density.wgsl")),
            Self::Resolve => dense(include_str!("wgsl/resolve.wgsl")),
            Self::LitVertices => lit(include_str!("wgsl/lit/vertices.wgsl")),
            Self::LitShapes => raster(include_str!("wgsl/lit/shapes.wgsl")),
            Self::LitQueued => raster(include_str!("wgsl/lit/queued.wgsl")),
            Self::LitBlend => lit(include_str!("wgsl/lit/blend.wgsl")),
        };
        [include_str!("wgsl/builtins.wgsl"), &layout::wgsl(), &own].concat()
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
        let module = parsed(&Stage::LitShapes.source());
        for (name, size) in [
            ("Uniforms", size_of::<layout::Uniforms>()),
            ("LineRecord", size_of::<layout::LineRecord>()),
            ("Impostor", size_of::<layout::Impostor>()),
            ("LitUniforms", size_of::<lit::records::LitUniforms>()),
            ("Point", size_of::<lit::records::Point>()),
            ("Shape", size_of::<lit::records::Shape>()),
            ("Style", size_of::<lit::records::Style>()),
            ("Fragment", size_of::<lit::records::Fragment>()),
            ("Corner", size_of::<lit::Corner>()),
        ] {
            let (_, found) =
                module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
            assert_eq!(found.inner.size(module.to_ctx()) as usize, size, "{name}");
        }
    }
}
