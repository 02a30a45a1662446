//! Configurations that between them have each field, extension, hash, tree and challenger, each beside its stock twin.

use p3_fri::FriParameters;
use papilio_conformance::data::Rng;

use crate::random_air::Size;

/// The numbers of a configuration.
#[derive(Clone, Debug)]
pub struct Settings {
    pub fri: FriParameters<()>,
    pub cap_height: usize,
    /// Before the lookups' challenges, and before the point to open at.
    pub work_bits: [usize; 2],
}

impl Settings {
    /// Few queries, and a little work at each site.
    pub fn quick() -> Self {
        let fri = FriParameters { num_queries: 3, query_proof_of_work_bits: 7, ..FriParameters::new_benchmark(()) };
        Self {
            fri: FriParameters { batch_proof_of_work_bits: 2, commit_proof_of_work_bits: 1, ..fri },
            cap_height: 0,
            work_bits: [3, 6],
        }
    }

    /// For traces of at least `2^log_rows` rows, and trees of this arity.
    pub fn random(log_rows: usize, arity: usize, rng: &mut Rng) -> Self {
        let [batch, commit, query, lookup, ood] = [0; 5].map(|_| rng.choose(&[0, 0, 1, 3, 7]));
        let fri = FriParameters {
            log_blowup: 1 + rng.below(3),
            log_final_poly_len: rng.below(log_rows.max(1)),
            max_log_arity: 1 + rng.below(4),
            num_queries: 1 + rng.below(9),
            batch_proof_of_work_bits: batch,
            commit_proof_of_work_bits: commit,
            query_proof_of_work_bits: query,
            mmcs: (),
        };
        let cap_height = rng.below((log_rows + fri.log_blowup).min(4) / arity.ilog2() as usize + 1);
        Self { fri, cap_height, work_bits: [lookup, ood] }
    }

    pub fn fri<M>(&self, mmcs: M) -> FriParameters<M> {
        FriParameters {
            log_blowup: self.fri.log_blowup,
            log_final_poly_len: self.fri.log_final_poly_len,
            max_log_arity: self.fri.max_log_arity,
            num_queries: self.fri.num_queries,
            batch_proof_of_work_bits: self.fri.batch_proof_of_work_bits,
            commit_proof_of_work_bits: self.fri.commit_proof_of_work_bits,
            query_proof_of_work_bits: self.fri.query_proof_of_work_bits,
            mmcs,
        }
    }
}

/// A small AIR with everything.
pub const SMALL: Size = Size {
    log_rows: 3,
    free: 2,
    derived: 3,
    degree: 3,
    preprocessed: 1,
    periodic: 1,
    reads_next_row: true,
    lookups: 3,
};

pub fn random_size(log_rows: usize, rng: &mut Rng) -> Size {
    Size {
        log_rows,
        free: 2 + rng.below(4),
        derived: rng.below(7),
        degree: rng.choose(&[1, 2, 3, 3, 4, 5, 7, 10]),
        preprocessed: rng.below(3),
        periodic: rng.below(3),
        reads_next_row: rng.below(3) > 0,
        lookups: rng.below(5),
    }
}

pub fn bytes(proof: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_allocvec(proof).unwrap()
}

/// The stock prover finds the smallest witnesses only there.
pub fn on_one_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

/// Given `Val`, `Challenge`, `Trees`, `Challenger` and `parts`, and the two schemes, it declares the two configurations.
macro_rules! twins {
    ($stock:ty, $ours:ty $(, $random:expr, $rng:expr)?) => {
        use p3_commit::ExtensionMmcs;
        use p3_dft::Radix2Dit;
        use p3_uni_stark::StarkConfig;

        use super::*;

        type FriTrees = ExtensionMmcs<Val, Challenge, Trees>;
        pub type Stock = StarkConfig<$stock, Challenge, Challenger>;
        pub type Ours = StarkConfig<$ours, Challenge, Challenger>;

        fn config<P: Clone>(settings: &Settings, pcs: P, challenger: Challenger) -> StarkConfig<P, Challenge, Challenger> {
            let [lookup, ood] = settings.work_bits;
            StarkConfig::new(pcs, challenger).with_lookup_proof_of_work_bits(lookup).with_ood_proof_of_work_bits(ood)
        }

        pub fn stock(settings: &Settings) -> Stock {
            let (trees, challenger, _) = parts(settings.cap_height);
            let fri = settings.fri(FriTrees::new(trees.clone()));
            config(settings, <$stock>::new(Radix2Dit::default(), trees, fri $(, $random, $rng)?), challenger)
        }

        pub fn ours(settings: &Settings, pool: &papilio::Pool) -> Ours {
            let (trees, challenger, hash) = parts(settings.cap_height);
            let fri = settings.fri(FriTrees::new(trees.clone()));
            let pcs = match hash {
                Some(hash) => <$ours>::with_hash(&hash, trees, fri $(, $random)?),
                None => <$ours>::new(trees, fri $(, $random)?),
            };
            config(settings, pcs.unwrap().on(pool), challenger)
        }
    };
    () => {
        twins!(p3_fri::TwoAdicFriPcs<Val, Radix2Dit<Val>, Trees, FriTrees>, papilio_plonky3::PapilioPcs<Val, Trees, FriTrees>);
    };
}

