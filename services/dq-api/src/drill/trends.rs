//! The ingredients that trend keywords named.

use seongbun_lake::Filter;
use seongbun_proto::dq_api::v1::{ListTrendsRequest, Trends};
use seongbun_runtime::Result;
use seongbun_tables::TRENDS;

use super::query::{Drill, Query};

impl Drill {
    pub async fn trends(&self, request: ListTrendsRequest) -> Result<Trends> {
        let mut notes = Vec::new();
        let meaning = self.meaning(&request.ingredient, &mut notes).await?;
        let meaning = meaning.unwrap_or_default();
        let names: Vec<String> = (meaning.ingredients.into_iter())
            .map(|profile| profile.name)
            .chain(meaning.list.map(|list| list.id))
            .collect();
        let trends = self.files(&TRENDS, Filter::default()).await?;
        let query = Query::new(include_str!("sql/trends.sql"))
            .view("source", &TRENDS, trends)
            .asked("ingredient", &request.ingredient)?
            .variable("names", names.join("\n"));
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(Trends {
            total,
            items,
            notes,
        })
    }
}
