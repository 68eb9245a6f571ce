//! `seongbun gate`: what is kept out of a batch.

use seongbun_proto::ingest_gate::v1::{ExcludeRequest, Exclusion};
use seongbun_runtime::Result;

use crate::app::App;
use crate::args::Gate;

pub async fn bars(app: &App, command: Gate) -> Result<()> {
    let bar = |run_id, category: Option<String>, reason| {
        Some(Exclusion {
            run_id,
            category: category.unwrap_or_default(),
            reason,
        })
    };
    let request = match command {
        Gate::Exclude {
            run,
            category,
            reason,
        } => ExcludeRequest {
            exclusion: bar(run, category, reason),
            ..ExcludeRequest::default()
        },
        Gate::Lift { run, category } => ExcludeRequest {
            exclusion: bar(run, category, String::new()),
            lift: true,
            ..ExcludeRequest::default()
        },
        Gate::List => ExcludeRequest::default(),
    };
    let response = app.host.gate()?.exclude(request).await?.into_inner();
    app.out.show(&response, |page, response| {
        let row = |bar: &Exclusion| {
            [
                bar.run_id.clone(),
                if bar.category.is_empty() {
                    "all".into()
                } else {
                    bar.category.clone()
                },
                bar.reason.clone(),
            ]
        };
        match response.exclusions.as_slice() {
            [] => page.line("No run is barred."),
            bars => page.table(&["barred run", "category", "reason"], bars.iter().map(row)),
        }
    })
}
