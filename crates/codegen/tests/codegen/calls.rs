//! NVRTC 13.0 miscompiles calls that point to their caller's arrays, which gave wrong sums on curves of 768 bits.

use papilio_codegen::{Kind, Recorder, Ring, function};
use papilio_field::fields;
use papilio_hal::Capabilities;

#[test]
fn a_function_of_arrays_is_never_a_call_on_a_gpu() {
    let ring = Recorder::new(&fields::bn254());
    let input = ring.input(Kind::Base, 8);
    let squares: Vec<_> = (0..8).map(|column| ring.square(&ring.column(input, column, 0))).collect();
    ring.output(Kind::Base, &squares);
    let program = ring.finish().unwrap();
    for (is_gpu, head) in [(true, "\nINLINE void squares("), (false, "\nFUNCTION void squares(")] {
        let mut capabilities = Capabilities::default();
        capabilities.is_gpu = is_gpu;
        assert!(function("squares", None, &program, &capabilities).unwrap().contains(head));
    }
}
