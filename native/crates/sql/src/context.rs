//! What Java's `SedonaContext` is in Rust.

mod frame;
mod setup;

use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use arrow::array::ArrayRef;
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::MemTable;
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, ScalarUDF, Statement};
use datafusion::physical_plan::{collect_partitioned, execute_stream};
use datafusion::prelude::SessionContext;
use futures::{Stream, StreamExt};
use sedonaj_formats::gdal::GdalFormat;
use sedonaj_functions::function::Function;
use sedonaj_model::memory::{Allowance, Memory};
use sedonaj_model::{Error, Result};
use sedonaj_reader::{Loader, Metrics, Query, Reader};
use sedonaj_store::{Allowed, Setting, Staged, Stores};
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::frame::Frame;
use self::setup::new_session;
use crate::copy::{self, Prepared};
use crate::dropped::dropped_by;
use crate::error::from_datafusion;
use crate::exec::{MakesTable, count_changed_rows, count_given_rows, whole_rasters};
use crate::files::{self, Registry};
use crate::session::{dropped_tables_of, query_of};
use crate::settings::Settings;
use crate::statement;
use crate::udf::FunctionUdf;

#[derive(Default)]
pub struct ContextOptions {
    pub memory: Arc<Allowance>,
    pub settings: Vec<(String, String)>,
    /// `None` allows every location.
    pub allowed_locations: Option<Vec<String>>,
}

pub struct Context {
    session: SessionContext,
    reader: Arc<Reader>,
    stores: Stores,
    registry: Arc<Registry>,
}

impl Context {
    pub fn new(options: ContextOptions) -> Result<Self> {
        let reader = Arc::new(Reader::within(options.memory).with_formats(sedonaj_formats::all()));
        let stores = Stores::new(options.allowed_locations.map(Allowed::only).transpose()?.unwrap_or_default());
        let registry = Arc::new(Registry::default());
        let session = new_session(reader.memory(), registry.clone()).map_err(from_datafusion)?;
        let context = Self { session, reader, stores, registry };
        for (key, value) in &options.settings {
            context.set(key, Some(value))?;
        }
        context.follow_settings();
        Ok(context)
    }

    /// [`Self::prepare`] and [`Self::run`]. Call these and [`Self::execute`] on a thread that may block and has a
    /// large stack, within [`crate::session::CANCELLED`].
    pub async fn sql(&self, text: &str, parameters: Vec<ArrayRef>) -> Result<Frame> {
        self.run(self.prepare(text)?, parameters).await
    }

    pub fn prepare(&self, text: &str) -> Result<statement::Prepared> {
        statement::Prepared::new(&self.session.state_ref().read(), text)
    }

    /// Plans a query, or runs any other statement and gives its outcome.
    pub async fn run(&self, prepared: statement::Prepared, parameters: Vec<ArrayRef>) -> Result<Frame> {
        let parameters = parameters.iter().map(statement::scalar).collect::<Result<_>>()?;
        let (mut state, _running) = self.begin();
        let plan = statement::plan(prepared, parameters, &state).await?;
        let outcome = match plan {
            LogicalPlan::Statement(Statement::SetVariable(set)) => {
                return self.set_by_sql(&set.variable, Some(&set.value));
            }
            LogicalPlan::Statement(Statement::ResetVariable(reset)) => return self.set_by_sql(&reset.variable, None),
            LogicalPlan::Statement(_) => self.session.execute_logical_plan(plan).await,
            LogicalPlan::Ddl(mut ddl) => {
                if let DdlStatement::CreateExternalTable(table) = &mut ddl {
                    files::resolve_locations(table, query_of(state.config()).stores()).await?;
                }
                state.config_mut().set_extension(Arc::new(MakesTable));
                let dropped = dropped_by(&ddl, &state).await;
                let plan = LogicalPlan::Ddl(with_rows_at_hand(ddl, &state).await?);
                let outcome = SessionContext::new_with_state(state.clone()).execute_logical_plan(plan).await;
                if outcome.is_ok() {
                    dropped_tables_of(state.config()).free(dropped).await;
                }
                outcome
            }
            _ => return Self::frame(plan, &state).await,
        };
        Self::frame(outcome.map_err(from_datafusion)?.into_parts().1, &state).await
    }

