//! What the name in a list's filter means.

use seongbun_proto::normalizer::v1::{Meaning, ResolveRequest};
use seongbun_runtime::Result;

use super::query::Drill;
use crate::limits::short;
use crate::names::resolve;

impl Drill {
    /// Without one, a name is looked for only as it is spelled, and a note says why.
    pub(super) async fn meaning(
        &self,
        ingredient: &str,
        notes: &mut Vec<String>,
    ) -> Result<Option<Meaning>> {
        let name = short("ingredient", ingredient)?;
        if name.is_empty() {
            return Ok(None);
        }
        match self.narrowest(name).await {
            Ok(meaning) if meaning.is_known() => return Ok(Some(meaning)),
            Ok(unknown) => notes.push(unknown.complaint()),
            Err(error) => notes.push(format!("only this spelling was looked for: {error}")),
        }
        Ok(None)
    }

    /// A name of both an ingredient and a family, such as Parfum, is the ingredient. The family
    /// goes by its id.
    async fn narrowest(&self, name: &str) -> Result<Meaning> {
        let ask = async |stored| {
            let names = vec![name.to_owned()];
            let mut answer =
                resolve(&self.normalizer.clone()?, ResolveRequest { names, stored }).await?;
            Result::<_>::Ok(answer.meanings.pop().unwrap_or_default())
        };
        let typed = ask(false).await?;
        if typed.list.as_ref().is_none_or(|list| list.id == name) {
            return Ok(typed);
        }
        let ingredient = ask(true).await?;
        Ok(if ingredient.is_known() {
            ingredient
        } else {
            typed
        })
    }
}
