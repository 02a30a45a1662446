//! Poseidon2 as data, over any prime field.

mod constants;
mod doubles;
mod formula;
mod named;
mod native;
mod source;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use papilio_field::{BigUint, FieldSpec, Scalar};
use papilio_hal::{Result, bail};

pub(crate) use self::named::{NAMES, named};

pub(crate) const MAX_WIDTH: usize = 32;
const MAX_FULL_ROUNDS: usize = 16;
const MAX_PARTIAL_ROUNDS: usize = 128;
const MAX_EXPONENT: u64 = 63;

/// The 4 by 4 matrix from which the full rounds' matrix is built. Widths 2 and 3 have only one choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExternalMatrix {
    /// The circulant of (2, 3, 1, 1), as in Plonky3 and SP1. At width 4 it is doubled, as there.
    Circulant,
    /// That of the paper, with rows (5, 7, 1, 3), (4, 6, 1, 1), (1, 3, 5, 7) and (1, 1, 4, 6).
    Paper,
}

/// What a sponge does with the rest of a short last block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Padding {
    /// It keeps the old state there, as in Plonky3 and SP1.
    KeepState,
    /// It fills it with zeros, as in RISC Zero and boojum.
    Zeros,
}

/// A Poseidon2 permutation. Cheap to clone. Nothing here checks that its parameters are secure.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Poseidon2(Arc<Poseidon2Builder>);

/// The parameters of a [`Poseidon2`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Poseidon2Builder {
    field: FieldSpec,
    exponent: u64,
    full_rounds: usize,
    partial_rounds: usize,
    matrix: ExternalMatrix,
    diagonal: Vec<Scalar>,
    sum_weight: Scalar,
    /// In the order of the rounds. Once built, they are always there.
    constants: Option<Vec<Scalar>>,
}

impl Poseidon2 {
    /// Starts a permutation of the prime field under `field`, with the S-box `x^exponent`. A partial round ends by
    /// turning element `i` into `diagonal[i]` times itself plus the sum of all elements, so `diagonal` gives the width.
    pub fn builder(
        field: &FieldSpec,
        exponent: u64,
        [full_rounds, partial_rounds]: [usize; 2],
        diagonal: &[Scalar],
    ) -> Poseidon2Builder {
        let (field, matrix, diagonal) = (field.base(), ExternalMatrix::Circulant, diagonal.to_vec());
        Poseidon2Builder {
            field,
            exponent,
            full_rounds,
            partial_rounds,
            matrix,
            diagonal,
            sum_weight: Scalar::one(),
            constants: None,
        }
    }

    /// Its prime field.
    pub fn field(&self) -> &FieldSpec {
        &self.0.field
    }

    /// The elements of its state.
    pub fn width(&self) -> usize {
        self.0.diagonal.len()
    }

    /// Permutes one state on the host, slowly.
    pub fn permute(&self, state: &[Scalar]) -> Result<Vec<Scalar>> {
        if state.len() != self.width() {
            bail!(InvalidLength, "a state has {} elements, not {}", self.width(), state.len());
        }
        state.iter().try_for_each(|value| self.field().check(value))?;
        let mut state = state.to_vec();
        formula::Layers::new(self, self.field(), self.0.partial_rounds).permute(
            self.field(),
            &mut state,
            &self.constants(),
        );
        Ok(state)
    }

    /// Those of all full rounds, and then those of the partial ones.
    fn constants(&self) -> Vec<Scalar> {
        let (all, half) = (self.0.constants.as_deref().unwrap_or_default(), self.0.full_rounds / 2 * self.width());
        [&all[..half], &all[half + self.0.partial_rounds..], &all[half..][..self.0.partial_rounds]].concat()
    }
}

impl Poseidon2Builder {
    /// The default is [`ExternalMatrix::Circulant`].
    pub fn external_matrix(self, matrix: ExternalMatrix) -> Self {
        Self { matrix, ..self }
    }

    /// What a partial round multiplies the sum of the elements by. The default is 1.
    pub fn sum_weight(self, weight: impl Into<Scalar>) -> Self {
        Self { sum_weight: weight.into(), ..self }
    }

    /// In the order of the rounds: a constant for each element in a full round, and one in a partial round. The default
    /// is the output of the Poseidon paper's Grain generator.
    pub fn round_constants(self, constants: &[Scalar]) -> Self {
        Self { constants: Some(constants.to_vec()), ..self }
    }

    /// Checks the parameters.
    pub fn build(mut self) -> Result<Poseidon2> {
        let Self { ref field, exponent, full_rounds, partial_rounds, .. } = self;
        let width = self.diagonal.len();
        if !(2..=MAX_WIDTH).contains(&width) || (width > 3 && !width.is_multiple_of(4)) {
            bail!(
                InvalidLength,
                "the diagonal gives the width {width}, which is not 2, 3 or a multiple of 4 up to {MAX_WIDTH}"
            );
        }
        if !(2..=MAX_FULL_ROUNDS).contains(&full_rounds) || full_rounds % 2 == 1 || partial_rounds > MAX_PARTIAL_ROUNDS
        {
            bail!(
                InvalidArgument,
                "there can be an even number of 2 to {MAX_FULL_ROUNDS} full rounds and up to {MAX_PARTIAL_ROUNDS} partial ones, not {full_rounds} and {partial_rounds}"
            );
        }
        if !(3..=MAX_EXPONENT).contains(&exponent) {
            bail!(InvalidArgument, "the S-box's exponent is {exponent}, not one of 3 to {MAX_EXPONENT}");
        }
        if BigUint::from(exponent).modinv(&(field.big_modulus() - 1u32)).is_none() {
            bail!(
                InvalidArgument,
                "x^{exponent} is no permutation of {}, as {exponent} shares a factor with p - 1",
                field.name()
            );
        }
        let count = full_rounds * width + partial_rounds;
        let constants =
            self.constants.take().unwrap_or_else(|| constants::grain(field, width, [full_rounds, partial_rounds]));
        if constants.len() != count {
            bail!(
                InvalidLength,
                "{full_rounds} full rounds of width {width} and {partial_rounds} partial ones take {count} constants, not {}",
                constants.len()
            );
        }
        constants.iter().chain(&self.diagonal).chain([&self.sum_weight]).try_for_each(|value| field.check(value))?;
        Ok(Poseidon2(Arc::new(Self { constants: Some(constants), ..self })))
    }
}

impl fmt::Debug for Poseidon2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Poseidon2(width {} over {})", self.width(), self.field())
    }
}

/// A sponge for leaves, and a truncated permutation for nodes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Poseidon2Hash {
    pub leaves: Poseidon2,
    pub nodes: Poseidon2,
    pub digest: usize,
    rate: usize,
    padding: Padding,
}

impl Poseidon2Hash {
    pub fn new(leaves: &Poseidon2, rate: usize, padding: Padding, digest: usize, nodes: &Poseidon2) -> Result<Self> {
        if leaves.field().element_type() != nodes.field().element_type() {
            bail!(WrongField, "the leaves are hashed over {}, but the nodes over {}", leaves.field(), nodes.field());
        }
        if !(1..leaves.width()).contains(&rate) {
            bail!(InvalidArgument, "the rate is {rate}, not from 1 to one below the width {}", leaves.width());
        }
        if digest == 0 || digest > leaves.width() || digest > nodes.width() / 2 {
            bail!(
                InvalidArgument,
                "a digest of {digest} elements is none, or does not fit the leaves' width {} and twice the nodes' {}",
                leaves.width(),
                nodes.width()
            );
        }
        Ok(Self { leaves: leaves.clone(), nodes: nodes.clone(), digest, rate, padding })
    }
}
