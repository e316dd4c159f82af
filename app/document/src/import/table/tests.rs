use proptest::prelude::*;

use super::*;
use crate::import::tests::{numbers, refusal, seeded};
use crate::import::{InputFormat, read, read_pasted, read_points};

fn charges(text: &str) -> Result<Opened> {
    read(text.as_bytes(), InputFormat::Table)
}

const CLEAN: [[f64; 4]; 2] = [[-1.5, 0.25, 0.0, 2.0], [1.0, 0.0, 0.0, -1.0]];

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "x,y,z,q\n-1.5,0.25,0,2\n1,0,0,-1\n",
        "x,y,q\r\n-1.5,0.25,2\r\n1,0,-1",
        "x,y,q\r-1.5,0.25,2\r1,0,-1\r",
        "\u{feff}Q;Y;X\n2;0,25;−1,5\n−1;0;1\n",
        "sep=;\nLab 3: charges, second try;;\n;;\nx;y;q\n\n-1,5;0,25;2\n;;\n1;0;-1\n;;\n",
        "X position\tY position\tCharge\t\n-1,5\t0,25\t+2\t\n1\t0\t-1\t\n",
        "\"x\",\"y\",\"q\"\n\"-1,5\",\"0,25\",\"2\"\n\"1\",\"0\",\"-1\"\n",
        "# x y z q\n-1.5e0  2.5e-1 0 2\n# second\n  1 0 0 -1\n",
        "x,y,q\n-1.5, 0.25, 2\nx,y,q\n1, 0, -1\n",
        "x,y,q\n-1.5,0.25,2\n#7,7,7\n#off, for now\n1,0,-1\n",
        "Positions x, y and charge q\n# x y q as measured\nx,y,q\n# x y q again\n-1.5,0.25,2\n1,0,-1\n",
        ",x,y,q\n0,-1.5,0.25,2\n1,1,0,-1\n",
        "x (m) y (m) q (nC)\n-1.5 0.25 2\n1 0 -1\n",
        "-1.5\t0.25\t2\n1\t0\t-1\n",
        "# layout: x, y, charge\n-1.5 0.25 2\n1 0 -1\n",
        "# the columns are q y x\n2,0.25,-1.5\n-1,0,1\n",
        "% q, x, y\n2\t-1.5\t0.25\n-1\t1\t0\n",
        "#\tx\ty\tq\n1\t-1.5\t0.25\t2\n2\t1\t0\t-1\n",
        "# charges at x and y in m\n-1.5 0.25 2\n1 0 -1\n",
        "-1.5,0.25,2;\n1,0,-1;\n",
        "x y q;\n-1.5 0.25 2;\n1 0 -1 ;\n",
        "-1.5 0.25 2 # the first\n1 0 -1\n",
        "2\nq x y z\n2 -1.5 0.25 0\n-1 1 0 0\n",
        "Position,,Charge\nx,y,\n-1.5,0.25,2\n1,0,-1\n",
        "name,x,y,q\na,-1.5,0.25,2\nb,1,0,-1\nTotal,-0.5,0.25,1\n,,,\n",
        "```csv\nx,y,q\n-1.5,0.25,2\n1,0,-1\n```\n",
        "# x and y in m\nRun 3 2024\n-1.5 0.25 2\n1 0 -1\n",
        "My charges\n-1.5,0.25,0,2\n1,0,0,-1\n",
    ] {
        let scene =
            read_pasted(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}")).document.scene;
        assert_eq!(numbers(&scene), CLEAN, "{text:?}");
        assert_eq!((scene.model, scene.units), (Model::Slice, Units::default()));
    }
}

#[test]
fn excel_s_unicode_text_is_read() {
    let text = "\u{feff}x (cm)\ty (cm)\tq [µC]\r\n-1.5\t0.25\t2\r\n1\t0\t-1\r\n";
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(numbers(&read(&bytes, InputFormat::Table).unwrap().document.scene), CLEAN);
}

#[test]
fn units_come_from_the_header() {
    let units = Units { length: LengthUnit::Centimetre, charge: ChargeUnit::Microcoulomb };
    for header in [
        "x (cm),y (cm),q [µC]",
        "X (CM),Y (CM),Q (UC)",
        "x/cm,y/cm,q/μC",
        "x_cm,y_cm,charge_uC",
        "x in centimetres,y in centimeters,Charge q (microcoulombs)",
        "x,y,q\ncm,cm,µC",
        "# units: cm, uC\nx,y,q",
        "x,y,q\n# positions in cm\n# charges in µC",
        "# converted from lengths in mm\nx (cm),y (cm),q [µC]",
        "x,y,q,,Units: cm and uC",
        "# x, y in cm and q in uC",
    ] {
        let scene = charges(&format!("{header}\n1,2,3\n")).unwrap().document.scene;
        assert_eq!((scene.units, numbers(&scene)), (units, vec![[1.0, 2.0, 0.0, 3.0]]), "{header}");
    }
    let mixed = charges("x (mm),y (cm),q (nC/m)\n1,2,3\n").unwrap().document.scene;
    assert_eq!((mixed.model, numbers(&mixed)), (Model::TwoD, vec![[1.0, 20.0, 0.0, 3.0]]));
    let seeds =
        read_points(b"x (cm),y (cm)\n100,50\n", InputFormat::Table, LengthUnit::Metre).unwrap().0;
    assert_eq!(seeds, [DVec3::new(1.0, 0.5, 0.0)]);
}

