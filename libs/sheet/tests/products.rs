//! Files of products, as people have them.

use itertools::Itertools;
use seongbun_sheet::products::{self, BRAND, LABEL, NAME, Options, ProductFile, Purpose};

const HEADER: &str = "브랜드,상품명,전성분\n";

fn read(name: &str, text: &str) -> Result<ProductFile, String> {
    let options = Options {
        purpose: Purpose::Products,
        mapped: Default::default(),
        sheets: Vec::new(),
        brand: String::new(),
    };
    products::read(name, text.as_bytes(), "", &options).map_err(|error| error.to_string())
}

/// Each product as `brand|name|label`.
fn products_in(name: &str, text: &str) -> Vec<String> {
    let file = read(name, text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let products = file.tables.iter().flat_map(|table| &table.products);
    products
        .map(|product| {
            [BRAND, NAME, LABEL]
                .map(|field| product.get(field))
                .join("|")
        })
        .collect()
}

#[test]
fn a_product_reads_the_same_in_any_layout() {
    for rows in [
        "가,크림,정제수\n가,크림,\"1,2-헥산다이올\"\n가,크림,리날룰",
        "가,크림,정제수\n,,\"1,2-헥산다이올\"\n,,리날룰",
        "가,크림,정제수\n가,크\u{a0}림,\"1,2-헥산다이올\"\n가,크림,리날룰",
        "가,크림,\n,,정제수\n,,\"1,2-헥산다이올\"\n,,리날룰",
        "가,크림,\"정제수, 1,2-헥산다이올,\"\n,,리날룰",
        "가,크림,\"정제수, 1,2-헥산다이올,\"\n가,크림,리날룰",
        "가,크림,\"정제수, 1,2-헥산다이올\"\n,,리날룰",
        "가,크림,\"['정제수', '1,2-헥산다이올', '리날룰']\"",
        "가,크림,\"[{'name': '정제수', 'ewg': None}, {'name': '1,2-헥산다이올'}, {'name': '리날룰'}]\"",
        "가,크림,\"정제수, 1,2-헥산다이올, 리날룰\",,단종 예정\n,합계,\n※ 2026년 기준,,",
    ] {
        let products = products_in("a.csv", &format!("{HEADER}{rows}"));
        assert_eq!(
            products,
            ["가|크림|정제수, 1,2-헥산다이올, 리날룰"],
            "{rows}"
        );
    }
    for (name, text) in [
        (
            "a.csv",
            "순서,브랜드,상품명,성분명\n2,가,크림,리날룰\n1,가,크림,정제수",
        ),
        (
            "a.csv",
            "id,brand,name,ingredient\n1,가,크림,정제수\n2,가,크림,리날룰",
        ),
        (
            "a.csv",
            "브랜드,상품명,성분1,성분2,성분3\n가,크림,정제수,리날룰,",
        ),
        ("a.csv", "브랜드,상품명,전성분,,\n가,크림,정제수,리날룰,"),
        (
            "a.csv",
            "브랜드,제조사,상품명,주요 성분,성분(주요),전성분(영문),전성분(국문)\n,가,크림,물,물,Aqua,\"정제수, 리날룰\"",
        ),
        (
            "a.tsv",
            "code\tproduct_name\tbrands\tingredients_text\n1\t크림\t가, 가 그룹\t정제수, 리날룰",
        ),
        (
            "a.json",
            r#"[{"brand": {"name": "가"}, "name": "크림", "rating": NaN, "ingredients": [{"name": "정제수"}, {"ko": "리날룰", "id": 3}]}]"#,
        ),
    ] {
        assert_eq!(
            products_in(name, text),
            ["가|크림|정제수, 리날룰"],
            "{text}"
        );
    }
}

#[test]
fn rows_that_are_products_of_their_own_stay_apart() {
    for rows in [
        "가,크림,\"정제수, 리날룰\"\n가,크림,\"정제수, 향료\"",
        "가,오일,호호바씨오일\n가,오일,호호바씨오일",
        "가,크림,정제수 글리세린 판테놀 리날룰\n가,크림,정제수 글리세린 판테놀 향료",
        "가,크림,정제수\n가,#N/A,리날룰",
        "가,크림,정제수\n나,,리날룰",
        "가,\"순한\" 크림,\"[토너] 정제수,글리세린,\n판테놀,향료,리날룰\"\n가,\"크림\n50ml\",정제수",
    ] {
        assert_eq!(
            products_in("a.csv", &format!("{HEADER}{rows}")).len(),
            2,
            "{rows}"
        );
    }
}

#[test]
fn a_second_table_has_its_own_columns() {
    let text = format!("{HEADER}가,크림,정제수\n\n신제품\n제품명,브랜드,전성분\n토너,나,판테놀");
    assert_eq!(
        products_in("a.csv", &text),
        ["가|크림|정제수", "나|토너|판테놀"]
    );
}

#[test]
fn what_cannot_be_trusted_is_refused_with_its_place() {
    for (text, cause) in [
        (
            format!("{HEADER}가,\"크림,정제수\n나,토너,판테놀\n다,로션 5\",향료"),
            "line 2: a stray quotation mark",
        ),
        (
            format!("{HEADER}가,크림,\"정제수, 향료\n나,토너,판테놀\n다,로션,\"정제수, 리날룰\""),
            "line 2: a stray",
        ),
        (
            format!("{HEADER}가,크림,\"정제수, 향료\n가,토너,판테놀\n다,로션,리날룰\""),
            "line 2: a stray",
        ),
        (
            "브랜드\t상품명\t전성분\n가\t크림\t\"정제수, 향료\n나\t토너\t리날룰\"".to_owned(),
            "line 2: a stray",
        ),
        (
            format!("{HEADER}가,크림,정제수,리날룰"),
            "line 2: it has 4 cells under 3 headers",
        ),
        (
            format!("{HEADER}가,크림,\"정제수, 향료\"\n,,\"정제수, 리날룰\""),
            "line 3: it has a label and no name",
        ),
        (
            format!("{HEADER}가,크림,\"[{{'a': 1}}]\""),
            "line 2: its ingredients are objects",
        ),
        (
            format!("{HEADER}가,크림,정제수\n브랜드,상품명,원료\n나,토너,\"정제수, 향료\""),
            "line 3: no column holds the ingredients",
        ),
        ("상품명,전성분\n크림,정제수".to_owned(), "--brand NAME"),
        (
            "브랜드,상품명,전성분(가게1),전성분(가게2)\n가,크림,정제수,향료".to_owned(),
            "--map ingredients=HEADER",
        ),
        (
            "브랜드,상품명,전성분,,브랜드,상품명,전성분\n가,크림,정제수,,나,토너,향료".to_owned(),
            "line 2: two columns are headed",
        ),
    ] {
        let error = read("a.csv", &text).err().unwrap_or_default();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn what_is_left_or_guessed_is_on_record() {
    let text = "브랜드,상품명,전성분,가격(쿠팡),가격(네이버),재고\n가,#REF!,정제수,1,2,3\n가,토너,\"정제수, 향료\",,,,,메모\n,,\"판테놀, 리날룰\"\n,합계";
    let table = read("a.csv", text).unwrap().tables.remove(0);
    assert_eq!(table.columns_left, ["가격(쿠팡)", "가격(네이버)", "재고"]);
    assert_eq!(
        table.rows_left,
        [
            "line 3 has beside the table: 메모",
            "line 5 is no product: , 합계"
        ]
    );
    let starts = table
        .warnings
        .iter()
        .map(|warning| warning.split(' ').take(6).join(" "));
    assert_eq!(
        starts.collect_vec(),
        [
            "the price may be under \"가격(쿠팡)\"",
            "line 2: its name is #REF!,",
            "line 4 has ingredients and no"
        ]
    );
}
