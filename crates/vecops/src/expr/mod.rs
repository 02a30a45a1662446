//! Arithmetic on whole columns, written as ordinary Rust and run as one kernel.

mod launch;
mod native;
mod operators;
mod program;
mod source;

use std::fmt;
use std::sync::Arc;

use papilio_field::Scalar;
use papilio_hal::{Buffer, RawView, View};

pub(crate) use program::Program;

/// A view as an operand of an [`Expr`]. It is `Copy`, so it may appear any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    view: RawView<'a>,
    /// Below the length. Present even when zero, so that the kernel does not depend on its value.
    rotation: Option<usize>,
}

/// Makes a view, or a reference to a buffer, an operand of an [`Expr`].
///
/// Its elements are those of the field that computes the expression, or of that field's base field.
pub fn column<'a>(view: impl Into<RawView<'a>>) -> Column<'a> {
    Column { view: view.into(), rotation: None }
}

impl<'a> Column<'a> {
    /// The column whose element `i` is this one's element `i + by`, wrapping around at the ends.
    #[must_use]
    pub fn rotated(self, by: i64) -> Self {
        let total = self.rotation.unwrap_or(0) as i128 + i128::from(by);
        let rotation = total.checked_rem_euclid(self.view.len() as i128).unwrap_or(0);
        Self { rotation: Some(rotation as usize), ..self }
    }

    /// See [`Expr::pow`].
    pub fn pow(self, exponent: u64) -> Expr<'a> {
        Expr::from(self).pow(exponent)
    }
}

/// A value for each index, built with `+`, `-` and `*` from [`Column`]s, scalars and [`Expr::powers`].
///
/// [`VecOps::compute`](crate::VecOps::compute) runs it as one kernel, which reads each column once and
/// computes a repeated part once. The kernel depends only on the expression's shape: other buffers,
/// lengths, scalars and rotations compile nothing. A clone, or an operand `&expr`, shares its parts.
#[derive(Clone)]
pub struct Expr<'a> {
    node: Arc<Node<'a>>,
    depth: usize,
}

enum Node<'a> {
    Column(Column<'a>),
    Scalar(Scalar),
    Powers {
        first: Scalar,
        ratio: Scalar,
    },
    Binary(Operator, Expr<'a>, Expr<'a>),
    /// Stands for a tree too deep to be accepted, so that nothing has to recurse through it.
    TooLarge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
}

impl Expr<'_> {
    /// The most sums, differences and products in one expression. A shared part counts once. It may grow.
    pub const MAX_OPERATIONS: usize = 512;
    /// The most distinct views in one expression. Rotations of a view count as that view. It may grow.
    pub const MAX_COLUMNS: usize = 48;

    /// `first * ratio^i` at index `i`, computed on the fly.
    pub fn powers(first: impl Into<Scalar>, ratio: impl Into<Scalar>) -> Self {
        Self::leaf(Node::Powers { first: first.into(), ratio: ratio.into() })
    }

    /// This expression to a fixed power, by squaring and multiplying.
    #[must_use]
    pub fn pow(&self, exponent: u64) -> Self {
        let Some(top) = exponent.checked_ilog2() else {
            return Self::from(1);
        };
        (0..top).rev().fold(self.clone(), |power, bit| {
            let square = &power * &power;
            if exponent >> bit & 1 == 1 { square * self } else { square }
        })
    }
}

impl<'a> Expr<'a> {
    fn leaf(node: Node<'a>) -> Self {
        Self { node: Arc::new(node), depth: 0 }
    }

    fn binary(operator: Operator, left: Self, right: Self) -> Self {
        let depth = left.depth.max(right.depth).saturating_add(1);
        let fits = depth <= Self::MAX_OPERATIONS;
        let node = if fits { Node::Binary(operator, left, right) } else { Node::TooLarge };
        Self { node: Arc::new(node), depth }
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr(depth {})", self.depth)
    }
}

impl<'a> From<Column<'a>> for Expr<'a> {
    fn from(column: Column<'a>) -> Self {
        Self::leaf(Node::Column(column))
    }
}

impl<'a, T> From<View<'a, T>> for Expr<'a> {
    fn from(view: View<'a, T>) -> Self {
        column(view).into()
    }
}

impl<'a, T> From<&'a Buffer<T>> for Expr<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        column(buffer).into()
    }
}

impl<'a> From<&Expr<'a>> for Expr<'a> {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

impl From<Scalar> for Expr<'_> {
    fn from(value: Scalar) -> Self {
        Self::leaf(Node::Scalar(value))
    }
}

impl From<&Scalar> for Expr<'_> {
    fn from(value: &Scalar) -> Self {
        value.clone().into()
    }
}

// The only integer type, for good, as for `Scalar`.
impl From<u64> for Expr<'_> {
    fn from(value: u64) -> Self {
        Scalar::from(value).into()
    }
}
