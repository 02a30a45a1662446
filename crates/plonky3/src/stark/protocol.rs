//! One try at a proof, on one device: commitments and challenges in turn, and then the opening.

use p3_batch_stark::proof::OpenedValuesWithLookups;
use p3_batch_stark::{BatchCommitments, BatchOpenedValues};
use p3_challenger::CanObserve;
use p3_dft::Radix2DitParallel;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_field::{Field, TwoAdicField};
use p3_fri::build_periodic_lde_table_two_adic;
use p3_lookup::LookupTerminal;
use p3_uni_stark::{OpenedValues, PreprocessedOpenedValues};
use p3_util::reverse_bits_len;
use papilio::Result;
use papilio_hal::bail;

use super::check::{Challenges, expect_satisfied, verdict};
use super::phases::Job;
use super::sizes::Sizes;
use super::statement::Statement;
use super::table::{Analysis, Outline, Table};
use super::transcript::Transcript;
use crate::challenger::Grinder;
use crate::field::{as_bytes, from_bytes, scalar};
use crate::mmcs::sealed::Digests;
use crate::pcs::{Cap, Committed, Opening, Round, Scheme, Session};
use crate::trace::Source;
use crate::{PapilioChallenger, PapilioField, Stock};

/// The members of a `BatchProof`, of which uni-stark's proof has some.
pub(super) struct Parts<S: Stock> {
    pub commitments: BatchCommitments<Cap<S>>,
    pub opened_values: BatchOpenedValues<S::Challenge>,
    pub opening_proof: S::Opening,
    pub lookup_terminals: Vec<Option<LookupTerminal<S::Challenge>>>,
    pub degree_bits: Vec<usize>,
    pub lookup_pow_witness: Option<S::Val>,
    pub ood_pow_witness: S::Val,
}

impl<S: Stock, C: PapilioChallenger<S::Val> + CanObserve<Cap<S>>> Statement<'_, S, C> {
    /// `analyses` may still be at work while the traces are committed to.
    pub fn prove_on<'a>(
        &self,
        session: &Session<'_>,
        main_sizes: &[papilio::hash::Dimensions],
        analyses: impl Fn() -> Result<&'a [Analysis<S::Val>]>,
        is_first: bool,
    ) -> Result<Parts<S>> {
        let (scheme, outlines, cap) =
            (self.scheme, self.outlines(), |committed: &Committed| S::Mmcs::commitment(&committed.cap));
        let jobs_of = |analyses: &'a [Analysis<S::Val>]| {
            self.tables
                .iter()
                .zip(analyses)
                .map(|(table, analysis)| job(scheme, table, analysis))
                .collect::<Result<Vec<_>>>()
        };
        if is_first {
            session.prepare(&jobs_of(analyses()?)?)?;
        }
        let (main, copies) = session.commit_traces(&outlines, main_sizes)?;
        let (analyses, mut challenger) =
            (analyses()?, Grinder { challenger: self.challenger.clone(), search: &session.search });
        let (mut jobs, log_quotients) =
            (jobs_of(analyses)?, analyses.iter().map(|air| air.log_quotient).collect::<Vec<_>>());
        let sizes = Sizes::of(scheme, &outlines, &log_quotients)?;
        let (mut transcript, (mut of_lookups, lookup_pow_witness)) =
            Transcript::begin(&mut challenger, self, cap(&main), log_quotients[0]);

        jobs.iter_mut().zip(&of_lookups).for_each(|(job, own)| job.parameters.extend(own.iter().map(scalar::<S::Val>)));
        let (lookups, sums) = (!sizes.lookups.is_empty())
            .then(|| session.commit_lookups(&jobs, copies, &sizes.lookups))
            .transpose()?
            .unzip();
        let sums = sums.unwrap_or_else(|| vec![None; jobs.len()]);
        let sums: Vec<Option<S::Challenge>> = sums.into_iter().map(|sum| Some(from_bytes(&sum?)[0])).collect();
        if !sums.iter().flatten().copied().sum::<S::Challenge>().is_zero() {
            bail!(
                InvalidValue,
                "the lookups do not balance: some tuple is sent and received different numbers of times"
            );
        }
        for ((job, challenges), sum) in jobs.iter_mut().zip(&mut of_lookups).zip(&sums) {
            job.parameters.extend(sum.iter().map(scalar::<S::Val>));
            challenges.extend(sum);
        }
        let alpha =
            transcript.after_lookups(lookups.as_ref().map(cap), &sums.iter().flatten().copied().collect::<Vec<_>>());

        let quotient = session.commit_quotients(
            &jobs,
            [Some(&main), lookups.as_ref()],
            &scalar::<S::Val>(&alpha),
            &sizes.quotient,
        )?;
        let random = scheme.random_columns.map(|_| session.commit_random(&sizes.random)).transpose()?;
        let (zeta, ood_pow_witness) = transcript.after_quotient(cap(&quotient), random.as_ref().map(cap));

        let points = |table: &Outline<'_>, has_next: bool| {
            [zeta, zeta * S::Val::two_adic_generator(table.log_rows)][..1 + usize::from(has_next)].to_vec()
        };
        let preprocessed = |owners: &[usize]| {
            owners.iter().map(|&owner| points(outlines[owner], outlines[owner].opens_next[1])).collect::<Vec<_>>()
        };
        let with_lookups = outlines.iter().filter(|table| table.layout.permutation_width > 0);
        let rounds: [Option<Round<'_, S::Challenge>>; 5] = [
            random.as_ref().map(|random| (random, vec![vec![zeta]; jobs.len()])),
            Some((&main, outlines.iter().map(|table| points(table, table.opens_next[0])).collect())),
            Some((&quotient, vec![vec![zeta]; sizes.quotient.len()])),
            self.preprocessed.as_ref().map(|given| (given.0, preprocessed(&given.1))),
            lookups.as_ref().map(|lookups| (lookups, with_lookups.map(|table| points(table, true)).collect())),
        ];
        let is_there = rounds.each_ref().map(Option::is_some);
        let rounds: Vec<_> = rounds.into_iter().flatten().collect();
        let opening = Opening::<S>::new(session, &rounds)?;
        let mut values = opening.values().into_iter();
        let instances = by_table(
            &jobs,
            scheme,
            is_there.map(|is_there| is_there.then(|| values.next()).flatten().unwrap_or_default()),
        );
        let (tables, mut verdicts) = (self.tables, Vec::new());
        let check = |index: usize| {
            let challenges = Challenges { lookups: &of_lookups[index], alpha, zeta };
            verdict(&tables[index], &analyses[index], &instances[index], &challenges)
        };
        // The check needs only the values, so it runs while the device does FRI.
        let opening_proof = rayon::in_place_scope(|scope| {
            scope.spawn(|_| verdicts.extend((0..tables.len()).map(check)));
            transcript.open(|challenger| opening.prove(challenger))
        })?;
        for (index, verdict) in verdicts.into_iter().enumerate() {
            expect_satisfied(session, &tables[index], &analyses[index], verdict)
                .map_err(|error| self.name(index, error))?;
        }
        Ok(Parts {
            commitments: BatchCommitments {
                main: cap(&main),
                permutation: lookups.as_ref().map(cap),
                quotient_chunks: cap(&quotient),
                random: random.as_ref().map(cap),
            },
            opened_values: BatchOpenedValues { instances },
            opening_proof,
            lookup_terminals: sums.into_iter().map(|sum| sum.map(LookupTerminal)).collect(),
            degree_bits: self.degree_bits(),
            lookup_pow_witness,
            ood_pow_witness,
        })
    }
}

