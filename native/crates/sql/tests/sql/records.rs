//! The files of SQL tests, whose format `java/core/src/test/sql/README.md` describes, and running their records.

use std::path::PathBuf;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use itertools::Itertools;
use sedonaj_model::Result;
use sedonaj_sql::context::{Context, ContextOptions};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

const STACK_BYTES: usize = 64 << 20;

pub fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../..").canonicalize().unwrap()
}

pub struct Record<'a> {
    /// Of its header, from 1.
    pub line: usize,
    pub kind: &'a str,
    pub options: Vec<&'a str>,
    pub sql: Vec<&'a str>,
    pub expected: Vec<&'a str>,
}

pub fn records(text: &str) -> Vec<Record<'_>> {
    let (mut lines, mut records) = (text.lines().zip(1..), Vec::new());
    while let Some((header, line)) = lines.find(|(text, _)| !text.trim().is_empty() && !text.starts_with('#')) {
        if header.starts_with("only ") {
            continue;
        }
        let mut words = header.split_whitespace();
        let mut body = lines.by_ref().map(|(text, _)| text).take_while(|text| !text.trim().is_empty()).fuse();
        let sql = body.by_ref().take_while(|text| *text != "----").collect();
        let kind = words.next().unwrap();
        records.push(Record { line, kind, options: words.collect(), sql, expected: body.collect() });
    }
    records
}

/// A fresh context, and the folder that `{tmp}` stands for.
pub struct Run {
    context: std::sync::Arc<Context>,
    runtime: Runtime,
    tmp: TempDir,
}

impl Run {
    pub fn new(settings: &[(&str, &str)]) -> Self {
        let runtime = Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build().unwrap();
        let settings = settings.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        let context = runtime.block_on(async { Context::new(ContextOptions { settings, ..Default::default() }) });
        Self { context: context.unwrap(), runtime, tmp: TempDir::new().unwrap() }
    }

    /// Each placeholder and its path. One that holds another comes before it.
    pub fn places(&self) -> [(&'static str, String); 3] {
        [
            ("{tmp}", self.tmp.path().canonicalize().unwrap()),
            ("{testdata}", root().join("testdata")),
            ("{root}", root()),
        ]
        .map(|(name, path)| (name, path.display().to_string()))
    }

    pub fn with_paths(&self, text: &str) -> String {
        self.places().iter().fold(text.to_owned(), |text, (name, path)| text.replace(name, path))
    }

    pub fn collect(&self, sql: &str) -> Result<Vec<RecordBatch>> {
        let rows = async {
            let frame = self.context.sql(sql, Vec::new()).await?;
            self.context.execute(&frame).await?.try_collect().await
        };
        // Planning recurses deeply.
        let planner = std::thread::Builder::new().stack_size(STACK_BYTES);
        std::thread::scope(|scope| planner.spawn_scoped(scope, || self.runtime.block_on(rows)).unwrap().join().unwrap())
    }
}

pub fn indented(lines: &[impl std::fmt::Display]) -> String {
    lines.iter().map(|line| format!("  {line}\n")).join("")
}
