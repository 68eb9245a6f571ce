//! Gives each listing its verdict: by the product rules, then by what its label says.

use std::sync::Arc;

use arrow::array::RecordBatch;
use foldhash::HashMap;
use seongbun_lake::schema::beside;
use seongbun_lake::{Lake, Micros, Row, row};
use seongbun_product::{
    Brands, ErrorType, FALLBACK_CATEGORY, Listing, MAX_TITLE_BYTES, Pack, ProductId, Rules,
    category_by_name, is_placeholder,
};
use seongbun_proto::normalizer::v1::{NormalizeRequest, Structure};
use seongbun_runtime::{Channel, Result, blocking};
use seongbun_spread::Key;
use seongbun_tables::{IMPORTED_KEYS, Text, Verdict};

use crate::labels::{Label, LabelReader};
use crate::reading;
use crate::request::Job;
use crate::reuse::Readings;

pub struct Judge {
    labels: LabelReader,
    rules: Rules,
    brands: Brands,
    job: Job,
    recover_bundles: bool,
}

row! {
    /// The columns of a staged listing that its verdict depends on. The others pass through.
    struct Staged {
        product_brand: Text,
        product_name_raw: Text,
        main_category: Text,
        sub_category: Text,
        product_ingredients_raw: Text,
        product_url: Text,
        crawled_at: Option<Micros>,
        malformed: Text,
        price: Option<f64>,
        size_cell: Text,
        source_key: String,
    }
}

row! {
    /// The column that a listing has between the rules and its label.
    pub struct Pending {
        /// A label is read even if its listing is rejected, for its formulas.
        awaits_label: bool,
    }
}

row! {
    /// What the normalizer is asked.
    struct Printed {
        product_brand: Text,
        product_name_raw: Text,
        product_ingredients_raw: Text,
        awaits_label: bool,
    }
}

/// A listing, and its verdict so far.
struct Case<'a> {
    brand: &'a str,
    title: &'a str,
    verdict: &'a mut Verdict,
}

impl Judge {
    pub async fn new(lake: &Lake, normalizer: &Channel, job: Job) -> Result<Arc<Self>> {
        let labels = LabelReader {
            normalizer: normalizer.clone(),
            reference_version: job.reference_version.clone(),
        };
        let (rules, brands) = labels.listing_rules().await?;
        Ok(Arc::new(Self {
            rules,
            brands,
            labels,
            job,
            recover_bundles: lake.env().settings.recover_bundles,
        }))
    }

    pub fn brands(&self) -> &Brands {
        &self.brands
    }

    /// Gives staged listings all of their verdicts that needs no label, and [`Pending`]. It blocks.
    pub fn apply_rules(&self, listings: &RecordBatch) -> Result<RecordBatch> {
        let staged = Staged::from_batch(listings)?;
        let verdicts: Vec<Verdict> = staged.iter().map(|row| self.by_rules(row)).collect();
        let pending: Vec<Pending> = staged.iter().map(pending).collect();
        let ruled = beside(listings, &Verdict::to_batch(&verdicts)?)?;
        beside(&ruled, &Pending::to_batch(&pending)?)
    }

    /// Completes those verdicts, and gives the readings that it used. It asks the normalizer once
    /// for each distinct label that is not among the `earlier` ones.
    pub async fn apply_labels(
        self: Arc<Self>,
        ruled: RecordBatch,
        earlier: &Readings,
    ) -> Result<(RecordBatch, Readings)> {
        let rows = ruled.clone();
        let mut printed = blocking(move || {
            let rows = Printed::from_batch(&rows)?.into_iter();
            Ok(Vec::from_iter(rows.map(|row| (row.key(), row))))
        })
        .await?;

        let mut readings = Readings::default();
        let mut unread = HashMap::default();
        for (key, row) in &mut printed {
            let Some(key) = *key else { continue };
            match earlier.get(&key) {
                Some(label) => _ = readings.insert(key, label.clone()),
                None => _ = unread.entry(key).or_insert_with(|| row.take_request()),
            }
        }
        let (keys, requests): (Vec<Key>, _) = unread.into_iter().unzip();
        readings.extend(keys.into_iter().zip(self.labels.read(requests).await?));

        blocking(move || {
            let mut verdicts = Verdict::from_batch(&ruled)?;
            for (verdict, (key, row)) in verdicts.iter_mut().zip(&printed) {
                let mut case = Case {
                    brand: or_empty(&row.product_brand),
                    title: or_empty(&row.product_name_raw),
                    verdict,
                };
                if let Some(key) = key {
                    self.apply_label(&mut case, &readings[key]);
                }
            }
            Ok((beside(&ruled, &Verdict::to_batch(&verdicts)?)?, readings))
        })
        .await
    }

