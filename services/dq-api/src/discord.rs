//! Reports to a Discord webhook. A report that fails costs a warning and nothing else.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use reqwest::header::RETRY_AFTER;
use reqwest::{RequestBuilder, Response, StatusCode};
use seongbun_proto::GateStatus;
use seongbun_proto::dq_api::v1::{RecordRequest, RecordResponse};
use seongbun_runtime::{Kind, Result, Settings, metric_text};
use seongbun_tables::stages::{BACKFILL, GATE, GOLD, SILVER};
use serde_json::{Value, json};

/// For a whole report, with its waits and retries.
const TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_WAIT_SECONDS: f64 = 1.0;
const SHORTEST_WAIT_SECONDS: f64 = 0.1;
/// Discord counts UTF-16 units.
const MAX_UNITS: usize = 2000;
const MAX_REASONS: usize = 10;
const MAX_REASON_CHARS: usize = 110;

pub struct Report<'a> {
    pub request: &'a RecordRequest,
    pub response: &'a RecordResponse,
    /// That of the request's date.
    pub gate: Option<GateStatus>,
    /// The stage had earlier metrics for that date.
    pub replaced: bool,
}

pub async fn send(settings: &Settings, report: &Report<'_>) {
    let Some(webhook) = &settings.discord_webhook else {
        return;
    };
    let Some(content) = report.text(settings.dashboard_url.as_deref()) else {
        return;
    };
    let sent = tokio::time::timeout(TIMEOUT, post(webhook.expose(), &content)).await;
    if let Err(error) =
        sent.unwrap_or_else(|_| Err(Kind::Unavailable.error("no answer within 5 s")))
    {
        tracing::warn!(%error, "the Discord report was not sent");
    }
}

/// Why a post did not arrive.
enum Failure {
    RateLimited(Duration),
    Other(reqwest::Error),
}

async fn post(webhook: &str, content: &str) -> Result<()> {
    let client = reqwest::Client::builder()
        .user_agent(concat!("seongbun/", env!("CARGO_PKG_VERSION")))
        .build()?;
    let mut url = reqwest::Url::parse(webhook)?;
    // Without it, Discord answers 204 even for a message that it does not save.
    let others: Vec<(String, String)> = url
        .query_pairs()
        .into_owned()
        .filter(|(name, _)| name != "wait")
        .collect();
    url.query_pairs_mut()
        .clear()
        .extend_pairs(others)
        .append_pair("wait", "true");
    let body = json!({ "content": content, "allowed_mentions": { "parse": [] } });
    let posted = (|| post_once(client.post(url.clone()).json(&body)))
        .retry(ConstantBuilder::new().without_max_times())
        .adjust(|failure, _| match failure {
            Failure::RateLimited(wait) if *wait < TIMEOUT => Some(*wait),
            _ => None,
        })
        .await;
    match posted {
        Ok(()) => Ok(()),
        Err(Failure::RateLimited(wait)) => {
            Err(Kind::Overloaded.error(format!("Discord asks to wait {} s", wait.as_secs_f64())))
        }
        // The URL holds the webhook's token.
        Err(Failure::Other(error)) => Err(error.without_url().into()),
    }
}

async fn post_once(request: RequestBuilder) -> Result<(), Failure> {
    let response = request.send().await.map_err(Failure::Other)?;
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        return Err(Failure::RateLimited(wait_asked_for(response).await));
    }
    response.error_for_status().map_err(Failure::Other)?;
    Ok(())
}

/// The body has it in fractions of a second, and the header in whole ones.
async fn wait_asked_for(response: Response) -> Duration {
    let in_header = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    let in_body = response
        .json::<Value>()
        .await
        .ok()
        .and_then(|body| body["retry_after"].as_f64());
    let seconds = in_body.or(in_header).unwrap_or(DEFAULT_WAIT_SECONDS);
    Duration::try_from_secs_f64(seconds.max(SHORTEST_WAIT_SECONDS)).unwrap_or(Duration::MAX)
}

impl Report<'_> {
    /// `None` when there is nothing to say, as for a gate that passed.
    fn text(&self, dashboard: Option<&str>) -> Option<String> {
        let request = self.request;
        let stage = self.request.stage.as_str();
        let title = match stage {
            GATE if self.gate != Some(GateStatus::Passed) => "[올리브영 전처리] 입력 품질 게이트",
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
        if !request.allergen_news.is_empty() {
            lines.push("알레르기 유발성분이 추가된 제품:".into());
            let news = request.allergen_news.iter();
            lines.extend(news.map(|product| format!("- {}", escaped(product))));
        }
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
            lines.push(format!("게이트: {}", in_korean(status)));
            lines.extend(
                request
                    .reasons
                    .iter()
                    .take(MAX_REASONS)
                    .map(|reason| format!("- {}", escaped(reason))),
            );
            if request.reasons.len() > MAX_REASONS {
                lines.push(format!("외 {}건", request.reasons.len() - MAX_REASONS));
            }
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
        let room = MAX_UNITS.saturating_sub(link.encode_utf16().count());
        Some(first_lines(lines, room) + &link)
    }
}

fn in_korean(status: GateStatus) -> &'static str {
    match status {
        GateStatus::Passed => "통과",
        GateStatus::Warned => "경고",
        GateStatus::Blocked => "차단",
        GateStatus::Overridden => "건너뜀",
    }
}

/// As many whole lines as fit in this many UTF-16 units.
fn first_lines(lines: Vec<String>, room: usize) -> String {
    let mut kept = Vec::new();
    let mut units = 0;
    for line in lines {
        units += line.encode_utf16().count() + 1;
        if units > room {
            break;
        }
        kept.push(line);
    }
    kept.join("\n")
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

    fn text(stage: &str, gate: GateStatus, reasons: Vec<String>) -> Option<String> {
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
            text(SILVER, GateStatus::Warned, vec!["@everyone\n[a](b)".into()]).unwrap(),
            expected
        );
        assert_eq!(text(GATE, GateStatus::Passed, vec![]), None);
    }

    #[test]
    fn a_long_report_keeps_to_the_limits_and_keeps_its_link() {
        let short = text(GATE, GateStatus::Blocked, vec!["a".into(); 25]).unwrap();
        assert!(
            short.matches("- a").count() == 10 && short.contains("외 15건"),
            "{short}"
        );
        let long = text(GATE, GateStatus::Blocked, vec!["😀_".repeat(900); 25]).unwrap();
        assert!(long.encode_utf16().count() <= MAX_UNITS && long.ends_with("/d>"));
    }
}
