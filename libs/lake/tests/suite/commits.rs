//! A commit lands once or not at all, and only for whoever may write.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::TimeDelta;
use futures::future::join_all;
use seongbun_lake::{Change, Lake, Remove};
use seongbun_runtime::{Conflict, Epoch, Interceptor, Kind, Moment, Result, Target};

use super::site::{Site, items};

/// The first commit lands, and its caller hears that it failed.
#[derive(Default)]
struct LostReply(AtomicBool);

#[async_trait::async_trait]
impl Interceptor for LostReply {
    async fn intercept(&self, target: Target, _: &str, moment: Moment) -> Result<()> {
        let has_landed = target == Target::Catalog && moment == Moment::After;
        if has_landed && !self.0.swap(true, Ordering::SeqCst) {
            return Err(Kind::Unavailable.error("timed out"));
        }
        Ok(())
    }
}

/// Storage takes every file but a manifest.
struct NoManifests;

#[async_trait::async_trait]
impl Interceptor for NoManifests {
    async fn intercept(&self, _: Target, location: &str, _: Moment) -> Result<()> {
        if location.ends_with("-m0.avro") {
            return Err(Kind::Unavailable.error("the disk is full"));
        }
        Ok(())
    }
}

pub async fn appends_at_once_all_land(site: &Site) {
    let def = items("contended");
    let names = ["a", "b", "c", "d"];
    let mut changes = Vec::new();
    for name in names {
        changes.push(site.adding(&def, &[(name, 1)]).await);
    }
    join_all(changes.into_iter().map(|change| site.commit(change))).await;
    assert_eq!(site.names(&def).await, names);
}

pub async fn a_commit_whose_reply_is_lost_lands_once(site: &Site) {
    let def = items("lost_reply");
    let change = site.adding(&def, &[("a", 1)]).await;
    let fault = Arc::new(LostReply::default());
    let mut env = site.env();
    env.interceptor = Some(fault.clone());
    Lake::new(&env)
        .unfenced("a test")
        .commit(vec![change])
        .await
        .unwrap();
    assert!(fault.0.load(Ordering::SeqCst));
    assert_eq!(site.names(&def).await, ["a"]);
}

pub async fn a_commit_whose_manifest_is_not_stored_does_not_land(site: &Site) {
    let def = items("unstored");
    site.commit(site.adding(&def, &[("a", 1)]).await).await;
    let change = site.adding(&def, &[("b", 1)]).await;
    let mut env = site.env();
    env.interceptor = Some(Arc::new(NoManifests));
    let lake = Lake::new(&env);
    let failed = lake.unfenced("a test").commit(vec![change]).await;
    assert!(failed.unwrap_err().to_string().contains("the disk is full"));
    assert_eq!(site.names(&def).await, ["a"]);
}

pub async fn an_older_epoch_cannot_commit(site: &Site) {
    let def = items("fenced");
    let older = site.lake.fenced(Epoch::new(1).unwrap());
    let newer = site.lake.fenced(Epoch::new(2).unwrap());
    older
        .commit(vec![site.adding(&def, &[("a", 1)]).await])
        .await
        .unwrap();
    newer.claim(&[&def]).await.unwrap();
    let late = older
        .commit(vec![site.adding(&def, &[("late", 1)]).await])
        .await;
    assert_eq!(late.unwrap_err().kind, Kind::Busy(Conflict::LeaseLost));
    newer
        .commit(vec![site.adding(&def, &[("b", 1)]).await])
        .await
        .unwrap();
    assert_eq!(site.names(&def).await, ["a", "b"]);
}

pub async fn a_step_waits_for_all_of_the_one_before(site: &Site) {
    let [open, taken, last] = ["step_open", "step_taken", "step_last"].map(items);
    let older = site.lake.fenced(Epoch::new(1).unwrap());
    let newer = site.lake.fenced(Epoch::new(2).unwrap());
    newer.claim(&[&taken]).await.unwrap();
    let steps = async |name| {
        let adding = async |def| site.adding(def, &[(name, 1)]).await;
        vec![
            vec![adding(&open).await, adding(&taken).await],
            vec![adding(&last).await],
        ]
    };
    let late = older.commit_in_steps(steps("late").await).await;
    assert_eq!(late.unwrap_err().kind, Kind::Busy(Conflict::LeaseLost));
    newer.commit_in_steps(steps("a").await).await.unwrap();
    assert_eq!(site.names(&taken).await, ["a"]);
    assert_eq!(site.names(&last).await, ["a"]);
}

pub async fn a_change_that_expects_old_rows_is_refused(site: &Site) {
    let def = items("expecting");
    let empty = site.lake.ensure(&def).await.unwrap();
    site.commit(site.adding(&def, &[("a", 1)]).await).await;
    let change = Change::rows(&def, Remove::All, Vec::new()).if_same_rows(&empty);
    let refused = site.lake.unfenced("a test").commit(vec![change]).await;
    assert_eq!(
        refused.unwrap_err().kind,
        Kind::Busy(Conflict::TableChanged)
    );
    assert_eq!(site.names(&def).await, ["a"]);
}

pub async fn an_unreadable_record_is_an_error(site: &Site) {
    let def = items("recorded");
    site.commit(site.adding(&def, &[("a", 1)]).await).await;
    let table = site.lake.require(&def).await.unwrap();
    assert_eq!(table.record::<u32>().unwrap(), None);

    let change = site.adding(&def, &[("b", 1)]).await;
    site.commit(change.with_record(&"words").unwrap()).await;
    let table = site.lake.require(&def).await.unwrap();
    assert_eq!(table.record::<String>().unwrap().unwrap(), "words");
    assert_eq!(table.record::<u32>().unwrap_err().kind, Kind::Refused);
}

pub async fn writers_whose_clocks_differ_take_turns(site: &Site) {
    let def = items("skewed");
    for (name, hours) in [("a", 24), ("b", -24), ("c", 0), ("d", 1)] {
        let mut env = site.env();
        env.clock = env.clock.skewed(TimeDelta::hours(hours));
        let lake = Lake::new(&env);
        let rows = site.adding(&def, &[(name, 1)]).await;
        let added = rows.snapshot();
        let property = Change::to(&def).property("writer", Some(name.into()));
        for change in [rows, property, Change::to(&def).tag(name.into(), added)] {
            lake.unfenced("a test").commit(vec![change]).await.unwrap();
        }
        let metadata = lake.require(&def).await.unwrap().metadata().clone();
        assert!(
            metadata
                .metadata_log()
                .iter()
                .all(|entry| entry.timestamp_ms <= metadata.last_updated_ms() + 60_000)
        );
        assert!(
            metadata
                .history()
                .is_sorted_by_key(|entry| entry.timestamp_ms)
        );
    }
    assert_eq!(site.names(&def).await, ["a", "b", "c", "d"]);
}
