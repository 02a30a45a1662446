//! An ordinary Plonky3 prover, in which only the DFT is a parameter.

use std::time::{Duration, Instant};

use p3_baby_bear::BabyBear;
use p3_challenger::{HashChallenger, SerializingChallenger32};
use p3_commit::ExtensionMmcs;
use p3_dft::TwoAdicSubgroupDft;
use p3_field::extension::BinomialExtensionField;
use p3_fri::{FriParameters, TwoAdicFriPcs};
use p3_keccak::{Keccak256Hash, KeccakF, VECTOR_LEN};
use p3_keccak_air::{KeccakAir, generate_trace_rows};
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{CompressionFunctionFromHasher, PaddingFreeSponge, SerializingHasher};
use p3_uni_stark::{StarkConfig, prove, verify};

type Challenge = BinomialExtensionField<BabyBear, 4>;
type Challenger = SerializingChallenger32<BabyBear, HashChallenger<u8, Keccak256Hash, 32>>;
type Sponge = PaddingFreeSponge<KeccakF, 25, 17, 4>;
type Compression = CompressionFunctionFromHasher<Sponge, 2, 4>;
type Trees = MerkleTreeMmcs<[BabyBear; VECTOR_LEN], [u64; VECTOR_LEN], SerializingHasher<Sponge>, Compression, 2, 4>;

const LOG_BLOWUP: usize = 1;

/// The bytes of a verified proof, and the time that proving took.
pub fn prove_and_verify(dft: impl TwoAdicSubgroupDft<BabyBear> + Sync, permutations: usize) -> (Vec<u8>, Duration) {
    let sponge = Sponge::new(KeccakF {});
    let trees = Trees::new(SerializingHasher::new(sponge), Compression::new(sponge), 0);
    let fri = FriParameters {
        log_blowup: LOG_BLOWUP,
        log_final_poly_len: 0,
        max_log_arity: 1,
        num_queries: 100,
        // The parallel search for a proof of work is not deterministic, so proofs would differ.
        batch_proof_of_work_bits: 0,
        commit_proof_of_work_bits: 0,
        query_proof_of_work_bits: 0,
        mmcs: ExtensionMmcs::<BabyBear, Challenge, _>::new(trees.clone()),
    };
    let commitments = TwoAdicFriPcs::<BabyBear, _, _, _>::new(dft, trees, fri);
    let config = StarkConfig::<_, Challenge, _>::new(commitments, Challenger::from_hasher(vec![], Keccak256Hash {}));

    let state = |index: usize| std::array::from_fn(|lane| 3u64.wrapping_pow((25 * index + lane) as u32));
    let trace = generate_trace_rows((0..permutations).map(state).collect(), LOG_BLOWUP);
    let start = Instant::now();
    let proof = prove(&config, &KeccakAir {}, trace, &[]).expect("the parameters fit the trace");
    let time = start.elapsed();
    verify(&config, &KeccakAir {}, &proof, &[]).expect("the proof verifies");
    (postcard::to_allocvec(&proof).expect("a proof serialises"), time)
}
