//! Writing GeoPackage.

use std::fs::File;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::Part;
use tempfile::TempDir;

use super::protocol::{Column, Question, Request};
use super::vectors::{Pinned, cast, shown_type};
use super::{Gdal, file};

const ROWS_PER_WRITE: usize = 4096;
const SQLITE_SIGNATURE: &[u8] = b"SQLite format 3\0";
const FILE_NAME: &str = "new.gpkg";

/// A GeoPackage of one layer in the making. SQLite wants a folder for its journal, so it has one of its own.
pub struct Package {
    pinned: Pinned,
    folder: TempDir,
    /// The names of the layer and of its geometry, and its other columns, until the layer is made.
    creation: Option<(String, String, Vec<Column>)>,
    /// Each one's place in a batch, and the type in which it goes to Java.
    attributes: Vec<(usize, DataType)>,
}

impl Package {
    /// The layers and rasters in the package at `location`. None, if there is no such file or it is no database.
    pub async fn tables(location: &str, query: &Query) -> Result<Vec<String>> {
        let head = query.stores().read(location, Part::Range(0..SQLITE_SIGNATURE.len() as u64)).await?;
        if head.is_none_or(|head| head.bytes != SQLITE_SIGNATURE) {
            return Ok(Vec::new());
        }
        let file = file::File::of(&Gdal::of(query)?, location, query).await?;
        file.gdal.inspect(file.original(query).await?, Question::Tables).await.map_err(|error| file.blame(error))
    }

    /// SQLite would play an earlier database's journal into a new one.
    pub fn sidecars(location: &str) -> Vec<String> {
        ["-journal", "-wal", "-shm", ".aux.xml"].map(|ending| format!("{location}{ending}")).into()
    }

    /// All columns but the one at `geometry` are attributes.
    pub fn new(layer: &str, schema: &Schema, geometry: usize, query: &Query) -> Result<Self> {
        let (mut attributes, mut fields) = (Vec::new(), Vec::new());
        for (index, field) in schema.fields().iter().enumerate().filter(|(index, _)| *index != geometry) {
            let (kind, data_type) = written_type(field)?;
            attributes.push((index, data_type));
            fields.push(Column { name: field.name().clone(), kind });
        }
        let (pinned, folder) = (Pinned::new(Gdal::of(query)?), TempDir::with_prefix("sedonaj-").map_err(unwritable)?);
        let creation = Some((layer.to_owned(), schema.field(geometry).name().clone(), fields));
        Ok(Self { pinned, folder, creation, attributes })
    }

    async fn create(&mut self, crs: Option<&Crs>) -> Result<()> {
        let Some((layer, geometry, columns)) = &self.creation.take() else { return Ok(()) };
        let crs =
            crs.map(|crs| crs.srid().map_or_else(|| crs.to_wkt(), |code| Ok(format!("EPSG:{code}")))).transpose()?;
        let path = &self.folder.path().join(FILE_NAME).to_string_lossy().into_owned();
        self.pinned.gdal.ask(&Request::Create { id: self.pinned.id, path, layer, geometry, crs, columns }).await
    }

    /// Adds rows whose geometries are `wkb`. The first call gives the layer its CRS.
    pub async fn write(&mut self, wkb: ArrayRef, batch: &RecordBatch, crs: Option<&Crs>) -> Result<()> {
        self.create(crs).await?;
        for start in (0..batch.num_rows()).step_by(ROWS_PER_WRITE) {
            let length = ROWS_PER_WRITE.min(batch.num_rows() - start);
            let mut columns = vec![wkb.slice(start, length)];
            for (index, data_type) in &self.attributes {
                let column = cast(&batch.column(*index).slice(start, length), data_type);
                columns.push(column.map_err(|error| error.within(batch.schema_ref().field(*index).name()))?);
            }
            self.pinned.gdal.send(&Request::Write { id: self.pinned.id }, &columns).await?;
        }
        Ok(())
    }

    /// Completes the package, and copies it to `target`.
    pub async fn finish(mut self, mut target: &File) -> Result<()> {
        self.create(None).await?;
        self.pinned.gdal.send(&Request::Finish { id: self.pinned.id }, &[]).await?;
        let mut complete = File::open(self.folder.path().join(FILE_NAME)).map_err(unwritable)?;
        std::io::copy(&mut complete, &mut target).map(drop).map_err(unwritable)
    }
}

fn unwritable(error: std::io::Error) -> Error {
    Error::io(format!("cannot write the GeoPackage: {error}"))
}

/// The name that Java knows a column's kind by, and the type in which its values go there.
fn written_type(field: &Field) -> Result<(&'static str, DataType)> {
    use DataType::*;
    Ok(match shown_type(field.data_type()) {
        Boolean => ("BOOLEAN", Boolean),
        Int8 | Int16 | Int32 | UInt8 | UInt16 => ("INTEGER", Int64),
        Int64 | UInt32 | UInt64 => ("BIGINT", Int64),
        Float16 | Float32 | Float64 | Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => {
            ("REAL", Float64)
        }
        Null | Utf8 | LargeUtf8 | Utf8View | Time32(_) | Time64(_) => ("TEXT", Utf8),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => ("BLOB", Binary),
        Date32 | Date64 => ("DATE", Date32),
        Timestamp(_, zone) => ("DATETIME", Timestamp(TimeUnit::Microsecond, zone.map(|_| "+00:00".into()))),
        _ => {
            let name = field.name();
            return Err(Error::query(format!(
                "GeoPackage has no type for the column '{name}'; select its parts, or cast it"
            )));
        }
    })
}
