//! Plonky3's `Pcs` traits, under which its own provers and verifiers work.

use std::sync::atomic::Ordering;

use p3_challenger::CanObserve;
use p3_commit::{CommitmentOpening, OpenedValues, OpeningRequest, Pcs, PeriodicLdeTable, UnivariateStarkPcs};
use p3_dft::Radix2DitParallel;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_field::{PrimeCharacteristicRing, TwoAdicField};
use p3_fri::build_periodic_lde_table_two_adic;
use p3_matrix::bitrev::{BitReversalPerm, BitReversedMatrixView};
use p3_matrix::dense::{DenseMatrix, RowMajorMatrix};
use p3_util::log2_strict_usize;
use papilio::hash::Dimensions;
use papilio::{Error, ErrorKind, Order, Result};
use papilio_hal::bail;
use tracing::info_span;

use super::download::{Downloaded, PART_BYTES};
use super::{Accelerated, Cap, Committed, Opening, Points, Round, Scheme, Stock, StockFor};
use crate::PapilioChallenger;
use crate::challenger::Grinder;
use crate::field::{as_bytes, scalar};
use crate::mmcs::sealed::Digests;
use crate::trace::{Source, discard};

type Domain<S> = TwoAdicMultiplicativeCoset<<S as Stock>::Val>;
type Host<S> = RowMajorMatrix<<S as Stock>::Val>;

