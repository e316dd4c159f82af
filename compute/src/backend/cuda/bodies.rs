//! A response laid out for `kernels/cuda/bodies.cuh`.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};
use kernels::bodies as card;
use kernels::layout::Ptr;
use kernels::trace::Source;

use crate::poisson::Response;
use crate::scene::geometry::{PlacedSolid, Primitive};
use crate::scene::Frame;

/// One allocation: the header and the small arrays, and then the table's entries.
pub(crate) struct Upload<'a> {
    pub head: Vec<u8>,
    pub entries: &'a [card::Entry],
}

impl Upload<'_> {
    pub fn bytes(&self) -> u64 {
        (self.head.len() + size_of_val(self.entries)) as u64
    }
}

impl Response {
    /// For a tracer that works in `frame`, with `field_unit` V/m as its unit, and memory at `base`.
    pub(crate) fn for_card(&self, frame: Frame, field_unit: f64, base: Ptr<u8>) -> Upload<'_> {
        let (setting, table) =
            (&*self.setting, self.gridded.as_ref().map(|gridded| &gridded.table));
        let dielectrics =
            setting.dielectrics.iter().map(|(hull, permittivity)| (hull, *permittivity));
        let divergences =
            setting.cloud_densities.iter().map(|density| density * setting.flux_per_charge);
        let hulls = (setting.conductors.iter().map(|hull| (hull, 0.0)))
            .chain(dielectrics)
            .chain(setting.space_charges.iter().zip(divergences))
            .chain(setting.cavities.iter().chain(&setting.sides).map(|hull| (hull, 0.0)));
        let mut corners = Vec::new();
        let hulls: Vec<_> =
            hulls.map(|(hull, filling)| hull_for_card(hull, filling, &mut corners)).collect();
        let nodes: Vec<f32> =
            table.iter().flat_map(|table| table.nodes.concat()).map(|node| node as f32).collect();
        let [columns, rows, layers] =
            [0, 1, 2].map(|axis| table.map_or(0, |table| table.nodes[axis].len() as u32));
        let gathered = self.gathered_with_images();
        let mut head = vec![0; size_of::<card::Bodies>().next_multiple_of(16)];
        let header = card::Bodies {
            hulls: append(&mut head, &hulls, base),
            corners: append(&mut head, &corners, base),
            nodes: append(&mut head, &nodes, base),
            gathered: append(&mut head, &gathered, base),
            entries: append(&mut head, &[], base),
            conductors: setting.conductors.len() as u32,
            dielectrics: setting.dielectrics.len() as u32,
            space_charges: setting.space_charges.len() as u32,
            cavities: setting.cavities.len() as u32,
            sides: setting.sides.len() as u32,
            columns,
            rows,
            layers,
            gathered_count: gathered.len() as u32,
            is_flat: setting.is_flat.into(),
            is_mirrored: (setting.is_mirrored && frame.centre.z == 0.0).into(),
            has_plane: setting.has_plane().into(),
            origin: frame.local_from_scene(setting.pose.centre).into(),
            turn: turn_for_card(setting.pose.scene_from_local),
            stretch: (frame.scale / setting.pose.scale) as f32,
            field_scale: (setting.pose.scale * setting.metres * field_unit).recip() as f32,
            open_weight: setting.weight(0) as f32,
            low: narrowed(setting.extent.min),
            high: narrowed(setting.extent.max),
            padding: 0,
        };
        head[..size_of_val(&header)].copy_from_slice(bytemuck::bytes_of(&header));
        Upload { head, entries: table.map_or(&[], |table| &table.entries) }
    }

    fn gathered_with_images(&self) -> Vec<Source> {
        let all_round = if self.setting.is_flat { TAU } else { 2.0 * TAU };
        let charges = self.gridded.iter().flat_map(|gridded| gridded.gathered.charges());
        let images = charges
            .clone()
            .filter(|_| self.setting.has_plane())
            .map(|(at, flux)| (at.with_y(-at.y), -flux));
        charges
            .chain(images)
            .map(|(at, flux)| Source { at: narrowed(at), q: (flux / all_round) as f32 })
            .collect()
    }
}

/// Adds an array, and returns the address that it will have.
fn append<T: Pod>(head: &mut Vec<u8>, array: &[T], base: Ptr<u8>) -> Ptr<T> {
    let address = base.offset(head.len()).cast();
    head.extend(bytemuck::cast_slice::<T, u8>(array));
    head.resize(head.len().next_multiple_of(16), 0);
    address
}

fn narrowed(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().into()
}

fn turn_for_card(turn: DMat3) -> card::Turn {
    card::Turn { x: narrowed(turn.x_axis), y: narrowed(turn.y_axis), z: narrowed(turn.z_axis) }
}

fn hull_for_card(hull: &PlacedSolid, filling: f64, all_corners: &mut Vec<[f32; 2]>) -> card::PlacedSolid {
    let mut primitive = |solid: &Primitive| {
        let first_corner = all_corners.len() as u32;
        let kind = match solid {
            Primitive::Ball { .. } => card::BALL,
            Primitive::Brick { .. } => card::BRICK,
            Primitive::Drum { .. } => card::DRUM,
            Primitive::Ground => card::GROUND,
            Primitive::Prism { corners, .. } => {
                all_corners.extend(corners.iter().map(|corner| corner.as_vec2().to_array()));
                card::PRISM
            }
        };
        card::Primitive {
            kind,
            half: narrowed(solid.half_size()),
            first_corner,
            corners: all_corners.len() as u32 - first_corner,
        }
    };
    card::PlacedSolid {
        centre: narrowed(hull.centre),
        turn: turn_for_card(hull.turn),
        outer: primitive(&hull.outer),
        hollow: hull.hollow.as_ref().map_or(Zeroable::zeroed(), primitive),
        filling: filling as f32,
    }
}
