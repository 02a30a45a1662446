//! Seeded calls with extreme arguments. Each must work or give a short typed error, and none may
//! panic or ask the allocator for much.

mod bitslice;
mod fields;
mod pool;
mod vectors;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use papilio::{Device, ErrorKind, Field, Result, Scalar, devices};
use papilio_conformance::data::Rng;

/// No test of this program has a use for more at once.
const MOST_BYTES: usize = 48 << 20;

static LARGEST_REQUEST: AtomicUsize = AtomicUsize::new(0);

struct Watching;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_REQUEST.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

/// One round of a fuzzer, which tells whether its main call was accepted.
type Round = fn(&mut Rng, &Device) -> bool;

const FUZZERS: [(&str, Round); 7] = [
    ("text", fields::text),
    ("primes", fields::primes),
    ("scalars", fields::scalars),
    ("vectors", vectors::operations),
    ("layouts", bitslice::layouts),
    ("pool transforms", pool::transforms),
    ("pool vectors", pool::vectors),
];

fn fuzz(seeds: Range<u64>) {
    let device = devices::cpu();
    device.set_memory_limit(4 << 20);
    for (name, round) in FUZZERS {
        let accepted = seeds.clone().filter(|&seed| {
            let outcome = catch_unwind(AssertUnwindSafe(|| round(&mut Rng::new(seed), &device)));
            let largest = LARGEST_REQUEST.load(Ordering::Relaxed);
            assert!(largest <= MOST_BYTES, "{name} with seed {seed} asked for {largest} bytes");
            outcome.unwrap_or_else(|_| panic!("{name} fails with seed {seed}"))
        });
        let (accepted, all) = (accepted.count(), seeds.clone().count());
        println!("{name}: {accepted} of {all} accepted");
        assert!((all / 50..=all - all / 50).contains(&accepted), "{name} tries only one side of its checks");
    }
}

#[test]
fn quick() {
    fuzz(0..500);
}

#[test]
#[ignore = "takes a minute or more"]
fn long_fuzzing() {
    fuzz(500..100_000);
}

/// The value, or else nothing, given that the error is short and of one of these kinds.
#[track_caller]
fn accepted<T>(result: Result<T>, kinds: &[ErrorKind]) -> Option<T> {
    let error = match result {
        Ok(value) => return Some(value),
        Err(error) => error,
    };
    assert!(kinds.contains(&error.kind()) && (10..2000).contains(&error.to_string().len()), "{error:?}");
    None
}

/// Mostly small, and else at or beside a power of two where products and sums wrap.
fn size(rng: &mut Rng) -> usize {
    match rng.below(5) {
        0 => 1_usize
            .unbounded_shl(rng.choose(&[31, 32, 33, 48, 60, 61, 62, 63, 64]))
            .wrapping_add(rng.below(3))
            .wrapping_sub(1),
        1 => rng.below(3),
        2 => 1 << rng.below(5),
        _ => rng.below(12),
    }
}

fn field(rng: &mut Rng) -> Field<u8> {
    const NAMES: [&str; 8] = ["goldilocks", "babybear", "bn254", "bls12-377", "koalabear-quartic", "3", "5", "65537"];
    let field = papilio::fields::by_name(rng.choose(&NAMES)).unwrap();
    if rng.below(3) == 0 { field.montgomery() } else { field }
}

/// Mostly an element of `field`, and else a value at or far past its edge.
fn scalar(rng: &mut Rng, field: &Field<u8>) -> Scalar {
    match rng.below(12) {
        0 => field.modulus(),
        1 => Scalar::from_le_bytes(&vec![0xff; rng.choose(&[8, 32, 97, 5000])]),
        2 => Scalar::from_coefficients(vec![rng.next_u64() >> rng.below(64); rng.choose(&[2, 5, 3000])]),
        3 => field.neg(&Scalar::one()),
        4 | 5 => Scalar::from(rng.next_u64() % 3),
        _ => field.decode(&rng.elements(field, 1)),
    }
}
