//! Edits saved into any handwritten scene must read back exactly.

#![no_main]

use fluxline_document::Document;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(mut document) = Document::from_toml(&format!("# kept\n\n{text}")) else { return };
    if let Some(&first) = document.scene.charges.first() {
        document.remove_charges([0]);
        document.add_charge(first, "moved");
    }
    document.seeding.per_unit_charge = Some(3.0);
    let saved = document.to_commented_toml();
    assert!(saved.starts_with("# kept"));
    assert_eq!(Document::from_toml(&saved).unwrap(), document);
});
