//! Refusing SQL whose tree is deep enough to overflow a stack. The parser limits brackets itself,
//! but builds `a + b + c …` and `… UNION … UNION …` in a loop, to any depth.

use std::ops::ControlFlow;

use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{Expr, VisitorMut};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use sedonaj_model::{Error, Result};

const MOST_EXPRESSION_DEPTH: usize = 10_000;
const MOST_JOINS_AND_UNIONS: usize = 2_000;
/// Even dropping a tree recurses, so one that could be far too deep must never be built.
const MOST_CHAINED_TOKENS: usize = 200_000;

fn too_deep(what: &str, limit: usize) -> Error {
    Error::query(format!("the SQL is nested too deeply: it has more than {limit} {what}"))
}

pub fn check_text(text: &str) -> Result<()> {
    if text.len() < MOST_JOINS_AND_UNIONS {
        return Ok(());
    }
    // The parser reports what does not tokenise.
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    let (mut chained, mut relations, mut outer) = (0, 0, vec![0]);
    for token in tokens {
        match token {
            Token::Whitespace(_) => {}
            Token::LParen | Token::LBracket => outer.push(chained),
            Token::RParen | Token::RBracket => chained = outer.pop().unwrap_or_default() + 1,
            Token::Comma => chained = outer.last().copied().unwrap_or_default(),
            Token::Word(word)
                if matches!(word.keyword, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT | Keyword::JOIN) =>
            {
                relations += 1;
            }
            _ => chained += 1,
        }
        if chained > MOST_CHAINED_TOKENS {
            return Err(too_deep("words and operators in one chain", MOST_CHAINED_TOKENS));
        }
    }
    if relations > MOST_JOINS_AND_UNIONS {
        return Err(too_deep("joins and unions", MOST_JOINS_AND_UNIONS));
    }
    Ok(())
}

pub fn check_tree(statement: &mut Statement) -> Result<()> {
    super::visit(statement, &mut Depth(0))
}

struct Depth(usize);

impl VisitorMut for Depth {
    type Break = Error;

    fn pre_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<Error> {
        self.0 += 1;
        if self.0 > MOST_EXPRESSION_DEPTH {
            return ControlFlow::Break(too_deep("levels of operators", MOST_EXPRESSION_DEPTH));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<Error> {
        self.0 -= 1;
        ControlFlow::Continue(())
    }
}
