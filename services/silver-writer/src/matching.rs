//! Gives each listing its verdict: by the product rules, then by what its label says.

use std::sync::Arc;

use arrow::array::RecordBatch;
use seongbun_lake::schema::beside;
use seongbun_lake::{Lake, Micros, Row, row};
use seongbun_product::{
    Brands, ErrorType, FALLBACK_CATEGORY, Listing, MAX_TITLE_BYTES, Pack, ProductId, Rules,
    category_by_name, is_placeholder,
};
use seongbun_proto::normalizer::v1::{NormalizeRequest, Structure};
use seongbun_runtime::{Channel, Result, blocking};
use seongbun_tables::{IMPORTED_KEYS, Text, Verdict};

use crate::labels::{Label, LabelReader};
use crate::reading;
use crate::request::Job;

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

/// A listing, and its verdict so far.
struct Case {
    listing: Staged,
    verdict: Verdict,
    /// It is read even if the listing is rejected, for its formulas.
    has_label: bool,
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
            .filter(|case| case.has_label)
            .map(Case::take_label)
            .collect();
        let labels = self.labels.read(requests).await?;

        blocking(move || {
            for (case, label) in cases.iter_mut().filter(|case| case.has_label).zip(labels) {
                self.apply_label(case, &label);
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
        let verdict = Verdict {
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
        let label = listing.product_ingredients_raw.as_deref();
        let has_label =
            label.is_some_and(|label| !is_placeholder(label)) && title.len() <= MAX_TITLE_BYTES;
        let mut case = Case {
            listing,
            verdict,
            has_label,
        };
        if let Some(cause) = &case.listing.malformed {
            case.reject_as_incomplete(format!("malformed: {cause}"));
        } else if let Some(rejection) = judged.rejection {
            case.reject(rejection.error_type, rejection.detail);
        }
        case
    }

    fn apply_label(&self, case: &mut Case, label: &Label) {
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
                reading::fill_main_formula(&mut case.verdict, label);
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
            None if has_main_formula => reading::fill_main_formula(&mut case.verdict, label),
            None => case.reject_as_incomplete("no ingredient is recognised".into()),
        }
    }
}

impl Case {
    /// Whether nothing has rejected it so far.
    fn is_open(&self) -> bool {
        self.verdict.error_type.is_none()
    }

    fn is_rejected_as(&self, error_type: ErrorType) -> bool {
        self.verdict.error_type.as_deref() == Some(error_type.as_str())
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
