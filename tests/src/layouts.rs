//! One set of products, written in the layouts that people keep them in.

use itertools::Itertools;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rust_xlsxwriter::{Format, Workbook};
use serde_json::json;

const BRANDS: [&str; 3] = ["가람", "나래", "Dale & Co"];
const INGREDIENTS: [&str; 8] = [
    "글리세린",
    "1,2-헥산다이올",
    "리날룰",
    "판테놀",
    "Tocopherol",
    "향료",
    "나이아신아마이드(2%)",
    "카프릴릭/카프릭트라이글리세라이드",
];
const HEADERS: [[&str; 4]; 5] = [
    ["브랜드", "제조사", "상품명", "전성분"],
    ["브랜드명", "제조사명", "제품명*", "전성분(국문)"],
    [
        "Brand",
        "Manufacturer",
        "Product Name",
        "Ingredients (INCI)",
    ],
    ["brands", "maker", "product_name", "ingredients_text"],
    ["[필수] 브랜드", "제조사", "등록상품명", "국문 전성분"],
];

pub struct Product {
    brand: String,
    name: String,
    ingredients: Vec<String>,
}

pub struct File {
    pub name: &'static str,
    pub content: Vec<u8>,
}

/// Rows of cells, and the cells that are merged downwards: the first row, the last and the column.
#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub rows: Vec<Vec<String>>,
    pub merged: Vec<(usize, usize, usize)>,
}

pub fn products(random: &mut StdRng) -> Vec<Product> {
    let product = |number| {
        let others = random.random_range(2..INGREDIENTS.len());
        let others = INGREDIENTS
            .choose_multiple(random, others)
            .copied()
            .collect_vec();
        Product {
            brand: BRANDS.choose(random).unwrap().to_string(),
            name: format!("수분 크림 {number}번"),
            ingredients: ["정제수"]
                .into_iter()
                .chain(others)
                .map(String::from)
                .collect(),
        }
    };
    (1..=8).map(product).collect()
}

pub fn clean(products: &[Product]) -> File {
    let header = ["브랜드", "상품명", "전성분"].map(String::from);
    let row = |product: &Product| {
        [
            product.brand.clone(),
            product.name.clone(),
            product.ingredients.join(", "),
        ]
    };
    let rows = [header].into_iter().chain(products.iter().map(row));
    csv(&rows.map(Vec::from).collect_vec(), b',')
}

pub fn mixed(products: &[Product], random: &mut StdRng) -> File {
    let is_workbook = match random.random_range(0..5) {
        0 => return as_json(products, random),
        format => format < 3,
    };
    let mut sheets = vec![Sheet::default()];
    for table in products.chunks(random.random_range(2..=products.len())) {
        if is_workbook && random.random_bool(0.5) {
            sheets.push(Sheet::default());
        }
        add_table(sheets.last_mut().unwrap(), table, is_workbook, random);
    }
    if is_workbook {
        return workbook(&sheets);
    }
    csv(&sheets[0].rows, *b",;\t".choose(random).unwrap())
}

/// A clean file in which one quotation mark is lost or added, and the line of that.
pub fn with_a_stray_quote(products: &[Product], random: &mut StdRng) -> (File, usize) {
    let mut file = clean(products);
    let mut lines = String::from_utf8(file.content)
        .unwrap()
        .lines()
        .map(String::from)
        .collect_vec();
    let place = random.random_range(1..lines.len());
    if random.random_bool(0.5) {
        lines[place].pop();
    } else {
        lines[place] = lines[place].replacen(',', ",\"", 1);
    }
    file.content = lines.join("\n").into();
    (file, place + 1)
}

fn add_table(sheet: &mut Sheet, products: &[Product], may_merge: bool, random: &mut StdRng) {
    let mut order = [0, 1, 2, 3];
    order.shuffle(random);
    let arranged = |cells: [&str; 4]| order.map(|column| cells[column].to_owned()).to_vec();
    if random.random_bool(0.3) {
        sheet.rows.push(Vec::new());
    }
    sheet.rows.push(arranged(*HEADERS.choose(random).unwrap()));
    for product in products {
        let (brand, maker) = match random.random_range(0..3) {
            0 => ("", product.brand.as_str()),
            _ => (product.brand.as_str(), "어느 공장"),
        };
        let names = &product.ingredients;
        let cells = match random.random_range(0..5) {
            0 => names.clone(),
            1 => vec![format!("{},", names[..2].join(", ")), names[2..].join(", ")],
            2 => vec![format!("['{}']", names.join("', '"))],
            3 => vec![json!(names).to_string()],
            _ => vec![names.join(", ")],
        };
        let is_repeated = random.random_bool(0.5);
        let first = sheet.rows.len();
        for (place, label) in cells.iter().enumerate() {
            let is_named = place == 0 || is_repeated;
            let row = if is_named {
                [brand, maker, &product.name, label]
            } else {
                ["", "", "", label]
            };
            sheet.rows.push(arranged(row));
        }
        if may_merge && !is_repeated && cells.len() > 1 && random.random_bool(0.7) {
            let columns = order.iter().positions(|column| *column < 3);
            sheet
                .merged
                .extend(columns.map(|column| (first, sheet.rows.len() - 1, column)));
        }
        if random.random_bool(0.2) {
            sheet.rows[first].extend(["", "단종 예정"].map(String::from));
        }
    }
    if random.random_bool(0.3) {
        sheet.rows.push(arranged(["", "", "합계", ""]));
    }
}

fn as_json(products: &[Product], random: &mut StdRng) -> File {
    let item = |product: &Product| {
        let objects = product
            .ingredients
            .iter()
            .map(|name| json!({ "grade": 1, "name": name }));
        let forms = [
            json!(objects.collect_vec()),
            json!(product.ingredients),
            json!(product.ingredients.join(", ")),
        ];
        let item = json!({
            "brand": product.brand,
            "name": product.name,
            "ingredients": forms.choose(random),
            "rating": "missing",
        });
        item.to_string().replace("\"missing\"", "NaN")
    };
    File {
        name: "shop.json",
        content: format!("[{}]", products.iter().map(item).join(",\n")).into(),
    }
}

fn csv(rows: &[Vec<String>], separator: u8) -> File {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).unwrap();
    }
    File {
        name: "shop.csv",
        content: writer.into_inner().unwrap(),
    }
}

pub fn workbook(sheets: &[Sheet]) -> File {
    let mut workbook = Workbook::new();
    for sheet in sheets {
        let worksheet = workbook.add_worksheet();
        if !sheet.name.is_empty() {
            worksheet.set_name(&sheet.name).unwrap();
        }
        for (row, line) in sheet.rows.iter().zip(0..) {
            worksheet.write_row(line, 0, row).unwrap();
        }
        for &(first, last, column) in &sheet.merged {
            let text = &sheet.rows[first][column];
            let column = column as u16;
            worksheet
                .merge_range(
                    first as u32,
                    column,
                    last as u32,
                    column,
                    text,
                    &Format::new(),
                )
                .unwrap();
        }
    }
    File {
        name: "shop.xlsx",
        content: workbook.save_to_buffer().unwrap(),
    }
}
