use std::io::{Cursor, Write};

use compute::scene::{ChargeUnit, LengthUnit, Units};
use glam::DVec3;
use zip::write::SimpleFileOptions;

use crate::formats::InputFormat::{self, Ods, Xlsx};
use crate::import::tests::{numbers, refusal};
use crate::import::{Opened, read, read_points};

fn zipped(parts: &[(String, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// From each sheet's name and the XML of its rows. A name that begins with a dot is hidden.
fn of_xml(format: InputFormat, sheets: &[(&str, String)]) -> Vec<u8> {
    let (mut parts, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    let mut part = |name: &str, text: String| parts.push((name.to_owned(), text));
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!("<Relationship Id='{id}' Type='{TYPES}/{kind}' Target='{target}'/>")
    };
    for (id, (name, rows)) in (1..).zip(sheets) {
        let state = if name.starts_with('.') { "hidden" } else { "visible" };
        if format == Ods {
            listed += &format!(
                "<table:table table:name='{name}' table:style-name='{state}'>{rows}</table:table>"
            );
            continue;
        }
        listed += &format!("<sheet name='{name}' sheetId='{id}' state='{state}' r:id='s{id}'/>");
        links += &link(&format!("s{id}"), "worksheet", &format!("worksheets/{id}.xml"));
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        part(&format!("xl/worksheets/{id}.xml"), sheet);
    }
    if format == Ods {
        let hidden = "<style:style style:name='hidden' style:family='table'>\
            <style:table-properties table:display='false'/></style:style>";
        part("mimetype", "application/vnd.oasis.opendocument.spreadsheet".into());
        part("META-INF/manifest.xml", "<manifest:manifest/>".into());
        part("content.xml", format!("<office:document>{hidden}{listed}</office:document>"));
    } else {
        let root = link("w", "officeDocument", "xl/workbook.xml");
        part("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
        part("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
        let workbook = format!("<workbook xmlns:r='{TYPES}'><sheets>{listed}</sheets></workbook>");
        part("xl/workbook.xml", workbook);
    }
    zipped(&parts)
}

/// Rows end in `/` and cells in `|`. A cell is a number, `=` and a formula's result, or else text.
fn workbook(format: InputFormat, sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match (format, text.strip_prefix('='), text.parse::<f64>()) {
        (Xlsx, Some(result), _) => format!("<c><f>A1</f><v>{result}</v></c>"),
        (Xlsx, _, Ok(_)) => format!("<c><v>{text}</v></c>"),
        (Xlsx, ..) if text.is_empty() => "<c/>".into(),
        (Xlsx, ..) => format!("<c t='inlineStr'><is><t>{text}</t></is></c>"),
        (_, Some(""), _) => "<table:table-cell table:formula='of:=1'/>".into(),
        (_, Some(result), _) => {
            format!("<table:table-cell table:formula='of:=1' office:value='{result}'/>")
        }
        (_, _, Ok(_)) => format!("<table:table-cell office:value='{text}'/>"),
        _ if text.is_empty() => "<table:table-cell/>".into(),
        _ => format!(
            "<table:table-cell office:value-type='string'><text:p>{text}</text:p></table:table-cell>"
        ),
    };
    let tag = if format == Xlsx { "row" } else { "table:table-row" };
    let row =
        |row: &str| format!("<{tag}>{}</{tag}>", row.split('|').map(cell).collect::<String>());
    let xml = sheets.iter().map(|&(name, rows)| (name, rows.split('/').map(row).collect()));
    of_xml(format, &xml.collect::<Vec<_>>())
}

fn opened(format: InputFormat, sheets: &[(&str, &str)]) -> Opened {
    read(&workbook(format, sheets), format).unwrap()
}

#[test]
fn a_sheet_reads_as_its_table_would() {
    let rows = "Lab 3//|Position (cm)||Charge\n(µC)/|x|y||name/|1.125|0,5|=2e-9|a \"b\"||a note/\
        |−1|1234.567|-1|7/||||||another note/|||-1|Total";
    for format in [Xlsx, Ods] {
        let document = opened(format, &[("Sheet1", rows)]).document;
        let units = Units { length: LengthUnit::Centimetre, charge: ChargeUnit::Microcoulomb };
        assert_eq!(
            numbers(&document.scene),
            [[1.125, 0.5, 0.0, 2e-9], [-1.0, 1234.567, 0.0, -1.0]]
        );
        assert_eq!(document.scene.units, units);
        assert_eq!(document.labels.iter().collect::<Vec<_>>(), [(0, "a \"b\""), (1, "7")]);
    }
}

#[test]
fn the_sheet_with_the_table_is_read_and_any_rival_named() {
    let (notes, blank) = (("Notes", "Read me/Measured in May"), ("Template", "x|y|q"));
    let [old, first, second] =
        [(".Old", "x|y|q/0|0|9"), ("A", "x|y|q/0|0|1"), ("B", "x|y|q/0|0|2")];
    for format in [Xlsx, Ods] {
        let alone = opened(format, &[notes, blank, old, first]);
        assert_eq!((alone.document.scene.charges[0].q, alone.warnings), (1.0, vec![]));
        let both = opened(format, &[("Bare", "0|0|3"), first, second]);
        assert_eq!(both.document.scene.charges[0].q, 1.0);
        assert!(both.warnings[0].starts_with("only sheet \"A\" is read, and not \"B\", \"Bare\""));

        let seeds = workbook(format, &[first, ("Seeds", "x (cm)|y (cm)/100|50")]);
        let points = read_points(&seeds, format, LengthUnit::Metre).unwrap().0;
        assert_eq!(points, [DVec3::new(1.0, 0.5, 0.0)]);
    }
}

#[test]
fn a_doubtful_sheet_names_its_row_and_cause() {
    for format in [Xlsx, Ods] {
        for (rows, cause) in [
            ("/x|y|q/0|0|1/=|=|=", "sheet \"S\": row 4: the formula for x has no stored result"),
            ("x|y|q/0||1", "row 2: there is no value for y"),
            ("x|y|q/1,234|0|1", "row 2: \"1,234\" could have a decimal mark"),
            ("x|y|mass/0|0|1", "has no column q"),
            ("", "the workbook is empty"),
        ] {
            let message = refusal(workbook(format, &[("S", rows)]), format);
            assert!(message.contains(cause), "{message}");
        }
        let whole = workbook(format, &[("S", "x|y|q/0|0|=0/1|0|1")]);
        assert!(read(&whole, format).unwrap().warnings[0].contains("has the result 0"));
        assert!(refusal(&whole[..whole.len() / 2], format).contains("cut short"));
    }
}

#[test]
fn a_small_workbook_that_stands_for_a_huge_one_is_refused() {
    let repeated = |rows: u32, columns: u32, text: &str| {
        let row = format!(
            "<table:table-row table:number-rows-repeated='{rows}'><table:table-cell \
             table:number-columns-repeated='{columns}' office:value-type='string'>\
             <text:p>{text}</text:p></table:table-cell></table:table-row>"
        );
        refusal(of_xml(Ods, &[("S", row)]), Ods)
    };
    assert!(repeated(1_000_000, 90, "a").contains("limit of 20000000 cells"));
    assert!(repeated(100_000, 1, &"a".repeat(1000)).contains("200 times its size"));
    assert!(repeated(100_000, 1, "<text:s text:c='30000'/>").contains("limit of 1.0 GiB"));

    // The size of the last part, as the zip's directory states it.
    let mut bomb = workbook(Xlsx, &[("S", "x|y|q/0|0|1")]);
    let entry = bomb.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    bomb[entry + 24..][..4].copy_from_slice(&(2u32 << 30).to_le_bytes());
    assert!(refusal(&bomb, Xlsx).contains("limit of 1.0 GiB"));
    bomb[entry + 24..][..4].copy_from_slice(&10u32.to_le_bytes());
    assert!(refusal(&bomb, Xlsx).contains("damaged"));
}
