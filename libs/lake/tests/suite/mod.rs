//! What the lake promises on every catalog. Each case has a table of its own.

mod commits;
mod files;
mod leases;
mod rows;
mod site;
mod upkeep;

use std::collections::BTreeMap;

use self::site::Site;

pub async fn run(settings: BTreeMap<String, String>) {
    let is_rest = settings
        .get("catalog")
        .is_some_and(|catalog| catalog.starts_with("http"));
    let site = Site::new(settings);
    files::some_folders_are_listed_without_their_neighbours(&site).await;
    files::a_file_is_read_only_up_to_a_size_and_anew_each_time(&site).await;
    rows::every_type_comes_back_as_it_was_written(&site).await;
    rows::a_filter_removes_rows_from_inside_a_file(&site).await;
    rows::old_rows_are_null_in_a_new_column(&site).await;
    rows::a_tag_keeps_its_rows_and_can_become_the_head(&site).await;
    rows::bounds_enclose_long_text_in_every_row_group(&site).await;
    rows::rows_of_many_partitions_in_any_order_make_one_file_for_each(&site).await;
    commits::appends_at_once_all_land(&site).await;
    commits::a_commit_whose_reply_is_lost_lands_once(&site).await;
    commits::a_commit_whose_manifest_is_not_stored_does_not_land(&site).await;
    commits::an_older_epoch_cannot_commit(&site).await;
    commits::a_change_that_expects_old_rows_is_refused(&site).await;
    commits::a_step_waits_for_all_of_the_one_before(&site).await;
    commits::an_unreadable_record_is_an_error(&site).await;
    commits::writers_whose_clocks_differ_take_turns(&site).await;
    leases::a_dead_holder_whose_clock_was_ahead_keeps_nobody_out(&site).await;
    leases::a_lease_keeps_others_out_until_it_expires(&site).await;
    // A REST catalog keeps the metadata files itself.
    if !is_rest {
        upkeep::commits_leave_only_the_metadata_files_that_the_log_names(&site).await;
    }
    upkeep::a_tables_own_retention_keeps_more(&site).await;
    upkeep::files_go_where_the_table_says_and_only_its_own_are_deleted_there(&site).await;
    upkeep::maintenance_keeps_the_rows_the_record_and_the_tags(&site).await;
}
