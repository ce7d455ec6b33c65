//! Storing bands with pinned axes in a layout whose views cannot hide an axis.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Axis, Band, Error, Result};

const PREFIX: &str = "slice1:";

/// A stored format: fields may be added, but never changed.
#[derive(Serialize, Deserialize)]
pub struct Slice<'a> {
    pub format: Option<Cow<'a, str>>,
    pub hidden: Vec<HiddenAxis>,
}

impl<'a> Slice<'a> {
    /// Any other format hides no axis.
    pub fn parse(format: Option<&'a str>) -> Result<Self> {
        match format.and_then(|format| format.strip_prefix(PREFIX)) {
            Some(json) => serde_json::from_str(json).map_err(|error| Error::data(format!("malformed slice: {error}"))),
            None => Ok(Self { format: format.map(Cow::from), hidden: Vec::new() }),
        }
    }

    pub fn print(self) -> Option<Cow<'a, str>> {
        if self.hidden.is_empty() {
            return self.format;
        }
        Some(format!("{PREFIX}{}", serde_json::to_string(&self).expect("its keys are text")).into())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HiddenAxis {
    name: Arc<str>,
    axis: usize,
    size: i64,
    index: i64,
}

/// The same pixels with no pinned axis, and the axes that the format must then hold.
pub fn hide_pinned(band: &Band) -> (Cow<'_, Band>, Vec<HiddenAxis>) {
    if band.pinned.is_empty() {
        return (Cow::Borrowed(band), Vec::new());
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
        return (Cow::Owned(band), Vec::new());
    }
    hidden.iter().rev().for_each(|axis| remove_source_axis(&mut band, axis.axis));
    (Cow::Owned(band), hidden)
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
pub fn restore_pinned(band: &mut Band, hidden: Vec<HiddenAxis>) -> Result<()> {
    for HiddenAxis { name, axis: source_axis, size, index } in hidden {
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
