//! The attributes of a variable or group, which writers store in many shapes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Scaling;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Attributes(pub Map<String, Value>);

impl Attributes {
    /// Those of the root group and of each group that holds the variable at `path`. `groups` are by their paths.
    pub fn of_groups(groups: &BTreeMap<String, Self>, path: &str) -> Self {
        let holders = [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash]));
        Self(holders.filter_map(|group| groups.get(group)).flat_map(|own| own.0.clone()).collect())
    }

    /// About the memory that they take.
    pub fn bytes(&self) -> usize {
        let of_item = |item: &Value| size_of::<Value>() + item.as_str().map_or(0, str::len);
        self.0
            .keys()
            .map(|key| 2 * size_of::<String>() + key.len() + self.items(key).iter().map(of_item).sum::<usize>())
            .sum()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key).filter(|value| !value.is_null())
    }

    /// Trimmed, and never empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn words(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text(key).unwrap_or_default().split_whitespace()
    }

    /// The items of a list, or else the one value.
    pub fn items(&self, key: &str) -> &[Value] {
        match self.get(key) {
            Some(Value::Array(items)) => items,
            Some(value) => std::slice::from_ref(value),
            None => &[],
        }
    }

    /// A number, a list of numbers, or text of numbers between spaces. Empty if it is anything else.
    pub fn numbers(&self, key: &str) -> Vec<f64> {
        let numbers: Option<_> = match self.text(key) {
            Some(_) => self.words(key).map(|word| word.parse().ok()).collect(),
            None => self.items(key).iter().map(Value::as_f64).collect(),
        };
        numbers.unwrap_or_default()
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.numbers(key).first().copied().filter(|number| number.is_finite())
    }

    pub fn scaling(&self) -> Scaling {
        Scaling::stated(self.number("scale_factor"), self.number("add_offset"))
    }

    /// Each value as text, as `RS_Tags` shows it.
    pub fn to_tags(&self) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        self.0.iter().map(|(key, value)| (key.clone(), text(value))).collect()
    }
}
