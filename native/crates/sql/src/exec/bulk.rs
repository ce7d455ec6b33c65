//! Keeping batches of bulky rows, such as loaded rasters, within the budget as they pass through
//! DataFusion's operators, which count rows and glue small batches together.

mod exec;
mod parquet;
mod sizes;

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema};
use datafusion::config::ConfigOptions;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::{ArrowSource, FileGroup, ParquetSource};
use datafusion::datasource::sink::DataSinkExec;
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::unnest::UnnestExec;
use sedonaj_functions::function::Body;
use sedonaj_functions::geometry::is_item_level;
use sedonaj_model::layout::{is_raster, loaded_bytes};

use self::exec::{BulkExec, Duty};
use super::call::Call;
use super::copies::cut_before_copies;
use super::ensure_loaded::EnsureLoadedExec;
use super::pacing::PacedExec;
use super::spatial_join::SpatialJoinExec;
use crate::error::to_datafusion;
use crate::session::wait;
use crate::settings::Settings;

type Plan = Arc<dyn ExecutionPlan>;

/// An Arrow file does not tell its decoded size, so it is taken to grow this many times.
const ARROW_COMPRESSION: u64 = 16;

/// Which of an operator's output columns may be bulky.
#[derive(Clone, Copy, Default, PartialEq)]
struct Bulk {
    rasters: bool,
    /// Lists, and bytes other than geometry.
    others: bool,
}

impl Bulk {
    fn or(self, other: Self) -> Self {
        Self { rasters: self.rasters || other.rasters, others: self.others || other.others }
    }

    fn and(self, other: Self) -> Self {
        Self { rasters: self.rasters && other.rasters, others: self.others && other.others }
    }

    fn any(self) -> bool {
        self.rasters || self.others
    }

    fn possible_in_type(data_type: &DataType) -> Self {
        match data_type {
            _ if is_raster(data_type) => Self { rasters: true, others: false },
            _ if is_item_level(data_type) => Self::default(),
            DataType::Struct(fields) => Self::possible_in(&Schema::new(fields.clone())),
            DataType::List(item) => {
                let rasters = Self::possible_in_type(item.data_type()).rasters;
                Self { rasters, others: !rasters }
            }
            _ => Self { rasters: false, others: data_type.is_binary() },
        }
    }

    fn possible_in(schema: &Schema) -> Self {
        let is_geometry = |name: &str| name.starts_with("geoarrow.");
        let fields = schema.fields().iter().filter(|field| !field.extension_type_name().is_some_and(is_geometry));
        fields.map(|field| Self::possible_in_type(field.data_type())).fold(Self::default(), Self::or)
    }

    /// A function of a raster gives pixels only where it is given some.
    fn made_by(call: &Call, input: &Schema) -> Self {
        let declared = &call.function().declared;
        let takes_raster = |arg: &Arc<dyn PhysicalExpr>| arg.data_type(input).is_ok_and(|given| is_raster(&given));
        let is_loaded = |arg: &Arc<dyn PhysicalExpr>| {
            let value = arg.downcast_ref::<Literal>().and_then(|literal| literal.value().to_array().ok());
            value.is_some_and(|value| loaded_bytes(&value, 0..1) > 0)
        };
        let loads = matches!(call.function().body, Body::Loads);
        let rasters = loads || !call.args.iter().any(takes_raster) || call.args.iter().any(is_loaded);
        let possible = declared.estimate.is_some().then(|| Self::possible_in_type(declared.returns.data_type()));
        possible.unwrap_or_default().and(Self { rasters, others: true })
    }
}

/// It reads the footers of Parquet files through this runtime.
#[derive(Debug)]
pub struct RasterBatchBudgetRule(pub Arc<RuntimeEnv>);

impl PhysicalOptimizerRule for RasterBatchBudgetRule {
    fn optimize(&self, plan: Plan, options: &ConfigOptions) -> Result<Plan> {
        match Settings::of(options).budget() {
            0 => Ok(plan),
            budget => {
                let bounds = Bounds { budget, batch_size: options.execution.batch_size.get(), runtime: &self.0 };
                cut_before_copies(bounds.apply(plan)?.0, |input| BulkExec::over(input, Duty::Cut))
            }
        }
    }

    fn name(&self) -> &str {
        "RasterBatchBudgetRule"
    }

    fn schema_check(&self) -> bool {
        false
    }
}

/// The same rows, in the pool for as long as they live.
pub fn counting(plan: Plan) -> Plan {
    BulkExec::over(plan, Duty::Count)
}

struct Bounds<'a> {
    budget: usize,
    batch_size: usize,
    runtime: &'a RuntimeEnv,
}