fn job<'a, F: PapilioField>(scheme: &Scheme, table: &'a Table<'a, F>, analysis: &'a Analysis<F>) -> Result<Job<'a>> {
    let (Analysis { circuit, log_quotient, .. }, log_rows) = (analysis, table.outline.log_rows);
    let [trace, coset] = [(F::ONE, 0), (F::GENERATOR, scheme.log_growth() + log_quotient)]
        .map(|(shift, more)| TwoAdicMultiplicativeCoset::new(shift, log_rows + more).expect("the size was checked"));
    let periodic = build_periodic_lde_table_two_adic(&Radix2DitParallel::default(), &analysis.periodic, &trace, &coset);
    let rows = (0..periodic.height()).map(|row| reverse_bits_len(row, periodic.height().ilog2() as usize));
    let cells = rows.flat_map(|row| (0..periodic.width()).map(move |column| (row, column)));
    Ok(Job {
        table: &table.outline,
        circuit,
        log_quotient: *log_quotient,
        parameters: table.public_values.iter().map(scalar::<F>).collect(),
        periodic: as_bytes(&cells.map(|(row, column)| *periodic.get(row, column)).collect::<Vec<F>>()).to_vec(),
        preprocessed: analysis.preprocessed.as_ref().map(|trace| Source::of(&trace.values, trace.width)).transpose()?,
    })
}

/// Sorts the values of the five commitments, each by matrix and by point, to their tables.
fn by_table<E: Clone>(
    jobs: &[Job<'_>],
    scheme: &Scheme,
    rounds: [Vec<Vec<Vec<E>>>; 5],
) -> Vec<OpenedValuesWithLookups<E>> {
    let [random, main, quotient, preprocessed, lookups] = rounds;
    let [mut random, mut main, mut quotient, mut lookups] = [random, main, quotient, lookups].map(Vec::into_iter);
    let both = |points: Option<Vec<Vec<E>>>| {
        let mut points = points.unwrap_or_default().into_iter();
        (points.next().unwrap_or_default(), points.next())
    };
    let of_table = |job: &Job<'_>| {
        let (trace_local, trace_next) = both(main.next());
        let (permutation_local, next) = both((job.circuit.lookups() > 0).then(|| lookups.next()).flatten());
        let preprocessed = job.table.preprocessed.map(|(_, index)| both(preprocessed.get(index).cloned()));
        let base_opened_values = OpenedValues {
            trace_local,
            trace_next,
            preprocessed: preprocessed.map(|(local, next)| PreprocessedOpenedValues { local, next }),
            quotient_chunks: quotient.by_ref().take(1 << (job.log_quotient + scheme.log_growth())).flatten().collect(),
            random: random.next().map(|points| both(Some(points)).0),
        };
        OpenedValuesWithLookups { base_opened_values, permutation_local, permutation_next: next.unwrap_or_default() }
    };
    jobs.iter().map(of_table).collect()
}
