//! Files and folders are the same on S3 as on this machine.

use seongbun_runtime::Kind;

use super::site::Site;

pub async fn some_folders_are_listed_without_their_neighbours(site: &Site) {
    let store = site.lake.store();
    let folder = site.lake.staged("runs").unwrap();
    let keys = [
        "09/a",
        "1/a",
        "10/a",
        "11/a",
        "11/deep/b",
        "11x/a",
        "12/a",
        "13/가",
        "13.json",
        "14/a",
    ];
    for key in keys {
        store.put(&format!("{folder}/{key}"), "x").await.unwrap();
    }
    for (names, expected) in [
        (&["11", "13"][..], &["11/a", "11/deep/b", "13/가"][..]),
        (&["1", "14"], &["1/a", "14/a"]),
        (&["12"], &["12/a"]),
        (&[], &[]),
    ] {
        let names = names.iter().map(ToString::to_string).collect();
        let listed = store.list_some(&folder, &names).await.unwrap();
        let keys: Vec<&str> = listed.iter().map(|file| file.key.as_str()).collect();
        assert_eq!(keys, expected);
    }
}

pub async fn a_file_is_read_only_up_to_a_size_and_anew_each_time(site: &Site) {
    let store = site.lake.store();
    let location = site.lake.staged("rewritten.json").unwrap();
    assert_eq!(store.find_up_to(&location, 3).await.unwrap(), None);
    store.put(&location, "abc").await.unwrap();
    assert_eq!(
        store.find_up_to(&location, 3).await.unwrap().unwrap(),
        "abc"
    );
    store.put(&location, "abcd").await.unwrap();
    let refused = store.find_up_to(&location, 3).await.unwrap_err();
    assert_eq!(refused.kind, Kind::TooLarge);
}
