//! Old modules go in, and what `opt-22` prints for them must come out.
//!
//! Each `cases/NAME.expected` is the output of `opt-22 -S < NAME.ll`, less its first line. For `bitcode.ll` it is
//! that of `opt-22 < bitcode.ll | opt-22 -S`.

use planish_ir::{Module, print};

fn parse(source: &str) -> Result<Module, String> {
    planish_text::parse(source.as_bytes(), "<stdin>").map_err(|error| error.to_string())
}

fn printed(module: &Module) -> String {
    let mut text = Vec::new();
    print::module(module, &mut text).unwrap();
    String::from_utf8(text).unwrap().split_inclusive('\n').filter(|line| !line.starts_with("; ModuleID")).collect()
}

/// The parser has upgraded the module once, and a second time must change nothing.
fn upgrade_again(module: &mut Module) -> Result<(), planish_upgrade::Error> {
    planish_upgrade::upgrade(module, &[])
}

macro_rules! cases {
    ($($name:ident then $finish:path,)*) => {$(
        #[test]
        fn $name() {
            let mut module = parse(include_str!(concat!("cases/", stringify!($name), ".ll"))).unwrap();
            $finish(&mut module).unwrap();
            assert_eq!(printed(&module), include_str!(concat!("cases/", stringify!($name), ".expected")));
        }
    )*};
}

cases! {
    generic then upgrade_again,
    targets then upgrade_again,
    metadata then upgrade_again,
    undeclared then upgrade_again,
    bitcode then planish_upgrade::upgrade_bitcode,
}

#[test]
fn what_cannot_be_upgraded_is_an_error() {
    for (source, complaint) in [
        (
            "define void @f(ptr %p) { call void @llvm.x86.sse2.storel.dq(ptr %p, <4 x i32> poison) ret void }",
            "a retired intrinsic that cannot be upgraded",
        ),
        ("declare i8 @llvm.ctlz.i8(i8) @table = global ptr @llvm.ctlz.i8", "only as the callee"),
        (
            "define void @f(i32 %align) {
               call void @llvm.masked.store.v1i8.p0(<1 x i8> poison, ptr null, i32 %align, <1 x i1> poison)
               ret void
             }",
            "fits neither",
        ),
    ] {
        let error = parse(source).err().unwrap();
        assert!(error.contains(complaint), "{error}");
    }
}

/// Upgrades run before the verifier, so they meet old names with any types at all.
#[test]
fn ill_typed_calls_are_upgraded_or_refused() {
    const NAMES: &str = "lifetime.start ctlz objectsize var.annotation coro.end memcpy memset masked.load \
        masked.scatter masked.gather vector.splice stackprotectorcheck uadd.with.overflow ssa.copy ctpop \
        aarch64.neon.bfdot aarch64.neon.bfcvtn2 aarch64.sve.ld2 aarch64.sve.tuple.get aarch64.sve.tuple.set \
        aarch64.sve.tuple.create2 aarch64.sve.fcvt.bf16f32 amdgcn.ds.fadd nvvm.abs.i nvvm.abs.bf16x2 nvvm.clz.ll \
        nvvm.rotate.b64 nvvm.ldg.global.i nvvm.atomic.load.inc nvvm.barrier0.or nvvm.barrier nvvm.bitcast.f2i \
        nvvm.mapa.shared.cluster riscv.sm4ks x86.rdtscp x86.sse41.ptestc x86.avx512.broadcastmb.128 \
        x86.addcarry.u32 x86.vcvtph2ps.128 x86.sse.add.ss x86.sse.sqrt.ss x86.sse.storeu.ps x86.xop.vpcomb \
        x86.xop.vpcomtrueb x86.sse41.pmuldq x86.sse41.pmovsxwd x86.avx512.mask.pabs.d.128 x86.sse.cvtsi2ss";
    const TYPES: &str = "i1,i8,i32,i64,float,ptr,<4 x i32>,<2 x i64>,<4 x float>,<8 x i16>,<2 x ptr>,\
        <vscale x 4 x i32>,{ i32 },[2 x i8],token";
    let types: Vec<&str> = TYPES.split(',').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for name in NAMES.split_whitespace() {
        for _ in 0..50 {
            // Drawing from only a few types at a time makes nearly right signatures common.
            let few = [(); 2].map(|()| types[random.usize(..types.len())]);
            let params: Vec<&str> = (0..random.usize(..6)).map(|_| few[random.usize(..2)]).collect();
            let result = ["void", few[0], few[1]][random.usize(..3)];
            let args = params.iter().enumerate().map(|(index, ty)| match random.u8(..3) {
                0 => format!("{ty} %{index}"),
                1 if *ty != "token" => format!("{ty} zeroinitializer"),
                _ => format!("{ty} poison"),
            });
            let (args, params) = (args.collect::<Vec<_>>().join(", "), params.join(", "));
            let source = format!(
                "declare {result} @llvm.{name}({params})
                 define void @f({params}) {{ call {result} @llvm.{name}({args}) ret void }}"
            );
            match parse(&source) {
                Ok(module) => assert!(printed(&module).contains("ret void"), "{source}"),
                Err(error) => assert!(error.contains(&format!("@llvm.{name}")), "{error}"),
            }
        }
    }
}
