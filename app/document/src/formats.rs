//! The one table of file formats, from which extension lists and dialog filters are derived.
//!
//! Every `match` on these enums is exhaustive, so a new row does not compile until it has a reader
//! or a writer.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct FormatInfo {
    /// In lower case and without the dot. The first is the usual one, and a folder has none.
    pub extensions: &'static [&'static str],
    /// A short name, for a button or a dialog's filter.
    pub name: &'static str,
    /// A sentence on what the format is for.
    pub purpose: &'static str,
}

/// The formats of one kind of file.
pub trait FileFormat: Copy + 'static {
    /// In the order in which they are offered.
    const ALL: &[Self];

    /// This format's row of the table.
    fn info(self) -> FormatInfo;

    /// The usual extension, which is empty for a folder.
    fn extension(self) -> &'static str {
        self.info().extensions.first().unwrap_or(&"")
    }

    /// Every extension of every format of this kind.
    fn all_extensions() -> Vec<&'static str> {
        Self::ALL.iter().flat_map(|format| format.info().extensions).copied().collect()
    }

    /// The format that has this lower-case extension.
    fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.info().extensions.contains(&extension))
    }

    /// The usual extensions as prose, such as ".png, .svg or .pdf".
    fn listed() -> String {
        let all = Self::ALL.iter().map(|format| format.extension());
        let mut all: Vec<_> = all.filter(|extension| !extension.is_empty()).collect();
        let last = all.pop().unwrap_or_default();
        if all.is_empty() { format!(".{last}") } else { format!(".{} or .{last}", all.join(", .")) }
    }
}

macro_rules! formats {
    ($(#[$doc:meta] $kind:ident { $($format:ident $extensions:tt $name:tt $purpose:tt,)+ })+) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $kind { $(#[doc = $purpose] $format,)+ }

        impl FileFormat for $kind {
            const ALL: &[Self] = &[$(Self::$format),+];

            fn info(self) -> FormatInfo {
                match self {$(Self::$format => {
                    FormatInfo { extensions: &$extensions, name: $name, purpose: $purpose }
                })+}
            }
        }
    )+};
}

formats! {
    /// What a document can be read from.
    InputFormat {
        Scene ["toml"] "Scene" "A scene with its camera, style, layers and lecture steps.",
        Table ["csv", "tsv", "txt", "dat"] "Table" "Columns x, y, z and q, from a spreadsheet.",
        Xlsx ["xlsx", "xlsm"] "Excel workbook" "A table on one of its sheets.",
        Ods ["ods"] "OpenDocument workbook" "A table on one of its sheets.",
        Npy ["npy"] "NumPy array" "An n×4 array of x, y, z and q.",
        Pqr ["pqr"] "PQR" "A molecule with partial charges, as from pdb2pqr.",
        Mol2 ["mol2"] "Tripos mol2" "A molecule with partial charges.",
        Xyz ["xyz", "extxyz"] "XYZ" "Atoms with a column of charges.",
        Pc ["pc"] "ORCA point charges" "A count, and then q, x, y and z on each line.",
        Dx ["dx"] "OpenDX" "A potential on a grid, as from APBS.",
        Cube ["cube", "cub"] "Gaussian cube" "A potential on a grid, with its atoms.",
        Stl ["stl"] "STL" "A closed mesh from a CAD program, as one conductor.",
        Gzip ["gz"] "Gzip" "Another format, compressed, as in .pqr.gz. With no other extension, a table.",
        Figure ["png", "svg", "pdf"] "Figure" "The scene inside a figure that Fluxline exported.",
        WebPage ["html", "htm"] "Web page" "The scene inside a web page that Fluxline exported.",
    }
    /// What a still picture can be written as.
    FigureFormat {
        Png ["png"] "PNG" "Pixels, for slides and the web. It opens again in Fluxline.",
        Svg ["svg"] "SVG" "Curves and real text, grouped by layer. It opens again in Fluxline.",
        Pdf ["pdf"] "PDF" "Curves and real text, for print and LaTeX. It opens again in Fluxline.",
    }
    /// What a picture in space can be written as, for other programs to turn and light.
    MeshFormat {
        Glb ["glb"] "GLB" "Coloured meshes, for Blender, PowerPoint and web viewers.",
    }
    /// What a scene can be written as, to run in a browser.
    PageFormat {
        Html ["html", "htm"] "Web page" "One file that holds this editor and the scene, and runs in a browser with no network. It opens again in Fluxline.",
    }
    /// What a plot can be written as.
    PlotFormat {
        Csv ["csv"] "CSV" "Its numbers, for spreadsheets.",
        Png ["png"] "PNG" "Pixels, for slides and the web.",
        Svg ["svg"] "SVG" "Curves and real text.",
        Pdf ["pdf"] "PDF" "Curves and real text, for print and LaTeX.",
    }
    /// What an animation can be written as.
    AnimationFormat {
        Gif ["gif"] "GIF" "Plays everywhere, in 256 colours.",
        Apng ["png", "apng"] "Animated PNG" "Plays in browsers, in full colour.",
        Mp4 ["mp4"] "MP4" "A video for slides and the web. It needs ffmpeg on the path.",
        Frames [] "Frames" "Numbered PNG files in a folder, for a video editor.",
    }
    /// What the field at a list of points can be written as.
    SampleFormat {
        Npz ["npz"] "NPZ" "The points, the field and the potential, as NumPy arrays.",
        Csv ["csv"] "CSV" "A row for each point, for spreadsheets.",
    }
    /// What the potential on a grid can be written as.
    GridFormat {
        Dx ["dx"] "OpenDX" "In kT/e, as APBS writes it, for PyMOL, ChimeraX and VMD.",
        Cube ["cube", "cub"] "Gaussian cube" "In atomic units, with the atoms.",
        Vti ["vti"] "VTI" "In volts, for ParaView and VTK.",
    }
    /// What traced lines can be written as.
    LineFormat {
        Csv ["csv"] "CSV" "A table of points along each line, for spreadsheets.",
        Vtp ["vtp"] "VTP" "Polylines for ParaView and VTK.",
        Npz ["npz"] "NPZ" "The exact cubic knots, as NumPy arrays.",
        PyMol ["py"] "PyMOL" "A script that draws the lines. In PyMOL, type: run lines.py",
        ChimeraX ["bild"] "ChimeraX" "Shapes in BILD format. In ChimeraX, type: open lines.bild",
        Vmd ["tcl"] "VMD" "A script that draws the lines. In VMD, type: source lines.tcl",
    }
}

