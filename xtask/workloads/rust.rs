//! Exercises the standard collections, iterators, formatting, trait objects and unwinding.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::fmt::{self, Write};
use std::hash::{BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::iter::Peekable;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::str::Chars;

/// The default hasher without its random keys.
type Unkeyed = BuildHasherDefault<DefaultHasher>;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

fn words(random: &mut Random, sum: &mut DefaultHasher) {
    const SYLLABLES: [&str; 10] = ["ka", "lo", "mi", "ré", "su", "ta", "Ne", "vo", "zi", "ß"];
    let mut text = String::new();
    for _ in 0..300_000 {
        text.extend((0..=random.below(4)).map(|_| SYLLABLES[random.below(SYLLABLES.len())]));
        text.push(if random.below(12) == 0 { '\n' } else { ' ' });
    }
    let mut counts: HashMap<String, usize, Unkeyed> = HashMap::default();
    for word in text.lines().flat_map(str::split_whitespace) {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let reversed: BTreeSet<String> = ranked.iter().map(|(word, _)| word.chars().rev().collect()).collect();
    (ranked, reversed, text.replace("kalo", "-").matches("mi").count()).hash(sum);
}

fn ordered(random: &mut Random, sum: &mut DefaultHasher) {
    let mut map = BTreeMap::new();
    for step in 0..400_000usize {
        let key = random.below(50_000);
        match step % 4 {
            0 => map.remove(&key).hash(sum),
            1 => map.range(key..).take(5).map(|(_, value)| value).sum::<usize>().hash(sum),
            _ => map.insert(key, step).hash(sum),
        }
    }
    let upper = map.split_off(&25_000);
    map.retain(|key, value| (key + *value) % 3 != 0);
    (map, upper).hash(sum);
}

fn graphs(random: &mut Random, sum: &mut DefaultHasher) {
    const NODES: usize = 100_000;
    let edges: Vec<Vec<_>> =
        (0..NODES).map(|_| (0..5).map(|_| (random.below(NODES), random.below(100))).collect()).collect();
    let mut distances = vec![None; NODES];
    let mut nearest = BinaryHeap::from([Reverse((0, 0))]);
    while let Some(Reverse((distance, node))) = nearest.pop() {
        if distances[node].is_none() {
            distances[node] = Some(distance);
            nearest.extend(edges[node].iter().map(|&(next, cost)| Reverse((distance + cost, next))));
        }
    }
    let mut seen: HashSet<usize, Unkeyed> = HashSet::default();
    let mut queue = VecDeque::from([0]);
    while let Some(node) = queue.pop_front() {
        queue.extend(edges[node].iter().map(|edge| edge.0).filter(|&next| seen.insert(next)));
    }
    (distances, seen.len()).hash(sum);
}

fn slices(random: &mut Random, sum: &mut DefaultHasher) {
    let mut numbers: Vec<u32> = (0..1_000_000).map(|_| random.below(1 << 22) as u32).collect();
    numbers.windows(3).filter(|w| w[0] < w[1] && w[1] > w[2]).count().hash(sum);
    numbers.iter().zip(numbers.iter().rev()).map(|(&a, &b)| u128::from(a) * u128::from(b)).sum::<u128>().hash(sum);
    let mean = |chunk: &[u32]| chunk.iter().map(|&n| f64::from(n).sqrt()).sum::<f64>() / chunk.len() as f64;
    numbers.chunks(100).map(mean).max_by(f64::total_cmp).map(|best| format!("{best:.6}")).hash(sum);
    numbers.sort_unstable();
    numbers.dedup();
    (0..200_000).filter_map(|n| numbers.binary_search(&(n * 19)).ok()).fold(0, |a, b| a ^ b).hash(sum);
    let (even, odd): (Vec<u32>, Vec<u32>) = numbers.drain(..).step_by(3).partition(|n| n % 2 == 0);
    even.iter().chain(&odd).skip_while(|&&n| n < 1000).enumerate().min_by_key(|(i, n)| *i as u32 ^ **n).hash(sum);
}

#[derive(Debug)]
enum Expr {
    Number(i64),
    Binary(char, Box<Expr>, Box<Expr>),
}

impl Expr {
    fn random(random: &mut Random, depth: u32) -> Expr {
        if depth == 0 || random.below(5) == 0 {
            return Expr::Number(random.below(100) as i64);
        }
        let operator = ['+', '-', '*', '/'][random.below(4)];
        Expr::Binary(operator, Box::new(Expr::random(random, depth - 1)), Box::new(Expr::random(random, depth - 1)))
    }

    fn parse(input: &mut Peekable<Chars>) -> Result<Expr, Box<dyn std::error::Error>> {
        if input.next_if_eq(&'(').is_none() {
            let digits: String = std::iter::from_fn(|| input.next_if(char::is_ascii_digit)).collect();
            return Ok(Expr::Number(digits.parse()?));
        }
        let (left, operator, right) = (Expr::parse(input)?, input.next().ok_or("no operator")?, Expr::parse(input)?);
        input.next_if_eq(&')').ok_or("unclosed")?;
        Ok(Expr::Binary(operator, Box::new(left), Box::new(right)))
    }

    fn value(&self) -> Option<i64> {
        match self {
            Expr::Number(number) => Some(*number),
            Expr::Binary('+', left, right) => left.value()?.checked_add(right.value()?),
            Expr::Binary('-', left, right) => left.value()?.checked_sub(right.value()?),
            Expr::Binary('*', left, right) => left.value()?.checked_mul(right.value()?),
            Expr::Binary(_, left, right) => left.value()?.checked_div(right.value()?),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Expr::Number(number) => write!(out, "{number}"),
            Expr::Binary(operator, left, right) => write!(out, "({left}{operator}{right})"),
        }
    }
}

fn expressions(random: &mut Random, sum: &mut DefaultHasher) {
    for round in 0..10_000 {
        let mut text = Expr::random(random, 6).to_string();
        if round % 7 == 0 {
            text.truncate(text.len() / 2);
        }
        match Expr::parse(&mut text.chars().peekable()) {
            Ok(expr) if round % 16 == 0 => write!(text, "{expr:?}").unwrap(),
            Ok(expr) => expr.value().hash(sum),
            Err(error) => error.to_string().hash(sum),
        }
        text.hash(sum);
    }
}

struct Logged(usize, Rc<RefCell<Vec<usize>>>);

impl Drop for Logged {
    fn drop(&mut self) {
        self.1.borrow_mut().push(self.0);
    }
}

fn unwinding(random: &mut Random, sum: &mut DefaultHasher) {
    panic::set_hook(Box::new(|_| {}));
    let log = Rc::new(RefCell::new(Vec::new()));
    for _ in 0..5_000 {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let guards: Vec<_> = (0..random.below(8)).map(|n| Logged(n, Rc::clone(&log))).collect();
            guards[random.below(6)].0
        }));
        outcome.ok().hash(sum);
    }
    log.borrow().hash(sum);
}

fn main() {
    let phases: [(&str, fn(&mut Random, &mut DefaultHasher)); 6] = [
        ("words", words),
        ("ordered", ordered),
        ("graphs", graphs),
        ("slices", slices),
        ("expressions", expressions),
        ("unwinding", unwinding),
    ];
    let (mut random, mut sum) = (Random(1), DefaultHasher::new());
    for (name, phase) in phases {
        phase(&mut random, &mut sum);
        println!("{name} {:016x}", sum.finish());
    }
}
