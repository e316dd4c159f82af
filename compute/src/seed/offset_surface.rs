//! Offset surfaces round the charged shapes, with the flux through each patch.
//!
//! A neighbour can draw most of a plate's lines to one face, so the flux is measured and not
//! assumed. Each face is a surface of its own, which centres its lines on it.

use glam::{DMat3, DVec3};

use super::surface::{Patch, Surface};
use crate::field::{Accuracy, Field};
use crate::laws::{PlacedShape, on_circle};
use crate::lines::End;
use crate::scene::neighbours::Site;
use crate::scene::{Form, Model, SourceId};

/// The offset from a shape, as a fraction of its size.
const GAP: f64 = 2e-3;
/// Patches along a side or round a circle.
const FINE: usize = 192;
/// Patches round a wire or the end of one.
const AROUND_WIRE: usize = 16;
/// Rows and columns on the face of a sheet.
const ACROSS_FACE: usize = 32;

/// Rows of patches about the shape's centre, each as its centre and its two edges. The outward
/// normal is `along × across`, or in an outline `along × z`.
type Mesh = Vec<Vec<[DVec3; 3]>>;

/// The surfaces round shape `index`, for a figure in the plane or in space as `model` says.
/// A volume has none.
pub(super) fn around(field: &Field, index: u32, model: Model) -> Vec<Surface> {
    let (scene, shape) = (field.scene(), &field.shapes()[index as usize]);
    if shape.q == 0.0 || shape.is_volume() {
        return Vec::new();
    }
    let gap = (GAP * shape.size()).max(4.0 * field.frame().min_gap());
    let outlines = (model != Model::ThreeD).then(|| in_plane(shape, gap)).flatten();
    let meshes = outlines.unwrap_or_else(|| in_space(shape, gap));
    let patches = || meshes.iter().flatten().flatten();
    let centres: Vec<DVec3> = patches().map(|patch| shape.at + patch[0]).collect();
    // The shape's own flux through the same patches stands for its charge. That cancels the error
    // of the sum, and gives a slice, which conserves no flux, the count that a point would have.
    let own_flux = |(patch, &at)| shape.sample(at).field.dot(outward(patch));
    let own: f64 = patches().zip(&centres).map(own_flux).sum();
    let charge_per_flux = shape.q / (own * scene.unit_field());
    let mut samples = field.sampler(Accuracy::Approximate).at_many(&centres).into_iter();
    let mut measure = |patch: &[DVec3; 3]| {
        let flux = samples.next().flatten().map_or(0.0, |sample| sample.field.dot(outward(patch)));
        let [centre, along, across] = *patch;
        let charge = Some(flux * charge_per_flux).filter(|charge| charge.is_finite());
        Patch { centre: shape.at + centre, along, across, charge: charge.unwrap_or(0.0) }
    };
    let origin = End::Source(SourceId::Shape(index));
    let surface = |mesh: &Mesh| {
        Surface::new(
            origin,
            mesh.iter().map(|row| row.iter().map(&mut measure).collect()).collect(),
        )
    };
    meshes.iter().map(surface).collect()
}

/// The inner side of a sphere or a circle, on which the flux of E from outside starts.
pub(super) fn inside_sphere(field: &Field, centre: DVec3, radius: f64, is_circle: bool) -> Surface {
    let mesh = if is_circle {
        circle(DVec3::ZERO, DVec3::X * radius, -1.0)
    } else {
        let on_sphere = |down: f64, turns: f64| {
            let meridian = on_circle(down / 2.0) * radius;
            (on_circle(turns) * meridian.y).with_z(meridian.x)
        };
        tiled(AROUND_WIRE, ACROSS_FACE, &on_sphere)
    };
    let unit = field.scene().model.solid_angle() * field.scene().unit_field();
    let measure = |patch: &[DVec3; 3]| {
        let [at, along, across] = *patch;
        let flux = field.electric_field(centre + at).map_or(0.0, |e| e.dot(outward(patch)));
        Patch { centre: centre + at, along, across, charge: flux / unit }
    };
    let rows = mesh.iter().map(|row| row.iter().map(measure).collect()).collect();
    Surface::new(End::Infinity, rows)
}

/// A circle round a point charge, through which its flux leaves evenly.
pub(super) fn round_site(site: &Site, radius: f64) -> Vec<Patch> {
    let charge = site.q / FINE as f64;
    let patch = |[centre, along, across]: [DVec3; 3]| Patch { centre, along, across, charge };
    circle(site.at, DVec3::X * radius, 1.0).into_iter().flatten().map(patch).collect()
}

/// A patch's area along its normal, or in an outline its length.
fn outward(&[_, along, across]: &[DVec3; 3]) -> DVec3 {
    along.cross(if across == DVec3::ZERO { DVec3::Z } else { across })
}