impl Bounds<'_> {
    fn apply(&self, node: Plan) -> Result<(Plan, Bulk)> {
        let possible = Bulk::possible_in(&node.schema());
        if let Some(scan) = node.downcast_ref::<DataSourceExec>() {
            let bounded = if possible.any() { self.apply_to_scan(scan)? } else { None };
            return Ok(bounded.map_or((node, Bulk::default()), |bounded| (bounded, possible)));
        }
        let (mut children, mut taken) = (Vec::new(), Bulk::default());
        for child in node.children() {
            let (child, bulk) = self.apply(child.clone())?;
            taken = taken.or(bulk);
            children.push(child);
        }
        let calls = node.downcast_ref::<EnsureLoadedExec>().into_iter().flat_map(EnsureLoadedExec::calls);
        let made = calls.map(|call| Bulk::made_by(call, &children[0].schema()));
        let bulk = made.fold(taken, Bulk::or).and(possible);
        if repeats_rows(&node) {
            let has_rasters = |child: &Plan| child.schema().fields().iter().any(|field| is_raster(field.data_type()));
            let pack = |child| if has_rasters(&child) { BulkExec::over(child, Duty::Pack) } else { child };
            children = children.into_iter().map(pack).collect();
        }
        let glues = bulk.any() && !passes_batches_on(&*node);
        if glues {
            let usual = Duty::Restore(self.batch_size);
            children = children.into_iter().map(|child| BulkExec::over(child, usual)).collect();
        }
        let node = replace_children_if_necessary(node, children)?;
        if !glues {
            return Ok((node, bulk));
        }
        let node = match node.downcast_ref::<FilterExec>() {
            Some(filter) => Arc::new(filter.with_batch_size(1)?),
            None => node,
        };
        Ok((BulkExec::over(node, Duty::Restrain), bulk))
    }

    /// `None` if the scan's usual batches fit the budget.
    fn apply_to_scan(&self, scan: &DataSourceExec) -> Result<Option<Plan>> {
        let budget = self.budget;
        if let Some(table) = scan.data_source().downcast_ref::<MemorySourceConfig>() {
            let batches = table.partitions().iter().flatten();
            let bytes =
                batches.map(|batch| sizes::batch_bytes(batch, 0..batch.num_rows())).fold(0, usize::saturating_add);
            let rows: usize = table.partitions().iter().flatten().map(|batch| batch.num_rows()).sum();
            let bulky = bytes > budget && bytes / rows > budget / self.batch_size;
            return Ok(bulky.then(|| BulkExec::over(Arc::new(scan.clone()), Duty::Cut)));
        }
        if let Some((config, _)) = scan.downcast_to_file_source::<ArrowSource>() {
            let stored: u64 =
                config.file_groups.iter().flat_map(FileGroup::iter).map(|file| file.object_meta.size).sum();
            let bulky = stored.saturating_mul(ARROW_COMPRESSION) > budget as u64;
            return Ok(bulky.then(|| BulkExec::over(Arc::new(scan.clone()), Duty::Count)));
        }
        let Some((config, source)) = scan.downcast_to_file_source::<ParquetSource>() else { return Ok(None) };
        let pieces = parquet::in_pieces(config, source, budget, self.batch_size, self.runtime);
        let pieces = wait(async { Ok(pieces.await) }).map_err(to_datafusion)??;
        Ok(pieces.map(|config| BulkExec::over(Arc::new(scan.clone().with_data_source(Arc::new(config))), Duty::Count)))
    }
}

fn repeats_rows(node: &Plan) -> bool {
    node.is::<HashJoinExec>()
        || node.is::<CrossJoinExec>()
        || node.is::<NestedLoopJoinExec>()
        || node.is::<SortMergeJoinExec>()
        || node.is::<SpatialJoinExec>()
        // Unnesting a struct shows its fields, and so needs it whole.
        || node.downcast_ref::<UnnestExec>().is_some_and(|unnest| unnest.struct_column_indices().is_empty())
}

/// Whether the operator gives each batch on as it came, or is bounded already.
fn passes_batches_on(node: &dyn ExecutionPlan) -> bool {
    node.is::<PacedExec>()
        || node.is::<EnsureLoadedExec>()
        || node.is::<ProjectionExec>()
        || node.is::<UnionExec>()
        || node.is::<CoalescePartitionsExec>()
        || node.is::<CooperativeExec>()
        || node.is::<GlobalLimitExec>()
        || node.is::<LocalLimitExec>()
        || node.is::<ScalarSubqueryExec>()
        || node.is::<DataSinkExec>()
}
