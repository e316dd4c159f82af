//! Seeds for a scene that changes smoothly, as in an animation.
//!
//! Lines come in whole numbers, so seeding every frame afresh makes them jump. Instead a few
//! [`Keyframe`]s are seeded as usual. Between two of them, a [`Tween`] slides each seed over its
//! source to the nearest seed of the next keyframe, and fades those that have no partner. Only the
//! seeds are interpolated: every line is traced in the frame's own field, so none cross.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};

use crate::field::{Field, ScalarTracer};
use crate::job::Seeds;
use crate::lines::{End, Heading, Seed};
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Scene, Solid, SourceId};
use crate::seed::{self, Seeding};

/// Among more lines than this, no eye follows a single one.
const MAX_LINES: usize = 3000;
/// Partners leave their source within 60° of each other, so none slides through a thin body.
const MIN_COSINE: f64 = 0.5;
/// The part of a tween that one line takes to fade.
const FADE: f64 = 0.6;

/// The usual seeds of one field.
pub struct Keyframe {
    field: Arc<Field>,
    seeds: Vec<Seed>,
    /// What each of its sources is called in the scenes between the keyframes, where that differs.
    renamed: BTreeMap<SourceId, SourceId>,
}

/// The lines between two keyframes.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Tween {
    /// Each line's anchor before and after. One that fades has only one.
    lines: Vec<[Option<Anchor>; 2]>,
}

/// A seed, relative to its source.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Anchor {
    seed: Seed,
    /// In the source's [`Pose`].
    local: DVec3,
    /// The field's direction, turned as the source is.
    direction: DVec3,
    /// Its distance from a point charge, or from a conductor's surface.
    gap: f64,
    /// How far it leans away from the middle of the scene. Mirror images have the same, so whatever
    /// is decided by it keeps a figure symmetric.
    lean: f64,
}

/// Axes that move, turn and stretch with a source.
struct Pose {
    centre: DVec3,
    rotation: DMat3,
    scale: DVec3,
}

impl Keyframe {
    /// None if there are too many lines to follow one by one.
    pub fn new(
        field: Arc<Field>,
        seeding: &Seeding,
        renamed: BTreeMap<SourceId, SourceId>,
    ) -> Option<Self> {
        seeding.validate(field.scene()).ok()?;
        let seeds = seed::seeds(
            &field,
            &Seeding { pinned: Vec::new(), rakes: Vec::new(), ..seeding.clone() },
        );
        (seeds.len() <= MAX_LINES).then_some(Self { field, seeds, renamed })
    }

    fn is_traced_backwards(&self) -> Option<bool> {
        self.seeds.first().map(|seed| seed.heading == Heading::Against)
    }

    /// The same lines, seeded from their other ends where those lie on a source.
    fn reversed_seeds(&self) -> Vec<Seed> {
        let radius = self.field.extent().radius();
        let tracer = ScalarTracer::coarse(&self.field, self.field.bounds_radius());
        let reversed = |seed: &Seed| {
            let heading = match seed.heading {
                Heading::Along => Heading::Against,
                Heading::Against => Heading::Along,
                _ => return None,
            };
            let line = tracer.trace_seed(*seed);
            let (End::Source(id), last) = (line.end, line.knots.last()?) else { return None };
            let end = match id {
                SourceId::SpaceCharge(_) => return None,
                SourceId::Charge(_) => self.field.scene().source(id)?.at,
                _ => last.value[0],
            };
            let at = end - last.rate[0] * (1e-3 * radius);
            Some(Seed { at, origin: line.end, heading, ..*seed })
        };
        self.seeds.iter().map(|seed| reversed(seed).unwrap_or(*seed)).collect()
    }

    /// Grouped by source and heading.
    fn anchors(&self, seeds: &[Seed]) -> BTreeMap<(End, u8), Vec<Anchor>> {
        let (scene, middle) = (self.field.scene(), self.field.extent().centre());
        let (mut groups, mut poses) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for &seed in seeds {
            let (pose, metal) = poses
                .entry(seed.origin)
                .or_insert_with(|| (Pose::of(scene, seed.origin), metal(scene, seed.origin)));
            let offset = seed.at - pose.centre;
            let (local, gap) = match metal {
                _ if is_charge(seed.origin) => (offset.normalize_or_zero(), offset.length()),
                Some(metal) => (pose.local(seed.at), metal.nearest(seed.at).distance.abs()),
                None => (pose.local(seed.at), 0.0),
            };
            let field = self.field.electric_field(seed.at).unwrap_or_default();
            let direction = pose.rotation.transpose() * field.normalize_or_zero();
            let outwards = (pose.centre - middle).normalize_or(DVec3::X);
            let lean = outwards.dot(offset.normalize_or_zero());
            let origin = match seed.origin {
                End::Source(id) => End::Source(*self.renamed.get(&id).unwrap_or(&id)),
                other => other,
            };
            let anchor = Anchor { seed: Seed { origin, ..seed }, local, direction, gap, lean };
            groups.entry((origin, seed.heading as u8)).or_default().push(anchor);
        }
        groups
    }
}

