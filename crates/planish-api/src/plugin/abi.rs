//! The boundary between a plugin and its host.
//!
//! # Why it is sound
//!
//! Rust promises no ABI, but one compiler lays out one source for one target in one way, whatever the profile: none of
//! the shared types has a field that depends on `cfg(debug_assertions)` or on a feature of ours, and the libraries
//! whose types are inside them are pinned. So the host reads a header with C's layout first, and makes no Rust call
//! unless the compiler, target, source and panic strategy are its own. The header also has the sizes of the main types,
//! which catch a library that a plugin has built with other features.
//!
//! - Memory crosses in both directions, so the plugin's global allocator is the host's from before its first call.
//! - No panic crosses: `Registry` wraps each pass in a catch, and both are compiled into the plugin.
//! - The shared crates have no mutable statics to duplicate. `rayon`'s are why a plugin's module pass gets its own pool.
//! - A `TypeId` may differ between the two sides. Then a downcast fails, and the analysis is computed again.
//! - The library is never unloaded, as the module keeps pointers to its strings and its vtables.
//!
//! Loading a library runs its initializers, so a plugin is trusted as any program is.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;

use planish_ir::{Body, Context, Int, Module};
use planish_pass::{CallGraphCx, FunctionCx, ModuleCx, Panic, Registry};

use super::Refusal;

/// Makes this crate a plugin, whose passes the function `register` adds.
///
/// ```
/// use planish::ir::Body;
/// use planish::pass::{FunctionCx, Registry};
///
/// planish::export_plugin!(register);
///
/// fn register(registry: &mut Registry) {
///     registry.function_pass("blocks", "Count the blocks", |body: &mut Body, cx: &mut FunctionCx| {
///         cx.count("blocks", body.block_count());
///     });
/// }
/// # fn main() {}
/// ```
///
/// It also sets the crate's global allocator, to share the host's.
#[macro_export]
macro_rules! export_plugin {
    ($register:expr) => {
        const _: () = {
            #[global_allocator]
            static ALLOCATOR: $crate::plugin::HostAllocator = $crate::plugin::HostAllocator::unconnected();

            #[allow(unsafe_code)]
            #[unsafe(no_mangle)]
            static PLANISH_PLUGIN_HEADER: $crate::plugin::Header =
                $crate::plugin::Header::new(|host, registry| ALLOCATOR.enter(host, registry, $register));
        };
    };
}

const BUILD_BYTES: usize = 512;

/// One `property=value` on each line, with the likeliest cause of other differences first. The last value is missing.
const BUILD: &str = concat!(
    concat!("compiler=", env!("PLANISH_COMPILER"), "\n"),
    concat!("target=", env!("PLANISH_TARGET"), "\n"),
    concat!("version=", env!("CARGO_PKG_VERSION"), "\n"),
    "set of libraries=bitflags 2.13.3, boxcar 0.2.14, hashbrown 0.16.1, num-bigint 0.4.8, rustc-hash 2.1.5, \
     smallvec 1.16.7\n",
    "source=",
);

type Allocator = &'static (dyn GlobalAlloc + Sync);
type Entry = fn(Allocator, &mut Registry) -> Result<(), Box<Panic>>;

/// What a plugin exports.
#[repr(C)]
pub struct Header {
    format: u32,
    unwinds: u32,
    /// [`BUILD`], the hash of the source, then zeros.
    build: [u8; BUILD_BYTES],
    sizes: [u32; 8],
    entry: Entry,
}

impl Header {
    /// The first field. It changes whenever the layout of the others does.
    pub const FORMAT: u32 = 1;

    /// The header of this build.
    pub const fn new(entry: Entry) -> Self {
        let mut build = [0; BUILD_BYTES];
        let (text, hash) = build.split_at_mut(BUILD.len());
        text.copy_from_slice(BUILD.as_bytes());
        let mut digit = 0;
        while digit < 16 {
            hash[digit] = b"0123456789abcdef"[(crate::SOURCE_HASH >> (4 * digit)) as usize % 16];
            digit += 1;
        }
        let sizes = [
            size_of::<Module>() as u32,
            size_of::<Context>() as u32,
            size_of::<Body>() as u32,
            size_of::<Int>() as u32,
            size_of::<Registry>() as u32,
            size_of::<ModuleCx>() as u32,
            size_of::<CallGraphCx<'_, '_>>() as u32,
            size_of::<FunctionCx<'_>>() as u32,
        ];
        Self { format: Self::FORMAT, unwinds: cfg!(panic = "unwind") as u32, build, sizes, entry }
    }

    /// Fails with the first way in which the plugin was not built as this program was.
    pub fn check_matches_own(&self) -> Result<(), Refusal> {
        let (plugin, host) = (self.properties(), Self::new(|_, _| Ok(())).properties());
        let Some((plugin, host)) = plugin.lines().zip(host.lines()).find(|(plugin, host)| plugin != host) else {
            return Ok(());
        };
        match (plugin.split_once('='), host.split_once('=')) {
            (Some((named, plugin)), Some((property, host))) if named == property => {
                Err(Refusal::Mismatch { property: property.into(), plugin: plugin.into(), host: host.into() })
            }
            _ => Err(Refusal::OtherFormat),
        }
    }

    fn properties(&self) -> String {
        let strategy = if self.unwinds == 1 { "unwind" } else { "abort" };
        let build = String::from_utf8_lossy(&self.build);
        format!("{}\npanic strategy={strategy}\nlayout={:?}", build.trim_end_matches('\0'), self.sizes)
    }

    /// Lends the plugin the host's allocator, and has it add its passes.
    pub fn enter(&self, host: Allocator, registry: &mut Registry) -> Result<(), Box<Panic>> {
        (self.entry)(host, registry)
    }
}

/// A plugin's global allocator: the host's, or the system's where there is no host, as in the plugin's own tests.
pub struct HostAllocator(OnceLock<Allocator>);

impl HostAllocator {
    /// One that has not met its host yet.
    pub const fn unconnected() -> Self {
        Self(OnceLock::new())
    }

    /// The first code that runs in a plugin.
    pub fn enter(
        &self,
        host: Allocator,
        registry: &mut Registry,
        register: fn(&mut Registry),
    ) -> Result<(), Box<Panic>> {
        self.0.get_or_init(|| host);
        planish_ir::use_plugin_tags();
        registry.add_plugin(register)
    }

    #[inline]
    fn target(&self) -> Allocator {
        self.0.get().copied().unwrap_or(&System)
    }
}

// SAFETY: every call goes unchanged to one allocator, which is chosen before the plugin's first allocation.
unsafe impl GlobalAlloc for HostAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { self.target().alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { self.target().alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { self.target().dealloc(memory, layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { self.target().realloc(memory, layout, size) }
    }
}
