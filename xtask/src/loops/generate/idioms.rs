//! Loops that the passes recognize as a whole, and their near misses: sums, bit counts, edges and the like.

use fastrand::Rng;

const UNSIGNED: &[&str] = &["u8", "u16", "u32", "u32", "u64", "u64"];

/// The function `name`, of `n`, `m`, `p` and `q`, with one such loop. It has arrays of its own.
pub(super) fn function(name: &str, seed: u64) -> String {
    let mut idiom = Idiom(Rng::with_seed(!seed));
    let kinds = [
        Idiom::sum,
        Idiom::bits,
        Idiom::bits,
        Idiom::crc,
        Idiom::search,
        Idiom::string,
        Idiom::slide,
        Idiom::edges,
        Idiom::edges,
        Idiom::chunks,
        Idiom::inclusive,
        Idiom::table,
        Idiom::reload,
    ];
    let (element, kind) = (idiom.pick(UNSIGNED), idiom.pick(&kinds));
    let body = kind(&mut idiom);
    format!(
        "__attribute__((noinline)) u64 {name}(i64 n, i64 m, u32 p, u64 q) {{
    typedef {element} T;
    T a[256], b[256];
    u64 r = 0;
    n %= 200, m %= 200;
    for (int i = 0; i < 256; i++) a[i] = (q * (2 * i + 1) + p) >> i % 29, b[i] = i;
    {body}
    for (int i = 0; i < 256; i++) r = r * 31 + a[i] + 3 * b[i];
    return r;
}}"
    )
}

struct Idiom(Rng);

