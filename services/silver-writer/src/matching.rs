//! Gives each listing its verdict: by the product rules, then by what its label says.

use std::sync::Arc;

use arrow::array::RecordBatch;
use seongbun_lake::schema::beside;
use seongbun_lake::{Lake, Micros, Row, row};
use seongbun_product::{ErrorType, Listing, ProductId, Rules};
use seongbun_proto::normalizer::v1::{NormalizeRequest, Structure};
use seongbun_runtime::{Channel, Result, blocking};
use seongbun_tables::{Concentration, Text, Verdict};

use crate::labels::{Label, LabelReader};
use crate::request::Job;

pub struct Judge {
    labels: LabelReader,
    rules: Rules,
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
    }
}

/// A listing, and its verdict so far.
struct Case {
    listing: Staged,
    verdict: Verdict,
}

impl Judge {
    pub async fn new(lake: &Lake, normalizer: &Channel, job: Job) -> Result<Arc<Self>> {
        let labels = LabelReader {
            normalizer: normalizer.clone(),
            reference_version: job.reference_version.clone(),
        };
        Ok(Arc::new(Self {
            rules: labels.listing_rules().await?,
            labels,
            job,
            recover_bundles: lake.env().settings.recover_bundles,
        }))
    }

    /// Gives staged listings the columns of their verdicts. No verdict depends on another listing.
    pub async fn judge(self: Arc<Self>, listings: RecordBatch) -> Result<RecordBatch> {
        let judge = self.clone();
        let staged = listings.clone();
        let mut cases: Vec<Case> = blocking(move || {
            Ok(Staged::from_batch(&staged)?
                .into_iter()
                .map(|listing| judge.apply_rules(listing))
                .collect())
        })
        .await?;

        let requests = cases
            .iter_mut()
            .filter(|case| case.is_open())
            .map(Case::take_label)
            .collect();
        let labels = self.labels.read(requests).await?;

        blocking(move || {
            for (case, label) in cases.iter_mut().filter(|case| case.is_open()).zip(labels) {
                self.apply_label(case, label);
            }
            beside(
                &listings,
                &Verdict::to_batch(cases.iter().map(|case| &case.verdict))?,
            )
        })
        .await
    }

    /// All that can be judged without reading the label.
    fn apply_rules(&self, listing: Staged) -> Case {
        let judged = self.rules.judge(&Listing {
            brand: or_empty(&listing.product_brand),
            name: or_empty(&listing.product_name_raw),
            main_category: or_empty(&listing.main_category),
            sub_category: or_empty(&listing.sub_category),
            label: or_empty(&listing.product_ingredients_raw),
            url: or_empty(&listing.product_url),
            has_crawled_at: listing.crawled_at.is_some(),
        });
        let verdict = Verdict {
            category: Some(judged.category.into()),
            product_id: judged.id.to_string(),
            product_name: Some(judged.name).filter(|name| !name.is_empty()),
            batch_job: Some(self.job.name.clone()),
            batch_date: Some(self.job.date.into()),
            ..Verdict::default()
        };
        let mut case = Case { listing, verdict };
        if let Some(cause) = &case.listing.malformed {
            case.reject_as_incomplete(format!("malformed: {cause}"));
        } else if let Some(rejection) = judged.rejection {
            case.reject(rejection.error_type, rejection.detail);
        }
        case
    }

    fn apply_label(&self, case: &mut Case, label: Label) {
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
                case.accept(label);
            }
            Some(error_type) => {
                let formulas = &summary.formulas;
                case.reject(
                    error_type,
                    format!("{} formulas: {}", formulas.len(), formulas.join(" | ")),
                );
            }
            None if has_main_formula => case.accept(label),
            None => case.reject_as_incomplete("no ingredient is recognised".into()),
        }
    }
}

impl Case {
    /// Whether nothing has rejected it so far.
    fn is_open(&self) -> bool {
        self.verdict.error_type.is_none()
    }

    fn take_label(&mut self) -> NormalizeRequest {
        NormalizeRequest {
            text: self
                .listing
                .product_ingredients_raw
                .take()
                .unwrap_or_default(),
            title: or_empty(&self.listing.product_name_raw).to_owned(),
            brand: or_empty(&self.listing.product_brand).to_owned(),
            ..NormalizeRequest::default()
        }
    }

    /// Fills the columns that come from the label.
    fn accept(&mut self, label: Label) {
        let ingredients = label.ingredients();
        let amounts = label
            .summary
            .concentrations
            .iter()
            .map(|(index, amount)| Concentration {
                ingredient: ingredients.get(*index as usize).map(ToString::to_string),
                value: Some(amount.value),
                unit: Some(amount.unit_with_bound()),
            });
        self.verdict.ingredient_concentrations = Some(amounts.collect());
        self.verdict.product_ingredients = Some(ingredients);
        self.verdict.allergens = Some(label.allergens());
        self.verdict.unknown_pieces =
            Some(label.summary.unknown).filter(|pieces| !pieces.is_empty());
    }

    fn reject(&mut self, error_type: ErrorType, detail: String) {
        self.verdict.error_type = Some(error_type.as_str().into());
        self.verdict.residual_text = Some(detail);
    }

    /// An incomplete listing's id comes from its raw name.
    fn reject_as_incomplete(&mut self, detail: String) {
        let id = ProductId::new(
            or_empty(&self.listing.product_brand),
            or_empty(&self.listing.product_name_raw),
        );
        self.verdict.product_id = id.to_string();
        self.reject(ErrorType::IncompleteData, detail);
    }
}

fn or_empty(text: &Text) -> &str {
    text.as_deref().unwrap_or_default()
}
