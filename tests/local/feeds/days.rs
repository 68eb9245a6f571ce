//! Whole days: watching, what is overdue, and rollups.

use super::*;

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
    let page = include_str!("../../../docs/feeds.md");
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
    let page = include_str!("../../../docs/feeds.md");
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