impl Tween {
    /// With no keyframe at one end, every line fades.
    pub fn new(from: Option<&Keyframe>, to: Option<&Keyframe>) -> Self {
        let headings = [from, to].map(|end| end.and_then(Keyframe::is_traced_backwards));
        let turns_round = matches!(headings, [Some(before), Some(after)] if before != after);
        let mut before = from.map_or_else(BTreeMap::new, |from| match turns_round {
            true => from.anchors(&from.reversed_seeds()),
            false => from.anchors(&from.seeds),
        });
        let mut lines = Vec::new();
        if let Some(to) = to {
            let scene = to.field.scene();
            for (group, new) in to.anchors(&to.seeds) {
                // A background's lines start far upstream, where only their place across it counts.
                let weights = match group.0 {
                    End::Infinity if scene.background_field != DVec3::ZERO => DVec3::ONE - DVec3::X,
                    origin => Pose::of(scene, origin).scale,
                };
                lines.extend(paired(&before.remove(&group).unwrap_or_default(), &new, weights));
            }
        }
        lines.extend(before.into_values().flatten().map(|old| [Some(old), None]));
        // What is laid out greedily along the lines then holds still as others come and go.
        lines.sort_by_key(|ends| ends.iter().any(Option::is_none));
        Self { lines }
    }

    /// The seeds a fraction `t` of the way, where the scene is `scene`, and those of its pinned lines.
    pub fn seeds(&self, scene: &Scene, pinned: &[DVec3], t: f64) -> Seeds {
        let both_ways = |&at| Seed::both_ways(scene.place(at)).map(|seed| (seed, 1.0));
        let mut seeds: Vec<(Seed, f32)> = pinned.iter().flat_map(both_ways).collect();
        let mut poses = BTreeMap::new();
        for &ends in &self.lines {
            let (anchor, weight) = match ends {
                [Some(old), Some(new)] => (old.lerp(new, t), 1.0),
                [Some(old), None] => (old, old.faded_in(1.0 - t)),
                [None, Some(new)] => (new, new.faded_in(t)),
                [None, None] => continue,
            };
            let origin = anchor.seed.origin;
            let (pose, metal) = poses
                .entry(origin)
                .or_insert_with(|| (Pose::of(scene, origin), metal(scene, origin)));
            let mut at = pose.scene(anchor.local);
            if is_charge(origin) {
                at = pose.centre + anchor.local.normalize_or(DVec3::X) * anchor.gap;
            } else if let Some(nearest) = metal.as_ref().map(|metal| metal.nearest(at)) {
                at += nearest.normal * (anchor.gap - nearest.distance);
            }
            if weight > 0.0 && at.is_finite() {
                seeds.push((Seed { at, ..anchor.seed }, weight as f32));
            }
        }
        Seeds::Weighted(seeds.into())
    }
}

impl Anchor {
    fn lerp(self, other: Self, t: f64) -> Self {
        let spread = f64::from(self.seed.spread) * (1.0 - t) + f64::from(other.seed.spread) * t;
        let seed = Seed { spread: spread as u32, ..self.seed };
        Self { seed, local: self.local.lerp(other.local, t), gap: self.gap.min(other.gap), ..self }
    }

    /// Its weight, from 0 to 1. Lines start to fade at different times.
    fn faded_in(self, t: f64) -> f64 {
        let delay = (1.0 - FADE) * (0.5 + 0.5 * (40.0 * self.lean).sin());
        ((t - delay) / FADE).clamp(0.0, 1.0)
    }
}

