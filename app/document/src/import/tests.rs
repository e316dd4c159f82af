use std::io::Write;

use compute::scene::{ChargeUnit, Model, Scene, Units};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::formats::FileFormat;

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

pub(super) fn numbers(scene: &Scene) -> Vec<[f64; 4]> {
    scene.charges.iter().map(|charge| charge.at.extend(charge.q).to_array()).collect()
}

pub(super) fn refusal(contents: impl AsRef<[u8]>, format: InputFormat) -> String {
    format!("{:#}", read(contents.as_ref(), format).expect_err("this should be refused"))
}

fn opened(contents: impl AsRef<[u8]>, format: InputFormat) -> (Vec<[f64; 4]>, String) {
    let opened = read(contents.as_ref(), format).unwrap();
    (numbers(&opened.document.scene), opened.warnings.join("\n"))
}

const PQR: &str = "ATOM      1  O   HOH A   1       1.000  -2.000   3.000 -0.8340 1.6612\n";
const MOL2: &str = "# water\n@<TRIPOS>MOLECULE\n12\n 2 1\nSMALL\nUSER_CHARGES\n\n@<TRIPOS>ATOM\n\
    1 O 0.0 0.5 1.0 O.3 1 HOH -0.5\n2 H 1.0 0.0 0.0 H 1 HOH 0.5 BACKBONE\n@<TRIPOS>BOND\n1 1 2 1\n";
const XYZ: &str = "2\nwater\nO 0.0 0.5 1.0 -0.5\nH 1.0 0.0 0.0 0.5\n";
const PC: &str = "2\n-0.5 0.0 0.5 1.0\n 0.5 1.0 0.0 0.0\n";
const WATER: [[f64; 4]; 2] = [[0.0, 0.5, 1.0, -0.5], [1.0, 0.0, 0.0, 0.5]];

#[test]
fn pqr_dialects() {
    for (line, expected) in [
        (PQR, [1.0, -2.0, 3.0, -0.834]),
        ("ATOM 1 H5* DC5 1 1.5 2.5 3.5 0.44 0.6", [1.5, 2.5, 3.5, 0.44]),
        ("ATOM 1 I ION 1 0 0 0 1 3", [0.0, 0.0, 0.0, 1.0]),
        (
            "HETATM10662  H2  HOH   356  -5.411  59.613 -28.254  0.4170 0.0000",
            [-5.411, 59.613, -28.254, 0.417],
        ),
        (
            "ATOM      7  CA  GLY B  52A      1.000   2.000   3.000  0.1000 1.9080   C",
            [1.0, 2.0, 3.0, 0.1],
        ),
        (
            "ATOM      7  OXT GLY B  -2       1.000   2.000   3.000 -0.8000 1.6000  O1-",
            [1.0, 2.0, 3.0, -0.8],
        ),
        (
            "ATOM    9 HD21 ASN A1026    -196.364-107.0721010.926 -0.4150 0.6000",
            [-196.364, -107.072, 1010.926, -0.415],
        ),
        (
            "ATOM    9  C   ASN A1026    1196.3641107.0721010.92610.000012.5000",
            [1196.364, 1107.072, 1010.926, 10.0],
        ),
        ("ATOM 1 C X 1 1.0e-1 -2.0E-1 3.0 1.0e-3 1.0", [0.1, -0.2, 3.0, 0.001]),
    ] {
        assert_eq!(opened(line, InputFormat::Pqr), (vec![expected], String::new()), "{line}");
    }
}

#[test]
fn pqr_drops_no_atom_silently() {
    for line in [
        "ATOM 2 H5* DC5 1 1.5 2.5 3.5 0.44",
        "ATOM 2 N ALA A 1 1.5 2.5 3.5 0.44",
        "ATOM 2 N ALA 1 1.5 2.5 3.5 0.44 1.0 7.0",
        "ATOM 2 N ALA 1 ******** 2.5 3.5 0.44 1.0",
        "ATOM 2 N ALA 1 1.5 2.",
        "\x1b[31mATOM 2 N ALA 1 1.5 2.5 3.5 0.44 1.0\x1b[0m",
        "ATM 2 N ALA 1 1.5 2.5 3.5 0.44 1.0",
    ] {
        assert!(refusal(format!("{PQR}{line}"), InputFormat::Pqr).starts_with("line 2"), "{line}");
    }
    let cell = "CRYST1   40.960   18.650   22.520  90.00  90.77  90.00 P 1 21 1\n";
    let (atoms, said) =
        opened(format!("{cell}MODEL 1\n{PQR}ENDMDL\nMODEL 2\n{PQR}"), InputFormat::Pqr);
    assert!(atoms.len() == 1 && said.contains("2 models") && said.contains("periodic"), "{said}");
    assert!(
        opened(PQR.replace("-0.8340", "0.0"), InputFormat::Pqr).1.contains("all charges are zero")
    );
}

