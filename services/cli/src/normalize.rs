//! `seongbun normalize`: one label, a stream of JSON lines, or a sheet.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::{
    Ingredient, Listed, Match, NormalizeRequest, NormalizeResponse,
};
use seongbun_runtime::{Channel, Context, Kind, Result};
use seongbun_sheet::Columns;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::app::App;
use crate::args::{Normalize, Sheet};
use crate::{files, label, output};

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
    if let Some(path) = &options.file {
        return sheet(app, path, options.out, options.sheet).await;
    }
    let Some(text) = options.text else {
        return lines(app.host.normalizer()?).await;
    };
    let request = NormalizeRequest {
        text,
        title: options.title.unwrap_or_default(),
        brand: options.brand.unwrap_or_default(),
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
async fn lines(mut normalizer: NormalizerServiceClient<Channel>) -> Result<()> {
    let (sender, requests) = mpsc::channel(256);
    let reader = tokio::task::spawn_blocking(move || {
        for (line, number) in std::io::stdin().lock().split(b'\n').zip(1..) {
            let request = request_of(&line?).context(format!("line {number}"));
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

fn request_of(line: &[u8]) -> Result<NormalizeRequest> {
    if line.len() > MAX_LINE_BYTES {
        return Err(Kind::TooLarge.error("it is over 1 MiB, and a label may have 256 KiB"));
    }
    let fields: serde_json::Map<String, Value> =
        serde_json::from_str(&seongbun_sheet::decode(line, "")?)?;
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
        ..Default::default()
    })
}

async fn sheet(app: &App, path: &Path, target: Option<PathBuf>, options: Sheet) -> Result<()> {
    let file = files::read(path, options.encoding.as_deref())?;
    let columns = Columns::of_products(options.map.into_iter().collect(), &["ingredients"])?;
    let mut rows = Vec::new();
    for table in columns
        .read(&file.name, &file.content, &file.encoding)
        .context(&file.name)?
    {
        if let Some((line, cause)) = table
            .rows
            .iter()
            .find_map(|row| Some((row.line, table.misfit(row)?)))
        {
            return Err(Kind::Invalid.error(format!("{}: line {line}: {cause}", file.name)));
        }
        let places = columns.places(&table.header);
        let request = |row: &seongbun_sheet::Row| {
            let [text, title, brand] = ["ingredients", "name", "brand"]
                .map(|field| row.get(places.get(field).copied()).to_owned());
            NormalizeRequest {
                text,
                title,
                brand,
                ..Default::default()
            }
        };
        let requests = stream::iter(table.rows.iter().map(request).collect_vec());
        let mut answers = app
            .host
            .normalizer()?
            .normalize_stream(requests)
            .await?
            .into_inner();
        let width = table.header.cells.len();
        rows.push(
            table
                .header
                .cells
                .into_iter()
                .chain(RESULT_COLUMNS.map(String::from))
                .collect_vec(),
        );
        for row in table.rows {
            let answer = answers
                .try_next()
                .await?
                .ok_or_else(|| Kind::Internal.error("the normalizer did not answer every label"))?;
            rows.push(
                row.cells
                    .into_iter()
                    .pad_using(width, |_| String::new())
                    .chain(results(&answer))
                    .collect(),
            );
        }
    }
    let Some(target) = target else {
        return output::print(seongbun_sheet::to_csv(&rows)?);
    };
    let is_workbook = target
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
    std::fs::write(
        &target,
        if is_workbook {
            seongbun_sheet::to_xlsx(&rows)?
        } else {
            seongbun_sheet::to_csv(&rows)?
        },
    )
    .context(target.display())
}

/// The cells under [`RESULT_COLUMNS`].
fn results(answer: &NormalizeResponse) -> [String; 10] {
    let each = |text: &dyn Fn(&Ingredient) -> Option<String>| {
        answer.ingredients.iter().filter_map(text).join(" | ")
    };
    [
        each(&|found| Some(found.name.clone())),
        each(&|found| {
            Some(found.facts.as_ref()?.inci_name.clone()).filter(|name| !name.is_empty())
        }),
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
