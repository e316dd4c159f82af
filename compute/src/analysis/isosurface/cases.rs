//! The triangles for each of marching cubes' 256 cases, worked out from the faces of the cube.
//!
//! Corner `k` has the bits of x, y and z. On each face a curve cuts off each run of high corners.
//! That depends on the face alone, so two cubes agree on it. The curves join into loops.

use std::sync::LazyLock;

/// An edge, as its high corner and its low one.
pub type Crossing = [u8; 2];

/// Indexed by the set of corners that are high.
pub static CASES: LazyLock<Vec<Vec<[Crossing; 3]>>> =
    LazyLock::new(|| (0..=u8::MAX).map(triangles).collect());

/// Anticlockwise from outside.
const FACES: [[u8; 4]; 6] =
    [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

fn triangles(case: u8) -> Vec<[Crossing; 3]> {
    let is_high = |corner: u8| case >> corner & 1 == 1;
    let mut curves: Vec<[Crossing; 2]> = Vec::new();
    for face in FACES {
        let corner = |k: usize| face[k % 4];
        for start in (0..4).filter(|&k| !is_high(corner(k)) && is_high(corner(k + 1))) {
            let end = (start + 1..).find(|&k| !is_high(corner(k + 1))).unwrap_or(start);
            curves.push([[corner(start + 1), corner(start)], [corner(end), corner(end + 1)]]);
        }
    }
    let mut triangles = Vec::new();
    while let Some([first, mut last]) = curves.pop() {
        while let Some(next) = curves.iter().position(|curve| curve[0] == last) {
            let [from, to] = curves.swap_remove(next);
            triangles.extend((to != first).then_some([first, from, to]));
            last = to;
        }
    }
    triangles
}
