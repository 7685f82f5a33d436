//! The `target datalayout` string, and what it says.

use std::fmt;

use crate::Align;

/// A parsed `target datalayout`. Questions about types are methods of [`Context`](crate::Context).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    mangling: Option<char>,
    stack_align: Option<Align>,
    function_pointer_align: Option<(Align, bool)>,
    program_addr_space: u32,
    globals_addr_space: u32,
    alloca_addr_space: u32,
    legal_int_widths: Vec<u32>,
    aggregates: Alignments,
    ints: Table<Alignments>,
    floats: Table<Alignments>,
    vectors: Table<Alignments>,
    /// By address space. The first entry, for space 0, also serves those not listed.
    pointers: Table<PointerSpec>,
    non_integral: Vec<u32>,
}

/// The alignment that a type needs, and the one that it prefers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Alignments {
    pub abi: Align,
    pub preferred: Align,
}

impl Alignments {
    /// The alignment of a type that the layout does not mention: its size, rounded up to a power of two.
    pub fn natural(bits: u64) -> Self {
        let align = Align::new(bits.div_ceil(8).next_power_of_two()).unwrap_or(Align::MAX);
        Alignments { abi: align, preferred: align }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct PointerSpec {
    width: u32,
    index_width: u32,
    alignments: Alignments,
    non_integral: bool,
    name: Option<String>,
}

/// A map sorted by its key, a width or an address space.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Table<T>(Vec<(u32, T)>);

impl<T> Table<T> {
    #[inline]
    fn find(&self, key: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |entry| entry.0)
    }

    #[inline]
    fn get(&self, key: u32) -> Option<&T> {
        self.find(key).ok().map(|index| &self.0[index].1)
    }

    fn set(&mut self, key: u32, value: T) {
        match self.find(key) {
            Ok(index) => self.0[index].1 = value,
            Err(index) => self.0.insert(index, (key, value)),
        }
    }
}

impl Default for DataLayout {
    /// The layout of a module that states none: little-endian, with 64-bit pointers.
    fn default() -> Self {
        let natural =
            |widths: &[u32]| Table(widths.iter().map(|&bits| (bits, Alignments::natural(bits.into()))).collect());
        let word = Alignments::natural(64);
        let mut ints = natural(&[8, 16, 32]);
        ints.set(64, Alignments { abi: Alignments::natural(32).abi, ..word });
        let pointer = PointerSpec { width: 64, index_width: 64, alignments: word, non_integral: false, name: None };
        DataLayout {
            text: String::new(),
            big_endian: false,
            mangling: None,
            stack_align: None,
            function_pointer_align: None,
            program_addr_space: 0,
            globals_addr_space: 0,
            alloca_addr_space: 0,
            legal_int_widths: Vec::new(),
            aggregates: Alignments { abi: Align::ONE, ..word },
            ints,
            floats: natural(&[]),
            vectors: natural(&[]),
            pointers: Table(vec![(0, pointer)]),
            non_integral: Vec::new(),
        }
    }
}

/// What the layout says.
impl DataLayout {
    /// The string that this was parsed from; empty for the default layout.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether a number's most significant byte has the lowest address.
    #[inline]
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// The letter after `m:`, which picks how symbols are mangled.
    pub fn mangling(&self) -> Option<char> {
        self.mangling
    }

    /// The alignment that the stack has without being realigned.
    pub fn stack_align(&self) -> Option<Align> {
        self.stack_align
    }

    /// What is known of the address of a function that was declared with the alignment `declared`.
    pub fn function_pointer_align(&self, declared: Option<Align>) -> Align {
        match self.function_pointer_align {
            Some((align, true)) => align.max(declared.unwrap_or_default()),
            Some((align, false)) => align,
            None => Align::ONE,
        }
    }

    /// The address space of functions.
    pub fn program_addr_space(&self) -> u32 {
        self.program_addr_space
    }

    /// The address space for new global variables.
    pub fn globals_addr_space(&self) -> u32 {
        self.globals_addr_space
    }

    /// The address space of `alloca`s.
    pub fn alloca_addr_space(&self) -> u32 {
        self.alloca_addr_space
    }

