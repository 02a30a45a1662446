//! A domain whose transforms run on a device.

use std::any::{TypeId, type_name};

use ark_ff::PrimeField;
use ark_poly::EvaluationDomain;
use ark_poly::domain::DomainCoeff;
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use papilio::{Error, ErrorKind, Result};

use crate::Accelerator;

/// The domain `D`, with its transforms on the current [`Accelerator`].
///
/// Sizes that are no power of two, and vectors of anything but the field's elements, such as curve
/// points, are left to `D` in the way that [`Accelerator`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, CanonicalSerialize, CanonicalDeserialize)]
pub struct PapilioDomain<D: CanonicalSerialize + CanonicalDeserialize>(pub D);

macro_rules! delegate {
    ($($method:ident -> $output:ty),* $(,)?) => {$(
        fn $method(&self) -> $output {
            self.0.$method()
        }
    )*};
}

impl<F: PrimeField, D: EvaluationDomain<F>> EvaluationDomain<F> for PapilioDomain<D> {
    type Elements = D::Elements;

    fn new(coefficients: usize) -> Option<Self> {
        D::new(coefficients).map(Self)
    }

    fn get_coset(&self, offset: F) -> Option<Self> {
        self.0.get_coset(offset).map(Self)
    }

    fn compute_size_of_domain(coefficients: usize) -> Option<usize> {
        D::compute_size_of_domain(coefficients)
    }

    fn fft_in_place<T: DomainCoeff<F>>(&self, values: &mut Vec<T>) {
        values.resize(self.0.size(), T::zero());
        if Accelerator::attempt("an FFT", |accelerator| accelerator.fft(&self.0, elements(values)?)).is_none() {
            self.0.fft_in_place(values);
        }
    }

    fn ifft_in_place<T: DomainCoeff<F>>(&self, values: &mut Vec<T>) {
        values.resize(self.0.size(), T::zero());
        if Accelerator::attempt("an FFT", |accelerator| accelerator.ifft(&self.0, elements(values)?)).is_none() {
            self.0.ifft_in_place(values);
        }
    }

    delegate! {
        size -> usize,
        log_size_of_group -> u64,
        size_inv -> F,
        group_gen -> F,
        group_gen_inv -> F,
        coset_offset -> F,
        coset_offset_inv -> F,
        coset_offset_pow_size -> F,
        elements -> D::Elements,
    }
}

/// The values, if `T` is `F`. The trait does not ask `T` to be `'static`, which rules out `Any`.
fn elements<F: PrimeField, T>(values: &mut [T]) -> Result<&mut [F]> {
    if typeid::of::<T>() != TypeId::of::<F>() {
        return Err(Error::new(ErrorKind::Unsupported, format!("{} is not the domain's field", type_name::<T>())));
    }
    // SAFETY: the types differ at most in lifetimes. The slice only goes to a device, which `field`
    // allows only for a type that is nothing but an integer.
    Ok(unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) })
}
