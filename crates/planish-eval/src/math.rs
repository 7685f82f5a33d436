//! The functions of `<math.h>` that are not defined to the last bit.

/// A function of one or two numbers, as the host computes it.
pub type HostFunction = fn(f64, f64) -> f64;

/// The function called `name` whose last bits are up to the C library, and its number of arguments.
pub fn math_function(name: &[u8]) -> Option<(HostFunction, usize)> {
    let unary: HostFunction = match name {
        b"pow" => return Some((f64::powf, 2)),
        b"atan2" => return Some((f64::atan2, 2)),
        b"hypot" => return Some((f64::hypot, 2)),
        b"sin" => |x, _| x.sin(),
        b"cos" => |x, _| x.cos(),
        b"tan" => |x, _| x.tan(),
        b"asin" => |x, _| x.asin(),
        b"acos" => |x, _| x.acos(),
        b"atan" => |x, _| x.atan(),
        b"sinh" => |x, _| x.sinh(),
        b"cosh" => |x, _| x.cosh(),
        b"tanh" => |x, _| x.tanh(),
        b"exp" => |x, _| x.exp(),
        b"exp2" => |x, _| x.exp2(),
        b"exp10" => |x, _| 10f64.powf(x),
        b"expm1" => |x, _| x.exp_m1(),
        b"log" => |x, _| x.ln(),
        b"log2" => |x, _| x.log2(),
        b"log10" => |x, _| x.log10(),
        b"log1p" => |x, _| x.ln_1p(),
        b"cbrt" => |x, _| x.cbrt(),
        _ => return None,
    };
    Some((unary, 1))
}
