//! Field arithmetic as device source. Plumbing between Papilio's crates, with no stable API.
//!
//! [`arithmetic`] gives a kernel the types and functions of a field. Primes of several words are
//! built in layers, each open to kernels that want sums and products of their own:
//!
//! | Layer | Job |
//! |---|---|
//! | [`chain`] | Word operations with a carry flag: PTX, portable C, and a host model of both |
//! | [`Accumulator`] | Sums of products, arranged so that a multiplication and its carries are one instruction |
//! | [`Number`] | Integers of several words, with a proven bound |
//! | [`Modulus`] | Sums, products and as much reduction as a bound calls for |
//! | [`FactorForm`] | Cheaper products by a factor prepared in advance |

mod accumulator;
mod arithmetic;
pub mod chain;
mod factor;
mod modular;
mod multiword;
mod number;

pub use accumulator::Accumulator;
pub use arithmetic::{arithmetic, prepare_factor};
pub use factor::FactorForm;
pub use modular::Modulus;
pub use multiword::{base_function, factor_form, word_expressions};
pub use number::Number;
