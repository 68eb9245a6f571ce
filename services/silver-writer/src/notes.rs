//! What a shard cannot settle by itself, since a renamed product may come from any other.

use seongbun_lake::{Lake, Local, Row, row};
use seongbun_runtime::Result;
use seongbun_spread::Assignment;
use seongbun_tables::{CURRENT, Text};
use serde::{Deserialize, Serialize};

use crate::spool::Spool;

row! {
    /// A product whose lineage is known, of the batch or of its base.
    pub struct Enrolled {
        product_id: String,
        lineage_id: String,
        /// The base had it, and the batch has not.
        is_gone: bool,
    }
}

row! {
    /// A listing of a product that the base lacks.
    pub struct NewListing {
        /// That of its product.
        product_id: String,
        goods_no: Text,
        product_brand: Text,
        product_name_raw: Text,
        source_key: Text,
        brand_key: String,
        name_key: String,
        product_ingredients: Vec<String>,
    }
}

/// Each is a spool, its files, or their names in staging.
#[derive(Default, Serialize, Deserialize)]
pub struct Notes<T> {
    /// Rows of [`Enrolled`].
    pub roll: T,
    /// Rows of [`NewListing`].
    pub new_listings: T,
    /// Rows of current that lack only their lineage.
    pub new_products: T,
}

impl Notes<Spool> {
    pub fn new() -> Result<Self> {
        Ok(Self {
            roll: Spool::new(Enrolled::schema())?,
            new_listings: Spool::new(NewListing::schema())?,
            new_products: Spool::new(CURRENT.schema())?,
        })
    }

    pub fn finish(&self) -> Result<Notes<Local>> {
        Ok(Notes {
            roll: self.roll.finish()?,
            new_listings: self.new_listings.finish()?,
            new_products: self.new_products.finish()?,
        })
    }
}

impl Notes<Local> {
    pub async fn hand_over(&self, assignment: &Assignment) -> Result<Notes<String>> {
        let (roll, new_listings, new_products) = futures::try_join!(
            assignment.hand_over(&self.roll.path),
            assignment.hand_over(&self.new_listings.path),
            assignment.hand_over(&self.new_products.path),
        )?;
        Ok(Notes {
            roll,
            new_listings,
            new_products,
        })
    }
}

impl Notes<String> {
    pub async fn fetch(&self, lake: &Lake) -> Result<Notes<Local>> {
        let fetch = async |name: &str| lake.store().local(&lake.staged(name)?).await;
        let (roll, new_listings, new_products) = futures::try_join!(
            fetch(&self.roll),
            fetch(&self.new_listings),
            fetch(&self.new_products),
        )?;
        Ok(Notes {
            roll,
            new_listings,
            new_products,
        })
    }
}

/// Those of every shard.
pub type AllNotes = Notes<Vec<Local>>;

impl AllNotes {
    pub fn add(&mut self, notes: Notes<Local>) {
        self.roll.push(notes.roll);
        self.new_listings.push(notes.new_listings);
        self.new_products.push(notes.new_products);
    }
}
