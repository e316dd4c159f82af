//! Conductors, dielectrics and space charge.

use compute::scene::{
    BoundaryCondition, Conductor, Dielectric, Geometry, MAX_CORNERS, Model, Scene, Solid,
    SpaceCharge,
};
use document::objects::{
    BodiesOf, Body, Charges, Conductors, Dielectrics, ObjectId, SpaceCharges, add,
};
use document::{Document, estimates, notation};
use egui::Ui;
use glam::{DVec2, DVec3};

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::Editor;
use crate::editor::placement::{
    PlaceFn, Placement, default_conductor, default_geometry, resample_polygon,
};
use crate::ui::icons::{Icon, Mark};
use crate::ui::widgets;

const SPHERE: Icon = &[Mark::Ring([12., 12.], 9.), Mark::Arc([12., 12.], 5.5, [190., 260.])];
const BOX: Icon = &[Mark::Loop(&[[3.5, 6.5], [20.5, 6.5], [20.5, 17.5], [3.5, 17.5]])];
const SHEET: Icon = &[Mark::Fill(&[[2.5, 10.5], [21.5, 10.5], [21.5, 13.5], [2.5, 13.5]])];
const SHELL: Icon = &[Mark::Ring([12., 12.], 9.5), Mark::Ring([12., 12.], 6.)];
const GROUND: Icon = &[
    Mark::Line(&[[12., 4.], [12., 11.]]),
    Mark::Line(&[[3., 11.], [21., 11.]]),
    Mark::Line(&[[6.5, 15.5], [17.5, 15.5]]),
    Mark::Line(&[[10., 20.], [14., 20.]]),
];
const POLYGON: Icon = &[Mark::Loop(&[[12., 3.], [21., 10.], [17., 20.], [5., 19.], [3.5, 9.]])];
const DIELECTRIC: Icon = &[
    Mark::Loop(&[[3.5, 6.5], [20.5, 6.5], [20.5, 17.5], [3.5, 17.5]]),
    Mark::Line(&[[7., 14.5], [11., 9.5]]),
    Mark::Line(&[[13., 14.5], [17., 9.5]]),
];
const SPACE_CHARGE: Icon = &[
    Mark::Ring([12., 12.], 9.),
    Mark::Dot([9., 9.5], 1.2),
    Mark::Dot([15., 10.], 1.2),
    Mark::Dot([11.5, 15.], 1.2),
];

pub const CONDUCTORS: Entry = Entry {
    index_of: ObjectId::index_in::<Conductors>,
    tools: &[
        tool("Metal sphere", SPHERE, "Click to place a conducting sphere.", |document, new| {
            metal(document, new, "sphere")
        }),
        tool("Metal box", BOX, "Click to place a conducting box.", |document, new| {
            metal(document, new, "box")
        }),
        tool("Metal plate", SHEET, "Click to place a thin conducting plate.", |document, new| {
            metal(document, new, "plate")
        }),
        tool(
            "Metal shell",
            SHELL,
            "Click to place a hollow conducting sphere.",
            |document, new| {
                let shell = metal(document, Placement { size: 1.5 * new.size, ..new }, "sphere");
                document.scene.bodies.conductors[shell.index].solid.wall = Some(0.1 * new.size);
                shell
            },
        ),
        tool(
            "Metal polygon",
            POLYGON,
            "Click to place a conducting polygon, then drag its corners.",
            |document, new| metal(document, new, "polygon"),
        ),
        tool("Ground plane", GROUND, "Click to lay an endless grounded plane.", |document, new| {
            if let Some(index) = document.scene.bodies.plane() {
                document.scene.bodies.conductors[index].solid.at = new.at;
                return ObjectId::of::<Conductors>(index);
            }
            let solid = Solid::new(Geometry::Plane, new.at);
            add::<Conductors>(
                document,
                Conductor { solid, boundary: BoundaryCondition::Fixed(0.0) },
            )
        }),
    ],
    icon: |document, index| (icon_of(&document.scene.bodies.conductors[index].solid), 0.0),
    main_value: &["Potential", "Charge"],
    form: conductor_form,
};

