//! Prints Java's time for a transform beside Rust's. They take turns, so both meet the same load.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use papilio::{Field, Ntt, Pool, fields};

use crate::java::Programs;

const LOG_LENGTH: u32 = 20;
const WARM_UP_TURNS: usize = 5;
const TURNS: usize = 51;

#[test]
#[ignore = "needs `cargo xtask bindings --time`"]
fn of_a_direct_buffer() {
    let (programs, pool) = (Programs::of_library("Timing", |_| ()), Pool::auto().unwrap());
    for field in [fields::goldilocks().erased(), fields::bn254().erased()] {
        let [rust, java] = medians(&programs, &pool, &field);
        let name = field.name();
        println!("{name} 2^{LOG_LENGTH} on {pool:?}: Rust {rust:.2} ms, Java {java:.2} ms, ratio {:.3}", java / rust);
    }
}

fn medians(programs: &Programs, pool: &Pool, field: &Field<u8>) -> [f64; 2] {
    let transform = Ntt::builder(field, LOG_LENGTH);
    // Every byte is below 0x20, so every element is reduced.
    let input: Vec<u8> = (0..field.element_bytes() << LOG_LENGTH).map(|index| (index % 31) as u8).collect();
    let mut data = input.clone();
    pool.ntt(&transform, &mut data).unwrap();
    let expected = data.clone();
    programs.sandbox.write("timing.in", &input);
    programs.sandbox.write("timing.out", &expected);

    let mut java = programs.tool("java");
    java.args(["checks.Timing", field.name(), &LOG_LENGTH.to_string(), "."]);
    let mut java = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(java.stdout.take().unwrap()).lines();
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..WARM_UP_TURNS + TURNS {
        data.copy_from_slice(&input);
        let start = Instant::now();
        pool.ntt(&transform, &mut data).unwrap();
        times[0].push(start.elapsed().as_secs_f64() * 1e3);
        assert!(data == expected);
        writeln!(java.stdin.as_ref().unwrap()).unwrap();
        times[1].push(answers.next().unwrap().unwrap().parse::<f64>().unwrap() / 1e6);
    }
    assert!(java.wait().unwrap().success());
    times.map(|mut times| *times[WARM_UP_TURNS..].select_nth_unstable_by(TURNS / 2, f64::total_cmp).1)
}
