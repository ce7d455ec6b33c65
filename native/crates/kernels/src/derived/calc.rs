//! Band maths: a straight-line program over runs of doubles that stay in the processor's cache.
//!
//! NaN stands for SQL's NULL throughout, and a truth value is 1, 0 or NaN.

mod operators;

pub use sedonaj_model::step::{Binary, Instruction, Program, Register, Unary};
use sedonaj_model::{PixelBuffer, Result, Tile, Window};

use super::doubles::{buffer_for, read_run};
use operators::{binary, keep_finite, select, unary};

/// Short enough for a handful of registers to stay in the first-level cache.
pub(super) const RUN: usize = 512;

/// A program with its registers.
pub(super) struct Machine<'a> {
    program: &'a Program,
    registers: PixelBuffer,
    room: usize,
    length: usize,
}

impl<'a> Machine<'a> {
    /// For runs of up to `room` pixels.
    pub fn new(program: &'a Program, room: usize) -> Result<Self> {
        let mut registers = PixelBuffer::dirty(program.instructions().len() * room * size_of::<f64>())?;
        for (instruction, own) in program.instructions().iter().zip(registers.pixels_mut::<f64>().chunks_mut(room)) {
            match *instruction {
                Instruction::Constant(value) => own.fill(value),
                Instruction::Null => own.fill(f64::NAN),
                _ => {}
            }
        }
        Ok(Self { program, registers, room, length: 0 })
    }

    /// `input` fills the register of the input with an index.
    #[inline]
    pub fn run(&mut self, length: usize, mut input: impl FnMut(usize, &mut [f64])) {
        let (registers, room) = (self.registers.pixels_mut::<f64>(), self.room);
        for (place, instruction) in self.program.instructions().iter().enumerate() {
            let (earlier, own) = registers.split_at_mut(place * room);
            let (read, own) = (|register: Register| &earlier[register * room..][..length], &mut own[..length]);
            match *instruction {
                Instruction::Input(index) => input(index, own),
                Instruction::Constant(_) | Instruction::Null => {}
                Instruction::Unary(operator, a) => unary(operator, read(a), own),
                Instruction::Binary(operator, a, b) => binary(operator, read(a), read(b), own),
                Instruction::Select(when, then, otherwise) => select(read(when), read(then), read(otherwise), own),
            }
        }
        self.length = length;
    }

    #[inline]
    pub fn values(&self, register: Register) -> &[f64] {
        &self.registers.pixels()[register * self.room..][..self.length]
    }
}

/// The doubles of `window`, with NaN for those not finite. An input is NULL outside its tile.
pub fn run(program: &Program, inputs: &[Option<Tile>], window: Window) -> Result<PixelBuffer> {
    let run = window.pixels().clamp(1, RUN);
    let (mut machine, mut pixels) = (Machine::new(program, run)?, buffer_for(&window)?);
    for (first, out) in (0..).step_by(run).zip(pixels.pixels_mut::<f64>().chunks_mut(run)) {
        machine.run(out.len(), |index, own| match &inputs[index] {
            Some(tile) => read_run(tile, &window, first, own),
            None => own.fill(f64::NAN),
        });
        keep_finite(machine.values(program.result), out);
    }
    Ok(pixels)
}
