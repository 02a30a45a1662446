//! Opening commitments: their values at the points, and the codewords whose low degree proves those.

use std::collections::BTreeMap;
use std::ops::Range;

use p3_challenger::CanObserve;
use p3_commit::OpenedValues;
use p3_field::{ExtensionField, PrimeCharacteristicRing};
use p3_fri::{PcsProverTranscript, PcsShape};
use papilio::fri::{Coset, OpeningPoint};
use papilio::{Batch, Buffer, Layout, Order, Result, View};
use tracing::info_span;

use super::commit::{Committed, Place};
use super::extension::Points;
use super::scheme::Session;
use super::{Cap, Stock, low_degree};
use crate::challenger::Grinder;
use crate::field::{from_bytes, scalar};
use crate::{PapilioChallenger, PapilioElement, PapilioField};

/// With fewer columns, reading all rows takes no longer than extending their sum.
const LEAST_EXTENDED_COLUMNS: usize = 256;

/// A commitment, and the points for each of its matrices.
pub(crate) type Round<'a, E> = (&'a Committed, Vec<Vec<E>>);

/// The values at the points, before they are proved.
pub(crate) struct Opening<'a, S: Stock> {
    session: &'a Session<'a>,
    rounds: &'a [Round<'a, S::Challenge>],
    points: Prepared<S::Challenge>,
    values: OpenedValues<S::Challenge>,
}

impl<'a, S: Stock> Opening<'a, S> {
    pub fn new(session: &'a Session<'a>, rounds: &'a [Round<'a, S::Challenge>]) -> Result<Self> {
        session.lease.phase(info_span!("open"), || {
            let points = prepare::<S::Val, _>(session, rounds)?;
            let values = rounds.iter().map(|round| values_of(session, round, &points)).collect::<Result<_>>()?;
            Ok(Self { session, rounds, points, values })
        })
    }

    /// Those of the caller's columns.
    pub fn values(&self) -> OpenedValues<S::Challenge> {
        self.values_of_columns(false)
    }

    fn values_of_columns(&self, are_random: bool) -> OpenedValues<S::Challenge> {
        let of_matrix = |(points, place): (&Vec<Vec<_>>, &Place)| {
            let parts = points.iter().map(|values| values.split_at(values.len() - place.random));
            parts.map(|(own, random)| if are_random { random } else { own }.to_vec()).collect()
        };
        let rounds = self.values.iter().zip(self.rounds);
        rounds.map(|(matrices, round)| matrices.iter().zip(&round.0.places).map(of_matrix).collect()).collect()
    }

    pub fn prove<C: PapilioChallenger<S::Val> + CanObserve<Cap<S>>>(
        self,
        challenger: &mut Grinder<'_, C>,
    ) -> Result<S::Opening> {
        let (of_random_columns, Self { session, rounds, points, values }) = (self.values_of_columns(true), self);
        let mut transcript =
            PcsProverTranscript::new(challenger, PcsShape::from_opened_values(&session.scheme.fri, &values));
        transcript.claimed_openings(&values);
        let (alpha, witness) = transcript.batch_phase();
        let proof = transcript.delegate(|challenger| {
            let combine = || codewords::<S::Val, _>(session, rounds, &values, points, alpha);
            let codewords = session.lease.phase(info_span!("combine"), combine)?;
            let commitments: Vec<_> = rounds.iter().map(|round| round.0).collect();
            low_degree::prove::<S, C>(session, codewords, &commitments, witness.unwrap_or(S::Val::ZERO), challenger)
        });
        transcript.finish();
        Ok(S::opening(of_random_columns, proof?))
    }
}

/// Each distinct point, for the tallest matrix that is opened there.
struct Prepared<E>(Vec<(E, OpeningPoint<u8>)>);

impl<E: PartialEq> Prepared<E> {
    fn at(&self, point: &E) -> &OpeningPoint<u8> {
        &self.0.iter().find(|(known, _)| known == point).expect("every point is prepared").1
    }
}

