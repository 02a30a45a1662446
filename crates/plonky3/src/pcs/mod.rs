//! Plonky3's FRI commitment scheme with its data on a device.

mod commit;
mod download;
mod extension;
mod low_degree;
mod open;
mod scheme;
mod traits;

use std::fmt;
use std::sync::Arc;

use p3_commit::{ExtensionMmcs, Mmcs, OpenedValues, UnivariateStarkPcs};
use p3_field::ExtensionField;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_fri::{BatchMultiOpening, FriParameters, FriProof, HidingFriPcs, TwoAdicFriPcs};
use papilio::hash::HashFunction;
use papilio::{CancelToken, Device, Pool, Result};
use papilio_hal::bail;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::commit::Committed;
pub(crate) use self::commit::Draft;
pub(crate) use self::extension::Points;
pub(crate) use self::open::{Opening, Round};
pub(crate) use self::scheme::{Scheme, Session};
use crate::challenger::expect_bits;
use crate::field::erased;
use crate::mmcs::Trees;
use crate::{PapilioDft, PapilioElement, PapilioField, PapilioMmcs};

/// `TwoAdicFriPcs` on a device, with the same type parameters less the DFT.
pub type PapilioPcs<F, M, FriMmcs> = Accelerated<TwoAdicFriPcs<F, PapilioDft<F>, M, FriMmcs>>;

/// `HidingFriPcs` on a device, with the same type parameters less the DFT and the generator. Its masks and salts come
/// from a cryptographic generator that the operating system seeds.
pub type PapilioHidingPcs<F, M, FriMmcs> = Accelerated<HidingFriPcs<F, PapilioDft<F>, M, FriMmcs, StdRng>>;

pub(crate) type Cap<S> = <<S as Stock>::Mmcs as Mmcs<<S as Stock>::Val>>::Commitment;
type FriMmcs<S> = ExtensionMmcs<<S as Stock>::Val, <S as Stock>::Challenge, <S as Stock>::Mmcs>;
type Inputs<S> = Vec<BatchMultiOpening<<S as Stock>::Val, <S as Stock>::Mmcs>>;
type Fri<S> = FriProof<<S as Stock>::Challenge, FriMmcs<S>, <S as Stock>::Val, Inputs<S>>;

/// A `Pcs` that commits and opens on a device, and whose commitments, proofs and verifier are those of the stock one,
/// `S`. Name it as [`PapilioPcs`] or [`PapilioHidingPcs`]. It is cheap to clone, and any number of threads may use it.
pub struct Accelerated<S: Stock> {
    pub(crate) scheme: Arc<Scheme>,
    parts: Arc<(S::Mmcs, FriParameters<FriMmcs<S>>)>,
}

/// Plonky3's `TwoAdicFriPcs` or `HidingFriPcs`, where FRI's `Mmcs` is an `ExtensionMmcs` of the other's type.
pub trait Stock: Sized + sealed::Sealed {
    /// The field of traces.
    type Val: PapilioField;
    /// The field of challenges.
    type Challenge: PapilioElement + ExtensionField<Self::Val>;
    /// What commits to traces.
    type Mmcs: PapilioMmcs<Self::Val>;
    /// The proof of an opening.
    type Opening: Clone + Send + Serialize + DeserializeOwned;

    #[doc(hidden)]
    fn new(dft: PapilioDft<Self::Val>, mmcs: Self::Mmcs, fri: FriParameters<FriMmcs<Self>>, random: usize) -> Self;

    #[doc(hidden)]
    fn opening(of_random_columns: OpenedValues<Self::Challenge>, fri: Fri<Self>) -> Self::Opening;
}

/// A [`Stock`] scheme that works with the challenger `C`.
pub trait StockFor<C>:
    Stock
    + UnivariateStarkPcs<
        <Self as Stock>::Challenge,
        C,
        Domain = TwoAdicMultiplicativeCoset<<Self as Stock>::Val>,
        Commitment = Cap<Self>,
        Proof = <Self as Stock>::Opening,
    >
{
}

