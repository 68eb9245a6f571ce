//! Gives each listing its verdict: by the product rules, then by what the normalizer reads in its label.

use seongbun_lake::Micros;
use seongbun_lake::tables::{Concentration, Product, Rejected, StagedListing, Text};
use seongbun_product::{ErrorType, Garbage, Listing, NameRule, ProductId, Rejection, Rules};
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::reference_service_client::ReferenceServiceClient;
use seongbun_proto::normalizer::v1::{
    GetListingRulesRequest, NormalizeBatchRequest, NormalizeRequest, Structure, Summary,
};
use seongbun_runtime::{BatchDate, Channel, Context, Kind, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Result, retried};

pub enum Verdict {
    Accepted(Accepted),
    Rejected(Rejected),
}

pub struct Accepted {
    pub product: Product,
    pub unknown: Vec<String>,
    /// It is the main formula of a bundle.
    pub recovered: bool,
}

pub struct Judge {
    normalizer: NormalizerServiceClient<Channel>,
    rules: Rules,
    reference_version: String,
    job: String,
    date: BatchDate,
    recover_bundles: bool,
}

impl Judge {
    pub async fn new(
        channel: &Channel,
        reference_version: &str,
        job: &str,
        date: BatchDate,
        recover_bundles: bool,
    ) -> Result<Self> {
        let request = GetListingRulesRequest { reference_version: reference_version.into() };
        let client = ReferenceServiceClient::new(channel.clone()).max_decoding_message_size(MAX_REPLY_BYTES);
        let rules = retried(|| {
            let (mut client, request) = (client.clone(), request.clone());
            async move { Ok(client.get_listing_rules(request).await?.into_inner()) }
        });
        let rules = rules.await.context("the normalizer")?;
        let names: Vec<_> = rules
            .name_rules
            .into_iter()
            .map(|rule| NameRule { raw: rule.raw, fix: rule.fix, is_regex: rule.is_regex })
            .collect();
        Ok(Self {
            normalizer: NormalizerServiceClient::new(channel.clone()).max_decoding_message_size(MAX_REPLY_BYTES),
            rules: Rules::new(&names, Garbage { exact: rules.garbage_exact, contains: rules.garbage_contains })?,
            reference_version: reference_version.into(),
            job: job.into(),
            date,
            recover_bundles,
        })
    }

    /// All that can be judged without the label.
    pub fn clean(&self, listing: StagedListing) -> Verdict {
        let judged = self.rules.judge(&Listing {
            brand: &listing.brand,
            name: &listing.name,
            main_category: &listing.main_category,
            sub_category: &listing.sub_category,
            label: &listing.ingredients,
            url: &listing.url,
            has_crawled_at: listing.crawled_at.is_some(),
        });
        let known = |text: String| Some(text).filter(|text| !text.is_empty());
        let product = Product {
            category: Some(judged.category.into()),
            main_category: known(listing.main_category),
            sub_category: known(listing.sub_category),
            product_id: judged.id.to_string(),
            product_brand: known(listing.brand),
            product_name: known(judged.name),
            product_name_raw: known(listing.name),
            product_ingredients_raw: known(listing.ingredients),
            rating: listing.rating,
            review_count: listing.review_count,
            review_stats: listing.review_stats,
            product_url: known(listing.url),
            crawled_at: listing.crawled_at,
            batch_job: Some(self.job.clone()),
            batch_date: Some(Micros::from(self.date)),
            goods_no: known(listing.goods_no),
            source_run_id: Some(listing.source_run_id),
            source_key: Some(listing.source_key),
            ..Product::default()
        };
        match (listing.malformed, judged.rejection) {
            (Some(cause), _) => incomplete(product, format!("malformed: {cause}")),
            (_, Some(Rejection { error_type, detail })) => Verdict::Rejected(error_row(product, error_type, detail)),
            _ => Verdict::Accepted(Accepted { product, unknown: Vec::new(), recovered: false }),
        }
    }

