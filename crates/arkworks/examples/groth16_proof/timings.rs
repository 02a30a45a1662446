//! Times whole proofs on BN254, with ark-groth16 and with Papilio.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ark_bn254::{Bn254, Fr};
use ark_groth16::{Groth16, Proof};
use ark_relations::gr1cs::{ConstraintSynthesizer, ConstraintSystem, R1CS_PREDICATE_LABEL};
use ark_std::UniformRand;
use papilio::Result;
use papilio_arkworks::{Accelerator, PapilioReduction, Prover, assignment};

use crate::{Chain, seeded};

/// After its first proof, a prover makes up to this many more, for about this long.
const MOST_RUNS: usize = 5;
const SPAN: Duration = Duration::from_secs(2);

pub fn run(accelerator: &Accelerator, log_sizes: &[u32]) -> Result<()> {
    println!("BN254 on {:?}, and {} threads", accelerator.pool(), rayon::current_num_threads());
    log_sizes.iter().try_for_each(|&log_size| race(accelerator, log_size))
}

/// Checks every proof. The first run builds tables and kernels, and is left out of the median.
fn race(accelerator: &Accelerator, log_size: u32) -> Result<()> {
    type Stock = Groth16<Bn254>;
    let circuit = Chain { steps: (1 << log_size) - 2 };
    let key = Arc::new(Stock::generate_random_parameters_with_reduction(circuit, &mut seeded(1)).unwrap());
    let (prover, values) = (Prover::new(accelerator.pool(), key.clone(), circuit)?, assignment(circuit)?);
    let [r, s] = [2, 3].map(|seed| Fr::rand(&mut seeded(seed)));
    let system = ConstraintSystem::new_ref();
    circuit.generate_constraints(system.clone()).unwrap();
    system.finalize();
    let (matrices, rows) = (&system.to_matrices().unwrap()[R1CS_PREDICATE_LABEL], system.num_constraints());

    let with_reduction = || Groth16::<_, PapilioReduction>::create_proof_with_reduction(circuit, &key, r, s).unwrap();
    let provers: [(&str, &dyn Fn() -> Proof<Bn254>); 5] = [
        ("ark-groth16, from a circuit", &|| Stock::create_proof_with_reduction(circuit, &key, r, s).unwrap()),
        ("PapilioReduction, from a circuit", &|| accelerator.install(with_reduction)),
        ("Prover, from a circuit", &|| prover.prove_with_randomness(&assignment(circuit).unwrap(), r, s).unwrap()),
        ("ark-groth16, from an assignment", &|| {
            Stock::create_proof_with_reduction_and_matrices(&key, r, s, matrices, 2, rows, &values).unwrap()
        }),
        ("Prover, from an assignment", &|| prover.prove_with_randomness(&values, r, s).unwrap()),
    ];
    println!("2^{log_size} constraints");
    let mut expected = None;
    for (name, prove) in provers {
        let mut time = || {
            let (start, proof) = (Instant::now(), prove());
            assert!(*expected.get_or_insert_with(|| proof.clone()) == proof, "{name}: the proofs differ");
            start.elapsed()
        };
        let (first, mut later) = (time(), Vec::new());
        while later.len() < MOST_RUNS && later.iter().sum::<Duration>() < SPAN {
            later.push(time());
        }
        later.sort();
        println!("  {name:33} median {:.1?} of {later:.1?}, first {first:.1?}", later[(later.len() - 1) / 2]);
    }
    Ok(())
}
