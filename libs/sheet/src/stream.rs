//! A CSV file of any size, a row at a time.

use std::fs::File;
use std::io::{BufReader, Read, Take};
use std::path::{Path, PathBuf};

use csv::StringRecord;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::delimited::{END, is_a_code_fence, separator};
use crate::error::{Error, HEADER_SEARCH};
use crate::quotes::swallows_rows;
use crate::table::{Row, STRAY_QUOTE};
use crate::text::named_encoding;

const MAX_ROW_BYTES: u64 = 1 << 20;

/// The rows under a header. Empty rows and repeats of the header are passed over.
pub struct Records {
    pub header: Row,
    pub separator: u8,
    path: PathBuf,
    encoding: &'static Encoding,
    reader: csv::Reader<Take<Box<dyn Read + Send>>>,
    record: StringRecord,
}

/// The file as UTF-8, in which bytes that the encoding lacks are U+FFFD.
fn text(path: &Path, encoding: &'static Encoding) -> Result<impl Read + Send + use<>, Error> {
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .strip_bom(true)
        .build(File::open(path)?))
}

impl Records {
    /// An empty `encoding` is UTF-8, and a byte order mark wins.
    pub fn open(
        path: &Path,
        encoding: &str,
        is_header: impl Fn(&Row) -> bool,
    ) -> Result<Self, Error> {
        let encoding = named_encoding(encoding)?;
        let mut top = Vec::new();
        text(path, encoding)?
            .take(MAX_ROW_BYTES)
            .read_to_end(&mut top)?;
        let separator = separator(&String::from_utf8_lossy(&top), &is_header);
        let source: Box<dyn Read + Send> = Box::new(
            text(path, encoding)?
                .chain(&b"\n"[..])
                .chain(END.as_bytes()),
        );
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(source.take(0));
        let mut records = Self {
            header: Row::default(),
            separator,
            path: path.into(),
            encoding,
            reader,
            record: StringRecord::new(),
        };
        let mut first = None;
        for _ in 0..HEADER_SEARCH {
            let Some(row) = records
                .next_row()?
                .and_then(|record| Row::new(0, record.iter().map(str::to_owned)))
            else {
                break;
            };
            first.get_or_insert_with(|| row.cells.join(", ").chars().take(200).collect());
            if is_header(&row) {
                return Ok(Self {
                    header: row,
                    ..records
                });
            }
        }
        Err(Error::NoHeader(first.unwrap_or_default()))
    }

    /// Its cells are not trimmed.
    pub fn next_row(&mut self) -> Result<Option<&StringRecord>, Error> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let read = self.reader.read_record(&mut self.record);
            if self.reader.get_ref().limit() == 0 {
                return Err(Error::LongRow(self.line()?));
            }
            let all = self.record.as_slice();
            if !read? || all == END {
                return Ok(None);
            }
            if all
                .strip_suffix(END)
                .is_some_and(|rest| rest.ends_with('\n'))
            {
                return Err(Error::OpenQuote(self.line()?));
            }
            if all.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Error::Encoding(self.encoding.name()));
            }
            let columns = self.header.cells.len();
            let separator = char::from(self.separator);
            if all.contains('\n')
                && swallows_rows(
                    Vec::from_iter(&self.record).into_iter(),
                    self.record.len(),
                    separator,
                    columns,
                )
            {
                return Err(Error::Place(
                    format!("line {}", self.line()?),
                    STRAY_QUOTE.into(),
                ));
            }
            // A file that was pasted below another brings its byte order mark along.
            let is_header = |(cell, header): (&str, &String)| {
                cell.trim_start_matches('\u{feff}').trim() == header
            };
            let repeats = !self.header.cells.is_empty()
                && self.record.iter().zip(&self.header.cells).all(is_header);
            if !repeats && !all.trim().is_empty() && !is_a_code_fence(all) {
                return Ok(Some(&self.record));
            }
        }
    }

    /// Where the last row began.
    pub fn offset(&self) -> u64 {
        self.record.position().map_or(0, csv::Position::byte)
    }

    /// The last row's line.
    pub fn line(&self) -> Result<u64, Error> {
        self.line_at(self.offset())
    }

    /// It reads the file again, so it is for errors.
    pub fn line_at(&self, start: u64) -> Result<u64, Error> {
        let mut line = 1;
        let mut last = 0;
        for (byte, place) in BufReader::new(text(&self.path, self.encoding)?)
            .bytes()
            .zip(0..)
        {
            let byte = byte?;
            if place >= start && !matches!(byte, b'\r' | b'\n') {
                break;
            }
            line += u64::from(byte == b'\r' || (byte == b'\n' && last != b'\r'));
            last = byte;
        }
        Ok(line)
    }
}
