//! `papilio selftest`

mod worker;

use std::num::NonZeroUsize;

use clap::Args;
use papilio::Device;
use papilio_conformance::{Depth, Finished, Suite};

use crate::output::print_line;
use crate::session::{GlobalOptions, Session};
use crate::{Failure, Result};
use worker::Worker;

/// The device memory for each process: its context takes about a tenth of this, and the largest checks need half.
const PROCESS_BYTES: usize = 4 << 30;

#[derive(Args)]
pub struct Options {
    /// Run only the checks whose name contains one of these, such as ntt/ or bn254
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Try every field and the largest sizes
    #[arg(long)]
    full: bool,
    /// Run only the Kth of N shares of the checks
    #[arg(long, value_name = "K/N", value_parser = parse_shard, default_value = "1/1")]
    shard: (usize, usize),
    /// Deal the checks to N processes [default: up to one a core on NVIDIA's OpenCL, and else 1]
    #[arg(long, value_name = "N")]
    processes: Option<NonZeroUsize>,
    #[arg(long, hide = true)]
    worker: bool,
}

/// NVIDIA's OpenCL compiles and launches one kernel at a time in each process, so threads gain nothing there.
fn default_processes(device: &Device) -> usize {
    match device.name().starts_with("opencl") && device.capabilities().inline_ptx {
        true => rayon::current_num_threads().min(device.available_memory() / PROCESS_BYTES),
        false => 1,
    }
}

fn parse_shard(text: &str) -> std::result::Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(share, count)| Some((share.parse().ok()?, count.parse().ok()?)));
    numbers.filter(|(share, count)| (1..=*count).contains(share)).ok_or("expected K/N, with K from 1 to N")
}

impl Options {
    pub fn run(&self, global: &GlobalOptions) -> Result {
        let session = Session::start(global)?;
        let depth = if self.full { Depth::Full } else { Depth::Quick };
        let suite = Suite::standard(&session.device, depth).matching(&self.filters);
        if self.worker {
            return worker::serve(&suite);
        }
        if suite.names().len() == 0 {
            return Err(Failure::usage(format!("no check matches {}", self.filters.join(" or "))));
        }
        // Dealt like cards, since neighbouring checks take similar times.
        let (share, shares) = self.shard;
        let mut turns = (1..=shares).cycle();
        let suite = suite.filter(|_| turns.next() == Some(share));
        let (total, device, progress) = (suite.names().len(), session.device.name(), &session.progress);
        print_line(format_args!("running {total} checks on {device}"))?;

        let mut done = 0;
        progress.bar("checking", done, total);
        let observe = |finished: &Finished| {
            progress.clear();
            // An output that fails here fails again for the closing line, which reports it.
            let _ = print_line(finished);
            done += 1;
            progress.bar("checking", done, total);
        };
        // Shards may already be running side by side.
        let usual = if shares == 1 { default_processes(&session.device) } else { 1 };
        let report = match self.processes.map_or(usual, usize::from) {
            ..=1 => suite.run(observe),
            count => {
                let worker = || {
                    let mut worker = Worker::new(&session.device, self.full, global.memory_limit);
                    move |name: &str| worker.run(name)
                };
                suite.run_through(count.min(total), worker, observe)
            }
        };
        progress.clear();
        session.note_peak_memory();
        let printed = print_line(format_args!("\n{report}"));
        match report.failures().count() {
            0 => printed,
            failed => Err(Failure::new(format!("{failed} of {total} checks failed on {device}"))),
        }
    }
}
