//! Conductors, dielectrics and space charge.

use compute::scene::{
    BoundaryCondition, Conductor, Dielectric, Geometry, Model, Scene, Solid, SpaceCharge,
};
use document::objects::{Charges, Conductors, Cuts, Dielectrics, ObjectId, SpaceCharges, add};
use document::{Document, estimates, notation};
use egui::Ui;

use super::entry::{Entry, Tool};
use super::fields::Fields;
use super::solids::{self, HALF_SPACE, SHEETS, SOLIDS};
use crate::editor::placement::{PlaceFn, Placement, default_conductor, default_geometry};
use crate::editor::{Editor, Subject};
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
const REVOLVED: Icon = &[
    Mark::Arc([12., 9.], 6., [180., 360.]),
    Mark::Line(&[[6., 9.], [6., 20.5], [18., 20.5], [18., 9.]]),
    Mark::Line(&[[12., 8.], [12., 16.]]),
];
const TORUS: Icon = &[Mark::Oval([12., 12.], [10., 6.5]), Mark::Oval([12., 11.5], [4., 1.8])];
const CONE: Icon = &[Mark::Loop(&[[12., 3.], [20., 20.], [4., 20.]])];
const MESH: Icon = &[
    Mark::Loop(&[[12., 3.], [21., 12.], [12., 21.], [3., 12.]]),
    Mark::Line(&[[12., 3.], [9., 14.], [12., 21.]]),
    Mark::Line(&[[3., 12.], [9., 14.], [21., 12.]]),
];
const CUT: Icon = &[Mark::Ring([12., 12.], 9.5), Mark::Ring([14.5, 12.], 3.5)];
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
            POLYGON_TOOL,
            POLYGON,
            "Click each corner of a conducting polygon.",
            |document, new| metal(document, new, "polygon"),
        ),
        tool(
            REVOLVED_TOOL,
            REVOLVED,
            "Click on its axis, and then along one side of a round conductor.",
            |document, new| metal(document, new, "revolved"),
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
        "Click to place a dielectric. Its form has other shapes, and a half-space.",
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
        let half_space = editor.document().scene.bodies.half_space();
        let endless = half_space.is_none_or(|taken| taken == index).then_some(HALF_SPACE);
        let shapes = SOLIDS.into_iter().chain(endless).collect();
        solids::form(ui, editor, ObjectId::of::<Dielectrics>(index), shapes);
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
        solids::form(ui, editor, ObjectId::of::<SpaceCharges>(index), SOLIDS.into());
    },
};

pub const CUTS: Entry = Entry {
    index_of: ObjectId::index_in::<Cuts>,
    tools: &[],
    icon: |_, _| (CUT, 0.0),
    main_value: &["Radius", "Width"],
    form: |ui, editor, index| {
        let shapes = SOLIDS.into_iter().chain([HALF_SPACE]).collect();
        solids::form(ui, editor, ObjectId::of::<Cuts>(index), shapes);
    },
};

const POLYGON_TOOL: &str = "Metal polygon";
const REVOLVED_TOOL: &str = "Revolved metal";

/// What a tool draws by clicks. Enter or a drag from the toolbar still places a ready shape.
pub fn sketch_subject(tool: &Tool) -> Option<Subject> {
    match tool.name {
        POLYGON_TOOL => Some(Subject::Polygon),
        REVOLVED_TOOL => Some(Subject::Revolved),
        _ => None,
    }
}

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
        Geometry::Polygon { .. } => POLYGON,
        Geometry::Revolved { .. } => REVOLVED,
        Geometry::Torus { .. } => TORUS,
        Geometry::Cone { .. } => CONE,
        Geometry::Mesh { .. } => MESH,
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
    solids::form(ui, editor, ObjectId::of::<Conductors>(index), shapes);
}
