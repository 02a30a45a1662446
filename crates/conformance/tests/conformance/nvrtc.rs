//! NVRTC takes the dialect and reports on it, with no GPU.

use papilio::ErrorKind;
use papilio::kernel::KernelSource;
use papilio_backend_cuda::{compile_offline, offline_capabilities};
use papilio_conformance::{hal, support};

pub fn has_nvrtc() -> bool {
    match compile_offline(&hal::Affine::source(), 90) {
        Err(error) if error.kind() == ErrorKind::Unavailable => {
            support::skip("NVRTC", &error.to_string()).unwrap_or(false)
        }
        compiled => compiled.map(|_| true).unwrap(),
    }
}

#[test]
fn the_whole_dialect_compiles() {
    for architecture in [75, 90].into_iter().filter(|_| has_nvrtc()) {
        let kernel = compile_offline(&hal::dialect_source(&offline_capabilities(architecture)), architecture).unwrap();
        assert!(kernel.cubin.starts_with(b"\x7fELF") && (8..=64).contains(&kernel.registers), "{}", kernel.log);
        assert_eq!((kernel.spill_bytes, kernel.stack_bytes), (0, 0));
    }
}

#[test]
fn spills_and_errors_are_reported() {
    if !has_nvrtc() {
        return;
    }
    // 64 live values, in the 32 registers that 2048 threads leave to each.
    let text = "KERNEL void crowded(VIEW(u32, data), u32 rounds) {
        u32 x[64];
        UNROLL for (u32 i = 0; i < 64; i++) x[i] = data[i * GROUP_SIZE + THREAD_ID];
        NO_UNROLL while (rounds--) { UNROLL for (u32 i = 0; i < 64; i++) x[i] *= x[(i + 17) % 64]; }
        UNROLL for (u32 i = 0; i < 64; i++) data[i * GROUP_SIZE + THREAD_ID] = x[i];
    }";
    let crowded = compile_offline(&KernelSource::new("crowded", text).group_size(1024).min_groups(2), 90).unwrap();
    assert!(crowded.registers <= 32 && crowded.spill_bytes > 0, "{}", crowded.log);

    let broken =
        compile_offline(&KernelSource::new("f", "KERNEL void f(u32 n) { n = not_declared; }"), 90).unwrap_err();
    assert!(broken.kind() == ErrorKind::Compile && broken.to_string().contains("not_declared"), "{broken}");
    assert_eq!(compile_offline(&KernelSource::new("other", text), 90).unwrap_err().kind(), ErrorKind::Compile);
    assert_eq!(compile_offline(&KernelSource::new("crowded", text), 10).unwrap_err().kind(), ErrorKind::Unavailable);
}
