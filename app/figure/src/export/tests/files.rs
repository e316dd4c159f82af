use std::fs;
use std::io::Cursor;

use compute::seed::Seeding;
use document::formats::{FileFormat, InputFormat};
use document::import::{self, embedded};
use document::view::{Look, Map};

use super::*;
use crate::canvas::Colour;
use crate::export::Progress;
use crate::export::dense::MIN_LINES_FOR_GPU;
use crate::export::exporter::MAX_EMBEDDED_CHARGES;
use crate::render::Gpu;

/// The file's bytes, and the warnings.
fn exported(document: &Document, extension: &str, options: &Options) -> (Vec<u8>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure").with_extension(extension);
    let warnings = save(document, &path, options);
    (fs::read(path).unwrap(), warnings)
}

fn svg(document: &Document, options: &Options) -> String {
    String::from_utf8(exported(document, "svg", options).0).unwrap()
}

/// With the camera and the spacing that an export would otherwise fix.
fn framed_dipole() -> Document {
    let mut document = preset("dipole");
    document.camera = Some(document.camera_for_page());
    document.seeding.resolve_spacing(&document.scene);
    document
}

#[test]
fn the_dipole_is_a_few_kilobytes() {
    // An SVG holds the outline of each letter of the caution.
    for (extension, notes, limit) in
        [("pdf", true, 10_000), ("svg", false, 10_000), ("svg", true, 15_000)]
    {
        let mut document = preset("dipole");
        document.layers.notes = notes;
        let (bytes, warnings) = exported(&document, extension, &sized(800, 600));
        assert!(bytes.len() < limit && warnings.is_empty(), "{extension}: {} bytes", bytes.len());
    }
}

#[test]
fn every_format_reopens_as_the_same_document() {
    let mut document = framed_dipole();
    document.title = "a <b> & \"c\" ]]> (d\\".into();
    document.labels.set(0, "</text><script>x</script>\u{1}\r\n/EmbeddedFile stream 電");
    document.layers.map = Map::Potential;
    for extension in FigureFormat::all_extensions() {
        let (bytes, _) = exported(&document, extension, &sized(160, 120));
        assert_eq!(
            import::read(&bytes, InputFormat::Figure).unwrap().document,
            document,
            "{extension}"
        );
    }
}

#[test]
fn a_scene_in_parts_reopens_whole_or_not_at_all() {
    let mut document = framed_dipole();
    // Parts of a million bytes end inside these characters, and inside what they are escaped as.
    document.labels.set(0, &"電<& ".repeat(400_000));
    assert_eq!(embedded::parts(&document.to_toml()).len(), 3);
    for extension in ["png", "svg"] {
        let (mut bytes, _) = exported(&document, extension, &sized(80, 60));
        assert!(embedded::scene(&bytes).unwrap() == Some(document.to_toml()), "{extension}");
        if let Some(keyword) = bytes.windows(9).position(|window| window == b"scene 2/3") {
            let start = keyword - "....iTXtFluxline ".len();
            let length = u32::from_be_bytes(*bytes[start..].first_chunk().unwrap());
            bytes.drain(start..start + length as usize + 12);
            let said = format!("{:#}", embedded::scene(&bytes).unwrap_err());
            assert!(said.ends_with("part 2 of its scene is missing"), "{said}");
        } else {
            assert_eq!(extension, "svg");
        }
    }
}

