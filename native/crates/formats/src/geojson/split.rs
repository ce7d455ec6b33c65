//! Cuts a stream of JSON into chunks of whole features, holding only a chunk at a time.

use std::ops::Range;

use bytes::Bytes;
use encoding_rs::{Decoder, DecoderResult};
use futures::stream::BoxStream;
use futures::{Stream, TryStreamExt};
use sedonaj_model::{Error, Result};
use serde::de::IgnoredAny;

use crate::json_geometry::json_error;

const CHUNK_BYTES: usize = 1 << 20;
const CHUNK_FEATURES: usize = 8192;
/// OGR's own limit is 200 MB.
const MOST_FEATURE_BYTES: usize = 512 << 20;

/// White space, and the record separator of a GeoJSON text sequence.
pub fn is_blank(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\n' | '\r' | '\x1e')
}

#[derive(Default)]
pub struct Chunk {
    text: String,
    features: Vec<Range<usize>>,
    /// How many features came before.
    before: usize,
    /// The `crs` member of a collection that ends here.
    pub collection_crs: Option<String>,
}

impl Chunk {
    pub fn for_each<'a>(&'a self, mut visit: impl FnMut(&'a str) -> Result<()>) -> Result<()> {
        self.features.iter().zip(self.before + 1..).try_for_each(|(range, number)| {
            visit(&self.text[range.clone()]).map_err(|error| error.within(format_args!("feature {number}")))
        })
    }

    fn push(&mut self, feature: &str) {
        self.features.push(self.text.len()..self.text.len() + feature.len());
        self.text.push_str(feature);
    }
}

/// An outermost object, which is a collection if it turns out to have `features`.
#[derive(Default)]
struct Object {
    /// Its other members so far, as JSON without the closing brace.
    members: String,
    is_started: bool,
    crs: Option<String>,
    is_collection: bool,
}

enum State {
    Between,
    InObject(Object),
    InFeatures { object: Object, is_started: bool },
}

pub struct Splitter {
    input: BoxStream<'static, Result<Bytes>>,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    text: String,
    /// How much of `text` has been used.
    at: usize,
    state: State,
    features: usize,
    objects: usize,
}

impl Splitter {
    pub fn new(input: BoxStream<'static, Result<Bytes>>) -> Self {
        let decoder = Some(encoding_rs::UTF_8.new_decoder());
        Self { input, decoder, text: String::new(), at: 0, state: State::Between, features: 0, objects: 0 }
    }

    pub fn into_chunks(self) -> impl Stream<Item = Result<Chunk>> + Send {
        futures::stream::try_unfold(self, |mut splitter| async move {
            tokio::task::yield_now().await;
            let mut chunk = Chunk { before: splitter.features, ..Chunk::default() };
            while chunk.text.len() < CHUNK_BYTES
                && chunk.features.len() < CHUNK_FEATURES
                && chunk.collection_crs.is_none()
            {
                let step = splitter.step(&mut chunk).await;
                splitter.features = chunk.before + chunk.features.len();
                match step {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(error) if splitter.features == 0 => return Err(error),
                    Err(error) => return Err(error.within(format_args!("after feature {}", splitter.features))),
                }
            }
            Ok((!chunk.features.is_empty() || chunk.collection_crs.is_some()).then_some((chunk, splitter)))
        })
    }

    /// Takes one brace, member or feature. False at the end of the file.
    async fn step(&mut self, chunk: &mut Chunk) -> Result<bool> {
        let next = self.peek().await?;
        self.state = match std::mem::replace(&mut self.state, State::Between) {
            State::Between if next.is_none() && self.objects > 0 => return Ok(false),
            State::Between => {
                self.expect(b'{').await?;
                self.objects += 1;
                State::InObject(Object::default())
            }
            State::InObject(object) if next == Some(b'}') => {
                self.at += 1;
                match object.is_collection {
                    true => chunk.collection_crs = object.crs,
                    false => chunk.push(&format!("{{{}}}", object.members)),
                }
                State::Between
            }
            State::InObject(object) => self.member(object).await?,
            State::InFeatures { object, .. } if next == Some(b']') => {
                self.at += 1;
                State::InObject(object)
            }
            State::InFeatures { object, is_started } => {
                if is_started {
                    self.expect(b',').await?;
                }
                chunk.push(self.value().await?);
                State::InFeatures { object, is_started: true }
            }
        };
        Ok(true)
    }

