//! What Java's `SedonaContext` is in Rust.

mod compiled;
mod execution;
mod frame;
mod plans;
mod setup;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::MemTable;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, ScalarUDF, Statement};
use datafusion::physical_plan::{collect_partitioned, execute_stream};
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::{StreamExt, TryStreamExt};
use sedonaj_formats::gdal::GdalFormat;
use sedonaj_functions::function::Function;
use sedonaj_model::memory::{Allowance, Memory};
use sedonaj_model::{Error, Result};
use sedonaj_reader::{BlockFunction, Loader, Query, Reader};
use sedonaj_store::{Allowed, Setting, Staged, Stores};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::compiled::Lent;
pub use self::execution::Execution;
pub use self::frame::{Frame, Traits};
use self::plans::{Key, Plans};
use self::setup::new_session;
use crate::copy;
use crate::dropped::dropped_by;
use crate::error::from_datafusion;
use crate::exec::{MakesTable, count_changed_rows, count_given_rows, whole_rasters};
use crate::files::{self, Registry};
use crate::session::{dropped_tables_of, query_of};
use crate::settings::Settings;
use crate::statement::{self, Prepared};
pub use crate::statement::{Parameters, parameters};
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
    plans: Plans,
}

impl Context {
    pub fn new(options: ContextOptions) -> Result<Arc<Self>> {
        let reader = Arc::new(Reader::within(options.memory).with_formats(sedonaj_formats::all()));
        let stores = Stores::new(options.allowed_locations.map(Allowed::only).transpose()?.unwrap_or_default());
        let registry = Arc::new(Registry::default());
        let session = new_session(reader.memory(), registry.clone()).map_err(from_datafusion)?;
        let context = Self { session, reader, stores, registry, plans: Plans::default() };
        for (key, value) in &options.settings {
            context.set(key, Some(value))?;
        }
        context.follow_settings();
        Ok(Arc::new(context))
    }

    /// The frame of a query whose plan is kept. It is quick, and any thread may call it.
    pub fn recall(&self, text: &str, values: &Parameters) -> Option<Frame> {
        Some(self.plans.get(&Key::of(text, values)?)??.with(values.clone()))
    }

    /// Plans a query, or runs any other statement and gives its outcome. Call this and [`Self::execute`] on a thread
    /// that may block and has a large stack, within [`crate::session::CANCELLED`].
    pub async fn sql(&self, text: &str, values: Parameters) -> Result<Frame> {
        let (key, changes) = (Key::of(text, &values), self.plans.changes());
        let known = key.as_ref().and_then(|key| self.plans.get(key));
        if let Some(Some(frame)) = known {
            return Ok(frame.with(values));
        }
        let (state, _running) = self.begin();
        let prepared = Prepared::new(&state, text)?;
        let key = key.filter(|_| known.is_none() && prepared.opens_no_table());
        if let Some(key) = &key
            && let Some(plan) = statement::plan_for_any(prepared.clone(), &values, &state).await
        {
            let frame = Frame::for_keeping(plan)?;
            self.plans.keep(key.clone(), Some(frame.clone()), changes);
            return Ok(frame.with(values));
        }
        let plan = statement::plan(prepared, &values, &state).await?;
        key.into_iter().for_each(|key| self.plans.keep(key, None, changes));
        match plan {
            LogicalPlan::Statement(Statement::Execute(_)) | LogicalPlan::Dml(_) => self.carry_out(plan, state).await,
            LogicalPlan::Copy(_) => self.carry_out(plan, state).await.map(Frame::into_outcome),
            LogicalPlan::Statement(_) | LogicalPlan::Ddl(_) => {
                let _change = self.plans.changing();
                self.carry_out(plan, state).await.map(Frame::into_outcome)
            }
            _ => Frame::new(plan),
        }
    }

