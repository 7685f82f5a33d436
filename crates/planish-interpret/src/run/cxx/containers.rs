//! The links of `std::list`, and the hashing and growth of the unordered containers.

use crate::Word;
use crate::run::call::{Call, Function, NULL, Reply, Result, reply};
use crate::run::libc::MAX_ALLOCATION;
use crate::run::process::Process;

/// The fields of a list's node. The list is a ring through its header.
const NEXT: i64 = 0;
const PREVIOUS: i64 = 8;

/// The fields of a rehash policy.
const MAX_LOAD_FACTOR: i64 = 0;
const NEXT_RESIZE: i64 = 8;

/// The bucket counts that a table goes through as it grows. With these and its hash function, a program visits the
/// elements in the order that it does when compiled.
const GROWTH: [u64; 16] =
    [13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753, 42043, 85229, 172933, 351061, 712697];

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "_ZNSt8__detail15_List_node_base7_M_hookEPS0_" => {
            |process, call| reply(process.splice_before(call.pointer(1)?, call.pointer(0)?, call.pointer(0)?)?)
        }
        "_ZNSt8__detail15_List_node_base9_M_unhookEv" => {
            |process, call| reply(process.unlink(call.pointer(0)?, call.pointer(0)?)?)
        }
        "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_" => {
            |process, call| reply(process.transfer(call.pointer(0)?, call.pointer(1)?, call.pointer(2)?)?)
        }
        "_ZNSt8__detail15_List_node_base4swapERS0_S1_" => |process, call| {
            let (a, b) = (call.pointer(0)?, call.pointer(1)?);
            let (first_of_a, first_of_b) = (process.field(a, NEXT)?, process.field(b, NEXT)?);
            // All of `b` goes to the end of `a`, and then what `a` had goes to `b`.
            process.transfer(a, first_of_b, b)?;
            let end_of_a = if first_of_b.bits() == b.bits() { a } else { first_of_b };
            let is_empty = first_of_a.bits() == a.bits() || a.bits() == b.bits();
            reply(if is_empty { Ok(()) } else { process.transfer(b, first_of_a, end_of_a) }?)
        },
        "_ZNSt8__detail15_List_node_base10_M_reverseEv" => |process, call| {
            let (header, mut node) = (call.pointer(0)?, call.pointer(0)?);
            loop {
                let (next, previous) = (process.field(node, NEXT)?, process.field(node, PREVIOUS)?);
                process.set_field(node, NEXT, previous)?;
                process.set_field(node, PREVIOUS, next)?;
                node = next;
                if node.bits() == header.bits() {
                    return reply(());
                }
            }
        },

        "_ZSt11_Hash_bytesPKvmm" => {
            |process, call| reply(murmur_hash(&process.bytes(call.pointer(0)?, call.unsigned(1)?)?, call.unsigned(2)?))
        }
        "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm" => {
            |process, call| reply(process.bucket_count(call.pointer(0)?, call.unsigned(1)?)?)
        }
        "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm" => need_rehash,
        _ => return None,
    })
}

/// Appleby's MurmurHash64A.
fn murmur_hash(bytes: &[u8], seed: u64) -> u64 {
    let multiply = |number: u64| number.wrapping_mul(0xc6a4_a793_5bd1_e995);
    let fold = |number: u64| number ^ number >> 47;
    let mut hash = seed ^ multiply(bytes.len() as u64);
    for chunk in bytes.chunks(8) {
        let word = chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = multiply(hash ^ if chunk.len() == 8 { multiply(fold(multiply(word))) } else { word });
    }
    fold(multiply(fold(hash)))
}

/// Whether the table must grow for some more elements, and to how many buckets.
fn need_rehash(process: &mut Process, call: &Call) -> Result<Reply> {
    let (policy, buckets) = (call.pointer(0)?, call.unsigned(1)?);
    let elements = call.unsigned(2)?.saturating_add(call.unsigned(3)?);
    let needed = (elements as f64 / process.max_load_factor(policy)?).ceil() as u64;
    if buckets > 1 && needed <= buckets {
        return Ok(Reply::pair(NULL, NULL));
    }
    let wanted = needed.max(buckets.saturating_mul(2));
    let wanted = GROWTH.into_iter().find(|&count| count >= wanted).unwrap_or(wanted);
    Ok(Reply::pair(Word::new(1), Word::new(process.bucket_count(policy, wanted)?)))
}

impl Process<'_> {
    fn join(&mut self, first: Word, second: Word) -> Result<()> {
        self.set_field(first, NEXT, second)?;
        self.set_field(second, PREVIOUS, first)
    }

    /// Takes the nodes from `first` to `last` out of their list.
    fn unlink(&mut self, first: Word, last: Word) -> Result<()> {
        let (before, after) = (self.field(first, PREVIOUS)?, self.field(last, NEXT)?);
        self.join(before, after)
    }

    fn splice_before(&mut self, position: Word, first: Word, last: Word) -> Result<()> {
        let before = self.field(position, PREVIOUS)?;
        self.join(before, first)?;
        self.join(last, position)
    }

    /// Moves the nodes from `first` up to `end` to before `position`.
    fn transfer(&mut self, position: Word, first: Word, end: Word) -> Result<()> {
        if first.bits() == end.bits() || position.bits() == end.bits() {
            return Ok(());
        }
        let last = self.field(end, PREVIOUS)?;
        self.unlink(first, last)?;
        self.splice_before(position, first, last)
    }

    fn max_load_factor(&mut self, policy: Word) -> Result<f64> {
        Ok(f32::from_bits(self.int_field(policy, MAX_LOAD_FACTOR)?).into())
    }

    /// The first prime from `least` on. The policy notes how many elements that many buckets hold.
    fn bucket_count(&mut self, policy: Word, least: u64) -> Result<u64> {
        let mut count = least.clamp(2, MAX_ALLOCATION);
        self.machine.spend(count.isqrt())?;
        while (2..=count.isqrt()).any(|divisor| count.is_multiple_of(divisor)) {
            count += 1;
        }
        let capacity = count as f64 * self.max_load_factor(policy)?;
        self.set_field(policy, NEXT_RESIZE, Word::new(capacity as u64)).map(|()| count)
    }
}
