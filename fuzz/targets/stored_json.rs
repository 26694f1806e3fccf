//! Text through the loader of stored kernels. That is JavaScript, so one Node process runs every
//! input (see `stored-json.js`) and sends back its coverage, which steers libFuzzer.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex};

const RUN: u32 = 0;
const MUTATE: u32 = 1;

// SAFETY: libFuzzer treats this section as plain byte counters, which it clears before each input and
// reads after it. Atomics may change behind a shared reference, and every byte is a valid one.
#[unsafe(link_section = "__libfuzzer_extra_counters")]
#[used]
static COUNTERS: Counters = Counters([const { AtomicU8::new(0) }; 1 << 13]);

/// libFuzzer clears and scans the counters a word at a time.
#[repr(align(8))]
struct Counters([AtomicU8; 1 << 13]);

static NODE: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/targets/stored-json.js"));
    Mutex::new(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("node should be on the PATH"))
});

/// Sends three words and `data`. The reply is its length and its bytes.
fn ask(request: u32, seed: u32, data: &[u8]) -> Vec<u8> {
    let mut node = NODE.lock().unwrap();
    let mut exchange = || -> std::io::Result<Vec<u8>> {
        let header = [request, seed, data.len() as u32].map(u32::to_le_bytes);
        node.stdin.as_mut().unwrap().write_all(&[header.as_flattened(), data].concat())?;
        let (replies, mut length) = (node.stdout.as_mut().unwrap(), [0; 4]);
        replies.read_exact(&mut length)?;
        let mut reply = vec![0; u32::from_le_bytes(length) as usize];
        replies.read_exact(&mut reply).map(|()| reply)
    };
    exchange().unwrap_or_else(|_| panic!("Node ended on this input: {:?}", node.wait()))
}

fuzz_target!(|data: &[u8]| {
    for (index, count) in ask(RUN, 0, data).into_iter().enumerate() {
        COUNTERS.0[index].store(count, Ordering::Relaxed);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    // Edits of bytes seldom leave valid JSON, so most edits are of values.
    let mutant = if seed.is_multiple_of(8) { Vec::new() } else { ask(MUTATE, seed, &data[..size]) };
    if mutant.is_empty() || mutant.len() > max_size {
        return fuzzer_mutate(data, size, max_size);
    }
    data[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
});
