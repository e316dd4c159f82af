//! A reading against the number that a scene sweeps.

use anyhow::{Context, Result, ensure};
use compute::analysis;
use compute::bem::Estimate;
use compute::field::Accuracy;
use compute::run::RunError;
use compute::scene::{Model, Scene, SourceId};
use glam::DVec3;

use super::table::{Column, Graph, Plot};
use crate::document::Document;
use crate::estimates::{ProbeReading, capacitance_between, why_no_capacitance};
use crate::glide::Solver;
use crate::instruments::GaussianSurface;
use crate::motion::{Reading, Sweep};
use crate::notation::{per_length, short};
use crate::parameter;

/// [`Reading::all_in`] offers only so many objects of a kind.
const MAX_OFFERED: usize = 12;

/// All that a sweep's plot depends on. The swept number's present value is no part of it.
#[derive(Clone, PartialEq)]
pub struct SweepInputs(Sweep, Scene, Vec<DVec3>, Vec<GaussianSurface>);

impl SweepInputs {
    /// None if nothing is swept.
    pub fn of(document: &Document) -> Option<Self> {
        let sweep = Some(&document.sweep).filter(|sweep| sweep.is_set())?;
        let start = parameter::set(document, &sweep.vary, sweep.from);
        let Document { scene, probes, instruments, .. } =
            start.unwrap_or_else(|_| document.clone());
        Some(Self(sweep.clone(), scene, probes, instruments.surfaces))
    }
}

/// Takes the sweep's reading at each of its points. Where that fails the curve has a gap, and a
/// warning says why. `progress` is given the fraction that is done.
pub fn of_sweep(
    document: &Document,
    solver: &mut Solver,
    mut progress: impl FnMut(f64),
) -> Result<(Plot, Option<String>)> {
    document.check_sweep()?;
    let (sweep, scene) = (&document.sweep, &document.scene);
    let reading = sweep.reading.context("the sweep has no reading to plot")?;
    reading.check(document)?;
    let fractions = (0..sweep.points).map(|k| f64::from(k) / f64::from(sweep.points - 1));
    let (values, mut rows) = (Vec::from_iter(fractions.map(|t| sweep.value(t))), Vec::new());
    for &value in &values {
        progress(rows.len() as f64 / values.len() as f64);
        let changed = parameter::set(document, &sweep.vary, value);
        rows.push(changed.and_then(|document| reading.measure(&document, solver)));
        ensure!(!solver.cancel.is_cancelled(), RunError::Cancelled);
    }
    let (name, gaps) = (parameter::name(&sweep.vary), rows.iter().filter(|it| it.is_err()).count());
    let first_gap = values.iter().zip(&rows).find_map(|(at, row)| Some((at, row.as_ref().err()?)));
    let warning = first_gap.map(|(&at, error)| {
        let (points, at) = (values.len(), short(at, 6));
        format!(
            "{gaps} of the sweep's {points} points have no reading; where {name} is {at}, {error:#}"
        )
    });
    ensure!(gaps < values.len(), warning.unwrap_or_default());

    let (symbol, unit) = reading.quantity(scene);
    let column = |name: &str, k: usize| {
        Column::si(name, &unit, rows.iter().map(|row| row.as_ref().map_or(f64::NAN, |row| row[k])))
    };
    let mut columns = vec![Column::plain(&name, &parameter::unit(document, &sweep.vary), values)];
    let (mut curves, is_force) = (vec![1], matches!(reading, Reading::Force(_)));
    let errors = column(&format!("error of {symbol}"), if is_force { 3 } else { 1 });
    if is_force {
        columns.extend((0..).zip(["Fx", "Fy", "Fz"]).map(|(k, name)| column(name, k)));
        // A part that symmetry cancels would only lie on the axis.
        let peak = |values: &[f64]| values.iter().fold(0.0, |peak, it| it.abs().max(peak));
        let largest = (1..=3).map(|k| peak(&columns[k].values)).fold(0.0, f64::max);
        let least = peak(&errors.values).clamp(1e-3 * largest, largest);
        curves = (1..=3).filter(|&k| peak(&columns[k].values) >= least).collect();
    } else {
        columns.push(column(&symbol, 0));
    }
    columns.extend(errors.values.iter().any(|error| *error > 0.0).then_some(errors));
    let has_poles = !scene.charges.is_empty()
        && matches!(
            reading,
            Reading::Force(_) | Reading::Field(_) | Reading::Potential(_) | Reading::Energy
        );
    let name = if let [only] = curves[..] { columns[only].name.clone() } else { symbol };
    let graphs = vec![Graph { name, curves, has_poles }];
    let x_label = Some(sweep.label.clone()).filter(|label| !label.is_empty());
    Ok((Plot { title: reading.title(), x_label, columns, graphs, ..Plot::default() }, warning))
}

