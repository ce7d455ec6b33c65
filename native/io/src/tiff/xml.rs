//! The XML in which GDAL keeps metadata.

use roxmltree::{Document, Node};
use sedonaj_raster::{Error, Result};

/// The parser recurses for each level.
const MOST_DEPTH: usize = 64;

/// `None` for text that is not XML, which GDAL ignores too.
pub(super) fn parse(text: &str) -> Result<Option<Document<'_>>> {
    if is_too_deep(text) {
        return Err(Error::data(format!("the XML is nested more than {MOST_DEPTH} deep")));
    }
    Ok(Document::parse(text.trim()).inspect_err(|error| log::warn!("ignoring metadata that is not XML: {error}")).ok())
}

fn is_too_deep(mut text: &str) -> bool {
    let mut depth: usize = 0;
    while let Some((_, markup)) = text.split_once('<') {
        let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")].into_iter();
        if let Some((inner, end)) = skipped.filter_map(|(start, end)| Some((markup.strip_prefix(start)?, end))).next() {
            text = inner.split_once(end).map_or("", |(_, rest)| rest);
            continue;
        }
        let mut quote = None;
        let ends_tag = |letter: char| {
            match (quote, letter) {
                (None, '"' | '\'') => quote = Some(letter),
                (Some(open), _) if open == letter => quote = None,
                _ => {}
            }
            quote.is_none() && letter == '>'
        };
        let Some((tag, rest)) = markup.split_once(ends_tag) else { break };
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + usize::from(!tag.ends_with('/')) };
        if depth > MOST_DEPTH {
            return true;
        }
        text = rest;
    }
    false
}

pub(super) fn children<'a, 'input>(
    node: Node<'a, 'input>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

/// The text of the first child of this name, unless that is blank.
pub(super) fn text_of<'a>(node: Node<'a, '_>, name: &'static str) -> Option<&'a str> {
    children(node, name).next()?.text().map(str::trim).filter(|text| !text.is_empty())
}

pub(super) fn unescape(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    entities.iter().fold(
        text.to_owned(),
        |text, (entity, letter)| if text.contains('&') { text.replace(entity, letter) } else { text },
    )
}
