//! A kernel of your own with Papilio's field arithmetic: one FRI folding step, which turns the
//! coefficients of `even(x^2) + x odd(x^2)` into those of `even(x) + beta odd(x)`.

use papilio::kernel::{self, Arg, KernelSource, NativeGroup};
use papilio::vec::VecOps;
use papilio::{FieldSpec, Result, Scalar, devices, fields};

const GROUP_SIZE: usize = 64;
const FOLD: &str = "
KERNEL void fold(VIEW(const elem, input), VIEW(elem, output), u64 length, elem beta) {
    OPEN(input);
    OPEN(output);
    u64 i = GROUP_ID * GROUP_SIZE + THREAD_ID;
    if (i >= length) return;
    elem even = elem_load(input + 2 * i), odd = elem_load(input + 2 * i + 1);
    elem_store(output + i, elem_add(even, elem_mul(beta, odd)));
}";

/// The CPU runs a Rust function instead of the source. Leave it out if you need only GPUs.
fn fold_on_cpu(field: &FieldSpec, group: &NativeGroup<'_>) {
    let (bytes, beta) = (field.element_bytes(), field.decode(group.bytes(3)));
    let start = group.index() as usize * GROUP_SIZE;
    let end = (start + GROUP_SIZE).min(group.value::<u64>(2) as usize);
    // SAFETY: nothing writes the input, and each group writes its own part of the output.
    let (input, output) = unsafe { (group.slice::<u8>(0), group.slice_mut::<u8>(1, start * bytes..end * bytes)) };
    for (pair, result) in input[2 * start * bytes..].chunks(2 * bytes).zip(output.chunks_mut(bytes)) {
        let (even, odd) = (field.decode(pair), field.decode(&pair[bytes..]));
        result.copy_from_slice(&field.encode(&field.add(&even, &field.mul(&beta, &odd))));
    }
}

fn main() -> Result<()> {
    let (device, field) = (devices::auto()?, fields::babybear_quartic());
    let (stream, spec) = (device.stream()?, field.spec().clone());
    let source = KernelSource::new("fold", kernel::arithmetic(&field, &device) + FOLD)
        .group_size(GROUP_SIZE)
        .native(move |group| fold_on_cpu(&spec, group));
    let fold = device.compile(&source)?;

    let coefficients: Vec<[u32; 4]> = (0..2000).map(|i| [i, i + 1, 7, i * i]).collect();
    let input = stream.upload(&field, &coefficients)?;
    let output = stream.zeroed(&field, input.len() / 2)?;
    let (length, beta) = (output.len() as u64, Scalar::from_coefficients([3, 1, 4, 1]));
    let beta_bytes = field.encode(&beta);
    let args = [Arg::read(&input), Arg::write(&output), Arg::value(&length), Arg::bytes(&beta_bytes)];
    // SAFETY: the arguments are the kernel's parameters, and the input has `2 * length` elements.
    unsafe { stream.launch(&fold, length.div_ceil(GROUP_SIZE as u64), &args)? };

    // The folded polynomial at beta^2 is the original one at beta.
    let ops = VecOps::new(&field, &device);
    let folded = stream.download(&ops.evaluate(&stream, &output, field.mul(&beta, &beta))?)?;
    assert_eq!(folded, stream.download(&ops.evaluate(&stream, &input, &beta)?)?);
    println!("folded {} coefficients into {length} on {device}", input.len());
    Ok(())
}

#[test]
fn folds() -> Result<()> {
    main()
}
