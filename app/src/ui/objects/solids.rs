//! The form for the shape of a body or a cut.

use compute::scene::{Geometry, MAX_CUTS, Model, Profile, Solid};
use document::notation;
use document::objects::{ObjectId, about_middle, default_cut, remove_point, split_side};
use egui::Ui;
use glam::DVec3;

use super::fields::Fields;
use crate::editor::placement::default_geometry;
use crate::editor::{Editor, Sketch, Subject};
use crate::ui::icons::{self, Icon, Mark};
use crate::ui::widgets::{self, IconButton};

/// Each shape's name in [`Geometry::name`], and in the form.
type Shape = (&'static str, &'static str);

const DRAW: Icon = &[Mark::Loop(&[[4., 20.], [5., 15.], [16., 4.], [20., 8.], [9., 19.]])];

pub const SOLIDS: [Shape; 7] = [
    ("sphere", "Sphere"),
    ("box", "Box"),
    ("cylinder", "Cylinder"),
    ("cone", "Cone"),
    ("torus", "Torus"),
    ("polygon", "Polygon"),
    ("revolved", "Revolved profile"),
];
pub const SHEETS: [Shape; 2] = [("plate", "Thin plate"), ("disc", "Thin disc")];
pub const HALF_SPACE: Shape = ("plane", "Half-space");

/// `shapes` are those that it may become.
pub fn form(ui: &mut Ui, editor: &mut Editor, object: ObjectId, mut shapes: Vec<Shape>) {
    let (fields, document) = (Fields::of(editor), editor.document());
    let Some(before) = object.solid(document).cloned() else { return };
    let (mut solid, is_cut) = (before.clone(), object.body().is_none());
    let mut name = solid.geometry.name();
    shapes.retain(|shape| *shape != HALF_SPACE || solid.cuts.is_empty());
    shapes.extend((name == "mesh").then_some(("mesh", "Mesh")));
    if !shapes.is_empty() && widgets::choice(ui, "Shape", &mut name, &shapes) {
        let of_view = editor.view().camera.half_span / 4.0;
        let own = object.reach(document).filter(|_| is_cut || !solid.cuts.is_empty());
        let geometry =
            default_geometry(name, notation::round_step(own.map_or(of_view, |reach| reach / 1.7)));
        let plain = Solid::new(geometry, solid.at + solid.to_middle());
        solid = Solid { label: solid.label, cuts: solid.cuts, ..plain };
    }
    let mut redraws = false;
    about_middle(&mut solid, |solid| {
        sizes(ui, &fields, &mut solid.geometry);
        match &mut solid.geometry {
            Geometry::Polygon { corners, .. } => {
                redraws = points(ui, &fields, corners, ["Point x", "Point y"])
            }
            Geometry::Revolved { profile } => {
                if shapes.contains(&SHEETS[0]) {
                    widgets::switch(ui, "Thin sheet", &mut profile.is_open);
                }
                redraws = points(ui, &fields, profile, ["Radius", "Height"]);
            }
            _ => {}
        }
        wall(ui, &fields, solid);
        rotation(ui, &fields, solid);
    });
    if !is_cut {
        widgets::label_field(ui, "Label", &mut solid.label, "None");
    }
    if solid != before {
        let mut document = document.clone();
        match object.edit_solid(&mut document, |old| *old = solid) {
            Ok(()) => editor.draft.edit(|old| *old = document),
            Err(problem) => widgets::refuse(ui, format!("That would give a shape that {problem}.")),
        }
    }
    if redraws {
        editor.sketch = Some(Sketch::new(Subject::Redrawn(object), editor.document()));
        ui.memory_mut(|memory| memory.stop_text_input());
    }
    let can_be_cut = !is_cut && before.geometry != Geometry::Plane && before.cuts.len() < MAX_CUTS;
    let explanation = "A cavity or a hole, which you can then move, resize and reshape.";
    if can_be_cut && button(ui, icons::ADD, "Add a cut", explanation) {
        let cut = default_cut(&before, fields.model);
        let added = editor.draft.edit(|document| object.add_cut(document, cut));
        editor.draft.select(added);
    }
}

fn button(ui: &mut Ui, icon: Icon, name: &str, explanation: &str) -> bool {
    ui.add(IconButton::new(icon, name).explained(explanation, String::new()).captioned()).clicked()
}

