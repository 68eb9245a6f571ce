//! What goes into Bronze and what is kept out of a batch: `seongbun import` and `seongbun gate`.

use seongbun_proto::ingest_gate::v1::{
    ExcludeRequest, Exclusion, ImportProductsRequest, ImportProductsResponse,
};
use seongbun_runtime::{Result, thousands};

use crate::app::App;
use crate::args::{Gate, Import};
use crate::files;
use crate::output::{self, Page};

pub async fn import(app: &App, Import { file, shop, sheet }: Import) -> Result<()> {
    let file = Some(files::read(&file, sheet.encoding.as_deref())?);
    let request = ImportProductsRequest {
        file,
        shop: shop.unwrap_or_default(),
        columns: sheet.map.into_iter().collect(),
    };
    let response = app
        .host
        .gate()?
        .import_products(request)
        .await?
        .into_inner();
    for warning in &response.warnings {
        output::warn(warning);
    }
    app.out.show(&response, imported)
}

fn imported(page: &mut Page, response: &ImportProductsResponse) {
    let columns = response.columns.iter();
    page.table(
        &["field", "column"],
        columns.map(|(field, header)| [field.clone(), header.clone()]),
    );
    let ImportProductsResponse { shop, run_id, .. } = response;
    let rows = thousands(response.rows);
    if response.unchanged {
        page.heading(format_args!(
            "The run {run_id} of {shop} already has these {rows} products, so nothing was written."
        ));
    } else {
        page.heading(format_args!(
            "Imported {rows} products as the run {run_id} of {shop}. `seongbun run` takes them into Silver."
        ));
    }
}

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
            lift: false,
        },
        Gate::Lift { run, category } => ExcludeRequest {
            exclusion: bar(run, category, String::new()),
            lift: true,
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
