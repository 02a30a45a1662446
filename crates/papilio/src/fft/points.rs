//! The radix-2 transform of group elements. Its cost is all in the products by scalars.

use std::iter::successors;
use std::ops::{Add, Mul, Sub};

use papilio_field::reverse_bits;
use rayon::prelude::*;

pub trait Point<S>: Copy + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<S, Output = Self> {}

impl<S, G: Copy + Send + Sync + Add<Output = G> + Sub<Output = G> + Mul<S, Output = G>> Point<S> for G {}

/// Sets point k to `scale * sum over j of points[j] * root^(j k)`. The order of `root` is the length.
pub fn transform<G: Point<S>, S: Point<S>>(points: &mut [G], one: S, root: S, scale: Option<S>) {
    for index in 1..points.len() {
        let reversed = reverse_bits(index, points.len().ilog2());
        if index < reversed {
            points.swap(index, reversed);
        }
    }
    let twiddles: Vec<S> = successors(Some(one), |&power| Some(power * root)).take(points.len() / 2).collect();
    combine(points, &twiddles, scale);
}

/// Transforms points in bit-reversed order. The odd half takes the scale with its twiddles and the
/// even half passes it down, so that scaling costs log n + 1 products in place of n.
fn combine<G: Point<S>, S: Point<S>>(points: &mut [G], twiddles: &[S], scale: Option<S>) {
    if let [point] = points {
        *point = scale.map_or(*point, |scale| *point * scale);
        return;
    }
    let (even, odd) = points.split_at_mut(points.len() / 2);
    rayon::join(|| combine(even, twiddles, scale), || combine(odd, twiddles, None));
    let stride = twiddles.len() / even.len();
    even.par_iter_mut().zip(odd).enumerate().for_each(|(index, (even, odd))| {
        let twiddle = twiddles[index * stride];
        let product = match scale {
            Some(scale) => *odd * (twiddle * scale),
            None if index == 0 => *odd,
            None => *odd * twiddle,
        };
        (*even, *odd) = (*even + product, *even - product);
    });
}
