//! Poseidon2, once for every ring. There are no closures, since SIMD instructions are only enabled in what is inlined.

use papilio_field::{Ring, Scalar};

use super::{ExternalMatrix, Poseidon2};

/// Over this many partial rounds in a row, it pays to hold the state in another form.
const LONG_RUN: usize = 8;

/// A permutation's layers, with their constants prepared as `F`.
pub(super) struct Layers<F> {
    exponent: u64,
    full_rounds: usize,
    matrix: ExternalMatrix,
    /// The items that are in no pair, with their entries of the diagonal.
    singles: Vec<(usize, F)>,
    pairs: Vec<Pair<F>>,
    /// The items that a partial round adds up.
    terms: Vec<usize>,
    sum_weight: Option<F>,
    /// A long run leaves the sum's weight w out of each round, and so holds the state over w^t after t of them.
    /// These are w^t and its inverse, from t = 1 on.
    owed: Vec<[F; 2]>,
    half: F,
    two: F,
    four: F,
}

/// Items whose entries are d and -d matter only through their sum S, and S(t + 1) = 2 sum(t) + d^2 S(t - 1).
/// Within a run, they hold S(t) and S(t - 1).
struct Pair<F> {
    items: [usize; 2],
    entry: F,
    square: F,
}

impl<F> Layers<F> {
    /// Each call of [`partial`](Self::partial) must then do `run` rounds.
    pub fn new<R: Ring<Factor = F>>(permutation: &Poseidon2, ring: &R, run: usize) -> Self {
        let (given, field, is_long) = (&permutation.0, permutation.field(), run >= LONG_RUN);
        let weight = Some(&given.sum_weight).filter(|weight| !weight.is_one());
        let left_out = weight.filter(|weight| is_long && !weight.is_zero());
        let inverse = left_out.map_or_else(Scalar::one, |weight| field.inverse(weight));
        let diagonal: Vec<_> = given.diagonal.iter().map(|entry| field.mul(entry, &inverse)).collect();

        let (mut singles, mut pairs) = (Vec::<usize>::new(), Vec::new());
        for (item, entry) in diagonal.iter().enumerate() {
            let opposite = singles.iter().position(|&other| other > 0 && diagonal[other] == field.neg(entry));
            match opposite.filter(|_| is_long) {
                Some(at) => pairs.push([item, singles.remove(at)]),
                None => singles.push(item),
            }
        }
        // Doubles keep fractions for some rounds, and add those up best among themselves. The first item comes last, so
        // that the others are summed while its S-box runs.
        let mut terms: Vec<_> = singles.iter().copied().chain(pairs.iter().map(|pair| pair[0])).collect();
        let is_small = |entry: &Scalar| [entry, &field.neg(entry)].iter().any(|size| size.biguint().bits() <= 8);
        terms.sort_by_key(|&item| (item == 0, is_small(&diagonal[item])));

        let pair = |items: [usize; 2]| {
            let entry = &diagonal[items[0]];
            Pair { items, entry: ring.factor(entry), square: ring.factor(&field.mul(entry, entry)) }
        };
        let owed = |weight, rounds| [weight, &inverse].map(|factor| ring.factor(&field.pow(factor, rounds)));
        Self {
            exponent: given.exponent,
            full_rounds: given.full_rounds,
            matrix: given.matrix,
            singles: singles.into_iter().map(|item| (item, ring.factor(&diagonal[item]))).collect(),
            pairs: pairs.into_iter().map(pair).collect(),
            terms,
            sum_weight: weight.filter(|_| left_out.is_none()).map(|weight| ring.factor(weight)),
            owed: (1..=run as u64).filter_map(|rounds| Some(owed(left_out?, rounds))).collect(),
            half: ring.factor(&Scalar::from_biguint(field.big_modulus() / 2u32 + 1u32)),
            two: ring.factor(&2.into()),
            four: ring.factor(&4.into()),
        }
    }

    /// `constants` are those of all full rounds, and then of the partial ones.
    #[inline(always)]
    pub fn permute<R: Ring<Factor = F>>(&self, ring: &R, state: &mut [R::Value], constants: &[R::Value]) {
        let (full, partial) = constants.split_at(self.full_rounds * state.len());
        self.external(ring, state);
        for (round, constants) in full.chunks_exact(state.len()).enumerate() {
            if round == self.full_rounds / 2 {
                self.partial(ring, state, partial);
            }
            self.full(ring, state, constants);
        }
    }

