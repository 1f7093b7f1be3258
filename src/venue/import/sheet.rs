//! A spreadsheet with a row for each exhibit.

use anyhow::{Result, ensure};

use super::grid::Grid;
use super::headings::{self, Choice, Column, Meaning};
use super::{damage, html, lines};
use crate::sys::table;
use crate::venue::label::{Field, Label};

/// A cell that is shown as an example of its column is cut to this many letters.
const EXAMPLE_LETTERS: usize = 40;
/// What exports put in a field that has no value, as `table::heading` gives it.
const PLACEHOLDERS: [&str; 6] = ["", "na", "nan", "null", "none", "dimensionsunavailable"];
/// The roles of those who are simply the maker.
const MAKING_ROLES: [&str; 2] = ["artist", "maker"];

#[derive(Debug, PartialEq)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// How each column that is not empty was taken.
    pub columns: Vec<String>,
    pub notes: Vec<String>,
    pub faults: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Row {
    pub line: usize,
    pub folder: Option<String>,
    pub id: Option<String>,
    /// Each cell may name several.
    pub pictures: Vec<String>,
    pub label: Label,
}

pub fn parse(mut grid: Grid, choices: &[Choice]) -> Result<Sheet> {
    for choice in choices {
        ensure!(
            grid.headings.iter().any(|heading| choice.is_for(heading)),
            "it has no column {:?}; its headings are {}",
            choice.heading,
            grid.headings.join(", ")
        );
    }
    let meanings = headings::meanings(&grid.headings, choices, |at| {
        let sentences =
            cells_at(&grid, at).filter(|cell| lines::has_sentence(&html::plain_text(cell)));
        2 * sentences.count() >= cells_at(&grid, at).count()
    });
    let is_naming = |&at: &usize| meanings[at].is_some_and(|meaning| meaning.column.is_naming());
    ensure!(!grid.rows.is_empty(), "it has no rows below its headings");
    // What is said of the file as a whole comes last, where a long report does not push it out of sight.
    let of_the_file = std::mem::take(&mut grid.notes);
    damage::mend(&mut grid, &Vec::from_iter((0..meanings.len()).filter(is_naming)));
    ensure!(!grid.rows.is_empty(), "{}", grid.faults.join("; "));
    let columns = meanings.iter().enumerate().filter_map(|(at, meaning)| {
        let (heading, example) = (&grid.headings[at], cells_at(&grid, at).next()?);
        let example = String::from_iter(lines::joined(example, " ").chars().take(EXAMPLE_LETTERS));
        Some(match meaning {
            Some(meaning) => format!("{heading:?} is {meaning}: {example}"),
            None => format!("{heading:?} is not imported: {example}"),
        })
    });
    let columns = columns.collect();
    let rows = grid.rows.into_iter().map(|cells| row(&meanings, cells)).collect();
    Ok(Sheet { rows, columns, notes: [grid.notes, of_the_file].concat(), faults: grid.faults })
}

/// Those that are not empty.
fn cells_at(grid: &Grid, at: usize) -> impl Iterator<Item = &String> {
    grid.rows.iter().filter_map(move |row| row.cells.get(at)).filter(|cell| !cell.is_empty())
}

fn row(meanings: &[Option<Meaning>], table::Row { line, cells }: table::Row) -> Row {
    let mut row = Row { line, ..Row::default() };
    let filled = meanings.iter().zip(&cells).filter(|(_, cell)| !cell.is_empty());
    let filled: Vec<_> = filled.filter_map(|(meaning, cell)| Some(((*meaning)?, cell))).collect();
    let cell_of = |column| {
        filled
            .iter()
            .find(|(meaning, _)| meaning.column == column)
            .map_or("", |(_, cell)| cell.as_str())
    };
    for &(Meaning { column, language }, cell) in &filled {
        match column {
            Column::Folder => row.folder = Some(lines::joined(cell, " ")),
            Column::Id => row.id = Some(lines::joined(cell, " ")),
            Column::Picture => row.pictures.push(cell.clone()),
            Column::Text(field) => {
                let cell = with_plain_digits(&html::plain_text(cell));
                let text = match field {
                    Field::Low | Field::Medium | Field::High => lines::spoken(&cell),
                    Field::Title => lines::joined(&cell, " "),
                    Field::Maker => {
                        makers(&cell, cell_of(Column::Attribution), cell_of(Column::Role))
                    }
                    Field::Number => lines::joined(&cell, "; "),
                    _ if PLACEHOLDERS.contains(&table::heading(&cell).as_str()) => String::new(),
                    _ => lines::joined(&cell.replace('|', "\n"), "; "),
                };
                row.label.in_language(language)[field] = Some(text).filter(|text| !text.is_empty());
            }
            Column::Fact => {
                row.label.in_language(language).facts.extend(lines::facts(&html::plain_text(cell)))
            }
            Column::Attribution | Column::Role => {}
        }
    }
    row.label.drop_empty_translations();
    row
}

