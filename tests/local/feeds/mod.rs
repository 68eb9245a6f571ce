//! CSV files that arrive.

mod days;
mod loading;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use seongbun_cli::host::Host;
use seongbun_proto::coordinator::v1::{CheckFeedRequest, MaintainRequest};
use seongbun_proto::ingest_gate::v1::{FeedChunk, Load};
use seongbun_runtime::Target;
use seongbun_tests::crash::{FIRST, SECOND, prepare};
use seongbun_tests::faults::{Crash, Pause, any_write};
use seongbun_tests::processes::Process;
use seongbun_tests::*;

const NAME: &str = "marine_observation_20261201_09.csv";
const HEADER: &str = "station_id,observed_at,water_temp_c,salinity_psu,wave_height_m,wind_speed_ms";
const ROWS: &str =
    "부산,2026-12-01T09:00:00+09:00,14.5,33,1.25,7\nJEJU,2026-12-01T09:30:00+09:00,-1,34.1,,0\n";

fn ingest(world: &World, content: impl AsRef<[u8]>, flags: &[&str]) -> world::Ended {
    world.cli(
        &[
            &[
                "feeds",
                "ingest",
                "marine",
                &world.write(&format!("in/{NAME}"), content),
            ],
            flags,
        ]
        .concat(),
    )
}

async fn send(
    host: &Host,
    name: &str,
    content: String,
    accept: bool,
) -> Result<Load, tonic::Status> {
    let chunk = FeedChunk {
        feed: "marine".into(),
        file_name: name.into(),
        accept_changed_input: accept,
        content: content.into(),
        last: true,
    };
    Ok(host
        .feeds()
        .unwrap()
        .ingest_file(futures::stream::iter([chunk]))
        .await?
        .into_inner()
        .file
        .unwrap()
        .load())
}

fn counts(world: &World) -> Value {
    world.sql("SELECT (SELECT count(*) FROM marine_observation) AS raw, list(expected_record_count) AS log FROM ingest_log WHERE table_name = 'marine_observation'")
}
