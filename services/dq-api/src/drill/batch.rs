//! One batch's products, error rows and ingredients.

use seongbun_lake::{Files, Filter};
use seongbun_proto::dq_api::v1::{
    IngredientUses, ListIngredientsRequest, ListProductsRequest, ListRejectionsRequest,
    ListUnknownPiecesRequest, Products, Rejections, UnknownPieces,
};
use seongbun_runtime::{Kind, Result};
use seongbun_tables::{ERROR, HISTORY, MART};

use super::query::{Drill, Query};
use crate::limits::one_of;

const PRODUCTS: &str = concat!(
    include_str!("sql/product_rows.sql"),
    include_str!("sql/products.sql")
);

impl Drill {
    pub async fn products(&self, request: ListProductsRequest) -> Result<Products> {
        let date = self.date(&request.batch_date).await?;
        let history = self.files(&HISTORY, Filter::on(date)).await?;
        let mut notes = Vec::new();
        let mut names = Vec::new();
        if let Some(meaning) = self.meaning(&request.ingredient, &mut notes).await?
            && let Some(history) = &history
        {
            names = self.stored_names(&meaning, history).await?;
        }
        let query = Query::new(PRODUCTS)
            .view("source", &HISTORY, history)
            .asked("search", &request.search)?
            .asked("category", &request.category)?
            .asked("ingredient", &request.ingredient)?
            .variable("names", names.join("\n"))
            .variable(
                "only",
                one_of("only", &request.only, &["incomplete", "variants"])?,
            );
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        if total == 0 {
            notes.extend(self.note_if_missing(date).await?);
        }
        Ok(Products {
            total,
            items,
            notes,
        })
    }

    /// `with_warnings` also lists the rows of products that are in Silver.
    pub async fn rejections(
        &self,
        request: ListRejectionsRequest,
        with_warnings: bool,
    ) -> Result<Rejections> {
        let left_out = if with_warnings {
            ""
        } else {
            "UNMAPPED_RESIDUAL"
        };
        let query = Query::new(include_str!("sql/rejections.sql"))
            .view("source", &ERROR, self.errors(&request.batch_date).await?)
            .asked("search", &request.search)?
            .asked("error_type", &request.error_type)?
            .asked("piece", &request.piece)?
            .variable("left_out", left_out);
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(Rejections { total, items })
    }

    pub async fn unknown_pieces(&self, request: ListUnknownPiecesRequest) -> Result<UnknownPieces> {
        let errors = self.errors(&request.batch_date).await?;
        let query =
            Query::new(include_str!("sql/unknown_pieces.sql")).view("source", &ERROR, errors);
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(UnknownPieces { total, items })
    }

    pub async fn ingredients(&self, request: ListIngredientsRequest) -> Result<IngredientUses> {
        let date = self.date(&request.batch_date).await?;
        if self.lake.count(&MART, Filter::on(date)).await? == 0
            && self.current_date().await? == Some(date)
        {
            return Err(Kind::NotFound.error(format!("the Gold of {date} is not built yet")));
        }
        let mart = self.files_as_of(&MART, date, "ingredients").await?;
        let query = Query::new(include_str!("sql/ingredients.sql"))
            .view("source", &MART, mart)
            .variable(
                "only",
                one_of("only", &request.only, &["matched", "unmatched"])?,
            );
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(IngredientUses { total, items })
    }

    async fn errors(&self, date: &str) -> Result<Option<Files>> {
        let date = self.date(date).await?;
        self.files_as_of(&ERROR, date, "rejected rows").await
    }
}