impl InputFormat {
    /// The format that `path`'s extension names. A name without one, such as a pipe's, is a table.
    pub fn of(path: &Path) -> Result<Self> {
        match extension_of(path).as_str() {
            "" => Ok(Self::Table),
            known if let Some(format) = Self::from_extension(known) => Ok(format),
            other @ ("xls" | "xlsb" | "numbers" | "fods") => {
                bail!("a .{other} workbook cannot be read; save it as .xlsx, or paste its cells")
            }
            pdb @ ("pdb" | "cif" | "mmcif" | "ent") => {
                bail!("a .{pdb} file holds no partial charges; {}", pdb2pqr_advice(path))
            }
            "zip" | "tar" | "tgz" | "bz2" | "xz" | "zst" => {
                bail!(
                    "the file is an archive, or compressed by other means than gzip; unpack it first"
                )
            }
            ext => {
                bail!("a .{ext} file cannot be read; use .{}", Self::all_extensions().join(", ."))
            }
        }
    }

    /// The format and name that the file at `path` has once any gzip is undone.
    pub fn of_contents(path: &Path) -> Result<(Self, PathBuf)> {
        let name =
            if Self::of(path)? == Self::Gzip { path.with_extension("") } else { path.into() };
        Ok((Self::of(&name)?, name))
    }
}

impl FigureFormat {
    /// The format that `path`'s extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::from_extension(&extension_of(path));
        format.with_context(|| format!("a figure's name must end in {}", Self::listed()))
    }
}

impl MeshFormat {
    /// The format that `path`'s extension names, if it is one of these.
    pub fn of(path: &Path) -> Option<Self> {
        Self::from_extension(&extension_of(path))
    }
}

impl PageFormat {
    /// The format that `path`'s extension names, if it is one of these.
    pub fn of(path: &Path) -> Option<Self> {
        Self::from_extension(&extension_of(path))
    }
}

impl PlotFormat {
    /// The format that `path`'s extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::from_extension(&extension_of(path));
        format.with_context(|| format!("a plot's name must end in {}", Self::listed()))
    }
}

impl AnimationFormat {
    pub fn has_transparency(self) -> bool {
        match self {
            Self::Gif | Self::Mp4 => false,
            Self::Apng | Self::Frames => true,
        }
    }

    /// The format that `path`'s extension names, or frames if `path` is a folder.
    pub fn of(path: &Path) -> Result<Self> {
        const FOLDER: &str = "a folder (a name with no extension, or ending in /)";
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(path::is_separator);
        match extension_of(path) {
            extension if is_folder || extension.is_empty() => Ok(Self::Frames),
            extension => Self::from_extension(&extension)
                .with_context(|| format!("an animation is a {}, or {FOLDER}", Self::listed())),
        }
    }
}

impl SampleFormat {
    /// The format that `path`'s extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::from_extension(&extension_of(path));
        format.with_context(|| format!("the field at points is written as {}", Self::listed()))
    }
}

impl GridFormat {
    /// The format that `path`'s extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::from_extension(&extension_of(path));
        format.with_context(|| format!("a grid is written as {}", Self::listed()))
    }
}

impl LineFormat {
    /// The format that `path`'s extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::from_extension(&extension_of(path));
        format.with_context(|| format!("lines are written as {}", Self::listed()))
    }
}

/// The command names the user's own file only if no shell could misread that.
pub(crate) fn pdb2pqr_advice(path: &Path) -> String {
    let is_plain = |name: &&str| {
        !name.starts_with('-')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c))
    };
    let own = path.to_str().filter(is_plain).map(PathBuf::from);
    let input = own.unwrap_or_else(|| Path::new("protein").with_extension(extension_of(path)));
    let output = input.with_extension("pqr");
    format!(
        "make a PQR file with `pdb2pqr --ff=AMBER --keep-chain {} {}`",
        input.display(),
        output.display()
    )
}

/// In lower case, and empty if there is none.
fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_figure_format_can_be_opened_again() {
        assert_eq!(InputFormat::Figure.info().extensions, FigureFormat::all_extensions());
    }
}
