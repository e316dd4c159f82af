//! A floating panel that compares Jacobi relaxation with multigrid, a step at a time.

use std::sync::Arc;

use compute::analysis::{Plane, ResidualRecord, SolverComparison, SolverProgress};
use compute::field::Field;
use document::notation;
use egui::{Color32, ColorImage, Context, Image, TextureHandle, TextureOptions, Ui, vec2};
use egui_plot::{GridMark, Legend, Line, Plot, PlotPoints};
use figure::canvas::{self, Colour};
use glam::DVec3;

use crate::editor::{Editor, Severity};
use crate::ui::paint::colour32;
use crate::ui::theme::Palette;
use crate::ui::widgets;

/// Nodes along each side of the square that is relaxed.
const SIDE: usize = 97;
const PICTURE: f32 = 230.0;
/// Multigrid would finish at once, so it takes a cycle only once in so many frames.
const FRAMES_PER_CYCLE: u32 = 20;
/// Bands of colour between zero and the largest potential.
const BANDS: f32 = 10.0;

pub struct Relaxation {
    field: Arc<Field>,
    plane: Plane,
    solvers: SolverComparison,
    is_playing: bool,
    sweeps_per_frame: u32,
    frames: u32,
    textures: [Option<TextureHandle>; 2],
}

impl Relaxation {
    /// On the square of the plane z = 0 that the view shows.
    pub fn new(editor: &Editor, field: &Arc<Field>) -> Self {
        let camera = editor.view().camera;
        let (half, step) = (camera.half_span, 2.0 * camera.half_span / (SIDE - 1) as f64);
        let origin = camera.target.with_z(0.0) + DVec3::new(-half, half, 0.0);
        let (step_u, step_v) = (DVec3::X * step, DVec3::NEG_Y * step);
        let plane = Plane { origin, step_u, step_v, columns: SIDE, rows: SIDE };
        let solvers = SolverComparison::new(field, plane);
        Self {
            field: Arc::clone(field),
            plane,
            solvers,
            is_playing: true,
            sweeps_per_frame: 2,
            frames: 0,
            textures: [None, None],
        }
    }

    /// Returns whether it is still open.
    pub fn show(&mut self, ctx: &Context, editor: &Editor) -> bool {
        if editor.draft.hides_answer() {
            return true;
        }
        if self.is_playing {
            self.frames += 1;
            self.solvers.sweep(self.sweeps_per_frame);
            if self.frames.is_multiple_of(FRAMES_PER_CYCLE) {
                self.solvers.cycle();
            }
            self.is_playing = !(self.solvers.jacobi.is_done() && self.solvers.multigrid.is_done());
            ctx.request_repaint();
        }
        let (mut is_open, palette) = (true, canvas::Palette::of(editor.draft.theme()));
        let colours = [palette.negative, palette.background, palette.positive, palette.foreground];
        let panel = egui::Window::new("Watch it relax").open(&mut is_open).resizable(false);
        panel.collapsible(false).default_pos([90.0, 70.0]).show(ctx, |ui| {
            ui.set_width(2.0 * PICTURE + ui.spacing().item_spacing.x);
            self.pictures(ui, colours);
            self.plot(ui);
            self.controls(ui);
            let about = "Each sweep sets every free node to the mean of its four neighbours, plus its share of charge. \
                 The metal, the edge of the square and the charge inside it are taken from the solved scene.";
            widgets::note(ui, Severity::Info, about);
        });
        is_open
    }

    fn pictures(&mut self, ui: &mut Ui, colours: [Colour; 4]) {
        let solvers = &self.solvers;
        let panes =
            [(&solvers.jacobi, "Jacobi", "sweep"), (&solvers.multigrid, "Multigrid", "cycle")];
        ui.columns(2, |columns| {
            for ((ui, texture), (solver, name, step)) in
                columns.iter_mut().zip(&mut self.textures).zip(panes)
            {
                let image = picture(solvers, solver, colours);
                let texture = texture.get_or_insert_with(|| {
                    ui.ctx().load_texture(name, image.clone(), TextureOptions::NEAREST)
                });
                texture.set(image, TextureOptions::NEAREST);
                let image = Image::new(&*texture).fit_to_exact_size(vec2(PICTURE, PICTURE));
                ui.add(image.alt_text(name));
                let residual = notation::number(solver.residual(), 2);
                ui.label(format!("{name}, {step} {}: {residual}", solver.steps()));
            }
        });
    }

    fn plot(&self, ui: &mut Ui) {
        let line = |name: &str, solver: &SolverProgress, colour: Color32| {
            let points =
                solver.history.iter().map(|&ResidualRecord { steps, residual, .. }| {
                    [f64::from(steps + 1).log10(), residual.max(1e-8).log10()]
                });
            Line::new(name, points.collect::<PlotPoints>()).color(colour).width(2.0)
        };
        let power = |value: f64| {
            if value.fract() == 0.0 {
                notation::number(10f64.powf(value), 1)
            } else {
                String::new()
            }
        };
        let (accent, text) = (Palette::of(ui).accent, ui.visuals().text_color());
        Plot::new("residuals")
            .height(170.0)
            .legend(Legend::default())
            .grid_color(ui.visuals().weak_text_color().gamma_multiply(0.4))
            .default_x_bounds(0.0, 4.5)
            .default_y_bounds(-6.5, 0.5)
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .show_x(false)
            .show_y(false)
            .x_grid_spacer(|_| marks(0..=4, 1))
            .y_grid_spacer(|_| marks(-6..=0, 2))
            .x_axis_label("Sweeps or cycles")
            .y_axis_label("Residual")
            .x_axis_formatter(|mark, _| power(mark.value))
            .y_axis_formatter(|mark, _| power(mark.value))
            .show(ui, |plot| {
                plot.line(line("Jacobi", &self.solvers.jacobi, text));
                let dashes = egui_plot::LineStyle::dashed_loose();
                plot.line(line("Multigrid", &self.solvers.multigrid, accent).style(dashes));
            });
    }

    fn controls(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            self.is_playing ^= ui.button(if self.is_playing { "Pause" } else { "Play" }).clicked();
            if ui.button("One step").clicked() {
                self.is_playing = false;
                self.solvers.sweep(1);
                self.solvers.cycle();
            }
            if ui.button("Start again").clicked() {
                (self.solvers, self.frames) = (SolverComparison::new(&self.field, self.plane), 0);
            }
        });
        widgets::slider(ui, "Pace", &mut self.sweeps_per_frame, 1..=200);
    }
}

/// Marks at whole powers of ten. They claim a wide step, so that the plot labels every one.
fn marks(powers: std::ops::RangeInclusive<i32>, step: usize) -> Vec<GridMark> {
    powers.step_by(step).map(|power| GridMark { value: power.into(), step_size: 3.0 }).collect()
}

/// The potential in bands of colour, with the metal dark.
fn picture(
    solvers: &SolverComparison,
    solver: &SolverProgress,
    [negative, background, positive, foreground]: [Colour; 4],
) -> ColorImage {
    let pixel = |(potential, is_conductor): (&f32, &bool)| {
        let fraction = ((potential * BANDS).round() / BANDS).clamp(-1.0, 1.0);
        let colour =
            background.mix(if fraction < 0.0 { negative } else { positive }, fraction.abs());
        colour32(if *is_conductor { colour.mix(foreground, 0.6) } else { colour })
    };
    let pixels = solver.potential.iter().zip(&solvers.is_conductor).map(pixel);
    ColorImage::new([SIDE, SIDE], pixels.collect())
}