impl<S: Stock, C> StockFor<C> for S where
    S: UnivariateStarkPcs<
            S::Challenge,
            C,
            Domain = TwoAdicMultiplicativeCoset<S::Val>,
            Commitment = Cap<S>,
            Proof = S::Opening,
        >
{
}

mod sealed {
    pub trait Sealed {}
}

impl<F, D, M, N> sealed::Sealed for TwoAdicFriPcs<F, D, M, N> {}
impl<F, D, M, N, R> sealed::Sealed for HidingFriPcs<F, D, M, N, R> {}

impl<F, E, M> Stock for TwoAdicFriPcs<F, PapilioDft<F>, M, ExtensionMmcs<F, E, M>>
where
    F: PapilioField,
    E: PapilioElement + ExtensionField<F>,
    M: PapilioMmcs<F>,
{
    type Val = F;
    type Challenge = E;
    type Mmcs = M;
    type Opening = Fri<Self>;

    fn new(dft: PapilioDft<F>, mmcs: M, fri: FriParameters<FriMmcs<Self>>, _: usize) -> Self {
        Self::new(dft, mmcs, fri)
    }

    fn opening(_: OpenedValues<E>, fri: Fri<Self>) -> Fri<Self> {
        fri
    }
}

impl<F, E, M> Stock for HidingFriPcs<F, PapilioDft<F>, M, ExtensionMmcs<F, E, M>, StdRng>
where
    F: PapilioField,
    E: PapilioElement + ExtensionField<F>,
    M: PapilioMmcs<F>,
{
    type Val = F;
    type Challenge = E;
    type Mmcs = M;
    type Opening = (OpenedValues<E>, Fri<Self>);

    fn new(dft: PapilioDft<F>, mmcs: M, fri: FriParameters<FriMmcs<Self>>, random: usize) -> Self {
        Self::new(dft, mmcs, fri, random, StdRng::from_rng(&mut rand::rng()))
    }

    fn opening(of_random_columns: OpenedValues<E>, fri: Fri<Self>) -> Self::Opening {
        (of_random_columns, fri)
    }
}

impl<F, E, M> PapilioPcs<F, M, ExtensionMmcs<F, E, M>>
where
    F: PapilioField,
    E: PapilioElement + ExtensionField<F>,
    M: PapilioMmcs<F>,
{
    /// For an `Mmcs` that hashes as one of [`HashFunction::names`] does, which it finds out by trying them.
    pub fn new(mmcs: M, fri: FriParameters<ExtensionMmcs<F, E, M>>) -> Result<Self> {
        Self::of(None, mmcs, fri, None)
    }

    /// For any other, such as Poseidon2 with [constants of your own](crate::poseidon2()). It checks that they agree.
    pub fn with_hash(hash: &HashFunction, mmcs: M, fri: FriParameters<ExtensionMmcs<F, E, M>>) -> Result<Self> {
        Self::of(Some(hash), mmcs, fri, None)
    }
}

impl<F, E, M> PapilioHidingPcs<F, M, ExtensionMmcs<F, E, M>>
where
    F: PapilioField,
    E: PapilioElement + ExtensionField<F>,
    M: PapilioMmcs<F>,
{
    /// As for [`PapilioPcs`], with the count that `HidingFriPcs::new` takes.
    pub fn new(mmcs: M, fri: FriParameters<ExtensionMmcs<F, E, M>>, random_codewords: usize) -> Result<Self> {
        Self::of(None, mmcs, fri, Some(random_codewords))
    }

    /// The same with a hash of your own.
    pub fn with_hash(
        hash: &HashFunction,
        mmcs: M,
        fri: FriParameters<ExtensionMmcs<F, E, M>>,
        random_codewords: usize,
    ) -> Result<Self> {
        Self::of(Some(hash), mmcs, fri, Some(random_codewords))
    }
}

