//! Proof of work for Plonky3's transcripts. It always finds the smallest witness, as the stock prover does on one thread.

use std::sync::OnceLock;

use p3_challenger::{
    CanFinalizeDigest, CanObserve, CanSample, CanSampleBits, DuplexChallenger, FieldChallenger, GrindingChallenger,
    HashChallenger, SerializingChallenger32, SerializingChallenger64,
};
use p3_field::{Field, PrimeField32};
use p3_symmetric::{CryptographicHasher, CryptographicPermutation};
use papilio::hash::HashFunction;
use papilio::{Error, ErrorKind, Lease, Result};
use papilio_hal::bail;
use rayon::prelude::*;

use crate::PapilioField;
use crate::field::{erased, scalar};
use crate::mmcs::Trees;

/// The host finds a witness for fewer bits sooner than a device could answer.
const FEWEST_DEVICE_BITS: usize = 6;
const MOST_BITS: usize = 40;
/// The witnesses that a thread tries before it looks whether an earlier one was found.
const TRIES: u64 = 256;

/// A challenger that the prover can grind with. Plonky3's duplex and serializing ones have it, and one of your own
/// gets it with an empty `impl`.
pub trait PapilioChallenger<F: PapilioField>:
    FieldChallenger<F> + GrindingChallenger<Witness = F> + Clone + Send + Sync
{
    #[doc(hidden)]
    fn smallest_witness(&self, bits: usize, _: &Search<'_>) -> Result<F> {
        first_witness(|witness| self.clone().check_witness(bits, witness))
    }
}

/// What a search may use, and its first failure. Transcripts cannot return one, so they get zeros from then on.
pub struct Search<'a> {
    lease: &'a Lease<'a>,
    trees: &'a Trees,
    failure: OnceLock<Error>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(lease: &'a Lease<'a>, trees: &'a Trees) -> Self {
        Self { lease, trees, failure: OnceLock::new() }
    }

    pub(crate) fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    pub(crate) fn outcome(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

pub(crate) fn expect_bits<F: PapilioField>(bits: usize) -> Result<()> {
    let most = MOST_BITS.min(F::bits() - 1);
    if bits > most {
        bail!(InvalidArgument, "proof of work in this field takes at most {most} bits, not {bits}");
    }
    Ok(())
}

fn first_witness<F: PapilioField>(passes: impl Fn(F) -> bool + Sync) -> Result<F> {
    let among = |block: u64| (block * TRIES..F::ORDER_U64).take(TRIES as usize).map(F::from_u64).find(|&w| passes(w));
    let (blocks, threads) = (F::ORDER_U64.div_ceil(TRIES), rayon::current_num_threads());
    let at_once = |first: u64| (0..threads).into_par_iter().find_map_first(|next| among(first + next as u64));
    let found = among(0).or_else(|| (1..blocks).step_by(threads).find_map(at_once));
    found.ok_or_else(|| Error::new(ErrorKind::InvalidArgument, "no element is a witness for so many bits of work"))
}

impl<F, P, const WIDTH: usize, const RATE: usize> PapilioChallenger<F> for DuplexChallenger<F, P, WIDTH, RATE>
where
    F: PapilioField,
    P: CryptographicPermutation<[F; WIDTH]> + CryptographicPermutation<[<F as Field>::Packing; WIDTH]> + Send,
{
    fn smallest_witness(&self, bits: usize, search: &Search<'_>) -> Result<F> {
        // The state that a witness is absorbed into, with the count of inputs added to the capacity.
        let (mut state, place) = (self.sponge_state, self.input_buffer.len());
        state[..RATE].fill(F::ZERO);
        state[..place].copy_from_slice(&self.input_buffer);
        state[RATE] += F::from_usize(place + 1);
        let is_on_device = || {
            let image = self.permutation.permute(std::array::from_fn(F::from_usize));
            search.trees.image_of_counting() == image.each_ref().map(scalar::<F>)
        };
        if bits >= FEWEST_DEVICE_BITS && is_on_device() {
            let (hasher, state) = (search.lease.plan(&search.trees.function)?, state.each_ref().map(scalar::<F>));
            return hasher.grind_state(search.lease.stream(), &state, [place, RATE - 1], bits as u32).map(F::from_u64);
        }
        first_witness(|witness| {
            let mut state = state;
            state[place] = witness;
            self.permutation.permute(state)[RATE - 1].as_canonical_u64().trailing_zeros() as usize >= bits
        })
    }
}

/// The device's hash that makes `digest` of `prefix` and the witness 1, if it has one.
fn byte_hash<F: PapilioField>(prefix: &[u8], digest: &[u8]) -> Option<HashFunction> {
    let known = ["keccak256-plonky3", "blake3-plonky3"].map(|name| HashFunction::by_name(name, &erased::<F>()));
    known.into_iter().flatten().find(|function| function.challenge_digests(prefix, 1..2) == digest)
}

macro_rules! serializing {
    ($($challenger:ident: $($bound:ident)?),*) => {$(
        impl<F, H> PapilioChallenger<F> for $challenger<F, HashChallenger<u8, H, 32>>
        where
            F: PapilioField $(+ $bound)?,
            H: CryptographicHasher<u8, [u8; 32]> + Send + Sync,
        {
            fn smallest_witness(&self, bits: usize, search: &Search<'_>) -> Result<F> {
                // A check begins by hashing all that was observed, which so happens once.
                let mut hashed = self.clone();
                hashed.sample_bits(0);
                let with = |witness: F| {
                    let mut challenger = hashed.clone();
                    challenger.observe(witness);
                    challenger
                };
                if bits >= FEWEST_DEVICE_BITS {
                    let prefix = self.clone().finalize();
                    if let Some(function) = byte_hash::<F>(&prefix, &with(F::ONE).finalize()) {
                        let hasher = search.lease.plan(&function)?;
                        return hasher.grind_challenge(search.lease.stream(), &prefix, bits as u32).map(F::from_u64);
                    }
                }
                first_witness(|witness| with(witness).sample_bits(bits) == 0)
            }
        }
    )*};
}

serializing!(SerializingChallenger32: PrimeField32, SerializingChallenger64:);

/// A challenger whose `grind` is ours.
pub(crate) struct Grinder<'a, C> {
    pub challenger: C,
    pub search: &'a Search<'a>,
}

impl<T, C: CanObserve<T>> CanObserve<T> for Grinder<'_, C> {
    fn observe(&mut self, value: T) {
        self.challenger.observe(value);
    }
}

impl<T, C: CanSample<T>> CanSample<T> for Grinder<'_, C> {
    fn sample(&mut self) -> T {
        self.challenger.sample()
    }
}

impl<C: CanSampleBits<usize>> CanSampleBits<usize> for Grinder<'_, C> {
    fn sample_bits(&mut self, bits: usize) -> usize {
        self.challenger.sample_bits(bits)
    }
}

impl<F: PapilioField, C: GrindingChallenger<Witness = F> + PapilioChallenger<F>> GrindingChallenger for Grinder<'_, C> {
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        if bits == 0 || self.search.outcome().is_err() {
            return F::ZERO;
        }
        let found = self.challenger.smallest_witness(bits, self.search).and_then(|witness| {
            if !self.challenger.check_witness(bits, witness) {
                bail!(DeviceFailure, "the witness that was found for {bits} bits of work is none");
            }
            Ok(witness)
        });
        found.map_err(|error| self.search.fail(error)).unwrap_or(F::ZERO)
    }
}