/// The outlines round a shape's cut by the plane, unless it is tilted and its lines leave at once.
fn in_plane(shape: &PlacedShape, gap: f64) -> Option<Vec<Mesh>> {
    let DMat3 { x_axis: width, y_axis: depth, z_axis: axis } = shape.scene_from_own;
    let half = shape.form.half_size();
    let facing = axis.truncate().length() < 1e-9;
    if !facing && axis.z.abs() > 1e-9 {
        return None;
    }
    let sides = |half: DVec3| vec![segment_side(half, gap), segment_side(-half, gap)];
    Some(match (shape.form, facing) {
        (Form::Rod { .. }, true) => vec![circle(DVec3::ZERO, DVec3::X * gap, 1.0)],
        (Form::Rod { .. }, false) => sides(axis * half.z),
        (Form::Ring { radius }, true) => vec![
            circle(DVec3::ZERO, width * (radius + gap), 1.0),
            circle(DVec3::ZERO, width * (radius - gap), -1.0),
        ],
        (Form::Ring { radius }, false) => {
            [width, -width].map(|side| circle(side * radius, side * gap, 1.0)).to_vec()
        }
        (Form::Disc { radius }, true) => vec![circle(DVec3::ZERO, width * (radius + gap), 1.0)],
        (Form::Disc { .. } | Form::Plate { .. }, false) => sides(width * half.x),
        (Form::Plate { .. }, true) => {
            let (x, y) = (width * (half.x + gap), depth * ((half.y + gap) * axis.z));
            let edge = |(out, along): (DVec3, DVec3)| outline(straight(out - along, out + along));
            [(x, y), (y, -x), (-x, -y), (-y, x)].map(edge).to_vec()
        }
    })
}

/// One side of the segment from `half` to `-half`, from tip to tip.
fn segment_side(half: DVec3, gap: f64) -> Mesh {
    let tip = half.normalize() * gap;
    let cap = |end: DVec3, from: f64| {
        let turns = move |k| from + k as f64 / (4 * AROUND_WIRE) as f64;
        (0..=AROUND_WIRE).map(move |k| end + rotated(tip, turns(k)))
    };
    let side = rotated(tip, 0.25);
    let middle = straight(half + side, side - half).skip(1).take(FINE - 1);
    outline(cap(half, 0.0).chain(middle).chain(cap(-half, 0.25)))
}

fn straight(from: DVec3, to: DVec3) -> impl Iterator<Item = DVec3> {
    (0..=FINE).map(move |k| from.lerp(to, k as f64 / FINE as f64))
}

/// It runs anticlockwise and faces out if `sense` is 1, and the other way if it is −1.
fn circle(centre: DVec3, start: DVec3, sense: f64) -> Mesh {
    outline((0..=FINE).map(|k| centre + rotated(start, sense * k as f64 / FINE as f64)))
}

fn rotated(vector: DVec3, turns: f64) -> DVec3 {
    on_circle(turns).truncate().rotate(vector.truncate()).extend(0.0)
}

fn outline(corners: impl Iterator<Item = DVec3>) -> Mesh {
    let corners: Vec<DVec3> = corners.collect();
    let patch = |ends: &[DVec3]| [ends[0].midpoint(ends[1]), ends[1] - ends[0], DVec3::ZERO];
    vec![corners.windows(2).map(patch).collect()]
}

fn in_space(shape: &PlacedShape, gap: f64) -> Vec<Mesh> {
    let half = shape.form.half_size();
    let sheet = |rows, columns, own: &dyn Fn(f64, f64) -> DVec3| {
        tiled(rows, columns, &|across, along| shape.scene_from_own * own(across, along))
    };
    let faces = |columns, on_top: &dyn Fn(f64, f64) -> DVec3| {
        let face = |flip: DVec3| {
            sheet(ACROSS_FACE, columns, &|across, along| on_top(across, along).with_z(gap) * flip)
        };
        vec![face(DVec3::ONE), face(DVec3::new(1.0, -1.0, -1.0))]
    };
    match shape.form {
        Form::Rod { .. } => vec![sheet(FINE / 2, 2 * AROUND_WIRE, &|height, turns| {
            on_circle(turns) * gap + half * (2.0 * height - 1.0)
        })],
        Form::Ring { radius } => vec![sheet(AROUND_WIRE, FINE, &|round_wire, turns| {
            let off_wire = on_circle(round_wire) * gap;
            (on_circle(turns) * (radius + off_wire.x)).with_z(off_wire.y)
        })],
        Form::Disc { radius } => {
            faces(2 * ACROSS_FACE, &|out, turns| on_circle(-turns) * (radius * out))
        }
        Form::Plate { .. } => {
            faces(ACROSS_FACE, &|across, along| half * (2.0 * DVec3::new(along, across, 0.0) - 1.0))
        }
    }
}

/// Cuts a map from the unit square into patches that touch it at their centres.
fn tiled(rows: usize, columns: usize, map: &dyn Fn(f64, f64) -> DVec3) -> Mesh {
    let patch = |row: usize, column: usize| {
        let at = |down: f64, right: f64| {
            map((row as f64 + down) / rows as f64, (column as f64 + right) / columns as f64)
        };
        [at(0.5, 0.5), at(0.5, 1.0) - at(0.5, 0.0), at(1.0, 0.5) - at(0.0, 0.5)]
    };
    (0..rows).map(|row| (0..columns).map(|column| patch(row, column)).collect()).collect()
}
