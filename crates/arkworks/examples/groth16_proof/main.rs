//! Makes Groth16 proofs with arkworks' reduction and with Papilio's on each device, and compares
//! them. With `--timings` it then races the two on the best device.

mod circuit;
mod timings;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use ark_ec::pairing::Pairing;
use ark_groth16::{Groth16, prepare_verifying_key};
use ark_std::rand::SeedableRng;
use ark_std::rand::rngs::StdRng;
use papilio::{Device, Pool, Result, devices};
use papilio_arkworks::{Accelerator, PapilioReduction};

use circuit::Chain;

/// The one line that a prover changes: it was `Groth16<E>`.
type Prover<E> = Groth16<E, PapilioReduction>;

/// Proofs are equal only if their randomness is. A real prover must never fix its seed.
fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

fn compare_proofs<E: Pairing>(curve: &str, devices: &[Device], circuit: Chain) -> Result<()> {
    let key = Prover::<E>::generate_random_parameters_with_reduction(circuit, &mut seeded(1)).unwrap();
    let expected = Groth16::<E>::create_random_proof_with_reduction(circuit, &key, &mut seeded(2)).unwrap();
    for device in devices {
        let accelerator = Accelerator::new(Pool::new([device.clone()])?).strict();
        let prove = || Prover::<E>::create_random_proof_with_reduction(circuit, &key, &mut seeded(2));
        let proof = accelerator.install(prove).unwrap();
        assert!(Groth16::<E>::verify_proof(&prepare_verifying_key(&key.vk), &proof, &[circuit.end()]).unwrap());
        assert!(proof == expected, "the proof made on {device} differs from arkworks'");
        println!("{device}: the proof on {curve} verifies, and equals arkworks'");
    }
    Ok(())
}

fn compare_on_both_curves(devices: &[Device], circuit: Chain) -> Result<()> {
    compare_proofs::<Bn254>("BN254", devices, circuit)?;
    compare_proofs::<Bls12_381>("BLS12-381", devices, circuit)
}

fn main() -> Result<()> {
    compare_on_both_curves(&devices::list(), Chain { steps: 4000 })?;
    if std::env::args().any(|argument| argument == "--timings") {
        let accelerator = Accelerator::current()?.strict();
        accelerator.install(|| timings::run(&accelerator));
    }
    Ok(())
}

#[test]
fn the_proofs_are_arkworks_own_on_every_backend() -> Result<()> {
    compare_on_both_curves(&papilio_conformance::support::backends(), Chain { steps: 100 })
}
