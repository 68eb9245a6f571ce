//! The commands between batches: rollback, reconcile, export-graph and maintain.

use seongbun_proto::common::v1::Maintenance;
use seongbun_proto::coordinator::v1::{MaintainRequest, ReconcileRequest, RollbackRequest};
use seongbun_proto::graph_sync::v1::{ExportRequest, Method, SyncResponse};
use seongbun_runtime::{Result, thousands};

use crate::app::App;
use crate::args::{Maintain, Reconcile, Rollback};
use crate::output::{self, Page};

pub async fn rollback(
    app: &App,
    Rollback {
        to,
        dry_run,
        confirm_removals,
        skip_graph,
    }: Rollback,
) -> Result<()> {
    let request = RollbackRequest {
        to: to.clone(),
        dry_run,
        confirm_removals,
        skip_graph,
    };
    let response = app
        .host
        .coordinator()?
        .rollback(request)
        .await?
        .into_inner();
    for warning in &response.warnings {
        output::warn(warning);
    }
    app.out.show(&response, |page, response| {
        page.table(
            &["table", "later rows"],
            response
                .rows_removed
                .iter()
                .map(|(table, rows)| [table.clone(), thousands(*rows)]),
        );
        for graph in response
            .graph
            .iter()
            .filter(|graph| graph.method() != Method::NotConfigured)
        {
            drift(page, graph);
        }
        let dates = if response.dates.is_empty() {
            "no date".into()
        } else {
            response.dates.join(", ")
        };
        page.heading(if dry_run {
            format!("Dry run: going back to {to} would undo {dates}.")
        } else {
            format!("The lake is back at {to}. Undone: {dates}.")
        });
    })
}

pub async fn reconcile(
    app: &App,
    Reconcile {
        apply,
        confirm_removals,
    }: Reconcile,
) -> Result<()> {
    let request = ReconcileRequest {
        apply,
        confirm_removals,
    };
    let response = app
        .host
        .coordinator()?
        .reconcile(request)
        .await?
        .into_inner();
    app.out.show(&response, |page, response| {
        drift(page, response);
        page.list("The first differences", &response.examples);
        page.heading(match (response.examples.is_empty(), apply) {
            (true, _) => "The graph equals Silver.",
            (false, true) => "Mended: the graph equals Silver.",
            (false, false) => "The graph has drifted. Pass --apply to mend it.",
        });
    })
}

fn drift(page: &mut Page, graph: &SyncResponse) {
    if graph.edges_restored + graph.edges_not_restored > 0 {
        page.line(format_args!(
            "Other teams' edges: {} restored, and {} not, since their other ends were not found.",
            thousands(graph.edges_restored),
            thousands(graph.edges_not_restored)
        ));
    }
    let [new, removed, changed] =
        [graph.new_count, graph.removed_count, graph.changed_count].map(thousands);
    page.line(format_args!(
        "Products in the graph: {new} missing, {removed} extra, {changed} different."
    ));
    if !graph.backup.is_empty() {
        page.line(format_args!(
            "The removed ones are saved in {}.",
            graph.backup
        ));
    }
}

pub async fn export_graph(app: &App) -> Result<()> {
    let response = app
        .host
        .coordinator()?
        .export_graph(ExportRequest {})
        .await?
        .into_inner();
    app.out.show(&response, |page, response| {
        page.table(
            &["folder in the bucket", "rows"],
            response
                .rows
                .iter()
                .map(|(folder, rows)| [folder.clone(), thousands(*rows)]),
        );
    })
}

pub async fn maintain(app: &App, options: Maintain) -> Result<()> {
    let request = MaintainRequest {
        dry_run: options.dry_run,
        retain_days: options.retain_days,
        grace_hours: options.grace_hours,
        ignore_checkpoint: options.ignore_checkpoint,
    };
    let response = app
        .host
        .coordinator()?
        .maintain(request)
        .await?
        .into_inner();
    app.out.show(&response, |page, response| {
        let touched: Vec<_> = response
            .tables
            .iter()
            .filter(|table| !is_untouched(table))
            .collect();
        if touched.is_empty() {
            return page.line("Nothing to do.");
        }
        let header = [
            "",
            "snapshots expired",
            "files compacted",
            "files deleted",
            "KiB",
            "",
        ];
        page.table(&header, touched.into_iter().map(maintenance_row));
        page.heading(if options.dry_run {
            "Dry run: nothing was written."
        } else {
            "Done."
        });
    })
}

fn is_untouched(table: &Maintenance) -> bool {
    *table
        == Maintenance {
            name: table.name.clone(),
            ..Maintenance::default()
        }
}

fn maintenance_row(table: &Maintenance) -> [String; 6] {
    [
        table.name.clone(),
        thousands(table.snapshots_expired),
        thousands(table.files_compacted),
        thousands(table.files_deleted),
        thousands((table.bytes_deleted / 1024) as f64),
        table.note.clone(),
    ]
}
