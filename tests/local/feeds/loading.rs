//! One file at a time: the guard, spellings, faults and crashes.

use super::*;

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
