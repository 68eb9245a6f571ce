//! Gives each product with a new id its lineage: the id that it first had.
//!
//! No two products of a batch share one, so a row of the base and a new row with one lineage are
//! one product. What is held here grows with the changes, and not with the batch.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use seongbun_product::ProductId;
use seongbun_runtime::{Result, blocking, rate};
use seongbun_tables::Descent;

use crate::matching::Judge;
use crate::notes::{AllNotes, Enrolled};
use crate::product_rows::Id;
use crate::renames::{self, BaseRows, Rename};
use crate::request::Job;
use crate::spool::each_row;

pub struct Lineages {
    job: Job,
    /// By product, for those that continue an earlier one.
    given: HashMap<String, String>,
    /// Those in use that a new product could ask for.
    taken: HashSet<String>,
    /// The rows that the batch adds to the table of lineage.
    pub descents: Vec<Descent>,
}

/// What the shards' notes say of the past.
struct Survey {
    /// The lineages of the base's products that the batch lacks, by their ids.
    gone: HashMap<String, String>,
    /// The new products that have had a lineage before, each with its last.
    returning: BTreeSet<(String, String)>,
    has_new_products: bool,
}

impl Lineages {
    /// `earlier` are the table's rows of earlier dates.
    pub async fn assign(
        notes: &Arc<AllNotes>,
        base: Option<BaseRows>,
        earlier: Vec<Descent>,
        judge: Arc<Judge>,
        job: &Job,
    ) -> Result<Self> {
        let mut lineages = Self {
            job: job.clone(),
            given: HashMap::default(),
            taken: HashSet::default(),
            descents: Vec::new(),
        };
        let own_notes = notes.clone();
        let (survey, mut lineages) =
            blocking(move || Ok((lineages.survey(&own_notes, earlier)?, lineages))).await?;

        if let Some(base) = base.filter(|_| survey.has_new_products && !survey.gone.is_empty()) {
            let gone = survey.gone.keys().cloned().collect();
            for rename in renames::find(base, gone, notes.clone(), judge).await? {
                if !lineages.given.contains_key(&rename.to) {
                    let lineage = &survey.gone[&rename.from];
                    lineages.add_rename(lineage, rename);
                }
            }
        }
        // A product that returns has its lineage again, unless that has gone on without it.
        for (id, former) in survey.returning {
            if !lineages.given.contains_key(&id) {
                let is_free = lineages.taken.insert(former.clone());
                let lineage = if is_free { former } else { lineages.fresh(&id) };
                lineages.given.insert(id, lineage);
            }
        }
        Ok(lineages)
    }

    /// It is asked once for each.
    pub fn of_new_product(&mut self, id: &str) -> String {
        match self.given.remove(id) {
            Some(lineage) => lineage,
            None if self.taken.contains(id) => self.fresh(id),
            None => id.to_owned(),
        }
    }

    fn survey(&mut self, notes: &AllNotes, mut earlier: Vec<Descent>) -> Result<Survey> {
        earlier.sort_by_key(|row| row.batch_date);
        let last_known: HashMap<String, String> = earlier
            .into_iter()
            .map(|row| (row.product_id, row.lineage_id))
            .collect();
        let formers: HashSet<&String> = last_known.values().collect();

        let mut survey = Survey {
            gone: HashMap::default(),
            returning: BTreeSet::new(),
            has_new_products: false,
        };
        each_row(&notes.roll, |old: Enrolled| {
            if old.lineage_id != old.product_id || formers.contains(&old.lineage_id) {
                self.taken.insert(old.lineage_id.clone());
            }
            if old.is_gone {
                survey.gone.insert(old.product_id, old.lineage_id);
            }
        })?;
        each_row(&notes.new_products, |Id { product_id }| {
            survey.has_new_products = true;
            // Another tool's row whose id is not that of its brand and name was in another shard.
            if let Some(lineage) = survey.gone.remove(&product_id) {
                self.given.insert(product_id, lineage);
            } else if let Some(former) = last_known.get(&product_id) {
                survey.returning.insert((product_id, former.clone()));
            }
        })?;
        Ok(survey)
    }

    fn add_rename(&mut self, lineage: &str, rename: Rename) {
        self.descents.push(Descent {
            renamed_from: Some(rename.from),
            name_likeness: Some(rate(rename.likeness.name, 1.0)),
            formula_likeness: Some(rate(rename.likeness.formula, 1.0)),
            ..self.descent(&rename.to, lineage)
        });
        self.given.insert(rename.to, lineage.to_owned());
    }

    fn fresh(&mut self, id: &str) -> String {
        let lineage = ProductId::new(id, &self.job.date.to_string()).to_string();
        self.descents.push(self.descent(id, &lineage));
        lineage
    }

    fn descent(&self, id: &str, lineage: &str) -> Descent {
        Descent {
            batch_date: Some(self.job.date.into()),
            batch_job: Some(self.job.name.clone()),
            product_id: id.to_owned(),
            lineage_id: lineage.to_owned(),
            ..Descent::default()
        }
    }
}
