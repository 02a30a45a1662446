//! The pool stays small, and waits for the device only when it has no room.

use std::sync::atomic::Ordering::Relaxed;

use papilio_hal::{Format, Result};

use crate::lazy;

const MIB: usize = 1 << 20;

fn bytes() -> Format<u8> {
    Format::plain()
}

#[test]
fn sizes_that_never_return_do_not_pile_up() -> Result<()> {
    let (device, _) = lazy::open("", None);
    let stream = device.stream()?;
    for extra in 0..100 {
        // SAFETY: it is never read.
        unsafe { stream.uninit(&bytes(), 40 * MIB + extra)? };
    }
    assert!(device.memory().peak < 81 * MIB, "{:?}", device.memory());
    Ok(())
}

#[test]
fn blocks_that_are_still_in_use_are_waited_for_only_past_a_backlog() -> Result<()> {
    let (device, lazy) = lazy::open("", None);
    let stream = device.stream()?;
    let churn = |extra| {
        // SAFETY: it is never read.
        stream.zero(unsafe { stream.uninit(&bytes(), 40 * MIB + extra)? }.slice(..1)?)
    };
    // Of its 1 GiB, an eighth more than the largest buffer may pile up.
    (0..5).try_for_each(churn)?;
    assert_eq!(lazy.steps.load(Relaxed), 0);
    (5..100).try_for_each(churn)?;
    assert!(device.memory().peak < 209 * MIB, "{:?}", device.memory());
    Ok(())
}

#[test]
fn a_stream_does_not_inherit_the_work_of_another() -> Result<()> {
    let (device, lazy) = lazy::open("", None);
    let (busy, stream) = (device.stream()?, device.stream()?);
    drop(busy.upload(&bytes(), &[1; 100])?);
    assert_eq!(stream.download(&stream.upload(&bytes(), &[2; 100])?)?, [2; 100]);
    assert_eq!(lazy.steps.load(Relaxed), 2);
    Ok(())
}

#[test]
fn the_pool_serves_others_while_one_request_waits_for_room() -> Result<()> {
    let (device, lazy) = lazy::open("", None);
    let (stream, other) = (device.stream()?, device.stream()?);
    device.set_memory_limit(1000);
    drop(stream.zeroed(&bytes(), 600)?);
    lazy.on_wait.set(move || {
        let _small = other.zeroed(&bytes(), 100).unwrap();
        // The block that is being freed still counts.
        assert_eq!((other.device().memory().in_use, other.device().memory().cached), (100, 600));
    });
    let _large = stream.zeroed(&bytes(), 700)?;
    assert!(lazy.on_wait.has_run() && device.memory().peak <= 1000, "{:?}", device.memory());
    Ok(())
}

#[test]
fn where_freeing_waits_similar_sizes_share_blocks_and_others_stay_until_the_device_is_idle() -> Result<()> {
    let (device, _) = lazy::open_where_freeing_waits();
    let (busy, stream) = (device.stream()?, device.stream()?);
    let _work = busy.zeroed(&bytes(), 1)?;
    let cached_after = |len| -> Result<usize> {
        // SAFETY: it is never read.
        assert_eq!(unsafe { stream.uninit(&bytes(), len)? }.len(), len);
        Ok(device.memory().cached)
    };
    for extra in [1, 5000, MIB, 4 * MIB] {
        assert_eq!(cached_after(32 * MIB + extra)?, 36 * MIB);
    }
    assert_eq!([cached_after(40 * MIB)?, cached_after(44 * MIB)?], [76 * MIB, 120 * MIB]);
    busy.synchronize()?;
    assert_eq!(cached_after(48 * MIB)?, 92 * MIB);

    // A limit counts just what was asked for.
    device.set_memory_limit(32 * MIB + 2);
    assert_eq!(cached_after(32 * MIB + 1)?, 32 * MIB + 1);
    Ok(())
}

#[test]
fn on_a_gpu_with_room_a_small_request_takes_a_cached_block_of_up_to_twice_its_size() -> Result<()> {
    for (mebibytes, limit, held) in [(8, None, 16), (7, None, 23), (8, Some(100 * MIB), 24)] {
        let device = lazy::open("", None).0.posing_as_gpu();
        let stream = device.stream()?;
        device.set_memory_limit(limit);
        // SAFETY: neither is ever read.
        let second = unsafe {
            drop(stream.uninit(&bytes(), 16 * MIB)?);
            stream.uninit(&bytes(), mebibytes * MIB)?
        };
        assert_eq!((second.len(), device.memory().peak), (mebibytes * MIB, held * MIB));
        drop(second);
        assert_eq!((device.memory().in_use, device.memory().cached), (0, held * MIB));
    }
    Ok(())
}