fn sizes(ui: &mut Ui, fields: &Fields, geometry: &mut Geometry) {
    let has_depth = fields.model != Model::TwoD;
    let mut size =
        |name: &str, size: &mut f64, is_shown: bool| is_shown && fields.size(ui, name, size);
    match geometry {
        Geometry::Sphere { radius } | Geometry::Disc { radius } => size("Radius", radius, true),
        Geometry::Box { size: DVec3 { x, y, z } } => {
            let is_sheet = [*x, *y, *z].map(|side| side == 0.0);
            size("Width", x, !is_sheet[0])
                | size("Height", y, !is_sheet[1])
                | size("Depth", z, has_depth && !is_sheet[2])
        }
        Geometry::Cylinder { radius, length } => {
            size("Radius", radius, true) | size("Length", length, has_depth)
        }
        Geometry::Plate { width, depth } => {
            size("Width", width, true) | size("Depth", depth, has_depth)
        }
        Geometry::Polygon { depth, .. } => size("Depth", depth, has_depth),
        Geometry::Torus { radius, tube_radius } => {
            size("Radius", radius, true) | size("Tube radius", tube_radius, true)
        }
        Geometry::Cone { radius, top_radius, height } => {
            size("Radius", radius, true)
                | size("Height", height, true)
                | fields.length(ui, "Top radius", top_radius)
        }
        Geometry::Mesh { mesh, scale } => {
            widgets::readout(
                ui,
                mesh.name(),
                &crate::numbers::count(mesh.triangles().len(), "triangle"),
            );
            let mut width = (mesh.extent().max.x - mesh.extent().min.x) * *scale;
            let old_width = width;
            if fields.size(ui, "Width", &mut width) {
                *scale *= width / old_width;
            }
            widgets::size(ui, "Scale", scale, "", *scale)
        }
        Geometry::Revolved { .. } | Geometry::Plane => false,
    };
}

/// One point at a time, by the number that the canvas shows. Returns whether to draw them afresh.
fn points(ui: &mut Ui, fields: &Fields, profile: &mut Profile, names: [&str; 2]) -> bool {
    let (id, count) = (ui.make_persistent_id("point"), profile.corners.len());
    let mut number = ui.data(|data| data.get_temp(id)).unwrap_or(1).min(count);
    widgets::slider(ui, "Point", &mut number, 1..=count);
    let has_side = number <= profile.side_count();
    let corner = &mut profile.corners[number - 1];
    fields.length(ui, names[0], &mut corner.at.x);
    fields.length(ui, names[1], &mut corner.at.y);
    if has_side {
        widgets::number_in(ui, "Arc to next", &mut corner.arc, "°", 90.0, -359.0..=359.0);
    }
    let row = ui.horizontal(|ui| {
        let icon = |ui: &mut Ui, icon, name, explanation| {
            ui.add(IconButton::new(icon, name).explained(explanation, String::new())).clicked()
        };
        if icon(
            ui,
            icons::ADD,
            "Add a point",
            "After this one. Or double-click the handle in the middle of a side.",
        ) {
            split_side(profile, number - 1);
            number = (number + 1).min(profile.side_count());
        }
        if icon(ui, icons::CLOSE, "Remove the point", "Or double-click it.") {
            remove_point(profile, number - 1);
        }
        button(ui, DRAW, "Draw again", "Click its points on the canvas, one after another.")
    });
    ui.data_mut(|data| data.insert_temp(id, number));
    row.inner
}

fn wall(ui: &mut Ui, fields: &Fields, solid: &mut Solid) {
    let Some(max_wall) = solid.geometry.max_wall().filter(|max_wall| *max_wall > 0.0) else {
        return;
    };
    let mut is_hollow = solid.wall.is_some();
    if widgets::switch(ui, "Hollow", &mut is_hollow).changed() {
        solid.wall = is_hollow.then(|| notation::round_step(max_wall / 5.0));
    }
    if let Some(wall) = solid.wall.as_mut().filter(|wall| **wall > 0.0) {
        fields.size(ui, "Wall", wall);
    }
}

fn rotation(ui: &mut Ui, fields: &Fields, solid: &mut Solid) {
    // The other angles choose which section of these `2d` takes.
    let has_sections = matches!(solid.geometry, Geometry::Mesh { .. } | Geometry::Torus { .. });
    let is_flat = fields.model == Model::TwoD && !has_sections;
    if is_flat || matches!(solid.geometry, Geometry::Polygon { .. }) {
        widgets::number(ui, "Rotation", &mut solid.rotation.z, "°", 50.0);
    } else if !(matches!(solid.geometry, Geometry::Sphere { .. }) && solid.cuts.is_empty()) {
        widgets::vector(ui, "Rotation", &mut solid.rotation, 3, "°", 50.0);
    }
}