use p3_challenger::{DuplexChallenger, HashChallenger, SerializingChallenger32, SerializingChallenger64};
use p3_field::extension::{BinomialExtensionField, QuinticTrinomialExtensionField};
use p3_keccak::{Keccak256Hash, KeccakF};
use p3_merkle_tree::{MerkleTreeHidingMmcs, MerkleTreeMmcs};
use p3_symmetric::{CompressionFunctionFromHasher, PaddingFreeSponge, SerializingHasher, TruncatedPermutation};
use papilio::hash::HashFunction;
use rand::SeedableRng;
use rand::rngs::StdRng;

type KeccakSponge = PaddingFreeSponge<KeccakF, 25, 17, 4>;
type KeccakNodes = CompressionFunctionFromHasher<KeccakSponge, 2, 4>;
const KECCAK: KeccakSponge = KeccakSponge::new(KeccakF);

/// Plonky3's own constants, which are recognised.
pub mod poseidon2 {
    use p3_baby_bear::{Poseidon2BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};

    pub type Val = p3_baby_bear::BabyBear;
    pub type Challenge = BinomialExtensionField<Val, 4>;
    type Leaves = PaddingFreeSponge<Poseidon2BabyBear<24>, 24, 16, 8>;
    type Trees = MerkleTreeMmcs<Val, Val, Leaves, TruncatedPermutation<Poseidon2BabyBear<16>, 2, 8, 16>, 2, 8>;
    pub type Challenger = DuplexChallenger<Val, Poseidon2BabyBear<24>, 24, 16>;

    pub fn parts(cap_height: usize) -> (Trees, Challenger, Option<HashFunction>) {
        let (wide, nodes) =
            (default_babybear_poseidon2_24(), TruncatedPermutation::new(default_babybear_poseidon2_16()));
        (Trees::new(Leaves::new(wide.clone()), nodes, cap_height), Challenger::new(wide), None)
    }

    twins!();
}

/// The challenger has a permutation that the device does not know.
pub mod own_constants {
    use papilio::hash::Padding;

    pub type Val = p3_koala_bear::KoalaBear;
    pub type Challenge = QuinticTrinomialExtensionField<Val>;
    type Permutation = p3_koala_bear::Poseidon2KoalaBear<16>;
    type Trees = MerkleTreeMmcs<
        Val,
        Val,
        PaddingFreeSponge<Permutation, 16, 8, 8>,
        TruncatedPermutation<Permutation, 2, 8, 16>,
        2,
        8,
    >;
    type Challenger = DuplexChallenger<Val, Permutation, 16, 8>;

    pub fn parts(cap_height: usize) -> (Trees, Challenger, Option<HashFunction>) {
        let mut rng = StdRng::seed_from_u64(1);
        let (host, described): (Permutation, _) = papilio_plonky3::poseidon2_from_rng_128(&mut rng).unwrap();
        let trees = Trees::new(PaddingFreeSponge::new(host.clone()), TruncatedPermutation::new(host), cap_height);
        let hash = HashFunction::poseidon2(&described, 8, Padding::KeepState, 8, &described).unwrap();
        (trees, Challenger::new(Permutation::new_from_rng_128(&mut rng)), Some(hash))
    }

    twins!();
}

pub mod keccak {
    pub type Val = p3_goldilocks::Goldilocks;
    pub type Challenge = BinomialExtensionField<Val, 2>;
    type Trees = MerkleTreeMmcs<Val, u64, SerializingHasher<KeccakSponge>, KeccakNodes, 2, 4>;
    type Challenger = SerializingChallenger64<Val, HashChallenger<u8, Keccak256Hash, 32>>;

