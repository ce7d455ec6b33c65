//! A column of texts in which equal values share their bytes, since a CRS or a recipe may be long.

use std::sync::Arc;

use arrow::array::{ArrayRef, MAX_INLINE_VIEW_LEN, NullBufferBuilder, StringViewArray, make_view};
use arrow::buffer::Buffer;
use foldhash::HashMap;

use super::entry::lent;
use crate::{Error, Result};

/// A longer text has a buffer of its own, which lives no longer than its rows. Others lie side by side, because
/// Arrow lists all the buffers of a column again for each part or repeat of it.
pub const MOST_SHORT_BYTES: usize = 4 << 10;
const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct Texts {
    views: Vec<u128>,
    valid: NullBufferBuilder,
    buffers: Vec<Buffer>,
    /// The bytes that are being packed, and their place among the buffers.
    open: Option<(Vec<u8>, usize)>,
    known: HashMap<Arc<String>, u128>,
    latest: Option<(Arc<String>, u128)>,
    /// By the address of the text, which its buffer keeps.
    borrowed: HashMap<usize, u128>,
}

impl Default for Texts {
    fn default() -> Self {
        let (views, buffers, open, known, latest, borrowed) = Default::default();
        Self { views, valid: NullBufferBuilder::new(0), buffers, open, known, latest, borrowed }
    }
}

impl Texts {
    pub fn push(&mut self, text: Option<&str>) -> Result<()> {
        let view = match (text.unwrap_or_default(), &self.latest) {
            (short, _) if short.len() <= MAX_INLINE_VIEW_LEN as usize => make_view(short.as_bytes(), 0, 0),
            // Comparing is much faster than hashing, and neighbours are usually equal.
            (text, Some((latest, view))) if **latest == text => *view,
            (text, _) => self.find_or_add(Arc::new(text.to_owned()))?,
        };
        self.views.push(view);
        self.valid.append(text.is_some());
        Ok(())
    }

    /// Some text of a value, under 2 GiB, which is not copied.
    pub fn push_part<T: Send + Sync + 'static>(&mut self, owner: &Arc<T>, text: fn(&T) -> &str) {
        let view = self.borrowed.entry(text(owner).as_ptr().addr()).or_insert_with(|| {
            self.buffers.push(lent(owner, |owner| text(owner).as_bytes()));
            make_view(text(owner).as_bytes(), self.buffers.len() as u32 - 1, 0)
        });
        self.views.push(*view);
        self.valid.append(true);
    }

    fn find_or_add(&mut self, text: Arc<String>) -> Result<u128> {
        i32::try_from(text.len()).map_err(|_| Error::data("a CRS or format is 2 GiB or more"))?;
        let view = self.known.get(&text).copied().unwrap_or_else(|| self.add(&text));
        self.known.entry(text.clone()).or_insert(view);
        self.latest = Some((text, view));
        Ok(view)
    }

    fn add(&mut self, text: &str) -> u128 {
        if text.len() > MOST_SHORT_BYTES {
            self.buffers.push(Buffer::from(text.as_bytes()));
            return make_view(text.as_bytes(), self.buffers.len() as u32 - 1, 0);
        }
        if self.open.as_ref().is_some_and(|(bytes, _)| bytes.len() + text.len() > BUFFER_BYTES) {
            self.close();
        }
        let (bytes, place) = self.open.get_or_insert_with(|| {
            self.buffers.push(Buffer::default());
            (Vec::new(), self.buffers.len() - 1)
        });
        bytes.extend_from_slice(text.as_bytes());
        make_view(text.as_bytes(), *place as u32, (bytes.len() - text.len()) as u32)
    }

    fn close(&mut self) {
        if let Some((mut bytes, place)) = self.open.take() {
            bytes.shrink_to_fit();
            self.buffers[place] = bytes.into();
        }
    }

    pub fn finish(mut self) -> ArrayRef {
        self.close();
        // SAFETY: each view was made of a text, and names where that lies.
        Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), self.buffers, self.valid.finish()) })
    }
}