    /// Reads the labels of the listings that are still accepted, in their order.
    pub async fn read_labels(&self, verdicts: &[Verdict]) -> Result<Vec<Summary>> {
        let (mut requests, mut labels, mut bytes) = (Vec::new(), Vec::new(), 0);
        for verdict in verdicts {
            let Verdict::Accepted(Accepted { product, .. }) = verdict else { continue };
            let [text, title, brand] =
                [&product.product_ingredients_raw, &product.product_name_raw, &product.product_brand]
                    .map(|text| plain(text).to_owned());
            bytes += text.len() + title.len() + brand.len();
            if bytes > MAX_REQUEST_BYTES / 2 {
                requests.push(std::mem::take(&mut labels));
                bytes = 0;
            }
            labels.push(NormalizeRequest { text, title, brand, ..NormalizeRequest::default() });
        }
        let mut summaries = Vec::new();
        for labels in requests.into_iter().chain([labels]) {
            let request = NormalizeBatchRequest {
                labels,
                reference_version: self.reference_version.clone(),
                summaries_only: true,
            };
            let reply = retried(|| {
                let (mut client, request) = (self.normalizer.clone(), request.clone());
                async move { Ok(client.normalize_batch(request).await?.into_inner()) }
            });
            let reply = reply.await.context("the normalizer")?;
            if reply.summaries.len() != request.labels.len() {
                return Err(Kind::Internal.error("the normalizer did not answer every label"));
            }
            summaries.extend(reply.summaries);
        }
        Ok(summaries)
    }

    pub fn conclude(&self, mut product: Product, label: Summary) -> Verdict {
        let bundle = match label.structure() {
            Structure::Unspecified => return incomplete(product, label.error),
            Structure::Bundle => Some(ErrorType::HeterogeneousBundle),
            Structure::HiddenBundle => Some(ErrorType::HiddenBundle),
            Structure::Empty | Structure::Single => None,
        };
        if let Some(error_type) = bundle.filter(|_| label.ingredients.is_empty() || !self.recover_bundles) {
            let detail = format!("{} formulas: {}", label.formulas.len(), label.formulas.join(" | "));
            return Verdict::Rejected(error_row(product, error_type, detail));
        }
        if label.ingredients.is_empty() {
            return incomplete(product, "no ingredient is recognised".into());
        }
        let amounts = label.concentrations.into_iter().map(|(place, amount)| Concentration {
            ingredient: label.ingredients.get(place as usize).cloned(),
            value: Some(amount.value),
            unit: Some(amount.unit),
        });
        product.ingredient_concentrations = Some(amounts.collect());
        (product.product_ingredients, product.allergens) = (Some(label.ingredients), Some(label.allergens));
        Verdict::Accepted(Accepted { product, unknown: label.unknown, recovered: bundle.is_some() })
    }
}

pub fn plain(text: &Text) -> &str {
    text.as_deref().unwrap_or_default()
}

/// An incomplete listing's id comes from its raw name.
fn incomplete(product: Product, detail: String) -> Verdict {
    let product_id = ProductId::new(plain(&product.product_brand), plain(&product.product_name_raw)).to_string();
    Verdict::Rejected(error_row(Product { product_id, ..product }, ErrorType::IncompleteData, detail))
}

pub fn error_row(product: Product, error_type: ErrorType, detail: String) -> Rejected {
    Rejected {
        category: product.category,
        main_category: product.main_category,
        sub_category: product.sub_category,
        product_id: product.product_id,
        product_brand: product.product_brand,
        product_name_raw: product.product_name_raw,
        product_name: product.product_name,
        product_ingredients_raw: product.product_ingredients_raw,
        product_url: product.product_url,
        crawled_at: product.crawled_at,
        error_type: Some(error_type.as_str().into()),
        residual_text: Some(detail),
        batch_job: product.batch_job,
        batch_date: product.batch_date,
        goods_no: product.goods_no,
        source_run_id: product.source_run_id,
        source_key: product.source_key,
        unknown_pieces: None,
    }
}
