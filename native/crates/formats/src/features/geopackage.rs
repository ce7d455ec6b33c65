//! A table of a GeoPackage, through SQLite.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, TimeUnit};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use sedonaj_model::{Crs, Error, ErrorKind, Result};
use sedonaj_store::{File, Head, local_path, redact};

use super::cells::{Cell, column, geometry_field};
use super::{BATCH_BYTES, BATCH_ROWS, Layer, Sought, Source, choose};

pub(super) const SIGNATURE: &[u8] = b"SQLite format 3\0";

struct Database {
    /// A remote file is a copy, which lives as long as this.
    file: Arc<File>,
    path: PathBuf,
    has_log: bool,
}

struct Table {
    database: Database,
    name: String,
    /// The attributes, and then the geometry; with the SQL for each.
    columns: Vec<(Field, String)>,
    index: Option<String>,
}

fn damaged(error: rusqlite::Error) -> Error {
    Error::data(format!("the GeoPackage cannot be read: {error}"))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))?
}

impl Database {
    fn connect(&self) -> rusqlite::Result<Connection> {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        // Without this, reading a file that QGIS has had open would make two more beside it.
        let options = if self.has_log && !PathBuf::from(log).exists() { "?immutable=1" } else { "" };
        let url = url::Url::from_file_path(&self.path).map_err(|()| rusqlite::Error::InvalidPath(self.path.clone()))?;
        let connection = Connection::open_with_flags(
            format!("{url}{options}"),
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        )?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        // A view can run for ever.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        Ok(connection)
    }
}

pub(super) async fn open((mut file, head): Head, layer: Option<&str>) -> Result<Option<Layer>> {
    if file.is_remote() {
        file = Arc::new(file.with_content(file.clone().stream()).await?);
    }
    let path =
        file.path_of_copy().map(PathBuf::from).or_else(|| std::path::absolute(local_path(file.location())?).ok());
    let Some(path) = path else { return Ok(None) };
    let (database, layer) = (Database { file, path, has_log: head.get(18) == Some(&2) }, layer.map(String::from));
    blocking(move || describe(database, layer.as_deref())).await
}

fn describe(database: Database, wanted: Option<&str>) -> Result<Option<Layer>> {
    let connection = database.connect().map_err(damaged)?;
    let texts = |sql: &str, arguments: &[&str]| -> Result<Vec<Vec<String>>> {
        let mut statement = connection.prepare(sql).map_err(damaged)?;
        let count = statement.column_count();
        let row = |row: &rusqlite::Row| (0..count).map(|place| row.get(place).map(Option::unwrap_or_default)).collect();
        statement.query_map(rusqlite::params_from_iter(arguments), row).and_then(Iterator::collect).map_err(damaged)
    };
    let tables = texts("SELECT lower(name), lower(sql) FROM sqlite_master WHERE type = 'table'", &[])?;
    let definition =
        |name: &str| tables.iter().find(|table| table[0] == name.to_ascii_lowercase()).map(|table| &*table[1]);
    let is_foreign =
        |table: &Vec<String>| table[1].starts_with("create virtual") && !table[1].contains(" using rtree(");
    if ["gpkg_contents", "gpkg_geometry_columns"].into_iter().any(|name| definition(name).is_none())
        || tables.iter().any(is_foreign)
    {
        return Ok(None);
    }
    let layers = texts(
        "SELECT c.table_name, column_name, CAST(g.srs_id AS TEXT) FROM gpkg_contents c \
         LEFT JOIN gpkg_geometry_columns g ON lower(g.table_name) = lower(c.table_name) \
         WHERE data_type IN ('features', 'attributes', 'aspatial') ORDER BY c.rowid",
        &[],
    )?;
    if layers.is_empty() {
        return Ok(None);
    }
    let chosen = &layers[choose(&layers.iter().map(|layer| (&*layer[0], !layer[1].is_empty())).collect_vec(), wanted)?];
    let (name, geometry) = (&chosen[0], &chosen[1]);
    let arcs = "SELECT extension_name FROM gpkg_extensions WHERE lower(table_name) = lower(?1) AND extension_name LIKE 'gpkg_geom_%'";
    let has_arcs = definition("gpkg_extensions").is_some() && !texts(arcs, &[name])?.is_empty();
    if has_arcs || definition(name).is_none_or(|sql| sql.trim_end().ends_with("without rowid")) {
        return Ok(None);
    }
    let stated = texts("SELECT name, upper(type), CAST(pk AS TEXT) FROM pragma_table_xinfo(?1)", &[name])?;
    // Converters make an attribute such as "id" the key, which would then be lost.
    let is_mere_key = |own: &Vec<String>| {
        own[2] == "1" && matches!(own[0].to_ascii_lowercase().trim_end_matches('_'), "fid" | "ogc_fid")
    };
    let attributes = stated.iter().filter(|own| !own[0].eq_ignore_ascii_case(geometry) && !is_mere_key(own));
    let mut columns =
        attributes.map(|own| (Field::new(&own[0], data_type(&own[1]), true), quoted(&own[0]))).collect_vec();
    let fields = columns.iter().map(|(field, _)| field.clone()).collect();
    // SQLite would take an unknown name in quotes for text, unless it follows its table's.
    columns
        .push((geometry_field(), if geometry.is_empty() { "NULL".into() } else { format!("t.{}", quoted(geometry)) }));
    let crs = if geometry.is_empty() { None } else { crs(&connection, &chosen[2])? };
    let index = Some(format!("rtree_{name}_{geometry}"))
        .filter(|index| definition(index).is_some())
        .map(|index| quoted(&index));
    let last = connection
        .query_row(&format!("SELECT max(_rowid_) FROM {}", quoted(name)), [], |row| row.get::<_, Option<i64>>(0));
    let rows = last.map_err(damaged)?.and_then(|last| last.try_into().ok());
    Ok(Some(Layer { fields, crs, rows, source: Arc::new(Table { database, name: quoted(name), columns, index }) }))
}