/// East Asian keyboards type digits of full width, which a visitor's "room 7" would not match.
fn with_plain_digits(cell: &str) -> String {
    let plain = |c: char| char::from_digit(u32::from(c).wrapping_sub('０'.into()), 10).unwrap_or(c);
    cell.chars().map(plain).collect()
}

/// Each of `names`, which bars part, with its attribution or else its role. Without those, a work
/// would be called that of someone who only sold it, or to whom it is only attributed.
fn makers(names: &str, attributions: &str, roles: &str) -> String {
    let [mut attributions, mut roles] =
        [attributions, roles].map(|cell| cell.split('|').map(str::trim));
    let maker = |name: &str| {
        let role = roles.next().unwrap_or_default().to_lowercase();
        match (attributions.next().unwrap_or_default(), name.trim()) {
            (_, "") => String::new(),
            ("", name) if role.is_empty() || MAKING_ROLES.contains(&role.as_str()) => {
                name.to_owned()
            }
            ("", name) => format!("{name} ({role})"),
            (attribution, name) => format!("{attribution} {name}"),
        }
    };
    lines::joined(&Vec::from_iter(names.split('|').map(maker)).join("\n"), "; ")
}

/// For tests, which have a text and no file.
#[cfg(test)]
pub fn parse_text(text: &str) -> Result<Sheet> {
    parse(Grid::of_text(text, &[])?, &[])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(text: &str) -> Vec<Row> {
        parse_text(text).unwrap().rows.into_iter().map(|row| Row { line: 0, ..row }).collect()
    }

    #[test]
    fn untidy_sheets_read_like_a_clean_one() {
        let clean =
            contents("picture,title,medium,fact,fact\na.jpg,Eve,\"Eve, in wood.\",Old.,Oak.\n");
        assert_eq!(clean[0].label.medium.as_deref(), Some("Eve, in wood."));
        assert_eq!(clean[0].label.facts, ["Old.", "Oak."]);
        for sheet in [
            "Exhibit\n\n File Name ;TITLE;Description;Fact 1;Fact 2;\n;;\na.jpg;Eve;Eve, in wood.;Old.;Oak.;",
            "title\timage\ttext\tfacts\nEve\ta.jpg\tEve, in wood.\t\"Old.\nOak.\"\nTitle\tImage\tText\tFacts",
            "sep=,\nphoto, title, label, facts\na.jpg, Eve, \"Eve, in wood.\", Old. | Oak.",
            "file,Dublin Core:Title,dcterms:description,facts\na.jpg,<i>Eve</i>,\"<p>Eve,<br>in wood.</p>\",<ul><li>Old.<li>Oak.</ul>",
        ] {
            assert_eq!(contents(sheet), clean, "{sheet}");
        }
    }

    #[test]
    fn a_catalogues_fields_are_stored() {
        let sheet = "Object Number,dc.title,Artist,Date,Medium,Dimensions,Gallery\n1921.40,Eve,Ada Byrne,c. 1650,Oak,\"61 cm\n70 cm with its base\",7";
        let label = &contents(sheet)[0].label;
        let fields = Field::CATALOGUE.map(|field| label[field].as_deref().unwrap());
        assert_eq!(
            fields,
            ["1921.40", "Ada Byrne", "c. 1650", "Oak", "61 cm; 70 cm with its base", "7"]
        );
        assert_eq!(label.medium, None);
    }

    #[test]
    fn medium_is_the_material_unless_the_sheet_shows_it_to_be_the_text() {
        for (others, cell, field) in [
            ("artist", "Oil on oak.", Field::Material),
            ("description", "Oil on oak.", Field::Material),
            ("picture", "Oil on oak", Field::Material),
            ("picture", "It shows Eve.", Field::Medium),
            ("artist,low", "Eve at dusk", Field::Medium),
            ("artist,material", "Eve at dusk", Field::Medium),
        ] {
            let mut expected = Label { title: Some("Eve".into()), ..Label::default() };
            expected[field] = Some(cell.into());
            assert_eq!(contents(&format!("title,medium,{others}\nEve,{cell}"))[0].label, expected);
        }
    }

    #[test]
    fn a_maker_keeps_an_attribution_or_a_role() {
        let sheet = "Title,Artist Role,Artist Prefix,Artist Display Name\nVase,Maker|Retailer|Artist,Attributed to| | ,Ada Byrne|Hart & Co.|Bo Ek";
        let maker = contents(sheet).remove(0).label.maker.unwrap();
        assert_eq!(maker, "Attributed to Ada Byrne; Hart & Co. (retailer); Bo Ek");
    }

    #[test]
    fn a_placeholder_is_no_value_and_wide_digits_are_digits() {
        let label = contents("title,date,size,room\nEve,n/a,—,１２").remove(0).label;
        assert_eq!((label.date, label.size, label.room), (None, None, Some("12".into())));
    }

    #[test]
    fn a_heading_may_name_a_language() {
        let sheet =
            "Title (EN),description_de,Text (French),German facts,Object ID\nEve,Eva.,Ève.,Alt.,7";
        let label = serde_json::json!(contents(sheet)[0].label);
        assert_eq!((&label["title"], &label["medium"]), (&"Eve".into(), &serde_json::Value::Null));
        let [german, french] = ["de", "fr"].map(|code| &label["translations"][code]);
        assert_eq!(
            [&german["medium"], &german["facts"][0], &french["medium"]],
            ["Eva.", "Alt.", "Ève."]
        );
        assert_eq!(label["translations"].as_object().unwrap().len(), 2);
    }

    #[test]
    fn a_row_that_was_broken_inside_a_cell_is_joined_and_named() {
        let sheet = "number;title;size;room\n1;Cup;H. 7 cm;\nLip: 5 cm;;;\n\"Base: 4 cm\"\"\";Hall;;\n2;Disc 12\";;";
        let Sheet { rows, notes, faults, .. } = parse_text(sheet).unwrap();
        let label = &rows[0].label;
        assert_eq!(label.size.as_deref(), Some("H. 7 cm; Lip: 5 cm; Base: 4 cm"));
        assert_eq!((label.room.as_deref(), rows.len(), faults.len()), (Some("Hall"), 2, 0));
        assert_eq!(
            notes,
            ["line 2 was broken inside its \"size\", and is joined again with line 3, line 4"]
        );
    }

    #[test]
    fn a_piece_of_a_row_makes_no_exhibit() {
        let whole = "1,Cup,7 cm,Hall,Given.\n".repeat(20);
        let sheet =
            parse_text(&format!("number,title,size,room,fact\n{whole}2,Jug,H. 9 cm\nLip: 5 cm"))
                .unwrap();
        assert_eq!(sheet.rows.len(), 21);
        assert!(sheet.notes[0].starts_with("line 22 may be cut short"), "{sheet:?}");
        assert!(sheet.faults[0].starts_with("line 23 is left out"), "{sheet:?}");
    }

    #[test]
    fn what_is_not_read_is_named() {
        let sheet = parse_text("title,Insured for,Shelf\nEve,9000,\nAdam,1,2,3").unwrap();
        assert_eq!(
            sheet.columns,
            ["\"title\" is the title: Eve", "\"Insured for\" is not imported: 9000"]
        );
        assert!(sheet.faults[0].starts_with("line 3 is left out: it has 4 cells"), "{sheet:?}");
        for (sheet, cause) in [
            ("title,text\n\nEve,Eve, in wood.", "line 3 is left out: it has 3 cells"),
            ("title,text\nEve,\"Eve\nin wood.\nAdam,Adam", "line 2: a quotation mark"),
            ("a.jpg,Eve", "no row of headings"),
            ("title,text", "no rows"),
        ] {
            let error = format!("{:#}", parse_text(sheet).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
