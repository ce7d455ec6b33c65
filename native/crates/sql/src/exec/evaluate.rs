//! Evaluating calls side by side: one load for all loads, and one scan for all block functions.

use arrow::array::ArrayRef;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_functions::function::{Args, Body, Zones};
use sedonaj_functions::load_together;
use sedonaj_model::Result;
use sedonaj_reader::Query;

use super::blocks::scan_together;
use super::gather::most_gathered_bytes;

/// A result for each call, in order.
pub async fn evaluate(calls: Vec<Args>, query: &Query) -> Result<Vec<ArrayRef>> {
    let group = |args: &Args| match args.function().body {
        Body::Loads => 0,
        Body::Blocks(_) => 1,
        Body::Computes(_) | Body::Awaits(..) => 2,
    };
    query.forget_recipes_over(most_gathered_bytes(query) / 8);
    let zones = query.once("", async { Ok(Zones::new(most_gathered_bytes(query) / 2)) }).await?;
    let members = |wanted: usize| {
        calls.iter().filter(|args| group(args) == wanted).map(|args| args.clone().sharing(zones.clone())).collect_vec()
    };
    // Loads are counted block by block as they arrive.
    let sizes: Vec<usize> =
        calls.iter().map(|args| if group(args) == 0 { Ok(0) } else { args.estimated_total() }).try_collect()?;
    let room = query
        .memory()
        .reserve(sizes.iter().copied().fold(0, usize::saturating_add), "the results of a function")
        .await?;

    let others = try_join_all(members(2).into_iter().map(|args| alone(args, query.clone())));
    let all = async { futures::try_join!(load_together(members(0), query), scan_together(members(1), query), others) };
    let mut results = <[_; 3]>::from(room.spend(all).await?).map(Vec::into_iter);
    let in_order = calls.iter().zip(sizes).filter_map(|(args, size)| Some((results[group(args)].next()?, size)));
    Ok(in_order.map(|(result, size)| if size == 0 { result } else { room.attach_to_array(&result) }).collect())
}

async fn alone(args: Args, query: Query) -> Result<ArrayRef> {
    let function = args.function().clone();
    let result = match &function.body {
        Body::Computes(compute) => compute(&args),
        Body::Awaits(body, _) => body(args, query).await,
        Body::Loads | Body::Blocks(_) => unreachable!("these are evaluated together"),
    };
    result.map_err(|error| error.within(&function.declared.name))
}