    /// The address space that `addrspace("name")` means: `A`, `G`, `P` or a name given in the layout.
    pub fn named_addr_space(&self, name: &[u8]) -> Option<u32> {
        match name {
            b"A" => Some(self.alloca_addr_space),
            b"G" => Some(self.globals_addr_space),
            b"P" => Some(self.program_addr_space),
            _ => {
                let is_named = |spec: &PointerSpec| spec.name.as_deref().map(str::as_bytes) == Some(name);
                self.pointers.0.iter().find(|(_, spec)| is_named(spec)).map(|&(addr_space, _)| addr_space)
            }
        }
    }

    /// The widths that the processor computes with.
    pub fn legal_int_widths(&self) -> &[u32] {
        &self.legal_int_widths
    }

    /// Whether the processor computes with integers of this width.
    #[doc(alias = "isLegalInteger")]
    pub fn is_legal_int(&self, width: u32) -> bool {
        self.legal_int_widths.contains(&width)
    }

    #[inline]
    fn pointer(&self, addr_space: u32) -> &PointerSpec {
        let default = &self.pointers.0[0].1;
        if addr_space == 0 { default } else { self.pointers.get(addr_space).unwrap_or(default) }
    }

    /// The number of bits in a pointer.
    #[doc(alias = "getPointerSizeInBits")]
    #[inline]
    pub fn pointer_width(&self, addr_space: u32) -> u32 {
        self.pointer(addr_space).width
    }

    /// The number of bits in an address, which is the width of `getelementptr`'s arithmetic.
    #[doc(alias = "getIndexSizeInBits")]
    #[inline]
    pub fn index_width(&self, addr_space: u32) -> u32 {
        self.pointer(addr_space).index_width
    }

    /// Whether a pointer's bits may change or do not tell the whole pointer, so that no integer may stand for it.
    #[doc(alias = "isNonIntegralAddressSpace")]
    pub fn is_non_integral(&self, addr_space: u32) -> bool {
        self.pointer(addr_space).non_integral || self.non_integral.contains(&addr_space)
    }

    #[inline]
    pub(super) fn pointer_alignments(&self, addr_space: u32) -> Alignments {
        self.pointer(addr_space).alignments
    }

    /// An unlisted integer aligns as the next wider one does, or else as the widest.
    #[inline]
    pub(super) fn int_alignments(&self, width: u32) -> Alignments {
        let listed = &self.ints.0;
        listed.iter().find(|entry| entry.0 >= width).unwrap_or(&listed[listed.len() - 1]).1
    }

    pub(super) fn float_alignments(&self, bits: u32) -> Alignments {
        self.floats.get(bits).copied().unwrap_or_else(|| Alignments::natural(bits.into()))
    }

    pub(super) fn vector_alignments(&self, bits: u64) -> Alignments {
        let listed = u32::try_from(bits).ok().and_then(|bits| self.vectors.get(bits));
        listed.copied().unwrap_or_else(|| Alignments::natural(bits))
    }

    pub(super) fn aggregate_alignments(&self) -> Alignments {
        self.aggregates
    }
}

/// Why a data layout string is invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayoutError {
    item: String,
    problem: Problem,
}

type Problem = &'static str;

impl fmt::Display for DataLayoutError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "invalid data layout item '{}': {}", self.item, self.problem)
    }
}

impl std::error::Error for DataLayoutError {}

