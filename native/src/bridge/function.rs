//! A scalar function written in Java, as one of our asynchronous functions.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::{CastOptions, cast_with_options, take};
use arrow::datatypes::DataType;
use itertools::Itertools;
use jni::objects::{JByteArray, JClass};
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use sedonaj_functions::Jts;
use sedonaj_functions::function::{Args, Function, Signature, Work};
use sedonaj_functions::geometry::{GeometryBuilder, geometry_type};
use sedonaj_model::layout::{is_raster, raster_type, read_rasters, write_rasters, write_whole};
use sedonaj_model::memory::uncounted_bytes;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;
use serde::Deserialize;

use super::Id;
use super::call::Callback;
use super::entry::{bytes, enter};
use super::session::Session;

/// What a function that makes rasters from no pixels is expected to give for a row.
const USUAL_RASTER_BYTES: usize = 1 << 20;

/// Java's `SqlFunction`.
#[derive(Deserialize)]
struct Declared {
    name: String,
    description: String,
    arguments: Vec<SqlType>,
    returns: SqlType,
    needs_pixels: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum SqlType {
    Boolean,
    Bigint,
    Double,
    Varchar,
    Binary,
    Geometry,
    Raster,
}

impl SqlType {
    /// The word for it in a [`Signature`], and the one type in which Java sees it.
    fn forms(self) -> (&'static str, DataType) {
        match self {
            Self::Boolean => ("bool", DataType::Boolean),
            Self::Bigint => ("int", DataType::Int64),
            Self::Double => ("double", DataType::Float64),
            Self::Varchar => ("text", DataType::Utf8),
            Self::Binary => ("bytes", DataType::Binary),
            Self::Geometry => ("geometry", geometry_type()),
            Self::Raster => ("raster", raster_type()),
        }
    }
}

struct JavaFunction {
    callback: Callback,
    parameters: Vec<(&'static str, SqlType)>,
    returns: DataType,
}

impl JavaFunction {
    async fn call(self: Arc<Self>, args: Args, query: Query) -> Result<ArrayRef> {
        let columns = self.parameters.iter().map(|&(name, sql_type)| Ok((name, argument(&args, name, sql_type)?)));
        // A last column of NULLs tells Java the result's type, and the rows of a call without arguments.
        let columns = columns.chain([Ok(("result", new_null_array(&self.returns, args.rows())))]);
        let arguments = RecordBatch::try_from_iter_with_nullable(
            columns.map_ok(|(name, column)| (name, column, true)).collect::<Result<Vec<_>>>()?,
        )?;
        let result = self.callback.batch(arguments).await?.column(0).clone();
        if is_raster(&self.returns) { counted(&result, args.estimated_total()?, &query).await } else { Ok(result) }
    }
}

/// An argument in its one Java type, with a value for every row.
fn argument(args: &Args, name: &str, sql_type: SqlType) -> Result<ArrayRef> {
    let column = match sql_type {
        SqlType::Raster => {
            let rasters = args.rasters(name)?;
            write_whole((0..args.rows()).map(|row| rasters.get(row).cloned()))?
        }
        SqlType::Geometry => {
            let (geometries, mut builder) = (args.geometries(name)?, GeometryBuilder::default());
            (0..args.rows()).for_each(|row| match geometries.get(row) {
                Some((wkb, crs)) => builder.push(wkb, crs),
                None => builder.push_null(),
            });
            builder.finish()
        }
        _ => {
            let exact = CastOptions { safe: false, ..Default::default() };
            cast_with_options(&args.arrays(name)[0].0, &sql_type.forms().1, &exact)?
        }
    };
    if column.len() == args.rows() {
        return Ok(column);
    }
    Ok(take(&column, &UInt32Array::from_value(0, args.rows()), None)?)
}

/// Checks the rasters that Java made, and counts in the pool what was not `foreseen`.
async fn counted(rasters: &ArrayRef, foreseen: usize, query: &Query) -> Result<ArrayRef> {
    let rasters = write_rasters(read_rasters(rasters)?)?;
    let bytes = uncounted_bytes(std::slice::from_ref(&rasters)).saturating_sub(foreseen);
    Ok(query.memory().reserve(bytes, "the results of a function").await?.attach_to_array(&rasters))
}

/// Signatures live for ever, so each different one is kept once.
fn signature(arguments: &[SqlType]) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let text =
        arguments.iter().zip(1..).map(|(argument, place)| format!("arg{place}: {}", argument.forms().0)).join(", ");
    let mut known = KNOWN.lock();
    let text = known.get(text.as_str()).copied().unwrap_or_else(|| text.leak());
    known.insert(text);
    text
}

impl Declared {
    fn into_function(self, callback: Callback) -> Function {
        let (signature, returns) = (signature(&self.arguments), self.returns.forms().1);
        let names = Signature::parse(signature).parameters.into_iter().map(|(name, _)| name);
        let parameters = names.zip(self.arguments).collect_vec();
        let declaration = Function::new(self.name, self.description).signature(signature);
        let declaration = match self.returns {
            // The load of its arguments has cut the batch already.
            SqlType::Raster if self.needs_pixels => declaration.returns_raster(),
            SqlType::Raster => declaration.returns_raster().estimates(|args| Ok(vec![USUAL_RASTER_BYTES; args.rows()])),
            _ => declaration.returns(returns.clone()),
        };
        let loaded = parameters.iter().filter(|(_, sql_type)| self.needs_pixels && *sql_type == SqlType::Raster);
        let declaration = loaded.fold(declaration, |declaration, (name, _)| declaration.reads_whole(name, None));
        let function = Arc::new(JavaFunction { callback, parameters, returns });
        declaration.awaits(Work::Reads, move |args, query| function.clone().call(args, query))
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn register_function<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    declaration: JByteArray<'local>,
    callback: Id,
) {
    enter(env, &class, |env| {
        let session = Session::get(session)?;
        let declared: Declared = serde_json::from_slice(&bytes(env, &declaration)?)
            .map_err(|error| Error::query(format!("a malformed function: {error}")))?;
        session.context.register_function(declared.into_function(Callback::new(&session, callback)));
        Ok(())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn serve_jts<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, callback: Id) {
    enter(env, &class, |_| {
        let session = Session::get(session)?;
        let callback = Arc::new(Callback::new(&session, callback));
        session.context.serve_jts(Jts(Box::new(move |questions| {
            let callback = callback.clone();
            Box::pin(async move { callback.batch(questions).await })
        })));
        Ok(())
    })
}
