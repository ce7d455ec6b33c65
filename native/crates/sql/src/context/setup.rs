//! DataFusion's session with our functions and rules.

use std::sync::Arc;

use datafusion::config::MaxRowGroupBytes;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::ScalarUDF;
use datafusion::prelude::{SessionConfig, SessionContext};
use sedonaj_functions::AGGREGATES;
use sedonaj_model::memory::Memory;

use crate::dropped::DroppedTables;
use crate::files::{Registry, adapt_formats};
use crate::pool::OperatorPool;
use crate::settings::Settings;
use crate::udf::{AnyYear, CalendarPart, FunctionUdaf, SCALAR_FUNCTIONS};
use crate::{exec, plan, tables};

const ROW_GROUP_BYTES: usize = 32 << 20;

pub fn new_session(memory: &Arc<Memory>, registry: Arc<Registry>) -> Result<SessionContext> {
    let mut config = SessionConfig::new().with_information_schema(true).with_option_extension(Settings::default());
    config.set_extension(Arc::new(DroppedTables::default()));
    config.options_mut().execution.target_partitions = sedonaj_store::tasks::workers();
    // In DataFusion 55 this loses the columns that it adds when a struct's field is taken above `unnest`.
    config.options_mut().optimizer.enable_leaf_expression_pushdown = false;
    // A writer holds a whole row group, and only the serial one can bound that in bytes.
    let parquet = &mut config.options_mut().execution.parquet;
    parquet.max_row_group_bytes = Some(MaxRowGroupBytes::try_new(ROW_GROUP_BYTES)?);
    parquet.allow_single_file_parallelism = false;
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(OperatorPool::new(memory.clone())))
        .with_object_store_registry(registry)
        // These caches miss new files, and mix up files of one name, size and second.
        .with_object_list_cache_limit(0)
        .with_file_statistics_cache_limit(0)
        .with_metadata_cache_limit(0)
        .build_arc()?;
    let mut builder = SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(runtime.clone())
        .with_default_features()
        .with_analyzer_rules(plan::analyzer_rules())
        .with_optimizer_rules(plan::logical_rules())
        .with_physical_optimizer_rules(exec::physical_rules(runtime))
        .with_relation_planners(vec![Arc::new(tables::ImportingPlanner), Arc::new(plan::TableCallPlanner)])
        .with_query_planner(Arc::new(plan::RasterPlanner));
    builder.scalar_functions().get_or_insert_default().extend(SCALAR_FUNCTIONS.iter().cloned());
    // DataFusion's own nvl would turn a geometry or a raster into text.
    let coalesce = ScalarUDF::clone(&datafusion::functions::core::coalesce()).with_aliases(["nvl", "ifnull"]);
    builder.scalar_functions().get_or_insert_default().push(Arc::new(coalesce));
    builder
        .scalar_functions()
        .get_or_insert_default()
        .extend(AnyYear::functions().into_iter().chain(CalendarPart::functions()));
    let aggregates: Vec<_> =
        AGGREGATES.1().into_iter().map(|function| FunctionUdaf::udaf(function, memory.clone())).collect();
    let reduce = aggregates.iter().find(|own| own.name() == "rs_reduce_aggr").expect("it is among them").clone();
    builder.expr_planners().get_or_insert_default().insert(0, Arc::new(plan::ShortForms { reduce }));
    builder.aggregate_functions().get_or_insert_default().extend(aggregates);
    adapt_formats(builder.file_formats().get_or_insert_default());
    let session = SessionContext::new_with_state(builder.build());
    tables::register(&session);
    Ok(session)
}
