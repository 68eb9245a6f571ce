//! Gives each product its lineage: the id that it first had.
//!
//! No two products of a batch share one, so a row of the base and a new row with one lineage are
//! one product.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use seongbun_product::ProductId;
use seongbun_runtime::rate;
use seongbun_tables::Descent;

use crate::base_products::BaseProducts;
use crate::dedupe::Products;
use crate::renames::Rename;
use crate::request::Job;

pub struct Lineages {
    /// By product, where it is not the product's own id.
    inherited: HashMap<String, String>,
    /// The rows that the batch adds to the table of lineage.
    pub descents: Vec<Descent>,
}

impl Lineages {
    /// `earlier` are the table's rows of earlier dates.
    pub fn assign(
        products: &Products,
        base: &BaseProducts,
        renames: Vec<Rename>,
        mut earlier: Vec<Descent>,
        job: &Job,
    ) -> Self {
        earlier.sort_by_key(|row| row.batch_date);
        let last_known: HashMap<String, String> = earlier
            .into_iter()
            .map(|row| (row.product_id, row.lineage_id))
            .collect();
        let descent = |id: &str, lineage: &str| Descent {
            batch_date: Some(job.date.into()),
            batch_job: Some(job.name.clone()),
            product_id: id.to_owned(),
            lineage_id: lineage.to_owned(),
            ..Descent::default()
        };
        let renames: HashMap<&String, &Rename> =
            renames.iter().map(|rename| (&rename.to, rename)).collect();
        let mut lineages = Self {
            inherited: HashMap::default(),
            descents: Vec::new(),
        };

        let mut newcomers = Vec::new();
        for id in products.groups.iter().map(|group| &group.id) {
            let rename = renames.get(id);
            let Some(lineage) = base.lineage_of(rename.map_or(id, |rename| &rename.from)) else {
                newcomers.push(id);
                continue;
            };
            lineages.give(id, lineage);
            lineages.descents.extend(rename.map(|rename| Descent {
                renamed_from: Some(rename.from.clone()),
                name_likeness: Some(rate(rename.likeness.name, 1.0)),
                formula_likeness: Some(rate(rename.likeness.formula, 1.0)),
                ..descent(id, lineage)
            }));
        }

        // A product that returns has its lineage again, unless that has gone on without it.
        let in_base = base.products.keys().filter_map(|id| base.lineage_of(id));
        let mut taken: HashSet<&str> = in_base.collect();
        for id in newcomers
            .into_iter()
            .sorted_by_key(|id| (!last_known.contains_key(*id), *id))
        {
            let former = last_known.get(id).unwrap_or(id);
            if taken.insert(former) {
                lineages.give(id, former);
            } else {
                let fresh = ProductId::new(id, &job.date.to_string()).to_string();
                lineages.give(id, &fresh);
                lineages.descents.push(descent(id, &fresh));
            }
        }
        lineages
    }

    pub fn of<'a>(&'a self, id: &'a str) -> &'a str {
        self.inherited.get(id).map_or(id, String::as_str)
    }

    fn give(&mut self, id: &str, lineage: &str) {
        if id != lineage {
            self.inherited.insert(id.to_owned(), lineage.to_owned());
        }
    }
}