#[test]
fn mol2_takes_its_first_molecule_whole() {
    assert_eq!(opened(MOL2, InputFormat::Mol2), (WATER.into(), String::new()));
    let (atoms, said) = opened(MOL2.repeat(3), InputFormat::Mol2);
    assert!(atoms == WATER && said.contains("3 molecules"));
    assert!(refusal(MOL2.replace(" 2 1", " 3 1"), InputFormat::Mol2).contains("declares 3 atoms"));
    assert!(refusal(MOL2.replace(" -0.5", ""), InputFormat::Mol2).starts_with("line 9"));
}

#[test]
fn xyz_takes_its_first_frame_whole() {
    assert_eq!(opened(XYZ, InputFormat::Xyz), (WATER.into(), String::new()));
    let extended = "2\nLattice=\"5 0 0 0 5 0 0 0 5\" Properties=species:S:1:charge:R:1:pos:R:3:tag:I:1\n\
        O -0.5 0.0 0.5 1.0 7\nH 0.5 1.0 0.0 0.0 7\n";
    let (atoms, said) = opened(extended.repeat(2), InputFormat::Xyz);
    assert!(atoms == WATER && said.contains("periodic") && said.contains("several frames"));
    assert!(refusal(XYZ.replacen('2', "3", 1), InputFormat::Xyz).contains("2 of 3 atoms"));
    assert!(refusal(XYZ.replacen('2', "1", 1), InputFormat::Xyz).starts_with("line 4"));
    assert!(refusal("1\n\nO 0 0 0\n", InputFormat::Xyz).contains("4 columns"));
}

#[test]
fn a_molecule_is_in_its_own_units_and_in_space() {
    let scene = read(b"1\n\nNa 0 0 0 1\n", InputFormat::Xyz).unwrap().document.scene;
    let units = Units { length: LengthUnit::Angstrom, charge: ChargeUnit::Elementary };
    assert_eq!((scene.model, scene.units), (Model::ThreeD, units));
}

#[test]
fn pc_has_the_charge_first_and_as_many_as_it_declares() {
    assert_eq!(opened(PC, InputFormat::Pc), (WATER.into(), String::new()));
    assert_eq!(opened(PC.replace("2\n", "2\nwater\n# q x y z\n"), InputFormat::Pc).0, WATER);
    assert!(refusal(PC.replacen('2', "3", 1), InputFormat::Pc).contains("2 of 3 charges"));
    assert!(refusal(PC.replacen('2', "1", 1), InputFormat::Pc).starts_with("line 3"));
    assert!(refusal("1 0 0 0\n1 2 0 0\n", InputFormat::Pc).contains("number of charges"));
    assert!(refusal("1\n1 0 0 0 7\n", InputFormat::Pc).contains("four numbers"));
    let as_table = refusal(PC, InputFormat::Table);
    assert!(as_table.contains(".pc") && as_table.contains("header"), "{as_table}");
}

#[test]
fn records_and_lines_that_are_no_atoms_are_skipped() {
    let records =
        "CONECT    1    2    3    4    5\nMASTER   0   0   0   0   0   0   1   0   1   0\n";
    assert_eq!(opened(format!("{PQR}{records}"), InputFormat::Pqr), opened(PQR, InputFormat::Pqr));
    let qm9 = XYZ.replace(" 0.5\n", " 5.*^-1\n") + "1.5 2.5 3.5 4.5 5.5\nO\tO\nInChI=1S/H2O\n";
    let ase = "2\nProperties=species:S:1:site:S:1:pos:R:3:charges:R:1\n\
        O \"top left\" 0 0.5 1 -0.5\nH \"\" 1 0 0 0.5\n";
    for text in [&qm9, ase] {
        assert_eq!(opened(text, InputFormat::Xyz), (WATER.into(), String::new()));
    }
}

