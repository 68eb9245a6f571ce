//! Tells a reformulation from a label that is only read otherwise.
//!
//! Where both a product's text and the reference data have changed, its old text is read again with
//! the new data. If that gives the new ingredients, the maker has changed none.

use futures::{TryStreamExt, stream};
use seongbun_duck::Duck;
use seongbun_proto::normalizer::v1::NormalizeRequest;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_runtime::{Channel, Context, Result};
use serde::Deserialize;
use tokio::runtime::Handle;

use crate::sql;

pub struct Rereader {
    pub normalizer: Channel,
    /// That of the batch.
    pub reference_version: String,
}

#[derive(Deserialize)]
struct OldLabel {
    product_id: String,
    text: String,
    title: String,
    brand: String,
    new_ingredients: Vec<String>,
}

impl Rereader {
    /// Corrects the causes that `compare.sql` gave. It blocks.
    pub fn correct_causes(&self, duck: &Duck) -> Result<()> {
        let labels: Vec<OldLabel> = duck.rows(sql::OLD_LABELS)?;
        if labels.is_empty() {
            return Ok(());
        }
        let unchanged = Handle::current()
            .block_on(self.unchanged(labels))
            .context("the normalizer")?;
        duck.set("unchanged", unchanged.join(" "))?;
        duck.execute(sql::ONLY_READ_OTHERWISE)
    }

    /// The ids of the products whose old label gives their new ingredients.
    async fn unchanged(&self, mut labels: Vec<OldLabel>) -> Result<Vec<String>> {
        let request = |label: &mut OldLabel| NormalizeRequest {
            text: std::mem::take(&mut label.text),
            title: std::mem::take(&mut label.title),
            brand: std::mem::take(&mut label.brand),
            reference_version: self.reference_version.clone(),
            omit_facts: true,
            ..NormalizeRequest::default()
        };
        let requests: Vec<NormalizeRequest> = labels.iter_mut().map(request).collect();
        let mut client = NormalizerServiceClient::new(self.normalizer.clone())
            .max_decoding_message_size(usize::MAX);
        let mut replies = client
            .normalize_stream(stream::iter(requests))
            .await?
            .into_inner();
        let mut unchanged = Vec::new();
        for label in labels {
            let ingredients = replies
                .try_next()
                .await?
                .map(|reply| reply.ingredients)
                .unwrap_or_default();
            if ingredients
                .iter()
                .map(|item| &item.name)
                .eq(&label.new_ingredients)
            {
                unchanged.push(label.product_id);
            }
        }
        Ok(unchanged)
    }
}
