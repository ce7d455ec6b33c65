//! Band maths: a straight-line program over runs of doubles that stay in the processor's cache.
//!
//! NaN stands for SQL's NULL throughout, and a truth value is 1, 0 or NaN.

mod operators;

use sedonaj_model::{Error, PixelBuffer, Result, Tile, Window};
use serde::{Deserialize, Serialize};

use super::doubles::{buffer_for, read_doubles};
pub use operators::{Binary, Unary};
use operators::{binary, keep_finite, select, unary};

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

/// Short enough for a handful of registers to stay in the first-level cache.
const RUN: usize = 512;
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

    /// The doubles of `window`, with NaN for those not finite. An input is NULL outside its tile.
    pub fn run(&self, inputs: &[Option<Tile>], window: Window) -> Result<PixelBuffer> {
        let run = window.pixels().clamp(1, RUN);
        let mut registers = PixelBuffer::dirty(self.instructions.len() * run * size_of::<f64>())?;
        let registers = registers.pixels_mut::<f64>();
        let mut pixels = buffer_for(&window)?;
        for (first, out) in (0..).step_by(run).zip(pixels.pixels_mut::<f64>().chunks_mut(run)) {
            let length = out.len();
            for (place, instruction) in self.instructions.iter().enumerate() {
                let (earlier, own) = registers.split_at_mut(place * run);
                let (read, own) = (|register: Register| &earlier[register * run..][..length], &mut own[..length]);
                match *instruction {
                    Instruction::Input(index) => match &inputs[index] {
                        Some(tile) => read_run(tile, &window, first, own),
                        None => own.fill(f64::NAN),
                    },
                    Instruction::Constant(value) if first == 0 => own.fill(value),
                    Instruction::Null if first == 0 => own.fill(f64::NAN),
                    Instruction::Constant(_) | Instruction::Null => {}
                    Instruction::Unary(operator, a) => unary(operator, read(a), own),
                    Instruction::Binary(operator, a, b) => binary(operator, read(a), read(b), own),
                    Instruction::Select(when, then, otherwise) => select(read(when), read(then), read(otherwise), own),
                }
            }
            keep_finite(&registers[self.result * run..], out);
        }
        Ok(pixels)
    }
}

/// The window's pixels from the `first` on, row after row.
fn read_run(tile: &Tile, window: &Window, first: i64, mut out: &mut [f64]) {
    let (mut column, mut row) = (first % window.width, window.y + first / window.width);
    while !out.is_empty() {
        let (part, rest) = out.split_at_mut(out.len().min((window.width - column) as usize));
        read_doubles(tile, window.x + column, row, part);
        (out, column, row) = (rest, 0, row + 1);
    }
}