#[test]
fn labels_stay_text_in_layers_that_are_named() {
    let mut document = preset("dipole");
    document.labels.set(0, "<script>\u{ffff}&");
    let text = svg(&document, &Options::new("80x60mm".parse().unwrap()));
    assert!(text.contains(">&lt;script&gt;&amp;</text>") && !text.contains("<script"));
    assert!(text.contains(r#"width="80mm" height="60mm""#));
    let (pdf, _) = exported(&document, "pdf", &Options::new("200x100pt".parse().unwrap()));
    let pdf = String::from_utf8_lossy(&pdf);
    assert!(pdf.contains("/MediaBox [0 0 200 100]") && pdf.contains("/ToUnicode"));
    for layer in ["field-lines", "arrowheads", "charges", "labels"] {
        assert!(
            text.contains(&format!(r#"<g id="{layer}""#))
                && pdf.contains(&format!("/Name ({layer})"))
        );
    }
}

#[test]
fn a_figure_cut_short_is_refused_or_gives_its_whole_scene() {
    let document = framed_dipole();
    for extension in FigureFormat::all_extensions() {
        let (bytes, _) = exported(&document, extension, &sized(80, 60));
        for length in (0..bytes.len()).step_by(53) {
            let scene = embedded::scene(&bytes[..length]).ok().flatten();
            assert!(
                scene.is_none_or(|scene| scene == document.to_toml()),
                "{extension} at {length}"
            );
        }
    }
}

#[test]
fn embedded_images_missing_glyphs_and_an_omitted_scene_give_warnings() {
    let mut document = Document { seeding: Seeding::with_total(5000), ..preset("dipole") };
    document.layers.map = Map::Strength;
    // Unicode has no such character, so no font has either.
    document.labels.set(0, "\u{378}");
    let warnings = exported(&document, "pdf", &sized(80, 60)).1.join("\n");
    assert!(
        ["lines are a", "map is an image", "has “\u{378}”"]
            .iter()
            .all(|part| warnings.contains(part)),
        "{warnings}"
    );
    let occupied = on_axis(&vec![(0.0, 1.0); MAX_EMBEDDED_CHARGES + 1]);
    with_exporter(|exporter| {
        assert!(exporter.scene_to_embed(&occupied, &occupied.request()).is_none());
        assert!(exporter.warnings[0].contains("100000 charges"));
    });
}

#[test]
fn dense_lines_too_large_for_one_pass_are_drawn_in_bands_that_join() {
    let mut document = Document { seeding: Seeding::with_total(40), ..preset("single-charge") };
    document.style.look = Look::Solid;
    let (options, request) = (sized(4200, 4200), document.request());
    with_exporter(|exporter| {
        let mut figure = exporter.figure(&document, &request, &options, FigureFormat::Png).unwrap();
        exporter.prepare_rows(&mut figure, 0..4200).unwrap();
        let dense = figure.dense.unwrap();
        // All the lines that leave upwards cross a row, and as many cross its mirror image.
        let ink = |row| -> u32 {
            dense.pixels_from(row)[..4200 * 4]
                .iter()
                .skip(3)
                .step_by(4)
                .map(|&a| u32::from(a))
                .sum()
        };
        for row in [3583, 3584, 4199] {
            assert!(ink(row) > 0 && ink(row).abs_diff(ink(4199 - row)) < ink(row) / 20, "{row}");
        }
    });
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_cpu_finishes_a_figure_whose_graphics_device_is_lost() {
    let seeding = Seeding::with_total(MIN_LINES_FOR_GPU + 1000);
    let (document, options) = (Document { seeding, ..preset("dipole-3d") }, sized(80, 60));
    let (gpu, cancel) = (Gpu::headless().unwrap().preferring_shaders(), Cancel::new());
    let mut lose = |progress: Progress| {
        if let Progress::Tracing(compute::run::Event::Batch(_)) = progress {
            gpu.lose();
        }
    };
    let mut runner = Runner::new();
    let mut exporter = Exporter::new(&mut runner, &cancel, &mut lose);
    exporter.gpu = Some(Some(gpu.clone()));
    let rescued = exporter.pixels(&document, &document.request(), &options).unwrap();
    assert!(exporter.warnings[0].starts_with("the CPU drew"), "{:?}", exporter.warnings);
    assert!(rescued == exporter.pixels(&document, &document.request(), &options).unwrap());
    assert!(rescued.pixels.iter().filter(|&&colour| colour != Colour::WHITE).count() > 4000);
}

#[test]
fn a_png_written_in_bands_is_the_picture_drawn_whole() {
    let (document, mut options) = (preset("dipole"), sized(500, 1100));
    (options.transparent, options.dpi) = (true, Some(254.0));
    let (bytes, _) = exported(&document, "png", &options);
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
    assert_eq!(reader.info().pixel_dims.unwrap().xppu, 10_000);
    let mut decoded = vec![Colour::WHITE; 500 * 1100];
    reader.next_frame(bytemuck::cast_slice_mut(&mut decoded)).unwrap();
    assert!(decoded == pixels(&document, &options).pixels);
    let clear = decoded.iter().filter(|&&colour| colour == Colour::TRANSPARENT).count();
    assert!(
        clear > decoded.len() * 8 / 10 && decoded.contains(&Palette::of(document.style.theme).line)
    );
}

#[test]
#[ignore = "needs rsvg-convert and pdftoppm"]
fn other_programs_draw_our_vectors_as_we_draw_pixels() {
    let mut layered = preset("unequal-charges");
    (layered.layers.map, layered.layers.equipotentials, layered.layers.separatrices) =
        (Map::Potential, true, true);
    let (folder, options) = (tempfile::tempdir().unwrap(), sized(800, 600));
    let commands = [
        ("f.svg", "rsvg-convert", "f.svg -o seen.png"),
        ("f.pdf", "pdftoppm", "-png -r 96 -singlefile f.pdf seen"),
    ];
    for document in [layered, preset("dipole-3d")] {
        // A vector file has flat strokes and arrowheads in place of lit tubes and cones.
        let mut flat = with_exporter(|it| {
            it.figure(&document, &document.request(), &options, FigureFormat::Png)
        })
        .unwrap();
        with_exporter(|it| it.flatten(&mut flat)).unwrap();
        let pixels = bytemuck::pod_collect_to_vec(&flat.whole());
        let ours = Bitmap { width: 800, height: 600, pixels };
        for (name, program, arguments) in commands {
            save(&document, &folder.path().join(name), &options);
            let mut viewer = std::process::Command::new(program);
            let output = viewer.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            let rendered = tiny_skia::Pixmap::load_png(folder.path().join("seen.png")).unwrap();
            let rendered = Bitmap {
                width: rendered.width(),
                height: rendered.height(),
                pixels: bytemuck::pod_collect_to_vec(rendered.data()),
            };
            assert!(
                clear_differences(&ours, &rendered) < 4000,
                "{program}: {}",
                clear_differences(&ours, &rendered)
            );
        }
    }
}

#[test]
fn a_figure_that_is_cancelled_after_its_lines_leaves_the_old_file() {
    let (folder, document) = (tempfile::tempdir().unwrap(), preset("orbit"));
    for extension in ["svg", "pdf", "png"] {
        let (path, cancel) = (folder.path().join("old").with_extension(extension), Cancel::new());
        fs::write(&path, "old").unwrap();
        let mut stop = |progress: Progress| {
            if let Progress::Tracing(compute::run::Event::Finished(_)) = progress {
                cancel.cancel();
            }
        };
        let mut runner = Runner::new();
        let mut exporter = Exporter::new(&mut runner, &cancel, &mut stop);
        assert!(exporter.save(&path, &document, &document.request(), &sized(80, 60)).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
    }
}
