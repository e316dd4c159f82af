//! The ground plane, which has no panels. Its charge is sampled on tiles that shrink near sources.

use glam::DVec3;
use rayon::prelude::*;

use super::outline::has_same_sign;
use crate::bem::Response;
use crate::field::{Accuracy, Field};
use crate::lines::{End, LineField};
use crate::scene::{Model, SourceId};
use crate::seed::surface::{Patch, Surface};

/// How far along it lines may start, in scene radii.
const RADIUS: f64 = 200.0;
/// A tile is at most this many times its distance from the nearest source: in space, and in a plane.
const MAX_SIZE: [f64; 2] = [0.9, 0.3];
/// Tiles that emit are halved so many more times.
const FURTHER_HALVINGS: [usize; 2] = [1, 2];
const MAX_TILES: usize = 4000;
/// Charge below this fraction of all that there is can't reverse the plane's.
const NEGLIGIBLE: f64 = 1e-4;

/// The sign that a ground plane in a background field dictates: the one whose lines run towards it.
pub(in crate::seed) fn sign_towards_plane(field: &Field) -> Option<f64> {
    let scene = field.scene();
    let up = scene.bodies.conductors[scene.bodies.plane()?].solid.scene_from_body().y_axis;
    Some(-up.dot(scene.place(scene.background_field))).filter(|down| *down != 0.0).map(f64::signum)
}

/// The surfaces of any ground plane, if lines of this sign can start on it.
pub(in crate::seed) fn of_ground_plane(field: &Field, lines: LineField, sign: f64) -> Vec<Surface> {
    let (scene, Some(response)) = (field.scene(), field.response()) else { return Vec::new() };
    let (Some(plane), Some(index)) = (response.ground_plane(), scene.bodies.plane()) else {
        return Vec::new();
    };
    let (up, in_plane) = (plane.normal, scene.model != Model::ThreeD);
    let along = DVec3::Z.cross(up).try_normalize();
    if !has_sinks(field, response, sign) || in_plane && along.is_none() {
        return Vec::new();
    }
    let (along, size) = (along.unwrap_or(DVec3::X), 2.0 * RADIUS * field.extent().radius());
    let onto = if in_plane { up.with_z(0.0) } else { up };
    let focus =
        if in_plane { field.extent().centre().with_z(0.0) } else { field.extent().centre() };
    let centre =
        focus + onto * ((field.frame().min_gap() / 4.0 - plane.height(focus)) / onto.dot(up));
    let across = if in_plane { DVec3::ZERO } else { up.cross(along) * size };
    let whole = Patch { centre, along: along * size, across, charge: 0.0 };

    let is_coarse = |tile: &Patch| {
        tile.along.length()
            > MAX_SIZE[usize::from(in_plane)] * length_scale(field, response, tile.centre)
    };
    let mut tiles = vec![(whole, true)];
    while tiles.len() < MAX_TILES && tiles.iter().any(|it| it.1) {
        let refined = |&(tile, is_open): &(Patch, bool)| {
            let is_halved = is_open && is_coarse(&tile);
            halved(tile, is_halved).map(move |part| (part, is_halved))
        };
        tiles = tiles.par_iter().with_min_len(64).flat_map_iter(refined).collect();
    }
    let mut tiles: Vec<Patch> = tiles.into_iter().map(|it| it.0).collect();
    let unit_flux = scene.unit_field() * scene.model.solid_angle();
    let measure = |mut tiles: Vec<&mut Patch>| {
        let centres: Vec<DVec3> = tiles.iter().map(|it| it.centre).collect();
        for (tile, sample) in
            tiles.iter_mut().zip(field.sampler(Accuracy::Approximate).at_many(&centres))
        {
            let size = tile.along.length() * if in_plane { 1.0 } else { tile.across.length() };
            let flux = sample.map_or(0.0, |it| it.field.dot(up)) * size / unit_flux;
            tile.charge = flux
                * if lines == LineField::D { response.permittivity_at(tile.centre) } else { 1.0 };
        }
    };
    measure(tiles.iter_mut().collect());
    let emits = |tile: &Patch| sign * tile.charge > 0.0;
    for _ in 0..FURTHER_HALVINGS[usize::from(in_plane)] {
        tiles = tiles.into_iter().flat_map(|tile| halved(tile, emits(&tile))).collect();
    }
    measure(tiles.iter_mut().filter(|it| emits(it)).collect());

    if scene.model == Model::Slice {
        // The cut carries the whole of the induced charge.
        let uniform = scene.background_field.dot(up) / unit_flux;
        let found: f64 =
            tiles.iter().map(|it| (it.charge - uniform * it.along.length()).abs()).sum();
        let scale =
            Some(response.by_sign[index].iter().sum::<f64>() / found).filter(|it| it.is_finite());
        tiles.iter_mut().for_each(|tile| tile.charge *= scale.unwrap_or(0.0));
    }
    let origin = End::Source(SourceId::Conductor(index as u32));
    let rows = tiles.chunk_by(|a, b| !in_plane || has_same_sign(a, b));
    rows.map(|row| Surface::new(origin, vec![row.to_vec()])).collect()
}

/// Whether any charge has the other sign. Lines from the plane could end nowhere else.
fn has_sinks(field: &Field, response: &Response, sign: f64) -> bool {
    let scene = field.scene();
    let charges = (response.layer.elements.iter().map(|it| it.charge()))
        .chain(scene.sources().map(|it| it.q))
        .chain(scene.bodies.space_charges.iter().map(|it| it.charge));
    let (opposite, gross) = charges.fold((0.0, 0.0), |(opposite, gross), q| {
        (opposite + (-sign * q).max(0.0), gross + q.abs())
    });
    opposite > NEGLIGIBLE * gross
}

/// The length over which the charge varies. Under a body that is the size of its panels, however
/// thin the gap.
fn length_scale(field: &Field, response: &Response, at: DVec3) -> f64 {
    let (scene, frame) = (field.scene(), field.frame());
    let nearest = response.layer.nearest(response.domain.local(at), f64::INFINITY, |_| true);
    let to_panel = nearest.map_or(f64::MAX, |(index, foot)| {
        let length = response.layer.elements[index].panel.length;
        let shortest = if scene.model == Model::TwoD { length.x } else { length.min_element() };
        foot.distance.max(shortest / 3.0) * frame.scale
    });
    let to_sources = field.sources().clearance(at).unwrap_or(f64::MAX);
    let to_scene = at.distance(field.extent().centre()).max(field.extent().radius());
    to_panel.min(to_sources).min(to_scene).max(4.0 * frame.min_gap())
}

/// A tile's halves or in space its quarters, in order along it, or else the tile itself.
fn halved(tile: Patch, is_halved: bool) -> impl Iterator<Item = Patch> {
    let count = if !is_halved {
        1
    } else if tile.across == DVec3::ZERO {
        2
    } else {
        4
    };
    (0..count).map(move |k| {
        let [s, t] = [k % 2, k / 2].map(|it| f64::from(it) / 2.0 - 0.25);
        let centre = tile.centre + tile.along * s + tile.across * t;
        let (along, across, charge) =
            (tile.along / 2.0, tile.across / 2.0, tile.charge / f64::from(count));
        if is_halved { Patch { centre, along, across, charge } } else { tile }
    })
}
