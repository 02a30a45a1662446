//! One task of any kind, with its data and its expected result.

use bytemuck::{cast_slice, cast_slice_mut};
use papilio::bitslice::{self, BitLayout};
use papilio::vec::Operation;
use papilio::{Field, Job, Outcome as End, Pool, Report, Result, Scalar, Stream, VecOps, devices};

use crate::data::Rng;
use crate::ntt::{Builder, Case, Placement};
use crate::{Explain, Outcome, ensure, expect_equal};

#[derive(Clone, Debug)]
enum Kind {
    Transform(Case),
    Vector(Field<u8>, Operation, Option<Scalar>),
    Pack(BitLayout),
    Unpack(BitLayout, usize),
}

/// Data is held as words, which serve both as bytes and for bit slicing.
#[derive(Clone)]
pub struct Item {
    kind: Kind,
    original: Vec<Vec<u32>>,
    inputs: Vec<Vec<u32>>,
    output: Vec<u32>,
    expected: Vec<u32>,
}

/// The result of a case whose data is on the stream's device all at once.
pub fn resident(stream: &Stream, case: &Case, input: &[u8]) -> Result<Vec<u8>> {
    let input = stream.upload(&case.field, input)?;
    stream.download(&case.plan(stream.device())?.run_new(stream, case.dense_batch(&input)?)?)
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(bytes)
}

impl Item {
    fn new(kind: Kind, inputs: Vec<Vec<u32>>, expected: Vec<u32>) -> Self {
        Self { kind, original: inputs.clone(), inputs, output: vec![!0; expected.len()], expected }
    }

    pub fn transform(rng: &mut Rng, case: Case) -> Result<Self> {
        let input = rng.elements(&case.field, case.count << case.log_n);
        let expected = resident(&devices::cpu().stream()?, &case, &input)?;
        Ok(Self::new(Kind::Transform(case), vec![words(&input)], words(&expected)))
    }

    pub fn vector(rng: &mut Rng, field: &Field<u8>, operation: Operation, len: usize) -> Result<Self> {
        let inputs: Vec<_> = (0..operation.input_count()).map(|_| rng.elements(field, len)).collect();
        let scalar = operation.takes_scalar().then(|| field.decode(&rng.elements(field, 1)));
        let stream = devices::cpu().stream()?;
        let buffers = inputs.iter().map(|input| stream.upload(field, input)).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = buffers.iter().collect();
        let result = VecOps::new(field, stream.device()).run(&stream, operation, &views, scalar.as_ref())?;
        let inputs = inputs.iter().map(|input| words(input)).collect();
        Ok(Self::new(Kind::Vector(field.clone(), operation, scalar), inputs, words(&stream.download(&result)?)))
    }

    /// Packing `count` elements, and unpacking them.
    pub fn slicing(rng: &mut Rng, layout: &BitLayout, count: usize) -> Result<[Self; 2]> {
        let elements = rng.words(layout.unpacked_len(count)?);
        let packed = bitslice::pack(layout, &elements)?;
        let unpacked = bitslice::unpack(layout, &packed, count)?;
        Ok([
            Self::new(Kind::Pack(layout.clone()), vec![elements], packed.clone()),
            Self::new(Kind::Unpack(layout.clone(), count), vec![packed], unpacked),
        ])
    }

    fn is_in_place(&self) -> bool {
        matches!(&self.kind, Kind::Transform(case) if case.placement == Placement::InPlace)
    }

    pub fn add_to<'a>(&'a mut self, job: &mut Job<'a>) -> Result<()> {
        let (is_in_place, output) = (self.is_in_place(), &mut self.output[..]);
        match &self.kind {
            Kind::Transform(case) => match case.builder() {
                Builder::Ntt(ntt) if is_in_place => job.ntt(&ntt, cast_slice_mut(&mut self.inputs[0])),
                Builder::Ntt(ntt) => job.ntt_into(&ntt, cast_slice(&self.inputs[0]), cast_slice_mut(output)),
                Builder::Lde(lde) => job.lde_into(&lde, cast_slice(&self.inputs[0]), cast_slice_mut(output)),
            },
            Kind::Vector(field, operation, scalar) => {
                let inputs: Vec<_> = self.inputs.iter().map(|input| cast_slice(input)).collect();
                job.vec_into(field, *operation, &inputs, scalar.as_ref(), cast_slice_mut(output))
            }
            Kind::Pack(layout) => job.pack_into(layout, &self.inputs[0], output),
            Kind::Unpack(layout, count) => job.unpack_into(layout, &self.inputs[0], *count, output),
        }
        .map(drop)
    }

    /// Fails unless the data is as the outcome says.
    pub fn verify(&self, outcome: &End) -> Outcome {
        let compare = || match outcome {
            End::Done if self.is_in_place() => expect_equal(&self.inputs[0], &self.expected),
            End::Done | End::Untouched(_) => {
                ensure!(self.inputs == self.original, "the input changed");
                if *outcome == End::Done { expect_equal(&self.output, &self.expected) } else { Ok(()) }
            }
            _ => Err(crate::Failure::Failed("the input is lost".into())),
        };
        compare().explain(|| format!("{:?}, reported as {outcome:?}", self.kind))
    }
}

/// Runs the items as one job, which `configure` may add to.
pub fn run<'a>(pool: &Pool, items: &'a mut [Item], configure: impl FnOnce(&mut Job<'a>)) -> Result<Report> {
    let mut job = Job::new();
    items.iter_mut().try_for_each(|item| item.add_to(&mut job))?;
    configure(&mut job);
    Ok(pool.run(job))
}

pub fn verify(items: &[Item], report: &Report) -> Outcome {
    ensure!(report.outcomes().len() == items.len(), "{} tasks have the outcomes {report:?}", items.len());
    items.iter().zip(report.outcomes()).try_for_each(|(item, outcome)| item.verify(outcome))
}

/// Runs the items, all of which must come out right at the first try, and returns their plans.
pub fn expect_done(pool: &Pool, items: &mut [Item]) -> Outcome<Vec<String>> {
    let report = run(pool, items, |_| ())?;
    verify(items, &report)?;
    report.result()?;
    ensure!(report.device_failures().is_empty(), "a device failed: {:?}", report.device_failures());
    Ok(report.plans().to_vec())
}
