//! CSV and JSON from bytes.

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use proptest::prelude::*;
use sedonaj_formats::text::{Syntax, read_bytes};

fn read(text: &str, piece_bytes: usize, syntax: Syntax) -> Vec<(String, i64)> {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let mut rows = Vec::new();
    for batch in runtime.block_on(read_bytes(text.as_bytes(), piece_bytes, syntax, "")).unwrap() {
        let (names, numbers) = (batch["name"].as_string::<i32>(), batch["n"].as_primitive::<Int64Type>());
        rows.extend(names.iter().zip(numbers).map(|(name, n)| (name.unwrap().to_owned(), n.unwrap())));
    }
    rows
}

proptest! {
    #[test]
    fn every_row_comes_back(rows in prop::collection::vec(("[#a-cë][ ,;\"\n#a-c€]{0,6}", 1..1000_i64), 1..20), piece in 1..40_usize) {
        let csv: String = rows.iter().map(|(name, n)| format!("\"{}\",{n}\n", name.replace('"', "\"\""))).collect();
        prop_assert_eq!(&read(&format!("name,n\n{csv}"), piece, Syntax::Csv), &rows);
        let json: Vec<_> = rows.iter().map(|(name, n)| serde_json::json!({"name": name, "n": n})).collect();
        prop_assert_eq!(&read(&serde_json::to_string(&json).unwrap(), piece, Syntax::Json), &rows);
    }
}
