//! A Java `AsyncByteLoader` as one of the reader's loaders. `LoaderAdapter` reads the columns by position.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, Int64Builder, ListArray, ListBuilder, RecordBatch, StringArray, StringBuilder, UInt32Array,
};
use arrow::datatypes::Int64Type;
use async_trait::async_trait;
use jni::objects::{JByteArray, JClass};
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use sedonaj_model::{Block, Error, PixelBuffer, Raster, Region, Result, Shape};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, OpenOptions, Scope};
use sedonaj_store::redact;
use serde_json::json;

use super::Id;
use super::call::Callback;
use super::description::Description;
use super::entry::{enter, new_json, text};
use super::objects::LentBuffer;
use super::session::Session;

struct JavaLoader {
    format: String,
    load: Callback,
    /// `None` where the Java loader keeps the default methods.
    open: Option<Callback>,
    layouts: Option<Callback>,
}

/// The blocks of the bands that a query has had described, by URI, which spares asking again.
#[derive(Default)]
struct Described(Mutex<HashMap<String, Option<Vec<i64>>>>);

/// Bounded, so that ten times the rows take the same memory.
const MOST_DESCRIBED: usize = 1 << 15;

impl JavaLoader {
    async fn described(&self, scope: &Scope) -> Result<Arc<Described>> {
        scope.once(&self.format, async { Ok(Described::default()) }).await
    }

    fn blame(&self, uri: &str, others: usize) -> impl FnOnce(Error) -> Error {
        move |error| {
            let others = if others > 0 { format!(" (in a bundle with {others} more)") } else { String::new() };
            error.within(format!("the {} loader failed", self.format)).within(format!("{}{others}", redact(uri)))
        }
    }

    fn cannot_describe(&self, location: &str) -> Error {
        Error::query(format!("{}: the {} loader cannot describe a raster; use RS_OutDb", redact(location), self.format))
    }
}

/// Every call's arguments start with the URI, and the store's options as JSON.
async fn arguments(uris: Vec<&str>, scope: &Scope, more: Vec<(&str, ArrayRef)>) -> Result<RecordBatch> {
    let mut options = StringBuilder::new();
    for uri in &uris {
        let found = scope.stores().options(uri).await?;
        options.append_option((!found.is_empty()).then(|| json!(found).to_string()));
    }
    let first: [(&str, ArrayRef); 2] =
        [("uri", Arc::new(StringArray::from(uris))), ("options", Arc::new(options.finish()))];
    Ok(RecordBatch::try_from_iter(first.into_iter().chain(more))?)
}

fn shapes<'a>(shapes: impl Iterator<Item = &'a Shape>) -> ArrayRef {
    Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(
        shapes.map(|shape| Some(shape.iter().copied().map(Some))),
    ))
}

fn block(request: &LoadRequest, LentBuffer { mut data, is_whole }: LentBuffer) -> Result<Block> {
    if !data.as_ptr().addr().is_multiple_of(request.source.pixel_type.size()) {
        data = PixelBuffer::copy_of(&data)?.into();
    }
    Ok(if is_whole { Block { region: Region::whole(&request.source.shape), data } } else { request.answer(data) })
}

#[async_trait]
impl Loader for JavaLoader {
    async fn describe(&self, location: &str, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        let Some(open) = &self.open else { return Err(self.cannot_describe(location)) };
        let columns: Vec<(&str, ArrayRef)> = vec![
            ("overview", Arc::new(UInt32Array::from(vec![options.overview]))),
            ("unscale", Arc::new(BooleanArray::from(vec![options.unscale == Some(true)]))),
            ("mask", Arc::new(BooleanArray::from(vec![options.mask]))),
            ("variable", Arc::new(StringArray::from(vec![options.variable.as_deref()]))),
        ];
        let answer = open.json(arguments(vec![location], scope, columns).await?).await;
        let description: Option<Description> = answer.map_err(self.blame(location, 0))?;
        let description = description.ok_or_else(|| self.cannot_describe(location))?;
        {
            let described = self.described(scope).await?;
            let mut known = described.0.lock();
            if known.len() > MOST_DESCRIBED {
                known.clear();
            }
            known.extend(description.blocks(location).map(|(uri, shape)| (uri.to_owned(), shape.clone())));
        }
        description.into_raster(location, &self.format, options.mask).map_err(self.blame(location, 0))
    }

    async fn layouts(&self, sources: &[Arc<Claimed>], scope: &Scope) -> Result<Vec<Layout>> {
        let stated: Vec<(Option<Arc<str>>, Option<Vec<i64>>)> = match (&self.layouts, sources) {
            (Some(layouts), [first, others @ ..]) => {
                let uris = sources.iter().map(|source| source.uri()).collect();
                let (described, mut known) = (self.described(scope).await?, ListBuilder::new(Int64Builder::new()));
                for source in sources {
                    known.append_option(
                        described.0.lock().get(source.uri()).map(|shape| shape.clone().into_iter().flatten().map(Some)),
                    );
                }
                let answer =
                    layouts.json(arguments(uris, scope, vec![("known", Arc::new(known.finish()))]).await?).await;
                answer.map_err(self.blame(first.uri(), others.len()))?
            }
            _ => vec![(None, None); sources.len()],
        };
        // We cannot tell what a Java loader waits for, so we assume that it does.
        let layout = |(version, blocks): (_, Option<Vec<i64>>)| {
            Layout::new(version, Access::Windows(blocks.map(Shape::from_vec)), true)
        };
        Ok(stated.into_iter().map(layout).collect())
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        let [first, others @ ..] = requests else { return Ok(Vec::new()) };
        let sources = || requests.iter().map(|request| &*request.source);
        let mut dim_names = ListBuilder::new(StringBuilder::new());
        dim_names.extend(sources().map(|source| Some(source.dim_names.iter().map(Some))));
        let columns: Vec<(&str, ArrayRef)> = vec![
            ("dim_names", Arc::new(dim_names.finish())),
            ("source_shape", shapes(sources().map(|source| &source.shape))),
            ("pixel_type", Arc::new(UInt32Array::from_iter_values(sources().map(|source| source.pixel_type.code())))),
            ("start", shapes(requests.iter().map(|request| &request.region.start))),
            ("shape", shapes(requests.iter().map(|request| &request.region.shape))),
        ];
        let uris = sources().map(|source| source.uri()).collect();
        let answer = self.load.buffers(arguments(uris, scope, columns).await?).await;
        let buffers = answer.map_err(self.blame(first.source.uri(), others.len()))?;
        requests.iter().zip(buffers).map(|(request, buffer)| block(request, buffer)).collect()
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn register_loader<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    format: JByteArray<'local>,
    load: Id,
    open: Id,
    layouts: Id,
) {
    enter(env, &class, |env| {
        let (session, format) = (Session::get(session)?, text(env, &format)?);
        let optional = |id| (id != 0).then(|| Callback::new(&session, id));
        let (load, open, layouts) = (Callback::new(&session, load), optional(open), optional(layouts));
        session.context.register_loader(&format.clone(), Arc::new(JavaLoader { format, load, open, layouts }));
        Ok(())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn registered_formats<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id) -> JByteArray<'local> {
    enter(env, &class, |env| new_json(env, json!(Session::get(session)?.context.registered_formats())))
}
