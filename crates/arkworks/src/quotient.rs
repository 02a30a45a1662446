//! Groth16's quotient on a device.
//!
//! Each of a, b and c is interpolated and then evaluated on a coset, where the vanishing polynomial
//! is a constant. One more interpolation gives the quotient's coefficients. The coefficients in
//! between stay in bit-reversed order, so that no transform spends a pass on reordering.

use std::any::Any;
use std::sync::Arc;

use ark_ff::PrimeField;
use ark_poly::EvaluationDomain;
use papilio::vec::column;
use papilio::{Buffer, Device, Direction, Error, ErrorKind, Ntt, Order, Result, Scalar, Stream, VecOps};
use parking_lot::Mutex;

use crate::accelerator::transform;
use crate::field::{field, scalar};

const KEPT_PLANS: usize = 4;

struct Plans<F> {
    /// The domain's root and offset, which determine it.
    domain: [F; 2],
    interpolate: Ntt<F>,
    evaluate_on_coset: Ntt<F>,
    interpolate_from_coset: Ntt<F>,
    vanishing_inverse: Scalar,
    ops: VecOps<F>,
}

impl<F: PrimeField> Plans<F> {
    fn build(device: &Device, domain: &impl EvaluationDomain<F>) -> Result<Self> {
        let field = field::<F>()?;
        let on_domain = transform(&field, domain)?;
        let on_coset = on_domain.clone().shift(scalar(F::GENERATOR));
        let Some(vanishing_inverse) = domain.evaluate_vanishing_polynomial(F::GENERATOR).inverse() else {
            return Err(Error::new(ErrorKind::InvalidShift, "the domain contains the field's generator"));
        };
        Ok(Self {
            domain: [domain.group_gen(), domain.coset_offset()],
            interpolate: on_domain.direction(Direction::Inverse).output_order(Order::BitReversed).build(device)?,
            evaluate_on_coset: on_coset.clone().input_order(Order::BitReversed).build(device)?,
            interpolate_from_coset: on_coset.direction(Direction::Inverse).build(device)?,
            vanishing_inverse: scalar(vanishing_inverse),
            ops: VecOps::new(&field, device),
        })
    }
}

/// One device's plans for the latest domains, newest first.
#[derive(Debug, Default)]
pub struct Quotients(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Quotients {
    pub fn begin<F: PrimeField>(&self, device: &Device, domain: &impl EvaluationDomain<F>) -> Result<Quotient<F>> {
        let key = [domain.group_gen(), domain.coset_offset()];
        let matching = |plans: &Arc<dyn Any + Send + Sync>| {
            plans.clone().downcast::<Plans<F>>().ok().filter(|plans| plans.domain == key)
        };
        let known = self.0.lock().iter().find_map(matching);
        let plans = match known {
            Some(plans) => plans,
            None => {
                // Not under the lock: while it waits for rayon, this thread may take up another proof.
                let plans = Arc::new(Plans::build(device, domain)?);
                let mut kept = self.0.lock();
                kept.insert(0, plans.clone());
                kept.truncate(KEPT_PLANS);
                plans
            }
        };
        Ok(Quotient { plans, stream: device.stream()?, on_coset: Vec::new() })
    }
}

/// A quotient under way.
pub struct Quotient<F> {
    plans: Arc<Plans<F>>,
    stream: Stream,
    on_coset: Vec<Buffer<F>>,
}

impl<F: PrimeField> Quotient<F> {
    /// Takes the next of a, b and c, as long as the domain. The device works on them while the host goes on.
    pub fn push(&mut self, values: &[F]) -> Result<()> {
        let Plans { interpolate, evaluate_on_coset, .. } = &*self.plans;
        let buffer = self.stream.upload(interpolate.field(), values)?;
        interpolate.run_in_place(&self.stream, &buffer)?;
        evaluate_on_coset.run_in_place(&self.stream, &buffer)?;
        self.on_coset.push(buffer);
        Ok(())
    }

    /// Queues the rest, and returns the stream and the buffer that will hold the coefficients.
    pub fn finish(self) -> Result<(Stream, Buffer<F>)> {
        let Self { plans, stream, on_coset } = self;
        let [a, b, c] = &on_coset[..] else { unreachable!("a, b and c come first") };
        plans.ops.compute_into(&stream, (column(a) * column(b) - column(c)) * &plans.vanishing_inverse, a)?;
        plans.interpolate_from_coset.run_into(&stream, a, b)?;
        Ok((stream, b.clone()))
    }
}
