//! A hash for what is written to files.

/// 64-bit FNV-1a, which unlike the hashers of tables is the same on every machine and in every version.
pub(crate) struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    pub fn add(&mut self, bytes: impl AsRef<[u8]>) {
        self.0 =
            bytes.as_ref().iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    pub fn add_numbers(&mut self, numbers: impl IntoIterator<Item = u64>) {
        for number in numbers {
            self.add(number.to_le_bytes());
        }
    }

    /// The hash, folded so that its low bits are as good as its high ones.
    pub fn finish(self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}
