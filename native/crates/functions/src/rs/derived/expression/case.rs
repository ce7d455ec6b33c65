//! `CASE`. In SQL a condition on a NULL falls through to `ELSE`, which would put every gap of a raster into that
//! class. Here it makes the result NULL, unless the `CASE` asks about that value itself.

use std::collections::BTreeSet;

use itertools::Itertools;
use sedonaj_kernels::derived::calc::{Binary, Instruction, Register, Unary};
use sedonaj_model::Result;
use sqlparser::ast::{CaseWhen, Expr};

use super::{Compiler, Type, Typed};

impl Compiler {
    pub(super) fn case(
        &mut self,
        operand: Option<&Expr>,
        branches: &[CaseWhen],
        otherwise: Option<&Expr>,
    ) -> Result<Typed> {
        let asked_before = self.asked.len();
        let operand = operand.map(|operand| self.value(operand)).transpose()?;
        let mut compiled = Vec::new();
        for CaseWhen { condition, result } in branches {
            let when = match operand {
                Some(operand) => self.value(condition).map(|value| self.test(Binary::Equal, operand, value))?,
                None => self.condition(condition)?,
            };
            compiled.push((when, self.value(result)?));
        }
        let null = self.null();
        let mut result = otherwise.map_or(Ok(null), |otherwise| self.value(otherwise))?;
        let with_bands = |&value: &Register| self.bands_under(value).into_iter().chain([value]);
        let asked: BTreeSet<_> = self.asked[asked_before..].iter().flat_map(with_bands).collect();
        for (when, then) in compiled.into_iter().rev() {
            let tests = self.tests_of(when.register);
            let falls_to_null = result.register == null.register && tests == [when.register];
            result = self.select(when, then, result);
            if !falls_to_null {
                let gaps = tests.into_iter().map(|test| self.gap(test, &asked)).collect_vec();
                let gap = gaps.into_iter().reduce(|one, other| self.test(Binary::Or, one, other));
                result = gap.map_or(result, |gap| self.select(gap, null, result));
            }
        }
        Ok(result)
    }

    /// Whether a test is NULL, and not because of a value that was asked about.
    fn gap(&mut self, test: Register, asked: &BTreeSet<Register>) -> Typed {
        let is_null = |compiler: &mut Self, value| compiler.push(Instruction::Unary(Unary::IsNull, value), Type::Truth);
        let mut gap = is_null(self, test);
        for &value in self.sources(test).intersection(asked) {
            let excused = is_null(self, value);
            let unexcused = self.negated_if(true, excused);
            gap = self.test(Binary::And, gap, unexcused);
        }
        gap
    }

    /// The parts of a condition that are each about one band, or are not joined by `AND` and `OR`. Those two would hide
    /// a NULL in one band wherever another decides.
    fn tests_of(&self, condition: Register) -> Vec<Register> {
        let (mut tests, mut open) = (BTreeSet::new(), vec![condition]);
        while let Some(test) = open.pop() {
            let is_mixed = || self.bands_under(test).len() > 1;
            match self.program.instructions()[test] {
                Instruction::Binary(Binary::And | Binary::Or, one, other) if is_mixed() => open.extend([one, other]),
                Instruction::Unary(Unary::Not, inner) if is_mixed() => open.push(inner),
                _ => drop(tests.insert(test)),
            }
        }
        tests.into_iter().collect()
    }

    fn bands_under(&self, value: Register) -> Vec<Register> {
        let is_band = |&source: &Register| matches!(self.program.instructions()[source], Instruction::Input(_));
        self.sources(value).into_iter().filter(is_band).collect()
    }

    /// A value, and all that can pass a NULL on to it.
    fn sources(&self, value: Register) -> BTreeSet<Register> {
        let (mut found, mut open) = (BTreeSet::new(), vec![value]);
        while let Some(value) = open.pop() {
            match self.program.instructions()[value] {
                _ if !found.insert(value) => {}
                Instruction::Input(_) | Instruction::Constant(_) | Instruction::Null => {}
                Instruction::Unary(Unary::IsNull, _) => {}
                Instruction::Unary(_, one) | Instruction::Binary(Binary::Coalesce, _, one) => open.push(one),
                Instruction::Binary(_, one, other) => open.extend([one, other]),
                Instruction::Select(when, then, otherwise) => open.extend([when, then, otherwise]),
            }
        }
        found
    }
}
