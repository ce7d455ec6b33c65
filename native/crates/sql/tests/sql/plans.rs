//! Compares whole plans with those in `plans.sql`. `UPDATE_PLANS=1` rewrites that file.

use regex::Regex;

use crate::records::{Run, indented, records};
use crate::results::rows;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sql/plans.sql");
/// Their defaults follow the machine.
const SETTINGS: [(&str, &str); 2] =
    [("datafusion.execution.target_partitions", "4"), ("sedona.raster.max_batch_bytes", "1m")];

#[test]
fn are_as_recorded() {
    let (text, run) = (std::fs::read_to_string(FILE).unwrap(), Run::new(&SETTINGS));
    let mut changes = Vec::new();
    for record in records(&text) {
        let sql = run.with_paths(&record.sql.join("\n"));
        if record.kind == "statement" {
            run.collect(&sql).unwrap();
            continue;
        }
        let plan = explain(&sql, &run);
        if plan != record.expected {
            changes.push((record, plan));
        }
    }
    if std::env::var_os("UPDATE_PLANS").is_some() {
        let mut lines: Vec<&str> = text.lines().collect();
        for (record, plan) in changes.iter().rev() {
            let first = record.line + record.sql.len() + 1;
            lines.splice(first..first + record.expected.len(), plan.iter().map(String::as_str));
        }
        return std::fs::write(FILE, lines.join("\n") + "\n").unwrap();
    }
    for (record, plan) in &changes {
        println!(
            "plans.sql:{}\n{}was\n{}is\n{}",
            record.line,
            indented(&record.sql),
            indented(&record.expected),
            indented(plan)
        );
    }
    assert!(changes.is_empty(), "{} plans have changed; run with UPDATE_PLANS=1, and read the diff", changes.len());
}

/// The lines of the logical plan and then of the physical one, with nothing in them that depends on a path.
fn explain(sql: &str, run: &Run) -> Vec<String> {
    let mut text = rows(&run.collect(&format!("EXPLAIN {sql}")).unwrap()).join("\n").replace("_plan | ", ":\n");
    for (name, path) in run.places() {
        // DataFusion shows a table's files without the first slash.
        text = text.replace(&path, name).replace(&path[1..], name);
    }
    let text = Regex::new("#[0-9a-f]{16}").unwrap().replace_all(&text, "#hash");
    text.lines().filter(|line| !line.is_empty()).map(|line| line.trim_end().to_owned()).collect()
}
