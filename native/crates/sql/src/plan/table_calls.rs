//! Telling the calls of a table function apart. DataFusion names each scan after the function alone and compares
//! scans by name, so it would give two subqueries over different files the answer of the first.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use datafusion::common::TableReference;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::planner::{PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::{self, TableFactor};
use itertools::Itertools;

/// Adds a hash of the arguments to the scan's name. Its columns keep their names.
#[derive(Debug)]
pub struct TableCallPlanner;

impl RelationPlanner for TableCallPlanner {
    fn plan_relation(
        &self,
        mut relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        // DataFusion asks us again when it plans the call. It ignores hints.
        let seen = ast::Expr::Identifier(ast::Ident::new("sedonaj:named"));
        if let TableFactor::Table { alias, args: Some(args), with_hints, .. } = &mut relation
            && !with_hints.contains(&seen)
        {
            with_hints.push(seen);
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(args.args.iter().join(", "));
            let alias = alias.take();
            // A function may give a plan with a scan in it.
            let rename = |node: LogicalPlan| {
                let LogicalPlan::TableScan(scan) = node else { return Ok(Transformed::no(node)) };
                let name = TableReference::bare(format!("{}#{hash:016x}", scan.table_name.table()));
                let renamed = LogicalPlanBuilder::scan(name, scan.source, scan.projection)?;
                renamed.alias(scan.table_name)?.build().map(Transformed::yes)
            };
            let plan = context.plan(relation)?.transform_up(rename)?.data;
            return Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(plan, alias))));
        }
        Ok(RelationPlanning::Original(Box::new(relation)))
    }
}
