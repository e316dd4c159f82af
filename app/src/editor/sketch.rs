//! A polygon or a revolved profile that is being drawn.

use compute::scene::{Geometry, Solid};
use document::Document;
use document::objects::ObjectId;
use glam::{DMat3, DVec2, DVec3};

use super::viewport::rounded;

/// What a sketch becomes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Polygon,
    /// About the upright line through its first point.
    Revolved,
    /// The new outline of a polygon or a revolved body or cut.
    Redrawn(ObjectId),
}

/// An outline that is being drawn. It is no part of the document until it is finished.
pub struct Sketch {
    pub subject: Subject,
    pub(super) is_round: bool,
    /// Of the plane that it is drawn in. A new body's is its first point.
    pub(super) origin: Option<DVec3>,
    pub(super) axes: DMat3,
    /// In that plane.
    pub(super) points: Vec<DVec2>,
}

impl Sketch {
    pub fn new(subject: Subject, document: &Document) -> Self {
        let old = if let Subject::Redrawn(object) = subject {
            object.solid_in_scene(document)
        } else {
            None
        };
        let was_round =
            old.as_ref().is_some_and(|old| matches!(old.geometry, Geometry::Revolved { .. }));
        Self {
            subject,
            is_round: was_round || subject == Subject::Revolved,
            origin: old.as_ref().map(|old| document.scene.place(old.at)),
            axes: old.as_ref().map_or(DMat3::IDENTITY, Solid::scene_from_body),
            points: Vec::new(),
        }
    }

    pub(super) fn in_scene(&self, at: DVec2) -> DVec3 {
        self.origin.unwrap_or_default() + self.axes * at.extend(0.0)
    }

    /// A revolved outline may be drawn on either side of its axis.
    pub(super) fn profile(&self) -> Vec<DVec2> {
        self.points
            .iter()
            .map(|at| if self.is_round { at.with_x(at.x.abs()) } else { *at })
            .collect()
    }

    /// What to do next.
    pub fn hint(&self) -> &'static str {
        match (self.is_round, self.origin) {
            (true, None) => {
                "Click on the axis to begin  ·  Enter places a ready shape  ·  Esc cancels"
            }
            (false, None) => {
                "Click the first corner  ·  Enter places a ready shape  ·  Esc cancels"
            }
            (true, _) => {
                "Click along one side  ·  Enter or a click on the axis ends  ·  Backspace goes back"
            }
            (false, _) => {
                "Click each corner  ·  Enter or a click on the first ends  ·  Backspace goes back"
            }
        }
    }

    /// Its position is the middle of what was drawn.
    pub(super) fn solid(&self, precision: f64) -> Solid {
        let mut points = self.profile();
        if let Some(last) = points.last().filter(|last| self.is_round && last.x != 0.0) {
            points.push(last.with_x(0.0));
        }
        let (low, high) = points
            .iter()
            .fold((DVec2::ZERO, DVec2::ZERO), |(low, high), at| (low.min(*at), high.max(*at)));
        let middle = low.midpoint(high) * if self.is_round { DVec2::Y } else { DVec2::ONE };
        let profile =
            points.iter().map(|at| (at - middle).map(|x| rounded(x, precision))).collect();
        let geometry = match self.is_round {
            true => Geometry::Revolved { profile },
            false => Geometry::Polygon {
                corners: profile,
                depth: rounded((high - low).max_element(), precision).max(precision),
            },
        };
        Solid::new(geometry, self.in_scene(middle).map(|x| rounded(x, precision)))
    }
}
