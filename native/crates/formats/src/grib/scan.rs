//! Finding the messages of a file: one after another, or by the `.idx` file that NOAA puts beside it.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::{Error, ErrorKind, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{Probe, split_query};

use super::grid::Layouts;
use super::window::Window;
use super::{Field, Grib, message, parameters};

const MOST_FIELDS: usize = 1 << 20;
const MOST_INDEX_BYTES: u64 = 64 << 20;
const HEADERS_AT_ONCE: usize = 64;

impl Window {
    /// Where the next message starts. Bulletins put a heading before each, and some writers pad them.
    async fn next_start(&mut self, mut from: u64) -> Result<Option<u64>> {
        const STEP: u64 = 256;
        while from < self.size() {
            let bytes = self.read(from..self.size().min(from + STEP + 8)).await?;
            let start = first_start(&bytes).or_else(|| bytes.starts_with(b"GRIB").then_some(0));
            if bytes[..start.unwrap_or(bytes.len())].windows(5).any(|five| five == b"7777G" || five == b"7777\0")
                || start.is_none() && bytes.ends_with(b"7777") && from + bytes.len() as u64 == self.size()
            {
                return Err(Error::data(format!(
                    "the file is damaged: a message before byte {} has lost its start",
                    from + STEP
                )));
            }
            if let Some(start) = start {
                return Ok(Some(from + start as u64));
            }
            from += STEP;
            tokio::task::consume_budget().await;
        }
        Ok(None)
    }
}

fn first_start(bytes: &[u8]) -> Option<usize> {
    bytes.windows(8).position(|eight| eight.starts_with(b"GRIB") && matches!(eight[7], 1 | 2))
}

/// Only a heading or the length of a Fortran record may come first. An archive that holds GRIB is not taken for it.
pub(super) fn is_start(head: &[u8]) -> bool {
    let is_heading = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || *byte <= 1;
    first_start(&head[..head.len().min(1024)]).is_some_and(|start| start <= 8 || head[..start].iter().all(is_heading))
}

pub(super) async fn all(grib: &Grib, scope: &Scope) -> Result<Vec<Arc<Field>>> {
    let (mut window, mut layouts, mut fields, mut end) = (grib.window(scope), Layouts::default(), Vec::new(), 0);
    while let Some(start) = window.next_start(end).await? {
        let found = message::read(&mut window, start, &grib.location, &mut layouts).await;
        fields.extend(
            found.map_err(|error| error.within(format_args!("the message at byte {start}")))?.into_iter().map(Arc::new),
        );
        if fields.len() > MOST_FIELDS {
            return Err(Error::data(format!("the file has more than the limit of {MOST_FIELDS} fields")));
        }
        end = fields[fields.len() - 1].address.message.end;
        window.expect_messages_of(end - start);
        tokio::task::consume_budget().await;
    }
    Ok(fields)
}

/// The fields that the index of a remote file leads to, read side by side. `None` if there is no index that fits the file.
pub(super) async fn listed(
    grib: &Grib,
    wanted: &(dyn Fn(&str) -> bool + Sync),
    scope: &Scope,
) -> Result<Option<Vec<Arc<Field>>>> {
    if !grib.head.0.is_remote() {
        return Ok(None);
    }
    let index = scope.once(&grib.location, async { Ok(Index::read(grib, scope).await) }).await?;
    let Some(Index(lines)) = &*index else { return Ok(None) };
    let ends = lines.iter().map(|(start, _)| *start).dedup().skip(1).chain([grib.head.0.size()]);
    let messages = lines.chunk_by(|one, next| one.0 == next.0).zip(ends);
    let messages = messages.filter(|(lines, _)| lines.iter().any(|(_, name)| parameters::may_be(name, wanted)));
    let read = |(start, next): (u64, u64)| async move {
        let make = async {
            let fields = message::read(&mut grib.window(scope), start, &grib.location, &mut Layouts::default()).await?;
            // Room for another message means that the index is of an older file.
            let fits = next.checked_sub(fields[0].address.message.end).is_some_and(|gap| gap < 128);
            let bytes = fields.len() * Field::BYTES;
            fits.then(|| (fields.into_iter().map(Arc::new).collect_vec(), bytes))
                .ok_or_else(|| Error::data("the index is stale"))
        };
        scope.remembered(&format!("{}\0{start}-{next}", grib.location), grib.version.as_deref(), make).await
    };
    let reads = messages.map(|(lines, next)| (lines[0].0, next)).map(read).collect_vec();
    match futures::stream::iter(reads).buffered(HEADERS_AT_ONCE).try_collect::<Vec<_>>().await {
        Ok(messages) => Ok(Some(messages.iter().flat_map(|fields| fields.iter().cloned()).collect())),
        Err(error) if error.kind() == ErrorKind::Data => Ok(None),
        Err(error) => Err(error),
    }
}

/// Where each field's message starts, and the field's name.
struct Index(Vec<(u64, String)>);

impl Index {
    /// It only saves work, so one that cannot be had is done without.
    async fn read(grib: &Grib, scope: &Scope) -> Option<Self> {
        let (name, query) = split_query(&grib.location);
        let (file, head) = Probe::new(scope.stores(), &format!("{name}.idx{query}")).file().await.ok()?;
        let whole = 0..Some(file.size()).filter(|&size| size <= MOST_INDEX_BYTES)?;
        let text = if head.len() as u64 == file.size() { head } else { file.read(whole).await.ok()? };
        let line = |line: &str| {
            let (_, start, _, name) = line.split(':').next_tuple()?;
            Some((start.parse().ok()?, name.to_owned()))
        };
        let lines: Vec<(u64, _)> =
            str::from_utf8(&text).ok()?.lines().filter(|line| !line.is_empty()).map(line).collect::<Option<_>>()?;
        let fits =
            lines.is_sorted_by_key(|line| line.0) && lines.first()?.0 < 128 && lines.last()?.0 < grib.head.0.size();
        fits.then_some(Self(lines))
    }
}
