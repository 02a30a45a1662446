//! Two registers as one, so that each instruction is followed by one that does not wait for it.

use super::Simd;

#[derive(Clone, Copy)]
pub(super) struct Twice<S>(pub S);

/// Methods that do the same to both registers. The arguments after the semicolon are shared.
macro_rules! on_both {
    ($($method:ident($($register:ident),*; $($shared:ident: $type:ty)?))*) => {$(
        #[inline(always)]
        fn $method(self $(, $register: Self::Register)* $(, $shared: $type)?) -> Self::Register {
            [self.0.$method($($register[0],)* $($shared)?), self.0.$method($($register[1],)* $($shared)?)]
        }
    )*};
}

macro_rules! zipping {
    ($zip:ident, $unzip:ident) => {
        #[inline(always)]
        fn $zip(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2] {
            [self.0.$zip(a[0], b[0]), self.0.$zip(a[1], b[1])]
        }

        #[inline(always)]
        fn $unzip(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2] {
            let (a, b) = (self.0.$unzip(a[0], a[1]), self.0.$unzip(b[0], b[1]));
            [[a[0], b[0]], [a[1], b[1]]]
        }
    };
}

impl<S: Simd> Simd for Twice<S> {
    type Register = [S::Register; 2];

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.enter(work)
    }

    on_both! {
        splat32(; value: u32) add32(a, b;) sub32(a, b;) min32(a, b;) mul32(a, b;) shr32(a; bits: u32)
        splat64(; value: u64) add64(a, b;) sub64(a, b;) shl64(a; bits: u32) shr64(a; bits: u32)
        and(a, b;) and_not(a, b;) or(a, b;)
        mul_halves(a, b;) mul_signed_halves(a, b;) swap_halves(a;) high_halves(a;)
        join_high_halves(a, b;) join_low_halves(a, b;)
    }
    zipping!(zip32, unzip32);
    zipping!(zip64, unzip64);

    #[inline(always)]
    fn mul_low64(self, a: Self::Register, b: Self::Register) -> Option<Self::Register> {
        Some([self.0.mul_low64(a[0], b[0])?, self.0.mul_low64(a[1], b[1])?])
    }

    #[inline(always)]
    fn add64_where(self, [a, b]: [Self::Register; 2], value: Self::Register, amount: u64) -> Self::Register {
        [self.0.add64_where([a[0], b[0]], value[0], amount), self.0.add64_where([a[1], b[1]], value[1], amount)]
    }
}
