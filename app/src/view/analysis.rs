//! Until compute has these.
use compute::field::{Field, Sample};
use glam::{DVec3, Vec3};
pub fn sample_many(field: &Field, points: &[DVec3]) -> Vec<Option<Sample>> {
    points.iter().map(|&at| field.sample(at)).collect()
}
#[derive(Clone, Copy)]
pub struct Plane {
    pub origin: DVec3,
    pub step_u: DVec3,
    pub step_v: DVec3,
    pub columns: usize,
    pub rows: usize,
}
pub struct Grid {
    pub plane: Plane,
    pub potential: Vec<f32>,
    pub field: Vec<Vec3>,
}
impl Grid {
    pub fn sample(field: &Field, plane: Plane) -> Self {
        let all: Vec<_> = (0..plane.rows * plane.columns)
            .map(|k| {
                field.sample(
                    plane.origin
                        + plane.step_u * (k % plane.columns) as f64
                        + plane.step_v * (k / plane.columns) as f64,
                )
            })
            .collect();
        Self {
            plane,
            potential: all.iter().map(|s| s.map_or(f32::NAN, |s| s.potential as f32)).collect(),
            field: all.iter().map(|s| s.map_or(Vec3::NAN, |s| s.field.as_vec3())).collect(),
        }
    }
    pub fn levels(&self, _: usize) -> Vec<f64> {
        Vec::new()
    }
}
pub struct Contour {
    pub potential: f64,
    pub points: Vec<DVec3>,
    pub closed: bool,
}
pub struct Null {
    pub at: DVec3,
}
pub fn equipotentials(_: &Field, _: &Grid, _: &[f64]) -> Vec<Contour> {
    Vec::new()
}
pub fn nulls(_: &Field) -> Vec<Null> {
    Vec::new()
}
pub fn separatrices(_: &Field, _: &[Null]) -> Vec<Vec<DVec3>> {
    Vec::new()
}
