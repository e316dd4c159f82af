//! Gaussian surfaces, test particles and rulers.

use std::mem::discriminant;

use compute::analysis::Enclosure;
use compute::lines::End;
use compute::scene::Model;
use document::instruments::{GaussianSurface, Ruler, TestParticle};
use document::notation::si;
use document::objects::{GaussianSurfaces, ObjectId, Particles, Rulers, add};
use egui::{Key, Ui};
use figure::layers::instruments::gauss;
use glam::DVec3;

use super::entry::{Entry, Tool};
use super::fields::Fields;
use crate::editor::placement::{PlaceFn, Placement, default_particle};
use crate::editor::{Editor, snap_step};
use crate::ui::icons::{self, Icon};
use crate::ui::widgets;

pub const SURFACES: Entry = Entry {
    index_of: ObjectId::index_in::<GaussianSurfaces>,
    tools: &[
        tool(
            ("Gaussian surface", icons::GAUSS, Key::G),
            "Click to place a closed surface that counts the lines and the flux through it.",
            |document, Placement { at, size }| {
                add::<GaussianSurfaces>(
                    document,
                    GaussianSurface(Enclosure::Sphere { at, radius: size }),
                )
            },
        ),
        Tool {
            key: None,
            ..tool(
                ("Gaussian pillbox", icons::PILLBOX, Key::G),
                "Click on a sheet or a surface to place a short cylinder across it. Stretch it for a wire.",
                |document, Placement { at, size }| {
                    let pillbox =
                        Enclosure::Cylinder { at, axis: DVec3::Y, radius: size, length: size };
                    add::<GaussianSurfaces>(document, GaussianSurface(pillbox))
                },
            )
        },
    ],
    icon: |document, index| match document.instruments.surfaces[index].0 {
        Enclosure::Cylinder { .. } => (icons::PILLBOX, 0.0),
        _ => (icons::GAUSS, 0.0),
    },
    main_value: &["Radius", "Width"],
    form: surface_form,
};

pub const PARTICLES: Entry = Entry {
    index_of: ObjectId::index_in::<Particles>,
    tools: &[tool(
        ("Test particle", icons::PARTICLE, Key::T),
        "Click to launch a charge with mass, and compare its path with the field line.",
        |document, Placement { at, size }| {
            add::<Particles>(document, default_particle(&document.scene, at, size))
        },
    )],
    icon: |_, _| (icons::PARTICLE, 0.0),
    main_value: &["Charge"],
    form: particle_form,
};

pub const RULERS: Entry = Entry {
    index_of: ObjectId::index_in::<Rulers>,
    tools: &[tool(
        ("Ruler", icons::RULER, Key::R),
        "Drag out a ruler to plot the potential and the field along it.",
        |document, Placement { at, size }| {
            add::<Rulers>(document, Ruler { from: at, to: at + DVec3::X * 2.0 * size })
        },
    )],
    icon: |_, _| (icons::RULER, 0.0),
    main_value: &["End x"],
    form: ruler_form,
};

const fn tool(
    (name, icon, key): (&'static str, Icon, Key),
    explanation: &'static str,
    place: PlaceFn,
) -> Tool {
    Tool { name, explanation, icon, sign: 0.0, key: Some(key), group: Some("Instruments"), place }
}

fn surface_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    let names = match fields.model {
        Model::TwoD => ["Circle", "Rectangle", "Pillbox"],
        _ => ["Sphere", "Box", "Cylinder"],
    };
    editor.draft.edit_object::<GaussianSurfaces>(index, |GaussianSurface(surface)| {
        let (at, half) = (surface.centre(), surface.half_size());
        let shapes = [
            Enclosure::Sphere { at, radius: half.x },
            Enclosure::Box { at, size: half * 2.0 },
            Enclosure::Cylinder { at, axis: DVec3::Y, radius: half.x, length: half.y * 2.0 },
        ];
        let mut kind =
            shapes.iter().position(|it| discriminant(it) == discriminant(surface)).unwrap_or(0);
        if widgets::segmented(ui, &mut kind, &[0, 1, 2].map(|k| (k, names[k], ""))) {
            *surface = shapes[kind];
        }
        match surface {
            Enclosure::Sphere { radius, .. } => _ = fields.size(ui, "Radius", radius),
            Enclosure::Cylinder { axis, radius, length, .. } => {
                fields.direction(ui, "Axis", axis);
                fields.size(ui, "Radius", radius);
                fields.size(ui, "Length", length);
            }
            Enclosure::Box { size, .. } => {
                for (axis, name) in
                    ["Width", "Height", "Depth"].into_iter().enumerate().take(fields.axes)
                {
                    fields.size(ui, name, &mut size[axis]);
                }
            }
        }
    });
    if let Some(reading) =
        editor.instruments.readings().and_then(|readings| readings.surfaces.get(index))
    {
        for (name, value) in gauss::rows(&editor.document().scene, reading) {
            widgets::readout(ui, name, &value);
        }
    }
}

fn particle_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let (fields, scale) = (Fields::of(editor), snap_step(&editor.view()) * 4.0);
    editor.draft.edit_object::<Particles>(index, |TestParticle { particle, arrow_scale }| {
        fields.vector(ui, "Launch velocity", &mut particle.velocity, "m/s", scale / *arrow_scale);
        fields.point_charge(ui, "Charge", &mut particle.q);
        let mass = particle.mass;
        widgets::number_in(ui, "Mass", &mut particle.mass, "kg", mass, 1e-40..=1e30);
    });
    let Some(readings) = editor.instruments.readings() else { return };
    let (natural, instruments) = (readings.duration, &editor.document().instruments);
    let (clock, particle) = (instruments.flight, instruments.particles[index].particle);
    if let Some((reading, field)) = readings.trajectories.get(index).zip(editor.tracing.field()) {
        let now = reading.trajectory.at(clock.progress * natural);
        let energy = particle.energy(field, &now).map(|energy| (energy.kinetic, energy.potential));
        let (kinetic, potential) = energy.unwrap_or((f64::NAN, f64::NAN));
        for (name, joules) in [
            ("Kinetic energy", kinetic),
            ("Potential energy", potential),
            ("Total energy", kinetic + potential),
        ] {
            widgets::readout(ui, name, &si(joules, "J"));
        }
        if reading.trajectory.stopped_by.is_some_and(|end| end != End::GaveUp) {
            widgets::readout(ui, "Collides after", &si(reading.trajectory.last().seconds, "s"));
        }
    }
    let mut duration = clock.duration.unwrap_or(natural);
    if widgets::number_in(ui, "Flight time", &mut duration, "s", natural, 1e-30..=1e30) {
        editor.draft.edit(|document| document.instruments.flight.duration = Some(duration));
    }
}

fn ruler_form(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let fields = Fields::of(editor);
    editor
        .draft
        .edit_object::<Rulers>(index, |ruler| _ = fields.position(ui, "End", &mut ruler.to));
    let document = editor.document();
    let length = document.instruments.rulers[index].length_text(&document.scene);
    widgets::readout(ui, "Length", &length);
}
