//! Packs a solved response in the layout that `kernels/cuda/bodies.cuh` reads.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};
use kernels::bodies as gpu;
use kernels::layout::Ptr;
use kernels::trace::Source;

use crate::job::Job;
use crate::poisson::Response;
use crate::scene::geometry::{PlacedSolid, Primitive};

/// The contents of one allocation: `head`, and then `entries`.
pub(super) struct Upload<'a> {
    /// The header, and then the small arrays.
    pub head: Vec<u8>,
    pub entries: &'a [gpu::Entry],
}

/// The job's solved bodies, if it has any, for device memory at `base`.
pub(super) fn pack(job: &Job, base: Ptr<u8>) -> Option<Upload<'_>> {
    let (response, frame, field_unit) =
        (job.field.response()?, job.charges.frame, job.charges.field_unit);
    let (domain, table) = (&*response.domain, response.gridded.as_ref().map(|it| &it.table));
    let dielectrics = domain.dielectrics.iter().map(|(solid, permittivity)| (solid, *permittivity));
    let divergences =
        domain.charge_densities.iter().map(|density| density * domain.flux_per_charge);
    let solids = (domain.conductors.iter().map(|solid| (solid, 0.0)))
        .chain(dielectrics)
        .chain(domain.space_charges.iter().zip(divergences))
        .chain(domain.cavities.iter().chain(&domain.sides).map(|solid| (solid, 0.0)));
    let mut corners = Vec::new();
    let solids: Vec<_> =
        solids.map(|(solid, coefficient)| pack_solid(solid, coefficient, &mut corners)).collect();
    let nodes: Vec<f32> =
        table.iter().flat_map(|table| table.nodes.concat()).map(|node| node as f32).collect();
    let [columns, rows, layers] =
        [0, 1, 2].map(|axis| table.map_or(0, |table| table.nodes[axis].len() as u32));
    let proxies = proxies_with_images(response);
    let mut head = vec![0; size_of::<gpu::Bodies>().next_multiple_of(16)];
    let header = gpu::Bodies {
        solids: append(&mut head, &solids, base),
        corners: append(&mut head, &corners, base),
        nodes: append(&mut head, &nodes, base),
        proxies: append(&mut head, &proxies, base),
        entries: append(&mut head, &[], base),
        conductors: domain.conductors.len() as u32,
        dielectrics: domain.dielectrics.len() as u32,
        space_charges: domain.space_charges.len() as u32,
        cavities: domain.cavities.len() as u32,
        sides: domain.sides.len() as u32,
        columns,
        rows,
        layers,
        proxy_count: proxies.len() as u32,
        is_two_d: domain.is_two_d.into(),
        has_plane: domain.has_plane().into(),
        rotation: pack_rotation(domain.pose.scene_from_local),
        exterior_weight: domain.weight(0) as f32,
        low: narrowed(domain.extent.min),
        high: narrowed(domain.extent.max),
        is_mirrored: (domain.is_mirrored && frame.centre.z == 0.0).into(),
        origin: frame.local_from_scene(domain.pose.centre).into(),
        scale: (frame.scale / domain.pose.scale) as f32,
        field_scale: (domain.pose.scale * domain.metres * field_unit).recip() as f32,
        padding: 0,
    };
    head[..size_of_val(&header)].copy_from_slice(bytemuck::bytes_of(&header));
    Some(Upload { head, entries: table.map_or(&[], |table| &table.entries) })
}

fn proxies_with_images(response: &Response) -> Vec<Source> {
    let domain = &*response.domain;
    let solid_angle = if domain.is_two_d { TAU } else { 2.0 * TAU };
    let charges = response.gridded.iter().flat_map(|gridded| gridded.proxies.charges());
    let mirrored = charges.clone().filter(|_| domain.has_plane());
    let images = mirrored.map(|(at, flux)| (at.with_y(-at.y), -flux));
    let source =
        |(at, flux): (DVec3, f64)| Source { at: narrowed(at), q: (flux / solid_angle) as f32 };
    charges.chain(images).map(source).collect()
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

fn pack_rotation(axes: DMat3) -> gpu::Rotation {
    gpu::Rotation { x: narrowed(axes.x_axis), y: narrowed(axes.y_axis), z: narrowed(axes.z_axis) }
}

fn pack_solid(
    solid: &PlacedSolid,
    coefficient: f64,
    all_corners: &mut Vec<[f32; 2]>,
) -> gpu::PlacedSolid {
    let mut primitive = |part: &Primitive| {
        let first_corner = all_corners.len() as u32;
        let kind = match part {
            Primitive::Sphere { .. } => gpu::KIND_SPHERE,
            Primitive::Box { .. } => gpu::KIND_BOX,
            Primitive::Cylinder { .. } => gpu::KIND_CYLINDER,
            Primitive::Prism { corners, .. } => {
                all_corners.extend(corners.iter().map(|corner| corner.as_vec2().to_array()));
                gpu::KIND_PRISM
            }
            // The grid solver refuses every other shape.
            _ => gpu::KIND_HALF_SPACE,
        };
        gpu::Primitive {
            kind,
            half: narrowed(part.half_size()),
            first_corner,
            corners: all_corners.len() as u32 - first_corner,
        }
    };
    gpu::PlacedSolid {
        centre: narrowed(solid.centre),
        rotation: pack_rotation(solid.rotation),
        outer: primitive(&solid.outer),
        inner: solid.inner.as_ref().map_or(Zeroable::zeroed(), primitive),
        coefficient: coefficient as f32,
    }
}