impl<S: Stock> Accelerated<S> {
    fn of(
        hash: Option<&HashFunction>,
        mmcs: S::Mmcs,
        parameters: FriParameters<FriMmcs<S>>,
        random_columns: Option<usize>,
    ) -> Result<Self> {
        let (base, field) = (erased::<S::Val>(), erased::<S::Challenge>());
        let fri = FriParameters {
            log_blowup: parameters.log_blowup,
            log_final_poly_len: parameters.log_final_poly_len,
            max_log_arity: parameters.max_log_arity,
            num_queries: parameters.num_queries,
            batch_proof_of_work_bits: parameters.batch_proof_of_work_bits,
            commit_proof_of_work_bits: parameters.commit_proof_of_work_bits,
            query_proof_of_work_bits: parameters.query_proof_of_work_bits,
            mmcs: (),
        };
        let most = base.two_adicity() as usize;
        for (name, value, range) in [
            ("log_blowup", fri.log_blowup, 1..=most),
            ("log_final_poly_len", fri.log_final_poly_len, 0..=most),
            ("max_log_arity", fri.max_log_arity, 1..=usize::MAX),
            ("num_queries", fri.num_queries, 1..=1 << 16),
            ("the count of random codewords", random_columns.unwrap_or(field.degree()), field.degree()..=1 << 16),
        ] {
            if !range.contains(&value) {
                bail!(InvalidArgument, "{name} is {value}, which is not from {} to {}", range.start(), range.end());
            }
        }
        let work = [fri.batch_proof_of_work_bits, fri.commit_proof_of_work_bits, fri.query_proof_of_work_bits];
        work.into_iter().try_for_each(expect_bits::<S::Val>)?;

        let named = || {
            HashFunction::names().filter(|_| hash.is_none()).filter_map(|name| HashFunction::by_name(name, &base).ok())
        };
        let trees = Trees::of::<_, S::Mmcs, _>(&mmcs, hash.cloned().into_iter().chain(named()))?;
        let fri_trees =
            Trees::of::<_, S::Mmcs, _>(&parameters.mmcs, [trees.function.clone()].into_iter().chain(named()))?;
        let scheme =
            Scheme { base, field, trees, fri_trees, fri, random_columns, pool: None, cancel: CancelToken::new() };
        Ok(Self { scheme: Arc::new(scheme), parts: Arc::new((mmcs, parameters)) })
    }

    /// Works on the devices of `pool`, in place of [`Pool::global`].
    #[must_use]
    pub fn on(mut self, pool: &Pool) -> Self {
        Arc::make_mut(&mut self.scheme).pool = Some(pool.clone());
        self
    }

    /// Ends its proofs with `Cancelled` once `token` is cancelled.
    #[must_use]
    pub fn cancel_on(mut self, token: &CancelToken) -> Self {
        Arc::make_mut(&mut self.scheme).cancel = token.clone();
        self
    }

    /// The first device of its pool. Commitments that outlast a call are there, and so should your traces be.
    pub fn device(&self) -> Result<&Device> {
        self.scheme.home()
    }

    /// The stock scheme, and its DFT.
    fn stock(&self) -> (S, PapilioDft<S::Val>) {
        let ((mmcs, fri), dft) = ((*self.parts).clone(), PapilioDft::on(self.scheme.pool.clone()));
        (S::new(dft.clone(), mmcs, fri, self.scheme.random_columns.unwrap_or(0)), dft)
    }
}

impl<S: Stock> Clone for Accelerated<S> {
    fn clone(&self) -> Self {
        Self { scheme: self.scheme.clone(), parts: self.parts.clone() }
    }
}

impl<S: Stock> fmt::Debug for Accelerated<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Accelerated({}, {:?})", self.scheme.trees.function, self.scheme.fri)
    }
}
