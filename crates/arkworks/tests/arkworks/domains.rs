use ark_bn254::{Fr, G1Projective};
use ark_ec::PrimeGroup;
use ark_ff::{FftField, Fp64, MontBackend, MontConfig, PrimeField};
use ark_poly::{EvaluationDomain, MixedRadixEvaluationDomain, Radix2EvaluationDomain};
use papilio::{ErrorKind, devices};
use papilio_arkworks::{Accelerator, PapilioDomain};

use crate::{accelerator_on, random};

#[derive(MontConfig)]
#[modulus = "18446744069414584321"]
#[generator = "7"]
struct Goldilocks;

#[derive(MontConfig)]
#[modulus = "2013265921"]
#[generator = "31"]
struct BabyBear;

/// Two transforms of `len` values, which both kinds of domain pad or cut to their size.
fn compare<F: PrimeField>(domain: impl EvaluationDomain<F>, len: usize) {
    let values = random::<F>(len);
    assert_eq!(PapilioDomain(domain).fft(&values), domain.fft(&values), "{len} on {domain:?}");
    assert_eq!(PapilioDomain(domain).ifft(&values), domain.ifft(&values), "{len} on {domain:?}");
}

fn compare_radix_2<F: PrimeField>() {
    for (size, len) in [(1, 1), (2, 2), (8, 0), (8, 11), (64, 5), (64, 64), (1024, 1000)] {
        for offset in [F::ONE, F::GENERATOR] {
            compare(Radix2EvaluationDomain::new_coset(size, offset).unwrap(), len);
        }
    }
}

#[test]
fn radix_2_domains_and_their_cosets_match_arkworks() {
    accelerator_on(&devices::cpu()).strict().install(|| {
        compare_radix_2::<Fr>();
        compare_radix_2::<ark_bls12_381::Fr>();
        compare_radix_2::<Fp64<MontBackend<Goldilocks, 1>>>();
    });
}

#[test]
fn the_accelerator_transforms_several_polynomials_or_refuses_a_part_of_one() {
    let (accelerator, input) = (accelerator_on(&devices::cpu()), random::<Fr>(3 * 64));
    let (domain, mut values) = (Radix2EvaluationDomain::new_coset(64, Fr::GENERATOR).unwrap(), input.clone());
    assert_eq!(accelerator.fft(&domain, &mut values[1..]).unwrap_err().kind(), ErrorKind::InvalidLength);
    accelerator.fft(&domain, &mut values).unwrap();
    assert_eq!(values, input.chunks(64).flat_map(|polynomial| domain.fft(polynomial)).collect::<Vec<_>>());
    accelerator.ifft(&domain, &mut values).unwrap();
    assert_eq!(values, input);
}

#[test]
fn what_papilio_cannot_do_goes_to_arkworks_visibly() {
    let accelerator = accelerator_on(&devices::cpu());
    let expect = |count: usize, cause: &str| {
        let error = accelerator.last_fallback().unwrap();
        assert_eq!((accelerator.fallbacks(), error.kind()), (count, ErrorKind::Unsupported));
        assert!(error.to_string().contains(cause), "{error}");
    };
    accelerator.install(|| {
        compare(MixedRadixEvaluationDomain::<Fr>::new(12).unwrap(), 12);
        expect(2, "size 12");

        compare(Radix2EvaluationDomain::<Fp64<MontBackend<BabyBear, 1>>>::new(8).unwrap(), 8);
        expect(4, "Montgomery form");

        let domain = Radix2EvaluationDomain::<Fr>::new(2).unwrap();
        let points = [G1Projective::generator(), G1Projective::generator() * Fr::GENERATOR];
        assert_eq!(PapilioDomain(domain).fft(&points), domain.fft(&points));
        expect(5, "not the domain's field");
    });
}

#[test]
fn a_strict_accelerator_panics_and_the_outer_one_is_current_again() {
    let (outer, strict) = (accelerator_on(&devices::cpu()), accelerator_on(&devices::cpu()).strict());
    let mixed = || compare(MixedRadixEvaluationDomain::<Fr>::new(12).unwrap(), 12);
    outer.install(|| {
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| strict.install(mixed))).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains("size 12"));
        mixed();
        assert_eq!(Accelerator::current().unwrap().fallbacks(), 2);
    });
}
