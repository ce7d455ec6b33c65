//! A Java `BlockFunction` as one of the reader's. `BlockAdapter` reads the columns by position.

use std::sync::Arc;

use arrow::array::{ArrayRef, LargeBinaryArray, RecordBatch, StringArray};
use arrow::buffer::{Buffer, OffsetBuffer};
use async_trait::async_trait;
use jni::objects::{JByteArray, JClass};
use jni::{EnvUnowned, jni_mangle};
use sedonaj_model::{Error, Nodata, PixelType, Result, Window};
use sedonaj_reader::{BlockFunction, BlockInput, BlockSignature};
use serde::Deserialize;
use serde_json::json;

use super::Id;
use super::call::Callback;
use super::entry::{bytes, enter};
use super::session::Session;

#[derive(Deserialize)]
struct Declared {
    name: String,
    description: String,
    pixel_type: u32,
    nodata: Option<String>,
    halo: i64,
    side: Option<i64>,
}

struct JavaBlocks(BlockSignature, Callback);

#[async_trait]
impl BlockFunction for JavaBlocks {
    fn signature(&self) -> &BlockSignature {
        &self.0
    }

    async fn apply(&self, BlockInput { grid, window, pixel_type, pixels }: BlockInput<'_>) -> Result<Buffer> {
        let Window { x, y, width, height } = window;
        let place = json!([x, y, width, height, pixel_type.size(), grid.cropped(&window).transform.to_gdal()]);
        let columns: [(&str, ArrayRef); 2] = [
            ("place", Arc::new(StringArray::from(vec![place.to_string()]))),
            ("pixels", Arc::new(LargeBinaryArray::try_new(OffsetBuffer::from_lengths([pixels.len()]), pixels, None)?)),
        ];
        Ok(self.1.buffers(RecordBatch::try_from_iter(columns)?).await?.remove(0).data)
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn register_block_function<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    declaration: JByteArray<'local>,
    callback: Id,
) {
    enter(env, &class, |env| {
        let session = Session::get(session)?;
        let Declared { name, description, pixel_type, nodata, halo, side } =
            serde_json::from_slice(&bytes(env, &declaration)?)
                .map_err(|error| Error::query(format!("a malformed function: {error}")))?;
        let pixel_type = PixelType::from_code(pixel_type)?;
        let unfit = |text| Error::query(format!("{name}: {} pixels cannot have the nodata {text}", pixel_type.name()));
        let nodata = match nodata {
            Some(text) => Some(Nodata::stated(&text, pixel_type).ok_or_else(|| unfit(text))?),
            None => Nodata::held(f64::NAN, pixel_type),
        };
        let signature = BlockSignature { name: name.to_lowercase(), pixel_type, nodata, halo, side };
        let function = JavaBlocks(signature, Callback::new(&session, callback));
        session.context.register_block_function(Arc::new(function), description);
        Ok(())
    })
}
