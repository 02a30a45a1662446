//! Rust's operators on expressions, columns and scalars.

use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use papilio_field::Scalar;

use super::{Column, Expr, Operator};

macro_rules! binary_operator {
    ($trait:ident $method:ident, $assign_trait:ident $assign:ident) => {
        binary_operator!(@any_right $trait $method: Expr<'a>, &Expr<'a>, Column<'a>);
        binary_operator!(@scalar_left $trait $method: u64, Scalar, &Scalar);

        impl<'a, R: Into<Expr<'a>>> $assign_trait<R> for Expr<'a> {
            fn $assign(&mut self, right: R) {
                *self = Expr::binary(Operator::$trait, self.clone(), right.into());
            }
        }
    };
    (@any_right $trait:ident $method:ident: $($left:ty),*) => {$(
        impl<'a, R: Into<Expr<'a>>> $trait<R> for $left {
            type Output = Expr<'a>;

            fn $method(self, right: R) -> Expr<'a> {
                Expr::binary(Operator::$trait, self.into(), right.into())
            }
        }
    )*};
    (@scalar_left $trait:ident $method:ident: $($left:ty),*) => {$(
        binary_operator!(@pairs $trait $method $left: Expr<'a>, &Expr<'a>, Column<'a>);
    )*};
    (@pairs $trait:ident $method:ident $left:ty: $($right:ty),*) => {$(
        impl<'a> $trait<$right> for $left {
            type Output = Expr<'a>;

            fn $method(self, right: $right) -> Expr<'a> {
                Expr::from(self).$method(right)
            }
        }
    )*};
}

binary_operator!(Add add, AddAssign add_assign);
binary_operator!(Sub sub, SubAssign sub_assign);
binary_operator!(Mul mul, MulAssign mul_assign);

macro_rules! negation {
    ($($operand:ty),*) => {$(
        impl<'a> Neg for $operand {
            type Output = Expr<'a>;

            fn neg(self) -> Expr<'a> {
                Expr::from(0) - self
            }
        }
    )*};
}

negation!(Expr<'a>, &Expr<'a>, Column<'a>);

impl<'a, E: Into<Expr<'a>>> Sum<E> for Expr<'a> {
    fn sum<I: Iterator<Item = E>>(terms: I) -> Self {
        terms.map(E::into).reduce(Add::add).unwrap_or_else(|| 0.into())
    }
}

impl<'a, E: Into<Expr<'a>>> Product<E> for Expr<'a> {
    fn product<I: Iterator<Item = E>>(factors: I) -> Self {
        factors.map(E::into).reduce(Mul::mul).unwrap_or_else(|| 1.into())
    }
}
