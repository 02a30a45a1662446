//! Proves Keccak permutations with Plonky3's DFT and with Papilio's on each device, and compares the
//! proofs. With `--timings` it then races the DFTs on the best device, which takes 8 GiB of memory.

mod stark;
mod timings;

use p3_dft::Radix2DitParallel;
use papilio::{Device, Pool, Result, devices};
use papilio_plonky3::PapilioDft;

fn compare_proofs(devices: Vec<Device>, permutations: usize) -> Result<()> {
    let (expected, _) = stark::prove_and_verify(Radix2DitParallel::default(), permutations);
    for device in devices {
        let dft = PapilioDft::new(Pool::new([device.clone()])?).strict();
        let (proof, _) = stark::prove_and_verify(dft, permutations);
        assert!(proof == expected, "the proof made on {device} differs from Plonky3's");
        println!("{device}: the proof verifies, and its {} bytes equal Plonky3's", proof.len());
    }
    Ok(())
}

fn main() -> Result<()> {
    compare_proofs(devices::list(), 10)?;
    if std::env::args().any(|argument| argument == "--timings") {
        timings::run(&PapilioDft::new(Pool::auto()?).strict());
    }
    Ok(())
}

#[test]
fn the_proof_is_plonky3s_on_every_backend() -> Result<()> {
    compare_proofs(papilio_conformance::support::backends(), 2)
}