#[test]
fn labels_are_kept_and_unused_columns_named() {
    let opened = charges("name,x,y,q,x_error\n#1,0,0,1,9\n,1,0,1,9\n\"a,\nb\",2,0,1,9\n").unwrap();
    assert_eq!(opened.document.labels.iter().collect::<Vec<_>>(), [(0, "#1"), (2, "a,\nb")]);
    assert_eq!(opened.warnings, ["these columns are not used: \"x_error\""]);
}

#[test]
fn a_doubtful_table_names_its_line_and_cause() {
    for (text, expected) in [
        ("x,y,q\n1,5,2,5,1\n", "line 2: the row has more cells"),
        ("x\ty\tq\n1\t2\t3\n1,234\t0\t1\n", "line 3: \"1,234\" could have a decimal mark"),
        ("x;y;q\n1.234;0,5;1\n", "line 2: \"1.234\" could have a decimal mark"),
        ("x,y,q\n\n\n1,,3\n", "line 4: there is no value for y"),
        ("x,y,q\n\"1\",2,3\n\n1,NaN,3\n", "line 4: column y: \"NaN\" is not a finite number"),
        ("x,y,q\n1,2,3\nOther,,3\n", "line 3: column x: \"Other\" is not a number"),
        ("1,2,,4\n1,2,3,4\n", "line 2: column 3 has a value here, and none in the first row"),
        ("#DIV/0!,2,3\n1,2,3\n", "line 1: column x: \"#DIV/0!\" is not a number"),
        ("n/a 2 3 4\n1 2 3 4\n", "line 1: column x"),
        ("A,1,2,3\n", "line 1: \"A\" is not a number, and no header"),
        ("0 0 2x\n1 0 -1\n", "line 1: column q"),
        ("# x y z mass in kg\n1 2 3 4\n", "has no column q"),
        ("east north radius\n1 2 3\n", "has no column x"),
        ("x,y,q\n1 2 3 4\n", "line 2: column x"),
        ("# units: inches\n1 2 3\n", "line 1: the unit \"inches\" is unknown"),
        ("3\nx y q\n1 2 3\n4 5 6\n", "it has 2 of the 3 rows that line 1 states"),
        ("x,y,q,label\n0,0,1,\"a\n1,0,2,b\n", "line 2: a quote opens here"),
        ("0.0 0.0 1.50\n1.0 0.0 1.25\n2.0 0.0 1.75\n3.0 0.0 1.2", "line 4: the file is cut short"),
        ("0 0 0\n0 1 1\n0 2 2\n0 3 3\n1 0 4\n1 1 5\n1 2 6\n1 3 7\n", "counts the rows"),
        ("x,y,q\n1,2,3\n#DIV/0!,2,3\n", "line 3: column x: \"#DIV/0!\" is not a number"),
        ("name,x,y,q\n#1,oops,2,3\n", "line 2: column x"),
        ("x,y,q\n1 cm,2,3\n", "a unit belongs in the header"),
        ("x,y,z,mass\n1,2,3,4\n", "line 1: the header \"x,y,z,mass\" has no column q"),
        ("x (cm),y (cm)\n1,2\n", "has no column q"),
        ("a,b,c,d\n1,2,3,4\n", "has no column x"),
        ("x,y,q,charge\n1,2,3,4\n", "both \"q\" and \"charge\""),
        ("x (ft),y (ft),q\n1,2,3\n", "the unit \"ft\" of x is unknown"),
        ("1,2,3,4,5\n", "5 columns need a header"),
        ("x,y,q\n1e308,0,1\n", "the largest coordinate is 1e308"),
        ("x,y,q\n0,1e-99,1\n1,0,1e-99\n2,0,1e99\n", "the largest charge is 1e99"),
        ("x,y,q\n", "holds no charges"),
    ] {
        let message = refusal(text, InputFormat::Table);
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

#[test]
fn a_long_table_keeps_its_order_and_line_numbers() {
    let rows: String = (0..120_000).map(|row| format!("{row},0.5,1,\"a\nb\"\n")).collect();
    let document = charges(&format!("x,y,q,label\n{rows}")).unwrap().document;
    let mut xs = document.scene.charges.iter().map(|charge| charge.at.x);
    assert!(xs.by_ref().eq((0..120_000).map(f64::from)));
    assert_eq!(document.labels.get(119_999), Some("a\nb"));
    let broken = format!("x,y,q\n{}oops\n", "10000.5,20000.5,1\n".repeat(120_000));
    assert!(refusal(&broken, InputFormat::Table).starts_with("line 120002"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_numbers_survive_any_dialect(
        rows in prop::collection::vec(prop::array::uniform4(-1e12..1e12f64), 1..20),
        (delimiter, mark) in prop::sample::select(&[(",", "."), (";", ","), ("\t", ","), ("  ", ".")][..]),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
    ) {
        let mut text = order.map(|column| ["x", "Y", "z", "Charge"][column]).join(delimiter);
        for row in &rows {
            let cells = order.map(|column| format!("{:e}", row[column]).replace('.', mark));
            text += &format!("\n{}", cells.join(delimiter));
        }
        prop_assert_eq!(numbers(&charges(&text).unwrap().document.scene), rows);
    }
}