impl Idiom {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.0.usize(..options.len())]
    }

    fn sum(&mut self) -> String {
        let (ty, counter) = (self.pick(UNSIGNED), self.pick(&["i32", "u32", "i64", "u8"]));
        let mut term = || {
            let factors =
                (0..self.0.u32(1..=3)).map(|_| self.pick(&["i", "(i - 7)", "(u64)i", "(2 * i + p)", "t", "q"]));
            factors.collect::<Vec<_>>().join(" * ")
        };
        let (one, other) = (term(), term());
        let (op, result) = (self.pick(&["+=", "+=", "-=", "^="]), self.pick(&["s", "s + t", "before"]));
        format!(
            "{ty} s = q, before = 1; u64 t = p; for ({counter} i = m; i < n; i++) \
             {{ before = s; s {op} {one}; s += {other}; t += i; }} r = {result};"
        )
    }

    fn bits(&mut self) -> String {
        let ty = self.pick(&["u32", "u64", "u32", "u64", "u8"]);
        let (first, goes_on, step) = self.pick(&[
            ("w", "x", "x &= x - 1"),
            ("w", "x", "x >>= 1"),
            ("w", "x > 1", "x >>= 1"),
            ("w", "x >= 128", "x >>= 7"),
            ("w", "x > 9", "x >>= 4"),
            ("w", "x", "x >>= 8"),
            ("w", "x", "x <<= 1"),
            ("w", "x & 255", "x <<= 1"),
            ("w", "x & 4", "x >>= 1"),
            ("w", "x & 64", "x <<= 1"),
            ("w | TOP", "!(x & 1)", "x >>= 1"),
            ("w | 1", "!(x & TOP)", "x <<= 1"),
            ("1", "x < w / 2", "x <<= 1"),
            ("w / 4", "x >> c", "c += 0"),
        ]);
        let (count, result) = (
            self.pick(&["c++", "c++", "c += p + 1", "s += x & 1, c++"]),
            self.pick(&["c", "x", "s", "c + x", "before"]),
        );
        let count = if goes_on == "x >> c" { "c++" } else { count };
        let body = format!("{{ before = x; {count}; {step}; }}");
        let scan = if self.0.bool() || first.contains('|') {
            format!("while ({goes_on}) {body}")
        } else {
            format!("do {body} while ({goes_on});")
        };
        format!(
            "const {ty} TOP = ~(({ty})-1 / 2); for (int k = 0; k < 64; k++) {{ {ty} w = q * 0x9E3779B97F4A7C15 >> k << m % 8, \
             x = {first}, before = 0; u32 c = 0, s = p; {scan} r = r * 67 + ({result}); }}"
        )
    }

    fn crc(&mut self) -> String {
        let (ty, polynomial) = (self.pick(UNSIGNED), self.0.u64(..));
        let top = self.pick(&["0x80", "0x8000", "~((C)-1 / 2)"]);
        let step = match self.0.u32(..6) {
            0 => "c = c & 1 ? c >> 1 ^ P : c >> 1".to_owned(),
            1 => format!("c = c >> 1 ^ (P & -(c & {}))", self.pick(&[1, 1, 2])),
            2 => "c = c >> 1 ^ ((c ^ d) & 1) * P, d >>= 1".to_owned(),
            3 => format!("c = c & {top} ? c << 1 ^ P : c << 1"),
            4 => format!("c = (c << 1 ^ (c & {top} ? P : 0)) & 0xFFFF"),
            _ => format!("c = !(c & {top}) != !(d & 0x80) ? c << 1 ^ P : c << 1, d <<= 1"),
        };
        format!(
            "typedef {ty} C; const C P = {polynomial}ul; C c = q; for (i64 i = 0; i < n; i++) \
             {{ u8 d = a[i]; c ^= a[i + 1]; for (int k = 0; k < {}; k++) {step}; }} r = c;",
            self.pick(&[8, 8, 8, 8, 7])
        )
    }

    fn search(&mut self) -> String {
        let test =
            self.pick(&["a[i] == a[m]", "a[i] % 64 == p", "a[i] < b[i]", "a[i] > a[i + 1] && b[i] > m", "b[i] == m"]);
        let (end, other) =
            (self.pick(&["255", "100", "(u8)n"]), self.pick(&["", "", "if (b[i] == n) { r = 7; break; }"]));
        format!("int i = {}; for (; i < {end}; i++) {{ {other} if ({test}) break; }} r += 8 * i;", self.0.u32(..3))
    }

    fn string(&mut self) -> String {
        let scan = self.pick(&[
            "while (*s) s++;",
            "while (*s++);",
            "while (*++s) r += 3;",
            "while (s[r]) r++;",
            "while (*s) s += 2;",
        ]);
        format!("u8 *text = (u8 *)a, *s = text + p % 2; text[n + 3] = text[n + 4] = 0; {scan} r += s - text;")
    }

    fn slide(&mut self) -> String {
        let header = self.pick(&["i64 i = 0; i < n; i++", "int i = n; i > 0; i--"]);
        format!("for ({header}) a[i + {}] = a[i + {}];", self.0.u32(..4), self.0.u32(..4))
    }

    fn edges(&mut self) -> String {
        let mut tap = || {
            let at = format!("i + {}", self.0.i32(-3..=3));
            match self.0.u32(..5) {
                0 => format!("a[MAX(MIN({at}, end - 1), 0)]"),
                1 => format!("a[MIN(MAX({at}, 0), end - 1)]"),
                2 => format!("({at} >= 0 && {at} < end ? a[{at}] : p)"),
                3 => format!("(i == {} ? 1 : a[i])", self.pick(&["0", "1", "end - 1", "end - 2", "m"])),
                _ => format!("a[MAX({at}, 0)]"),
            }
        };
        let sum = [tap(), tap(), tap()].join(" + ");
        let (ty, target) = (self.pick(&["i32", "i64"]), self.pick(&["b[i] =", "b[i] =", "a[i] =", "r +="]));
        let header = self.pick(&["0; i < end; i++", "0; i < end; i++", "0; i < end; i += 2", "end - 1; i >= 0; i--"]);
        let exit = self.pick(&["", "", "if (i == m) break;", "if (a[i] % 64 == p) break;"]);
        format!("{ty} end = n; for ({ty} i = {header}) {{ {exit} {target} {sum}; }}")
    }

    fn chunks(&mut self) -> String {
        let (size, work) =
            (self.pick(&[2, 3, 4, 8]), self.pick(&["at[j] = ~at[j]", "r += at[j] << j", "at[j] += length"]));
        format!(
            "T *at = a; for (u64 left = n; left != 0;) {{ u64 length = MIN(left, {size}); \
             for (u64 j = 0; j < length; j++) {work}; at += length; left -= length; }}"
        )
    }

    fn inclusive(&mut self) -> String {
        let (ty, last) = self.pick(&[("u64", "n"), ("i32", "n - 50"), ("u8", "255"), ("i8", "127 - p")]);
        format!(
            "{ty} i = m - 60, last = {last}; for (_Bool is_done = 0; !is_done && i <= last;) \
             {{ r += a[(u8)i] ^ i; _Bool is_less = i < last; i += is_less; is_done = is_less ? is_done : 1; }}"
        )
    }

    fn table(&mut self) -> String {
        let entries: Vec<&str> = (0..8).map(|_| self.pick(&["0", "0", "1", "5", "200", "-1"])).collect();
        let entry = self.pick(&[
            "table[a[i] & 7]",
            "(a[i] % 16 < 8 ? table[a[i] % 16] : 9)",
            "(a[i] & 8 ? a[a[i] & 255] : 0)",
            "(a[i] % 4 == p % 4)",
            "(u8)a[i]",
            "((u8)a[i] * (u8)b[i] + (u8)a[i + 1] * (255 - (u8)b[i])) / 255",
        ]);
        let (target, end) = (self.pick(&["b[i] =", "r +="]), self.pick(&["n", "n", "24"]));
        format!(
            "static const T table[] = {{{}}}; for (int i = 0; i < {end}; i++) {target} {entry};",
            entries.join(", ")
        )
    }

    /// Stores of bytes that may reach the length that ends their loop.
    fn reload(&mut self) -> String {
        let (test, index) = self.pick(&[("i < v->length", "i"), ("i < n", "i"), ("i < v->length", "199 - i")]);
        let exit = self.pick(&["", "if (i >= m) break;", "if (i >= v->length) break;"]);
        let work = self.pick(&["&= 0xF3", ">>= 1"]);
        format!(
            "struct {{ u8 *data; u8 before[96]; u64 length; u8 after[128]; }} whole = {{0, {{7}}, n, {{9}}}}, \
             *volatile hidden = &whole, *v = hidden; v->data = p % 3 ? (u8 *)&whole + 8 + p % 16 : (u8 *)a; \
             for (u64 i = 0; {test}; i++) {{ {exit} v->data[{index}] {work}; r++; }} r += 1000 * v->length;"
        )
    }
}