    /// One full round.
    #[inline(always)]
    pub fn full<R: Ring<Factor = F>>(&self, ring: &R, state: &mut [R::Value], constants: &[R::Value]) {
        for (item, constant) in state.iter_mut().zip(constants) {
            *item = ring.pow(&ring.add(item, constant), self.exponent);
        }
        self.external(ring, state);
    }

    /// A partial round for each constant.
    #[inline(always)]
    pub fn partial<R: Ring<Factor = F>>(&self, ring: &R, state: &mut [R::Value], constants: &[R::Value]) {
        for &Pair { items: [a, b], .. } in &self.pairs {
            (state[a], state[b]) = (ring.add(&state[a], &state[b]), ring.sub(&state[a], &state[b]));
        }
        for (round, constant) in constants.iter().enumerate() {
            let owed = self.owed.get(round.wrapping_sub(1));
            if let Some([power, _]) = owed {
                state[0] = ring.scale(&state[0], power);
            }
            state[0] = ring.pow(&ring.add(&state[0], constant), self.exponent);
            if let Some([_, inverse]) = owed {
                state[0] = ring.scale(&state[0], inverse);
            }
            let mut sum = state[self.terms[0]].clone();
            for &item in &self.terms[1..] {
                sum = ring.add(&sum, &state[item]);
            }
            if let Some(weight) = &self.sum_weight {
                sum = ring.scale(&sum, weight);
            }
            for (item, entry) in &self.singles {
                state[*item] = ring.add_scaled(&sum, &state[*item], entry);
            }
            if !self.pairs.is_empty() {
                sum = ring.add(&sum, &sum);
            }
            for Pair { items: [now, before], entry, square } in &self.pairs {
                // The first round has the items' difference, which is d S(-1).
                let next = ring.add_scaled(&sum, &state[*before], if round == 0 { entry } else { square });
                state[*before] = std::mem::replace(&mut state[*now], next);
            }
        }
        for &Pair { items: [a, b], ref entry, .. } in &self.pairs {
            let first = ring.scale(&ring.add(&state[a], &ring.scale(&state[b], entry)), &self.half);
            (state[b], state[a]) = (ring.sub(&state[a], &first), first);
        }
        if let Some([power, _]) = self.owed.last() {
            for item in state {
                *item = ring.scale(item, power);
            }
        }
    }

    /// The full rounds' matrix: each four items are mixed, and then each gains the sum of those in its place.
    #[inline(always)]
    pub fn external<R: Ring<Factor = F>>(&self, ring: &R, state: &mut [R::Value]) {
        let (fours, short) = state.as_chunks_mut::<4>();
        if fours.is_empty() {
            let mut sum = short[0].clone();
            for item in &short[1..] {
                sum = ring.add(&sum, item);
            }
            for item in short {
                *item = ring.add(item, &sum);
            }
            return;
        }
        for four in fours.iter_mut() {
            *four = self.mix(ring, four);
        }
        if fours.len() == 1 && self.matrix == ExternalMatrix::Paper {
            return;
        }
        let mut sums = fours[0].clone();
        for four in &fours[1..] {
            for place in 0..4 {
                sums[place] = ring.add(&sums[place], &four[place]);
            }
        }
        for four in fours {
            for place in 0..4 {
                four[place] = ring.add(&four[place], &sums[place]);
            }
        }
    }

    #[inline(always)]
    fn mix<R: Ring<Factor = F>>(&self, ring: &R, [a, b, c, d]: &[R::Value; 4]) -> [R::Value; 4] {
        let (front, back) = (ring.add(a, b), ring.add(c, d));
        match self.matrix {
            ExternalMatrix::Circulant => {
                let all = ring.add(&front, &back);
                let (more_b, more_d) = (ring.add(&all, b), ring.add(&all, d));
                let (second, fourth) = (ring.add_scaled(&more_b, c, &self.two), ring.add_scaled(&more_d, a, &self.two));
                [ring.add(&more_b, &front), second, ring.add(&more_d, &back), fourth]
            }
            ExternalMatrix::Paper => {
                let (with_b, with_d) = (ring.add_scaled(&back, b, &self.two), ring.add_scaled(&front, d, &self.two));
                let (second, fourth) =
                    (ring.add_scaled(&with_b, &front, &self.four), ring.add_scaled(&with_d, &back, &self.four));
                [ring.add(&with_d, &second), second, ring.add(&with_b, &fourth), fourth]
            }
        }
    }
}
