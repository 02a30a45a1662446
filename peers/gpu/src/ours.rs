//! Papilio's entry for a case, through its public interface and with no choice of plan.

use papilio::bitslice::{BitLayout, BitSlicer};
use papilio::{Batch, Buffer, Layout, Lde, Ntt, Order, VecOps};

use crate::Result;
use crate::arena::Arena;
use crate::case::{Case, LOG_BLOWUP, Work, bit_map};

/// Queues one run on the arena's stream.
pub type Entry<'a> = Box<dyn Fn() -> Result + Send + Sync + 'a>;

pub fn entry<'a>(case: &'a Case, arena: &'a Arena) -> Result<Entry<'a>> {
    let (stream, device) = (&arena.stream, arena.stream.device());
    let layout = if case.is_row_major { Layout::RowMajor } else { Layout::ColumnMajor };
    let batch = |buffer: &'a Buffer<u32>, words: usize| -> papilio::Result<Batch<'a, u8>> {
        let view = buffer.slice(..words)?.reinterpret(case.field())?;
        if case.is_row_major { view.rows_of(case.columns) } else { view.columns(case.columns) }
    };
    let (input, output) = (|| batch(&arena.input, case.input_words()), || batch(&arena.output, case.output_words()));

    Ok(match case.work {
        Work::Transform { is_natural: true } => {
            let ntt = Ntt::builder(case.field(), case.log_length).output_order(Order::Natural);
            let (ntt, input, output) = (ntt.layout(layout).build(device)?, input()?, output()?);
            Box::new(move || Ok(ntt.run_into(stream, input, output)?))
        }
        Work::Transform { is_natural: false } => {
            let ntt = Ntt::builder(case.field(), case.log_length).output_order(Order::BitReversed);
            let (ntt, data) = (ntt.layout(layout).build(device)?, output()?);
            Box::new(move || Ok(ntt.run_in_place(stream, data)?))
        }
        Work::Extension => {
            let lde = Lde::builder(case.field(), case.log_length).blowup(1 << LOG_BLOWUP).shift(case.scalar());
            let lde = lde.input_basis(papilio::Basis::Coefficients).output_order(Order::BitReversed).build(device)?;
            let (input, output) = (input()?, output()?);
            Box::new(move || Ok(lde.run_into(stream, input, output)?))
        }
        Work::Vector(operation) => {
            let (ops, scalar) = (VecOps::new(case.field(), device), operation.takes_scalar().then(|| case.scalar()));
            let (inputs, output) = ([input()?, batch(&arena.second_input, case.input_words())?], output()?);
            Box::new(move || {
                Ok(ops.run_into(stream, operation, &inputs[..operation.input_count()], scalar.as_ref(), output)?)
            })
        }
        Work::BitSlice { element_bits, word_bits, packs } => {
            let slicer = BitSlicer::new(&BitLayout::mapped(element_bits, word_bits, &bit_map(element_bits))?, device)?;
            let (input, output) =
                (arena.input.slice(..case.input_words())?, arena.output.slice(..case.output_words())?);
            match packs {
                true => Box::new(move || Ok(slicer.pack_into(stream, input, output)?)),
                false => Box::new(move || Ok(slicer.unpack_into(stream, input, output)?)),
            }
        }
    })
}
