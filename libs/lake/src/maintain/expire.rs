//! Chooses the tags that are past retention, and the snapshots that nothing then holds.

use std::collections::HashSet;

use seongbun_runtime::Result;

use super::policy::Policy;
use crate::read::Table;

pub struct Expiry {
    pub tags: Vec<String>,
    pub snapshots: Vec<i64>,
}

pub fn plan(table: &Table, policy: &Policy) -> Result<Expiry> {
    let time_of = |id: i64| Some(table.metadata().snapshot_by_id(id)?.timestamp_ms());
    let mut keep_since = policy.keep_snapshots_since.timestamp_millis();
    if let Some(time) = policy.keep_from_snapshot.and_then(time_of) {
        keep_since = keep_since.min(time);
    }
    let is_recent = |id: i64| time_of(id).is_some_and(|time| time >= keep_since);

    let refs = table.refs()?;
    let newest_group = refs
        .keys()
        .filter_map(|name| (policy.tag_group)(name))
        .max();
    let stays = |name: &str| match (policy.tag_group)(name) {
        Some(group) => {
            Some(&group) == newest_group.as_ref() || table.tagged(&group).is_some_and(is_recent)
        }
        None => true,
    };

    let mut held: HashSet<i64> = table.same_rows().collect();
    let mut tags = Vec::new();
    for (name, reference) in refs {
        if stays(&name) {
            held.insert(reference.snapshot_id);
        } else {
            tags.push(name);
        }
    }
    let ids = table
        .metadata()
        .snapshots()
        .map(|snapshot| snapshot.snapshot_id());
    let snapshots = ids
        .filter(|id| !held.contains(id) && !is_recent(*id))
        .collect();
    Ok(Expiry { tags, snapshots })
}
