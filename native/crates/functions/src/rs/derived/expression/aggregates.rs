//! An expression over aggregates, which is two programs: one for each row, and one for their results.

use std::sync::{Arc, LazyLock};

use sedonaj_kernels::derived::calc::{Binary, Instruction};
use sedonaj_model::Result;
use sedonaj_model::crs::Memo;
use sedonaj_model::step::{Aggregate, Composite, Series};
use sqlparser::ast::{Expr, Function};

use super::calls::{AGGREGATES, arguments};
use super::{Compiler, Name, Type, Typed, members, place_of, refuse};

/// For each band of the result, its series, which has no rows yet, and what that calls its inputs.
type Compiled = Arc<Vec<(Series, Vec<Name>)>>;

pub fn compile_series(text: &String) -> Result<Compiled> {
    static KNOWN: LazyLock<Memo<String, Result<Compiled>>> = LazyLock::new(Memo::default);
    let band = |member: &Expr| {
        let mut compiler = Compiler { each: Some(Box::default()), ..Compiler::default() };
        let value = compiler.value(member)?;
        compiler.program.result = compiler.finite(value).register;
        let Compiler { program: result, aggregates, each, .. } = compiler;
        let each = each.filter(|_| !aggregates.is_empty()).ok_or_else(|| refuse(member, "has no aggregate"))?;
        Ok((Series { bands: 0, times: Vec::new(), each: each.program, aggregates, result }, each.names))
    };
    KNOWN.get(text, || members(text)?.iter().map(band).collect::<Result<_>>().map(Arc::new))
}

impl Compiler {
    /// NULL in place of an infinity, which less itself is no number.
    fn finite(&mut self, value: Typed) -> Typed {
        let nothing = self.binary(Binary::Subtract, value, value);
        self.binary(Binary::Add, value, nothing)
    }

    fn argument(&mut self, expression: &Expr) -> Result<Typed> {
        let value = self.value(expression)?;
        Ok(if matches!(expression, Expr::Identifier(_)) { value } else { self.finite(value) })
    }

    /// `None` if the function is no aggregate.
    pub(super) fn aggregate(&mut self, function: &Function, whole: &Expr) -> Result<Option<Typed>> {
        let name = function.name.to_string().to_lowercase();
        let Some(&(_, count, mut statistic)) = AGGREGATES.iter().find(|(known, ..)| *known == name) else {
            return Ok(None);
        };
        let given = arguments(function, whole)?;
        let hint = if given.len() > count { "; of several values, take least or greatest" } else { "" };
        let misplaced =
            || refuse(whole, &format!("is an aggregate, which only RS_Calc_Aggr takes, and not within another{hint}"));
        let each = self.each.as_mut().ok_or_else(misplaced)?;
        let always = each.constant(1.0, Type::Truth);
        let filter = function.filter.as_ref().map(|filter| each.condition(filter)).transpose()?;
        let (mut first, second) = match (statistic, &given[..]) {
            (Composite::Count, [None]) => (always, None),
            (Composite::LongestRun, [Some(holds)]) => (each.condition(holds)?, Some(filter.unwrap_or(always))),
            (Composite::Quantile(_), [Some(value), Some(fraction)]) => {
                let register = each.value(fraction)?.register;
                let Instruction::Constant(fraction @ 0.0..=1.0) = each.program.instructions()[register] else {
                    return Err(refuse(fraction, "must be a number from 0 to 1"));
                };
                statistic = Composite::Quantile(fraction);
                (each.argument(value)?, None)
            }
            (_, [Some(value)]) if count == 1 => (each.argument(value)?, None),
            (_, [Some(one), Some(other)]) if count == 2 => (each.argument(one)?, Some(each.argument(other)?)),
            _ => return Err(refuse(whole, &format!("takes {}{hint}", ["one argument", "two arguments"][count - 1]))),
        };
        if let Some(filter) = filter {
            let null = each.null();
            first = each.select(filter, first, null);
        }
        let input = place_of(
            &mut self.aggregates,
            Aggregate { statistic, of: [first.register, second.unwrap_or(first).register] },
        );
        Ok(Some(self.push(Instruction::Input(input), Type::Double)))
    }
}
