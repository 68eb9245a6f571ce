//! A user's files as reference data, with no lake between.

use crate::annexes::AnnexEntry;
use crate::built_in;
use crate::compiled::Sources;
use crate::dictionaries::Dictionaries;
use crate::files::{FileError, Loaded, UserFile, join, place_in_list};
use crate::list::List;

impl Sources {
    /// What importing the sheets and lists, and syncing the JSON dictionaries, gives a new lake.
    pub fn from_files(files: &[UserFile]) -> Result<Self, FileError> {
        let is_json = |file: &UserFile| file.name.to_lowercase().ends_with(".json");
        let dictionaries =
            Dictionaries::default().with_files(files.iter().copied().filter(is_json))?;
        let mut loaded = Loaded::of(files.iter().copied().filter(|file| !is_json(file)))?;

        let mut listed = loaded.joined;
        if listed.is_empty() {
            listed = join(loaded.kcia, &loaded.cosing, &[]);
        }
        listed.sort_by_cached_key(|row| place_in_list(&row.code, &row.name, &row.inci_name));
        loaded
            .cosing
            .retain(|row| built_in::cosing().find(&row.inci_name).is_none());
        let allergens = loaded
            .allergens
            .into_iter()
            .map(|row| [row.name, row.inci_name]);
        loaded.lists.extend(List::of_allergens(allergens));
        Ok(Self {
            ingredients: (!listed.is_empty()).then(|| listed.into_iter().map(Into::into).collect()),
            cosing: loaded.cosing,
            annexes: loaded
                .annexes
                .into_iter()
                .map(AnnexEntry::with_columns_in_place)
                .collect(),
            lists: loaded.lists,
            custom: dictionaries.custom_names(),
            described: dictionaries.described_ingredients(),
            typo_rules: dictionaries.typo_rules(),
        })
    }
}
