//! Reports to a Discord webhook. A report that fails costs a warning and nothing else.

use std::time::Duration;

use reqwest::StatusCode;
use seongbun_proto::dq_api::v1::{RecordRequest, RecordResponse};
use seongbun_runtime::{Kind, Result, Settings, metric_text};
use serde_json::{Value, json};

use crate::book::{BACKFILL, GATE, GOLD, SILVER};

/// For a whole report, with its waits and retries.
const TIMEOUT: Duration = Duration::from_secs(5);
/// Discord counts UTF-16 units.
const MAX_UNITS: usize = 2000;
const MAX_REASONS: usize = 10;
const MAX_REASON_CHARS: usize = 110;

pub struct Report<'a> {
    pub request: &'a RecordRequest,
    pub response: &'a RecordResponse,
    /// The date's gate_status.
    pub gate: Option<f64>,
    pub replaced: bool,
}

pub async fn send(settings: &Settings, report: &Report<'_>) {
    let (Some(webhook), Some(content)) = (
        &settings.discord_webhook,
        report.text(settings.dashboard_url.as_deref()),
    ) else {
        return;
    };
    let sent = tokio::time::timeout(TIMEOUT, post(webhook.expose(), &content)).await;
    if let Err(error) =
        sent.unwrap_or_else(|_| Err(Kind::Unavailable.error("no answer within 5 s")))
    {
        tracing::warn!(%error, "the Discord report was not sent");
    }
}

async fn post(webhook: &str, content: &str) -> Result<()> {
    let client = reqwest::Client::builder()
        .user_agent(concat!("seongbun/", env!("CARGO_PKG_VERSION")))
        .build()?;
    let body = json!({ "content": content, "allowed_mentions": { "parse": [] } });
    loop {
        // The URL holds the webhook's token.
        let response = client
            .post(webhook)
            .json(&body)
            .send()
            .await
            .map_err(reqwest::Error::without_url)?;
        if response.status() != StatusCode::TOO_MANY_REQUESTS {
            return Ok(response
                .error_for_status()
                .map(drop)
                .map_err(reqwest::Error::without_url)?);
        }
        let header = response
            .headers()
            .get("retry-after")
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let wait = response
            .json::<Value>()
            .await
            .ok()
            .and_then(|body| body["retry_after"].as_f64())
            .or(header)
            .unwrap_or(1.0);
        match Duration::try_from_secs_f64(wait.max(0.1)) {
            Ok(wait) if wait < TIMEOUT => tokio::time::sleep(wait).await,
            _ => return Err(Kind::Overloaded.error(format!("Discord asks to wait {wait} s"))),
        }
    }
}

impl Report<'_> {
    /// `None` when there is nothing to say, as for a gate that passed.
    fn text(&self, dashboard: Option<&str>) -> Option<String> {
        let request = self.request;
        let stage = self.request.stage.as_str();
        let title = match stage {
            GATE if self.gate != Some(0.0) => "[올리브영 전처리] 입력 품질 게이트",
            SILVER => "[올리브영 전처리] 정제 완료",
            GOLD => "[올리브영 전처리] 성분 매칭 완료",
            BACKFILL => "[올리브영 전처리 백필] 정제 완료",
            _ => return None,
        };
        let mut lines = vec![
            format!(
                "**{title}{}**",
                if self.replaced { " (재실행)" } else { "" }
            ),
            format!("배치 날짜: {}", request.batch_date),
        ];
        for (name, value) in request
            .metrics
            .iter()
            .filter(|(name, _)| *name != "gate_status")
        {
            let unit = if name.ends_with("_rate") {
                ""
            } else if name.ends_with("_days") {
                "일"
            } else {
                "건"
            };
            lines.push(format!(
                "`{}`: {}{unit}",
                name.replace('`', "'"),
                metric_text(name, *value)
            ));
        }
        if let Some(status) = self.gate.filter(|_| [GATE, SILVER].contains(&stage)) {
            lines.push(format!(
                "게이트: {}",
                ["통과", "경고", "차단", "건너뜀"]
                    .get(status as usize)
                    .unwrap_or(&"?")
            ));
            lines.extend(
                request
                    .reasons
                    .iter()
                    .take(MAX_REASONS)
                    .map(|reason| format!("- {}", escaped(reason))),
            );
            lines.extend(
                request
                    .reasons
                    .len()
                    .checked_sub(MAX_REASONS)
                    .filter(|more| *more > 0)
                    .map(|more| format!("외 {more}건")),
            );
        }
        lines.extend(
            self.response
                .anomalies
                .iter()
                .map(|anomaly| format!("이상 징후: {}", escaped(anomaly))),
        );
        lines.extend(
            self.response
                .too_little_history
                .then(|| "이상 징후: too little history".into()),
        );

        let link = dashboard
            .map(|url| format!("\n대시보드: <{url}>"))
            .unwrap_or_default();
        let mut room = MAX_UNITS.saturating_sub(link.encode_utf16().count());
        let fits = |line: &String| {
            room.checked_sub(line.encode_utf16().count() + 1)
                .inspect(|left| room = *left)
                .is_some()
        };
        Some(
            lines
                .into_iter()
                .take_while(fits)
                .collect::<Vec<_>>()
                .join("\n")
                + &link,
        )
    }
}

/// Folder names and people's reasons stay text: no Markdown, link, mention or new line.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars().take(MAX_REASON_CHARS) {
        if "\\*_~`|<>[]@#".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
        + if text.chars().count() > MAX_REASON_CHARS {
            "…"
        } else {
            ""
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(stage: &str, gate: f64, reasons: Vec<String>) -> Option<String> {
        let metrics = [("silver_ok".into(), 1234.0), ("error_rate".into(), 0.4187)].into();
        let request = RecordRequest {
            batch_date: "2026-07-30".into(),
            stage: stage.into(),
            metrics,
            reasons,
            ..Default::default()
        };
        Report {
            request: &request,
            response: &RecordResponse::default(),
            gate: Some(gate),
            replaced: true,
        }
        .text(Some("https://grafana.example/d"))
    }

    #[test]
    fn a_report_has_its_title_date_metrics_verdict_and_link() {
        let expected = "**[올리브영 전처리] 정제 완료 (재실행)**\n배치 날짜: 2026-07-30\n`error_rate`: 41.9%\n`silver_ok`: 1,234건\n\
                        게이트: 경고\n- \\@everyone \\[a\\](b)\n대시보드: <https://grafana.example/d>";
        assert_eq!(
            text(SILVER, 1.0, vec!["@everyone\n[a](b)".into()]).unwrap(),
            expected
        );
        assert_eq!(text(GATE, 0.0, vec![]), None);
    }

    #[test]
    fn a_long_report_keeps_to_the_limits_and_keeps_its_link() {
        let short = text(GATE, 2.0, vec!["a".into(); 25]).unwrap();
        assert!(
            short.matches("- a").count() == 10 && short.contains("외 15건"),
            "{short}"
        );
        let long = text(GATE, 2.0, vec!["😀_".repeat(900); 25]).unwrap();
        assert!(long.encode_utf16().count() <= MAX_UNITS && long.ends_with("/d>"));
    }
}
