//! One writer at a time.

use std::sync::Arc;
use std::time::Duration;

use chrono::TimeDelta;
use seongbun_lake::Lake;
use seongbun_lake::lease::{Lease, Queue};
use seongbun_runtime::{Conflict, Kind};

use super::site::Site;

pub async fn a_lease_keeps_others_out_until_it_expires(site: &Site) {
    let rival = Lake::new(&site.env());
    let take = |lake, purpose| Lease::acquire(lake, "suite", purpose, || ());
    let first = take(&site.lake, "one thing").await.unwrap();
    let refused = take(&rival, "another").await.err().unwrap();
    assert_eq!(refused.kind, Kind::Busy(Conflict::LeaseHeld));

    rival.env().clock.advance(TimeDelta::minutes(10));
    let second = take(&rival, "another").await.unwrap();
    assert!(second.epoch() > first.epoch());
    first.release(Queue::Keep).await.unwrap();
    assert!(take(&site.lake, "one thing").await.is_err());
    second.release(Queue::Keep).await.unwrap();
    take(&site.lake, "one thing").await.unwrap();
}

pub async fn a_dead_holder_whose_clock_was_ahead_keeps_nobody_out(site: &Site) {
    let mut env = site.env();
    env.clock = env.clock.skewed(TimeDelta::days(365));
    let settings = Arc::make_mut(&mut env.settings);
    settings.lease_duration = Duration::from_secs(2);
    settings.home.push("another");
    let ahead = Lease::acquire(&Lake::new(&env), "ahead", "one thing", || ())
        .await
        .unwrap();
    let take = || Lease::acquire(&site.lake, "ahead", "another", || ());
    assert_eq!(
        take().await.err().unwrap().kind,
        Kind::Busy(Conflict::LeaseHeld)
    );

    let its_epoch = ahead.epoch();
    drop(ahead);
    assert!(take().await.unwrap().epoch() > its_epoch);
}
