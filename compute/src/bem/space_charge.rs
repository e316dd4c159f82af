//! Uniform space charge, whose field is an integral over its surface.
//!
//! With G the potential of a unit charge, E = ρ ∮ n G dS and V = ρ/2 ∮ n·(y − x) G dS. In `2d`, V also
//! has half of the charge.

use std::sync::Arc;

use glam::DVec3;

use super::domain::Domain;
use super::element::Element;
use super::grading::Edges;
use super::panel::area_vector;
use super::piece::{GradedPatch, Piece};
use super::polynomial::Polynomial;
use crate::sample::Sample;
use crate::scene::boundary::{Patch, boundary};
use crate::scene::{Bodies, Scene, SourceId};
use crate::solve_error::{Result, SolveError};

/// A space charge, less any part of it that is in metal.
#[derive(Debug)]
pub(crate) struct ChargedVolume {
    /// The free charge in a unit of local volume.
    pub density: f64,
    /// They enclose its part in each material, which is at their back.
    pub faces: Vec<Face>,
}

#[derive(Debug)]
pub(crate) struct Face {
    pub piece: Piece,
    /// The density behind it, with the bound charge.
    pub screened_density: f64,
    /// With each component of the area vector as its density.
    pub areas: Vec<Element>,
    /// With that vector's product with the offset from the panel's centre.
    moment: Element,
}

impl ChargedVolume {
    pub fn free_charge(&self) -> f64 {
        self.density * self.faces.iter().map(Face::volume).sum::<f64>()
    }
}

impl Face {
    pub(super) fn new(piece: Piece, screened_density: f64) -> Self {
        let panel = piece.panel();
        let element = |of: &dyn Fn(DVec3, DVec3) -> f64| {
            let area = |uv| area_vector(&panel.position, panel.is_curve, uv);
            let density =
                Polynomial::fit(panel.is_curve, 1e-10, |uv| of(area(uv), panel.position.at(uv)));
            Element::new(Arc::clone(panel), density)
        };
        let areas = (0..=piece.axes().end).map(|axis| element(&|area, _| area[axis])).collect();
        let moment = element(&|area, at| area.dot(at - panel.centre));
        Self { screened_density, areas, moment, piece }
    }

    /// Its term of the enclosed volume, by the divergence theorem.
    pub fn volume(&self) -> f64 {
        let centre = self.piece.panel().centre;
        let of_centre: f64 =
            self.areas.iter().zip(centre.to_array()).map(|(it, x)| it.charge() * x).sum();
        (self.moment.charge() + of_centre) / self.areas.len() as f64
    }

    /// The flux of a unit charge at a point that passes through it: its solid angle.
    pub(super) fn flux_from(&self, at: DVec3) -> f64 {
        -self
            .areas
            .iter()
            .enumerate()
            .map(|(axis, area)| area.sample(at, 7.0).field[axis])
            .sum::<f64>()
    }

    /// Its term of the field and the potential.
    pub fn sample(&self, at: DVec3, digits: f64) -> Sample {
        let (panel, mut field) = (self.piece.panel(), DVec3::ZERO);
        for (axis, area) in self.areas.iter().enumerate() {
            field[axis] = area.sample(at, digits).potential;
        }
        let constant = if panel.is_curve { self.volume() } else { 0.0 };
        let twice =
            self.moment.sample(at, digits).potential - field.dot(at - panel.centre) + constant;
        Sample { field, potential: twice / 2.0 } * self.screened_density
    }
}

/// Each of the scene's space charges, from the patches round them all.
pub(super) fn volumes(domain: &Domain, patches: Vec<Patch>) -> Result<Vec<ChargedVolume>> {
    let scene = &*domain.scene;
    let faces = |patches: Vec<Patch>| -> Vec<Face> {
        let pieces = patches
            .into_iter()
            .flat_map(|it| GradedPatch::pieces(it, scene, domain.frame, Edges::Plain));
        pieces.map(|piece| Face::new(piece, 0.0)).collect()
    };
    let mut own = vec![Vec::new(); scene.bodies.space_charges.len()];
    for patch in patches {
        if let SourceId::SpaceCharge(index) = patch.body {
            own[index as usize].push(patch);
        }
    }
    let volume = |(patches, body): (Vec<Patch>, &crate::scene::SpaceCharge)| {
        let mut kept = faces(patches);
        let whole: f64 = if scene.bodies.conductors.is_empty() {
            kept.iter().map(Face::volume).sum()
        } else {
            let bodies = Bodies { space_charges: vec![body.clone()], ..Bodies::default() };
            let alone = boundary(&Scene { model: scene.model, bodies, ..Scene::default() });
            let alone = alone.map_err(|error| SolveError::Surface(error.to_string()))?;
            faces(alone.space_charges).iter().map(Face::volume).sum()
        };
        let density = if whole > 0.0 { body.charge / whole } else { 0.0 };
        for face in &mut kept {
            face.screened_density = density / domain.permittivity(face.piece.panel().back);
        }
        Ok(ChargedVolume { density, faces: kept })
    };
    own.into_iter().zip(&scene.bodies.space_charges).map(volume).collect()
}
