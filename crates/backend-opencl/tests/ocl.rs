//! Adoption of the `ocl` crate's objects. It needs an OpenCL device, such as PoCL.

use papilio_backend_opencl::interop::ocl::{adopt_buffer, adopt_context, adopt_queue, open_for_current_gl_context};
use papilio_hal::{Arg, ErrorKind, Format, KernelSource, Result};

#[test]
fn our_kernel_runs_between_two_uses_by_ocl() -> Result<()> {
    let context = ocl::Context::builder().build().unwrap();
    let queue = ocl::Queue::new(&context, context.devices()[0], None).unwrap();
    let theirs =
        ocl::Buffer::<u32>::builder().queue(queue.clone()).len(4).copy_host_slice(&[1, 0, 2, 7]).build().unwrap();

    let device = adopt_context(&context, queue.device())?;
    let stream = adopt_queue(&device, &queue)?;
    drop((context, queue));
    let text = "KERNEL void triple(VIEW(u64, data)) { OPEN(data); data[THREAD_ID] *= 3; }";
    let kernel = device.compile(&KernelSource::new("triple", text).group_size(2))?;
    // SAFETY: the memory is initialised and adopted once, and each thread has its own element.
    let ours = unsafe {
        let refused = adopt_buffer(&device, &Format::<[u32; 3]>::plain(), &theirs);
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidLength);
        let ours = adopt_buffer(&device, &Format::<u64>::plain(), &theirs)?;
        stream.launch(&kernel, 1, &[Arg::write(&ours)])?;
        ours
    };

    let mut seen = [0; 4];
    theirs.read(&mut seen[..]).enq().unwrap();
    assert_eq!(seen, [3, 0, 6, 21]);
    drop(theirs);
    assert_eq!(stream.download(&ours)?, [3, 21 << 32 | 6]);
    Ok(())
}

#[test]
fn with_no_gl_context_the_error_says_so() {
    let error = open_for_current_gl_context().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert_eq!(error.to_string(), "no OpenGL context is current on this thread");
}