    async fn carry_out(&self, plan: LogicalPlan, mut state: SessionState) -> Result<Frame> {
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
            _ => return self.frame(plan, &state).await,
        };
        self.frame(outcome.map_err(from_datafusion)?.into_parts().1, &state).await
    }

    async fn frame(&self, plan: LogicalPlan, state: &SessionState) -> Result<Frame> {
        match plan {
            LogicalPlan::Dml(ref change) => {
                let _change = self.plans.changing();
                let outcome = run(&plan, Staged::default(), state).await;
                count_changed_rows(change, query_of(state.config()).memory()).await?;
                Frame::new(outcome?).map(Frame::into_outcome)
            }
            LogicalPlan::Copy(copy) => match copy::prepare(copy, state).await.map_err(from_datafusion)? {
                copy::Prepared::Done(count) => Frame::new(count),
                copy::Prepared::ToRun(plan, files) => Frame::new(run(&plan, files, state).await?),
            },
            LogicalPlan::Statement(_) | LogicalPlan::Ddl(_) => {
                Err(Error::query(format!("{} is not supported", plan.display())))
            }
            _ => Frame::new(plan),
        }
    }

    /// Starts a frame under today's settings. Poll the result on the runtime's workers.
    pub async fn execute(self: &Arc<Self>, frame: &Frame) -> Result<Execution> {
        if let Some(execution) = self.execute_at_once(frame) {
            return Ok(execution);
        }
        let (state, running) = self.begin();
        if let Some((values, pool)) = &frame.kept
            && let Some(compiled) = pool.grow(frame.general_plan(), values.len(), &state).await
        {
            return Ok(self.execute_compiled(frame, compiled));
        }
        let batches = planned(frame, &state).await?.map_err(from_datafusion).boxed();
        Ok(Execution::new(frame, batches, query_of(state.config()).metrics().clone(), running))
    }

    /// The same, if a physical plan is at hand. It is quick, and any thread may call it.
    pub fn execute_at_once(self: &Arc<Self>, frame: &Frame) -> Option<Execution> {
        Some(self.execute_compiled(frame, frame.kept.as_ref()?.1.take()?))
    }

    fn execute_compiled(self: &Arc<Self>, frame: &Frame, compiled: Lent) -> Execution {
        let mut config = self.session.copied_config();
        let running = self.add_query(&mut config);
        let (context, own, metrics) = (self.clone(), frame.clone(), query_of(&config).metrics().clone());
        let start = async move {
            let ((scalar, higher_order, aggregate, window), runtime) =
                (Default::default(), context.session.runtime_env());
            let task = TaskContext::new(None, String::new(), config, scalar, higher_order, aggregate, window, runtime);
            let (task, values) = (Arc::new(task), &own.kept.as_ref().expect("it has a pool").0);
            let batches = match compiled.run(values, task.clone()).await.map_err(from_datafusion)? {
                Some(batches) => whole_rasters(batches),
                None => {
                    let mut state = context.session.state();
                    *state.config_mut() = task.session_config().clone();
                    Box::pin(planned(&own, &state)).await?
                }
            };
            Ok::<_, Error>(batches.map_err(move |error| {
                let _lent_until_now = &compiled;
                from_datafusion(error)
            }))
        };
        Execution::new(frame, futures::stream::once(start).try_flatten().boxed(), metrics, running)
    }

    /// The session as one statement sees it, and a guard whose drop cancels that statement.
    fn begin(&self) -> (SessionState, DropGuard) {
        let mut state = self.session.state();
        let running = self.add_query(state.config_mut());
        (state, running)
    }

    fn add_query(&self, config: &mut SessionConfig) -> DropGuard {
        let (settings, cancelled) = (Settings::of(config.options()), CancellationToken::new());
        let stores = Arc::new(self.stores.with_settings(settings.stores.clone()));
        let query = Query::new(self.reader.clone(), stores, settings.budget());
        if settings.without_gdal {
            query.disable(GdalFormat::KEY);
        }
        config.set_extension(Arc::new(query));
        config.set_extension(Arc::new(cancelled.clone()));
        cancelled.drop_guard()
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
        let _change = self.plans.changing();
        self.session.register_udf(ScalarUDF::from(FunctionUdf::new(Arc::new(function))));
    }

    pub fn register_block_function(&self, function: Arc<dyn BlockFunction>, description: String) {
        self.reader.register_block_function(function.clone());
        self.register_function(sedonaj_functions::block_function(function.signature().clone(), description));
    }

    /// Replaces any table of that name, which is read as SQL reads it.
    pub fn register_table(&self, name: &str, schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<()> {
        let (schema, batches) = crate::tables::imported_batches(&schema, batches)?;
        let batches = batches.iter().map(|batch| count_given_rows(batch, self.memory())).collect::<Result<_>>()?;
        let table = MemTable::try_new(schema, vec![batches]).map_err(from_datafusion)?;
        let _change = self.plans.changing();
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
        drop(self.plans.changing());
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

async fn planned(frame: &Frame, state: &SessionState) -> Result<SendableRecordBatchStream> {
    let plan = state.create_physical_plan(&*frame.plan()?).await.map_err(from_datafusion)?;
    execute_stream(plan, state.task_ctx()).map(whole_rasters).map_err(from_datafusion)
}
