//! Plans with extreme options, against the rules worked out in big integers.

use std::panic::{AssertUnwindSafe, catch_unwind};

use num_bigint::BigUint;
use papilio::ErrorKind::{self, InvalidArgument, InvalidLength, InvalidRoot, InvalidShift, OutOfMemory};
use papilio::{Basis, Device, Direction, Field, Lde, Ntt, Order, Result, Scalar, fields};
use papilio_conformance::data::Rng;

use crate::allocator;

/// Two-adicities from 1 to 192, and each kind of arithmetic.
const FIELDS: [&str; 10] = [
    "3",
    "17",
    "babybear",
    "koalabear-quartic",
    "4293918721",
    "goldilocks",
    "4179340454199820289",
    "bn254",
    "bls12-377",
    "0x800000000000011000000000000000000000000000000000000000000000001",
];

/// Checking a root takes a few hundred products of big integers.
const MOST_BYTES_OF_A_REFUSAL: usize = 256 << 10;

#[derive(Debug)]
enum Kind {
    Ntt(Direction),
    Coset { index: u64, log_count: u32 },
    Lde { basis: Basis, blowup: usize },
}

#[derive(Debug)]
struct Request {
    field: Field<u8>,
    log_length: u32,
    kind: Kind,
    orders: [Order; 2],
    root: Option<Scalar>,
    shift: Scalar,
}

pub fn fuzz(device: &Device, seed: u64, rounds: usize) {
    let (mut rng, fields) = (Rng::new(seed), FIELDS.map(|name| fields::by_name(name).unwrap()));
    device.set_memory_limit(16 << 20);
    let mut built = 0;
    for _ in 0..rounds {
        let field = rng.choose(&fields);
        let request = Request::random(&mut rng, field);
        // An abort leaves no message, so with `--nocapture` the last line is the one to blame.
        println!("{request:?}");
        device.reset_peak_memory();
        let held = device.memory().peak;
        let (result, bytes) = allocator::measure(|| catch_unwind(AssertUnwindSafe(|| request.build(device))));
        let result = result.unwrap_or_else(|_| panic!("{request:?} panics on {device}"));
        let faults = request.faults();
        let is_right = match &result {
            Ok(()) => faults.is_empty(),
            Err(error) if faults.is_empty() => {
                matches!(error.kind(), OutOfMemory | InvalidLength) && request.log_points() > 24
            }
            Err(error) => {
                faults.contains(&error.kind()) && bytes < MOST_BYTES_OF_A_REFUSAL && device.memory().peak == held
            }
        };
        assert!(is_right, "{request:?} on {device}: {result:?} after {bytes} bytes, expected {faults:?}");
        built += usize::from(result.is_ok());
    }
    assert!(built > rounds / 20 && built < rounds / 2, "{built} of {rounds} plans were built");
}

impl Request {
    fn random(rng: &mut Rng, field: Field<u8>) -> Self {
        let most = field.two_adicity();
        let logarithm = |rng: &mut Rng| match rng.below(4) {
            0 => rng.choose(&[most - 1, most, most + 1, 31, 32, 33, 47, 61, 62, 63, 64, 65, 1 << 31, u32::MAX]),
            _ => rng.below(10) as u32,
        };
        let (log_length, log_other) = (logarithm(rng), logarithm(rng));
        let power = 1_u64.unbounded_shl(log_other);
        let kind = match rng.below(4) {
            0 => Kind::Ntt(rng.choose(&[Direction::Forward, Direction::Inverse])),
            1 => {
                Kind::Coset { index: rng.choose(&[0, 1, power.wrapping_sub(1), power, u64::MAX]), log_count: log_other }
            }
            _ => Kind::Lde {
                basis: rng.choose(&[Basis::Coefficients, Basis::Evaluations]),
                blowup: rng.choose(&[power, power, power, power + 1, u64::MAX]) as usize,
            },
        };
        let orders = [(); 2].map(|()| rng.choose(&[Order::Natural, Order::BitReversed]));
        let mut request = Self { field, log_length, kind, orders, root: None, shift: Scalar::one() };
        request.root = (rng.below(3) == 0).then(|| request.random_scalar(rng));
        if rng.below(2) == 0 && !matches!(request.kind, Kind::Coset { .. }) {
            request.shift = request.random_scalar(rng);
        }
        request
    }

    fn random_scalar(&self, rng: &mut Rng) -> Scalar {
        let modulus = self.field.big_modulus();
        let near_order = (self.log_points() + rng.choose(&[0, 1, 1, 2])).saturating_sub(1);
        let root = self.field.root(near_order.min(self.field.two_adicity().into()) as u32).unwrap();
        Scalar::from_biguint(match rng.below(10) {
            0 => rng.below(3).into(),
            1 => modulus + rng.below(3) - 1_u32,
            2 => (BigUint::from(1_u32) << rng.choose(&[32, 64, 256, 1000])) - rng.below(2),
            3 => root.biguint() + modulus,
            4 => return Scalar::from_coefficients([1, 1]),
            _ => root.biguint().modpow(&(2 * rng.below(8) + 1).into(), modulus),
        })
    }

    /// The logarithm of the output's length.
    fn log_points(&self) -> u64 {
        let log_blowup = if let Kind::Lde { blowup, .. } = self.kind { blowup.checked_ilog2() } else { None };
        u64::from(self.log_length) + u64::from(log_blowup.unwrap_or(0))
    }

    /// Each rule that the request breaks.
    fn faults(&self) -> Vec<ErrorKind> {
        let (field, log_points) = (&self.field, self.log_points());
        let modulus = field.big_modulus();
        let reduced =
            |scalar: &Scalar| Some(scalar.biguint().clone()).filter(|value| scalar.is_base() && value < modulus);
        let has_the_order = |root: BigUint| match log_points {
            0 => root == 1_u32.into(),
            1..64 => root.modpow(&(1_u64 << (log_points - 1)).into(), modulus) == modulus - 1_u32,
            _ => false,
        };
        let (index, log_count) =
            if let Kind::Coset { index, log_count } = self.kind { (index, log_count) } else { (0, 0) };
        let rules = [
            (InvalidLength, log_points + u64::from(log_count) <= field.two_adicity().into() && log_points < 63),
            (InvalidLength, !matches!(self.kind, Kind::Lde { blowup, .. } if !blowup.is_power_of_two())),
            (InvalidArgument, index.unbounded_shr(log_count) == 0),
            (InvalidRoot, self.root.as_ref().is_none_or(|root| reduced(root).is_some_and(has_the_order))),
            (InvalidShift, reduced(&self.shift).is_some_and(|shift| shift != BigUint::ZERO)),
        ];
        rules.into_iter().filter(|(_, holds)| !holds).map(|(kind, _)| kind).collect()
    }

    fn build(&self, device: &Device) -> Result<()> {
        macro_rules! build {
            ($builder:expr) => {{
                let builder = $builder.input_order(self.orders[0]).output_order(self.orders[1]);
                let plan = self.root.iter().fold(builder, |builder, root| builder.root(root)).build(device)?;
                assert!(!format!("{plan:?}").is_empty() && plan.table_bytes() < 1 << 30);
            }};
        }
        let (ntt, lde) = (Ntt::builder(&self.field, self.log_length), Lde::builder(&self.field, self.log_length));
        match self.kind {
            Kind::Ntt(direction) => build!(ntt.direction(direction).shift(&self.shift)),
            Kind::Coset { index, log_count } => build!(ntt.coset(index, log_count)),
            Kind::Lde { basis, blowup } => build!(lde.input_basis(basis).blowup(blowup).shift(&self.shift)),
        }
        Ok(())
    }
}
