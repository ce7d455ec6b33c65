//! Telling GeoJSON from its kin, TopoJSON and Esri's feature sets.

/// Members of their outermost object.
const FOREIGN: [&str; 7] =
    ["arcs", "objects", "displayFieldName", "fieldAliases", "geometryType", "objectIdFieldName", "spatialReference"];
/// Of the members of a feature in a collection.
const FEATURE_DEPTH: usize = 3;

/// Takes the start of a JSON text. GeoJSON may have any other member too, so its `type` decides where that comes first.
pub(super) fn is_other_format(head: &str) -> bool {
    let (mut rest, mut depth, mut is_suspect) = (head, 0_usize, false);
    while let Some(at) = rest.find(['"', '{', '}', '[', ']']) {
        if !rest[at..].starts_with('"') {
            depth = if rest[at..].starts_with(['{', '[']) { depth + 1 } else { depth.saturating_sub(1) };
            rest = &rest[at + 1..];
            continue;
        }
        let Some((name, after)) = split_string(&rest[at..]) else { break };
        rest = after;
        let Some(value) = after.trim_start().strip_prefix(':') else { continue };
        match (depth, name, split_string(value.trim_start())) {
            (1, "type", Some((kind, _))) => return kind == "Topology",
            (FEATURE_DEPTH, "type", Some(("Feature", _))) => return false,
            (FEATURE_DEPTH, "attributes", _) => is_suspect = true,
            (1, ..) => is_suspect |= FOREIGN.contains(&name),
            _ => {}
        }
    }
    is_suspect
}

/// The string that `text` begins with, as it is written, and what follows it.
fn split_string(text: &str) -> Option<(&str, &str)> {
    let (text, mut is_escaped) = (text.strip_prefix('"')?, false);
    let end = text.bytes().position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    })?;
    Some((&text[..end], &text[end + 1..]))
}
