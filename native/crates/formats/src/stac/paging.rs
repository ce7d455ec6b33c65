//! Going from page to page, to the end or to an error but never to a silent stop.

use sedonaj_model::{Error, Result};

/// This ends a server that makes up ever new links.
const MOST_FRUITLESS_PAGES: usize = 100;

/// What the earlier pages of one search held.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    items: usize,
    largest_page: usize,
    /// How many pages in a row had nothing new.
    fruitless: usize,
}

pub struct Page {
    pub items: usize,
    pub new_items: usize,
    /// How many items the server says that all pages have.
    pub matched: Option<usize>,
    pub next: Next,
}

#[derive(PartialEq)]
pub enum Next {
    New,
    /// The request that gave this page. A server that keeps the place itself answers it with another.
    Itself,
    Earlier,
}

impl Progress {
    /// Adds a page that links to a next one, and tells whether to follow the link.
    pub fn goes_on(&mut self, Page { items, new_items, matched, next }: Page) -> Result<bool> {
        self.items += new_items;
        self.largest_page = self.largest_page.max(items);
        self.fruitless = if new_items == 0 { self.fruitless + 1 } else { 0 };
        if self.fruitless == MOST_FRUITLESS_PAGES {
            return Err(Error::data(format!("{MOST_FRUITLESS_PAGES} pages in a row held no new item")));
        }
        if new_items > 0 || next == Next::New {
            return Ok(true);
        }
        let may_be_stuck = next == Next::Itself && items > 0 && items == self.largest_page;
        if matched.map_or(may_be_stuck, |matched| self.items < matched) {
            let items = self.items;
            return Err(Error::data(format!("after {items} items, the link to the next page leads to no new one")));
        }
        Ok(false)
    }
}
