//! Rows of every width around a block, whole and in strips, bare permutations, and proof of work.

use papilio::{ErrorKind, Format, Layout, Scalar};

use super::{Naive, Placed};
use crate::{Context, Depth, Explain, Outcome, ensure, expect_equal, expect_error};

/// Compares some rows' digests: the extreme ones, and those at the ends of groups and of vectors.
fn expect_digests(naive: &Naive, digests: &[u8], rows: &[Vec<u8>]) -> Outcome {
    let size = naive.function.digest_bytes();
    ensure!(digests.len() == rows.len() * size, "there are {} bytes of digests", digests.len());
    for row in [0, 1, 2, 15, 16, 127, 128, rows.len() - 1].into_iter().filter(|&row| row < rows.len()) {
        expect_equal(&digests[row * size..][..size], &naive.hash(&rows[row])?).explain(|| format!("row {row}"))?;
    }
    Ok(())
}

pub(super) fn widths(context: &mut Context, naive: &Naive) -> Outcome {
    let (hasher, rate, height) = (naive.function.build(&context.device), naive.rate, context.depth.pick(3, 131, 131));
    let mut widths = vec![1, rate + 1];
    if context.depth > Depth::Tiny {
        widths.extend([rate.max(3) - 2, rate.max(2) - 1, rate, 2 * rate + 1]);
    }
    if naive.function.name().starts_with("blake3") {
        // Chunks of 1024 bytes make trees of their own.
        let chunks = context.depth.pick(&[3][..], &[1, 2, 3, 4, 7], &[1, 2, 3, 4, 7, 64]);
        widths.extend(chunks.iter().flat_map(|chunks| [0, 1].map(|more| chunks * 1024 / naive.field.width() + more)));
    }
    for (number, width) in widths.into_iter().enumerate() {
        for layout in
            [Layout::ColumnMajor, Layout::RowMajor].into_iter().skip(number % 2).take(context.depth.pick(1, 2, 2))
        {
            let matrix = Placed::random(context, &naive.field, layout, [height, width])?;
            let digests = context.stream.download(&hasher.hash_rows(&context.stream, &[matrix.batch()?])?)?;
            expect_digests(naive, &digests, &matrix.rows).explain(|| format!("{width} columns, {layout:?}"))?;
        }
    }
    Ok(())
}

/// After each strip, the digests are those of the columns so far.
pub(super) fn strips(context: &mut Context, naive: &Naive) -> Outcome {
    let (hasher, rate, height) = (naive.function.build(&context.device), naive.rate, context.depth.pick(2, 19, 131));
    let widths = [1, 2, rate.max(4) - 3, 2 * rate, rate + 1, 1];
    let widths = &widths[..context.depth.pick(3, 6, 6)];
    let matrix = Placed::random(context, &naive.field, Layout::ColumnMajor, [height, widths.iter().sum()])?;
    let (stream, mut done) = (&context.stream, 0);
    let mut sponge = hasher.sponge(stream, height)?;
    for &width in widths {
        sponge.absorb(stream, matrix.strip(done, width)?)?;
        done += width;
        let rows: Vec<_> = matrix.rows.iter().map(|row| row[..done * naive.field.width()].to_vec()).collect();
        expect_digests(naive, &stream.download(&sponge.digests(stream)?)?, &rows)
            .explain(|| format!("after {done} columns"))?;
    }
    Ok(())
}

pub(super) fn permute_and_grind(context: &mut Context, naive: &Naive) -> Outcome {
    let (hasher, field, bits) = (naive.function.build(&context.device), &naive.field, context.depth.pick(0, 7, 9));
    let Some(permutation) = naive.function.permutation() else {
        let Context { stream, rng, .. } = context;
        for length in [0, 56, 128, 1024] {
            let prefix = bytemuck::cast_slice(&rng.words(length / 4)).to_vec();
            let digest = |witness: u64| naive.hash_bytes(&[&prefix[..], &witness.to_le_bytes()].concat());
            let smallest = (0..).find(|&witness| {
                bytemuck::pod_read_unaligned::<u64>(&digest(witness)[..8]).trailing_zeros() >= bits + 3
            });
            expect_equal(&[Some(hasher.grind_message(stream, &prefix, bits + 3)?)], &[smallest])?;
        }
        for length in [32, 128] {
            // Zeros are the same in either form.
            let prefix = vec![0; length];
            let found = hasher.grind_challenge(stream, &prefix, bits + 3);
            if field.width() > 8 {
                expect_error(found, ErrorKind::Unsupported)?;
                continue;
            }
            let found = found?;
            for candidate in 0..=found {
                let digest = naive.hash(&[&prefix[..], &field.encode(&candidate.into())].concat())?;
                let sample = u64::from_be_bytes(bytemuck::pod_read_unaligned(&digest[24..]));
                ensure!(
                    (sample.trailing_zeros() >= bits + 3) == (candidate == found),
                    "{found} is not the least witness"
                );
            }
        }
        if naive.function.name().starts_with("keccak") {
            let mut states: Vec<[u64; 25]> = (0..11).map(|_| std::array::from_fn(|_| rng.next_u64())).collect();
            let buffer = stream.upload(&Format::<u64>::plain(), states.as_flattened())?;
            hasher.permute(stream, buffer.rows_of(25)?.raw())?;
            states.iter_mut().for_each(tiny_keccak::keccakf);
            expect_equal(&stream.download(&buffer)?, states.as_flattened())?;
        }
        return Ok(());
    };

    let (width, Context { stream, rng, depth, .. }) = (permutation.width(), context);
    let states = field.scalars(&rng.elements(field, depth.pick(2, 19, 19) * width))?;
    let buffer = stream.upload(field, &field.elements(&states)?)?;
    hasher.permute(stream, buffer.rows_of(width)?.raw())?;
    let expected = states.chunks(width).map(|state| permutation.permute(state)).collect::<papilio::Result<Vec<_>>>()?;
    expect_equal(&field.scalars(&stream.download(&buffer)?)?, &expected.concat())?;

    if *depth > Depth::Tiny {
        let (witness, output, mut state) = (rng.below(width), rng.below(width), states[..width].to_vec());
        let found = hasher.grind_state(stream, &state, [witness, output], bits)?;
        for candidate in 0..=found {
            state[witness] = Scalar::from(candidate);
            let zeros = permutation.permute(&state)?[output].biguint().trailing_zeros().unwrap_or(u64::MAX);
            ensure!(
                (zeros >= bits.into()) == (candidate == found),
                "{found} was found, and {candidate} has {zeros} zeros"
            );
        }
    }
    Ok(())
}
