//! Values as a person reads them.

use crate::generated::{collector, coordinator, graph_sync, ingest_gate, normalizer};

macro_rules! words {
    ($($enum:ty),*) => {$(
        impl $enum {
            /// The value for a person: `nothing to do` for `OUTCOME_NOTHING_TO_DO`.
            pub fn word(self) -> String {
                self.as_str_name().split('_').skip(1).collect::<Vec<_>>().join(" ").to_lowercase()
            }
        }
    )*};
}

words!(
    coordinator::v1::Stage,
    coordinator::v1::Outcome,
    coordinator::v1::State,
    coordinator::v1::Fate,
    collector::v1::State,
    graph_sync::v1::Method,
    ingest_gate::v1::Verdict,
    normalizer::v1::Amount,
    normalizer::v1::Bound,
    normalizer::v1::Cause,
    normalizer::v1::Ground,
    normalizer::v1::Join,
    normalizer::v1::Kind,
    normalizer::v1::Listed,
    normalizer::v1::Mark,
    normalizer::v1::Match,
    normalizer::v1::Outcome,
    normalizer::v1::Presence,
    normalizer::v1::Reason,
    normalizer::v1::Role,
    normalizer::v1::Status,
    normalizer::v1::Structure
);

impl normalizer::v1::Concentration {
    /// Its unit, and after that its bound, if it is one: `%`, or `% at most`.
    pub fn unit_with_bound(&self) -> String {
        match self.bound() {
            normalizer::v1::Bound::Unspecified => self.unit.clone(),
            bound => format!("{} {}", self.unit, bound.word()),
        }
    }
}

impl normalizer::v1::List {
    /// All that people call it. A title such as `피이지(PEG) 성분` gives each of its parts.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        let titles = [self.title.as_str(), self.title_ko.as_str()];
        let parts = titles
            .into_iter()
            .flat_map(|title| title.split(['(', ')']).take(2));
        let others = self.also_called.iter().map(String::as_str);
        let all = titles
            .into_iter()
            .chain([self.id.as_str()])
            .chain(parts)
            .chain(others);
        all.filter(|spelling| !spelling.is_empty())
    }

    pub fn is_family(&self) -> bool {
        matches!(
            self.kind(),
            normalizer::v1::Kind::Family | normalizer::v1::Kind::UvFilters
        )
    }
}

impl normalizer::v1::Meaning {
    pub fn is_known(&self) -> bool {
        self.list.is_some() || !self.ingredients.is_empty()
    }

    /// What to tell someone who typed a name that is not known.
    pub fn complaint(&self) -> String {
        let hint = match self.suggestions.as_slice() {
            [] => "`seongbun reference lists` shows the families".to_owned(),
            nearest => format!("did you mean {}?", nearest.join(", ")),
        };
        format!("{:?} is no known ingredient or family ({hint})", self.text)
    }
}

/// A text that must not be printed as it is, marked so that nobody overlooks it.
pub fn marked(text: &str) -> String {
    format!("??{text}??")
}

impl normalizer::v1::Finding {
    /// The outcome that it gives by itself.
    pub fn outcome(&self) -> normalizer::v1::Outcome {
        use normalizer::v1::{Amount, Outcome, Status};
        match (self.status(), self.amount()) {
            (Status::Prohibited, _) => Outcome::Prohibited,
            (_, Amount::Over) => Outcome::OverLimit,
            (Status::Restricted, Amount::Unspecified | Amount::Within) => Outcome::Restricted,
            _ => Outcome::Review,
        }
    }
}
