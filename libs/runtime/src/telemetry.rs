//! Logs on standard error, and traces over OTLP.

use std::collections::HashMap;
use std::io::IsTerminal;

use http::HeaderMap;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tonic::transport::ClientTlsConfig;
use tracing::{Level, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::{Result, Settings, blocking};

const TRACE_HEADER: &str = "traceparent";

pub struct Telemetry(SdkTracerProvider);

impl Telemetry {
    /// Spans get trace ids even when none is exported, so that logs can be joined by them.
    pub fn start(service: &'static str, settings: &Settings, default_level: Level) -> Result<Self> {
        // Fails only when a provider is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let resource = Resource::builder().with_service_name(service).build();
        let mut provider = SdkTracerProvider::builder().with_resource(resource);
        let mut failure = None;
        match settings.otlp_endpoint.as_deref().map(exporter) {
            Some(Ok(exporter)) => provider = provider.with_batch_exporter(exporter),
            Some(Err(error)) => failure = Some(error),
            None => {}
        }
        let provider = provider.build();
        // Libraries log URLs and retries. Whatever matters in those comes back as an error.
        let ours = |level| Targets::new().with_target("seongbun", level);
        let traces = tracing_opentelemetry::layer().with_tracer(provider.tracer("seongbun"));
        let logs = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_target(false);
        let logs = if settings.json_logs {
            logs.json()
                .flatten_event(true)
                .with_span_list(false)
                .boxed()
        } else {
            logs.with_ansi(std::io::stderr().is_terminal())
                .compact()
                .boxed()
        };
        tracing_subscriber::registry()
            .with(traces.with_filter(ours(Level::INFO)))
            .with(logs.with_filter(ours(settings.log_level.unwrap_or(default_level))))
            .try_init()?;
        if let Some(error) = failure {
            tracing::warn!(%error, "no traces are exported: check otlp_endpoint");
        }
        Ok(Self(provider))
    }

    /// Sends the spans that are still buffered.
    pub async fn stop(self) {
        if let Err(error) = blocking(move || Ok(self.0.shutdown()?)).await {
            tracing::warn!(%error, "traces were not all exported");
        }
    }
}

fn exporter(endpoint: &str) -> Result<SpanExporter> {
    let mut exporter = SpanExporter::builder().with_tonic().with_endpoint(endpoint);
    if !endpoint.starts_with("http://") {
        exporter = exporter.with_tls_config(ClientTlsConfig::new().with_native_roots());
    }
    Ok(exporter.build()?)
}

/// The span of a request, under its caller's. Health checks and lone reads start no trace.
pub(crate) fn server_span(path: &str, headers: &HeaderMap) -> Span {
    let parent = headers
        .get(TRACE_HEADER)
        .and_then(|value| value.to_str().ok());
    if parent.is_none() && crate::access::Role::needed_for(path) != crate::access::Role::Write {
        return Span::none();
    }
    let name = path.trim_start_matches('/');
    let span = tracing::info_span!(
        parent: None, "rpc", otel.name = name, otel.kind = "server", trace_id = tracing::field::Empty
    );
    if let Some(parent) = parent {
        let carrier = HashMap::from([(TRACE_HEADER.to_owned(), parent.to_owned())]);
        // Fails only when no subscriber is installed.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&carrier));
    }
    span.record("trace_id", trace_id(&span));
    span
}

pub(crate) fn inject(headers: &mut HeaderMap) {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut carrier);
    if let Some(value) = carrier
        .get(TRACE_HEADER)
        .and_then(|value| value.parse().ok())
    {
        headers.insert(TRACE_HEADER, value);
    }
}

pub fn trace_id(span: &Span) -> Option<String> {
    let context = span.context().span().span_context().clone();
    context.is_valid().then(|| context.trace_id().to_string())
}
