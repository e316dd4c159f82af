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
