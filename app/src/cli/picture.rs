//! The flags that say how a figure or an animation looks.

use compute::scene::Model;
use document::page::{Page, Preset, Size};
use document::view::{
    Axis, Camera, ColourRamp, Cut, Layers, Levels, LineColour, Look, Map, Orbit, SurfaceColour,
    Theme,
};
use document::{Document, import};
use figure::canvas::View;
use figure::layers::coloured_by;

use super::exit::BadUsage;
use super::flags::{numbers, one_of, positive};

/// What is left out is as the scene says.
#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureArgs {
    /// Width and height in pixels, or with a unit, as in 120x90mm (px, mm, cm, in, pt); or `column`,
    /// `page` or `slide`, with text and lines to suit [default: 1600x1200; animate 800x600; latency 1920x1080]
    #[arg(long, value_parser = page_size)]
    size: Option<PageSize>,
    /// The size of labels, in points on paper
    #[arg(long, value_name = "PT", value_parser = points)]
    text_size: Option<f64>,
    /// The width of field lines, in points on paper
    #[arg(long, value_name = "PT", value_parser = points)]
    line_width: Option<f64>,
    /// Dots per inch [default: 96 for a size in pixels, else 300]
    #[arg(long, value_parser = positive)]
    dpi: Option<f64>,
    /// Make the background transparent
    #[arg(long)]
    pub transparent: bool,
    /// The colours and weights of everything
    #[arg(long)]
    theme: Option<Theme>,
    /// How lines are drawn
    #[arg(long)]
    look: Option<Look>,
    /// What the colour of lines shows
    #[arg(long, visible_alias = "color", value_name = "BY")]
    colour: Option<LineColour>,
    /// A coloured map under the lines
    #[arg(long)]
    map: Option<Map>,
    /// The colours of the map and of coloured lines
    #[arg(long)]
    ramp: Option<ColourRamp>,
    /// The ends of the map's colour scale, or with no map the lines', in V or V/m
    #[arg(long, visible_alias = "color-range", value_name = "LOW,HIGH", value_parser = ends, allow_hyphen_values = true)]
    colour_range: Option<[f64; 2]>,
    /// Give equal steps of colour to equal steps of the value
    #[arg(long)]
    linear: bool,
    /// Layers to add
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    show: Vec<Switch>,
    /// Layers to leave out
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    hide: Vec<Switch>,
    /// Look from these angles, in degrees, or from the front, back, left, right, top or bottom
    #[arg(long, value_name = "YAW,PITCH", value_parser = angles, allow_hyphen_values = true)]
    from: Option<Orbit>,
    /// Use a parallel projection in place of perspective
    #[arg(long)]
    parallel: bool,
    /// The potentials of equipotential surfaces and contours, in volts [default: round ones]
    #[arg(long, value_name = "V,V,…", value_parser = levels, allow_hyphen_values = true)]
    levels: Option<Levels>,
    /// What the colour of equipotential surfaces shows
    #[arg(long, visible_alias = "surface-color", value_name = "BY")]
    surface_colour: Option<SurfaceColour>,
    /// Take away the near half or quarter of a 3d scene, at the plane of the maps
    #[arg(long)]
    cut: Option<Cut>,
    /// The plane of maps, contours and a cut in a 3d scene
    #[arg(long, value_parser = one_of(&[("xy", Axis::Z), ("xz", Axis::Y), ("yz", Axis::X)]))]
    plane: Option<Axis>,
    /// How far that plane lies from the middle of the scene
    #[arg(long, value_name = "LENGTH", value_parser = import::parse_number, allow_hyphen_values = true)]
    offset: Option<f64>,
    /// Draw lines and surfaces this many times as far out in an orbit view
    #[arg(long, value_name = "FACTOR", value_parser = reach)]
    reach: Option<f32>,
    /// Magnify the view by this factor
    #[arg(long, value_name = "FACTOR", value_parser = positive)]
    zoom: Option<f64>,
}

