//! Runs the SQL tests that need no JVM. `ONLY=word` picks the files whose path holds the word.

use itertools::Itertools;
use sedonaj_model::{Error, ErrorKind};

use crate::records::{Record, Run, indented, records, root};
use crate::results::{Tolerance, rows};

const UNOPTIMIZED: [(&str, &str); 1] = [("sedona.optimize", "false")];

#[test]
fn with_the_defaults() {
    run_files(&[]);
}

#[test]
fn with_a_tiny_budget() {
    run_files(&[("sedona.raster.max_batch_bytes", "1000"), ("sedona.raster.cache_max_bytes", "0")]);
}

#[test]
fn in_one_partition() {
    run_files(&[("datafusion.execution.target_partitions", "1")]);
}

#[test]
fn unoptimized() {
    run_files(&UNOPTIMIZED);
}

#[test]
fn the_runner_notices_wrong_answers() {
    let run = Run::new(&[]);
    let accepts = |header, sql, wanted| check(&records(&format!("{header}\n{sql}\n----\n{wanted}"))[0], &run).is_ok();
    assert!(accepts("query", "SELECT 1.0000000001", "1"));
    assert!(!accepts("query", "SELECT 1.00001", "1"));
    assert!(accepts("query tolerance=1e-4", "SELECT 1.00001", "1"));
    assert!(!accepts("query", "SELECT 9007199254740993", "9007199254740992"));
    assert!(!accepts("query", "VALUES (1), (2)", "1"));
    assert!(!accepts("query", "SELECT 1, 2", "1"));
    assert!(!accepts("error", "SELECT 1", "1"));
    assert!(!accepts("error", "SELECT nothing", "something"));
    assert!(!accepts("error StorageException", "SELECT nothing", "nothing"));
    assert!(!accepts("contains", "SELECT 'abc'", "!b"));
}

fn run_files(settings: &[(&str, &str)]) {
    let (folder, only) = (root().join("java/core/src/test/sql"), std::env::var("ONLY").unwrap_or_default());
    let pattern = format!("{}/**/*.sql", glob::Pattern::escape(folder.to_str().unwrap()));
    let (mut checked, mut faults) = (0, Vec::new());
    for path in glob::glob(&pattern).unwrap().map(Result::unwrap) {
        let (name, text) =
            (path.strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let is_left_out = |line: &str| line == "only java" || line == "only defaults" && !settings.is_empty();
        if !name.contains(&only) || text.lines().any(is_left_out) {
            continue;
        }
        let run = Run::new(settings);
        for record in records(&run.with_paths(&text)) {
            if record.options.contains(&"java") || record.options.contains(&"optimized") && settings == UNOPTIMIZED {
                continue;
            }
            checked += 1;
            // The second run of a query makes a physical plan to keep, and the third finds it.
            let sql = record.sql.join(" ").to_lowercase();
            let repeats =
                settings.is_empty() && (sql.starts_with("select") || sql.starts_with("with")) && !sql.contains("writ");
            if let Err(given) = (0..if repeats { 3 } else { 1 }).try_for_each(|_| check(&record, &run)) {
                let [sql, wanted, given] = [indented(&record.sql), indented(&record.expected), indented(&given)];
                faults.push(format!("{name}:{}\n{sql}wanted {}\n{wanted}got\n{given}", record.line, record.kind));
            }
        }
    }
    assert!(checked > 0, "no file that runs without Java has '{only}' in its path");
    assert!(faults.is_empty(), "{} of {checked} records failed\n{}", faults.len(), faults.join("\n"));
}

/// What a record gave, if that is wrong.
fn check(record: &Record, run: &Run) -> Result<(), Vec<String>> {
    let mut given = match run.collect(&record.sql.join("\n")) {
        Ok(_) if record.kind == "statement" => return Ok(()),
        Ok(batches) => rows(&batches),
        Err(error) if record.kind == "error" && is_expected(&error, record) => return Ok(()),
        Err(error) => return Err(vec![format!("{}: {error}", exception_of(&error))]),
    };
    let number = |prefix| record.options.iter().find_map(|option| option.strip_prefix(prefix)?.parse().ok());
    let passes = match record.kind {
        "query" => {
            let mut expected = record.expected.iter().map(|row| row.to_string()).collect_vec();
            if record.options.contains(&"unordered") {
                expected.sort();
                given.sort();
            }
            Tolerance { relative: number("tolerance=").unwrap_or(1e-9), absolute: number("absolute=").unwrap_or(1e-12) }
                .agree(&expected, &given)
        }
        "contains" => {
            let text = given.join("\n");
            let holds = |words: &&str| words.strip_prefix('!').map_or(text.contains(words), |not| !text.contains(not));
            record.expected.iter().all(holds)
        }
        _ => false,
    };
    if passes { Ok(()) } else { Err(given) }
}

fn is_expected(error: &Error, record: &Record) -> bool {
    let message = error.to_string().to_lowercase();
    !["internal error", "panick"].iter().any(|words| message.contains(words))
        && record.options.iter().all(|&option| option == exception_of(error) || option == "optimized")
        && record.expected.iter().all(|words| message.contains(&words.to_lowercase()))
}

fn exception_of(error: &Error) -> &'static str {
    match error.kind() {
        ErrorKind::Query => "InvalidQueryException",
        ErrorKind::Data => "InvalidDataException",
        ErrorKind::Io => "StorageException",
        ErrorKind::Memory => "MemoryLimitException",
        ErrorKind::Cancelled => "QueryCancelledException",
        ErrorKind::Internal => "SedonaException",
    }
}
