//! Where the proof of work of a challenger on bytes runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use p3_challenger::{HashChallenger, SerializingChallenger32, SerializingChallenger64};
use p3_symmetric::CryptographicHasher;
use p3_uni_stark::{StarkConfig, StarkGenericConfig};
use papilio::{Pool, devices};

use crate::configs::*;

/// Counts its calls. With a `twist`, it is a hash that no device has.
#[derive(Clone)]
struct Counted<H> {
    hash: H,
    twist: u8,
    calls: Arc<AtomicUsize>,
}

impl<H: CryptographicHasher<u8, [u8; 32]>> CryptographicHasher<u8, [u8; 32]> for Counted<H> {
    fn hash_iter<I: IntoIterator<Item = u8>>(&self, input: I) -> [u8; 32] {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.hash.hash_iter(input).map(|byte| byte ^ self.twist)
    }
}

macro_rules! only_an_unknown_hash_is_searched_on_the_host {
    ($config:ident, $challenger:ident, $hash:expr) => {
        #[test]
        fn $config() {
            let (pool, mut settings) = (Pool::new([devices::cpu()]).unwrap(), Settings::quick());
            settings.fri.query_proof_of_work_bits = 16;
            let (air, pcs) = (p3_keccak_air::KeccakAir {}, $config::ours(&settings, &pool).pcs().clone());
            let trace = p3_keccak_air::generate_trace_rows(vec![[7; 25]], 0);
            let calls = [0, 1].map(|twist| {
                let hash = Counted { hash: $hash, twist, calls: Arc::default() };
                let challenger = $challenger::new(HashChallenger::new(vec![], hash.clone()));
                let config = StarkConfig::<_, $config::Challenge, _>::new(pcs.clone(), challenger);
                let proof = papilio_plonky3::prove(&config, &air, &trace, &[]).unwrap();
                let calls = hash.calls.load(Ordering::Relaxed);
                p3_uni_stark::verify(&config, &air, &proof, &[]).unwrap();
                calls
            });
            assert!(calls[0] < 200 && calls[1] > 1000, "{calls:?}");
        }
    };
}

only_an_unknown_hash_is_searched_on_the_host!(keccak, SerializingChallenger64, p3_keccak::Keccak256Hash);
only_an_unknown_hash_is_searched_on_the_host!(blake3, SerializingChallenger32, p3_blake3::Blake3);
