//! Checks what depends on the way that its crates were compiled and linked.

use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting(AtomicUsize);

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting(AtomicUsize::new(0));

#[used]
#[unsafe(link_section = "numbers")]
static NUMBER: u32 = 30;

#[inline(always)]
fn inlined() -> (Backtrace, [u32; 2]) {
    let ((trace, inner), here) = (library::trace(), line!());
    (trace, [inner, here])
}

fn main() {
    assert!(library::CONSTRUCTED.load(Relaxed));
    assert_eq!(library::sum_of_section(), 42);
    assert_eq!(library::drops_of_threads(3), 3);
    assert!(ALLOCATOR.0.load(Relaxed) > 0);
    assert_eq!(library::from_c(), 7);
    assert_eq!([library::twin(black_box(4)), library::other_twin(black_box(5))], [13, 16]);
    #[cfg(target_arch = "x86_64")]
    assert_eq!(library::assembly::results(black_box(10)), [11, 5, 20]);
    assert!(library::STEPS.iter().zip(0..).all(|(step, index)| step(&mut vec![1]) == library::expected_step(index)));
    if cfg!(panic = "unwind") {
        assert!(std::panic::catch_unwind(|| library::STEPS[black_box(usize::MAX)]).is_err());
    }

    let ((trace, [inner, middle]), outer) = (inlined(), line!());
    let trace = trace.to_string();
    let lines = [format!("lib.rs:{inner}:"), format!("main.rs:{middle}:"), format!("main.rs:{outer}:")];
    let has_lines = lines.iter().try_fold(&trace[..], |rest, line| Some(rest.split_once(line)?.1)).is_some();
    println!("All is well, {} lines", if has_lines { "with" } else { "without" });
}

#[test]
fn as_a_test() {
    main();
}
