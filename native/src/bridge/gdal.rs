//! Java's `GdalService`, as the engine's way to GDAL.

use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use jni::objects::JClass;
use jni::{EnvUnowned, jni_mangle};
use sedonaj_io::gdal::Service;
use sedonaj_raster::Result;

use super::Id;
use super::call::Callback;
use super::entry::enter;
use super::session::Session;

struct JavaService(Callback);

#[async_trait]
impl Service for JavaService {
    async fn call(&self, request: RecordBatch) -> Result<Vec<u8>> {
        self.0.bytes(request).await
    }
}

#[jni_mangle("io.sedonaj.internal.Native")]
pub fn serve_gdal<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, callback: Id) {
    enter(env, &class, |_| {
        let session = Session::get(session)?;
        session.context.serve_gdal(Arc::new(JavaService(Callback::new(&session, callback))))
    })
}