fn prepare<F: PapilioField, E: ExtensionField<F>>(
    session: &Session<'_>,
    rounds: &[Round<'_, E>],
) -> Result<Prepared<E>> {
    let mut heights: Vec<(E, usize)> = Vec::new();
    for (committed, points) in rounds {
        for (place, points) in committed.places.iter().zip(points) {
            heights.extend(points.iter().map(|&point| (point, committed.blocks[place.block].height())));
        }
    }
    heights.sort_by_key(|&(_, height)| std::cmp::Reverse(height));
    let mut prepared = Vec::new();
    for (point, height) in heights {
        if prepared.iter().all(|(known, _)| *known != point) {
            let coset = Coset::new(session.scheme.base.generator(), height.ilog2());
            prepared.push((point, session.ops.point(session.stream, &coset, &scalar::<F>(&point))?));
        }
    }
    Ok(Prepared(prepared))
}

/// By matrix and by point. Each block is read once, for the points of all its matrices.
fn values_of<E: PapilioElement>(
    session: &Session<'_>,
    (committed, points): &Round<'_, E>,
    prepared: &Prepared<E>,
) -> Result<Vec<Vec<Vec<E>>>> {
    let mut of_blocks: Vec<Vec<E>> = vec![Vec::new(); committed.blocks.len()];
    let mut slots = Vec::new();
    for (place, points) in committed.places.iter().zip(points) {
        let known = &mut of_blocks[place.block];
        let slot = |point: &E| {
            known.iter().position(|known| known == point).unwrap_or_else(|| {
                known.push(*point);
                known.len() - 1
            })
        };
        slots.push(points.iter().map(slot).collect::<Vec<_>>());
    }
    let queued = committed.blocks.iter().zip(&of_blocks).map(|(block, points)| {
        let points: Vec<_> = points.iter().map(|point| prepared.at(point)).collect();
        session.ops.open(session.stream, block.rows(..block.height() >> committed.log_blowup)?.raw(), &points)
    });
    let download = |values: &Buffer<u8>| Ok(from_bytes::<E>(&session.stream.download(values)?));
    let values = queued.collect::<Result<Vec<_>>>()?.iter().map(download).collect::<Result<Vec<_>>>()?;
    let of_matrix = |(Place { block, columns, .. }, slots): (&Place, Vec<usize>)| {
        let at = |slot: usize| values[*block][slot * committed.blocks[*block].width()..][columns.clone()].to_vec();
        slots.into_iter().map(at).collect()
    };
    Ok(committed.places.iter().zip(slots).map(of_matrix).collect())
}

/// Adjacent columns of a block that are opened at the same points, with their values there.
struct Claim<'a, E> {
    committed: &'a Committed,
    block: usize,
    columns: Range<usize>,
    points: &'a [E],
    values: Vec<Vec<E>>,
}

/// For each height from the tallest down, the DEEP quotients of its columns at their points, times powers of `alpha`.
fn codewords<F: PapilioField, E: ExtensionField<F>>(
    session: &Session<'_>,
    rounds: &[Round<'_, E>],
    values: &OpenedValues<E>,
    prepared: Prepared<E>,
    alpha: E,
) -> Result<Vec<Buffer<u8>>> {
    let mut by_height: BTreeMap<usize, Vec<Claim<'_, E>>> = BTreeMap::new();
    for ((committed, points), values) in rounds.iter().zip(values) {
        for ((Place { block, columns, .. }, points), values) in committed.places.iter().zip(points).zip(values) {
            let claims = by_height.entry(committed.blocks[*block].height()).or_default();
            match claims.last_mut() {
                // The powers go on from one matrix to the next, so the chunks of a quotient take one pass.
                Some(last)
                    if std::ptr::eq(last.committed, *committed)
                        && (last.columns.end, last.points, points.len()) == (columns.start, points, 1) =>
                {
                    last.columns.end = columns.end;
                    last.values[0].extend(&values[0]);
                }
                _ => claims.push(Claim {
                    committed,
                    block: *block,
                    columns: columns.clone(),
                    points,
                    values: values.clone(),
                }),
            }
        }
    }
    let Session { ops, stream, scheme, .. } = session;
    let widest = by_height.values().flatten().map(|claim| claim.columns.len()).max().unwrap_or(0);
    let powers = ops.powers(stream, &scalar::<F>(&alpha), widest)?;
    let codeword = |(&height, claims): (&usize, &Vec<Claim<'_, E>>)| {
        let (sum, mut scale) = (stream.zeroed(&scheme.field, height)?, E::ONE);
        for Claim { committed, block, columns, points, values } in
            claims.iter().filter(|claim| !claim.points.is_empty())
        {
            let matrix = committed.blocks[*block].columns(columns.clone())?;
            let combined = combine(session, matrix, height >> committed.log_blowup, powers.slice(..columns.len())?)?;
            for (point, values) in points.iter().zip(values) {
                let value = values.iter().rev().fold(E::ZERO, |sum, &value| sum * alpha + value);
                ops.add_deep_quotient(
                    stream,
                    &combined,
                    prepared.at(point),
                    [&value, &scale].map(scalar::<F>).each_ref(),
                    &sum,
                )?;
                scale *= alpha.exp_u64(columns.len() as u64);
            }
        }
        Ok(sum)
    };
    by_height.iter().rev().map(codeword).collect()
}

/// The weighted sum of columns that have `degree` coefficients. Of a wide matrix it reads only so many rows, and extends their sum.
fn combine(session: &Session<'_>, matrix: Batch<'_, u8>, degree: usize, weights: View<'_, u8>) -> Result<Buffer<u8>> {
    let (Session { ops, stream, scheme, .. }, height) = (session, matrix.length());
    if matrix.count() < LEAST_EXTENDED_COLUMNS {
        return ops.combine(stream, matrix.raw(), weights);
    }
    let first_rows = Batch::new(matrix.view(), Layout::ColumnMajor, degree, matrix.count(), height)?;
    let known = ops.combine(stream, first_rows.raw(), weights)?.reinterpret(&scheme.base)?;
    let (width, shift) = (scheme.field.degree(), scheme.base.generator());
    // SAFETY: `evaluate` writes all of the first, from the part that `interpolate` writes, and the transposition the second.
    let (columns, rows) = unsafe { (session.scratch(height * width)?, session.scratch(height * width)?) };
    let points = Points { shift: shift.clone(), order: Order::BitReversed };
    session.interpolate(known.rows_of(width)?.raw(), &points, columns.view())?;
    session.evaluate(columns.view(), [degree, width], shift)?;
    ops.base().transpose(stream, columns.columns(width)?, rows.rows_of(width)?)?;
    rows.reinterpret(&scheme.field)
}
