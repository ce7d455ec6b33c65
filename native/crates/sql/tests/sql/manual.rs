//! Runs the example of every function, and keeps `docs/functions.md` equal to their declarations.

use std::fmt::Write;
use std::path::Path;

use arrow::util::display::{ArrayFormatter, FormatOptions};
use futures::TryStreamExt;
use itertools::Itertools;
use sedonaj_functions::{AGGREGATES, MODULES};
use sedonaj_model::Result;
use sedonaj_sql::context::{Context, ContextOptions};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");

const INTRODUCTION: &str = "\
# Functions

<!-- Generated from the functions' declarations: see \"Adding a function\" in architecture.md. -->

These come on top of DataFusion's SQL; `SHOW FUNCTIONS` lists all. Unless an entry says otherwise:

- Arguments in brackets may be left out, from the right. A NULL argument gives NULL.
- Bands, columns and rows count from 1. A band that the raster lacks is an error.
- A pixel is invalid if it is NaN, equals its band's nodata, or is masked.
- A geometry in another CRS is transformed into the raster's. If only one of them has a CRS, both are taken to be in it.
- A pixel type is `uint8` (`B`), `int8` (`I8`), `uint16` (`US`), `int16` (`S`), `uint32` (`UI`), `int32` (`I`),
  `uint64` (`U64`), `int64` (`I64`), `float32` (`F`) or `float64` (`D`).

The table functions are with their formats: [`read_raster`](formats.md), [`read_zarr`, `read_cube` and
`list_variables`](cubes.md), [`read_grib`](grib.md), [`read_vector`](vectors.md) and [`read_stac`](stac.md).
";

struct Entry {
    section: &'static str,
    name: String,
    syntax: String,
    description: String,
    asks_java: bool,
    example: (&'static str, &'static str),
}

fn entries() -> Vec<Entry> {
    let declared = MODULES
        .iter()
        .chain([&AGGREGATES])
        .flat_map(|(section, functions)| functions().into_iter().map(|function| (*section, function.declared)));
    declared
        .map(|(section, declared)| {
            let example = declared.example.as_ref().unwrap_or_else(|| panic!("{} has no example", declared.name));
            let (syntax, example) = (declared.syntax(), (example.sql, example.result));
            let aliases = declared.aliases.iter().map(|alias| format!("`{alias}`")).join(", ");
            let description =
                declared.description + &if aliases.is_empty() { aliases } else { format!(" Also called {aliases}.") };
            Entry { section, name: declared.name, syntax, description, asks_java: declared.asks_java, example }
        })
        .collect()
}

fn statement(example: &str) -> String {
    if example.starts_with("SELECT") { example.to_owned() } else { format!("SELECT {example}") }
}

async fn first_value(context: &std::sync::Arc<Context>, sql: &str) -> Result<String> {
    let batches: Vec<_> = context.execute(&context.sql(sql, Vec::new()).await?).await?.try_collect().await?;
    let batch = batches.iter().find(|batch| batch.num_rows() > 0).expect("an example gives a row");
    Ok(ArrayFormatter::try_new(batch.column(0), &FormatOptions::new().with_null("NULL"))?.value(0).to_string())
}

#[tokio::test(flavor = "multi_thread")]
async fn every_example_gives_its_result() {
    let folder = std::env::temp_dir().join(format!("sedonaj-manual-{}", std::process::id()));
    std::fs::create_dir(&folder).unwrap();
    for shared in ["examples", "testdata"] {
        std::os::unix::fs::symlink(Path::new(ROOT).join(shared), folder.join(shared)).unwrap();
    }
    std::env::set_current_dir(&folder).unwrap();
    let context = Context::new(ContextOptions::default()).unwrap();
    let mut faults = Vec::new();
    // Java's `ExamplesTest` has the others.
    for Entry { example: (sql, wanted), .. } in entries().into_iter().filter(|entry| !entry.asks_java) {
        let given = first_value(&context, &statement(sql)).await.unwrap_or_else(|error| error.to_string());
        if given != wanted {
            faults.push(format!("{sql}\n  gives {given}\n  not   {wanted}"));
        }
    }
    std::fs::remove_dir_all(folder).unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_page_is_up_to_date() {
    let (entries, mut page) = (entries(), INTRODUCTION.to_owned());
    let sections = entries.iter().map(|entry| entry.section).unique().collect_vec();
    let of_section = |section| entries.iter().filter(move |entry| entry.section == section);
    page.push_str("\n| Section | Functions |\n|---|---|\n");
    for &section in &sections {
        let links = of_section(section).map(|entry| format!("[{}](#{})", entry.name, entry.name.to_lowercase()));
        writeln!(page, "| {section} | {} |", links.format(", ")).unwrap();
    }
    for section in sections {
        writeln!(page, "\n## {section}").unwrap();
        for Entry { name, syntax, description, example: (sql, result), .. } in of_section(section) {
            let syntax = syntax.lines().map(|line| format!("`{line}`")).join("<br>\n");
            let sql = statement(sql);
            writeln!(page, "\n### {name}\n\n{syntax}\n\n{description}\n\n```sql\n{sql}; -- {result}\n```").unwrap();
        }
    }
    let path = Path::new(ROOT).join("docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/functions.md is out of date; run this test with UPDATE_DOCS=1"
    );
}
