use std::sync::Arc;

use arrow::array::Int64Array;
use futures::TryStreamExt;
use sedonaj_sql::context::{Context, ContextOptions};

use crate::records::Run;
use crate::results::rows;

#[tokio::test(flavor = "multi_thread")]
async fn a_prepared_statement_sees_each_runs_values_and_tables() {
    let context = Context::new(ContextOptions::default()).unwrap();
    let prepared = context.prepare("SELECT n * $1 FROM t").unwrap();
    for (n, factor, product) in [(2, 3, "6"), (5, -7, "-35")] {
        context.sql(&format!("CREATE OR REPLACE TABLE t AS SELECT {n} AS n"), Vec::new()).await.unwrap();
        let frame = context.run(prepared.clone(), vec![Arc::new(Int64Array::from(vec![factor]))]).await.unwrap();
        let batches: Vec<_> = context.execute(&frame).await.unwrap().try_collect().await.unwrap();
        assert_eq!(rows(&batches), [product]);
    }
}

#[test]
fn a_malformed_setting_shows_no_value() {
    let run = Run::new(&[]);
    for verb in ["SET", "RESET", "EXPLAIN RESET"] {
        for value in ["'hush'", "hush", "\"hush\"", "= 'hush' 'hush'", "'hush"] {
            let sql = format!("{verb} sedona.s3.secret_access_key {value}");
            let message = run.collect(&sql).unwrap_err().to_string();
            assert!(!message.contains("hush"), "{sql}: {message}");
        }
    }
}
