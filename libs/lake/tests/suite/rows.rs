//! Rows come back as they were written.

use seongbun_lake::{Change, Filter, Micros, Remove, Row, TableDef, row};

use super::site::{Item, Site, day, items};

row! {
    struct Nested {
        unit: String,
        amount: Option<f64>,
    }
}

row! {
    struct EveryType {
        text: Option<String>,
        flag: bool,
        small: i32,
        large: Option<i64>,
        single: f32,
        time: Micros,
        list: Option<Vec<String>>,
        structs: Vec<Nested>,
    }
}

row! {
    struct Wider {
        name: String,
        note: Option<String>,
    }
}

pub async fn every_type_comes_back_as_it_was_written(site: &Site) {
    let def = TableDef::new("suite", "types", EveryType::columns());
    let full = EveryType {
        text: Some("정제수\n'\"".into()),
        flag: true,
        small: i32::MIN,
        large: Some(i64::MAX),
        single: 4.5,
        time: Micros(-1),
        list: Some(vec![String::new(), "향료".into()]),
        structs: vec![
            Nested {
                unit: "%".into(),
                amount: Some(0.1),
            },
            Nested::default(),
        ],
    };
    let rows = vec![full, EveryType::default()];
    let table = site.lake.ensure(&def).await.unwrap();
    let files = table.write_rows(rows.clone()).await.unwrap();
    site.commit(Change::rows(&def, Remove::Nothing, files))
        .await;
    assert_eq!(site.lake.rows::<EveryType>(&def).await.unwrap(), rows);
}

pub async fn a_filter_removes_rows_from_inside_a_file(site: &Site) {
    for def in [
        items("flat"),
        items("daily").partitioned_by_day("batch_date"),
    ] {
        site.commit(site.adding(&def, &[("a", 1), ("b", 2), ("c", 3)]).await)
            .await;
        assert_eq!(
            site.lake.count(&def, Filter::after(day(1))).await.unwrap(),
            2
        );
        site.commit(Change::rows(
            &def,
            Remove::Where(Filter::on(day(2))),
            Vec::new(),
        ))
        .await;
        assert_eq!(site.names(&def).await, ["a", "c"]);
    }
}

pub async fn old_rows_are_null_in_a_new_column(site: &Site) {
    site.commit(site.adding(&items("widened"), &[("a", 1)]).await)
        .await;
    let def = TableDef::new("suite", "widened", Wider::columns());
    let new = Wider {
        name: "b".into(),
        note: Some("new".into()),
    };
    let table = site.lake.ensure(&def).await.unwrap();
    let files = table.write_rows(vec![new.clone()]).await.unwrap();
    site.commit(Change::rows(&def, Remove::Nothing, files))
        .await;
    let old = Wider {
        name: "a".into(),
        note: None,
    };
    assert_eq!(site.lake.rows::<Wider>(&def).await.unwrap(), [old, new]);
}

pub async fn a_tag_keeps_its_rows_and_can_become_the_head(site: &Site) {
    let def = items("tagged");
    site.commit(site.adding(&def, &[("a", 1)]).await.tagged("first".into()))
        .await;
    site.commit(Change::rows(&def, Remove::All, Vec::new()))
        .await;
    let table = site.lake.require(&def).await.unwrap();
    let first = table.tagged("first");
    assert_eq!(table.scan().count().await.unwrap(), 0);
    assert_eq!(table.scan_at(first).rows::<Item>().await.unwrap().len(), 1);
    site.commit(Change::to(&def).restore(first.unwrap())).await;
    assert_eq!(site.names(&def).await, ["a"]);
}

pub async fn bounds_enclose_long_text_in_every_row_group(site: &Site) {
    let def = items("long_names");
    let [least, greatest] = ["!", "힣"].map(|letter| letter.repeat(100));
    let mut rows = vec![(least.as_str(), 1), (greatest.as_str(), 1)];
    rows.extend(std::iter::repeat_n(("m", 1), 17_000));
    site.commit(site.adding(&def, &rows).await).await;
    for name in [least, greatest] {
        let named = Filter::default().equal("name", name);
        assert_eq!(site.lake.count(&def, named).await.unwrap(), 1);
    }
}

pub async fn rows_of_many_partitions_in_any_order_make_one_file_for_each(site: &Site) {
    let def = items("many_days").partitioned_by_day("batch_date");
    let rows = Vec::from_iter((0..9000).map(|number| ("m", number % 9 + 1)));
    site.commit(site.adding(&def, &rows).await).await;
    let table = site.lake.require(&def).await.unwrap();
    assert_eq!(table.scan().parts().await.unwrap().len(), 9);
    for number in 1..=9 {
        let of_day = table.scan().only(Filter::on(day(number)));
        assert_eq!(of_day.rows::<Item>().await.unwrap().len(), 1000);
    }
}
