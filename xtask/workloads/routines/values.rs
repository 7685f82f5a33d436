//! Enums, errors, trait objects, small arrays and intrinsics.

use std::arch::x86_64::*;
use std::cell::RefCell;
use std::ops::{Add, Mul};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

#[derive(Clone, Copy)]
struct Lanes([f32; 8]);

impl Add for Lanes {
    type Output = Lanes;
    fn add(self, other: Lanes) -> Lanes {
        Lanes(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl Mul for Lanes {
    type Output = Lanes;
    fn mul(mut self, other: Lanes) -> Lanes {
        for (lane, factor) in self.0.iter_mut().zip(other.0) {
            *lane *= factor;
        }
        self
    }
}

#[unsafe(no_mangle)]
pub fn routine_eight_lanes(data: &[u32]) -> u64 {
    let mut sum = Lanes([0.0; 8]);
    for chunk in data.as_chunks::<8>().0 {
        let x = Lanes(chunk.map(|word| (word >> 24) as f32));
        sum = sum * Lanes([0.5; 8]) + x * x;
    }
    sum.0.iter().sum::<f32>() as u64
}

fn multiply<const N: usize>(a: &[[f64; N]; N], b: &[[f64; N]; N]) -> [[f64; N]; N] {
    std::array::from_fn(|row| std::array::from_fn(|column| (0..N).map(|k| a[row][k] * b[k][column]).sum()))
}

#[unsafe(no_mangle)]
pub fn routine_generic_matrices(data: &[u32]) -> u64 {
    let mut product = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    for words in data.as_chunks::<3>().0 {
        let step = words.map(|word| f64::from(word >> 24) / 512.0).map(|share| [share, 0.5 - share, 0.5]);
        product = multiply(&product, &step);
    }
    (product[2][0] * 1e9) as u64
}

#[unsafe(no_mangle)]
pub fn routine_brighten_pixels(data: &[u32]) -> u64 {
    let mut image: Vec<u8> = data.iter().map(|&word| word as u8).collect();
    for pixel in image.chunks_exact_mut(4) {
        for channel in &mut pixel[..3] {
            *channel = channel.saturating_add(40);
        }
    }
    u64::from(image[data[0] as usize % image.len()]) + 1
}

#[unsafe(no_mangle)]
pub fn routine_wide_addition(data: &[u32]) -> u64 {
    let mut sum = [0u64; 4];
    for words in data.as_chunks::<4>().0 {
        let mut carry = false;
        for (limb, &word) in sum.iter_mut().zip(words) {
            let (partial, first) = limb.overflowing_add(u64::from(word) << 32);
            let (whole, second) = partial.overflowing_add(u64::from(carry));
            (*limb, carry) = (whole, first || second);
        }
    }
    sum.into_iter().fold(0, |all, limb| all ^ limb)
}

fn quarter_round(state: &mut [u32; 16], a: usize, b: usize, c: usize, d: usize) {
    for (first, second) in [(16, 12), (8, 7)] {
        state[a] = state[a].wrapping_add(state[b]);
        state[d] = (state[d] ^ state[a]).rotate_left(first);
        state[c] = state[c].wrapping_add(state[d]);
        state[b] = (state[b] ^ state[c]).rotate_left(second);
    }
}

#[unsafe(no_mangle)]
pub fn routine_mixing_rounds(data: &[u32]) -> u64 {
    let mut state = [1; 16];
    for block in data.as_chunks::<16>().0 {
        state.iter_mut().zip(block).for_each(|(word, input)| *word ^= input);
        for i in 0..4 {
            quarter_round(&mut state, i, 4 + i, 8 + i, 12 + i);
        }
        for i in 0..4 {
            quarter_round(&mut state, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
    }
    state.iter().map(|&word| u64::from(word)).sum()
}

enum ReadError {
    End,
    BadTag(u32),
    Overflow,
}

struct Reader<'a>(&'a [u32]);

impl Reader<'_> {
    fn word(&mut self) -> Result<u32, ReadError> {
        let (&first, rest) = self.0.split_first().ok_or(ReadError::End)?;
        self.0 = rest;
        Ok(first)
    }

    fn record(&mut self) -> Result<(u16, u64), ReadError> {
        let tag = self.word()?;
        if tag % 64 == 0 {
            return Err(ReadError::BadTag(tag));
        }
        let size = (self.word()? >> 16).checked_mul(self.word()? >> 16).ok_or(ReadError::Overflow)?;
        Ok((u16::try_from(tag >> 18).map_err(|_| ReadError::Overflow)?, size.into()))
    }
}

#[unsafe(no_mangle)]
pub fn routine_question_marks(data: &[u32]) -> u64 {
    let (mut reader, mut total) = (Reader(data), 0);
    loop {
        match reader.record() {
            Ok((tag, size)) => total += u64::from(tag) + size,
            Err(ReadError::BadTag(tag)) => total ^= u64::from(tag),
            Err(ReadError::Overflow) => total += 1,
            Err(ReadError::End) => return total,
        }
    }
}

enum Expression {
    Number(i64),
    Negate(Box<Expression>),
    Sum(Box<Expression>, Box<Expression>),
    Product(Box<Expression>, Box<Expression>),
}

impl Expression {
    fn from_words(words: &[u32]) -> Expression {
        let half = |half| Box::new(Expression::from_words(half));
        let (left, right) = words.split_at(words.len() / 2);
        match words {
            [word] => Expression::Number(i64::from(word % 9)),
            [word, rest @ ..] if word % 8 == 0 => Expression::Negate(half(rest)),
            [word, ..] if word % 2 == 0 => Expression::Product(half(left), half(right)),
            _ => Expression::Sum(half(left), half(right)),
        }
    }

    fn evaluate(&self) -> Option<i64> {
        match self {
            Expression::Number(value) => Some(*value),
            Expression::Negate(inner) => inner.evaluate()?.checked_neg(),
            Expression::Sum(a, b) => a.evaluate()?.checked_add(b.evaluate()?),
            Expression::Product(a, b) => Some(a.evaluate()?.checked_mul(b.evaluate()?)? % 1_000_003),
        }
    }
}

#[unsafe(no_mangle)]
pub fn routine_expression_tree(data: &[u32]) -> u64 {
    Expression::from_words(&data[..data.len() / 8]).evaluate().unwrap_or(1) as u64
}

trait Tax {
    fn on(&self, amount: u32) -> u32;
}

struct Flat(u32);

impl Tax for Flat {
    fn on(&self, amount: u32) -> u32 {
        amount / 100 * self.0
    }
}

fn gross(amount: u32, tax: &dyn Tax) -> u64 {
    u64::from(amount) + u64::from(tax.on(amount))
}

#[unsafe(no_mangle)]
pub fn routine_boxed_trait_object(data: &[u32]) -> u64 {
    let price = |&word: &u32| {
        let tax: Box<dyn Tax> = Box::new(Flat(word % 30));
        gross(word >> 8, tax.as_ref())
    };
    data.iter().map(price).sum()
}

fn odd_words(data: &[u32]) -> Box<dyn Iterator<Item = u32> + '_> {
    Box::new(data.iter().map(|word| word | 1))
}

#[unsafe(no_mangle)]
pub fn routine_boxed_iterator(data: &[u32]) -> u64 {
    odd_words(data).map(u64::from).sum()
}

#[unsafe(no_mangle)]
pub fn routine_shared_cells(data: &[u32]) -> u64 {
    let counters: Vec<_> = (0..16).map(|_| Rc::new(RefCell::new(0u64))).collect();
    for &word in data {
        let counter = Rc::clone(&counters[word as usize % 16]);
        *counter.borrow_mut() += u64::from(word >> 16);
    }
    counters.iter().map(|counter| *counter.borrow()).max().unwrap_or(0)
}

#[derive(Clone, Default)]
struct Request {
    headers: [u32; 24],
    length: usize,
    retries: u8,
    timeout: Option<u32>,
}

impl Request {
    fn header(mut self, header: u32) -> Request {
        self.headers[self.length] = header;
        self.length += 1;
        self
    }

    fn retries(self, retries: u8) -> Request {
        Request { retries, ..self }
    }

    fn timeout(self, timeout: u32) -> Request {
        Request { timeout: Some(timeout), ..self }
    }

    #[inline(never)]
    fn send(&self) -> u64 {
        u64::from(self.headers[self.length - 1] ^ self.timeout.unwrap_or(5)) + u64::from(self.retries)
    }
}

#[unsafe(no_mangle)]
pub fn routine_builder_moves(data: &[u32]) -> u64 {
    data.iter().map(|&word| Request::default().header(word).retries(3).header(word >> 3).timeout(word % 60).send()).sum()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suit {
    Clubs,
    Diamonds,
    Hearts,
    Spades,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Card {
    suit: Suit,
    rank: u8,
}

#[unsafe(no_mangle)]
pub fn routine_derived_order(data: &[u32]) -> u64 {
    let card = |word: &u32| {
        let suit = [Suit::Clubs, Suit::Diamonds, Suit::Hearts, Suit::Spades][*word as usize % 4];
        Card { suit, rank: (word >> 28) as u8 }
    };
    let points = |card: Card| match card.suit {
        Suit::Clubs => 20,
        Suit::Diamonds => 25,
        Suit::Hearts => 30,
        Suit::Spades => 45,
    };
    data.chunks(4).filter_map(|trick| trick.iter().map(card).max()).map(|best| points(best) + u64::from(best.rank)).sum()
}

async fn scaled(word: u32) -> u64 {
    u64::from(word) * 3
}

async fn total_of(data: &[u32]) -> u64 {
    let mut total = 0;
    for &word in data {
        total += scaled(word).await;
    }
    total
}

#[unsafe(no_mangle)]
pub fn routine_ready_futures(data: &[u32]) -> u64 {
    let mut future = pin!(total_of(data));
    loop {
        if let Poll::Ready(total) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return total;
        }
    }
}

#[unsafe(no_mangle)]
pub fn routine_sse2_digit_count(data: &[u32]) -> u64 {
    // SAFETY: every x86-64 has SSE2, and a chunk has sixteen bytes.
    let digits = |chunk: &[u32]| unsafe {
        let bytes = _mm_loadu_si128(chunk.as_ptr().cast());
        let above = _mm_cmpgt_epi8(bytes, _mm_set1_epi8(b'0' as i8 - 1));
        let below = _mm_cmplt_epi8(bytes, _mm_set1_epi8(b'9' as i8 + 1));
        u64::from(_mm_movemask_epi8(_mm_and_si128(above, below)).count_ones())
    };
    data.chunks_exact(4).map(digits).sum()
}

#[unsafe(no_mangle)]
pub fn routine_binary_searches(data: &[u32]) -> u64 {
    let limits: [u32; 32] = std::array::from_fn(|index| (index * index) as u32 * 4);
    data.iter().map(|word| limits.binary_search(&(word % 4096)).unwrap_or_else(|index| index) as u64).sum()
}
