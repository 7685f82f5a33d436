//! ```
//! assert_eq!(library::twin(1), 4);
//! ```

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[cfg(target_arch = "x86_64")]
pub mod assembly;

unsafe extern "C" {
    safe fn seven() -> u32;
    static __start_numbers: u32;
    static __stop_numbers: u32;
}

pub fn from_c() -> u32 {
    seven()
}

pub static CONSTRUCTED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = construct;

extern "C" fn construct() {
    CONSTRUCTED.store(true, Relaxed);
}

#[used]
#[unsafe(link_section = "numbers")]
static NUMBER: u32 = 12;

pub fn sum_of_section() -> u32 {
    let (start, stop) = black_box((&raw const __start_numbers, &raw const __stop_numbers));
    unsafe { std::slice::from_raw_parts(start, stop.offset_from_unsigned(start)) }.iter().sum()
}

static DROPS: AtomicUsize = AtomicUsize::new(0);

struct Counter(Cell<usize>);

impl Drop for Counter {
    fn drop(&mut self) {
        DROPS.fetch_add(self.0.get(), Relaxed);
    }
}

thread_local! {
    static COUNTER: Counter = const { Counter(Cell::new(0)) };
}

fn count() {
    COUNTER.with(|counter| counter.0.update(|count| count + 1));
}

pub fn drops_of_threads(threads: usize) -> usize {
    (0..threads).for_each(|_| std::thread::spawn(count).join().unwrap());
    DROPS.load(Relaxed)
}

#[inline(never)]
pub fn twin(x: u32) -> u32 {
    x.wrapping_mul(3).wrapping_add(1)
}

#[inline(never)]
pub fn other_twin(x: u32) -> u32 {
    x.wrapping_mul(3).wrapping_add(1)
}

#[inline(never)]
pub fn trace() -> (Backtrace, u32) {
    (Backtrace::force_capture(), line!())
}

/// With enough of these the crate is split, and its parts share a thread-local variable and the helpers of `Vec`.
pub static STEPS: &[fn(&mut Vec<u64>) -> u64] = include!(concat!(env!("OUT_DIR"), "/steps.rs"));

fn step<const N: u64>(values: &mut Vec<u64>) -> u64 {
    count();
    values.extend([N, N + 1]);
    values.insert(0, N);
    values.retain(|&value| value != N + 2);
    #[cfg(target_arch = "x86_64")]
    assert!(N % 50 != 49 || assembly::results(1) == [2, 5, 2]);
    values.iter().sum()
}

pub fn expected_step(index: u64) -> u64 {
    3 * index + 2
}