    async fn member(&mut self, mut object: Object) -> Result<State> {
        if std::mem::replace(&mut object.is_started, true) {
            self.expect(b',').await?;
        }
        let key = self.value().await?.to_owned();
        if !key.starts_with('"') {
            return Err(Error::data("not valid GeoJSON: the name of a member must be in quotes"));
        }
        self.expect(b':').await?;
        if key == r#""features""# && self.peek().await? == Some(b'[') {
            self.at += 1;
            return Ok(State::InFeatures { object: Object { is_collection: true, ..object }, is_started: false });
        }
        let value = self.value().await?;
        if key == r#""crs""# && value != "null" {
            object.crs = Some(value.to_owned());
        }
        object.members.extend([if object.members.is_empty() { "" } else { "," }, &key, ":", value]);
        if object.members.len() > MOST_FEATURE_BYTES { Err(too_large()) } else { Ok(State::InObject(object)) }
    }

    /// The next byte that is not blank.
    async fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.at = self.text.len() - self.text[self.at..].trim_start_matches(is_blank).len();
            if self.at < self.text.len() || !self.read_more().await? {
                return Ok(self.text.as_bytes().get(self.at).copied());
            }
        }
    }

    async fn expect(&mut self, wanted: u8) -> Result<()> {
        match self.peek().await? {
            Some(found) if found == wanted => self.at += 1,
            Some(_) => {
                let found: String = self.text[self.at..].chars().take(20).collect();
                return Err(Error::data(format!("not valid GeoJSON: expected '{}' at {found:?}", char::from(wanted))));
            }
            None => return Err(cut_short()),
        }
        Ok(())
    }

    /// The text of the next JSON value.
    async fn value(&mut self) -> Result<&str> {
        self.peek().await?;
        let length = loop {
            let rest = &self.text[self.at..];
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            match values.next() {
                // A number that ends where the text does may go on, and an object is always closed after it.
                Some(Ok(_)) if values.byte_offset() < rest.len() => break values.byte_offset(),
                // serde takes a number that is cut after its sign, point or exponent for a bad one, and `Na` too.
                Some(Err(error)) if !error.is_eof() && !ends_at(rest, &error) => {
                    let mended = without_nan(rest).ok_or_else(|| json_error(error))?;
                    (self.text, self.at) = (mended, 0);
                    continue;
                }
                _ if rest.len() > MOST_FEATURE_BYTES => return Err(too_large()),
                _ => {}
            }
            if !self.read_more().await? {
                return Err(cut_short());
            }
        };
        self.at += length;
        Ok(&self.text[self.at - length..self.at])
    }

    /// Doubles the unused text, so that a huge feature is scanned only a few times. False if there is no more.
    async fn read_more(&mut self) -> Result<bool> {
        self.text.drain(..std::mem::take(&mut self.at));
        let unused = self.text.len();
        while let Some(decoder) = self.decoder.as_mut().filter(|_| self.text.len() <= 2 * unused) {
            let piece = self.input.try_next().await?;
            let bytes = piece.as_deref().unwrap_or_default();
            self.text.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or_default());
            let (outcome, _) = decoder.decode_to_string_without_replacement(bytes, &mut self.text, piece.is_none());
            if outcome != DecoderResult::InputEmpty {
                return Err(Error::data("the text is not valid UTF-8, as GeoJSON must be; save the file as UTF-8"));
            }
            if piece.is_none() {
                self.decoder = None;
            }
        }
        Ok(self.text.len() > unused)
    }
}

/// Whether the error lies at the very end of the text.
fn ends_at(text: &str, error: &serde_json::Error) -> bool {
    let (lines, last) = text.split('\n').fold((0, ""), |(lines, _), line| (lines + 1, line));
    error.line() == lines && error.column() + usize::from(last.ends_with("Na")) >= last.len()
}

/// Python's `json` writes a missing number as NaN, which is not JSON. `None` if there is none.
fn without_nan(json: &str) -> Option<String> {
    let (mut mended, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            b'"' if !escaped => in_string = !in_string,
            b'N' if !in_string && at >= copied && json[at..].starts_with("NaN") => {
                mended.extend([&json[copied..at], "null"]);
                copied = at + "NaN".len();
            }
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    (copied > 0).then(|| mended + &json[copied..])
}

fn cut_short() -> Error {
    Error::data("not valid GeoJSON: the file ends too soon")
}

fn too_large() -> Error {
    Error::data(format!("a feature is larger than the limit of {MOST_FEATURE_BYTES} bytes"))
}