/// What a commitment's next matrix is made from.
enum Content<'a> {
    Evaluations(Source<'a>, Points),
    Extension(&'a [u8]),
    Random,
}

impl Scheme {
    fn commit(&self, matrices: &[(Dimensions, Content<'_>)], random: usize) -> Result<Committed> {
        let sizes: Vec<_> = matrices.iter().map(|matrix| matrix.0).collect();
        let borrowed = matrices.iter().map(|(size, content)| match content {
            Content::Evaluations(source, _) => self.extension_bytes(source.size().into()),
            _ => size.height * size.width * self.base.width(),
        });
        self.lease(self.committed_bytes(&sizes)? + borrowed.max().unwrap_or(0), Some(self.home()?), |session| {
            session.lease.phase(info_span!("extend and commit"), || {
                let mut draft = session.draft(&sizes, random)?;
                matrices.iter().try_for_each(|(_, content)| match content {
                    Content::Evaluations(source, points) => draft.extend(*source, points, None, None),
                    Content::Extension(bytes) => draft.upload(bytes),
                    Content::Random => draft.complete(0),
                })?;
                draft.finish()
            })
        })
    }

    /// Refuses commitments that this scheme did not make, or cannot open at these points.
    fn expect_rounds<E>(&self, rounds: &[Round<'_, E>]) -> Result<()> {
        for (committed, points) in rounds {
            committed.failure.get().cloned().map_or(Ok(()), Err)?;
            self.expect_own(committed)?;
            if points.len() != committed.places.len() {
                bail!(InvalidLength, "{} lists of points are for {} matrices", points.len(), committed.places.len());
            }
            for (place, points) in committed.places.iter().zip(points) {
                let log_height = committed.blocks[place.block].height().ilog2() as usize;
                self.expect_openable(log_height - committed.log_blowup, points.len())?;
            }
        }
        for (committed, _) in rounds.iter().filter(|(committed, _)| committed.places[0].random > 0) {
            if committed.was_opened.swap(true, Ordering::Relaxed) {
                bail!(InvalidArgument, "a hiding commitment's masks are for one opening, so commit again");
            }
        }
        Ok(())
    }

    pub(crate) fn expect_own(&self, committed: &Committed) -> Result<()> {
        if (committed.log_blowup, committed.tree.shape().function()) != (self.fri.log_blowup, &self.trees.function) {
            bail!(InvalidArgument, "a commitment was made with another blowup or hash");
        }
        Ok(())
    }
}

impl<S: Stock> Accelerated<S> {
    fn commit_to(&self, matrices: Vec<(Domain<S>, Host<S>)>, is_secret: bool) -> Result<(Cap<S>, Committed)> {
        let (scheme, random) = (&*self.scheme, self.scheme.random_columns.filter(|_| is_secret));
        let contents = matrices.iter().map(|(domain, matrix)| {
            let source = Source::of(&matrix.values, matrix.width)?;
            let rows = source.size().0;
            if rows << usize::from(random.is_some()) != domain.size() {
                bail!(InvalidLength, "a matrix of {rows} rows does not fit a domain of {} points", domain.size());
            }
            let points = Points { shift: scalar::<S::Val>(&domain.shift()), order: Order::Natural };
            Ok((
                scheme.extended(domain.log_size(), matrix.width + random.unwrap_or(0))?,
                Content::Evaluations(source, points),
            ))
        });
        let committed = scheme.commit(&contents.collect::<Result<Vec<_>>>()?, random.unwrap_or(0))?;
        matrices.into_iter().for_each(|(_, matrix)| discard(matrix.values));
        Ok((S::Mmcs::commitment(&committed.cap), committed))
    }
}

impl<S: StockFor<C>, C: PapilioChallenger<S::Val> + CanObserve<Cap<S>>> Pcs<S::Challenge, C> for Accelerated<S> {
    type Domain = Domain<S>;
    type Commitment = Cap<S>;
    type ProverData = Committed;
    type Proof = S::Opening;
    type Error = S::Error;
    type ProverError = Error;

    fn natural_domain_for_degree(&self, degree: usize) -> Domain<S> {
        TwoAdicMultiplicativeCoset::new(S::Val::ONE, log2_strict_usize(degree)).expect("the field has such a subgroup")
    }

    fn commit(&self, evaluations: impl IntoIterator<Item = (Domain<S>, Host<S>)>) -> Result<(Cap<S>, Committed)> {
        self.commit_to(evaluations.into_iter().collect(), true)
    }

    fn open(
        &self,
        requests: Vec<OpeningRequest<'_, Committed, S::Challenge>>,
        challenger: &mut C,
    ) -> Result<(OpenedValues<S::Challenge>, S::Opening)> {
        let rounds: Vec<_> = requests.into_iter().map(|request| (request.prover_data, request.points)).collect();
        let blocks = || rounds.iter().flat_map(|(committed, _)| &committed.blocks);
        let Some(height) = blocks().map(|block| block.height()).max() else {
            bail!(InvalidArgument, "there is no commitment to open");
        };
        self.scheme.expect_rounds(&rounds)?;
        let (bytes, before) =
            (self.scheme.opening_bytes(height, blocks().map(|block| block.width()).sum()), &*challenger);
        let (opened, after) = self.scheme.lease(bytes, Some(rounds[0].0.device()), |session| {
            let mut grinder = Grinder { challenger: before.clone(), search: &session.search };
            let opening = Opening::<S>::new(session, &rounds)?;
            Ok(((opening.values(), opening.prove(&mut grinder)?), grinder.challenger))
        })?;
        *challenger = after;
        Ok(opened)
    }

    fn verify(
        &self,
        claims: Vec<CommitmentOpening<S::Challenge, Cap<S>, Domain<S>>>,
        proof: &S::Opening,
        challenger: &mut C,
    ) -> Result<(), S::Error> {
        self.stock().0.verify(claims, proof, challenger)
    }
}

impl<S: StockFor<C>, C: PapilioChallenger<S::Val> + CanObserve<Cap<S>>> UnivariateStarkPcs<S::Challenge, C>
    for Accelerated<S>
{
    type EvaluationsOnDomain<'a> = BitReversedMatrixView<DenseMatrix<S::Val, Downloaded<S::Val>>>;

    const ZK: bool = S::ZK;

    fn log_max_trace_height(&self) -> usize {
        S::Val::TWO_ADICITY
    }

    fn log_min_trace_height(&self) -> usize {
        0
    }

    fn commit_preprocessing(
        &self,
        evaluations: impl IntoIterator<Item = (Domain<S>, Host<S>)>,
    ) -> Result<(Cap<S>, Committed)> {
        // A verifier makes the same commitment, so where others have random rows it has zeros.
        let padded = |(domain, matrix): (_, Host<S>)| match matrix.width {
            width @ 1.. if S::ZK => (domain, RowMajorMatrix::new(matrix.with_zero_cols(width).values, width)),
            _ => (domain, matrix),
        };
        self.commit_to(evaluations.into_iter().map(padded).collect(), false)
    }

    fn get_quotient_ldes(
        &self,
        evaluations: impl IntoIterator<Item = (Domain<S>, Host<S>)>,
        chunks: usize,
    ) -> Result<Vec<Host<S>>> {
        let (stock, dft) = self.scheme.pool().map(|_| self.stock())?;
        let extended = stock.get_quotient_ldes(evaluations, chunks);
        dft.last_fallback().map_or(Ok(()), Err)?;
        extended.map_err(|error| Error::new(ErrorKind::InvalidArgument, format!("{error:?}")))
    }

    fn commit_ldes(&self, matrices: Vec<Host<S>>) -> Result<(Cap<S>, Committed)> {
        let random = self.scheme.random_columns.unwrap_or(0);
        let contents = matrices.iter().map(|matrix| {
            let (height, width) = Source::of(&matrix.values, matrix.width)?.size();
            if height >> self.scheme.fri.log_blowup == 0 || width <= random {
                bail!(InvalidLength, "a matrix of {height} rows and {width} columns is no extension of this scheme's");
            }
            Ok((Dimensions { height, width }, Content::Extension(as_bytes(&matrix.values))))
        });
        let committed = self.scheme.commit(&contents.collect::<Result<Vec<_>>>()?, random)?;
        Ok((S::Mmcs::commitment(&committed.cap), committed))
    }

    /// It cannot return a device's failure. It then gives zeros, and opening the commitment returns the error.
    fn get_evaluations_on_domain<'a>(
        &self,
        committed: &'a Committed,
        index: usize,
        domain: Domain<S>,
    ) -> Self::EvaluationsOnDomain<'a> {
        let (shift, rows) = (scalar::<S::Val>(&domain.shift()), domain.size());
        let Dimensions { height, width } = committed.size(index).expect("the commitment has that matrix");
        let is_committed = shift == *self.scheme.base.generator() && rows <= height;
        let whole = rows.max(height) * width * size_of::<S::Val>();
        let bytes = whole.min(2 * PART_BYTES) + if is_committed { 0 } else { 2 * whole };
        let downloaded = self.scheme.lease(bytes, Some(committed.device()), |session| {
            let download = || Downloaded::of(session, session.evaluations(committed, index, &shift, rows)?.batch()?);
            session.lease.phase(info_span!("download"), download)
        });
        let values = downloaded.unwrap_or_else(|error| {
            committed.failure.get_or_init(|| error);
            Downloaded::zeros(rows * width)
        });
        BitReversalPerm::new_view(DenseMatrix::new(values, width))
    }

    fn open_with_preprocessing(
        &self,
        requests: Vec<OpeningRequest<'_, Committed, S::Challenge>>,
        challenger: &mut C,
        _: Option<usize>,
    ) -> Result<(OpenedValues<S::Challenge>, S::Opening)> {
        self.open(requests, challenger)
    }

    fn verify_with_preprocessing(
        &self,
        claims: Vec<CommitmentOpening<S::Challenge, Cap<S>, Domain<S>>>,
        proof: &S::Opening,
        challenger: &mut C,
        preprocessed: Option<usize>,
    ) -> Result<(), S::Error> {
        self.stock().0.verify_with_preprocessing(claims, proof, challenger, preprocessed)
    }

    fn get_opt_randomization_poly_commitment(
        &self,
        domains: impl IntoIterator<Item = Domain<S>>,
    ) -> Result<Option<(Cap<S>, Committed)>> {
        let Some(random) = self.scheme.random_columns else { return Ok(None) };
        let width = self.scheme.field.degree() + random;
        let contents =
            domains.into_iter().map(|domain| Ok((self.scheme.extended(domain.log_size(), width)?, Content::Random)));
        let committed = self.scheme.commit(&contents.collect::<Result<Vec<_>>>()?, random)?;
        Ok(Some((S::Mmcs::commitment(&committed.cap), committed)))
    }

    fn build_periodic_lde_table(
        &self,
        columns: &[Vec<S::Val>],
        trace: Domain<S>,
        quotient: Domain<S>,
    ) -> PeriodicLdeTable<S::Val> {
        build_periodic_lde_table_two_adic(&Radix2DitParallel::default(), columns, &trace, &quotient)
    }
}
