//! The program of band maths, in which NaN stands for NULL and a truth value is 1, 0 or NaN.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The place in the program of an earlier instruction, and so its result.
pub type Register = usize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Instruction {
    /// The pixels of the input with this index.
    Input(usize),
    /// A finite number.
    Constant(f64),
    Null,
    Unary(Unary, Register),
    Binary(Binary, Register, Register),
    /// The second if the first is true, else the third.
    Select(Register, Register, Register),
}

const MOST_INSTRUCTIONS: usize = 16_384;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    instructions: Vec<Instruction>,
    pub result: Register,
}

impl Program {
    /// An instruction that the program has already is not repeated.
    pub fn push(&mut self, instruction: Instruction) -> Register {
        self.instructions.iter().position(|known| *known == instruction).unwrap_or_else(|| {
            self.instructions.push(instruction);
            self.instructions.len() - 1
        })
    }

    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// The same, with these in place of its inputs.
    pub fn with_inputs(&self, inputs: &[Instruction]) -> Self {
        let replaced = |&own: &Instruction| if let Instruction::Input(index) = own { inputs[index] } else { own };
        Self { instructions: self.instructions.iter().map(replaced).collect(), result: self.result }
    }

    /// Checks all that running relies on.
    pub fn check(&self, inputs: usize) -> Result<()> {
        let is_sound = |(place, instruction): (usize, &Instruction)| match *instruction {
            Instruction::Input(index) => index < inputs,
            Instruction::Constant(value) => value.is_finite(),
            Instruction::Null => true,
            Instruction::Unary(_, a) => a < place,
            Instruction::Binary(_, a, b) => a.max(b) < place,
            Instruction::Select(a, b, c) => a.max(b).max(c) < place,
        };
        match self.instructions.len() {
            length if length > MOST_INSTRUCTIONS => {
                Err(Error::query(format!("the expression takes more than {MOST_INSTRUCTIONS} operations")))
            }
            length if self.result < length && self.instructions.iter().enumerate().all(is_sound) => Ok(()),
            _ => Err(Error::data("the program uses a value that it does not have")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unary {
    Negate,
    Not,
    IsNull,
    /// To the nearest Float32.
    Single,
    Abs,
    Sqrt,
    Cbrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    Signum,
    Exp,
    Ln,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Degrees,
    Radians,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Atan2,
    Equal,
    Less,
    LessOrEqual,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Minimum,
    Maximum,
    /// These three skip a NULL.
    Least,
    Greatest,
    Coalesce,
}
