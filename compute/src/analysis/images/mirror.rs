//! Reflection of charges in planes, and inversion in spheres and circles.

use glam::DVec3;

use crate::scene::{Charge, Model};

/// A series ends once it has so many images, or reflections.
const MAX_IMAGES: usize = 1500;
const MAX_REFLECTIONS: usize = 400;
/// Images below this fraction of the largest charge are dropped.
const NEGLIGIBLE: f64 = 1e-6;
/// Images nearer than this fraction of a mirror's radius are one.
const COINCIDENT: f64 = 1e-5;

#[derive(Clone, Copy, Debug)]
pub(super) enum Surface {
    /// Its normal points towards the real charges.
    Flat {
        at: DVec3,
        normal: DVec3,
    },
    Round {
        centre: DVec3,
        radius: f64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mirror {
    pub surface: Surface,
    /// The reflection coefficient, which is −1 for metal.
    pub factor: f64,
    /// Whether each image has its opposite at the centre, so that the body's charge stays the same.
    pub is_isolated: bool,
    /// What a round body has at its centre before any reflection.
    pub own_charge: f64,
}

impl Mirror {
    pub fn grounded(surface: Surface) -> Self {
        Self { surface, factor: -1.0, is_isolated: false, own_charge: 0.0 }
    }

    fn at_centre(&self, q: f64) -> Option<Charge> {
        let Surface::Round { centre, .. } = self.surface else { return None };
        Some(Charge { at: centre, q })
    }

    /// A charge at the centre of a cavity has its image at infinity, where it adds no field.
    fn image(&self, Charge { at: source, q }: Charge, model: Model) -> Option<Charge> {
        let (at, scale) = match self.surface {
            Surface::Flat { at, normal } => (source - 2.0 * normal * normal.dot(source - at), 1.0),
            Surface::Round { centre, radius } => {
                let ratio = Some(radius / source.distance(centre)).filter(|&ratio| ratio < 1e9)?;
                let scale = if model == Model::TwoD { 1.0 } else { ratio };
                (centre + (source - centre) * ratio * ratio, scale)
            }
        };
        Some(Charge { at, q: q * scale * self.factor })
    }
}

/// The images of `sources` in mirrors that do not meet, then the images of those in the other
/// mirrors, and so on for at most `limit` reflections. The flag says that the series goes on.
pub(super) fn series(
    mirrors: &[Mirror],
    sources: &[Charge],
    model: Model,
    limit: Option<usize>,
) -> (Vec<Charge>, bool) {
    let own = |mirror: &Mirror| Vec::from_iter(mirror.at_centre(mirror.own_charge));
    let mut newest: Vec<Vec<Charge>> = mirrors.iter().map(own).collect();
    let mut all = newest.concat();
    let least = NEGLIGIBLE * all.iter().chain(sources).map(|it| it.q.abs()).fold(0.0, f64::max);
    let radius = |mirror: &Mirror| match mirror.surface {
        Surface::Flat { .. } => None,
        Surface::Round { radius, .. } => Some(radius),
    };
    let gap = COINCIDENT * mirrors.iter().filter_map(radius).reduce(f64::min).unwrap_or(0.0);
    for reflection in 0..limit.unwrap_or(MAX_REFLECTIONS) {
        let reflected = |(k, mirror): (usize, &Mirror)| {
            let others = newest.iter().enumerate().filter(|(j, _)| *j != k).flat_map(|it| it.1);
            let seen = others.chain(sources.iter().filter(|_| reflection == 0));
            let mut images = merged(seen.filter_map(|&it| mirror.image(it, model)), gap, least);
            let total: f64 = images.iter().map(|image| image.q).sum();
            images.extend(mirror.at_centre(-total).filter(|it| mirror.is_isolated && it.q != 0.0));
            images
        };
        newest = mirrors.iter().enumerate().map(reflected).collect();
        let count: usize = newest.iter().map(Vec::len).sum();
        all.extend(newest.concat());
        if count == 0 || mirrors.len() == 1 {
            return (merged(all, gap, least), false);
        }
        if all.len() + count * (mirrors.len() - 1) > MAX_IMAGES {
            break;
        }
    }
    (merged(all, gap, least), true)
}

/// Adds up charges within `gap` of each other, and drops sums that are no more than `least`.
fn merged(charges: impl IntoIterator<Item = Charge>, gap: f64, least: f64) -> Vec<Charge> {
    let mut sums: Vec<Charge> = Vec::new();
    for charge in charges {
        match sums.iter_mut().find(|sum| sum.at.distance_squared(charge.at) <= gap * gap) {
            Some(sum) => sum.q += charge.q,
            None => sums.push(charge),
        }
    }
    sums.retain(|sum| sum.q.abs() > least);
    sums
}
