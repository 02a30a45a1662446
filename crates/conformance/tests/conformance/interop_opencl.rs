//! Papilio and a caller's own opencl3 work on each other's memory and queues.

use std::ptr::null_mut;

use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue, enqueue_read_buffer};
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use papilio::ErrorKind::{InvalidArgument, OutOfRange, Unsupported, WrongDevice};
use papilio::interop::opencl;
use papilio::{Format, devices};
use papilio_conformance::hal::Affine;
use papilio_conformance::support;

const ROUNDS: u32 = 300_000;
const VALUES: [u64; 4] = [1, 2, 3, 4];

#[test]
fn a_caller_reads_our_buffer_on_our_queue() {
    let Some(device) = support::opencl() else { return };
    let (stream, other) = (device.stream().unwrap(), device.stream().unwrap());
    let buffer = other.upload(&Format::plain(), &VALUES).unwrap();
    Affine::new(&device).unwrap().run(&other, buffer.view(), buffer.view(), ROUNDS).unwrap();

    let (memory, offset) = opencl::raw_buffer(buffer.slice(1..).unwrap()).unwrap();
    let (queue, mut seen) = (opencl::raw_queue(&stream).unwrap(), [0u64; 3]);
    stream.touch(&buffer).unwrap();
    // SAFETY: the view has three elements, and the read blocks.
    let read =
        unsafe { enqueue_read_buffer(queue, memory, CL_BLOCKING, offset, 24, seen.as_mut_ptr().cast(), 0, null_mut()) };
    drop(Event::new(read.unwrap()));
    assert_eq!(seen[..], Affine::expected(&VALUES[1..], ROUNDS));
}

#[test]
fn we_work_in_a_callers_context_queue_and_memory() {
    let Some(unrelated) = support::opencl() else { return };
    let (id, words, mut seen) = (opencl::raw_device(&unrelated).unwrap(), Format::<u64>::plain(), [0; 4]);
    let context = Context::from_device(&id.into()).unwrap();
    let queue = CommandQueue::create_default(&context, 0).unwrap();
    // SAFETY: all handles are alive, transfers block, and each memory object is adopted once at a time.
    unsafe {
        let mut memory = Buffer::<u64>::create(&context, CL_MEM_READ_WRITE, 4, null_mut()).unwrap();
        queue.enqueue_write_buffer(&mut memory, CL_BLOCKING, 0, &VALUES, &[]).unwrap();
        let device = opencl::adopt_context(context.get(), id).unwrap();
        assert_eq!((opencl::raw_context(&device).unwrap(), device.name()), (context.get(), unrelated.name()));

        let stream = opencl::adopt_queue(&device, queue.get()).unwrap();
        let buffer = opencl::adopt_buffer(&device, &words, memory.get(), 4).unwrap();
        Affine::new(&device).unwrap().run(&stream, buffer.view(), buffer.view(), ROUNDS).unwrap();
        assert_eq!(device.stream().unwrap().download(&buffer).unwrap(), Affine::expected(&VALUES, ROUNDS));
        drop((stream, buffer));
        queue.enqueue_read_buffer(&memory, CL_BLOCKING, 0, &mut seen, &[]).unwrap();
        assert_eq!(seen[..], Affine::expected(&VALUES, ROUNDS));

        let read_only = Buffer::<u64>::create(&context, CL_MEM_READ_ONLY, 4, null_mut()).unwrap();
        for (device, memory, len, kind) in [
            (&device, memory.get(), 5, OutOfRange),
            (&device, read_only.get(), 4, Unsupported),
            (&device, null_mut(), 4, InvalidArgument),
            (&unrelated, memory.get(), 4, WrongDevice),
            (&devices::cpu(), memory.get(), 4, WrongDevice),
        ] {
            assert_eq!(opencl::adopt_buffer(device, &words, memory, len).unwrap_err().kind(), kind);
        }
        assert_eq!(opencl::adopt_queue(&unrelated, queue.get()).unwrap_err().kind(), WrongDevice);
        if let Ok(unordered) = CommandQueue::create_default(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
            assert_eq!(opencl::adopt_queue(&device, unordered.get()).unwrap_err().kind(), Unsupported);
        }
    }
}
