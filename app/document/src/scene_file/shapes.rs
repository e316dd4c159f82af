//! A scene file's `[[shape]]` tables.

use compute::scene::{Form, Shape};
use glam::DVec3;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct ShapeEntries(Vec<ShapeEntry>);

/// Declares one table for each form, so that a key of another form is refused as unknown.
macro_rules! shape_entry {
    ($($form:ident { $($size:ident),+ } facing $axis:literal,)+) => {
        #[derive(Serialize, Deserialize)]
        #[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
        enum ShapeEntry {
            $($form {
                q: f64,
                #[serde(with = "crate::point")]
                at: DVec3,
                $($size: f64,)+
                #[serde(default = $axis, with = "crate::point")]
                axis: DVec3,
            },)+
        }

        impl From<Shape> for ShapeEntry {
            fn from(Shape { form, q, at, axis }: Shape) -> Self {
                match form {
                    $(Form::$form { $($size),+ } => Self::$form { q, at, $($size,)+ axis },)+
                }
            }
        }

        impl From<ShapeEntry> for Shape {
            fn from(entry: ShapeEntry) -> Self {
                match entry {
                    $(ShapeEntry::$form { q, at, $($size,)+ axis } => {
                        Self { form: Form::$form { $($size),+ }, q, at, axis }
                    })+
                }
            }
        }
    };
}

shape_entry! {
    Rod { length } facing "along_x",
    Ring { radius } facing "along_x",
    Disc { radius } facing "along_x",
    Plate { width, depth } facing "along_y",
}

fn along_x() -> DVec3 {
    DVec3::X
}

fn along_y() -> DVec3 {
    DVec3::Y
}

impl From<Vec<Shape>> for ShapeEntries {
    fn from(shapes: Vec<Shape>) -> Self {
        Self(shapes.into_iter().map(Into::into).collect())
    }
}

impl From<ShapeEntries> for Vec<Shape> {
    fn from(entries: ShapeEntries) -> Self {
        entries.0.into_iter().map(Into::into).collect()
    }
}