    async fn frame(plan: LogicalPlan, state: &SessionState) -> Result<Frame> {
        match plan {
            LogicalPlan::Dml(ref change) => {
                let outcome = run(&plan, Staged::default(), state).await;
                count_changed_rows(change, query_of(state.config()).memory()).await?;
                Frame::new(outcome?)
            }
            LogicalPlan::Copy(copy) => match copy::prepare(copy, state).await.map_err(from_datafusion)? {
                Prepared::Done(count) => Frame::new(count),
                Prepared::ToRun(plan, files) => Frame::new(run(&plan, files, state).await?),
            },
            LogicalPlan::Statement(_) | LogicalPlan::Ddl(_) => {
                Err(Error::query(format!("{} is not supported", plan.display())))
            }
            _ => Frame::new(plan),
        }
    }

    /// Starts a frame under today's settings. Poll the result on the runtime's workers.
    pub async fn execute(&self, frame: &Frame) -> Result<Execution> {
        let (state, running) = self.begin();
        let plan = state.create_physical_plan(frame.plan()).await.map_err(from_datafusion)?;
        let batches = whole_rasters(execute_stream(plan, state.task_ctx()).map_err(from_datafusion)?);
        let metrics = query_of(state.config()).metrics().clone();
        Ok(Execution { frame: frame.clone(), batches, metrics, _running: running })
    }

    /// The session as one statement sees it, and a guard whose drop cancels that statement.
    fn begin(&self) -> (SessionState, DropGuard) {
        let mut state = self.session.state();
        let settings = Settings::of(state.config_options()).clone();
        let stores = Arc::new(self.stores.with_settings(settings.stores.clone()));
        let cancelled = CancellationToken::new();
        let query = Query::new(self.reader.clone(), stores, settings.budget());
        if settings.without_gdal {
            query.disable(GdalFormat::KEY);
        }
        state.config_mut().set_extension(Arc::new(query));
        state.config_mut().set_extension(Arc::new(cancelled.clone()));
        (state, cancelled.drop_guard())
    }

    fn set_by_sql(&self, key: &str, value: Option<&str>) -> Result<Frame> {
        let chooses_server = key.strip_prefix("sedona.").and_then(Setting::find).is_some_and(Setting::chooses_server);
        if chooses_server && self.stores.is_confined() {
            return Err(Error::query(format!("{key} cannot be set by SQL in a context with allowed locations")));
        }
        self.set(key, value)?;
        self.follow_settings();
        Frame::empty()
    }