impl Reading {
    /// The readings that a scene has the objects for.
    pub fn all_in(document: &Document) -> Vec<Self> {
        let first = |count: usize| 0..count.min(MAX_OFFERED);
        let (scene, conductors) = (&document.scene, document.scene.bodies.conductors.len());
        let pairs = first(conductors).flat_map(|j| (0..=j).map(move |i| Self::Coefficient(i, j)));
        let bodies = scene.bodies.solids().map(|(id, _)| id);
        let all = [Self::Capacitance, Self::Energy]
            .into_iter()
            .chain(first(document.instruments.surfaces.len()).map(Self::Flux))
            .chain(first(document.probes.len()).flat_map(|k| [Self::Field(k), Self::Potential(k)]))
            .chain(scene.source_ids().take(MAX_OFFERED).chain(bodies).map(Self::Force))
            .chain(first(conductors).flat_map(|k| [Self::Charge(k), Self::Voltage(k)]))
            .chain(pairs.filter(|_| conductors > 2));
        all.filter(|reading| reading.check(document).is_ok()).collect()
    }

    pub fn title(self) -> String {
        match self {
            Self::Capacitance => "Capacitance".into(),
            Self::Coefficient(i, j) => format!("Capacitance matrix, entry {}, {}", i + 1, j + 1),
            Self::Charge(k) => format!("Charge on conductor {}", k + 1),
            Self::Voltage(k) => format!("Potential of conductor {}", k + 1),
            Self::Force(source) => format!("Force on {source}"),
            Self::Flux(k) => format!("Flux through surface {}", k + 1),
            Self::Field(k) => format!("Field at probe {}", k + 1),
            Self::Potential(k) => format!("Potential at probe {}", k + 1),
            Self::Energy => "Energy".into(),
        }
    }

    /// Its symbol and its SI unit.
    fn quantity(self, scene: &Scene) -> (String, String) {
        let (symbol, unit) = match self {
            Self::Capacitance | Self::Coefficient(..) => ("C", per_length(scene, "F")),
            Self::Charge(_) => ("Q", per_length(scene, "C")),
            Self::Voltage(_) | Self::Potential(_) => ("V", "V".into()),
            Self::Force(_) => ("F", per_length(scene, "N")),
            Self::Flux(_) => ("Φ", if scene.model == Model::TwoD { "V" } else { "V·m" }.into()),
            Self::Field(_) => ("E", "V/m".into()),
            Self::Energy => ("U", per_length(scene, "J")),
        };
        (symbol.into(), unit)
    }

    /// Checks that the scene has what it reads.
    pub fn check(self, document: &Document) -> Result<()> {
        ensure!(
            !(document.scene.is_on_grid()
                && matches!(self, Self::Energy | Self::Force(_) | Self::Flux(_))),
            "that reading is found only in a vacuum"
        );
        let (scene, conductors) = (&document.scene, document.scene.bodies.conductors.len());
        let (index, count, noun) = match self {
            Self::Capacitance => {
                why_no_capacitance(scene).map_or(Ok(()), |reason| Err(anyhow::anyhow!(reason)))?;
                let advice = "name an entry of their matrix, such as capacitance.1.2";
                ensure!(conductors <= 2, "the scene has {conductors} conductors; {advice}");
                (0, conductors, "conductor")
            }
            Self::Coefficient(i, j) => (i.max(j), conductors, "conductor"),
            Self::Charge(k) | Self::Voltage(k) => (k, conductors, "conductor"),
            Self::Flux(k) => (k, document.instruments.surfaces.len(), "Gaussian surface"),
            Self::Field(k) | Self::Potential(k) => (k, document.probes.len(), "probe"),
            Self::Force(source) => {
                let is_it = |(id, _): (SourceId, _)| id == source;
                let exists = scene.source(source).is_some() || scene.bodies.solids().any(is_it);
                ensure!(exists, "the sweep reads {source}, which the scene does not have");
                return Ok(());
            }
            Self::Energy => return Ok(()),
        };
        ensure!(
            index < count,
            "the sweep reads {noun} {}, which the scene does not have",
            index + 1
        );
        Ok(())
    }