/// Parsing.
impl DataLayout {
    /// Parses the string of a `target datalayout`.
    pub fn parse(text: &str) -> Result<DataLayout, DataLayoutError> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        for item in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(item).map_err(|problem| DataLayoutError { item: item.to_owned(), problem })?;
        }
        Ok(layout)
    }

    fn apply(&mut self, item: &str) -> Result<(), Problem> {
        let mut characters = item.chars();
        let letter = characters.next().ok_or("an item cannot be empty")?;
        let rest = characters.as_str();
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, fields.as_slice()) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('m', ["", style @ ("a" | "e" | "l" | "m" | "o" | "w" | "x")]) => self.mangling = style.chars().next(),
            ('S', [bits]) => self.stack_align = Some(parse_align(bits)?),
            ('P', [space]) => self.program_addr_space = parse_addr_space(space)?,
            ('G', [space]) => self.globals_addr_space = parse_addr_space(space)?,
            ('A', [space]) => self.alloca_addr_space = parse_addr_space(space)?,
            ('F', [field]) if field.starts_with(['i', 'n']) => {
                self.function_pointer_align = Some((parse_align(&field[1..])?, field.starts_with('n')));
            }
            ('n', ["i", spaces @ ..]) if !spaces.is_empty() => {
                for space in spaces {
                    match parse_addr_space(space)? {
                        0 => return Err("address space 0 is always integral"),
                        space => self.non_integral.push(space),
                    }
                }
            }
            ('n', widths) => {
                for width in widths {
                    self.legal_int_widths.push(parse_width(width)?);
                }
            }
            ('a', [size, abi, preferred @ ..]) if preferred.len() <= 1 => {
                if !size.is_empty() && parse_number(size, 24) != Some(0) {
                    return Err("an aggregate item takes no size");
                }
                let abi = if parse_number(abi, 16) == Some(0) { "8" } else { abi };
                self.aggregates = parse_alignments(abi, preferred)?;
            }
            ('i' | 'f' | 'v', [width, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let (width, alignments) = (parse_width(width)?, parse_alignments(abi, preferred)?);
                match letter {
                    'i' if width == 8 && alignments.abi != Align::ONE => return Err("i8 must align to 8 bits"),
                    'i' => self.ints.set(width, alignments),
                    'f' => self.floats.set(width, alignments),
                    _ => self.vectors.set(width, alignments),
                }
            }
            ('p', [head, width, abi, optional @ ..]) if optional.len() <= 2 => {
                self.apply_pointer(head, parse_width(width)?, parse_alignments(abi, optional)?, optional.get(1))?;
            }
            // An obsolete item for stack objects, which old modules still carry.
            ('s', _) => {}
            ('e' | 'E', _) => return Err("nothing may follow the byte order"),
            ('m', _) => return Err("expected m: and one of a, e, l, m, o, w and x"),
            ('F', _) => return Err("expected Fi or Fn, then an alignment"),
            ('S' | 'P' | 'G' | 'A', _) => return Err("expected one number after the letter"),
            ('a' | 'i' | 'f' | 'v', _) => return Err("expected <size>:<abi>[:<preferred>]"),
            ('p', _) => return Err("expected p[<address space>]:<size>:<abi>[:<preferred>[:<index size>]]"),
            _ => return Err("no item starts with this character"),
        }
        Ok(())
    }

    /// `head` holds flags, an address space and a name in parentheses, each of them optional.
    fn apply_pointer(
        &mut self,
        head: &str,
        width: u32,
        alignments: Alignments,
        index_width: Option<&&str>,
    ) -> Result<(), Problem> {
        let after_flags = head.trim_start_matches(['u', 'e']);
        let non_integral = after_flags.len() != head.len();
        let (number, name) = match after_flags.split_once('(') {
            Some((number, rest)) => (number, Some(rest.strip_suffix(')').ok_or("the name must end with ')'")?)),
            None => (after_flags, None),
        };
        let addr_space = if number.is_empty() { 0 } else { parse_addr_space(number)? };
        let index_width = index_width.map_or(Ok(width), |field| parse_width(field))?;
        if index_width > width {
            return Err("an index cannot be wider than its pointer");
        }
        if non_integral && addr_space == 0 {
            return Err("address space 0 is always integral");
        }
        if name.is_some_and(|name| name.is_empty() || self.named_addr_space(name.as_bytes()).is_some()) {
            return Err("an address space needs a name of its own, other than A, G and P");
        }
        let name = name.map(str::to_owned);
        self.pointers.set(addr_space, PointerSpec { width, index_width, alignments, non_integral, name });
        Ok(())
    }
}

/// A decimal number that fits `bits` bits.
fn parse_number(field: &str, bits: u32) -> Option<u32> {
    field.parse().ok().filter(|number| number >> bits == 0 && !field.starts_with('+'))
}

fn parse_addr_space(field: &str) -> Result<u32, Problem> {
    parse_number(field, 24).ok_or("an address space is a number below 2^24")
}

fn parse_width(field: &str) -> Result<u32, Problem> {
    parse_number(field, 24).filter(|&width| width != 0).ok_or("a size is a number above 0 and below 2^24")
}

fn parse_align(field: &str) -> Result<Align, Problem> {
    let bits = parse_number(field, 16).filter(|bits| bits % 8 == 0);
    bits.and_then(|bits| Align::new(u64::from(bits / 8))).ok_or("an alignment is a power of two from 8 to 32768")
}

fn parse_alignments(abi: &str, optional: &[&str]) -> Result<Alignments, Problem> {
    let abi = parse_align(abi)?;
    let preferred = optional.first().map_or(Ok(abi), |field| parse_align(field))?;
    if preferred < abi {
        Err("the preferred alignment is below the required one")
    } else {
        Ok(Alignments { abi, preferred })
    }
}
