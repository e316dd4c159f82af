//! The flags that give a molecule its surroundings, a potential from a file, and a site.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use compute::scene::{Medium, PotentialGrid, PotentialUnit, Solvent};
use document::Document;
use document::import::{self, Opened};

use super::choices::one_of;
use super::exit::BadUsage;

const MOLECULES: &str = "Molecules";
const UNITS: &[(&str, PotentialUnit)] = &[
    ("kT/e", PotentialUnit::Thermal),
    ("hartree/e", PotentialUnit::Hartree),
    ("V", PotentialUnit::Volt),
];

#[derive(clap::Args)]
pub struct MoleculeArgs {
    /// What surrounds a molecule. --salt and the four flags after it imply water
    #[arg(long, help_heading = MOLECULES)]
    #[arg(value_parser = one_of(&[("water", Medium::Water), ("vacuum", Medium::Vacuum)]))]
    medium: Option<Medium>,
    /// The concentration of a 1:1 salt, in mol/L [default: 0.15]
    #[arg(long, help_heading = MOLECULES, value_name = "MOLAR", value_parser = import::parse_number)]
    salt: Option<f64>,
    /// In kelvins [default: 298.15]
    #[arg(long, help_heading = MOLECULES, value_name = "K", value_parser = import::parse_number)]
    temperature: Option<f64>,
    /// Relative [default: 78.54]
    #[arg(long, help_heading = MOLECULES, value_name = "EPS", value_parser = import::parse_number)]
    solvent_permittivity: Option<f64>,
    /// Relative [default: 2]
    #[arg(long, help_heading = MOLECULES, value_name = "EPS", value_parser = import::parse_number)]
    solute_permittivity: Option<f64>,
    /// Solve the nonlinear Poisson–Boltzmann equation, for highly charged molecules such as DNA
    #[arg(long, help_heading = MOLECULES)]
    nonlinear: bool,
    /// Take the field round the molecule from this .dx or .cube file
    #[arg(long, help_heading = MOLECULES, value_name = "FILE")]
    potential: Option<PathBuf>,
    /// What a grid's values are in [default: kT/e for .dx, hartree/e for .cube]
    #[arg(long, help_heading = MOLECULES, value_name = "U", value_parser = one_of(UNITS))]
    potential_unit: Option<PotentialUnit>,
    /// Frame these residues and draw only their lines, as in 27, LYS27, A:27 or "K27,H102"
    #[arg(long, help_heading = MOLECULES, value_name = "NAMES", allow_negative_numbers = true)]
    residue: Option<String>,
}

impl MoleculeArgs {
    pub fn apply(&self, Opened { document, warnings, .. }: &mut Opened) -> Result<()> {
        if let Some(path) = &self.potential {
            warnings.extend(import::add_potential(document, path)?);
        }
        let of_water = [self.salt, self.solvent_permittivity, self.solute_permittivity];
        let needs_water = self.nonlinear || of_water.iter().any(Option::is_some);
        let changes_solve = self.medium.is_some() || needs_water;
        let fixed = "the potential is given, so of the medium only --temperature can be set";
        ensure!(!(changes_solve && document.scene.potential.is_some()), BadUsage(fixed.into()));
        let idle = "a vacuum has no salt and no permittivities; leave those flags out";
        ensure!(!(needs_water && self.medium == Some(Medium::Vacuum)), BadUsage(idle.into()));
        document.steps.iter_mut().try_for_each(|step| self.apply_to(&mut step.document))?;
        self.apply_to(document)
    }

    fn apply_to(&self, document: &mut Document) -> Result<()> {
        if self.is_given() {
            self.apply_solvent(&mut document.scene.solvent);
            document.scene.validate()?;
        }
        if let Some(unit) = self.potential_unit {
            let grid =
                document.scene.potential.as_mut().context("--potential-unit is for a grid")?;
            *grid = Arc::new(PotentialGrid::new(
                grid.name(),
                grid.lattice(),
                unit,
                grid.values().into(),
            )?);
        }
        if let Some(query) = &self.residue {
            document.seeding.site = document.find_site(query)?;
            document.camera = document.camera_on(&document.seeding.site).or(document.camera);
        }
        Ok(())
    }

    fn numbers(&self) -> [Option<f64>; 4] {
        [self.salt, self.temperature, self.solvent_permittivity, self.solute_permittivity]
    }

    fn is_given(&self) -> bool {
        self.medium.is_some() || self.nonlinear || self.numbers().iter().any(Option::is_some)
    }

    fn apply_solvent(&self, solvent: &mut Solvent) {
        let Solvent { medium, salt, temperature, permittivity, solute_permittivity, nonlinear } =
            solvent;
        let values = [salt, temperature, permittivity, solute_permittivity];
        for (value, given) in values.into_iter().zip(self.numbers()) {
            *value = given.unwrap_or(*value);
        }
        *medium = self.medium.unwrap_or(Medium::Water);
        *nonlinear |= self.nonlinear;
    }
}