    fn by_rules(&self, listing: &Staged) -> Verdict {
        let given = Listing {
            brand: or_empty(&listing.product_brand),
            name: or_empty(&listing.product_name_raw),
            main_category: or_empty(&listing.main_category),
            sub_category: or_empty(&listing.sub_category),
            label: or_empty(&listing.product_ingredients_raw),
            url: or_empty(&listing.product_url),
            has_crawled_at: listing.crawled_at.is_some(),
        };
        let mut judged = self.rules.judge(&given);
        if judged.category == FALLBACK_CATEGORY && listing.source_key.starts_with(IMPORTED_KEYS) {
            judged.category = category_by_name(&given, &judged.name).unwrap_or(FALLBACK_CATEGORY);
        }
        let title = or_empty(&listing.product_name_raw);
        let key = self
            .brands
            .key(or_empty(&listing.product_brand), &judged.name);
        let pack = Pack::read(title, or_empty(&listing.size_cell));
        let mut verdict = Verdict {
            size: pack.size.map(|size| size.value),
            size_unit: pack.size.map(|size| size.unit.as_str().into()),
            quantity: pack.quantity,
            unit_price: listing
                .price
                .zip(pack.total())
                .map(|(price, total)| price / total),
            brand_key: Some(key.brand),
            name_key: Some(key.name),
            label_complete: Some(false),
            category: Some(judged.category.into()),
            product_id: judged.id.to_string(),
            product_name: Some(judged.name).filter(|name| !name.is_empty()),
            batch_job: Some(self.job.name.clone()),
            batch_date: Some(self.job.date.into()),
            ..Verdict::default()
        };
        let mut case = Case {
            brand: given.brand,
            title,
            verdict: &mut verdict,
        };
        if let Some(cause) = &listing.malformed {
            case.reject_as_incomplete(format!("malformed: {cause}"));
        } else if let Some(rejection) = judged.rejection {
            case.reject(rejection.error_type, rejection.detail);
        }
        verdict
    }

    fn apply_label(&self, case: &mut Case<'_>, label: &Label) {
        let offers_choice = case.is_rejected_as(ErrorType::OptionBundle);
        case.verdict.formulas = Some(reading::formulas(label, offers_choice));
        if !case.is_open() {
            return;
        }
        let summary = &label.summary;
        let bundle_type = match summary.structure() {
            Structure::Unspecified => return case.reject_as_incomplete(summary.error.clone()),
            Structure::Bundle => Some(ErrorType::HeterogeneousBundle),
            Structure::HiddenBundle => Some(ErrorType::HiddenBundle),
            Structure::Empty | Structure::Single => None,
        };
        let has_main_formula = !summary.ingredients.is_empty();
        match bundle_type {
            Some(_) if has_main_formula && self.recover_bundles => {
                case.verdict.recovered = true;
                reading::fill_main_formula(case.verdict, label);
            }
            Some(error_type) => {
                let formulas = &summary.formulas;
                case.reject(
                    error_type,
                    format!("{} formulas: {}", formulas.len(), formulas.join(" | ")),
                );
                // The price is that of all its parts.
                case.verdict.unit_price = None;
            }
            None if has_main_formula => reading::fill_main_formula(case.verdict, label),
            None => case.reject_as_incomplete("no ingredient is recognised".into()),
        }
    }
}

fn pending(listing: &Staged) -> Pending {
    let label = listing.product_ingredients_raw.as_deref();
    Pending {
        awaits_label: label.is_some_and(|label| !is_placeholder(label))
            && or_empty(&listing.product_name_raw).len() <= MAX_TITLE_BYTES,
    }
}

impl Printed {
    /// `None` for a listing that has no label to read.
    fn key(&self) -> Option<Key> {
        let parts = [
            &self.product_ingredients_raw,
            &self.product_name_raw,
            &self.product_brand,
        ];
        self.awaits_label.then(|| Key::of(&parts.map(or_empty)))
    }

    fn take_request(&mut self) -> NormalizeRequest {
        NormalizeRequest {
            text: self.product_ingredients_raw.take().unwrap_or_default(),
            title: or_empty(&self.product_name_raw).to_owned(),
            brand: or_empty(&self.product_brand).to_owned(),
            ..NormalizeRequest::default()
        }
    }
}

impl Case<'_> {
    /// Whether nothing has rejected it so far.
    fn is_open(&self) -> bool {
        self.verdict.error_type.is_none()
    }

    fn is_rejected_as(&self, error_type: ErrorType) -> bool {
        self.verdict.error_type.as_deref() == Some(error_type.as_str())
    }

    fn reject(&mut self, error_type: ErrorType, detail: String) {
        self.verdict.error_type = Some(error_type.as_str().into());
        self.verdict.residual_text = Some(detail);
    }

    /// An incomplete listing's id comes from its raw name.
    fn reject_as_incomplete(&mut self, detail: String) {
        self.verdict.product_id = ProductId::new(self.brand, self.title).to_string();
        self.reject(ErrorType::IncompleteData, detail);
    }
}

fn or_empty(text: &Text) -> &str {
    text.as_deref().unwrap_or_default()
}
