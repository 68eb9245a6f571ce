//! Acids and their salts under the names of Korean chemistry, such as 팔미트산 for 팔미틱애씨드.
//!
//! Both names spell the same Latin stem, so they are compared by its sound.

use foldhash::HashMap;

use crate::EntryId;
use crate::distance::jamo;
use crate::names::Names;
use crate::rules::SPELLING;
use crate::source::Source;

const ACID: &str = "애씨드";
const SALT: &str = "이트";

/// None where two entries sound alike.
#[derive(Default)]
pub struct Acids(HashMap<Vec<char>, Option<EntryId>>);

impl Acids {
    pub fn new(names: &Names) -> Self {
        let mut by_sound = HashMap::default();
        let is_salt = |name: &str| {
            name.ends_with(SALT) && SPELLING.salts.values().any(|metal| name.starts_with(metal))
        };
        for (name, place) in names
            .keys()
            .filter(|(name, _)| name.ends_with(ACID) || is_salt(name))
        {
            let pattern = &names.patterns[place as usize];
            if pattern.source == Source::Standard {
                let entry = Some(pattern.meanings[0].entry);
                by_sound
                    .entry(sound(name))
                    .and_modify(|earlier| *earlier = None)
                    .or_insert(entry);
            }
        }
        Self(by_sound)
    }

    pub fn look_up(&self, letters: &str) -> Option<EntryId> {
        let (stem, metal) = letters.rsplit_once('산')?;
        let (start, ending) = match metal {
            "" => ("", "익애씨드"),
            _ => (SPELLING.salts.get(metal)?.as_str(), "에이트"),
        };
        let stem = sound(&format!("{start}{stem}"));
        // 스테아린산 is 스테아르산, from the German.
        let stems = [
            Some(stem.as_slice()),
            stem.strip_suffix(sound("인").as_slice()),
        ];
        stems
            .into_iter()
            .flatten()
            .find_map(|stem| self.0.get(&[stem, &sound(ending)].concat()))?
            .to_owned()
    }
}

/// Without the vowel that only carries a consonant, and with one ㄹ for two and 이 for 아이.
fn sound(name: &str) -> Vec<char> {
    const SILENT: char = 'ᄋ';
    const CARRIER: char = 'ᅳ';
    let mut sounds: Vec<char> = Vec::new();
    for next in jamo(&Vec::from_iter(name.chars())) {
        match (sounds.last(), next) {
            (_, SILENT | CARRIER) | (Some('ᄅ'), 'ᄅ') => continue,
            (Some('ᅡ'), 'ᅵ') => drop(sounds.pop()),
            _ => {}
        }
        sounds.push(next);
    }
    sounds
}
