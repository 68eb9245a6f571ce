//! The `seongbun` command. It hosts every service in one process, or is the client of remote ones.

mod aliases;
mod app;
mod args;
mod avoid;
mod backfill;
mod demo;
mod doctor;
mod explain;
mod feed_file;
mod feeds;
mod files;
mod gate;
pub mod host;
mod import;
mod label;
mod label_sheet;
mod markets;
mod modes;
mod normalize;
mod output;
mod questions;
mod reference;
mod run;
pub mod samples;
mod shadow;
mod sources;
mod sql;
mod status;
mod summary;
mod task;
mod transfer;
mod upkeep;
mod values;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use seongbun_runtime::telemetry::Telemetry;
use seongbun_runtime::{Env, Error, Result, Settings};
use tracing::Level;

use crate::app::{App, Exit};
use crate::args::{Arguments, Command};
use crate::host::Host;
use crate::output::Output;

const USAGE: u8 = 2;

pub fn main() -> ExitCode {
    if let Some(service) = aliases::service() {
        return service();
    }
    let arguments = Arguments::parse();
    let settings = match &arguments.command {
        Command::Demo => demo::settings(&arguments),
        _ => Settings::load(arguments.flags()),
    };
    let settings = match settings {
        Ok(settings) => settings,
        Err(error) => return fail(&error, USAGE),
    };
    let ended = seongbun_runtime::runtime().and_then(|runtime| {
        let ended = runtime.block_on(hosted(arguments, settings));
        // All that must finish has been waited for. A read of standard input may never end.
        runtime.shutdown_background();
        ended
    });
    match ended {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => fail(&error, Exit::Failed as u8),
    }
}

fn fail(error: &Error, code: u8) -> ExitCode {
    output::error(error);
    ExitCode::from(code)
}

async fn hosted(arguments: Arguments, settings: Settings) -> Result<Exit> {
    let serves = matches!(arguments.command, Command::Serve { .. });
    let telemetry = Telemetry::start(
        "seongbun",
        &settings,
        if serves { Level::INFO } else { Level::WARN },
    )?;
    output::WARNS_IN_LOG.store(settings.json_logs, std::sync::atomic::Ordering::Relaxed);
    let out = Output {
        json: settings.json,
    };
    let env = Env::new(settings);
    let ended = match Host::new(&env) {
        Ok(host) => dispatch(App { host, out }, arguments.command).await,
        Err(error) => Err(error),
    };
    env.stop().await;
    telemetry.stop().await;
    ended
}

async fn dispatch(app: App, command: Command) -> Result<Exit> {
    match command {
        Command::Run(options) if options.shadow.is_some() => {
            return shadow::run(&app, options).await;
        }
        Command::Run(options) => return run::run(&app, options.request()).await,
        Command::Mode(mode) => return modes::run(&app, mode).await,
        Command::Feeds(command) => return feeds::run(&app, command).await,
        Command::Sources(command) => return sources::run(&app, command).await,
        Command::Doctor => return doctor::check(&app).await,
        Command::Demo => return demo::run(&app).await,
        Command::Probe => doctor::probe(&app).await,
        Command::Task(task) => task::run(&app.host, task).await,
        Command::Serve { .. } => app.host.serve().await,
        Command::Reference(command) => reference::run(&app, command).await,
        Command::Import(options) => import::run(&app, options).await,
        Command::Gate(command) => gate::bars(&app, command).await,
        Command::Cancel { batch_date } => run::cancel(&app, batch_date).await,
        Command::Normalize(options) => normalize::run(&app, options).await,
        Command::Translate(options) => markets::translate(&app, options).await,
        Command::Check(options) => markets::check(&app, options).await,
        Command::Question(question) => questions::run(&app, question).await,
        Command::Lookup { query } => label::look_up(&app, query).await,
        Command::Sql { query } => sql::run(&app, query).await,
        Command::Status { attempts } => status::show(&app, attempts).await,
        Command::Explain { search, batch_date } => {
            explain::run(&app, search.join(" "), batch_date).await
        }
        Command::Backfill(options) => backfill::run(&app, options).await,
        Command::Rollback(options) => upkeep::rollback(&app, options).await,
        Command::Reconcile(options) => upkeep::reconcile(&app, options).await,
        Command::ExportGraph => upkeep::export_graph(&app).await,
        Command::Maintain(options) => upkeep::maintain(&app, options).await,
        Command::Backup { target } => transfer::back_up(&app, &target).await,
        Command::Restore { backup } => transfer::restore(&app, &backup).await,
        Command::Relocate { moved } => transfer::relocate(&app, moved).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "seongbun", &mut script);
            output::print(String::from_utf8(script)?)
        }
    }
    .map(|()| Exit::Done)
}
