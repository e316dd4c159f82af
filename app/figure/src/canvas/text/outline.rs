//! The shape of a glyph or a rule, and its pixels at a given size.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{IVec2, UVec2, Vec2};
use tiny_skia::{FillRule, Mask, Transform};

use crate::canvas::path::Path;

/// A path in ems with y down, filled by the non-zero rule. Only clones are equal, which makes it a
/// cheap key.
#[derive(Clone, Debug)]
pub struct Outline(Arc<Path>);

/// How much of each pixel an outline covers, in rows from the top.
pub struct Coverage {
    /// The top left pixel, from the outline's origin.
    pub corner: IVec2,
    pub size: UVec2,
    pub alphas: Vec<u8>,
}

impl Outline {
    pub(super) fn new(path: Path) -> Self {
        Self(Arc::new(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// At `scale` pixels to the em, moved by `shift` pixels, with an empty pixel all round.
    pub fn coverage(&self, scale: f32, shift: Vec2) -> Option<Coverage> {
        let path = self.path().clone().mapped(|at| at * scale + shift);
        let [min, max] = path.bounds()?;
        let corner = min.floor() - 1.0;
        let size = (max.ceil() + 1.0 - corner).as_uvec2();
        let (mut mask, place) =
            (Mask::new(size.x, size.y)?, Transform::from_translate(-corner.x, -corner.y));
        mask.fill_path(&path.to_skia()?, FillRule::Winding, true, place);
        Some(Coverage { corner: corner.as_ivec2(), size, alphas: mask.take() })
    }
}

impl PartialEq for Outline {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Outline {}

impl Hash for Outline {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
