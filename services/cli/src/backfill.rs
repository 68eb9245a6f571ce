//! `seongbun backfill`, which is also a mode of the container. It always prints JSON.

use std::io::IsTerminal;

use seongbun_proto::coordinator::v1::BackfillRequest;
use seongbun_runtime::{Kind, Result};
use serde_json::json;

use crate::app::App;
use crate::args::Backfill;
use crate::modes::{require_durable, switch, variable};
use crate::output;

pub async fn run(app: &App, options: Backfill) -> Result<()> {
    let request = match options.source_run_id {
        Some(source_run_id) => BackfillRequest {
            source_run_id,
            batch_date: options.batch_date.unwrap_or_default(),
            apply: options.apply,
            confirm_source_run_id: options.confirm.unwrap_or_default(),
            allow_incomplete: options.allow_incomplete,
        },
        None => from_environment(app)?,
    };
    let response = app
        .host
        .coordinator()?
        .backfill(request)
        .await?
        .into_inner();
    for refusal in &response.refusals {
        output::warn(format_args!("to apply would be refused: {refusal}"));
    }
    let result = match response.result.as_str() {
        "" => json!(response),
        result => json!({ "result": result, "metrics": response.metrics }),
    };
    output::print(if std::io::stdout().is_terminal() {
        format!("{result:#}\n")
    } else {
        format!("{result}\n")
    })
}

fn from_environment(app: &App) -> Result<BackfillRequest> {
    let missing = || {
        Kind::Invalid
            .error("name the crawl: `seongbun backfill 20260727`, or BACKFILL_SOURCE_RUN_ID")
    };
    let source_run_id = variable("BACKFILL_SOURCE_RUN_ID").ok_or_else(missing)?;
    require_durable(app)?;
    let apply = match variable("BACKFILL_MODE")
        .map(|mode| mode.to_lowercase())
        .as_deref()
    {
        None | Some("dry-run" | "dry_run") => false,
        Some("apply") => true,
        Some(other) => {
            return Err(Kind::Invalid.error(format!(
                "BACKFILL_MODE: expected dry-run or apply, not {other:?}"
            )));
        }
    };
    Ok(BackfillRequest {
        source_run_id,
        batch_date: variable("BATCH_DATE").unwrap_or_default(),
        apply,
        confirm_source_run_id: variable("BACKFILL_CONFIRM_SOURCE_RUN_ID").unwrap_or_default(),
        allow_incomplete: switch("BACKFILL_ALLOW_INCOMPLETE")?,
    })
}