fn data_type(stated: &str) -> DataType {
    match stated.split('(').next().unwrap_or_default().trim() {
        "BOOLEAN" => DataType::Boolean,
        "TINYINT" | "SMALLINT" => DataType::Int16,
        "MEDIUMINT" => DataType::Int32,
        "INT" | "INTEGER" | "BIGINT" => DataType::Int64,
        "FLOAT" => DataType::Float32,
        "DOUBLE" | "REAL" | "NUMERIC" | "NUM" | "DOUBLE PRECISION" => DataType::Float64,
        "BLOB" => DataType::Binary,
        "DATE" => DataType::Date32,
        "DATETIME" | "TIMESTAMP" => DataType::Timestamp(TimeUnit::Millisecond, None),
        _ => DataType::Utf8,
    }
}

fn crs(connection: &Connection, id: &str) -> Result<Option<Crs>> {
    let read = |row: &rusqlite::Row| {
        let text = |name: &str| row.get::<_, String>(name).ok().filter(|text| !text.eq_ignore_ascii_case("undefined"));
        let code = row
            .get("organization_coordsys_id")
            .ok()
            .filter(|_| text("organization").is_some_and(|name| name.eq_ignore_ascii_case("EPSG")));
        let is_stated = text("srs_name").is_none_or(|name| !name.starts_with("Undefined"));
        Ok((code.map(Crs::epsg), text("definition_12_063").or_else(|| text("definition")).filter(|_| is_stated)))
    };
    let found = connection
        .query_row("SELECT * FROM gpkg_spatial_ref_sys WHERE srs_id = ?1", [id], read)
        .optional()
        .map_err(damaged)?;
    match found.unwrap_or_default() {
        (Some(coded), _) if coded.check().is_ok() => Ok(Some(coded)),
        (_, text) => Ok(text.as_deref().map(Crs::parse).transpose()?.flatten().map(|crs| crs.identified())),
    }
}

/// What follows GeoPackage's own header.
fn wkb(blob: &[u8]) -> Option<&[u8]> {
    let [b'G', b'P', _, flags, ..] = *blob else { return None };
    blob.get(8 + [0, 32, 48, 48, 64].get(usize::from(flags >> 1 & 7))?..)
}

/// One pass over a table.
struct Cursor {
    table: Arc<Table>,
    connection: Connection,
    places: Arc<[usize]>,
    /// The keys that the index gave, the last first; or else the least key that is still to be read.
    keys: Option<Vec<i64>>,
    from: Option<i64>,
}

