//! The OpenCL kernels of ec-gpu-gen and gatenative, on our queue and buffers, without the transfers,
//! allocations and waits of their own entry points.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::{fs, ptr};

use opencl3::command_queue::enqueue_nd_range_kernel;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::{Kernel, create_kernel};
use opencl3::program::{build_program, create_program_with_source};
use papilio::interop::opencl::{raw_buffer, raw_context, raw_device, raw_queue};
use papilio::{Buffer, Format, Stream};

use crate::Result;
use crate::arena::Arena;
use crate::case::{Case, Work, bit_map};
use crate::race::{Form, Peer};

/// The stages in a pass of ec-gpu-gen's transform.
const PASS_STAGES: u32 = 8;

#[derive(Clone, Copy)]
enum Argument<'a> {
    Memory(&'a Buffer<u32>),
    LocalBytes(usize),
    Word(u32),
    Long(u64),
    Element([u8; 32]),
}

use Argument::{Element, LocalBytes, Long, Memory, Word};

/// Builds a file, and returns the kernels of these names.
fn build(stream: &Stream, path: &Path, names: [&str; 2]) -> Result<[Kernel; 2]> {
    let source = fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let failed = |code| format!("cannot build {}: {}", path.display(), ClError(code));
    let program = create_program_with_source(raw_context(stream.device())?, &[&source]).map_err(failed)?;
    build_program(program, &[raw_device(stream.device())?], c"", None, ptr::null_mut()).map_err(failed)?;
    let kernel = |name| -> Result<_> { Ok(Kernel::new(create_kernel(program, &CString::new(name)?).map_err(failed)?)) };
    Ok([kernel(names[0])?, kernel(names[1])?])
}

/// # Safety
/// The arguments are the kernel's, and its buffers are long enough for this many threads.
unsafe fn launch(stream: &Stream, kernel: &Kernel, threads: usize, group: usize, arguments: &[Argument]) -> Result {
    // SAFETY: the caller's promise, and the handles live as long as the stream and the buffers.
    unsafe {
        for (index, argument) in (0..).zip(arguments) {
            match argument {
                Memory(buffer) => kernel.set_arg::<*mut c_void>(index, &raw_buffer(*buffer)?.0),
                LocalBytes(bytes) => kernel.set_arg_local_buffer(index, *bytes),
                Word(value) => kernel.set_arg(index, value),
                Long(value) => kernel.set_arg(index, value),
                Element(value) => kernel.set_arg(index, value),
            }?;
        }
        let queue = raw_queue(stream)?;
        let event = enqueue_nd_range_kernel(queue, kernel.get(), 1, ptr::null(), &threads, &group, 0, ptr::null());
        drop(Event::new(event.map_err(ClError)?));
    }
    Ok(())
}

pub struct EcGpuGen {
    stream: Stream,
    /// For each width of limb, the kernels of the tables and of a pass.
    variants: Vec<(u32, [Kernel; 2])>,
    inner: Buffer<u32>,
    squares: Buffer<u32>,
}

impl EcGpuGen {
    pub fn open(folder: &Path, stream: &Stream) -> Result<Self> {
        let variant = |bits| -> Result<_> {
            Ok((bits, build(stream, &folder.join(format!("ec-gpu-gen-{bits}.cl")), ["fill_tables", "Fr_radix_fft"])?))
        };
        let variants = crate::on_all_cores(&[32, 64], |&bits| variant(bits)).into_iter().collect::<Result<_>>()?;
        let table = |elements: usize| stream.zeroed(&Format::plain(), 8 * elements);
        Ok(Self { stream: stream.clone(), variants, inner: table(128)?, squares: table(32)? })
    }

    fn transform(&self, pass: &Kernel, log_length: u32, arena: &Arena) -> Result {
        let mut from = &arena.input;
        for done in (0..log_length).step_by(PASS_STAGES as usize) {
            let stages = PASS_STAGES.min(log_length - done);
            let later_passes = (log_length - done - 1) / PASS_STAGES;
            let to = if later_passes % 2 == 1 { &arena.scratch } else { &arena.output };
            let buffers = [from, to, &self.inner, &self.squares].map(Memory);
            let numbers = [1 << log_length, done, stages, PASS_STAGES].map(Word);
            let arguments = [&buffers[..], &[LocalBytes(32 << stages)], &numbers].concat();
            // SAFETY: these are its arguments, and the arena has room for the case.
            unsafe { launch(&self.stream, pass, 1 << (log_length - 1), 1 << (stages - 1), &arguments) }?;
            from = to;
        }
        Ok(())
    }
}

impl Peer for EcGpuGen {
    fn name(&self) -> &'static str {
        "ec-gpu-gen"
    }

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn forms<'a>(&'a self, case: &'a Case, arena: &'a Arena) -> Result<Vec<Form<'a>>> {
        if case.field_name != "bn254" || case.work != (Work::Transform { is_natural: true }) || case.columns != 1 {
            return Ok(Vec::new());
        }
        let tables = [Memory(&self.inner), Memory(&self.squares), Element(case.stored_root()?), Word(case.log_length)];
        let forms = self.variants.iter().map(|(bits, [fill_tables, pass])| Form {
            name: format!("{bits}-bit limbs"),
            // SAFETY: these are its arguments, and the tables have the lengths that it writes.
            set_up: Box::new(move || unsafe { launch(&self.stream, fill_tables, 128, 128, &tables) }),
            queue: Box::new(move || self.transform(pass, case.log_length, arena)),
        });
        Ok(forms.collect())
    }
}

pub struct Gatenative {
    stream: Stream,
    pack: Kernel,
    unpack: Kernel,
}

impl Gatenative {
    pub fn open(folder: &Path, stream: &Stream) -> Result<Self> {
        let names = ["xxx_gate_input_transform", "xxx_gate_output_transform"];
        let [pack, unpack] = build(stream, &folder.join("gatenative.cl"), names)?;
        Ok(Self { stream: stream.clone(), pack, unpack })
    }
}

impl Peer for Gatenative {
    fn name(&self) -> &'static str {
        "gatenative"
    }

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn forms<'a>(&'a self, case: &'a Case, arena: &'a Arena) -> Result<Vec<Form<'a>>> {
        let Work::BitSlice { element_bits, word_bits, packs } = case.work else { return Ok(Vec::new()) };
        let count = 1_usize << case.log_length;
        let form = |group: usize| -> Result<Form<'a>> {
            let map = self.stream.upload(&Format::plain(), &bit_map(element_bits))?;
            let queue = move || {
                // Unpacking only sets bits. Packing writes every word, so it is spared its crate's clearing.
                if !packs {
                    self.stream.zero(arena.output.slice(..case.output_words())?)?;
                }
                let widths = [word_bits, element_bits, element_bits, element_bits].map(|bits| Word(bits as u32));
                let buffers = [&map, &arena.input, &arena.output].map(Memory);
                let arguments = [&[count as u64, 0, 0].map(Long)[..], &widths, &buffers].concat();
                // SAFETY: both kernels take these arguments, and the arena has room for the case.
                unsafe { launch(&self.stream, if packs { &self.pack } else { &self.unpack }, count, group, &arguments) }
            };
            Ok(Form { name: format!("groups of {group}"), set_up: Box::new(|| Ok(())), queue: Box::new(queue) })
        };
        // The crate takes the largest group that the device allows, and its packing needs 64 threads.
        let largest = count.min(self.stream.device().capabilities().max_group_size);
        [64, 128, 256, 1024].into_iter().filter(|&group| group <= largest).map(form).collect()
    }
}
