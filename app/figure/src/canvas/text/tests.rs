use document::view::Typeface;
use glam::Vec2;

use super::setting::layout;
use super::*;
use crate::canvas::Colour;

const FACES: [Typeface; 2] = [Typeface::Sans, Typeface::Serif];

fn fonts(text: &str, typeface: Typeface) -> Vec<&'static str> {
    layout(text, typeface).runs.iter().map(|run| run.font.name.as_str()).collect()
}

#[test]
fn the_built_in_fonts_have_the_signs_of_the_subject() {
    for face in FACES {
        let built_in = |it| bundled::in_order(face).any(|font| font.glyph(it).is_some());
        let signs = "−×µμÅεΦπλσ₀ᵣ⁻⁰¹²³⁴⁵⁶⁷⁸⁹→←↑↓…·°±∞≈∮∇∝⊥∥≪ℏ\u{20d7}";
        assert_eq!(signs.chars().filter(|&it| !built_in(it)).collect::<String>(), "");
        assert_eq!(fonts("𝐄E\u{20d7}", face), ["KaTeX_Main-Bold", "KaTeX_Main-Regular"]);
    }
    assert_eq!(fonts("εᵣ = 10⁻³ µm", Typeface::Serif), ["FluxlineSerif-Regular"]);
}

#[test]
fn pairs_are_kerned() {
    for face in FACES {
        let width = |text| layout(text, face).width;
        assert!(width("AV") < width("A") + width("V") - 0.04);
    }
}

#[test]
fn a_fraction_has_a_bar_between_its_parts_and_makes_its_line_taller() {
    let set = layout(r"a $$\frac{q}{r}$$", Typeface::Serif);
    let [above, below] = &set.runs[1].glyphs[..] else { panic!() };
    let [bar, _] = set.rules[0].0.path().bounds().unwrap();
    assert!(above.at.y < bar.y && bar.y < 0.0 && 0.0 < below.at.y);
    assert_eq!((set.characters.as_str(), set.runs[1].colour), ("a qr", None));
    assert!(set.ascent > 1.0 && set.descent > 0.6);
}

#[test]
fn bad_maths_keeps_its_source_and_marks_the_fault() {
    for (text, fault) in [
        (r"é $é + \vex E$ b", r"\vex"),
        (r"$x^1^2$", "^"),
        (r"$\frac{1$", r"\frac{1"),
        ("5 $ each", "$"),
        (r"$\rule{9999em}{1em}$", r"\rule{9999em}{1em}"),
    ] {
        let set = layout(text, Typeface::Sans);
        assert_eq!((&*set.characters, &text[set.errors[0].bytes.clone()]), (text, fault));
        let marked = set.runs.iter().filter(|run| run.colour.is_some());
        assert_eq!(marked.map(|run| run.glyphs.len()).sum::<usize>(), fault.len());
    }
    assert!(maths_errors(r"\$5 and $\oint \vec E \cdot d\mathbf{A}$").is_empty());
}

#[test]
fn right_to_left_words_are_reversed_and_formulas_are_not() {
    let set = layout("אב $xy$ גד", Typeface::Sans);
    let glyphs = set.runs.iter().flat_map(|run| &run.glyphs);
    let shown: String = glyphs.map(|glyph| &set.characters[glyph.bytes.clone()]).collect();
    assert_eq!(shown, "דג xy בא");
}

#[test]
fn wrapped_lines_fit_and_lose_nothing() {
    let model = Text::new("", Vec2::ZERO, 13.0, Colour::WHITE);
    let text = r"Field lines leave $q_1 + q_2 > 0$ and end on negative charges";
    let lines = wrap(text, &model, 120.0);
    assert!(lines.iter().all(|line| width(line, 13.0) <= 120.0 && maths_errors(line).is_empty()));
    assert!(lines.len() > 2 && lines.join(" ") == text);
    let unspaced = r"щ\$".repeat(30);
    let lines = wrap(&unspaced, &model, 100.0);
    assert!(lines.len() > 3 && lines.concat() == unspaced);
    assert!(lines.iter().all(|line| maths_errors(line).is_empty()));
    assert_eq!(wrap("a\n\n$b\nc$\n", &model, 99.0), ["a", "", "$b\nc$"]);
}

#[test]
fn any_jumble_of_maths_is_set_or_marked() {
    let parts: Vec<_> = r"$ $ $ $$ { } ^ _ \ \frac \sqrt \left( \right) \vec é 𝐄 x 1 & \\ \text{ %
        \begin{matrix} \end{matrix} \color{red} \kern-9em \cancel \def\a{\a} \a \verb| \char"
        .split_whitespace()
        .collect();
    let mut state = 1u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        parts[(state >> 16) as usize % parts.len()]
    };
    for _ in 0..1000 {
        let text = format!("${}$", (0..5).map(|_| next()).collect::<String>());
        let set = layout(&text, Typeface::Sans);
        assert!(set.width.is_finite() && set.shapes().all(|(_, at, ..)| at.is_finite()), "{text}");
    }
}
