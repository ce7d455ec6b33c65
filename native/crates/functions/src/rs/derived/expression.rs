//! From the SQL of `RS_Calc` and `RS_Calc_Aggr` to programs over doubles.
//!
//! DataFusion parses it. The program is ours, because a recipe stores it, and because it runs on a few
//! hundred pixels at a time, where Arrow's kernels would spend their time on allocating.

mod aggregates;
mod calls;
mod case;
mod names;

use std::sync::{Arc, LazyLock};

use sedonaj_kernels::derived::calc::{Binary, Instruction, Program, Register, Unary};
use sedonaj_model::crs::Memo;
use sedonaj_model::step::Aggregate;
use sedonaj_model::{Error, Result};
use sqlparser::ast::{BinaryOperator, CeilFloorKind, DataType, DateTimeField, Expr, Spanned, UnaryOperator, Value};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

pub use self::aggregates::compile_series;
pub use self::names::{Arguments, Name};

/// Enough to add up a thousand bands, and few enough for the tree to be dropped on any stack.
const MOST_TOKENS: usize = 4000;

/// For each band of the result, its program and what that calls its inputs.
pub type Compiled = Arc<Vec<(Program, Vec<Name>)>>;

/// Every batch of a query asks for the same text.
pub fn compile(text: &String) -> Result<Compiled> {
    static KNOWN: LazyLock<Memo<String, Result<Compiled>>> = LazyLock::new(Memo::default);
    let band = |member: &Expr| {
        let mut compiler = Compiler::default();
        compiler.program.result = compiler.value(member)?.register;
        Ok((compiler.program, compiler.names))
    };
    KNOWN.get(text, || members(text)?.iter().map(band).collect::<Result<_>>().map(Arc::new))
}

/// Those of a list, or else the one expression.
fn members(text: &str) -> Result<Vec<Expr>> {
    match parse(text)? {
        Expr::Array(list) if list.elem.is_empty() => Err(Error::query("the expression is an empty list")),
        Expr::Array(list) => Ok(list.elem),
        single => Ok(vec![single]),
    }
}

fn parse(text: &str) -> Result<Expr> {
    let malformed = |error: ParserError| Error::query(format!("the expression is malformed: {error}"));
    let tokens =
        Tokenizer::new(&GenericDialect {}, text).tokenize_with_location().map_err(|error| malformed(error.into()))?;
    if tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_))).count() > MOST_TOKENS {
        return Err(Error::query(format!("the expression has more than {MOST_TOKENS} names, numbers and operators")));
    }
    let mut parser = Parser::new(&GenericDialect {}).with_tokens_with_locations(tokens);
    let expression = parser.parse_expr().map_err(malformed)?;
    parser.expect_token(&Token::EOF).map_err(malformed)?;
    Ok(expression)
}

/// In the order in which one widens into the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Type {
    Null,
    Truth,
    Integer,
    Double,
}

#[derive(Clone, Copy)]
struct Typed {
    register: Register,
    kind: Type,
}

/// Why an expression is refused.
type Refusal = &'static str;

fn quoted(expression: &Expr) -> String {
    let place = expression.span().start;
    let place =
        if place.line == 0 { String::new() } else { format!(" at line {}, column {}", place.line, place.column) };
    format!("in the expression, '{expression}'{place}")
}

fn refuse(expression: &Expr, reason: &str) -> Error {
    Error::query(format!("{} {reason}", quoted(expression)))
}

#[derive(Default)]
struct Compiler {
    program: Program,
    names: Vec<Name>,
    /// The values of which the expression has so far asked whether they are NULL.
    asked: Vec<Register>,
    /// Of an expression over aggregates: those, which are its inputs, and the compiler of their arguments.
    aggregates: Vec<Aggregate>,
    each: Option<Box<Compiler>>,
}

impl Compiler {
    fn push(&mut self, instruction: Instruction, kind: Type) -> Typed {
        Typed { register: self.program.push(instruction), kind }
    }

    fn null(&mut self) -> Typed {
        self.push(Instruction::Null, Type::Null)
    }

    fn constant(&mut self, value: f64, kind: Type) -> Typed {
        self.push(Instruction::Constant(value), kind)
    }

    fn unary(&mut self, operator: Unary, a: Typed, kind: Type) -> Typed {
        self.push(Instruction::Unary(operator, a.register), kind)
    }

    /// Of the wider type of the two.
    fn binary(&mut self, operator: Binary, a: Typed, b: Typed) -> Typed {
        self.push(Instruction::Binary(operator, a.register, b.register), a.kind.max(b.kind))
    }

    fn test(&mut self, operator: Binary, a: Typed, b: Typed) -> Typed {
        Typed { kind: Type::Truth, ..self.binary(operator, a, b) }
    }

    fn select(&mut self, when: Typed, then: Typed, otherwise: Typed) -> Typed {
        self.push(Instruction::Select(when.register, then.register, otherwise.register), then.kind.max(otherwise.kind))
    }

    fn ask_if_null(&mut self, value: Typed) -> Typed {
        self.asked.push(value.register);
        self.unary(Unary::IsNull, value, Type::Truth)
    }

