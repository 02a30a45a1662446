//! Whole proofs: the devices' sums, blinded and verified.

use std::fmt;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use papilio::curve::Point;
use papilio::{Error, ErrorKind, Pool, Result, Scalar};
use papilio_hal::bail;
use papilio_hal::internal::fork;
use papilio_pool::internal::blames_device;
use tracing::{Span, info_span};

use crate::dealing::deal;
use crate::share::Share;
use crate::{Key, Query};

/// A key on the devices of a pool. Any number of threads may prove with it at once.
pub struct Prover {
    key: Key,
    pool: Pool,
    shares: Vec<Share>,
}

/// A proof that has been verified.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// In G1.
    pub a: Point,
    /// In G2.
    pub b: Point,
    /// In G1.
    pub c: Point,
    /// The statement that it proves: the assignment's public values.
    pub public: Vec<Scalar>,
}

impl Prover {
    /// Uploads as much of the key as fits. `on_progress` is told the part of that which is done, from 0 to 1.
    pub fn new(pool: &Pool, key: Key, on_progress: &(dyn Fn(f64) + Sync)) -> Result<Self> {
        fork::check()?;
        key.constants.expect_finite()?;
        let (mut hands, mut failed) = (deal(pool, &key, &[])?, Vec::new());
        loop {
            let kept = hands.iter().flat_map(|hand| &hand.parts[..hand.kept]);
            let (total, done) = (kept.map(|part| part.bytes(&key)).sum::<usize>().max(1), AtomicUsize::new(0));
            let on_loaded = |bytes| {
                on_progress((done.fetch_add(bytes, Ordering::Relaxed) + bytes).min(total) as f64 / total as f64)
            };
            let loaded = side_by_side(&hands, |hand| Share::load(hand, &key, pool, &on_loaded));
            let loaded = loaded.into_iter().zip(&hands).map(|(share, hand)| share.map_err(|error| (error, hand)));
            match loaded.collect() {
                Ok(shares) => return Ok(Self { key, pool: pool.clone(), shares }),
                Err((error, hand)) if blames_device(&error) => {
                    failed.push(hand.home.clone());
                    hands = deal(pool, &key, &failed).map_err(|_| error)?;
                }
                Err((error, _)) => return Err(error),
            }
        }
    }

    /// The key.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Proves an assignment, given as its bytes. `blinding` is r and s, which otherwise come from the operating system.
    pub fn prove(&self, assignment: &[u8], blinding: Option<[Scalar; 2]>) -> Result<Proof> {
        fork::check()?;
        let (key, field) = (&self.key, &self.key.assigned);
        let _span = info_span!("groth16", wires = key.wires, rows = key.quotient.size()).entered();
        if assignment.len() != key.wires * field.width() {
            let count = assignment.len() / field.width();
            bail!(InvalidLength, "the witness has {count} values, but the key's circuit has {} wires", key.wires);
        }
        let mut public = field.scalars(&assignment[..key.inputs() * field.width()])?;
        if !public.remove(0).is_one() {
            bail!(InvalidValue, "the witness's first value must be the constant 1");
        }
        let blinding = blinding.map_or_else(|| Ok::<_, Error>([self.random()?, self.random()?]), Ok)?;
        if blinding.iter().any(|value| field.check(value).is_err()) {
            bail!(InvalidValue, "the randomness is not two reduced values of {field}");
        }

        let mut masks = Ok(Default::default());
        let sums = rayon::in_place_scope(|scope| {
            scope.spawn(|_| masks = self.masks(&blinding));
            side_by_side(&self.shares, |share| share.sums(key, &self.pool, assignment))
        });
        let sums = sums.into_iter().collect::<Result<Vec<_>>>()?.concat();
        let masks = masks?;
        // That error would show the sum, which comes from the witness.
        let wrong = |_| Error::new(ErrorKind::DeviceFailure, "a device gave a sum that is not on the curve");
        let proof = info_span!("blind").in_scope(|| self.blind(&sums, &blinding, &masks, public)).map_err(wrong)?;
        info_span!("verify").in_scope(|| key.verifier.verify(&proof)).map(|()| proof)
    }

    /// r delta and s delta, which need not wait for the devices.
    fn masks(&self, [r, s]: &[Scalar; 2]) -> Result<[Point; 2]> {
        let Key { g1, g2, constants, .. } = &self.key;
        Ok([g1.mul(&constants.delta_g1, r)?, g2.mul(&constants.delta_g2, s)?])
    }

    fn blind(
        &self,
        sums: &[(Query, Point)],
        [r, s]: &[Scalar; 2],
        [a_mask, b_mask]: &[Point; 2],
        public: Vec<Scalar>,
    ) -> Result<Proof> {
        let Key { g1, constants, .. } = &self.key;
        let total = |wanted: Query, more: &[&Point]| {
            let own = sums.iter().filter(|(query, _)| *query == wanted).map(|(_, sum)| sum);
            self.key.curve(wanted).sum(own.chain(more.iter().copied()))
        };
        let a_and_multiple = || {
            let a = total(Query::A, &[&constants.alpha_g1, a_mask])?;
            g1.mul(&a, s).map(|multiple| (a, multiple))
        };
        // C has r B - r s delta, which is r times B before its blinding.
        let b_multiple = || g1.mul(&total(Query::B1, &[&constants.beta_g1])?, r);
        let (a, b_multiple) = rayon::join(a_and_multiple, b_multiple);
        let ((a, a_multiple), b) = (a?, total(Query::B2, &[&constants.beta_g2, b_mask])?);
        Ok(Proof { a, b, c: total(Query::C, &[&total(Query::H, &[])?, &a_multiple, &b_multiple?])?, public })
    }

    fn random(&self) -> Result<Scalar> {
        // Twice the bits of the modulus leave no bias that matters.
        let mut bytes = vec![0; 2 * self.key.assigned.width()];
        if let Err(error) = getrandom::fill(&mut bytes) {
            bail!(Unavailable, "the operating system gives no randomness: {error}");
        }
        Ok(Scalar::from_biguint(Scalar::from_le_bytes(&bytes).biguint() % self.key.assigned.big_modulus()))
    }
}

/// Each call waits for a device, so it gets a thread and not a task of rayon's.
fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Vec<Result<R>> {
    let (span, work) = (&Span::current(), &work);
    thread::scope(|scope| {
        let start = |item| thread::Builder::new().spawn_scoped(scope, move || span.in_scope(|| work(item)));
        let others: Vec<_> = items[1..].iter().map(start).collect();
        let mut results = vec![work(&items[0])];
        for (thread, item) in others.into_iter().zip(&items[1..]) {
            results.push(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => work(item),
            });
        }
        results
    })
}

impl fmt::Debug for Prover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prover({} wires of {} on {:?})", self.key.wires, self.key.g1, self.pool)
    }
}
