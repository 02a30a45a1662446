//! Every command streams data that is larger than `--memory-limit`.

use papilio_conformance::data::Rng;

use crate::{bytes_of, papilio, run};

#[test]
fn a_memory_limit_changes_no_result() {
    const LIMIT: usize = 128 << 10;
    let input = Rng::new(5).elements(&papilio::fields::goldilocks(), 1 << 16);
    for command in [
        "ntt --field goldilocks --inverse --shift 7",
        "ntt --field goldilocks --columns 32 --layout row-major",
        "lde --field goldilocks --blowup 4 --from evaluations --out-order bitrev",
        "vec shifted-grand-product --field goldilocks",
        "bitslice pack --element-bits 64 --word-bits 96",
        "bitslice unpack --element-bits 64 --word-bits 128 --count 65001",
    ] {
        let unlimited = bytes_of(&mut papilio(&format!("{command} --format raw -")), &input);
        let limited = run(&mut papilio(&format!("{command} --format raw --verbose --memory-limit {LIMIT} -")), &input);
        let notes = String::from_utf8(limited.stderr).unwrap();
        assert!(limited.stdout == unlimited && notes.contains(" pieces of "), "{command}: {notes}");
        let peak = notes.lines().find_map(|line| line.strip_prefix("peak device memory: ")?.strip_suffix(" bytes"));
        assert!(peak.unwrap().parse::<usize>().unwrap() <= LIMIT, "{command}: {notes}");
    }
}