    fn negated_if(&mut self, negated: bool, test: Typed) -> Typed {
        if negated { self.unary(Unary::Not, test, Type::Truth) } else { test }
    }

    /// A whole number, such as that of `b1 & 8`, is true unless it is 0.
    fn truth(&mut self, value: Typed) -> Option<Typed> {
        match value.kind {
            Type::Null | Type::Truth => Some(value),
            Type::Integer => Some(self.is_not_zero(value)),
            Type::Double => None,
        }
    }

    fn is_not_zero(&mut self, value: Typed) -> Typed {
        let zero = self.constant(0.0, Type::Integer);
        let is_zero = self.test(Binary::Equal, value, zero);
        self.negated_if(true, is_zero)
    }

    fn condition(&mut self, expression: &Expr) -> Result<Typed> {
        let value = self.value(expression)?;
        self.truth(value).ok_or_else(|| refuse(expression, "is a number, but must be a condition"))
    }

    /// A chain such as `a + b + c` nests on its left as deep as it is long, so that side is a loop.
    fn value(&mut self, mut expression: &Expr) -> Result<Typed> {
        let mut chain = Vec::new();
        while let Some(left) = left_operand(expression) {
            chain.push(std::mem::replace(&mut expression, left));
        }
        let first = self.operand(expression)?;
        chain.into_iter().rev().try_fold(first, |left, link| self.link(left, link))
    }

    /// An expression that has a [`left_operand`], whose value is `left`.
    fn link(&mut self, left: Typed, expression: &Expr) -> Result<Typed> {
        Ok(match expression {
            Expr::BinaryOp { op, right, .. } => {
                let value = self.value(right)?;
                self.operator(op, left, value)
                    .map_err(|reason| refuse(right, &format!("follows the operator {op}, which {reason}")))?
            }
            Expr::Cast { data_type, .. } => self.cast(left, data_type)?,
            Expr::IsNull(_) | Expr::IsNotNull(_) => {
                let is_null = self.ask_if_null(left);
                self.negated_if(matches!(expression, Expr::IsNotNull(_)), is_null)
            }
            Expr::IsTrue(_) | Expr::IsNotTrue(_) | Expr::IsFalse(_) | Expr::IsNotFalse(_) => {
                let wanted =
                    self.constant(f64::from(matches!(expression, Expr::IsTrue(_) | Expr::IsNotTrue(_))), Type::Truth);
                let same = self.same(left, wanted);
                self.negated_if(matches!(expression, Expr::IsNotTrue(_) | Expr::IsNotFalse(_)), same)
            }
            Expr::IsDistinctFrom(_, right) | Expr::IsNotDistinctFrom(_, right) => {
                let right = self.value(right)?;
                let same = self.same(left, right);
                self.negated_if(matches!(expression, Expr::IsDistinctFrom(..)), same)
            }
            Expr::Between { negated, low, high, .. } => {
                let (low, high) = (self.value(low)?, self.value(high)?);
                let (above, below) =
                    (self.test(Binary::LessOrEqual, low, left), self.test(Binary::LessOrEqual, left, high));
                let between = self.test(Binary::And, above, below);
                self.negated_if(*negated, between)
            }
            Expr::InList { list, negated, .. } => {
                let mut any = self.constant(0.0, Type::Truth);
                for item in list {
                    let item = self.value(item)?;
                    let equal = self.test(Binary::Equal, left, item);
                    any = self.test(Binary::Or, any, equal);
                }
                self.negated_if(*negated, any)
            }
            _ => left,
        })
    }

    /// Equality in which NULL is a value like any other.
    fn same(&mut self, a: Typed, b: Typed) -> Typed {
        let (a_is_null, b_is_null) = (self.ask_if_null(a), self.ask_if_null(b));
        let (equal, both_null) = (self.test(Binary::Equal, a, b), self.test(Binary::And, a_is_null, b_is_null));
        self.test(Binary::Coalesce, equal, both_null)
    }

