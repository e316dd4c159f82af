//! Why a scene's surfaces could not be divided into patches.

use glam::DVec3;

use crate::scene::source_id::SourceId;

/// Geometry that is too nearly degenerate to resolve.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BoundaryError {
    /// A body is lost in the rounding of the scene's coordinates.
    #[error("{0} is too thin for the size of the scene or for its distance from the origin")]
    TooThin(SourceId),
    /// Two surfaces cross at so small an angle that the curve between them cannot be followed.
    #[error(
        "{body} and {} graze each other near {at:.4}, so that the line where they meet cannot be \
         found; move one slightly", if body == other { "its cut".into() } else { other.to_string() }
    )]
    Grazing {
        /// One of the two.
        body: SourceId,
        /// The other, or the same for a cut.
        other: SourceId,
        /// In scene coordinates.
        at: DVec3,
    },
    /// In `2d`, the outline of a body's cross-section cannot be followed.
    #[error("the surface of {0} grazes the plane of the drawing near {1:.4}; turn it slightly")]
    Tangent(SourceId, DVec3),
    /// The lines in which other surfaces cross one do not divide it consistently.
    #[error(
        "the surface of {0} nearly coincides with another near {1:.4}; move it slightly, or make \
         the two coincide exactly"
    )]
    Ambiguous(SourceId, DVec3),
    /// The patches round a body leave a hole.
    #[error(
        "the surface of {0} nearly coincides with another or grazes it; move it slightly, or make \
         the two coincide exactly"
    )]
    Open(SourceId),
}

impl BoundaryError {
    pub(super) fn grazing([body, other]: [SourceId; 2], at: DVec3) -> Self {
        Self::Grazing { body, other, at }
    }
}