pub const DIELECTRICS: Entry = Entry {
    index_of: ObjectId::index_in::<Dielectrics>,
    tools: &[tool(
        "Dielectric",
        DIELECTRIC,
        "Click to place a dielectric. Its form has other shapes.",
        |document, new| {
            add::<Dielectrics>(document, Dielectric { solid: solid("box", new), permittivity: 4.0 })
        },
    )],
    icon: |_, _| (DIELECTRIC, 0.0),
    main_value: &["Permittivity"],
    form: |ui, editor, index| {
        editor.draft.edit_object::<Dielectrics>(index, |body| {
            widgets::number_in(ui, "Permittivity", &mut body.permittivity, "ε₀", 5.0, 1.0..=1e6);
        });
        solid_form::<Dielectric>(ui, editor, index, &SOLIDS);
    },
};

pub const SPACE_CHARGES: Entry = Entry {
    index_of: ObjectId::index_in::<SpaceCharges>,
    tools: &[tool(
        "Space charge",
        SPACE_CHARGE,
        "Click to place charge that is spread through a volume.",
        |document, new| {
            let charge = Charges::default_magnitude(&document.scene);
            add::<SpaceCharges>(document, SpaceCharge { solid: solid("sphere", new), charge })
        },
    )],
    icon: |document, index| (SPACE_CHARGE, document.scene.bodies.space_charges[index].charge),
    main_value: &["Charge"],
    form: |ui, editor, index| {
        let fields = Fields::of(editor);
        editor.draft.edit_object::<SpaceCharges>(index, |body| {
            fields.charge(ui, "Charge", &mut body.charge);
        });
        solid_form::<SpaceCharge>(ui, editor, index, &SOLIDS);
    },
};

/// Each shape's name in [`Geometry::name`], and in the form.
const SOLIDS: [(&str, &str); 4] =
    [("sphere", "Sphere"), ("box", "Box"), ("cylinder", "Cylinder"), ("polygon", "Polygon")];
const SHEETS: [(&str, &str); 2] = [("plate", "Thin plate"), ("disc", "Thin disc")];

const fn tool(name: &'static str, icon: Icon, explanation: &'static str, place: PlaceFn) -> Tool {
    let group = Some("Conductors and dielectrics");
    Tool { name, explanation, icon, sign: 0.0, key: None, group, place }
}

fn icon_of(solid: &Solid) -> Icon {
    match solid.geometry {
        _ if solid.wall.is_some() => SHELL,
        Geometry::Sphere { .. } | Geometry::Cylinder { .. } => SPHERE,
        Geometry::Box { .. } => BOX,
        Geometry::Plate { .. } | Geometry::Disc { .. } => SHEET,
        Geometry::Plane => GROUND,
        _ => POLYGON,
    }
}

fn solid(shape: &str, new: Placement) -> Solid {
    Solid::new(default_geometry(shape, new.size), new.at)
}

fn metal(document: &mut Document, new: Placement, shape: &str) -> ObjectId {
    add::<Conductors>(document, default_conductor(&document.scene, solid(shape, new)))
}

/// The potential that a usual charge makes across the view, to set the speed of dragging by.
fn usual_volts(scene: &Scene, span: f64) -> f64 {
    let falloff = if scene.model == Model::TwoD { 1.0 } else { span };
    Charges::default_magnitude(scene) * scene.unit_field() * scene.units.length.metres() / falloff
}

