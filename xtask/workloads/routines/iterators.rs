//! Iterators, collections and strings.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, VecDeque};
use std::fmt::Write;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

/// With a random seed, the work would differ from run to run.
type FixedSeed = BuildHasherDefault<DefaultHasher>;

fn text(data: &[u32]) -> &'static str {
    static TEXT: OnceLock<String> = OnceLock::new();
    let letter = |word: &u32| match word % 64 {
        0 => '\n',
        1 => 'é',
        2..12 => ' ',
        other => char::from(b'a' + (other % 9) as u8),
    };
    TEXT.get_or_init(|| data.iter().map(letter).collect())
}

#[unsafe(no_mangle)]
pub fn routine_filter_map_collect(data: &[u32]) -> u64 {
    let kept: Vec<u64> = data.iter().filter(|&&word| word % 16 != 0).map(|&word| u64::from(word) * 3).collect();
    kept.len() as u64 + kept[kept.len() / 2]
}

#[unsafe(no_mangle)]
pub fn routine_flat_map_bytes(data: &[u32]) -> u64 {
    data.iter().flat_map(|word| word.to_le_bytes()).map(u64::from).sum()
}

#[unsafe(no_mangle)]
pub fn routine_chain_skip_step(data: &[u32]) -> u64 {
    let (front, back) = data.split_at(data.len() / 3);
    let mut total = 0;
    for (index, &word) in back.iter().chain(front).skip(5).step_by(2).enumerate() {
        total += u64::from(word) ^ index as u64;
    }
    total
}

#[unsafe(no_mangle)]
pub fn routine_inclusive_ranges(data: &[u32]) -> u64 {
    let mut total = 0;
    for &word in &data[..data.len() / 16] {
        for step in 1..=word % 32 {
            total += u64::from(word >> step);
        }
    }
    total
}

#[unsafe(no_mangle)]
pub fn routine_peekable_runs(data: &[u32]) -> u64 {
    let mut kinds = data.iter().map(|word| word % 8 == 0).peekable();
    let mut score = 0;
    while let Some(kind) = kinds.next() {
        let mut length = 1;
        while kinds.next_if_eq(&kind).is_some() {
            length += 1;
        }
        score += length * length;
    }
    score
}

#[unsafe(no_mangle)]
pub fn routine_entry_counts(data: &[u32]) -> u64 {
    let mut counts: HashMap<u32, u32, FixedSeed> = HashMap::default();
    for word in &data[..data.len() / 2] {
        *counts.entry(word % 512).or_default() += 1;
    }
    counts.iter().map(|(key, times)| u64::from(key * times)).sum()
}

#[unsafe(no_mangle)]
pub fn routine_distinct_words(data: &[u32]) -> u64 {
    text(data).split_whitespace().collect::<HashSet<_, FixedSeed>>().len() as u64
}

#[unsafe(no_mangle)]
pub fn routine_btree_ranges(data: &[u32]) -> u64 {
    let mut map = BTreeMap::new();
    for &word in &data[..data.len() / 8] {
        map.insert(word % 4096, word >> 20);
    }
    data[..200].iter().flat_map(|word| map.range(word % 4096..).take(4)).map(|(_, &value)| u64::from(value)).sum()
}

#[unsafe(no_mangle)]
pub fn routine_sort_and_dedup(data: &[u32]) -> u64 {
    let mut pairs: Vec<_> = data[..data.len() / 4].iter().map(|word| (word % 700, word >> 30)).collect();
    pairs.sort_unstable_by_key(|&(key, rank)| (rank, key));
    pairs.dedup();
    pairs.len() as u64 + u64::from(pairs[100].0)
}

#[unsafe(no_mangle)]
pub fn routine_shortest_paths(data: &[u32]) -> u64 {
    let nodes = data.len() / 16;
    let mut distances = vec![u32::MAX; nodes];
    let mut frontier = BinaryHeap::from([std::cmp::Reverse((0, 0))]);
    while let Some(std::cmp::Reverse((distance, node))) = frontier.pop() {
        if distance >= distances[node] {
            continue;
        }
        distances[node] = distance;
        for edge in &data[node * 4..][..4] {
            frontier.push(std::cmp::Reverse((distance + (edge >> 26), *edge as usize % nodes)));
        }
    }
    distances.into_iter().map(u64::from).sum()
}

#[unsafe(no_mangle)]
pub fn routine_flood_fill(data: &[u32]) -> u64 {
    const SIDE: i32 = 64;
    let mut seen = vec![vec![false; SIDE as usize]; SIDE as usize];
    let mut queue = VecDeque::from([(0, 0), (30, 30)]);
    let mut reached = 0;
    while let Some((x, y)) = queue.pop_front() {
        reached += 1;
        for (dx, dy) in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
            let (x, y) = (x + dx, y + dy);
            if !(0..SIDE).contains(&x) || !(0..SIDE).contains(&y) || data[(y * SIDE + x) as usize] % 8 == 0 {
                continue;
            }
            if !std::mem::replace(&mut seen[y as usize][x as usize], true) {
                queue.push_back((x, y));
            }
        }
    }
    reached
}

#[unsafe(no_mangle)]
pub fn routine_capitalize_words(data: &[u32]) -> u64 {
    let mut result = String::new();
    let mut starts_word = true;
    for letter in text(data).chars() {
        result.push(if starts_word { letter.to_ascii_uppercase() } else { letter });
        starts_word = letter.is_whitespace();
    }
    result.bytes().filter(u8::is_ascii_uppercase).count() as u64
}

#[unsafe(no_mangle)]
pub fn routine_split_lines(data: &[u32]) -> u64 {
    let score = |line: &str| line.trim().split(' ').filter(|word| word.starts_with("ab") || word.ends_with('c')).count();
    text(data).lines().map(score).sum::<usize>() as u64
}

#[unsafe(no_mangle)]
pub fn routine_format_and_parse(data: &[u32]) -> u64 {
    let mut line = String::new();
    let mut total = 0;
    for word in &data[..data.len() / 8] {
        line.clear();
        _ = write!(line, "{}={}", word % 100, word >> 8);
        if let Some((key, value)) = line.split_once('=') {
            total += key.parse::<u64>().unwrap_or(0) + value.parse::<u64>().unwrap_or(0);
        }
    }
    total
}