    fn parts(cap_height: usize) -> (Trees, Challenger, Option<HashFunction>) {
        let trees = Trees::new(SerializingHasher::new(KECCAK), KeccakNodes::new(KECCAK), cap_height);
        (trees, Challenger::from_hasher(vec![1, 2, 3], Keccak256Hash), None)
    }

    twins!();
}

/// With four children to a node.
pub mod blake3 {
    use p3_blake3::Blake3;

    pub type Val = p3_baby_bear::BabyBear;
    pub type Challenge = BinomialExtensionField<Val, 4>;
    type Trees =
        MerkleTreeMmcs<Val, u8, SerializingHasher<Blake3>, CompressionFunctionFromHasher<Blake3, 4, 32>, 4, 32>;
    type Challenger = SerializingChallenger32<Val, HashChallenger<u8, Blake3, 32>>;

    fn parts(cap_height: usize) -> (Trees, Challenger, Option<HashFunction>) {
        let trees = Trees::new(SerializingHasher::new(Blake3), CompressionFunctionFromHasher::new(Blake3), cap_height);
        (trees, Challenger::from_hasher(vec![], Blake3), None)
    }

    twins!();
}

pub mod hiding {
    pub type Val = p3_baby_bear::BabyBear;
    pub type Challenge = BinomialExtensionField<Val, 4>;
    type Nodes = CompressionFunctionFromHasher<Keccak256Hash, 2, 32>;
    type Trees = MerkleTreeHidingMmcs<Val, u8, SerializingHasher<Keccak256Hash>, Nodes, StdRng, 2, 32, 4>;
    pub type Challenger = SerializingChallenger32<Val, HashChallenger<u8, Keccak256Hash, 32>>;

    pub fn parts(cap_height: usize) -> (Trees, Challenger, Option<HashFunction>) {
        let trees = Trees::new(
            SerializingHasher::new(Keccak256Hash),
            Nodes::new(Keccak256Hash),
            cap_height,
            StdRng::seed_from_u64(1),
        );
        (trees, Challenger::from_hasher(vec![], Keccak256Hash), None)
    }

    twins!(
        p3_fri::HidingFriPcs<Val, Radix2Dit<Val>, Trees, FriTrees, StdRng>,
        papilio_plonky3::PapilioHidingPcs<Val, Trees, FriTrees>,
        5,
        StdRng::seed_from_u64(2)
    );
}

/// The bytes of the proof that `$prove` makes of one AIR, once the stock verifier has accepted them.
macro_rules! single {
    ($prove:path, $config:expr, $stock:expr, $air:expr, $trace:expr, $public:expr, $log_rows:expr) => {{
        let setup = p3_uni_stark::setup_preprocessed($config, $air, $log_rows).unwrap();
        let proof = $prove($config, $air, $trace, $public, setup.as_ref().map(|setup| &setup.0)).unwrap();
        let key = setup.map(|(_, key)| p3_uni_stark::PreprocessedVerifierKey {
            width: key.width,
            degree_bits: key.degree_bits,
            commitment: key.commitment,
        });
        let bytes = $crate::configs::bytes(&proof);
        p3_uni_stark::verify_with_preprocessed(
            $stock,
            $air,
            &postcard::from_bytes(&bytes).unwrap(),
            $public,
            key.as_ref(),
        )
        .unwrap();
        bytes
    }};
}

/// The same for a batch.
macro_rules! batch {
    ($prove:path, $config:expr, $stock:expr, $chips:expr, $witnesses:expr) => {{
        let instance = |index: usize| {
            let (trace, public_values) = &$witnesses[index];
            p3_batch_stark::StarkInstance { air: &$chips[index], trace, public_values: public_values.clone() }
        };
        let instances: Vec<_> = (0..$chips.len()).map(instance).collect();
        let data = p3_batch_stark::ProverData::from_instances($config, &instances).unwrap();
        let bytes = $crate::configs::bytes(&$prove($config, &instances, &data).unwrap());
        let preprocessed = data.common.preprocessed.map(|all| p3_batch_stark::common::GlobalPreprocessed {
            commitment: all.commitment,
            instances: all.instances,
            matrix_to_instance: all.matrix_to_instance,
        });
        let common = p3_batch_stark::CommonData::new(preprocessed, data.common.lookups);
        let public: Vec<_> = $witnesses.iter().map(|witness| witness.1.clone()).collect();
        p3_batch_stark::verify_batch($stock, &$chips, &postcard::from_bytes(&bytes).unwrap(), &public, &common)
            .unwrap();
        bytes
    }};
}
