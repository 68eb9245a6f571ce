//! Results on standard output, as JSON or as text in which Hangul lines up.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use console::style;
use seongbun_runtime::Result;
use serde::Serialize;

/// How much of a long list a person is shown.
const ITEMS_SHOWN: usize = 20;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a result: itself as JSON, or the page that `describe` makes of it.
    pub fn show<T: Serialize>(
        self,
        result: &T,
        describe: impl FnOnce(&mut Page, &T),
    ) -> Result<()> {
        if self.json {
            return print(serde_json::to_string(result)? + "\n");
        }
        let mut page = Page::default();
        describe(&mut page, result);
        print(page.0)
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(content: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(content.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

/// Where logs are JSON, a warning is one of them.
pub static WARNS_IN_LOG: AtomicBool = AtomicBool::new(false);

pub fn warn(warning: impl Display) {
    if WARNS_IN_LOG.load(Ordering::Relaxed) {
        return tracing::warn!("{warning}");
    }
    eprintln!(
        "{} {}",
        style("warning:").for_stderr().yellow().bold(),
        harmless(&warning.to_string())
    );
}

pub fn error(error: &seongbun_runtime::Error) {
    eprintln!(
        "{} {}",
        style("error:").for_stderr().red().bold(),
        harmless(&error.message)
    );
}

/// Crawled text must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

/// Text for a person. All that is added to it is made [`harmless`].
#[derive(Default)]
pub struct Page(String);

/// What makes a row of a table stand out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Notice,
    Alarm,
}

impl Page {
    pub fn line(&mut self, text: impl Display) {
        self.0 += &harmless(&text.to_string());
        self.0.push('\n');
    }

    pub fn heading(&mut self, text: impl Display) {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        self.0 += &format!("{gap}{}\n", style(harmless(&text.to_string())).bold());
    }

    /// A heading and its items, or nothing if there are none.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item: Display>) {
        for (place, item) in items.into_iter().enumerate() {
            if place == 0 {
                self.heading(heading);
            }
            self.line(format_args!("  - {item}"));
        }
    }

    /// [`Self::list`], for items that may be many.
    pub fn shortened_list(&mut self, heading: &str, items: &[String]) {
        let more = (items.len() > ITEMS_SHOWN)
            .then(|| format!("and {} more: --json lists all", items.len() - ITEMS_SHOWN));
        self.list(heading, items.iter().take(ITEMS_SHOWN).chain(&more));
    }

    /// A header that is all empty is left out. Columns that hold only numbers are set to the right.
    pub fn table<R: IntoIterator<Item = String>>(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = R>,
    ) {
        self.toned_table(header, rows.into_iter().map(|row| (Tone::Plain, row)));
    }

    pub fn toned_table<R: IntoIterator<Item = String>>(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = (Tone, R)>,
    ) {
        let mut table = Table::new();
        let mut numeric = Vec::new();
        table
            .load_preset(presets::NOTHING)
            .set_content_arrangement(ContentArrangement::Dynamic);
        if header.iter().any(|title| !title.is_empty()) {
            table.set_header(header.iter().map(|title| {
                comfy_table::Cell::new(harmless(title)).add_attribute(comfy_table::Attribute::Dim)
            }));
        }
        for (tone, row) in rows {
            let cells: Vec<_> = row.into_iter().map(|cell| harmless(&cell)).collect();
            numeric.resize(cells.len().max(numeric.len()), true);
            for (cell, numeric) in cells.iter().zip(&mut numeric) {
                *numeric &= is_number(cell);
            }
            table.add_row(cells.into_iter().map(|cell| match tone {
                Tone::Plain => comfy_table::Cell::new(cell),
                Tone::Notice => comfy_table::Cell::new(cell).fg(comfy_table::Color::Yellow),
                Tone::Alarm => comfy_table::Cell::new(cell).fg(comfy_table::Color::Red),
            }));
        }
        for (column, numeric) in table
            .column_iter_mut()
            .zip(numeric.into_iter().chain(std::iter::repeat(false)))
        {
            column.set_padding((2, 0)).set_cell_alignment(if numeric {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        if !console::colors_enabled() {
            table.force_no_tty();
        }
        self.0 += &(table.trim_fmt() + "\n");
    }
}

/// Also `1,234`, `41.9%`, `0.25 s` and an empty cell.
fn is_number(cell: &str) -> bool {
    cell.is_empty()
        || cell
            .trim_end_matches(['%', 's', ' '])
            .replace(',', "")
            .parse::<f64>()
            .is_ok()
}

/// A time in RFC 3339, for a table.
pub fn to_the_second(time: &str) -> String {
    time.replace('T', " ")
        .chars()
        .take("YYYY-MM-DD hh:mm:ss".len())
        .collect()
}
