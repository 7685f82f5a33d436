//! A workspace with a crate of every type.

pub const FILES: &[(&str, &str)] = &[
    ("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'bare', 'macros', 'maths', 'shared']\n"),
    (
        "app/Cargo.toml",
        "[package]\nname = 'app'\nedition = '2024'\n\
         [dependencies]\nbare.path = '../bare'\nmacros.path = '../macros'\nmaths.path = '../maths'\n\
         [build-dependencies]\nbare.path = '../bare'\n",
    ),
    (
        "app/build.rs",
        r#"fn main() {
            let object = std::env::var("OUT_DIR").unwrap() + "/seven.o";
            let seven = format!("-DSEVEN={}", bare::twice(3) + 1);
            assert!(std::process::Command::new("cc").args([&seven, "-c", "seven.c", "-o", &object]).status().unwrap().success());
            println!("cargo::rustc-link-arg={object}\ncargo::rerun-if-changed=seven.c");
        }"#,
    ),
    ("app/seven.c", "int seven(void) { return SEVEN; }\n"),
    (
        "app/src/main.rs",
        r#"unsafe extern "C" { safe fn seven() -> u32; }
        fn main() {
            if std::env::args().len() > 1 { std::hint::black_box(maths::checked_half(seven())); }
            println!("{} {} {} {}", maths::triangle(seven()), bare::twice(seven()), macros::five!(), cfg!(mine));
        }
        #[test]
        fn unwinds() { assert!(std::panic::catch_unwind(|| maths::checked_half(seven())).is_err()); }"#,
    ),
    ("bare/Cargo.toml", "[package]\nname = 'bare'\nedition = '2024'\n"),
    ("bare/src/lib.rs", "#![no_std]\n#![no_builtins]\n#[inline(never)]\npub fn twice(x: u32) -> u32 { x * 2 }\n"),
    ("macros/Cargo.toml", "[package]\nname = 'macros'\nedition = '2024'\n[lib]\nproc-macro = true\n"),
    (
        "macros/src/lib.rs",
        "use proc_macro::TokenStream;\n#[proc_macro]\npub fn five(_: TokenStream) -> TokenStream { \"5\".parse().unwrap() }\n",
    ),
    (
        "maths/Cargo.toml",
        "[package]\nname = 'maths'\nedition = '2024'\n[lib]\ncrate-type = ['rlib', 'cdylib', 'staticlib']\n",
    ),
    (
        "maths/src/lib.rs",
        "#[unsafe(no_mangle)]
        pub extern \"C\" fn triangle(n: u32) -> u32 { n * (n + 1) / 2 }
        #[inline(never)]
        pub fn checked_half(n: u32) -> u32 {
            assert!(n % 2 == 0);
            n / 2
        }",
    ),
    ("shared/Cargo.toml", "[package]\nname = 'shared'\nedition = '2024'\n[lib]\ncrate-type = ['dylib']\n"),
    ("shared/src/lib.rs", "#[inline(never)]\npub fn next(x: u32) -> u32 { x + 1 }\n"),
    ("user.c", "int triangle(int);\nint main(void) { return triangle(4); }\n"),
];
