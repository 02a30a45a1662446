//! Every instruction set against a definition, over seeded mixes of all options.

use fastrand::Rng;
use papilio_field::host::{Level, Slices, progression};
use papilio_field::{BigUint, Field, FieldSpec, Scalar, fields, reverse_bits};
use papilio_hal::{Batch, Layout, RawBatch};

use super::Native;
use super::pass::MAX_DIGIT_BITS;
use crate::engine::{Engine, Work};
use crate::options::{Direction, Order};
use crate::transform::Transform;

fn work<'a>(input: RawBatch<'a>, output: RawBatch<'a>, in_place: bool) -> Work<'a> {
    Work { input, between: output, output, in_place, first_column: 0, prologue: &|| Ok(()) }
}

struct Random(Rng);

impl Random {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    fn non_zero(&mut self, field: &FieldSpec) -> Scalar {
        let value = Scalar::from_limbs(&[0; 12].map(|_| self.0.u64(..)));
        Scalar::from_biguint(value.biguint() % (field.big_modulus() - 1u32) + 1u32)
    }

    /// Values from a small stock, of which some are as large as the field allows.
    fn elements(&mut self, field: &FieldSpec, count: usize) -> Vec<u8> {
        let plain = field.base().with_form(papilio_field::Form::Plain);
        let mut stock: Vec<_> = (0..13).map(|_| plain.encode(&self.non_zero(field))).collect();
        stock.extend([0, 1].map(|value| plain.encode(&plain.neg(&value.into()))));
        stock.extend(field.accepts_unreduced().then(|| field.largest_input().to_bytes_le()));
        (0..count * field.degree()).flat_map(|_| self.pick(&stock)).collect()
    }
}

/// The values of `coefficients` on the powers of `root`, by splitting into even and odd ones.
fn evaluate(field: &FieldSpec, slices: &Slices, coefficients: &[u8], root: &Scalar) -> Vec<u8> {
    let (mut values, mut next) = (coefficients.to_vec(), coefficients.to_vec());
    let (bytes, length) = (field.element_bytes(), coefficients.len() / field.element_bytes());
    let powers = progression(field, &Scalar::one(), root, length).unwrap();
    let mut product = vec![0; values.len()];
    // Row k of `values` holds point k of each of `parts` interleaved parts.
    for parts in (0..length.ilog2()).rev().map(|bits| 1 << bits) {
        let (low, high) = next.split_at_mut(values.len() / 2);
        let (row, product) = (parts * bytes, &mut product[..parts * bytes]);
        for (k, pair) in values.chunks(2 * row).enumerate() {
            slices.mul_scalar(&pair[row..], &powers[k * row..][..bytes], product);
            slices.add(&pair[..row], product, &mut low[k * row..][..row]);
            slices.sub(&pair[..row], product, &mut high[k * row..][..row]);
        }
        std::mem::swap(&mut values, &mut next);
    }
    values
}

/// What `transform` makes of one column, in natural orders.
fn expected_column(transform: &Transform, column: &[u8]) -> Vec<u8> {
    let Transform { field, input_shift, output_shift, scale, .. } = transform;
    let slices = Slices::with_level(field, Level::Portable);
    let distribute = |values: &[u8], first, ratio| {
        let mut products = values.to_vec();
        let powers = progression(field, first, ratio, values.len() / field.element_bytes());
        slices.mul(values, &powers.unwrap(), &mut products);
        products
    };
    let one = Scalar::one();
    let mut coefficients = distribute(column, &one, input_shift);
    coefficients.resize(column.len() << transform.log_blowup, 0);
    distribute(&evaluate(field, &slices, &coefficients, &transform.root), scale, output_shift)
}

#[derive(Clone, Copy, Debug)]
struct Shape {
    layout: Layout,
    bits: u32,
    columns: usize,
    offset: usize,
    gap: usize,
}

impl Shape {
    fn stride(&self) -> usize {
        self.gap + if self.layout == Layout::RowMajor { self.columns } else { 1 << self.bits }
    }

    fn index(&self, column: usize, point: usize, order: Order) -> usize {
        let point = if order == Order::Natural { point } else { reverse_bits(point, self.bits) };
        match self.layout {
            Layout::ColumnMajor => self.offset + column * self.stride() + point,
            Layout::RowMajor => self.offset + point * self.stride() + column,
        }
    }