/// Pairs off the closest first, but only where each is one of the other's two nearest: a line that
/// went further would pass through its neighbours.
fn paired(old: &[Anchor], new: &[Anchor], weights: DVec3) -> Vec<[Option<Anchor>; 2]> {
    let cost = |i: usize, j: usize| {
        let distance = ((old[i].local - new[j].local) * weights).length();
        let is_alike = old[i].direction.dot(new[j].direction) > MIN_COSINE;
        if is_alike { distance * (1.0 + 0.01 * new[j].lean) } else { f64::INFINITY }
    };
    let second_least = |costs: &mut dyn Iterator<Item = f64>| {
        costs.fold([f64::MAX; 2], |[first, second], it| [first.min(it), second.min(first.max(it))])
            [1]
    };
    let reach: Vec<f64> =
        (0..new.len()).map(|j| second_least(&mut (0..old.len()).map(|i| cost(i, j)))).collect();
    let mut candidates = Vec::new();
    for i in 0..old.len() {
        let own_reach = second_least(&mut (0..new.len()).map(|j| cost(i, j)));
        let all = (0..new.len()).map(|j| (cost(i, j), i, j));
        candidates.extend(all.filter(|&(cost, _, j)| cost <= own_reach.min(reach[j])));
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut lines: Vec<_> = new.iter().map(|&new| [None, Some(new)]).collect();
    let mut left: Vec<_> = old.iter().copied().map(Some).collect();
    for (_, i, j) in candidates {
        lines[j][0] = lines[j][0].or_else(|| left[i].take());
    }
    lines.extend(left.into_iter().flatten().map(|old| [Some(old), None]));
    lines
}

fn is_charge(origin: End) -> bool {
    matches!(origin, End::Source(SourceId::Charge(_)))
}

fn solid(scene: &Scene, id: SourceId) -> Option<&Solid> {
    scene.bodies.solids().find(|(other, _)| *other == id).map(|(_, solid)| solid)
}

fn metal(scene: &Scene, origin: End) -> Option<PlacedSolid> {
    let End::Source(id @ SourceId::Conductor(_)) = origin else { return None };
    Some(PlacedSolid::new(solid(scene, id)?, scene.model))
}

impl Pose {
    fn of(scene: &Scene, origin: End) -> Self {
        let at = |centre| Self { centre, rotation: DMat3::IDENTITY, scale: DVec3::ONE };
        let sized = |half: DVec3| half.max(DVec3::splat(0.05 * half.max_element()));
        let End::Source(id) = origin else {
            let along = scene.place(scene.background_field).normalize_or(DVec3::X);
            let turn = DQuat::from_rotation_z(along.y.atan2(along.x))
                * DQuat::from_rotation_y(-along.z.clamp(-1.0, 1.0).asin());
            return Self { rotation: DMat3::from_quat(turn), ..at(scene.extent().centre()) };
        };
        if let Some(solid) = solid(scene, id) {
            let upright = Solid { rotation: DVec3::ZERO, ..solid.clone() };
            let upright = PlacedSolid::new(&upright, scene.model);
            let half = || sized(scene.place(upright.extent().max - upright.extent().min) / 2.0);
            let scale = if upright.is_plane() { DVec3::ONE } else { half() };
            Self { centre: scene.place(solid.at), rotation: solid.scene_from_body(), scale }
        } else if let SourceId::Shape(k) = id {
            let shape = scene.shapes[k as usize].in_model(scene.model);
            Self { centre: shape.at, rotation: shape.basis(), scale: sized(shape.form.half_size()) }
        } else {
            at(scene.source(id).map_or(DVec3::ZERO, |charge| charge.at))
        }
    }

    fn local(&self, at: DVec3) -> DVec3 {
        self.rotation.transpose() * (at - self.centre) / self.scale
    }

    fn scene(&self, local: DVec3) -> DVec3 {
        self.centre + self.rotation * (local * self.scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Charge, Model};

    fn pair(left: f64, right: f64) -> Scene {
        let charges = vec![Charge { at: -DVec3::X, q: left }, Charge { at: DVec3::X, q: right }];
        Scene::new(Model::TwoD, charges)
    }

    fn tween(ends: [Scene; 2]) -> Tween {
        let [from, to] = ends.map(|scene| {
            let field = Field::new(scene.into()).unwrap();
            Keyframe::new(field.into(), &Seeding::with_density(16.0), BTreeMap::new())
        });
        Tween::new(from.as_ref(), to.as_ref())
    }

    #[test]
    fn lines_stay_while_new_ones_fade_in_between_them() {
        let tween = tween([pair(1.0, -1.0), pair(1.5, -1.0)]);
        let weights = |t: f64| match tween.seeds(&pair(1.0 + t / 2.0, -1.0), &[], t) {
            Seeds::Weighted(seeds) => Vec::from_iter(seeds.iter().map(|seed| seed.1)),
            _ => unreachable!(),
        };
        let totals =
            Vec::from_iter((0..=10).map(|k| weights(f64::from(k) / 10.0).iter().sum::<f32>()));
        assert_eq!([totals[0], totals[10]], [16.0, 24.0]);
        assert!(totals.windows(2).all(|pair| (0.0..1.5).contains(&(pair[1] - pair[0]))));
        assert_eq!(weights(0.5).iter().filter(|weight| **weight == 1.0).count(), 16);
    }

    #[test]
    fn lines_stay_when_the_other_sign_takes_the_lead() {
        let tween = tween([pair(1.0, -1.0), pair(1.0, -1.25)]);
        let staying = tween.lines.iter().filter(|ends| ends.iter().all(Option::is_some));
        assert!(staying.count() >= 15);
    }
}
