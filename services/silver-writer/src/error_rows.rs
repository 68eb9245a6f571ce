//! The error table's rows, and the batch's counts.

use arrow::array::RecordBatch;
use foldhash::HashMap;
use seongbun_lake::schema::beside;
use seongbun_lake::{DataFile, Row, Table, Writer, row};
use seongbun_product::ErrorType;
use seongbun_runtime::Result;
use seongbun_tables::{Names, Text};

use crate::audit::Tally;
use crate::duplicates::{Described, Survivor};
use crate::spool::{Spool, rows_where};

row! {
    /// What makes a listing a row of the error table.
    struct Reason {
        error_type: Text,
        residual_text: Text,
        unknown_pieces: Names,
    }
}

row! {
    struct Unknown {
        unknown_pieces: Vec<String>,
    }
}

/// The error table's files and the batch's counts, to which every category adds.
pub struct ErrorsAndCounts {
    writer: Option<Writer>,
    pub tally: Tally,
    /// Those that have a duplicate, by their numbers.
    pub survivors: HashMap<usize, Survivor>,
    /// Each row is spooled with its survivor's number, since that may be written after it.
    pub duplicates: Spool,
}

impl ErrorsAndCounts {
    pub fn new(table: Option<&Table>) -> Result<Self> {
        Ok(Self {
            writer: table.map(Writer::new).transpose()?,
            tally: Tally::default(),
            survivors: HashMap::default(),
            duplicates: Spool::new()?,
        })
    }

    pub fn add_errors(&mut self, rows: &RecordBatch) -> Result<()> {
        self.tally.add_errors(rows)?;
        match &mut self.writer {
            Some(writer) => writer.write(rows),
            None => Ok(()),
        }
    }

    fn add_duplicates(&mut self, rows: &RecordBatch, survivors: &[usize]) -> Result<()> {
        let mut reasons = Vec::new();
        for (survivor, duplicate) in survivors.iter().zip(Described::from_batch(rows)?) {
            let comparison = self.survivors[survivor].compare(&duplicate);
            self.tally.duplicates_differing += u32::from(comparison.ingredients_differ);
            reasons.push(Reason {
                error_type: Some(ErrorType::DuplicateProduct.as_str().into()),
                residual_text: Some(comparison.text),
                unknown_pieces: None,
            });
        }
        self.add_errors(&beside(rows, &Reason::to_batch(&reasons)?)?)
    }

    /// Writes the duplicates, and gives the counts and the error table's files.
    pub fn close(&mut self) -> Result<(Tally, Vec<DataFile>)> {
        let duplicates = std::mem::replace(&mut self.duplicates, Spool::new()?);
        duplicates.replay(|rows, survivors| self.add_duplicates(rows, survivors))?;
        let files = match self.writer.take() {
            Some(writer) => writer.close()?,
            None => Vec::new(),
        };
        Ok((std::mem::take(&mut self.tally), files))
    }
}

/// The error rows of the products that have unknown pieces.
pub fn warnings(products: &RecordBatch) -> Result<RecordBatch> {
    let unknown = Unknown::from_batch(products)?;
    let warned = rows_where(products, &unknown, |row| !row.unknown_pieces.is_empty())?;
    let reason = |pieces: Vec<String>| Reason {
        error_type: Some(ErrorType::UnmappedResidual.as_str().into()),
        residual_text: Some(pieces.join(" | ")),
        unknown_pieces: Some(pieces),
    };
    let reasons: Vec<Reason> = unknown
        .into_iter()
        .map(|row| row.unknown_pieces)
        .filter(|pieces| !pieces.is_empty())
        .map(reason)
        .collect();
    beside(&warned, &Reason::to_batch(&reasons)?)
}
