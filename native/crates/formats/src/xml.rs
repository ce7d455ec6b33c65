//! The XML in which GDAL keeps metadata, read as leniently as GDAL reads it.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use sedonaj_model::{Error, Result};

/// Dropping a tree recurses for each level.
const MOST_DEPTH: usize = 64;

#[derive(Default)]
pub(crate) struct Element {
    name: String,
    attributes: Vec<(String, String)>,
    children: Vec<Element>,
    pub text: String,
}

impl Element {
    fn new(start: &BytesStart) -> Self {
        let text = |bytes: &[u8]| unescape(&String::from_utf8_lossy(bytes));
        let mut attributes = start.html_attributes();
        let attributes = attributes.with_checks(false).flatten();
        Self {
            name: text(start.name().0),
            attributes: attributes.map(|attribute| (text(attribute.key.0), text(&attribute.value))).collect(),
            ..Self::default()
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn children(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name.eq_ignore_ascii_case(name))
    }

    /// The text of the first child of this name, unless that is blank.
    pub fn text_of(&self, name: &'static str) -> Option<&str> {
        Some(self.children(name).next()?.text.trim()).filter(|text| !text.is_empty())
    }
}

/// The first element of a document, or why it does not end.
pub(crate) fn parse(text: &str) -> Result<Result<Element, String>> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.expand_empty_elements, config.check_end_names) = (true, true, false);
    let mut open: Vec<Element> = Vec::new();
    loop {
        let text = match reader.read_event() {
            Err(error) => return Ok(Err(error.to_string())),
            Ok(Event::Eof) => return Ok(Err("it is cut short".into())),
            Ok(Event::Start(_)) if open.len() == MOST_DEPTH => {
                return Err(Error::data(format!("the XML is nested more than {MOST_DEPTH} deep")));
            }
            Ok(Event::Start(start)) => {
                open.push(Element::new(&start));
                continue;
            }
            Ok(Event::End(end)) => {
                let is_ended = |element: &Element| element.name.as_bytes().eq_ignore_ascii_case(end.name().0);
                match (open.pop().filter(is_ended), open.last_mut()) {
                    (Some(element), Some(parent)) => parent.children.push(element),
                    (Some(root), None) => return Ok(Ok(root)),
                    (None, _) => return Ok(Err(format!("</{}> ends no element", String::from_utf8_lossy(&end)))),
                }
                continue;
            }
            Ok(Event::Text(text)) => String::from_utf8_lossy(&text).into_owned(),
            Ok(Event::CData(text)) => String::from_utf8_lossy(&text).into_owned(),
            Ok(Event::GeneralRef(name)) => unescape(&format!("&{};", String::from_utf8_lossy(&name))),
            Ok(_) => continue,
        };
        if let Some(element) = open.last_mut() {
            element.text += &text;
        }
    }
}

/// An `.aux.xml` file. `None` for text that is no such sidecar at all, which GDAL ignores too.
pub(crate) fn parse_sidecar(text: &str) -> Result<Option<Element>> {
    match parse(text)? {
        Ok(root) => Ok(Some(root)),
        Err(why) if text.contains("<PAM") => {
            Err(Error::data(format!("this sidecar, which may state the nodata or the scale, is damaged: {why}")))
        }
        Err(why) => {
            log::warn!("ignoring a sidecar that is not XML: {why}");
            Ok(None)
        }
    }
}

/// Text with an `&` that begins no known entity stays as it is.
pub(crate) fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), String::from)
}
