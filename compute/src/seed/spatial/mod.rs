//! Seeds that show a scene's structure in space, for pictures of up to some hundreds of lines.
//!
//! Many seedings give every line the same flux. These put the lines on a few meridians, so that the
//! eye can take them in as whole planes, and keep the scene's mirrors.

mod bodies;
mod counts;
mod fans;
mod symmetry;

use glam::DVec3;

use self::counts::{meridians_among_many, meridians_for, meridians_round_ring, shared_meridians};
use self::fans::Fans;
use self::symmetry::SpatialSymmetry;
use super::fan::Pattern;
use super::surface::{Columns, Surface};
use crate::field::Field;
use crate::lines::End;
use crate::scene::neighbours::{MAX_ALL_PAIRS, Site};
use crate::scene::{Form, Model, SourceId};

pub(super) use fans::lattice;

/// More lines than this fill space evenly. A cubic lattice may have twice as many.
const MAX_LINES: f64 = 500.0;

/// What the seeds of one picture are lined up with.
pub(super) struct Structure<'a> {
    field: &'a Field,
    fans: Fans<'a>,
    /// Only bodies need it.
    symmetry: Option<SpatialSymmetry>,
    shared_meridians: Option<usize>,
}

impl<'a> Structure<'a> {
    /// `None` unless the scene is in space, and has few enough charges and `lines`.
    pub fn new(field: &'a Field, sites: &[Site], lines: f64) -> Option<Self> {
        let is_few = sites.len() <= MAX_ALL_PAIRS && lines <= 2.0 * MAX_LINES;
        let fans =
            (field.scene().model == Model::ThreeD && is_few).then(|| Fans::new(field, sites))?;
        (lines <= MAX_LINES || fans.lattice.is_some()).then(|| Self {
            field,
            fans,
            symmetry: field.response().map(|_| SpatialSymmetry::find(field)),
            shared_meridians: (field.scene().background_field != DVec3::ZERO)
                .then(|| shared_meridians(lines)),
        })
    }

    fn meridians(&self, count: usize) -> usize {
        self.shared_meridians.unwrap_or_else(|| meridians_for(count))
    }

    pub fn pattern(&self, site: &Site, count: usize) -> Option<Pattern> {
        let is_among_many = self.fans.sources() >= 4 && self.shared_meridians.is_none();
        let usual = if is_among_many { meridians_among_many(count) } else { self.meridians(count) };
        // A multiple of four would put lines in both mirrors, so it lies between them.
        let offset = if is_among_many && usual.is_multiple_of(4) { 0.5 } else { 0.0 };
        (count >= 4).then(|| self.fans.pattern(site, count, usual, offset))?
    }

    /// For the surface round a shape.
    pub fn columns(&self, surface: &Surface, count: usize) -> Option<Columns> {
        let End::Source(SourceId::Shape(index)) = surface.origin else { return None };
        let is_sheet = count >= 4 && surface.rows.len() > 1;
        is_sheet.then(|| match self.field.shapes()[index as usize].form {
            Form::Plate { .. } => {
                let (side, patch) = ((count as f64).sqrt(), surface.rows[0][0]);
                let wanted = side * (patch.along.length() / patch.across.length()).sqrt();
                let cost = |columns: &usize| {
                    let penalty = if count.is_multiple_of(*columns) { 0.0 } else { 0.3 };
                    (*columns as f64 / wanted).ln().abs() + penalty
                };
                Columns::Strips((1..=count).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(1))
            }
            // Lines leave a ring in a fan at each meridian, and a few fans look like point charges.
            Form::Ring { .. } if self.shared_meridians.is_none() => {
                Columns::Meridians(meridians_round_ring(count))
            }
            _ => Columns::Meridians(self.meridians(count)),
        })
    }

    /// About `count` seeds on a body, unless it shares no symmetry with the scene.
    pub fn on_body(&self, surface: &Surface, sign: f64, count: usize) -> Option<Vec<DVec3>> {
        bodies::on_body(
            self.field.response()?,
            self.symmetry.as_ref()?,
            surface,
            sign,
            count,
            self.meridians(count),
        )
    }

    /// For the lines of a background field, which with nothing in their way are evenly spaced.
    pub fn background_meridians(&self) -> Option<usize> {
        self.shared_meridians.filter(|_| self.fans.sources() > 0)
    }
}
