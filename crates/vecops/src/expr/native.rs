//! Runs a program on the host: each step is one SIMD loop over a row that stays in the cache.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use papilio_field::host::Op;
use papilio_hal::NativeGroup;

use super::Operator;
use super::program::{Program, Step};
use crate::engine::Domain;
use crate::native::Rows;

pub const ROWS_PER_GROUP: usize = 64;

const OUTPUT: usize = 0;
const LENGTH: usize = 1;
const CONSTANTS: usize = 2;
const FIRST_COLUMN: usize = 3;

pub struct Interpreter {
    steps: Vec<(Step, Domain)>,
    /// The row that holds each step's values.
    registers: Vec<usize>,
    register_count: usize,
    rotation_slots: usize,
}

impl Interpreter {
    pub fn new(program: &Program, rotation_slots: usize) -> Self {
        let steps = program.steps.clone();
        let lasts_whole_group = |step: usize| matches!(steps[step].0, Step::Constant(_) | Step::Powers(_));
        let mut last_use = vec![0; steps.len()];
        for (index, (step, _)) in steps.iter().enumerate() {
            step.operands().for_each(|operand| last_use[operand] = index);
        }
        let (mut registers, mut free, mut register_count) = (Vec::new(), Vec::new(), 0);
        for (index, (step, _)) in steps.iter().enumerate() {
            let reused = if lasts_whole_group(index) { None } else { free.pop() };
            registers.push(reused.unwrap_or(register_count));
            register_count += usize::from(reused.is_none());
            for operand in step.operands() {
                if last_use[operand] == index && !lasts_whole_group(operand) && !free.contains(&registers[operand]) {
                    free.push(registers[operand]);
                }
            }
        }
        Self { steps, registers, register_count, rotation_slots }
    }

    /// Computes `ROWS_PER_GROUP` rows of `size` elements.
    ///
    /// # Safety
    /// The arguments are those of `vec_map`, checked as `Engine::assign` does.
    pub unsafe fn run(&self, rows: &Rows, group: &NativeGroup<'_>, size: usize) {
        let (bytes, length) = (rows.bytes(), group.value::<u64>(LENGTH) as usize);
        let first = group.index() as usize * size * ROWS_PER_GROUP;
        let (rotations, constants) = group.bytes(CONSTANTS).split_at(8 * self.rotation_slots);
        let constant = |index: usize| &constants[index * bytes..][..bytes];
        let mut memory = self.prepare(rows, size, first, &constant);
        let memory = memory.as_mut_ptr();
        let register = |step: usize| memory.wrapping_add(self.registers[step] * size * bytes);
        let mut values = vec![std::ptr::null::<u8>(); self.steps.len()];

        for start in (first..length).step_by(size).take(ROWS_PER_GROUP) {
            let count = size.min(length - start);
            let output = group.view::<u8>(OUTPUT).0.wrapping_add(start * bytes);
            for (index, &(step, domain)) in self.steps.iter().enumerate() {
                let (slices, row) = (rows.slices(domain), register(index));
                let target = if index + 1 == self.steps.len() { output } else { row };
                let apply = |op, a, b| {
                    // SAFETY: operands hold `count` values. A step's row is not that of an operand,
                    // and the output is at most the very elements of one.
                    unsafe { slices.apply(op, a, b, target, count) };
                    target.cast_const()
                };
                values[index] = match step {
                    Step::Constant(_) | Step::Powers(_) => row,
                    Step::Binary(Operator::Add, a, b) => apply(Op::Add, values[a], values[b]),
                    Step::Binary(Operator::Sub, a, b) => apply(Op::Sub, values[a], values[b]),
                    Step::Binary(Operator::Mul, a, b) => apply(Op::Mul, values[a], values[b]),
                    Step::MulBase(a, b) => apply(Op::MulBase, values[a], values[b]),
                    Step::Scale(a, factor) => apply(Op::MulScalar, values[a], constant(factor).as_ptr()),
                    // SAFETY: the operand holds `count` base elements, and the row is another one.
                    Step::Lift(a) => unsafe {
                        let base = from_raw_parts(values[a], count * rows.slices(Domain::Base).element_bytes());
                        rows.lift(base, from_raw_parts_mut(row, count * bytes));
                        row
                    },
                    Step::Load { column, rotation } => {
                        let by = rotation.map_or(0, |slot| u64::from_le_bytes(rotations.as_chunks().0[slot]));
                        let (each, from) = (slices.element_bytes(), (start + by as usize) % length);
                        // SAFETY: the column has `length` elements, and the row room for `count`.
                        unsafe { cyclic(group.view(FIRST_COLUMN + column), from * each, count * each, row) }
                    }
                };
            }
            // SAFETY: these elements of the output are this group's, and the rows are its own.
            unsafe {
                let result = values[self.steps.len() - 1];
                if !matches!(self.steps.last(), Some((Step::Binary(..) | Step::MulBase(..) | Step::Scale(..), _))) {
                    result.copy_to(output, count * bytes);
                    rows.reduce(from_raw_parts_mut(output, count * bytes));
                }
                for (index, (step, _)) in self.steps.iter().enumerate() {
                    if let Step::Powers(first) = step {
                        let row = from_raw_parts_mut(register(index), count * bytes);
                        rows.update(Op::MulScalar, row, constant(first + 2));
                    }
                }
            }
        }
    }

    /// The rows, with those of constants and of geometric sequences filled in for index `start`.
    fn prepare<'c>(&self, rows: &Rows, size: usize, start: usize, constant: &dyn Fn(usize) -> &'c [u8]) -> Vec<u8> {
        let (bytes, slices) = (rows.bytes(), rows.slices(Domain::Whole));
        let mut memory = vec![0; self.register_count * size * bytes];
        for (&(step, _), register) in self.steps.iter().zip(&self.registers) {
            let row = &mut memory[register * size * bytes..][..size * bytes];
            match step {
                Step::Constant(index) => row.copy_from_slice(&constant(index).repeat(size)),
                Step::Powers(first) => {
                    let mut ratio = constant(first + 1).to_vec();
                    slices.mul(constant(first), &rows.power(&ratio, &[start as u64]), &mut row[..bytes]);
                    let mut filled = bytes;
                    while filled < row.len() {
                        let (known, rest) = row.split_at_mut(filled);
                        let more = filled.min(rest.len());
                        slices.mul_scalar(&known[..more], &ratio, &mut rest[..more]);
                        (ratio, filled) = (rows.power(&ratio, &[2]), filled + more);
                    }
                }
                _ => {}
            }
        }
        memory
    }
}

/// The `bytes` bytes of a column from `from` on, copied to `spare` if they wrap around its end.
///
/// # Safety
/// `from` is inside the column, `bytes` is at most its size, and `spare` has that much room.
unsafe fn cyclic((column, size): (*mut u8, usize), from: usize, bytes: usize, spare: *mut u8) -> *const u8 {
    let before_end = size - from;
    // SAFETY: the caller's promise.
    unsafe {
        if bytes <= before_end {
            return column.add(from);
        }
        spare.copy_from_nonoverlapping(column.add(from), before_end);
        spare.add(before_end).copy_from_nonoverlapping(column, bytes - before_end);
    }
    spare
}