    fn len(&self) -> usize {
        self.index(self.columns - 1, (1 << self.bits) - 1, Order::Natural) + 3
    }
}

fn random_transform(random: &mut Random, field: &FieldSpec, log_length: u32) -> Transform {
    let shifts = [Scalar::one(), random.non_zero(field)];
    let root = field.pow(&field.root(log_length).unwrap(), random.pick(&[1, 3]));
    let direction = random.pick(&[Direction::Forward, Direction::Inverse]);
    let mut transform = Transform::new(field, log_length, direction, Some(&root), &random.pick(&shifts)).unwrap();
    transform.input_shift = random.pick(&shifts);
    if transform.output_shift.is_one() {
        transform.log_blowup = random.pick(&[0, 0, 0, 1, 3, 5]).min(log_length);
    }
    let orders = [Order::Natural, Order::BitReversed];
    Transform { input_order: random.pick(&orders), output_order: random.pick(&orders), ..transform }
}

fn check(random: &mut Random, field: &Field<u8>, log_length: u32, columns: usize, max_digit_bits: u32) {
    let transform = random_transform(random, field, log_length);
    let in_place = transform.log_blowup == 0 && random.pick(&[false, true]);
    let mut shape = |bits| {
        let layout = random.pick(&[Layout::ColumnMajor, Layout::RowMajor]);
        Shape { layout, bits, columns, offset: random.pick(&[0, 5]), gap: random.pick(&[0, 0, 3]) }
    };
    let from = shape(transform.log_input_length());
    let to = if in_place { from } else { shape(log_length) };
    check_shapes(random, field, &transform, [from, to], in_place, max_digit_bits);
}

fn check_shapes(
    random: &mut Random,
    field: &Field<u8>,
    transform: &Transform,
    [from, to]: [Shape; 2],
    in_place: bool,
    max_digit_bits: u32,
) {
    let input = random.elements(field, from.len());
    let before = if in_place { input.clone() } else { random.elements(field, to.len()) };

    let (bytes, mut expected) = (field.element_bytes(), before.clone());
    for column in 0..from.columns {
        let element = |point| &input[from.index(column, point, transform.input_order) * bytes..][..bytes];
        let values: Vec<u8> = (0..1 << from.bits).flat_map(element).copied().collect();
        for (point, value) in expected_column(transform, &values).chunks(bytes).enumerate() {
            expected[to.index(column, point, transform.output_order) * bytes..][..bytes].copy_from_slice(value);
        }
    }

    let device = papilio_backend_cpu::open();
    let stream = device.stream().unwrap();
    for level in Level::available() {
        let threads = random.pick(&[1, 16]);
        let engine = Native { max_digit_bits, threads, ..Native::new(&device, transform, level).unwrap() };
        let [source, target] = [&input, &before].map(|values| stream.upload(field, values).unwrap());
        let [input_batch, output_batch] =
            [(if in_place { &target } else { &source }, from), (&target, to)].map(|(buffer, shape)| {
                let view = buffer.slice(shape.offset..).unwrap();
                Batch::new(view, shape.layout, 1 << shape.bits, shape.columns, shape.stride()).unwrap().raw()
            });
        engine.run(&stream, work(input_batch, output_batch, in_place)).unwrap();
        let is_right = stream.download(&target).unwrap() == expected && stream.download(&source).unwrap() == input;
        assert!(is_right, "{level:?} {transform:?} {from:?} {to:?} in place: {in_place}");
    }
}

/// One field for each kind of arithmetic, and the largest primes that each kind takes.
fn sample_fields() -> Vec<Field<u8>> {
    let named = ["koalabear", "goldilocks", "bls12-381", "babybear-quartic", "goldilocks-quadratic"];
    let largest = |bits: u32| {
        let candidate = |step: u32| (BigUint::from(1u32) << bits) - (step << 13) + 1u32;
        (1..).find_map(|step| fields::prime(Scalar::from_biguint(candidate(step))).ok()).unwrap()
    };
    let named = named.map(|name| fields::by_name(name).unwrap());
    named.into_iter().chain([31, 32, 50, 61, 62, 64, 248, 255, 256, 384].map(largest)).collect()
}