impl Cursor {
    fn new(table: Arc<Table>, places: Arc<[usize]>, sought: Option<Sought>) -> rusqlite::Result<Self> {
        let connection = table.database.connect()?;
        let search = |(index, sought): (&String, Sought)| {
            let (min, max) = (sought.bounds.min(), sought.bounds.max());
            let corners = if sought.strip.is_some() {
                [f64::MIN, f64::MIN, f64::MAX, f64::MAX]
            } else {
                [min.x, min.y, max.x, max.y]
            };
            let sql = format!(
                "SELECT id, minx, miny, maxx, maxy FROM {index} WHERE maxx >= ?1 AND maxy >= ?2 AND minx <= ?3 AND miny <= ?4"
            );
            let key = |row: &rusqlite::Row| {
                sought.may_meet([row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?]).then(|| row.get(0)).transpose()
            };
            let mut keys: Vec<i64> = connection.prepare(&sql)?.query_map(corners, key)?.flatten_ok().try_collect()?;
            keys.sort_unstable_by_key(|&key| std::cmp::Reverse(key));
            Ok::<_, rusqlite::Error>(keys)
        };
        let keys = table.index.as_ref().zip(sought).map(search).transpose()?;
        Ok(Self { table, connection, places, keys, from: Some(i64::MIN) })
    }

    fn next(&mut self) -> Result<(usize, Vec<ArrayRef>)> {
        let Table { columns, name, .. } = &*self.table;
        let listed = self.places.iter().map(|&place| format!(", {}", columns[place].1)).join("");
        let test = if self.keys.is_some() { "=" } else { ">=" };
        let mut statement = self
            .connection
            .prepare(&format!("SELECT _rowid_{listed} FROM {name} t WHERE _rowid_ {test} ?1 ORDER BY 1"))
            .map_err(damaged)?;
        let (mut cells, mut count, mut bytes) = (vec![Vec::new(); self.places.len()], 0, 0);
        let is_full = |count, bytes| count >= BATCH_ROWS || bytes >= BATCH_BYTES;
        while !is_full(count, bytes)
            && let Some(key) = self.keys.as_mut().map_or_else(|| self.from.take(), Vec::pop)
        {
            let mut rows = statement.query([key]).map_err(damaged)?;
            while let Some(row) = rows.next().map_err(damaged)? {
                let own: i64 = row.get(0).map_err(damaged)?;
                for ((cells, &place), column) in cells.iter_mut().zip(&*self.places).zip(1..) {
                    let value = row.get_ref(column).map_err(damaged)?;
                    bytes += value.as_bytes().map_or(0, <[u8]>::len);
                    cells.push(match value {
                        ValueRef::Blob(blob) if place + 1 == columns.len() => Cell::Blob(
                            wkb(blob)
                                .ok_or_else(|| Error::data(format!("the geometry of feature {own} is damaged")))?
                                .to_vec(),
                        ),
                        ValueRef::Text(text) => String::from_utf8(text.to_vec())
                            .map_or_else(|error| Cell::Blob(error.into_bytes()), Cell::Text),
                        other => other.into(),
                    });
                }
                count += 1;
                if is_full(count, bytes) {
                    // In a damaged file, keys may not ascend.
                    self.from = own.checked_add(1).filter(|&next| next > key);
                    break;
                }
            }
        }
        Ok((
            count,
            self.places.iter().zip(cells).map(|(&place, cells)| column(&columns[place].0, cells)).try_collect()?,
        ))
    }
}

impl Source for Table {
    fn read(
        self: Arc<Self>,
        places: Arc<[usize]>,
        sought: Option<Sought>,
    ) -> BoxStream<'static, Result<(usize, Vec<ArrayRef>)>> {
        let location = redact(self.database.file.location()).into_owned();
        let step =
            |mut cursor: Cursor| blocking(move || cursor.next().map(|batch| (batch.0 > 0).then_some((batch, cursor))));
        let cursor = futures::stream::once(blocking(move || Cursor::new(self, places, sought).map_err(damaged)));
        let batches = cursor.map_ok(move |cursor| futures::stream::try_unfold(cursor, step)).try_flatten();
        batches.map_err(move |error| error.within(&location)).boxed()
    }
}
