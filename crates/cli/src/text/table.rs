//! What only a comparison of lines shows: a spreadsheet's export that would be read, as a list, for
//! other values than it holds.

use super::{is_line_end, may_be_grouped};

const DELIMITERS: [char; 3] = [',', ';', '\t'];

/// Where in a valid list, without brackets, there is such a doubt, and what it is.
pub fn find_doubt(text: &str) -> Option<(usize, String)> {
    let mut present = DELIMITERS.into_iter().filter(|&delimiter| text.contains(delimiter));
    present.find_map(|delimiter| empty_cell(text, delimiter).or_else(|| grouped_column(text)))
}

fn has_value(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Each line that has a value, without its comment, and where it begins.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.split(is_line_end).map(|line| line.split_once('#').map_or(line, |(row, _)| row));
    let rows = lines.filter(|row| has_value(row));
    rows.map(|row| (row.as_ptr().addr() - text.as_ptr().addr(), row))
}

/// Every line could be one number with thousands separators. And the lines make no table, or zeros
/// lead in their later groups alone.
fn grouped_column(text: &str) -> Option<(usize, String)> {
    let (mut fewest, mut most, mut example) = (usize::MAX, 0, None);
    let (mut pads_first, mut pads_later) = (false, false);
    for (at, row) in rows(text) {
        let digits = row.trim().trim_start_matches('-');
        let mut groups = digits.split(',');
        let is_decimal = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let starts_well = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && is_decimal(first));
        if !starts_well || !groups.all(|group| group.len() == 3 && is_decimal(group)) {
            return None;
        }
        let commas = row.matches(',').count();
        (fewest, most) = (fewest.min(commas), most.max(commas));
        pads_first |= digits.starts_with('0') && digits.contains(',');
        pads_later |= digits.contains(",0");
        example = example.or((commas > 0).then_some((at, row.trim())));
    }
    example.filter(|_| fewest < most || pads_later && !pads_first).map(|(at, row)| (at, may_be_grouped(row)))
}

/// Every line has the same number of cells, but not of values. People, unlike spreadsheets, put
/// spaces between values.
fn empty_cell(text: &str, delimiter: char) -> Option<(usize, String)> {
    let (mut width, mut most, mut emptiest) = (None, 0, (usize::MAX, 0));
    for (at, row) in rows(text) {
        let (cells, values) =
            (row.split(delimiter).count(), row.split(delimiter).filter(|cell| has_value(cell)).count());
        let is_foreign =
            |character: char| character != delimiter && (character == ' ' || DELIMITERS.contains(&character));
        if *width.get_or_insert(cells) != cells || row.contains(is_foreign) {
            return None;
        }
        (most, emptiest) = (most.max(values), emptiest.min((values, at)));
    }
    let (fewest, at) = emptiest;
    let cause = "a value is missing, since other rows have more; if this is no table, put the list in [ ]";
    (fewest < most).then(|| (at, cause.into()))
}
