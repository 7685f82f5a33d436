//! Numeric loops over slices.

use std::ffi::c_char;
use std::hint::black_box;

#[inline(never)]
pub fn axpy_zip(y: &mut [f32], x: &[f32], a: f32) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += a * x;
    }
}

#[inline(never)]
pub fn add_indexed(sum: &mut [i32], a: &[i32], b: &[i32]) {
    for i in 0..sum.len() {
        sum[i] = a[i] + b[i];
    }
}

#[inline(never)]
pub fn square_roots(out: &mut [f64], values: &[f64]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out = value.abs().sqrt());
}

#[inline(never)]
pub fn weight_by_position(out: &mut [i32], values: &[i32]) {
    for (i, (out, value)) in out.iter_mut().zip(values).enumerate() {
        *out = value * i as i32;
    }
}

#[inline(never)]
pub fn saturating_add(out: &mut [u8], a: &[u8], b: &[u8]) {
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        *out = a.saturating_add(*b);
    }
}

#[inline(never)]
pub fn quantize(out: &mut [u8], values: &[f32]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = (value * 4.0).clamp(0.0, 255.0) as u8;
    }
}

#[inline(never)]
pub fn ascii_uppercase(out: &mut [u8], text: &[u8]) {
    for (out, byte) in out.iter_mut().zip(text) {
        *out = byte.to_ascii_uppercase();
    }
}

#[inline(never)]
pub fn copy_reversed(out: &mut [f32], values: &[f32]) {
    for (out, value) in out.iter_mut().zip(values.iter().rev()) {
        *out = *value;
    }
}

#[inline(never)]
pub fn smooth_windows(out: &mut [f32], values: &[f32]) {
    for (out, window) in out.iter_mut().zip(values.windows(3)) {
        *out = (window[0] + window[1] + window[2]) / 3.0;
    }
}

#[inline(never)]
pub fn blur_indexed(out: &mut [u8], pixels: &[u8]) {
    for i in 1..pixels.len() - 1 {
        out[i] = ((pixels[i - 1] as u16 + pixels[i] as u16 + pixels[i + 1] as u16) / 3) as u8;
    }
}

#[inline(never)]
pub fn stereo_to_mono(mono: &mut [f32], stereo: &[f32]) {
    for (mono, frame) in mono.iter_mut().zip(stereo.chunks_exact(2)) {
        *mono = 0.5 * (frame[0] + frame[1]);
    }
}

#[inline(never)]
pub fn multiply_indexed(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for i in 0..n {
        for k in 0..n {
            for j in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

#[inline(never)]
pub fn sum_of_squares(values: &[i32]) -> i64 {
    values.iter().map(|&value| i64::from(value) * i64::from(value)).sum()
}

#[inline(never)]
pub fn dot(a: &[i32], b: &[i32]) -> i32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(never)]
pub fn dot_floats(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(never)]
pub fn sum_of_even(values: &[i32]) -> i32 {
    values.iter().filter(|&&value| value % 2 == 0).sum()
}

#[inline(never)]
pub fn count_newlines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

#[inline(never)]
pub fn max(values: &[i32]) -> i32 {
    values.iter().copied().max().unwrap_or(0)
}

#[inline(never)]
pub fn peak(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |peak, value| peak.max(value.abs()))
}

#[inline(never)]
pub fn hamming_distance(a: &[i32], b: &[i32]) -> u32 {
    a.iter().zip(b).fold(0, |distance, (a, b)| distance + (a ^ b).count_ones())
}

// As in harness.h.
const LENGTH: usize = 2503;
const ORDER: usize = 50;

unsafe extern "C" {
    fn start_kernel(name: *const c_char, output: *mut u8, size: usize) -> bool;
    fn call_again() -> bool;
    safe fn random_between(low: i32, high: i32) -> i32;
}

/// `name` ends in a zero byte.
fn repeat<T>(name: &'static str, output: &mut [T], call: &dyn Fn(&mut [T])) {
    let (size, output) = (size_of_val(output), &raw mut *output);
    // SAFETY: the harness touches `output` only between the calls, and only puts back what it held.
    unsafe {
        let mut go = start_kernel(name.as_ptr().cast(), output.cast(), size);
        while go {
            black_box(call)(&mut *output);
            go = call_again();
        }
    }
}

macro_rules! measure {
    ($kernel:ident($output:ident $(, $argument:expr)*)) => {
        repeat(concat!("rust/", stringify!($kernel), "\0"), &mut $output, &|output| $kernel(output $(, $argument)*))
    };
    (result of $kernel:ident($($argument:expr),*)) => {
        repeat(concat!("rust/", stringify!($kernel), "\0"), &mut [0.5], &|out| out[0] = $kernel($($argument),*) as f64)
    };
}

fn random_vectors<T>(low: i32, high: i32, convert: fn(i32) -> T) -> [Vec<T>; 3] {
    [(); 3].map(|()| (0..LENGTH).map(|_| convert(random_between(low, high))).collect())
}

#[unsafe(no_mangle)]
pub extern "C" fn measure_rust() {
    let [mut bytes, bytes_a, bytes_b] = random_vectors(0, 255, |value| value as u8);
    let [mut ints, ints_a, ints_b] = random_vectors(-500, 500, |value| value);
    let [mut floats, floats_a, _] = random_vectors(-80, 80, |value| value as f32);
    let [mut doubles, doubles_a, doubles_b] = random_vectors(-50, 50, f64::from);

    measure!(axpy_zip(floats, &floats_a, 0.5));
    measure!(add_indexed(ints, &ints_a, &ints_b));
    measure!(square_roots(doubles, &doubles_a));
    measure!(weight_by_position(ints, &ints_a));
    measure!(saturating_add(bytes, &bytes_a, &bytes_b));
    measure!(quantize(bytes, &floats_a));
    measure!(ascii_uppercase(bytes, &bytes_a));
    measure!(copy_reversed(floats, &floats_a));
    measure!(smooth_windows(floats, &floats_a));
    measure!(blur_indexed(bytes, &bytes_a));
    measure!(stereo_to_mono(floats, &floats_a));
    measure!(multiply_indexed(doubles, &doubles_a, &doubles_b, ORDER));
    measure!(result of sum_of_squares(&ints_a));
    measure!(result of dot(&ints_a, &ints_b));
    measure!(result of dot_floats(&doubles_a, &doubles_b));
    measure!(result of sum_of_even(&ints_a));
    measure!(result of count_newlines(&bytes_a));
    measure!(result of max(&ints_a));
    measure!(result of peak(&floats_a));
    measure!(result of hamming_distance(&ints_a, &ints_b));
}
