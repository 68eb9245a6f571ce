//! One writer at a time.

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
