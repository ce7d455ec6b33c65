//! Storing bands with pinned axes in a layout whose views cannot hide an axis.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Axis, Band, Error, Result};

const PREFIX: &str = "slice1:";

/// A stored format: fields may be added, but never changed.
#[derive(Serialize, Deserialize)]
struct Slice {
    format: Option<Arc<str>>,
    hidden: Vec<HiddenAxis>,
}

#[derive(Serialize, Deserialize)]
struct HiddenAxis {
    name: Arc<str>,
    axis: usize,
    size: i64,
    index: i64,
}

/// The same pixels with no pinned axis.
pub fn hide_pinned(band: &Band) -> Cow<'_, Band> {
    if band.pinned.is_empty() {
        return Cow::Borrowed(band);
    }
    let mut band = band.clone();
    let mut pinned = std::mem::take(&mut band.pinned);
    pinned.sort_by_key(|axis| axis.source_axis);
    let hidden: Vec<_> = pinned
        .into_iter()
        .map(|Axis { name, source_axis, start, .. }| HiddenAxis {
            name,
            axis: source_axis,
            size: band.source_shape[source_axis],
            index: start,
        })
        .collect();
    if band.data.is_some() {
        // Rising order merges an axis into a visible one, or into a leading hidden one.
        hidden.iter().enumerate().for_each(|(removed, axis)| merge(&mut band, axis.axis - removed, axis.index));
        return Cow::Owned(band);
    }
    hidden.iter().rev().for_each(|axis| remove_source_axis(&mut band, axis.axis));
    if let Some(origin) = &mut band.origin {
        let slice = serde_json::json!(Slice { format: origin.format.take(), hidden });
        origin.format = Some(format!("{PREFIX}{slice}").into());
    }
    Cow::Owned(band)
}

/// Drops a source axis of a loaded band without copying: a leading one by slicing the buffer, and
/// any other by interleaving it with the axis before it.
fn merge(band: &mut Band, source_axis: usize, index: i64) {
    let size = band.source_shape[source_axis];
    if source_axis == 0 {
        band.data = band.data.take().map(|data| {
            let length = data.len() / size as usize;
            data.slice_with_length(index as usize * length, length)
        });
    } else {
        band.source_shape[source_axis - 1] *= size;
        for axis in band.axes.iter_mut().filter(|axis| axis.source_axis == source_axis - 1) {
            (axis.start, axis.step) = (axis.start * size + index, axis.step * size);
        }
    }
    remove_source_axis(band, source_axis);
}

fn remove_source_axis(band: &mut Band, source_axis: usize) {
    band.source_shape.remove(source_axis);
    for axis in band.axes.iter_mut().filter(|axis| axis.source_axis > source_axis) {
        axis.source_axis -= 1;
    }
}

/// Undoes [`hide_pinned`] for an unloaded band.
pub fn restore_pinned(band: &mut Band) -> Result<()> {
    let Some(origin) = band.origin.as_mut().filter(|_| band.data.is_none()) else { return Ok(()) };
    let Some(json) = origin.format.as_deref().and_then(|format| format.strip_prefix(PREFIX)) else { return Ok(()) };
    let slice: Slice = serde_json::from_str(json).map_err(|error| Error::data(format!("malformed slice: {error}")))?;
    origin.format = slice.format;
    for HiddenAxis { name, axis: source_axis, size, index } in slice.hidden {
        if source_axis > band.source_shape.len() {
            return Err(Error::data(format!("the slice hides an axis {source_axis} that its source lacks")));
        }
        band.source_shape.insert(source_axis, size);
        for axis in band.axes.iter_mut().chain(&mut band.pinned).filter(|axis| axis.source_axis >= source_axis) {
            axis.source_axis = axis.source_axis.saturating_add(1);
        }
        band.pinned.push(Axis { name, source_axis, start: index, step: 1, length: 1 });
    }
    Ok(())
}
