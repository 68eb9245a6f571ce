//! A feed's time zone, as people write one.

use chrono_tz::Tz;
use serde::{Deserialize, Deserializer};

/// An IANA name, or whole hours such as `UTC+9` and `+09:00`.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tz, D::Error> {
    let text = String::deserialize(deserializer)?;
    let offset = text
        .to_uppercase()
        .replace("UTC", "")
        .replace("GMT", "")
        .replace(":00", "");
    // The signs of these zones' names are the reverse of ISO's.
    let name = offset.trim().parse::<i8>().map_or(text.clone(), |hours| {
        format!("Etc/GMT{:+}", -i16::from(hours))
    });
    let zone = chrono_tz::TZ_VARIANTS
        .into_iter()
        .find(|zone| zone.name().eq_ignore_ascii_case(name.trim()));
    zone.ok_or_else(|| {
        serde::de::Error::custom(format!(
            "{text:?} is not a time zone such as Asia/Seoul or UTC+9"
        ))
    })
}
