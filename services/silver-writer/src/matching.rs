//! Gives each listing its verdict: by the product rules, then by what the normalizer reads in its label.

use std::sync::Arc;

use arrow::array::RecordBatch;
use seongbun_lake::schema::beside;
use seongbun_lake::tables::{Concentration, Text, Verdict};
use seongbun_lake::{Lake, Micros, Row, row};
use seongbun_product::{ErrorType, Garbage, Listing, NameRule, ProductId, Rejection, Rules};
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::reference_service_client::ReferenceServiceClient;
use seongbun_proto::normalizer::v1::{
    GetListingRulesRequest, NormalizeBatchRequest, NormalizeRequest, Structure, Summary,
};
use seongbun_runtime::{
    BatchDate, Channel, Context, Kind, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Result, blocking,
    retried,
};

/// What a reply's summaries refer to.
type Names = Arc<[Arc<str>]>;

pub struct Judge {
    normalizer: NormalizerServiceClient<Channel>,
    rules: Rules,
    reference_version: String,
    job: String,
    date: BatchDate,
    recover_bundles: bool,
}

row! {
    /// The columns of a staged listing that its verdict depends on. The others pass through untouched.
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

impl Judge {
    pub async fn new(
        lake: &Lake,
        channel: &Channel,
        reference_version: &str,
        job: &str,
        date: BatchDate,
    ) -> Result<Arc<Self>> {
        let request = GetListingRulesRequest {
            reference_version: reference_version.into(),
        };
        let client =
            ReferenceServiceClient::new(channel.clone()).max_decoding_message_size(MAX_REPLY_BYTES);
        let rules = retried(|| {
            let mut client = client.clone();
            let request = request.clone();
            async move { Ok(client.get_listing_rules(request).await?.into_inner()) }
        });
        let rules = rules.await.context("the normalizer")?;
        let names: Vec<_> = rules
            .name_rules
            .into_iter()
            .map(|rule| NameRule {
                raw: rule.raw,
                fix: rule.fix,
                is_regex: rule.is_regex,
            })
            .collect();
        Ok(Arc::new(Self {
            normalizer: NormalizerServiceClient::new(channel.clone())
                .max_decoding_message_size(MAX_REPLY_BYTES),
            rules: Rules::new(
                &names,
                Garbage {
                    exact: rules.garbage_exact,
                    contains: rules.garbage_contains,
                },
            )?,
            reference_version: reference_version.into(),
            job: job.into(),
            date,
            recover_bundles: lake.env().settings.recover_bundles,
        }))
    }

    /// Gives staged listings the columns of their verdicts. Nothing here depends on any other listing.
    pub async fn judge(self: Arc<Self>, listings: RecordBatch) -> Result<RecordBatch> {
        let this = self.clone();
        let batch = listings.clone();
        let clean = move || {
            let mut staged = Staged::from_batch(&batch)?;
            Ok((
                staged.iter_mut().map(|listing| this.clean(listing)).unzip(),
                staged,
            ))
        };
        let ((mut verdicts, labels), staged): ((Vec<_>, Vec<_>), _) = blocking(clean).await?;
        let summaries = self.read_labels(labels.into_iter().flatten()).await?;
        blocking(move || {
            let open = verdicts
                .iter_mut()
                .zip(staged)
                .filter(|(verdict, _)| verdict.error_type.is_none());
            for ((verdict, listing), (label, names)) in open.zip(summaries) {
                self.conclude(verdict, &listing, label, &names);
            }
            beside(&listings, &Verdict::to_batch(&verdicts)?)
        })
        .await
    }

    /// All that can be judged without the label, and the label if it is still to be read.
    fn clean(&self, staged: &mut Staged) -> (Verdict, Option<NormalizeRequest>) {
        let listing = Listing {
            brand: plain(&staged.product_brand),
            name: plain(&staged.product_name_raw),
            main_category: plain(&staged.main_category),
            sub_category: plain(&staged.sub_category),
            label: plain(&staged.product_ingredients_raw),
            url: plain(&staged.product_url),
            has_crawled_at: staged.crawled_at.is_some(),
        };
        let judged = self.rules.judge(&listing);
        let mut verdict = Verdict {
            category: Some(judged.category.into()),
            product_id: judged.id.to_string(),
            product_name: Some(judged.name).filter(|name| !name.is_empty()),
            batch_job: Some(self.job.clone()),
            batch_date: Some(self.date.into()),
            ..Verdict::default()
        };
        match (&staged.malformed, judged.rejection) {
            (Some(cause), _) => incomplete(&mut verdict, staged, format!("malformed: {cause}")),
            (_, Some(Rejection { error_type, detail })) => reject(&mut verdict, error_type, detail),
            _ => {
                let [title, brand] = [listing.name, listing.brand].map(str::to_owned);
                let text = staged.product_ingredients_raw.take().unwrap_or_default();
                return (
                    verdict,
                    Some(NormalizeRequest {
                        text,
                        title,
                        brand,
                        ..NormalizeRequest::default()
                    }),
                );
            }
        }
        (verdict, None)
    }

    async fn read_labels(
        &self,
        labels: impl Iterator<Item = NormalizeRequest>,
    ) -> Result<Vec<(Summary, Names)>> {
        let mut requests = Vec::new();
        let mut last = Vec::new();
        let mut bytes = 0;
        for label in labels {
            bytes += label.text.len() + label.title.len() + label.brand.len();
            if bytes > MAX_REQUEST_BYTES / 2 {
                requests.push(std::mem::take(&mut last));
                bytes = 0;
            }
            last.push(label);
        }
        let mut summaries = Vec::new();
        for labels in requests.into_iter().chain([last]) {
            let request = NormalizeBatchRequest {
                labels,
                reference_version: self.reference_version.clone(),
                summaries_only: true,
            };
            let reply = retried(|| {
                let mut client = self.normalizer.clone();
                let request = request.clone();
                async move { Ok(client.normalize_batch(request).await?.into_inner()) }
            });
            let reply = reply.await.context("the normalizer")?;
            if reply.summaries.len() != request.labels.len() {
                return Err(Kind::Internal.error("the normalizer did not answer every label"));
            }
            let mut places = reply
                .summaries
                .iter()
                .flat_map(|label| label.ingredients.iter().chain(&label.allergens));
            if places.any(|&place| place as usize >= reply.names.len()) {
                return Err(
                    Kind::Internal.error("the normalizer's reply lacks a name that it refers to")
                );
            }
            let names = Names::from_iter(reply.names.into_iter().map(Into::into));
            summaries.extend(
                reply
                    .summaries
                    .into_iter()
                    .map(|summary| (summary, names.clone())),
            );
        }
        Ok(summaries)
    }

    fn conclude(&self, verdict: &mut Verdict, listing: &Staged, label: Summary, names: &Names) {
        let bundle = match label.structure() {
            Structure::Unspecified => return incomplete(verdict, listing, label.error),
            Structure::Bundle => Some(ErrorType::HeterogeneousBundle),
            Structure::HiddenBundle => Some(ErrorType::HiddenBundle),
            Structure::Empty | Structure::Single => None,
        };
        if let Some(error_type) =
            bundle.filter(|_| label.ingredients.is_empty() || !self.recover_bundles)
        {
            return reject(
                verdict,
                error_type,
                format!(
                    "{} formulas: {}",
                    label.formulas.len(),
                    label.formulas.join(" | ")
                ),
            );
        }
        if label.ingredients.is_empty() {
            return incomplete(verdict, listing, "no ingredient is recognised".into());
        }
        let named = |places: &[u32]| {
            Vec::from_iter(places.iter().map(|&place| names[place as usize].clone()))
        };
        let ingredients = named(&label.ingredients);
        let amounts = label
            .concentrations
            .into_iter()
            .map(|(place, amount)| Concentration {
                ingredient: ingredients.get(place as usize).map(ToString::to_string),
                value: Some(amount.value),
                unit: Some(amount.unit_with_bound()),
            });
        verdict.ingredient_concentrations = Some(amounts.collect());
        verdict.product_ingredients = Some(ingredients);
        verdict.allergens = Some(named(&label.allergens));
        verdict.unknown_pieces = Some(label.unknown).filter(|pieces| !pieces.is_empty());
        verdict.recovered = bundle.is_some();
    }
}

fn reject(verdict: &mut Verdict, error_type: ErrorType, detail: String) {
    verdict.error_type = Some(error_type.as_str().into());
    verdict.residual_text = Some(detail);
}

/// An incomplete listing's id comes from its raw name.
fn incomplete(verdict: &mut Verdict, listing: &Staged, detail: String) {
    verdict.product_id = ProductId::new(
        plain(&listing.product_brand),
        plain(&listing.product_name_raw),
    )
    .to_string();
    reject(verdict, ErrorType::IncompleteData, detail);
}

fn plain(text: &Text) -> &str {
    text.as_deref().unwrap_or_default()
}
