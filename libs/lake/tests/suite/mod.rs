//! What the lake promises on every catalog. Each case has a table of its own.

mod commits;
mod leases;
mod rows;
mod site;
mod upkeep;

use std::collections::BTreeMap;

use self::site::Site;

pub async fn run(settings: BTreeMap<String, String>) {
    let site = Site::new(settings);
    rows::every_type_comes_back_as_it_was_written(&site).await;
    rows::a_filter_removes_rows_from_inside_a_file(&site).await;
    rows::old_rows_are_null_in_a_new_column(&site).await;
    rows::a_tag_keeps_its_rows_and_can_become_the_head(&site).await;
    commits::appends_at_once_all_land(&site).await;
    commits::a_commit_whose_reply_is_lost_lands_once(&site).await;
    commits::an_older_epoch_cannot_commit(&site).await;
    commits::a_change_that_expects_old_rows_is_refused(&site).await;
    commits::an_unreadable_record_is_an_error(&site).await;
    leases::a_lease_keeps_others_out_until_it_expires(&site).await;
    upkeep::maintenance_keeps_the_rows_the_record_and_the_tags(&site).await;
}
