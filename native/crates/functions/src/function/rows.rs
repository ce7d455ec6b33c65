//! Block functions that have one task for each row.

use std::sync::Arc;

use arrow::array::ArrayRef;
use sedonaj_model::{Outcome, Result};

use super::{Args, BlockPlan};

impl Args {
    /// `task` gives each row's task, or `None` for NULL; `build` makes the column of their results.
    pub fn plan_rows<T: 'static>(
        &self,
        task: impl FnMut(usize) -> Result<Option<Arc<dyn Outcome<T>>>>,
        build: impl FnOnce(Vec<Option<T>>) -> Result<ArrayRef> + Send + 'static,
    ) -> Result<BlockPlan> {
        let rows = self.each(task)?;
        let tasks = rows.iter().flatten().map(|task| task.clone() as _).collect();
        let name = self.function().declared.name.clone();
        let finish = move || {
            let results = rows.into_iter().map(|task| task.map(|task| task.result()).transpose());
            results.collect::<Result<_>>().and_then(build).map_err(|error| error.within(name))
        };
        Ok(BlockPlan { tasks, bytes: 0, finish: Box::new(finish) })
    }
}
