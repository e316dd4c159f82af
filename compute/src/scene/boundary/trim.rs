//! The patches of a face in `3d`.

use super::borders::{Arrangement, Border};
use super::error::BoundaryError;
use super::partition::{Division, Partition};
use super::patch::Interface;
use super::region::{Limit, Region};

pub fn trim(partition: &Partition, index: usize) -> Result<Division, BoundaryError> {
    let (face, tolerance, neighbours) =
        (partition.face(index), partition.tolerance(), partition.neighbours(index));
    let ambiguous = |at| BoundaryError::Ambiguous(partition.id_of(index), at);
    let (sample, mut patches) = (face.any_point(), Vec::new());
    let at_sample = || partition.interface(index, sample, face.surface.normal(sample));
    if neighbours.is_empty() {
        if let Some(interface) = at_sample() {
            let limits = face.edges().into_iter().enumerate().map(|(source, edge)| {
                let side = if interface.is_reversed { edge.side.reversed() } else { edge.side };
                Limit { curve: edge.curve, source, side, is_beside: [true, false] }
            });
            let region =
                Region { face, interface, limits: limits.collect(), touches: &[], tolerance };
            patches = region.patches(|at| face.covers(at, 0.0)).map_err(ambiguous)?;
        }
        return Ok(Division { patches, points: vec![sample], is_trimmed: false });
    }

    let arrangement = Arrangement::new(partition, index, &neighbours)?;
    let (borders, touches) = (arrangement.borders(partition, index), &arrangement.touches);
    let mut interfaces = Vec::new();
    for (interface, _) in borders.iter().flat_map(|border| border.beside).flatten() {
        if !interfaces.contains(&interface) {
            interfaces.push(interface);
        }
    }
    // Only a closed surface can have an interface with no border.
    if borders.is_empty() && face.edges().is_empty() {
        interfaces.extend(at_sample());
    }
    for interface in interfaces {
        let limits = borders.iter().filter_map(|border| limit(border, interface)).collect();
        let region = Region { face, interface, limits, touches, tolerance };
        let contains = |at| partition.interface_within(index, at) == Some(interface);
        patches.extend(region.patches(contains).map_err(ambiguous)?);
    }
    let on_curves =
        arrangement.pieces.iter().flat_map(|(curve, _)| [0.0, 0.5, 1.0].map(|it| curve.point(it)));
    let points =
        on_curves.chain(touches.iter().copied()).chain(face.poles()).chain([sample]).collect();
    Ok(Division { patches, points, is_trimmed: true })
}

fn limit(Border { curve, source, beside }: &Border, interface: Interface) -> Option<Limit> {
    let sides = beside.map(|it| it.filter(|it| it.0 == interface).map(|it| it.1));
    let side = sides.into_iter().flatten().reduce(|a, b| a.sharper(b))?;
    Some(Limit {
        curve: curve.clone(),
        source: *source,
        side,
        is_beside: sides.map(|side| side.is_some()),
    })
}
