//! A Java `CredentialSupplier`, as the stores' own.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use async_trait::async_trait;
use jni::objects::JClass;
use jni::{EnvUnowned, jni_mangle};
use sedonaj_model::Result;
use sedonaj_store::{CredentialSupplier, Credentials};

use super::Id;
use super::call::Callback;
use super::entry::enter;
use super::session::Session;

struct JavaSupplier(Callback);

#[async_trait]
impl CredentialSupplier for JavaSupplier {
    async fn credentials(&self, bucket: &str) -> Result<Credentials> {
        let arguments =
            RecordBatch::try_from_iter([("bucket", Arc::new(StringArray::from(vec![bucket])) as ArrayRef)])?;
        let answer = self.0.json(arguments).await;
        let (values, millis): (_, Option<i64>) =
            answer.map_err(|error| error.within(format!("the credential supplier failed for {bucket}")))?;
        Ok(Credentials {
            values,
            expires: millis.map(|millis| UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)),
        })
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn supply_credentials<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, callback: Id) {
    enter(env, &class, |_| {
        let session = Session::get(session)?;
        session.context.stores().supply_credentials(Arc::new(JavaSupplier(Callback::new(&session, callback))));
        Ok(())
    })
}