    /// `None` restores the default.
    fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        if key.starts_with("datafusion.runtime.") {
            return Err(Error::query(format!(
                "{key} cannot be set; the memory limit is given when the context is built"
            )));
        }
        let state = self.session.state_ref();
        let mut state = state.write();
        let options = state.config_mut().options_mut();
        match (key.strip_prefix("sedona."), options.extensions.get_mut::<Settings>(), value) {
            (Some(key), Some(settings), _) => return settings.change(key, value),
            (.., Some(value)) => options.set(key, value),
            (.., None) => datafusion::config::ConfigField::reset(options, key),
        }
        .map_err(|error| from_datafusion(error).within(key))?;
        // Functions such as now() hold the time zone.
        let updated =
            state.scalar_functions().values().filter_map(|udf| udf.inner().with_updated_config(state.config_options()));
        for udf in updated.collect::<Vec<_>>() {
            datafusion::execution::FunctionRegistry::register_udf(&mut *state, Arc::new(udf))
                .map_err(from_datafusion)?;
        }
        Ok(())
    }

    fn follow_settings(&self) {
        let state = self.session.state_ref();
        let mut state = state.write();
        let partitions = state.config().target_partitions();
        if let Some(settings) = state.config_mut().options_mut().extensions.get_mut::<Settings>() {
            (settings.memory_limit, settings.partitions) = (self.memory().limit(), partitions);
            self.reader.set_cache_capacity(settings.cache_max_bytes());
            self.registry.follow(self.stores.with_settings(settings.stores.clone()));
        }
    }

    pub fn register_loader(&self, format: &str, loader: Arc<dyn Loader>) {
        self.reader.register(format, loader);
    }

    pub fn serve_jts(&self, jts: sedonaj_functions::Jts) {
        self.reader.provide(jts);
    }

    /// Once the context is closed, one that nobody serves.
    pub fn gdal(&self) -> Arc<GdalFormat> {
        self.reader.format().unwrap_or_default()
    }

    pub fn registered_formats(&self) -> Vec<String> {
        self.reader.keys()
    }

    pub fn register_function(&self, function: Function) {
        self.session.register_udf(ScalarUDF::from(FunctionUdf::new(Arc::new(function))));
    }

    /// Replaces any table of that name, which is read as SQL reads it.
    pub fn register_table(&self, name: &str, schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<()> {
        let (schema, batches) = crate::tables::imported_batches(&schema, batches)?;
        let batches = batches.iter().map(|batch| count_given_rows(batch, self.memory())).collect::<Result<_>>()?;
        let table = MemTable::try_new(schema, vec![batches]).map_err(from_datafusion)?;
        self.session.deregister_table(name).map_err(from_datafusion)?;
        self.session.register_table(name, Arc::new(table)).map(drop).map_err(from_datafusion)
    }

    pub fn memory(&self) -> &Arc<Memory> {
        self.reader.memory()
    }

    pub fn stores(&self) -> &Stores {
        &self.stores
    }

    /// Lets go of tables, loaders and cached blocks, whoever still holds the context.
    pub fn close(&self) {
        let catalogs = self.session.catalog_names().into_iter().filter_map(|name| self.session.catalog(&name));
        for schema in catalogs
            .flat_map(|catalog| catalog.schema_names().into_iter().filter_map(move |name| catalog.schema(&name)))
        {
            schema.table_names().iter().for_each(|name| drop(schema.deregister_table(name)));
        }
        self.reader.clear();
    }
}

/// Runs a plan now, and gives a scan of its rows.
async fn run(plan: &LogicalPlan, written: Staged, state: &SessionState) -> Result<LogicalPlan> {
    let (context, written) = files::staging(state, written);
    let rows = async {
        let batches = collect_partitioned(state.create_physical_plan(plan).await?, context).await?;
        let schema = plan.schema().inner();
        let labelled = |batch: RecordBatch| RecordBatch::try_new(schema.clone(), batch.columns().to_vec());
        let batches =
            batches.into_iter().map(|part| part.into_iter().map(labelled).collect()).collect::<Result<_, _>>()?;
        let table = datafusion::datasource::provider_as_source(Arc::new(MemTable::try_new(schema.clone(), batches)?));
        datafusion::logical_expr::LogicalPlanBuilder::scan("outcome", table, None)?.build()
    };
    let rows = rows.await.map_err(|error| written.failure().unwrap_or_else(|| from_datafusion(error)))?;
    written.commit(query_of(state.config()).stores()).await.map(|()| rows)
}

/// DataFusion drops the old table before it runs the query for the new one, which may fail.
async fn with_rows_at_hand(mut ddl: DdlStatement, state: &SessionState) -> Result<DdlStatement> {
    if let DdlStatement::CreateMemoryTable(create) = &mut ddl
        && create.or_replace
    {
        create.input = Arc::new(run(&create.input, Staged::default(), state).await?);
    }
    Ok(ddl)
}

/// The batches of a running frame. Dropping it cancels the query.
pub struct Execution {
    frame: Frame,
    batches: SendableRecordBatchStream,
    metrics: Arc<Metrics>,
    _running: DropGuard,
}

impl Execution {
    pub fn schema(&self) -> SchemaRef {
        self.frame.schema()
    }

    pub fn metrics(&self) -> &Arc<Metrics> {
        &self.metrics
    }
}

impl Stream for Execution {
    type Item = Result<RecordBatch>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut std::task::Context<'_>) -> Poll<Option<Self::Item>> {
        let batch = std::task::ready!(self.batches.poll_next_unpin(context));
        Poll::Ready(batch.map(|batch| self.frame.present(batch.map_err(from_datafusion)?)))
    }
}
