//! The manual's pages and pictures. They are in the program, so that it needs no other files.

macro_rules! files {
    ($include:ident: $($name:literal),+ $(,)?) => {
        &[$(($name, $include!(concat!("../../../../docs/", $name)))),+]
    };
}

/// Each page's file name and Markdown, in the order in which they are offered.
pub const PAGES: &[(&str, &str)] = files![include_str:
    "tutorial.md",
    "window.md",
    "teaching.md",
    "web.md",
    "figures.md",
    "gallery.md",
    "space.md",
    "annotations.md",
    "animation.md",
    "physics.md",
    "bodies.md",
    "molecules.md",
    "shapes.md",
    "commands.md",
    "python.md",
    "formats.md",
    "drawing.md",
    "memory.md",
    "diagnostics.md",
    "broker.md",
    "performance.md",
    "architecture.md",
    "glossary.md",
];

const PICTURES: &[(&str, &[u8])] = files![include_bytes:
    "images/diagnostics.png",
    "images/gallery-capacitor.png",
    "images/gallery-cavity.png",
    "images/gallery-dipole.png",
    "images/gallery-dipole-3d.png",
    "images/gallery-grounded-sphere.png",
    "images/gallery-image-charge.png",
    "images/gallery-pillbox.png",
    "images/gallery-plate-capacitor.png",
    "images/gallery-quadrupole.png",
    "images/gallery-ring.png",
    "images/gallery-salt-crystal.png",
    "images/gallery-swept-slab.png",
    "images/protein.png",
    "images/tutorial-dipole.png",
    "images/tutorial-empty.png",
    "images/tutorial-export.png",
    "images/tutorial-gauss.png",
    "images/tutorial-layers.png",
    "images/tutorial-slide.png",
    "images/tutorial-values.png",
    "images/window.png",
];

/// The index of the page with this file name.
pub fn page(name: &str) -> Option<usize> {
    PAGES.iter().position(|&(file, _)| file == name)
}

pub fn title(page: usize) -> &'static str {
    PAGES[page].1.lines().next().unwrap_or_default().trim_start_matches("# ")
}

/// The PNG file with this name.
pub fn picture(name: &str) -> Option<&'static [u8]> {
    PICTURES.iter().find(|&&(file, _)| file == name).map(|&(_, bytes)| bytes)
}