#[derive(Clone, Copy)]
enum PageSize {
    Preset(Preset),
    Given(Size),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Switch {
    Lines,
    Arrowheads,
    Charges,
    SurfaceCharge,
    MolecularSurface,
    DipoleMoment,
    Images,
    Peaks,
    Labels,
    Values,
    Equipotentials,
    EquipotentialLabels,
    EquipotentialSurfaces,
    SolidSurfaces,
    Axes,
    ArrowGrid,
    ProbeParts,
    Nulls,
    Separatrices,
    Grid,
    ScaleBar,
    Notes,
    Legends,
    Cards,
}

impl Switch {
    fn of(self, layers: &mut Layers) -> &mut bool {
        match self {
            Self::Lines => &mut layers.lines,
            Self::Arrowheads => &mut layers.arrowheads,
            Self::Charges => &mut layers.charges,
            Self::SurfaceCharge => &mut layers.surface_charge,
            Self::MolecularSurface => &mut layers.molecular_surface,
            Self::DipoleMoment => &mut layers.dipole_moment,
            Self::Images => &mut layers.images,
            Self::Peaks => &mut layers.peaks,
            Self::Labels => &mut layers.labels,
            Self::Values => &mut layers.values,
            Self::Equipotentials => &mut layers.equipotentials,
            Self::EquipotentialLabels => &mut layers.equipotential_labels,
            Self::EquipotentialSurfaces => &mut layers.equipotential_surfaces,
            Self::SolidSurfaces => &mut layers.solid_surfaces,
            Self::Axes => &mut layers.axes,
            Self::ArrowGrid => &mut layers.arrow_grid,
            Self::ProbeParts => &mut layers.probe_parts,
            Self::Nulls => &mut layers.nulls,
            Self::Separatrices => &mut layers.separatrices,
            Self::Grid => &mut layers.grid,
            Self::ScaleBar => &mut layers.scale_bar,
            Self::Notes => &mut layers.notes,
            Self::Legends => &mut layers.legends,
            Self::Cards => &mut layers.cards,
        }
    }
}

impl PictureArgs {
    /// The document as it is to be exported, at `size` unless it or the flags give another. The
    /// flags change the document itself, so that the scene in the figure reopens looking the same.
    pub fn applied_to(&self, document: &Document, size: Size) -> anyhow::Result<Document> {
        let mut document = document.for_export();
        let page = match self.size {
            Some(PageSize::Preset(preset)) => preset.applied_to(document.export),
            Some(PageSize::Given(size)) => Page { size: Some(size), ..document.export },
            None => document.export,
        };
        document.export = Page {
            dpi: self.dpi.or(page.dpi),
            text_size: self.text_size.or(page.text_size),
            line_width: self.line_width.or(page.line_width),
            transparent: self.transparent || page.transparent,
            ..page
        };
        if let Some(message) = document.export.validation_error() {
            anyhow::bail!(BadUsage(message.into()));
        }
        self.apply_to_picture(&mut document, page.size.unwrap_or(size).shape());
        let pictures = || document.steps.iter().map(|step| &step.document).chain([&document]);
        if self.colour_range.is_some()
            && pictures().all(|it| coloured_by(&it.scene, &it.layers) == [false; 2])
        {
            anyhow::bail!(BadUsage(
                "--colour-range needs a --map, or a --colour of potential or strength".into()
            ));
        }
        if let Some(message) = pictures().find_map(|it| it.layers.colours.validation_error()) {
            anyhow::bail!(BadUsage(message.into()));
        }
        let in_space = |it: &Document| it.scene.model == Model::ThreeD;
        let wants_surfaces = self.show.iter().any(|it| matches!(it, Switch::EquipotentialSurfaces));
        if (wants_surfaces || self.cut.is_some_and(|it| it != Cut::None))
            && !pictures().any(in_space)
        {
            anyhow::bail!(BadUsage("equipotential surfaces and cuts need --model 3d".into()));
        }
        Ok(document)
    }

    fn apply_to_picture(&self, document: &mut Document, canvas: glam::Vec2) {
        let Document { style, layers, scene, camera, .. } = document;
        style.theme = self.theme.unwrap_or(style.theme);
        style.look = self.look.unwrap_or(style.look);
        layers.line_colour = self.colour.unwrap_or(layers.line_colour);
        layers.map = self.map.unwrap_or(layers.map);
        let of_potential = coloured_by(scene, layers)[0] && layers.map != Map::Strength;
        let is_coloured = coloured_by(scene, layers) != [false; 2];
        let colours = &mut layers.colours;
        (colours.ramp, colours.linear) =
            (self.ramp.unwrap_or(colours.ramp), colours.linear || self.linear);
        let range = colours.range_mut(of_potential);
        *range = self.colour_range.filter(|_| is_coloured).or(*range);
        layers.levels = self.levels.unwrap_or(layers.levels);
        layers.surface_colour = self.surface_colour.unwrap_or(layers.surface_colour);
        layers.cut = self.cut.unwrap_or(layers.cut);
        layers.plane.normal = self.plane.unwrap_or(layers.plane.normal);
        layers.plane.offset = self.offset.unwrap_or(layers.plane.offset);
        layers.reach = self.reach.unwrap_or(layers.reach);
        self.show.iter().for_each(|switch| *switch.of(layers) = true);
        self.hide.iter().for_each(|switch| *switch.of(layers) = false);
        if self.from.is_some() || self.zoom.is_some() || self.parallel {
            let camera = camera.get_or_insert_with(|| Camera::framing(scene, canvas));
            let parallel = self.parallel || camera.orbit.is_some_and(|orbit| orbit.parallel);
            camera.orbit = self.from.or(camera.orbit).map(|orbit| Orbit { parallel, ..orbit });
            *camera = View::new(*camera, canvas).zoomed(canvas / 2.0, self.zoom.unwrap_or(1.0));
        }
        document
            .steps
            .iter_mut()
            .for_each(|step| self.apply_to_picture(&mut step.document, canvas));
    }
}

fn angles(text: &str) -> anyhow::Result<Orbit> {
    if let Some((_, orbit)) = Orbit::STANDARD.into_iter().find(|(name, _)| *name == text) {
        return Ok(orbit);
    }
    let [yaw, pitch] = numbers(text).unwrap_or_default()[..] else {
        anyhow::bail!("give two angles, such as 30,20, or a side, such as top")
    };
    Ok(Orbit::new(yaw, pitch))
}

fn levels(text: &str) -> anyhow::Result<Levels> {
    numbers(text)?.try_into().map_err(anyhow::Error::msg)
}

fn reach(text: &str) -> anyhow::Result<f32> {
    let factor = positive(text)? as f32;
    anyhow::ensure!((0.05..=20.0).contains(&factor), "it must lie between 0.05 and 20");
    Ok(factor)
}

fn ends(text: &str) -> anyhow::Result<[f64; 2]> {
    numbers(text)?.try_into().map_err(|_| anyhow::anyhow!("give two values, such as -10,10"))
}

fn page_size(text: &str) -> Result<PageSize, String> {
    let preset = Preset::ALL.into_iter().find(|preset| preset.name() == text);
    let given = || {
        text.parse().map(PageSize::Given).map_err(|it| format!("{it}, or column, page or slide"))
    };
    preset.map_or_else(given, |preset| Ok(PageSize::Preset(preset)))
}

fn points(text: &str) -> anyhow::Result<f64> {
    positive(text.strip_suffix("pt").unwrap_or(text))
}
