//! Brings a document that was read from an older format up to date.

use crate::document::Document;
use crate::markup::escape;

/// Version 1 had no maths, so each of its dollars is a plain one.
pub(super) fn from_version_1(document: &mut Document) {
    document.labels = document.labels.mapped(escape);
    let bodies = &mut document.scene.bodies;
    let labels = (bodies.conductors.iter_mut().map(|body| &mut body.solid.label))
        .chain(bodies.dielectrics.iter_mut().map(|body| &mut body.solid.label))
        .chain(bodies.space_charges.iter_mut().map(|body| &mut body.solid.label));
    let labels = labels.chain([&mut document.sweep.label]);
    labels.chain(document.annotations.texts_mut()).for_each(|label| *label = escape(label));
    for step in &mut document.steps {
        step.caption = escape(&step.caption);
        from_version_1(&mut step.document);
    }
}

#[cfg(test)]
mod tests {
    use crate::document::Document;
    use crate::objects::ObjectId;
    use crate::{clipboard, import};

    const SCENE: &str = r"# Prices
title = '$1 or $2'
charge = [{ q = 1, at = [0, 0], label = '$1 or \$2' }]
conductor = [{ radius = 1, at = [3, 0], potential = 0, label = '$c$' }]
dielectric = [{ radius = 1, at = [6, 0], permittivity = 2, label = '$d$' }]
space_charge = [{ radius = 1, at = [9, 0], charge = 2, label = '$s$' }]
step = [{ caption = '$5' }, { caption = '$6', permittivity = 2 }]
";

    #[test]
    fn dollars_of_version_1_stay_dollars_through_every_save() {
        for heading in ["", "version = 1\n"] {
            let old = Document::from_toml(&format!("{heading}{SCENE}")).unwrap();
            assert_eq!((&*old.title, &*old.steps[1].caption), ("$1 or $2", r"\$6"));
            for document in [&old, &old.steps[1].document] {
                assert_eq!(document.labels.get(0), Some(r"\$1 or \\$2"));
                let solids = document.scene.bodies.solids();
                let labels: Vec<_> = solids.map(|(_, solid)| solid.label.as_str()).collect();
                assert_eq!(labels, [r"\$c\$", r"\$s\$", r"\$d\$"]);
            }
            let saved = old.to_commented_toml();
            assert!(saved.contains("# Prices") && saved.contains("version = 1"), "{saved}");
            assert_eq!(Document::from_toml(&saved).unwrap(), old);
            assert_eq!(Document::from_toml(&old.to_toml()).unwrap(), old);
        }
        let new = Document::from_toml(&format!("version = 2\n{SCENE}")).unwrap();
        assert_eq!(new.labels.get(0), Some(r"$1 or \$2"));
    }

    #[test]
    fn maths_added_to_a_commented_file_of_version_1_is_saved_as_maths() {
        let text = "version = 1\n# Mine\n[[charge]]\nq = 1\nat = [0, 0]\n";
        let mut document = Document::from_toml(text).unwrap();
        document.labels.set(0, "$q_1$");
        let saved = document.to_commented_toml();
        assert!(saved.contains("version = 2\n") && saved.contains("# Mine\n[[charge]]\nq = 1\n"));
        assert_eq!(Document::from_toml(&saved).unwrap().labels.get(0), Some("$q_1$"));
    }

    #[test]
    fn the_longest_caption_of_dollars_can_be_saved_again() {
        let old =
            Document::from_toml(&format!("step = [{{ caption = '{}' }}]", "$".repeat(10_000)));
        assert!(Document::from_toml(&old.unwrap().to_toml()).is_ok());
    }

    #[test]
    fn a_table_has_no_maths_but_a_copied_charge_keeps_its_own() {
        let mut document = import::read_pasted("x,y,q,label\n0,0,1,$a$\n").unwrap().document;
        assert_eq!(document.labels.get(0), Some(r"\$a\$"));
        for (label, cell) in [(r"\$a\$", "'$a$\n"), (r"$a$ \$", "'$a$ \\$\n")] {
            document.labels.set(0, label);
            let objects: Vec<_> = ObjectId::all_from(&document, 0).collect();
            let text = clipboard::write(&document, &objects).unwrap();
            assert!(text.contains(cell), "{text}");
            assert_eq!(clipboard::read(&text).unwrap().document.labels.get(0), Some(label));
        }
    }
}
