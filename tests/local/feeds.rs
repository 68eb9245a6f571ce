//! CSV files that arrive.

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

#[test]
fn a_repeat_is_skipped_a_change_fails_and_neither_writes() {
    let world = World::default();
    assert!(
        ingest(&world, format!("{HEADER}\n{ROWS}"), &[])
            .ok()
            .contains("Loaded")
    );
    let lake = |world: &World| {
        world
            .files()
            .into_iter()
            .filter(|(path, _)| !path.ends_with(NAME))
            .collect::<Vec<_>>()
    };
    let before = lake(&world);
    assert!(
        ingest(&world, format!("{HEADER}\n{ROWS}"), &[])
            .ok()
            .contains("Skip")
    );
    ingest(
        &world,
        format!("{HEADER}\n{}", ROWS.replace("14.5", "14.6")),
        &[],
    )
    .fails(1, "its content differs");
    let longer = format!("{HEADER}\n{ROWS}MOKPO,2026-12-01 09:00,1,1,1,1");
    ingest(&world, &longer, &[])
        .fails(1, "its row count differs: 2 rows were loaded, and it has 3");
    assert_eq!(lake(&world), before);
    assert!(
        ingest(&world, &longer, &["--accept-changed-input"])
            .ok()
            .contains("Replaced")
    );
    assert_eq!(counts(&world), json!([{ "raw": 3, "log": [3] }]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_rows_saved_another_way_are_the_same_content() {
    let world = World::default();
    let clean = format!("{HEADER}\n{ROWS}");
    let host = world.host();
    assert_eq!(
        send(&host, NAME, clean.clone(), false).await.unwrap(),
        Load::Loaded
    );
    let times = [
        "2026-12-01 09:30",
        "2026/12/01 9:30:00",
        "2026. 12. 1. 오전 9:30:00",
        "2026년 12월 1일 9시 30분",
        "12/1/26 9:30 AM",
        "01.12.2026 09:30",
        "1 Dec 2026 09:30",
        "December 1, 2026 9:30",
        "Tue, 01 Dec 2026 00:30:00 GMT",
        "20261201T093000+0900",
        "202612010930",
        "2026-12-01 00:30:00.000Z",
        "2026-12-01 09:30:00 +09",
        "1796085000",
    ];
    let others = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(',', ";").replace('.', ","),
        format!("Buoy readings, hourly\n\n{}\n\t\t\n{}\n", HEADER.to_uppercase(), ROWS).replace(',', "\t"),
        format!("{HEADER}\n\n,,,,,\n{}", ROWS.lines().rev().collect::<Vec<_>>().join(&format!("\n{HEADER}\n"))),
        "Wind Speed (ms),note,wave_height_m,salinity_psu,water_temp_c,observed_at,station_id\n\
         7.0,\"a,\nb\",1.250,３３,1.45e1,2026-12-01 09:00, \u{1107}\u{116e}\u{1109}\u{1161}\u{11ab}\n-0,,,34.10,−1,2026-12-01 09:30,JEJU"
            .into(),
    ];
    for text in times
        .map(|time| clean.replace("2026-12-01T09:30:00+09:00", &format!("\"{time}\"")))
        .into_iter()
        .chain(others)
    {
        assert_eq!(
            send(&host, NAME, text.clone(), false).await.expect(&text),
            Load::Skipped,
            "{text}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_file_fails_with_its_line_and_column() {
    let world = World::default();
    let host = world.host();
    let clean = format!(
        "Title\r\n\r\n{HEADER}\r\n\r\n{}",
        ROWS.replace('\n', "\r\n")
    );
    for (old, new, message) in [
        (
            "34.1",
            "salty",
            "line 6, column 4 (salinity_psu): \"salty\" is not a number",
        ),
        ("34.1", "NaN", "is not a number"),
        (
            "14.5",
            "99",
            "line 5, column 3 (water_temp_c): \"99\" is out of range: over 45",
        ),
        ("JEJU", "", "line 6, column 1 (station_id): \"\" is empty"),
        ("T09:30", "T10:30", "outside the period"),
        ("2026-12-01T09:30:00+09:00", "soon", "is not a time"),
        (
            "JEJU,2026-12-01T09:30",
            "부산,2026-12-01T09:00",
            "line 6 has the same station_id and observed_at as line 5",
        ),
        (
            ",,0\r\n",
            "",
            "line 6, column 5 (wave_height_m): the row ends before it",
        ),
        ("1.25", "1,25", "line 5: it has 7 cells under 6 headers"),
        ("JEJU", "\"JEJU", "line 6: a quotation mark is never closed"),
        (
            "JEJU",
            &"x".repeat(2 << 20),
            "line 6: the row is over 1 MiB",
        ),
        (
            "salinity_psu",
            "salt",
            "no header with these columns: salinity_psu",
        ),
    ] {
        let error = send(&host, NAME, clean.replace(old, new), false)
            .await
            .unwrap_err();
        assert!(
            error.message().contains(message) && error.message().contains(NAME),
            "{error}"
        );
    }
    assert!(
        send(&host, "other.csv", clean.clone(), false)
            .await
            .unwrap_err()
            .message()
            .contains("are named marine_observation_")
    );
    let cut = FeedChunk {
        feed: "marine".into(),
        file_name: NAME.into(),
        content: clean.into(),
        ..FeedChunk::default()
    };
    assert!(
        host.feeds()
            .unwrap()
            .ingest_file(futures::stream::iter([cut]))
            .await
            .unwrap_err()
            .message()
            .contains("ended before")
    );
    ingest(
        &world,
        [HEADER.as_bytes(), b"\n\xba\xce,2026-12-01 09:00,1,1,1,1"].concat(),
        &[],
    )
    .fails(1, "declare its encoding");
    assert_eq!(counts(&world), json!([{ "raw": 0, "log": null }]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_at_any_write_neither_doubles_nor_loses_rows() {
    for moment in 0.. {
        let world = World::default();
        let crash = Crash::at(moment, any_write);
        let env = world.env(None, Some(crash.clone()));
        let _ = send(
            &Host::new(&env).unwrap(),
            NAME,
            format!("{HEADER}\n{ROWS}"),
            false,
        )
        .await;
        env.stop().await;
        send(&world.host(), NAME, format!("{HEADER}\n{ROWS}"), false)
            .await
            .unwrap();
        let lake = world.lake();
        let feed = seongbun_feed::Feed::named(&world.lake(), "marine")
            .await
            .unwrap();
        let log: Vec<_> = feed
            .logged(&lake)
            .await
            .unwrap()
            .into_values()
            .map(|row| row.expected_record_count)
            .collect();
        assert_eq!(
            (
                lake.count(&feed.raw_table(), Default::default())
                    .await
                    .unwrap(),
                log
            ),
            (2, vec![2]),
            "after moment {moment}"
        );
        if !crash.happened() {
            return assert!(moment > 20);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_feed_loads_while_a_batch_runs_and_outlives_a_rollback_and_maintenance() {
    let world = prepare(World::default(), SECOND).await;
    let pause = Pause::at(2, |target, what| {
        target == Target::Catalog && what.contains("oliveyoung_silver")
    });
    let host = Host::new(&world.env(None, Some(pause.clone()))).unwrap();
    let (summary, ()) = tokio::join!(world::run_on(&host, batch(SECOND)), async {
        pause.paused.cancelled().await;
        ingest(&world, format!("{HEADER}\n{ROWS}"), &[]).ok();
        pause.wake.cancel();
    });
    world::expect(summary, Outcome::Done, "");
    world
        .cli(&["feeds", "rollup", "marine", "--date", "2026-12-01"])
        .ok();
    world.cli(&["rollback", "--to", FIRST]).ok();
    world.clock.advance(TimeDelta::days(40));
    let done = world
        .host()
        .coordinator()
        .unwrap()
        .maintain(MaintainRequest::default())
        .await
        .unwrap()
        .into_inner();
    assert!(
        ["marine_observation", "marine_observation_daily"]
            .iter()
            .all(|name| done.tables.iter().any(|table| table.name == *name))
    );
    assert_eq!(counts(&world), json!([{ "raw": 2, "log": [2] }]));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_hour_is_overdue_30_minutes_after_its_end() {
    let world = World::default();
    let host = world.host();
    send(&host, NAME, format!("{HEADER}\n{ROWS}"), false)
        .await
        .unwrap();
    world.clock.advance(
        "2026-12-01T11:29:00+09:00"
            .parse::<chrono::DateTime<Utc>>()
            .unwrap()
            - Utc::now(),
    );
    for overdue in [vec![], vec!["20261201_10"]] {
        let state = host
            .feeds()
            .unwrap()
            .check_feed(CheckFeedRequest {
                feed: "marine".into(),
            })
            .await
            .unwrap()
            .into_inner();
        assert_eq!(state.overdue, overdue);
        let recorded = world.sql("SELECT metric_value::INT AS n FROM dq_metrics WHERE stage = 'feed_marine' AND metric_name = 'files_overdue'");
        assert_eq!(recorded, json!([{ "n": overdue.len() }]));
        assert!(host.lake.env().metrics.render().unwrap().contains(&format!(
            "feed_files_overdue{{feed=\"marine\"}} {}",
            overdue.len()
        )));
        world.clock.advance(TimeDelta::minutes(2));
    }
}

/// A running `feeds watch`, and the lines that it prints.
struct Watcher(Process, Receiver<String>);

impl Watcher {
    fn start(world: &World) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = world.command("seongbun");
        command
            .args(["feeds", "watch", "marine", "in"])
            .stdin(Stdio::null())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer);
        let process = Process(command.spawn().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let watcher = Self(process, lines);
        watcher.until("Watching", 1);
        watcher
    }

    /// Gives the lines up to then.
    fn until(&self, text: &str, times: usize) -> String {
        let mut seen = String::new();
        while seen.matches(text).count() < times {
            seen += &(self.1.recv_timeout(Duration::from_secs(90)).expect(&seen) + "\n");
        }
        seen
    }
}

#[test]
fn a_watched_day_with_every_mishap_rolls_up_as_its_files_say() {
    let world = World::default();
    let name = |hour: usize| format!("marine_observation_20261201_{hour:02}.csv");
    let files: Vec<_> = (0..24)
        .map(|hour| {
            world
                .cli(&[
                    "feeds",
                    "generate",
                    "marine",
                    "--hour",
                    &format!("20261201_{hour:02}"),
                    "--out",
                    "made",
                ])
                .ok();
            std::fs::read_to_string(world.path("made").join(name(hour))).unwrap()
        })
        .collect();
    let drop_in = |hour: usize, text: &str| world.write(&format!("in/{}", name(hour)), text);
    // A writer that stops at the end of a row, where the half would be a valid file.
    let begin = |hour: usize| {
        let mut file = std::fs::File::create(drop_in(hour, "")).unwrap();
        let half = files[hour].match_indices('\n').nth(9).unwrap().0 + 1;
        file.write_all(&files[hour].as_bytes()[..half]).unwrap();
        (file, files[hour][half..].to_owned())
    };
    let early = begin(20);
    let watcher = Watcher::start(&world);
    let slow = begin(21);
    drop_in(22, "not,a,reading");
    for hour in [7, 3, 11, 0, 9, 1, 5, 2, 10, 4, 8, 6] {
        drop(drop_in(hour, &files[hour]));
    }
    let mut log = watcher.until("Loaded", 12);
    drop_in(3, &files[3].replace(',', ";"));
    log += &watcher.until("Skip", 1);
    drop_in(4, &files[4].replace("JEJU", "ULSAN"));
    log += &watcher.until("its content differs", 1);
    assert!(
        log.contains("_22.csv: it has no header")
            && !log.contains("_20.csv")
            && !log.contains("_21.csv"),
        "{log}"
    );
    for (mut file, rest) in [early, slow] {
        file.write_all(rest.as_bytes()).unwrap();
    }
    watcher.until("Loaded", 2);
    watcher.0.signal("KILL");

    for (hour, file) in files.iter().enumerate().take(20).skip(12) {
        drop(drop_in(hour, file));
    }
    let watcher = Watcher::start(&world);
    watcher.until("Loaded", 8);
    assert!(
        world
            .cli(&["feeds", "rollup", "marine", "--date", "2026-12-01"])
            .ok()
            .contains("Missing: 20261201_22, 20261201_23")
    );
    drop_in(23, &files[23]);
    // A file that the watcher checked again during the command above may have rolled the day up
    // too.
    watcher.until("Loaded", 1);
    watcher.until("Rolled up", 1);

    let mut expected: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for line in files
        .iter()
        .enumerate()
        .filter(|(hour, _)| *hour != 22)
        .flat_map(|(_, text)| text.lines().skip(1))
    {
        let cells: Vec<_> = line.split(',').collect();
        expected
            .entry(cells[0])
            .or_default()
            .push(cells[2].parse().unwrap());
    }
    let mut csv =
        csv::Reader::from_path(world.path("bucket/feeds/marine/marine_observation_20261201.csv"))
            .unwrap();
    let in_file: Vec<BTreeMap<String, String>> = csv.deserialize().map(Result::unwrap).collect();
    let in_table = world.sql("FROM marine_observation_daily ORDER BY station_id");
    assert_eq!((in_file.len(), in_table.as_array().unwrap().len()), (5, 5));
    for (place, (station, heat)) in expected.into_iter().enumerate() {
        let row = &in_file[place];
        let stored = &in_table[place];
        assert_eq!(
            [&row["station_id"], &row["readings"], &row["missing_hours"]],
            [station, "138", "22"]
        );
        let mean = heat.iter().sum::<f64>() / 138.0;
        let most = heat.into_iter().fold(f64::MIN, f64::max);
        for (column, value) in [("avg_water_temp_c", mean), ("max_water_temp_c", most)] {
            assert!(
                (row[column].parse::<f64>().unwrap() - value).abs() < 6e-4
                    && (stored[column].as_f64().unwrap() - value).abs() < 6e-4
            );
        }
    }
}

#[test]
fn the_tutorials_feed_works_with_no_code() {
    let world = World::default();
    let page = include_str!("../../docs/feeds.md");
    let block = |kind: &str| {
        page.split(&format!("```{kind}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    world.write("feeds/sales.toml", block("toml"));
    world.write(
        "매출_2026-12-01.csv",
        seongbun_sheet::named_encoding("cp949")
            .unwrap()
            .encode(block("csv"))
            .0,
    );
    for command in page
        .lines()
        .filter_map(|line| line.strip_prefix("seongbun feeds "))
        .filter(|line| line.contains(" sales "))
    {
        world
            .cli(&[vec!["feeds"], command.split(' ').collect()].concat())
            .ok();
    }
    let written =
        std::fs::read_to_string(world.path("bucket/feeds/sales/sales_20261201.csv")).unwrap();
    assert_eq!(written.trim_start_matches('\u{feff}'), block("text"));

    world.write(
        "feeds/sales.toml",
        block("toml").replace("\"integer\", min = 0", "\"number\", min = 0"),
    );
    let made = world
        .cli(&["feeds", "generate", "sales", "--date", "2026-12-02"])
        .ok();
    world
        .cli(&["feeds", "ingest", "sales", made.trim()])
        .fails(1, "give the column or the table a new name");
    for (old, new, message) in [
        ("Asia/Seoul", "Seoul", "not a time zone"),
        ("key =", "keys =", "unknown field"),
        ("\"store_sales\"", "\"ingest_log\"", "another table"),
    ] {
        world.write("feeds/sales.toml", block("toml").replace(old, new));
        world.cli(&["feeds", "generate", "sales"]).fails(1, message);
    }
    world.cli(&["feeds", "generate", "marine"]).ok();
}

#[test]
fn a_rollups_file_keeps_text_as_text_and_numbers_as_numbers() {
    let world = World::default();
    let page = include_str!("../../docs/feeds.md");
    let feed = page
        .split("```toml\n")
        .nth(1)
        .unwrap()
        .split("sql = ")
        .next()
        .unwrap();
    let sql =
        "SELECT goods_no, -units AS owed, nullif(won, 0) AS won FROM store_sales ORDER BY units";
    world.write(
        "feeds/sales.toml",
        format!("{feed}sql = {sql:?}").replace("cp949", "utf-8"),
    );
    let rows = "매장,상품번호,수량,금액,판매일\n가,=1+1,1,0,2026-12-01\n가,\"@a,b\",2,5,2026-12-01\n가,-inf,3,7,2026-12-01\n";
    world
        .cli(&[
            "feeds",
            "ingest",
            "sales",
            &world.write("매출_2026-12-01.csv", rows),
        ])
        .ok();
    world
        .cli(&["feeds", "rollup", "sales", "--date", "2026-12-01"])
        .ok();
    assert_eq!(
        std::fs::read_to_string(world.path("bucket/feeds/sales/sales_20261201.csv")).unwrap(),
        "\u{feff}batch_date,goods_no,owed,won\n2026-12-01,'=1+1,-1,\n2026-12-01,\"'@a,b\",-2,5\n2026-12-01,'-inf,-3,7\n"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn every_arrival_is_on_record_and_every_day_has_a_row() {
    let world = World::default();
    let host = world.host();
    let today = Utc::now().with_timezone(&chrono::FixedOffset::east_opt(9 * 3600).unwrap());
    let send_on = async |days: i64, temperature: &str| {
        let day = today + TimeDelta::days(days);
        let name = day.format("marine_observation_%Y%m%d_09.csv").to_string();
        let row = format!(
            "부산,{} 09:00,{temperature},33,1,7",
            day.format("%Y-%m-%d(%a)")
        );
        send(&host, &name, format!("{HEADER}\n{row}"), false)
            .await
            .ok()
    };
    assert_eq!(send_on(-4, "14").await, Some(Load::Loaded));
    assert_eq!(send_on(-4, "14").await, Some(Load::Skipped));
    assert_eq!(send_on(-4, "15").await, None);
    assert_eq!(send_on(-2, "warm").await, None);
    assert_eq!(send_on(365, "14").await, Some(Load::Loaded));
    send(&host, "notes.csv", String::new(), false)
        .await
        .unwrap_err();

    let feed = world.cli(&["--json", "feeds", "show", "marine"]).json();
    let arrivals = feed["arrivals"].as_array().unwrap();
    let fates = arrivals
        .iter()
        .rev()
        .map(|arrival| &arrival["fate"].as_str().unwrap()[5..]);
    assert_eq!(
        Vec::from_iter(fates),
        [
            "LOADED",
            "REPEATED",
            "IN_CONFLICT",
            "REFUSED",
            "LOADED",
            "REFUSED"
        ]
    );
    assert!(
        arrivals[1]["cause"]
            .as_str()
            .unwrap()
            .contains("its period starts in 36")
    );
    assert!(
        arrivals[2]["cause"]
            .as_str()
            .unwrap()
            .contains("is not a number")
    );
    let counts = |day: &Value| {
        ["loaded", "refused", "in_conflict"].map(|fate| day[fate].as_array().unwrap().len())
    };
    let days = feed["calendar"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .map(counts);
    assert_eq!(
        Vec::from_iter(days),
        [[1, 0, 1], [0; 3], [0, 1, 0], [0; 3], [0; 3], [1, 0, 0]]
    );
}