    /// The parts of a force or else a value, and then its error, which is NaN where it is not known.
    fn measure(self, document: &Document, solver: &mut Solver) -> Result<Vec<f64>> {
        let matrix = |solver: &mut Solver| {
            solver.runner.capacitance(&document.scene, solver.resources, solver.cancel)
        };
        let probe = |solver: &mut Solver, k: usize| {
            let (field, at) = (solver.field(document)?, document.probes[k]);
            let sample =
                field.sampler(Accuracy::Exact).at(at).context("the probe is on a charge")?;
            anyhow::Ok(ProbeReading::new(&field, at, sample))
        };
        let conductor = |solver: &mut Solver, k: usize| {
            let field = solver.field(document)?;
            anyhow::Ok(field.response().context("nothing was solved")?.conductors()[k])
        };
        let Estimate { value, error } = match self {
            Self::Capacitance => {
                let matrix = matrix(solver)?;
                capacitance_between(&document.scene, &matrix).unwrap_or(matrix[0][0])
            }
            Self::Coefficient(i, j) => matrix(solver)?[i][j],
            Self::Charge(k) => {
                conductor(solver, k)?.charge.scaled(document.scene.units.charge.coulombs())
            }
            Self::Voltage(k) => conductor(solver, k)?.potential,
            Self::Field(k) => probe(solver, k)?.strength,
            Self::Potential(k) => probe(solver, k)?.potential,
            Self::Flux(k) => {
                let surface = &document.instruments.surfaces[k].0;
                let gauss = analysis::gauss(&*solver.field(document)?, surface);
                let value = if gauss.flux.abs() > gauss.resolution { gauss.flux } else { 0.0 };
                Estimate { value, error: gauss.resolution + (gauss.flux - value).abs() }
            }
            Self::Energy => analysis::energy_estimate(&*solver.field(document)?, solver.cancel)
                .context("the energy is not defined")?,
            Self::Force(source) => {
                let field = solver.field(document)?;
                let force = match document.scene.source(source) {
                    Some(_) => analysis::force_on(&field, source).map(|force| (force, f64::NAN)),
                    None => (analysis::forces(&field, solver.cancel).into_iter().flatten())
                        .find(|(body, _)| *body == source)
                        .map(|(_, load)| (load.force, load.force_error)),
                };
                let (force, error) = force.context("the force is not defined")?;
                return Ok(force.extend(error).to_array().into());
            }
        };
        Ok(vec![value, error])
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use compute::run::{Cancel, Resources, Runner};
    use compute::scene::EPSILON_0;

    use super::*;

    fn swept(scene: &str, sweep: &str) -> Result<(Plot, Option<String>)> {
        let text = format!("sweep = {{ points = 3, {sweep} }}\n{scene}");
        let (runner, resources, cancel) =
            (&mut Runner::new(), &Resources::default(), &Cancel::new());
        of_sweep(&Document::from_toml(&text)?, &mut Solver { runner, resources, cancel }, drop)
    }

    #[track_caller]
    fn assert_follows(scene: &str, sweep: &str, tolerance: f64, law: impl Fn(f64) -> f64) {
        let plot = swept(scene, sweep).unwrap().0;
        for (&x, y) in plot.x().iter().zip(&plot.columns[1].values) {
            assert!((y - law(x)).abs() <= tolerance * law(x).abs(), "{sweep}: {y} at {x}");
        }
    }

    const PAIR: &str = "charge = [{ q = 1, at = [0, 0] }, { q = 2, at = [1, 0] }]
        probes = [[-1, 0]]\ngauss = [{ shape = 'sphere', at = [0, 0], radius = 1.5 }]";

    #[test]
    fn readings_follow_their_laws() {
        let k = 1e-9 / (4.0 * PI * EPSILON_0);
        let moved =
            |reading| format!("vary = 'charge.2.at.x', from = 1, to = 3, reading = '{reading}'");
        assert_follows(PAIR, &moved("force.charge.2"), 1e-9, |x| 2e-9 * k / (x * x));
        assert_follows(PAIR, &moved("energy"), 1e-9, |x| 2e-9 * k / x);
        assert_follows(PAIR, &moved("field"), 1e-9, |x| k + 2.0 * k / (1.0 + x).powi(2));
        let enclosed = |x| if x < 1.5 { 3e-9 } else { 1e-9 };
        assert_follows(PAIR, &moved("flux.1"), 1e-5, |x| enclosed(x) / EPSILON_0);

        let coax = "model = '2d'
            conductor = [{ potential = 1 }, { shape = 'shell', radius = 4.2, thickness = 0.2 }]";
        let widened = "vary = 'conductor.1.radius', from = 1, to = 2, reading = 'capacitance'";
        assert_follows(coax, widened, 5e-3, |a| TAU * EPSILON_0 / (4.0 / a).ln());
        let charged = "vary = 'conductor.1.potential', from = 1, to = 3, reading = 'energy'";
        assert_follows(coax, charged, 5e-3, |v| PI * EPSILON_0 * v * v / 4f64.ln());

        let sphere = "charge = [{ q = 1, at = [3, 0] }]\nconductor = [{ potential = 0 }]";
        let away = "vary = 'charge.1.at.x', from = 2, to = 3, reading = 'force.conductor.1'";
        assert_follows(sphere, away, 5e-3, |d| 1e-9 * k * d / (d * d - 1.0).powi(2));
    }

    #[test]
    fn a_point_with_no_reading_is_a_gap_and_a_warning() {
        let (plot, warning) =
            swept(PAIR, "vary = 'charge.2.at.x', from = -2, to = 0, reading = 'field'").unwrap();
        assert!(plot.columns[1].values[1].is_nan() && warning.unwrap().contains("on a charge"));
        let error = swept(PAIR, "vary = 'charge.1.q', to = 1, reading = 'flux.2'").unwrap_err();
        assert!(error.to_string().contains("Gaussian surface 2"));
    }
}