    fn operator(&mut self, operator: &BinaryOperator, a: Typed, b: Typed) -> Result<Typed, Refusal> {
        use BinaryOperator::*;
        let (widest, has_truth) = (a.kind.max(b.kind), a.kind == Type::Truth || b.kind == Type::Truth);
        let number = |value: Typed| Typed { kind: value.kind.max(Type::Integer), ..value };
        let whole = |value: Typed| Typed { kind: if widest == Type::Truth { widest } else { Type::Integer }, ..value };
        Ok(match operator {
            And | Or => {
                let (a, b) = self.truth(a).zip(self.truth(b)).ok_or("takes conditions, not numbers")?;
                self.test(if *operator == And { Binary::And } else { Binary::Or }, a, b)
            }
            // `0 < b1 < 9` is more likely a mistake than meant.
            Eq | NotEq | Lt | Gt | LtEq | GtEq if has_truth && widest > Type::Truth => {
                return Err("cannot compare a condition with a number");
            }
            Eq | NotEq => {
                let equal = self.test(Binary::Equal, a, b);
                self.negated_if(*operator == NotEq, equal)
            }
            Lt => self.test(Binary::Less, a, b),
            Gt => self.test(Binary::Less, b, a),
            LtEq => self.test(Binary::LessOrEqual, a, b),
            GtEq => self.test(Binary::LessOrEqual, b, a),
            Plus => number(self.binary(Binary::Add, a, b)),
            Minus => number(self.binary(Binary::Subtract, a, b)),
            Multiply => number(self.binary(Binary::Multiply, a, b)),
            Modulo => number(self.binary(Binary::Remainder, a, b)),
            Divide => Typed { kind: Type::Double, ..self.binary(Binary::Divide, a, b) },
            BitwiseXor if widest == Type::Double => {
                return Err("is the exclusive or of integers; for a power, use power(x, y)");
            }
            BitwiseAnd => whole(self.binary(Binary::BitAnd, a, b)),
            BitwiseOr => whole(self.binary(Binary::BitOr, a, b)),
            BitwiseXor => whole(self.binary(Binary::BitXor, a, b)),
            PGBitwiseShiftLeft => whole(self.binary(Binary::ShiftLeft, a, b)),
            PGBitwiseShiftRight => whole(self.binary(Binary::ShiftRight, a, b)),
            _ => return Err("band maths does not have"),
        })
    }

    /// A value that an integer type cannot hold becomes NULL.
    fn cast(&mut self, value: Typed, to: &DataType) -> Result<Typed> {
        let name = to.to_string().to_uppercase();
        let bits = match name.trim_end_matches(" UNSIGNED") {
            "DOUBLE" | "DOUBLE PRECISION" | "FLOAT8" => return Ok(Typed { kind: Type::Double, ..value }),
            "FLOAT" | "REAL" | "FLOAT4" => return Ok(self.unary(Unary::Single, value, Type::Double)),
            "BOOLEAN" | "BOOL" => return Ok(self.is_not_zero(value)),
            "TINYINT" => 8,
            "SMALLINT" | "INT2" => 16,
            "INT" | "INTEGER" | "INT4" => 32,
            "BIGINT" | "INT8" => 64,
            _ => {
                return Err(Error::query(format!(
                    "band maths cannot cast to {to}; it has the integer and floating types, and BOOLEAN"
                )));
            }
        };
        let least = if name.ends_with(" UNSIGNED") { 0.0 } else { -(2_f64.powi(bits - 1)) };
        let (whole, null) = (self.unary(Unary::Trunc, value, Type::Integer), self.null());
        let (least, end) =
            (self.constant(least, Type::Integer), self.constant(least + 2_f64.powi(bits), Type::Integer));
        let (above, below) = (self.test(Binary::LessOrEqual, least, whole), self.test(Binary::Less, whole, end));
        let fits = self.test(Binary::And, above, below);
        Ok(self.select(fits, whole, null))
    }

    fn operand(&mut self, expression: &Expr) -> Result<Typed> {
        match expression {
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => self.value(inner),
            Expr::Identifier(_) if self.each.is_some() => {
                Err(refuse(expression, "must stand within an aggregate, as in max(b1)"))
            }
            Expr::Identifier(name) => {
                let input = place_of(&mut self.names, Name::new(name, quoted(expression)));
                Ok(self.push(Instruction::Input(input), Type::Double))
            }
            Expr::Value(value) => {
                self.literal(&value.value).ok_or_else(|| refuse(expression, "is not a finite number"))
            }
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                self.value(expr).map(|value| self.unary(Unary::Negate, value, value.kind.max(Type::Integer)))
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
                self.condition(expr).map(|value| self.negated_if(true, value))
            }
            Expr::Floor { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.value(expr).map(|value| self.unary(Unary::Floor, value, Type::Double))
            }
            Expr::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.value(expr).map(|value| self.unary(Unary::Ceil, value, Type::Double))
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Function(function) => {
                self.aggregate(function, expression)?.map_or_else(|| self.call(function, expression), Ok)
            }
            _ => Err(refuse(expression, "is not allowed in band maths")),
        }
    }

    fn literal(&mut self, value: &Value) -> Option<Typed> {
        match value {
            Value::Null => Some(self.null()),
            Value::Boolean(truth) => Some(self.constant(f64::from(*truth), Type::Truth)),
            Value::Number(digits, _) => {
                let kind = if digits.parse::<u64>().is_ok() { Type::Integer } else { Type::Double };
                digits.parse().ok().filter(|number: &f64| number.is_finite()).map(|number| self.constant(number, kind))
            }
            _ => None,
        }
    }
}

/// Adds the item unless the list has it.
fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn left_operand(expression: &Expr) -> Option<&Expr> {
    use Expr::*;
    match expression {
        BinaryOp { left, .. } | IsDistinctFrom(left, _) | IsNotDistinctFrom(left, _) => Some(left),
        Cast { expr, .. } | Between { expr, .. } | InList { expr, .. } => Some(expr),
        IsNull(left) | IsNotNull(left) | IsTrue(left) | IsNotTrue(left) | IsFalse(left) | IsNotFalse(left) => {
            Some(left)
        }
        _ => None,
    }
}
