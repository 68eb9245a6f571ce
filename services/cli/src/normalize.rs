//! `seongbun normalize`: one label, a stream of JSON lines, or a sheet.

use std::io::BufRead;
use std::path::Path;

use futures::StreamExt;
use itertools::Itertools;
use seongbun_proto::marked;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{
    Ingredient, LabelText, Listed, Match, NormalizeBatchRequest, NormalizeRequest,
    NormalizeResponse,
};
use seongbun_runtime::{Channel, Context, Kind, Result};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::app::App;
use crate::args::Normalize;
use crate::values::Sheet;
use crate::{avoid, label, label_sheet, output};

/// Four times a label's limit, so that the service is the one to refuse a long label.
const MAX_LINE_BYTES: usize = 1 << 20;

const RESULT_COLUMNS: [&str; 10] = [
    "standard_names",
    "inci_names",
    "allergens",
    "corrections",
    "unknown_pieces",
    "note",
    "reference_version",
    "complete",
    "doubts",
    "label_allergens",
];

pub async fn run(app: &App, options: Normalize) -> Result<()> {
    let encoding = options.sheet.encoding.as_deref();
    let avoid = options
        .avoid
        .iter()
        .map(|list| avoid::names(list, encoding));
    let avoid: Vec<String> = avoid.flatten_ok().try_collect()?;
    if let Some(path) = &options.file {
        let rows = sheet(app, path, options.sheet, &avoid).await?;
        return label_sheet::write(&rows, options.out.as_deref());
    }
    let Some(text) = options.text else {
        return lines(app.host.normalizer()?, avoid).await;
    };
    let request = NormalizeRequest {
        text,
        title: options.title.unwrap_or_default(),
        brand: options.brand.unwrap_or_default(),
        avoid,
        ..Default::default()
    };
    let response = app
        .host
        .normalizer()?
        .normalize(request)
        .await?
        .into_inner();
    app.out.show(&response, label::describe)
}

/// A line that cannot be read goes through the stream as an empty label with its fault for an id,
/// so that answers stay in order.
async fn lines(mut normalizer: NormalizerServiceClient<Channel>, avoid: Vec<String>) -> Result<()> {
    if !avoid.is_empty() {
        // A name that is not known fails the command, and not each line.
        normalizer
            .normalize(NormalizeRequest {
                avoid: avoid.clone(),
                ..Default::default()
            })
            .await?;
    }
    let (sender, requests) = mpsc::channel(256);
    let reader = tokio::task::spawn_blocking(move || {
        for (line, number) in std::io::stdin().lock().split(b'\n').zip(1..) {
            let request = request_of(&line?, &avoid).context(format!("line {number}"));
            if sender
                .blocking_send(request.unwrap_or_else(|error| NormalizeRequest {
                    id: error.message,
                    ..Default::default()
                }))
                .is_err()
            {
                break;
            }
        }
        std::io::Result::Ok(())
    });
    let mut answers = normalizer
        .normalize_stream(ReceiverStream::new(requests))
        .await?
        .into_inner()
        .ready_chunks(64);
    let mut failed = 0;
    while let Some(chunk) = answers.next().await {
        let mut text = Vec::new();
        for answer in chunk {
            let mut answer = answer?;
            if !answer.id.is_empty() {
                answer = NormalizeResponse {
                    error: answer.id,
                    reference: answer.reference,
                    ..Default::default()
                };
            }
            failed += u64::from(!answer.error.is_empty());
            serde_json::to_writer(&mut text, &answer)?;
            text.push(b'\n');
        }
        output::print(text)?;
    }
    if failed > 0 {
        output::warn(format_args!(
            "{failed} lines could not be read: see their \"error\""
        ));
    }
    reader.await?.context("standard input")
}

fn request_of(line: &[u8], avoid: &[String]) -> Result<NormalizeRequest> {
    if line.len() > MAX_LINE_BYTES {
        return Err(Kind::TooLarge.error("it is over 1 MiB, and a label may have 256 KiB"));
    }
    let fields: serde_json::Map<String, Value> = serde_json::from_str(
        &seongbun_sheet::without_nan(&seongbun_sheet::decode(line, "")?),
    )?;
    let field = |wanted: &str| {
        fields
            .iter()
            .find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
            .map(|(_, value)| seongbun_sheet::cell(value))
    };
    let text =
        field("ingredients").ok_or_else(|| Kind::Invalid.error("it has no \"ingredients\""))?;
    Ok(NormalizeRequest {
        text,
        title: field("name").unwrap_or_default(),
        brand: field("brand").unwrap_or_default(),
        avoid: avoid.to_vec(),
        ..Default::default()
    })
}

async fn sheet(
    app: &App,
    path: &Path,
    options: Sheet,
    avoid: &[String],
) -> Result<Vec<Vec<String>>> {
    let mut columns = RESULT_COLUMNS.map(String::from).to_vec();
    if !avoid.is_empty() {
        columns.push("avoided".to_owned());
    }
    let request = |LabelText {
                       text, title, brand, ..
                   }| NormalizeRequest {
        text,
        title,
        brand,
        ..Default::default()
    };
    let cells = |answer: &NormalizeResponse| {
        let avoided = answer.avoided.iter().map(label::avoided).join(" | ");
        results(answer)
            .into_iter()
            .chain([avoided])
            .take(columns.len())
            .collect()
    };
    let mut normalizer = app.host.normalizer()?;
    let answer = async |labels: Vec<LabelText>| {
        let batch = NormalizeBatchRequest {
            labels: labels.into_iter().map(request).collect(),
            avoid: avoid.to_vec(),
            ..Default::default()
        };
        Ok(normalizer
            .normalize_batch(batch)
            .await?
            .get_ref()
            .results
            .iter()
            .map(cells)
            .collect())
    };
    label_sheet::extend(path, options, &columns, answer).await
}

/// The cells under [`RESULT_COLUMNS`].
fn results(answer: &NormalizeResponse) -> [String; 10] {
    let each = |text: &dyn Fn(&Ingredient) -> Option<String>| {
        answer.ingredients.iter().filter_map(text).join(" | ")
    };
    [
        each(&|found| Some(found.name.clone())),
        inci_names(answer),
        each(&|found| {
            (found.facts.as_ref()?.allergen() == Listed::Yes).then(|| found.name.clone())
        }),
        each(&|found| {
            (found.r#match() == Match::Corrected)
                .then(|| format!("{} -> {}", found.text, found.name))
        }),
        answer.unknown.iter().map(|piece| &piece.text).join(" | "),
        label::note(answer).unwrap_or_default(),
        answer
            .reference
            .as_ref()
            .map(|reference| reference.version.clone())
            .unwrap_or_default(),
        answer.complete.to_string(),
        answer.doubts.iter().map(label::doubt).join(" | "),
        answer.allergens.iter().map(label::allergen).join(" | "),
    ]
}

/// What has none is marked in its place, so that the list is never shorter than the label.
fn inci_names(answer: &NormalizeResponse) -> String {
    let known = answer.ingredients.iter().map(|found| {
        let inci_name = found.facts.as_ref().map(|facts| facts.inci_name.clone());
        let name = inci_name
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| marked(&found.name));
        (found.start, name)
    });
    let unknown = answer
        .unknown
        .iter()
        .map(|piece| (piece.start, marked(&piece.text)));
    let all = known.chain(unknown).sorted_by_key(|(start, _)| *start);
    all.map(|(_, name)| name).join(" | ")
}
