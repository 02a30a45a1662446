//! FRI: folding the codewords down to a polynomial, and answering the queries.

use p3_challenger::CanObserve;
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::PrimeCharacteristicRing;
use p3_fri::{BatchMultiOpening, CommitPhaseMultiStep, FriProof, FriShape, ProverTranscript};
use p3_util::reverse_slice_index_bits;
use papilio::hash::{Dimensions, MerkleTree, Openings};
use papilio::{Buffer, Layout, Matrix, Result, Scalar};
use tracing::info_span;

use super::commit::{Committed, Place, raw_batches};
use super::scheme::Session;
use super::{Cap, Fri, Stock};
use crate::challenger::Grinder;
use crate::field::{from_bytes, scalar};
use crate::mmcs::sealed::Digests;
use crate::{PapilioChallenger, PapilioField, PapilioMmcs};

/// A round's codeword in rows that fold to one value each, its salts if there are any, and their tree.
struct Layer {
    matrices: Vec<Matrix<u8>>,
    tree: MerkleTree,
}

/// `codewords` are of distinct heights, the tallest first.
pub(super) fn prove<S: Stock, C: PapilioChallenger<S::Val> + CanObserve<Cap<S>>>(
    session: &Session<'_>,
    codewords: Vec<Buffer<u8>>,
    commitments: &[&Committed],
    batch_pow_witness: S::Val,
    challenger: &mut Grinder<'_, C>,
) -> Result<Fri<S>> {
    let log_heights: Vec<usize> = codewords.iter().map(|codeword| codeword.len().ilog2() as usize).collect();
    let shape = FriShape::new(&session.scheme.fri, &log_heights, log_heights[0]);
    let mut transcript = ProverTranscript::<_, S::Val, S::Challenge>::new(challenger, shape.clone());
    let (mut commit_phase_commits, mut commit_pow_witnesses) = (Vec::new(), Vec::new());
    let folded = session.lease.phase(info_span!("fold"), || {
        session.fold(codewords, &shape, &mut |cap| {
            let cap = S::Mmcs::commitment(cap);
            let (beta, witness) = transcript.commit_round(cap.clone());
            commit_phase_commits.push(cap);
            commit_pow_witnesses.push(witness.unwrap_or(S::Val::ZERO));
            scalar::<S::Val>(&beta)
        })
    });
    // This transcript panics unless it is played to its end, so after a failure it gets zeros.
    let mut last = vec![S::Challenge::ZERO; shape.final_poly_len];
    match &folded {
        Ok((_, values)) => last = from_bytes(values),
        Err(error) => session.search.fail(error.clone()),
    }
    for _ in commit_phase_commits.len()..shape.log_arities.len() {
        transcript.commit_round(S::Val::ZERO);
    }
    reverse_slice_index_bits(&mut last);
    let final_poly = Radix2Dit::<S::Val>::default().idft_algebra(last);
    let (queries, witness) = transcript.query_phase(&final_poly);
    transcript.finish();
    let (layers, _) = folded?;

    session.lease.phase(info_span!("answer queries"), || {
        let rows_of = |matrices: &[Matrix<u8>]| -> Vec<usize> {
            queries.iter().map(|query| query >> (log_heights[0] - matrices[0].height().ilog2() as usize)).collect()
        };
        let inputs = commitments.iter().map(|committed| (&committed.tree, &committed.blocks));
        let trees = inputs.chain(layers.iter().map(|layer| (&layer.tree, &layer.matrices)));
        let trees: Vec<_> = trees.map(|(tree, matrices)| (tree, raw_batches(matrices), rows_of(matrices))).collect();
        let trees: Vec<_> = trees.iter().map(|(tree, matrices, rows)| (*tree, &matrices[..], &rows[..])).collect();
        let mut opened = MerkleTree::open_all(session.stream, &trees)?.into_iter();
        let input = |(committed, opened): (&&Committed, _)| input_opening::<S::Val, S::Mmcs>(&committed.places, opened);
        let step = |(Layer { matrices, .. }, Openings { rows, digests }): (&Layer, _)| {
            let below = log_heights[0] - matrices[0].buffer().len().ilog2() as usize;
            let siblings = |(row, query): (&Vec<Vec<u8>>, &usize)| {
                let mut values = from_bytes(&row[0]);
                values.remove((query >> below) % values.len());
                values
            };
            let salts = rows.iter().map(|row| row[1..].iter().map(|salts| from_bytes(salts)).collect()).collect();
            let sibling_values = rows.iter().zip(&queries).map(siblings).collect();
            CommitPhaseMultiStep { sibling_values, opening_proof: S::Mmcs::proof(salts, &digests) }
        };
        Ok(FriProof {
            batch_pow_witness,
            commit_phase_commits,
            commit_pow_witnesses,
            input_openings: commitments.iter().zip(&mut opened).map(input).collect(),
            commit_phase_openings: layers.iter().zip(opened).map(step).collect(),
            final_poly,
            query_pow_witness: witness.unwrap_or(S::Val::ZERO),
        })
    })
}

/// Cuts the blocks' rows into those of their matrices, and their salts.
fn input_opening<F: PapilioField, M: PapilioMmcs<F>>(places: &[Place], opened: Openings) -> BatchMultiOpening<F, M> {
    let parts = |columns: fn(&Place) -> [usize; 2]| -> Vec<Vec<Vec<F>>> {
        let part = |blocks: &[Vec<u8>], place: &Place| {
            let [start, end] = columns(place).map(|column| column * size_of::<F>());
            from_bytes(&blocks[place.block][start..end])
        };
        opened.rows.iter().map(|blocks| places.iter().map(|place| part(blocks, place)).collect()).collect()
    };
    BatchMultiOpening {
        opened_values: parts(|place| [place.columns.start, place.columns.end]),
        opening_proof: M::proof(parts(|place| [place.columns.end, place.columns.end + M::SALTS]), &opened.digests),
    }
}

impl Session<'_> {
    /// Plays the rounds, whose challenges `challenge` gives for their caps. It returns them, and enough of the last codeword.
    fn fold(
        &self,
        codewords: Vec<Buffer<u8>>,
        shape: &FriShape,
        challenge: &mut dyn FnMut(&[u8]) -> Scalar,
    ) -> Result<(Vec<Layer>, Vec<u8>)> {
        let (Self { stream, ops, scheme, .. }, trees) = (self, &self.scheme.fri_trees);
        let (hasher, mut codewords) = (self.lease.plan(&trees.function)?, codewords.into_iter().peekable());
        let (mut codeword, mut layers) = (codewords.next().expect("something is opened"), Vec::new());
        for arity in shape.log_arities.iter().map(|log_arity| 1 << log_arity) {
            let height = codeword.len() / arity;
            let mut matrices = vec![Matrix::new(codeword, Layout::RowMajor, height, arity)?];
            if trees.salts > 0 {
                matrices.push(Matrix::new(self.random(height * trees.salts)?, Layout::RowMajor, height, trees.salts)?);
            }
            let options = trees.options(&[Dimensions { height, width: arity }])?;
            let tree = hasher.commit(stream, &raw_batches(&matrices), options)?;
            let beta = challenge(&tree.cap(stream)?);
            codeword = ops.fold(stream, matrices[0].buffer(), arity, &beta)?;
            if let Some(joining) = codewords.next_if(|next| next.len() == height) {
                ops.vec().add_scaled(stream, &codeword, &joining, scheme.field.pow(&beta, arity as u64), &codeword)?;
            }
            layers.push(Layer { matrices, tree });
        }
        Ok((layers, stream.download(codeword.slice(..shape.final_poly_len)?)?))
    }
}
