//! Finds a product sheet's columns, by their usual headers or by those that a user names.

use std::collections::BTreeMap;

use crate::{Error, Row, Table};

/// For each field, the headers that it may stand under, the likeliest first.
pub struct Columns {
    headers: BTreeMap<String, Vec<String>>,
    needed: Vec<String>,
}

impl Columns {
    /// `mapped` gives headers by field. A table must have those, and the `needed` fields.
    pub fn of_products(mapped: BTreeMap<String, String>, needed: &[&str]) -> Result<Self, Error> {
        let mut headers: BTreeMap<String, Vec<String>> =
            toml::from_str(include_str!("../../../data/rules/product_headers.toml"))
                .expect("product_headers.toml is valid");
        let mut needed: Vec<_> = needed.iter().map(|field| field.to_string()).collect();
        for (field, header) in mapped {
            if !headers.contains_key(&field) {
                return Err(Error::UnknownField(
                    field,
                    headers.into_keys().collect::<Vec<_>>().join(", "),
                ));
            }
            for usual in headers.values_mut() {
                usual.retain(|usual| crate::plain(usual) != crate::plain(&header))
            }
            headers.insert(field.clone(), vec![header]);
            needed.push(field);
        }
        Ok(Self { headers, needed })
    }

    /// The column of each field that the header has.
    pub fn places(&self, header: &Row) -> BTreeMap<String, usize> {
        let place =
            |names: &[String]| header.find(&names.iter().map(String::as_str).collect::<Vec<_>>());
        self.headers
            .iter()
            .filter_map(|(field, names)| Some((field.clone(), place(names)?)))
            .collect()
    }

    pub fn read(&self, name: &str, content: &[u8], encoding: &str) -> Result<Vec<Table>, Error> {
        let lacks = |header: &Row| {
            let places = self.places(header);
            self.needed
                .iter()
                .find(|field| !places.contains_key(*field))
        };
        let tables = crate::read(name, content, encoding, |row| lacks(row).is_none());
        let Err(Error::NoHeader(first_row)) = tables else {
            return tables;
        };
        let nearest = crate::read(name, content, encoding, |row| !self.places(row).is_empty());
        let header = nearest
            .ok()
            .and_then(|tables| tables.into_iter().next())
            .map(|table| table.header);
        let field = lacks(&header.clone().unwrap_or_default())
            .cloned()
            .unwrap_or_default();
        Err(Error::NoColumn {
            field,
            header: header.map_or(first_row, |header| header.cells.join(", ")),
        })
    }
}
