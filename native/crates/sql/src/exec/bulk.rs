//! Keeping batches of bulky rows, such as loaded rasters, within the budget as they pass through
//! DataFusion's operators, which count rows and glue small batches together.

mod exec;
mod parquet;
mod sizes;

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema};
use datafusion::catalog::Session;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::{ArrowSource, FileGroup};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use futures::FutureExt;
use futures::future::BoxFuture;
use sedonaj_functions::function::Body;
use sedonaj_functions::geometry::is_item_level;
use sedonaj_model::layout::{is_raster, loaded_bytes};

use self::exec::{BulkExec, Duty};
use super::call::Call;
use super::ensure_loaded::EnsureLoadedExec;
use crate::session::query_of;

type Plan = Arc<dyn ExecutionPlan>;

/// An Arrow file does not tell its decoded size, so it is taken to grow this many times.
const ARROW_COMPRESSION: u64 = 16;

/// Operators that give each batch on as it came, or that are bounded already.
const PASS_BATCHES_ON: [&str; 10] = [
    "PacedExec",
    "EnsureLoadedExec",
    "ProjectionExec",
    "UnionExec",
    "CoalescePartitionsExec",
    "CooperativeExec",
    "GlobalLimitExec",
    "LocalLimitExec",
    "ScalarSubqueryExec",
    "DataSinkExec",
];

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
        let declared = &call.function.declared;
        let takes_raster = |arg: &Arc<dyn PhysicalExpr>| arg.data_type(input).is_ok_and(|given| is_raster(&given));
        let is_loaded = |arg: &Arc<dyn PhysicalExpr>| {
            let value = arg.downcast_ref::<Literal>().and_then(|literal| literal.value().to_array().ok());
            value.is_some_and(|value| loaded_bytes(&value, 0..1) > 0)
        };
        let loads = matches!(call.function.body, Body::Loads);
        let rasters = loads || !call.args.iter().any(takes_raster) || call.args.iter().any(is_loaded);
        let possible = declared.estimate.is_some().then(|| Self::possible_in_type(declared.returns.data_type()));
        possible.unwrap_or_default().and(Self { rasters, others: true })
    }
}

/// Comes after all optimiser rules, so that none of them meets the operators that this adds.
pub async fn bound_batches(plan: Plan, session: &dyn Session) -> Result<Plan> {
    if query_of(session.config()).budget() == usize::MAX {
        return Ok(plan);
    }
    Ok(bound(plan, session).await?.0)
}

fn bound(node: Plan, session: &dyn Session) -> BoxFuture<'_, Result<(Plan, Bulk)>> {
    async move {
        let possible = Bulk::possible_in(&node.schema());
        if let Some(scan) = node.downcast_ref::<DataSourceExec>() {
            let bounded = if possible.any() { bound_scan(scan, session).await? } else { None };
            return Ok(bounded.map_or((node, Bulk::default()), |bounded| (bounded, possible)));
        }
        let (mut children, mut taken) = (Vec::new(), Bulk::default());
        for child in node.children() {
            let (child, bulk) = bound(child.clone(), session).await?;
            taken = taken.or(bulk);
            children.push(child);
        }
        let calls = node.downcast_ref::<EnsureLoadedExec>().into_iter().flat_map(EnsureLoadedExec::calls);
        let made = calls.map(|call| Bulk::made_by(&call, &children[0].schema()));
        let bulk = made.fold(taken, Bulk::or).and(possible);
        let glues = bulk.any() && !PASS_BATCHES_ON.contains(&node.name());
        if glues {
            let usual = Duty::Restore(session.config().batch_size());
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
    .boxed()
}

/// `None` if the scan's usual batches fit the budget.
async fn bound_scan(scan: &DataSourceExec, session: &dyn Session) -> Result<Option<Plan>> {
    let budget = query_of(session.config()).budget();
    if let Some(table) = scan.data_source().downcast_ref::<MemorySourceConfig>() {
        let batches = table.partitions().iter().flatten();
        let bytes = batches.map(|batch| sizes::batch_bytes(batch, 0..batch.num_rows())).fold(0, usize::saturating_add);
        let rows: usize = table.partitions().iter().flatten().map(|batch| batch.num_rows()).sum();
        let bulky = bytes > budget && bytes / rows > budget / session.config().batch_size();
        return Ok(bulky.then(|| BulkExec::over(Arc::new(scan.clone()), Duty::Cut)));
    }
    if let Some((config, _)) = scan.downcast_to_file_source::<ArrowSource>() {
        let stored: u64 = config.file_groups.iter().flat_map(FileGroup::iter).map(|file| file.object_meta.size).sum();
        let bulky = stored.saturating_mul(ARROW_COMPRESSION) > budget as u64;
        return Ok(bulky.then(|| BulkExec::over(Arc::new(scan.clone()), Duty::Count)));
    }
    Ok(parquet::in_pieces(scan, budget, session).await?.map(|scan| BulkExec::over(Arc::new(scan), Duty::Count)))
}