fn conductor_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let (fields, scene) = (Fields::of(editor), editor.document().scene.clone());
    let speed = usual_volts(&scene, editor.view().camera.half_span);
    let is_plane = scene.bodies.plane() == Some(index);
    let response = editor.tracing.field().and_then(|field| field.response());
    let reading = response.and_then(|response| response.conductors().get(index).copied());
    editor.draft.edit_object::<Conductors>(index, |body| {
        let mut is_isolated = matches!(body.boundary, BoundaryCondition::Floating(_));
        let kinds = [
            (false, "Set potential", "It is wired to a battery, or at 0 V to the ground."),
            (true, "Isolated", "It keeps its charge, and its potential follows."),
        ];
        // Switching keeps the present state, as closing or opening a real switch would.
        if !is_plane && widgets::segmented(ui, &mut is_isolated, &kinds) {
            let (volts, charge) =
                reading.map_or((0.0, 0.0), |now| (now.potential.value, now.charge.value));
            body.boundary = if is_isolated {
                BoundaryCondition::Floating(notation::rounded(charge, 3))
            } else {
                BoundaryCondition::Fixed(notation::rounded(volts, 3))
            };
        }
        match &mut body.boundary {
            BoundaryCondition::Fixed(volts) => widgets::number(ui, "Potential", volts, "V", speed),
            BoundaryCondition::Floating(q) => fields.charge(ui, "Charge", q),
        };
        match (body.boundary, reading) {
            (BoundaryCondition::Fixed(_), Some(now)) => {
                widgets::readout(ui, "Its charge", &estimates::charge(&scene, now.charge))
            }
            (BoundaryCondition::Floating(_), Some(now)) => {
                widgets::readout(ui, "Its potential", &estimates::si(now.potential, "V"))
            }
            (_, None) => {}
        }
    });
    let shapes: Vec<_> = SOLIDS.into_iter().chain(SHEETS).filter(|_| !is_plane).collect();
    solid_form::<Conductor>(ui, editor, index, &shapes);
}

fn solid_form<T: Body>(ui: &mut Ui, editor: &mut Editor, index: usize, shapes: &[(&str, &str)]) {
    let (fields, size) = (Fields::of(editor), editor.view().camera.half_span / 4.0);
    editor.draft.edit_object::<BodiesOf<T>>(index, |body| {
        let mut solid = body.solid().clone();
        let mut name = solid.geometry.name();
        if !shapes.is_empty() && widgets::choice(ui, "Shape", &mut name, shapes) {
            let geometry = default_geometry(name, notation::round_step(size));
            solid = Solid { label: solid.label, ..Solid::new(geometry, solid.at) };
        }
        sizes(ui, &fields, &mut solid.geometry);
        wall(ui, &fields, &mut solid);
        if fields.model == Model::TwoD || matches!(solid.geometry, Geometry::Polygon { .. }) {
            widgets::number(ui, "Rotation", &mut solid.rotation.z, "°", 50.0);
        } else if !matches!(solid.geometry, Geometry::Sphere { .. }) {
            widgets::vector(ui, "Rotation", &mut solid.rotation, 3, "°", 50.0);
        }
        widgets::text_field(ui, "Label", &mut solid.label, "None");
        let had_problem = body.solid().problem(fields.model);
        match solid.problem(fields.model).filter(|&problem| Some(problem) != had_problem) {
            Some(problem) => widgets::refuse(ui, format!("That would give a body that {problem}.")),
            None => *body.solid_mut() = solid,
        }
    });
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
        Geometry::Polygon { corners, depth } => {
            size("Depth", depth, has_depth) | corner_count(ui, corners)
        }
        _ => false,
    };
}

fn corner_count(ui: &mut Ui, profile: &mut compute::scene::Profile) -> bool {
    let corners: &mut Vec<DVec2> = &mut profile.iter().collect();
    let (mut wanted, max) = (corners.len(), corners.len().clamp(24, MAX_CORNERS));
    let is_changed = widgets::slider(ui, "Corners", &mut wanted, 3..=max);
    resample_polygon(corners, if is_changed { wanted } else { corners.len() });
    *profile = corners.iter().copied().collect();
    is_changed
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
