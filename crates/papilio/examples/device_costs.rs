//! Measures the fixed costs of the device that `PAPILIO_DEVICE` names: plans, launches and transfers.

use std::time::{Duration, Instant};

use papilio::kernel::KernelSource;
use papilio::{Device, Field, Ntt, Result, devices, fields};

const TRANSFER_BYTES: usize = 256 << 20;
const LAUNCHES: u32 = 500;

fn main() -> Result<()> {
    let device = devices::auto()?;
    println!("{device}");
    plans(&fields::goldilocks(), 20)?;
    plans(&fields::bn254(), 20)?;
    launches(&device)?;
    transfers(&device)
}

fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    let _kept_until_timed = work()?;
    Ok(start.elapsed())
}

fn median<T>(mut work: impl FnMut() -> Result<T>) -> Result<Duration> {
    let mut times = (0..7).map(|_| time(&mut work)).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2])
}

/// Each device is new, so the second finds its kernels only on disk.
fn plans<T>(field: &Field<T>, log_n: u32) -> Result<()> {
    for label in ["first", "from the disk cache"] {
        let device = devices::auto()?;
        let taken = time(|| Ntt::builder(field, log_n).build(&device))?;
        println!("plan, {} 2^{log_n}, {label}: {taken:.1?}", field.spec().name());
    }
    Ok(())
}

fn launches(device: &Device) -> Result<()> {
    let source = KernelSource::new("nothing", "KERNEL void nothing() {}").native(|_| ());
    let (kernel, stream) = (device.compile(&source)?, device.stream()?);
    let taken = median(|| {
        // SAFETY: the kernel has no parameters and does nothing.
        (0..LAUNCHES).try_for_each(|_| unsafe { stream.launch(&kernel, 1, &[]) })?;
        stream.synchronize()
    })?;
    println!("launch: {:.1?}", taken / LAUNCHES);
    Ok(())
}

fn transfers(device: &Device) -> Result<()> {
    let (stream, field, len) = (device.stream()?, fields::goldilocks(), TRANSFER_BYTES / 8);
    let values: Vec<u64> = (0..len as u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let (buffer, mut pinned, mut back) = (stream.zeroed(&field, len)?, device.pinned(&field, len)?, vec![0; len]);
    let timings = [
        ("write", median(|| stream.write(&values, &buffer).and_then(|()| stream.synchronize()))?),
        ("read_pinned", median(|| stream.read_pinned(&buffer, &mut pinned, 0..len)?.synchronize())?),
        ("write_pinned", median(|| stream.write_pinned(&pinned, 0..len, &buffer)?.synchronize())?),
        ("read", median(|| stream.read(&buffer, &mut back))?),
        ("download", median(|| stream.download(&buffer))?),
    ];
    assert!(back == values, "the values changed on their way");
    for (name, taken) in timings {
        println!("{name}: {:.1} GB/s", TRANSFER_BYTES as f64 / taken.as_secs_f64() / 1e9);
    }
    Ok(())
}
