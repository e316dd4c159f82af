//! Checks that welded triangles bound a solid, and turns them to face out of it.

use glam::DVec3;
use rayon::prelude::*;

use super::queries::SKEW;
use super::weld::{self, tolerance};
use super::{Mesh, MeshError};
use crate::scene::frame::Extent;

/// The triangle across an edge, and whether the two disagree on which side is outside.
type Neighbour = (u32, bool);

impl Mesh {
    pub(super) fn check_and_orient(&mut self) -> Result<(), MeshError> {
        let (edges, neighbours) = self.neighbours()?;
        let (shells, shell_of) = self.orient_shells(&neighbours)?;
        let tolerance = tolerance(self.extent());
        let crossing = |edge: &weld::Edge| self.crossing(edge, &shell_of, tolerance);
        if let Some(at) = edges.par_iter().with_min_len(1024).find_map_first(crossing) {
            return Err(MeshError::SelfCrossing(at));
        }
        for shell in &shells {
            let (volume, start) =
                (self.volume_within(shell.iter().copied()), self.corners_of(shell[0])[0]);
            let size = Extent::of(shell.iter().flat_map(|&k| self.corners_of(k))).radius();
            if volume.abs() <= 1e-12 * size.powi(3) {
                return Err(MeshError::Flat(start));
            }
            let mut is_cavity = false;
            self.hits(start, SKEW, |t, triangle| {
                is_cavity ^= t > 0.0 && shell_of[triangle as usize] != shell_of[shell[0] as usize];
            });
            if (volume < 0.0) != is_cavity {
                shell.iter().for_each(|&triangle| self.triangles[triangle as usize].swap(1, 2));
            }
        }
        Ok(())
    }

    /// One use of each edge, and the neighbours of each triangle.
    fn neighbours(&self) -> Result<(Vec<weld::Edge>, Vec<Vec<Neighbour>>), MeshError> {
        let edges = weld::edges(&self.triangles);
        let groups = edges.chunk_by(|a, b| a.ends == b.ends);
        let middle = |uses: &[weld::Edge]| {
            let [a, b] = uses[0].ends.map(|end| self.vertices[end as usize]);
            a.midpoint(b)
        };
        let open = groups.clone().filter(|uses| uses.len() == 1);
        if let Some(first) = open.clone().next() {
            return Err(MeshError::Open(open.count(), middle(first)));
        }
        let mut neighbours = vec![Vec::new(); self.triangles.len()];
        for uses in groups {
            let [a, b] = uses else { return Err(MeshError::NotManifold(uses.len(), middle(uses))) };
            neighbours[a.triangle as usize].push((b.triangle, a.is_rising == b.is_rising));
            neighbours[b.triangle as usize].push((a.triangle, a.is_rising == b.is_rising));
        }
        Ok((edges.into_iter().step_by(2).collect(), neighbours))
    }

    /// Makes the triangles of each shell agree. Gives those of each shell, and the shell of each.
    fn orient_shells(
        &mut self,
        neighbours: &[Vec<Neighbour>],
    ) -> Result<(Vec<Vec<u32>>, Vec<usize>), MeshError> {
        let mut flips: Vec<Option<bool>> = vec![None; neighbours.len()];
        let (mut shells, mut shell_of) = (Vec::new(), vec![0; neighbours.len()]);
        for first in 0..neighbours.len() as u32 {
            let (mut shell, mut pending) = (Vec::new(), Vec::new());
            pending.extend(flips[first as usize].is_none().then_some((first, false)));
            while let Some((triangle, flip)) = pending.pop() {
                let index = triangle as usize;
                match flips[index].replace(flip) {
                    Some(earlier) if earlier == flip => continue,
                    // A closed surface with one side cannot lie in space without crossing itself.
                    Some(_) => return Err(MeshError::SelfCrossing(self.corners_of(triangle)[0])),
                    None => shell.push(triangle),
                }
                shell_of[index] = shells.len();
                if flip {
                    self.triangles[index].swap(1, 2);
                }
                pending.extend(
                    neighbours[index].iter().map(|&(next, differs)| (next, flip ^ differs)),
                );
            }
            shells.extend((!shell.is_empty()).then_some(shell));
        }
        Ok((shells, shell_of))
    }

    /// Where an edge passes through a triangle of its own shell, or meets one of another.
    fn crossing(&self, edge: &weld::Edge, shell_of: &[usize], tolerance: f64) -> Option<DVec3> {
        let [from, to] = edge.ends.map(|end| self.vertices[end as usize]);
        let (middle, half) = (from.midpoint(to), (to - from) / 2.0);
        // The separating axes of a segment and a box.
        let is_near = |bounds: &Extent| {
            let (offset, reach) =
                (middle - bounds.centre(), (bounds.max - bounds.min) / 2.0 + tolerance);
            let turned = |v: DVec3| DVec3::new(v.y, v.z, v.x);
            let across = turned(reach * turned(half.abs()) + turned(reach) * half.abs());
            offset.abs().cmple(reach + half.abs()).all()
                && offset.cross(half).abs().cmple(across).all()
        };
        let mut found = None;
        self.bvh.find(is_near).map(|k| k as u32).for_each(|triangle| {
            if found.is_some()
                || self.triangles[triangle as usize].iter().any(|k| edge.ends.contains(k))
            {
                return;
            }
            let [a, b, c] = self.corners_of(triangle);
            let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
            let (above, below) = (normal.dot(from - a), normal.dot(to - a));
            let is_own = shell_of[triangle as usize] == shell_of[edge.triangle as usize];
            let clearance = if is_own { tolerance } else { -tolerance / 16.0 };
            let straddles = above.max(below) > clearance && above.min(below) < -clearance;
            if !straddles || (above - below).abs() < tolerance || twice_area == 0.0 {
                return;
            }
            let at = from.lerp(to, above / (above - below));
            let weights = [(b, c), (c, a), (a, b)].map(|(p, q)| normal.dot((q - p).cross(at - p)));
            // Where a sliver closes a T-junction, an edge rightly runs through a vertex.
            let is_vertex = is_own && [a, b, c].iter().any(|it| it.distance(at) <= tolerance);
            if !is_vertex && weights.iter().all(|weight| *weight >= -1e-9 * twice_area) {
                found = Some(at);
            }
        });
        found
    }
}
