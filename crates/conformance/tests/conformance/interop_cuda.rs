//! Papilio and a caller's own cudarc work on each other's memory and streams.

use cudarc::driver::{CudaContext, DevicePtr, result};
use papilio::interop::cuda;
use papilio::{ErrorKind, Format, devices};
use papilio_conformance::hal::Affine;
use papilio_conformance::support;

const ROUNDS: u32 = 300_000;

#[test]
fn a_caller_reads_our_buffer_on_our_stream() {
    let Some(device) = support::cuda() else { return };
    let (stream, other, values) = (device.stream().unwrap(), device.stream().unwrap(), [1, 2, 3, 4]);
    let buffer = other.upload(&Format::plain(), &values).unwrap();
    Affine::new(&device).unwrap().run(&other, buffer.view(), buffer.view(), ROUNDS).unwrap();

    let context = CudaContext::new(0).unwrap();
    assert_eq!(cuda::raw_context(&device).unwrap(), context.cu_ctx().cast());
    let (pointer, mut seen) = (cuda::device_pointer(buffer.slice(1..).unwrap()).unwrap(), [0u64; 3]);
    stream.touch(&buffer).unwrap();
    // SAFETY: the view has three elements, and `seen` outlives the wait below.
    unsafe { result::memcpy_dtoh_async(&mut seen, pointer, cuda::raw_stream(&stream).unwrap().cast()).unwrap() };
    stream.synchronize().unwrap();
    assert_eq!(seen[..], Affine::expected(&values[1..], ROUNDS));
}

#[test]
fn we_work_in_a_callers_context_stream_and_memory() {
    let Some(_) = support::cuda() else { return };
    let (context, words, values) = (CudaContext::new(0).unwrap(), Format::<u64>::plain(), [1u64, 2, 3, 4]);
    let theirs = context.new_stream().unwrap();
    let memory = theirs.clone_htod(&values).unwrap();
    let pointer = memory.device_ptr(&theirs).0;
    // SAFETY: the context, stream and memory outlive this block, and the bad pointers are refused.
    unsafe {
        let device = cuda::adopt_context(context.cu_ctx().cast()).unwrap();
        let stream = cuda::adopt_stream(&device, theirs.cu_stream().cast()).unwrap();
        let buffer = cuda::adopt_buffer(&device, &words, pointer, 4).unwrap();
        Affine::new(&device).unwrap().run(&stream, buffer.view(), buffer.view(), ROUNDS).unwrap();
        assert_eq!(device.memory().peak, 0);
        for bad in [0, pointer + 8, 4096] {
            assert_eq!(cuda::adopt_buffer(&device, &words, bad, 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
        }
        for len in [1 << 37, usize::MAX] {
            assert_eq!(cuda::adopt_buffer(&device, &words, pointer, len).unwrap_err().kind(), ErrorKind::OutOfRange);
        }
        cuda::adopt_stream(&device, std::ptr::null_mut()).unwrap();
    }
    assert_eq!(theirs.clone_dtoh(&memory).unwrap(), Affine::expected(&values, ROUNDS));
}

#[test]
fn another_backend_has_no_cuda_handles() {
    let stream = devices::cpu().stream().unwrap();
    let buffer = stream.zeroed(&Format::<u32>::plain(), 1).unwrap();
    assert_eq!(cuda::raw_context(stream.device()).unwrap_err().kind(), ErrorKind::WrongDevice);
    assert_eq!(cuda::raw_stream(&stream).unwrap_err().kind(), ErrorKind::WrongDevice);
    assert_eq!(cuda::device_pointer(&buffer).unwrap_err().kind(), ErrorKind::WrongDevice);
}
