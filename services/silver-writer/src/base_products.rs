//! What a batch needs to know of its base: a few words for each product, and the listings it had.

use foldhash::{HashMap, HashSet};
use seongbun_lake::{Filter, Scan, Table, row};
use seongbun_runtime::{BatchDate, Result};
use seongbun_tables::dates::without_backfills;
use seongbun_tables::{Text, shop_of};

#[derive(Default)]
pub struct BaseProducts {
    /// By id.
    pub products: HashMap<String, BaseProduct>,
    /// Those of all its listings.
    pub marks: HashSet<Mark>,
    /// `None` for a backfill, which has no base.
    rows: Option<BaseRows>,
}

struct BaseRows {
    products: Scan,
    offers: Scan,
}

pub struct BaseProduct {
    pub goods_no: Text,
    /// `None` where it is the product's own id.
    pub lineage_id: Text,
}

/// A hash by which a listing is known again in the next batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    /// Of its shop, brand and title. With the same title, only a rule can have given it another id.
    Title(u64),
    /// Of its shop and goods number.
    GoodsNo(u64),
}

row! {
    /// A listing, as a product's row or an offer has it.
    pub struct Listed {
        product_id: String,
        goods_no: Text,
        product_brand: Text,
        product_name_raw: Text,
        source_key: Text,
        lineage_id: Text,
    }
}

impl Listed {
    pub fn marks(&self) -> impl Iterator<Item = Mark> + use<> {
        let shop = shop_of(self.source_key.as_deref());
        let brand = self.product_brand.as_deref().unwrap_or_default();
        let title = self.product_name_raw.as_deref();
        let goods_no = self.goods_no.as_deref().filter(|number| !number.is_empty());
        let marks = [
            title.map(|title| Mark::Title(short_hash(&[shop, brand, title]))),
            goods_no.map(|number| Mark::GoodsNo(short_hash(&[shop, number]))),
        ];
        marks.into_iter().flatten()
    }
}

fn short_hash(parts: &[&str]) -> u64 {
    let mut hash = [0; 8];
    blake3::Hasher::new()
        .update(parts.join("\0").as_bytes())
        .finalize_xof()
        .fill(&mut hash);
    u64::from_le_bytes(hash)
}

impl BaseProducts {
    /// A base from before there were offers has only the listings that stand for its products.
    pub async fn read(products: Scan, offers: &Table, date: Option<BatchDate>) -> Result<Self> {
        let offers = match date {
            Some(date) => offers.scan().only(without_backfills(Filter::on(date))),
            None => offers.scan_at(None),
        };
        let (product_files, offer_files) = futures::try_join!(products.open(), offers.open())?;
        let base = product_files
            .fold(Self::default(), Self::add_product)
            .await?;
        let add_offer = |base: &mut Self, offer: Listed| base.marks.extend(offer.marks());
        let base = offer_files.fold(base, add_offer).await?;
        Ok(Self {
            rows: Some(BaseRows { products, offers }),
            ..base
        })
    }

    fn add_product(&mut self, row: Listed) {
        self.marks.extend(row.marks());
        let lineage_id = row.lineage_id.filter(|lineage| *lineage != row.product_id);
        let product = BaseProduct {
            goods_no: row.goods_no,
            lineage_id,
        };
        self.products.insert(row.product_id, product);
    }

    /// The rows of its products, and those of their offers.
    pub fn scans(&self) -> Option<[&Scan; 2]> {
        self.rows
            .as_ref()
            .map(|rows| [&rows.products, &rows.offers])
    }

    pub fn lineage_of<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        Some(self.products.get(id)?.lineage_id.as_deref().unwrap_or(id))
    }
}