#[test]
fn bad_bytes_are_refused_where_text_is_kept_and_harmless_elsewhere() {
    let scene = refusal(b"title = 'a'\ndescription = '\xe9'\n", InputFormat::Scene);
    assert!(scene.starts_with("line 2 is not UTF-8"), "{scene}");
    let table = refusal(b"x,y,q,label\r\n0,0,1,\xc9\r\n", InputFormat::Table);
    assert!(table.starts_with("line 2 is not UTF-8") && table.contains(".xlsx"), "{table}");
    assert!(read_pasted("x,y,q,label\n0,0,1,\u{fffd}").is_err());
    for (format, text) in [
        (InputFormat::Pqr, format!("REMARK water\n{PQR}")),
        (InputFormat::Mol2, MOL2.into()),
        (InputFormat::Xyz, XYZ.into()),
        (InputFormat::Pc, format!("# water\n{PC}")),
    ] {
        let spoilt =
            |at: usize| [&text.as_bytes()[..at], b"\xc5\0", &text.as_bytes()[at..]].concat();
        assert_eq!(opened(spoilt(text.find("ter").unwrap()), format), opened(&text, format));
        assert!(refusal(spoilt(text.find("-0.").unwrap() + 2), format).starts_with("line"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_gives_no_title() {
    use std::os::unix::ffi::OsStrExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9.xyz"));
    std::fs::write(&path, XYZ).unwrap();
    assert_eq!(open(path).unwrap().document.title, "");
}

fn xyz_of(comment: &str, atoms: &str) -> String {
    let atom = |(x, atom): (usize, &str)| atom.replacen(' ', &format!(" {x}.5 0 0 "), 1) + "\n";
    let lines: String = atoms.split(", ").enumerate().map(atom).collect();
    format!("{}\n{comment}\n{lines}", lines.lines().count())
}

#[test]
fn a_fifth_column_that_is_no_charge_is_refused() {
    for (comment, atoms, cause) in [
        ("", "C 6, O 8.0", "atomic numbers"),
        ("", "O1 15.999, H1 1.008, H2 1.008", "masses"),
        ("", "H 1.008, H 1.008", "masses"),
        ("", "O 1, H 2, H 3", "serial numbers"),
        ("", "O 1.52, H 1.2, H 1.2", "radii"),
        ("element x y z spin", "Fe 2, Fe -2", "named \"spin\""),
    ] {
        let message = refusal(xyz_of(comment, atoms), InputFormat::Xyz);
        assert!(message.contains(cause), "{atoms}: {message}");
    }
    assert!(refusal("2\n\nO 8.0 0 0 0\nH 1.0 0 0 -1\n", InputFormat::Xyz).contains("GAMESS"));
    assert!(opened(xyz_of("", "O 1.0, H 1.0"), InputFormat::Xyz).1.contains("may be no charge"));
}

#[test]
fn whole_and_equal_charges_open() {
    for (comment, atoms) in [
        ("", "Na 1, Cl -1"),
        ("", "Na 1, Mg 2, Al 3"),
        ("", "H 1, H 1, He 2"),
        ("", "X 1, X 1"),
        ("element x y z charge", "Au 79, He 2"),
        ("Properties=species:S:1:pos:R:3:charge:R:1", "O 8, H 1"),
    ] {
        assert_eq!(opened(xyz_of(comment, atoms), InputFormat::Xyz).1, "", "{atoms}");
    }
    assert_eq!(opened(pdb_of(&[("NA", 1.0, 1.87), ("K", 1.0, 2.66)]), InputFormat::Pqr).1, "");
    assert_eq!(opened(pdb_of(&[("I", 1.0, 20.0)]), InputFormat::Pqr).1, "");
}

/// Each atom's name and its last two numbers, in the PDB's columns.
fn pdb_of(atoms: &[(&str, f64, f64)]) -> String {
    let record = |(x, (name, first, second)): (usize, &(&str, f64, f64))| {
        format!(
            "ATOM      1  {name:<3} UNK A   1    {x:4}.000   0.000   0.000{first:6.2}{second:6.2}\n"
        )
    };
    atoms.iter().enumerate().map(record).collect()
}

#[test]
fn a_pdb_file_does_not_pass_for_a_pqr_file() {
    for atoms in [
        [("N", 1.0, 12.5), ("CA", 0.5, 104.25)],
        [("C1", 1.0, 0.0), ("O1", 1.0, 0.0)],
        [("CA", 1.0, 31.0), ("CA", 1.0, 33.5)],
    ] {
        assert!(refusal(pdb_of(&atoms), InputFormat::Pqr).contains("occupancies"), "{atoms:?}");
    }
    let either = pdb_of(&[("N", 1.0, 1.5), ("C", 1.0, 1.7)]);
    assert!(opened(either, InputFormat::Pqr).1.contains("occupancies"));
    assert!(
        refusal(pdb_of(&[("O", 1.66, -0.83)]), InputFormat::Pqr).contains("radius is negative")
    );
}

#[test]
fn a_molecule_that_is_cut_short_is_noticed() {
    let atoms = PQR.replace("1.6612", "1.6000").repeat(4);
    for kept in atoms.len() - PQR.len() + 1..atoms.len() - 1 {
        assert!(read(&atoms.as_bytes()[..kept], InputFormat::Pqr).is_err(), "{}", &atoms[..kept]);
    }
    assert!(refusal(format!("MODEL 1\n{PQR}"), InputFormat::Pqr).contains("cut short"));
    let total = "REMARK   6 Total charge on this protein: -1.6680 e\n";
    assert!(opened(format!("{total}{PQR}"), InputFormat::Pqr).1.contains("may be cut short"));
    assert_eq!(opened(format!("{total}{PQR}{PQR}"), InputFormat::Pqr).1, "");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_gzipped_file_opens_as_its_contents_do_and_is_not_saved_over() {
    let folder = tempfile::tempdir().unwrap();
    for (format, bytes) in samples() {
        let plain = folder.path().join("a").with_extension(format.extension());
        let (zipped, (head, tail)) = (plain.with_added_extension("GZ"), bytes.split_at(5));
        let members = [gzip(head), gzip(tail)].concat();
        std::fs::write(&plain, &bytes).unwrap();
        std::fs::write(&zipped, &members).unwrap();
        let opened = open(&zipped).unwrap();
        assert_eq!(
            (opened.document, opened.is_scene_file),
            (open(&plain).unwrap().document, false)
        );
        assert!(!read(&members, format).unwrap().is_scene_file);
        assert!(refusal(&members[..members.len() - 3], format).contains("cut short"));
    }
    let seeds = read_points(&gzip(b"1 2\n"), InputFormat::Table, LengthUnit::Metre).unwrap();
    assert_eq!(seeds, (vec![DVec3::new(1.0, 2.0, 0.0)], vec![]));
}

#[test]
fn a_decompression_bomb_is_refused() {
    let bomb = gzip(&vec![b'\n'; 1 << 20]).repeat(4096);
    assert!(refusal(bomb, InputFormat::Table).contains("200 times its size"));
}

#[test]
fn given_units_fill_in_for_stated_ones_and_never_override_them() {
    use InputFormat::{Npy, Pc, Pqr, Scene, Table, Xyz};
    let units = Units { length: LengthUnit::Nanometre, charge: ChargeUnit::Elementary };
    let read = |bytes: &[u8], format| read_in_units(bytes, format, units.into(), None);
    for (bytes, format) in [
        (&b"x,y,q (e)\n1,2,3\n"[..], Table),
        (b"[units]\ncharge = 'e'\n[[step]]\nunits.length = 'nm'\n", Scene),
        (&water_npy(), Npy),
        (XYZ.as_bytes(), Xyz),
    ] {
        let document = read(bytes, format).unwrap().document;
        assert_eq!(document.scene.units, units, "{format:?}");
        assert!(document.steps.iter().all(|step| step.document.scene.units == units));
    }
    for (text, format) in [
        ("# units: m\n1 2 3\n", Table),
        ("units.length = 'm'", Scene),
        (&XYZ.replace("water", "coordinates in angstrom"), Xyz),
        (PQR, Pqr),
        (PC, Pc),
    ] {
        assert!(
            read(text.as_bytes(), format).unwrap_err().to_string().contains(", not nm"),
            "{text}"
        );
    }
}

fn npy(descr: &str, fortran: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes()]
        .concat()
        .into_iter()
        .chain(data)
        .collect()
}

fn water_npy() -> Vec<u8> {
    npy("<f8", "False", "(2, 4)", WATER.as_flattened().iter().flat_map(|x| x.to_le_bytes()))
}

#[test]
fn npy_of_either_order_and_byte_order() {
    assert_eq!(opened(water_npy(), InputFormat::Npy).0, WATER);
    let by_column = (0..8).flat_map(|k| (WATER[k % 2][k / 2] as f32).to_be_bytes());
    assert_eq!(opened(npy(">f4", "True", "(2, 4)", by_column), InputFormat::Npy).0, WATER);
    assert!(
        refusal(npy("<f8", "False", "(9999999999999, 4)", [0; 32]), InputFormat::Npy)
            .contains("cut short")
    );
    assert!(refusal(npy("<f8", "False", "(4,)", [0; 32]), InputFormat::Npy).contains("4 columns"));
    assert!(refusal(npy("|O", "False", "(1, 4)", [0; 32]), InputFormat::Npy).contains("astype"));
}

#[test]
fn every_listed_extension_has_a_format() {
    for extension in InputFormat::all_extensions() {
        assert!(InputFormat::of(&Path::new("a").with_extension(extension.to_uppercase())).is_ok());
    }
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(format!("{:#}", open(file.path()).unwrap_err()).contains("limit of 2.0 GiB"));
}

fn samples() -> Vec<(InputFormat, Vec<u8>)> {
    vec![
        (InputFormat::Scene, assets::PRESETS[0].toml.into()),
        (InputFormat::Table, "t;;\nx (µm);y;q;name\n−1,5;\"2\";1 000;é\n".into()),
        (InputFormat::Npy, water_npy()),
        (InputFormat::Pqr, PQR.into()),
        (InputFormat::Mol2, MOL2.into()),
        (InputFormat::Xyz, XYZ.into()),
        (InputFormat::Pc, PC.into()),
        (InputFormat::Dx, super::grid::tests::dx().into()),
        (InputFormat::Cube, super::grid::tests::cube().into()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_valid_scene(
        (format, mut bytes) in prop::sample::select(samples()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, "[-.,;\"e0-9\n #µ−(]{0,3}"), 1..4),
    ) {
        for (place, removed, inserted) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), inserted.bytes());
        }
        if let Ok(opened) = read(&bytes, format) {
            prop_assert!(opened.document.scene.validate().is_ok());
        }
    }
}

#[test]
fn atoms_keep_their_radii_and_names_through_edits_and_saving() {
    for count in [3, 1200] {
        let atom =
            |k| format!("HETATM{:5}  CA  LYS A{k:4}    {k}.000 0.000 0.000 -0.5 1.{k}\n", 9999 + k);
        let text: String = (0..count).map(atom).collect();
        let mut document = super::read(text.as_bytes(), InputFormat::Pqr).unwrap().document;
        document.add_charge(document.scene.charges[0], "plain");
        document.remove_charges([1]);
        assert_eq!((document.atom_name(1), document.scene.radius(1)), (Some("CA LYS A 2"), 1.2));
        assert_eq!((document.atom_name(count - 1), document.scene.radius(count - 1)), (None, 0.0));
        assert_eq!(crate::Document::from_toml(&document.to_toml()).unwrap(), document);
    }
    let mol2 = "@<TRIPOS>ATOM\n1 CA 0 0 0 ca 1 LIG 0.1\n2 X1 1 0 0 Cl 1 LIG -0.1\n3 L 2 0 0 LP 1 LIG 0.0\n";
    let document = super::read(mol2.as_bytes(), InputFormat::Mol2).unwrap().document;
    assert_eq!(*document.scene.radii, [1.7, 1.75, 0.0]);
}