#[test]
fn every_level_handles_every_mix_of_options() {
    let mut random = Random(Rng::with_seed(1));
    for field in sample_fields() {
        let is_narrow = field.width() <= 8;
        for _ in 0..if is_narrow { 100 } else { 25 } {
            let field = random.pick(&[field.plain(), field.montgomery()]);
            let (log_length, columns) = (random.0.u32(..9), random.pick(&[1, 2, 3, 4, 16, 21]));
            let max_digit_bits = random.pick(&[2, 4, MAX_DIGIT_BITS]);
            check(&mut random, &field, log_length, columns, max_digit_bits);
        }
    }
}

#[test]
fn every_level_handles_the_longest_lines() {
    let mut random = Random(Rng::with_seed(2));
    for field in sample_fields() {
        for (log_length, columns) in [(10, 17), (MAX_DIGIT_BITS, 17), (13, 1)] {
            for _ in 0..if field.width() <= 8 { 4 } else { 1 } {
                check(&mut random, &field, log_length, columns, MAX_DIGIT_BITS);
            }
        }
    }
}

#[test]
fn every_level_transforms_whole_columns() {
    let mut random = Random(Rng::with_seed(4));
    for field in sample_fields().into_iter().filter(|field| field.width() <= 8 && field.degree() == 1) {
        // From the shortest to several chunks, with odd and even numbers of stages.
        for (bits, columns) in [(6, 9), (7, 70), (8, 3), (11, 1), (12, 2), (13, 8)] {
            for (direction, input_order) in
                [(Direction::Forward, Order::Natural), (Direction::Inverse, Order::BitReversed)]
            {
                let plain = Transform::new(&field, bits, direction, None, &random.non_zero(&field)).unwrap();
                let transform = Transform { input_order, output_order: input_order.flipped(), ..plain };
                let from = Shape { layout: Layout::ColumnMajor, bits, columns, offset: 5, gap: 3 };
                let in_place = random.pick(&[false, true]);
                let to = if in_place { from } else { Shape { offset: 0, gap: 0, ..from } };
                check_shapes(&mut random, &field, &transform, [from, to], in_place, MAX_DIGIT_BITS);
            }
        }
    }
}

#[test]
fn the_oracle_is_the_naive_sum() {
    let (mut random, field) = (Random(Rng::with_seed(3)), fields::babybear_quartic().montgomery().erased());
    for _ in 0..8 {
        let transform = random_transform(&mut random, &field, 4);
        let Transform { root, input_shift, output_shift, scale, .. } = &transform;
        let column = random.elements(&field, 1 << transform.log_input_length());
        let coefficients = field.scalars(&column).unwrap();
        for (k, value) in (0..).zip(field.scalars(&expected_column(&transform, &column)).unwrap()) {
            let point = field.mul(input_shift, &field.pow(root, k));
            let sum = coefficients.iter().rev().fold(Scalar::zero(), |sum, c| field.add(&field.mul(&sum, &point), c));
            assert_eq!(value, field.mul(&field.mul(scale, &field.pow(output_shift, k)), &sum));
        }
    }
}

#[test]
fn three_full_passes_transform_a_monomial() {
    const LOG_LENGTH: u32 = 2 * MAX_DIGIT_BITS + 1;
    const POWER: usize = 0x5a_c3e7;
    let (field, device) = (fields::koalabear(), papilio_backend_cpu::open());
    let stream = device.stream().unwrap();
    let mut monomial = vec![0; 1 << LOG_LENGTH];
    monomial[POWER] = 1;
    let [first, ratio] = [5.into(), field.root(LOG_LENGTH).unwrap()].map(|base| field.pow(&base, POWER as u64));
    let values = bytemuck::pod_collect_to_vec(&progression(&field, &first, &ratio, monomial.len()).unwrap());
    let buffer = stream.upload(&field, &monomial).unwrap();
    for (direction, expected) in [(Direction::Forward, values), (Direction::Inverse, monomial)] {
        let transform = Transform::new(&field, LOG_LENGTH, direction, None, &5.into()).unwrap();
        let batch = Batch::from(&buffer).raw();
        super::engine(&device, &transform).unwrap().run(&stream, work(batch, batch, true)).unwrap();
        assert!(stream.download(&buffer).unwrap() == expected, "{direction:?}");
    }
}

#[test]
fn the_longest_transform_has_small_tables() {
    let transform = Transform::new(&fields::bls12_377(), 47, Direction::Inverse, None, &5.into()).unwrap();
    assert!(super::engine(&papilio_backend_cpu::open(), &transform).unwrap().table_bytes() < 256 << 10);
}
