//! `objc-arc` on random control flow, checked on every path; and its reports.

use std::collections::HashSet;
use std::fmt::Write;

use crate::support::planish;

const DECLARATIONS: &str = "declare ptr @llvm.objc.retain(ptr)
declare void @llvm.objc.release(ptr)
declare void @threat()
declare i1 @choice() memory(read)
!0 = !{}
";
const RETAIN: &str = "call ptr @llvm.objc.retain(ptr %x)";
const PRECISE: &str = "call void @llvm.objc.release(ptr %x)";
const IMPRECISE: &str = "call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0";
const THREAT: &str = "call void @threat()";
const USE: &str = "store i8 0, ptr %x";

/// Writes one function of nested branches and loops, with jumps between places that hold equally many counts.
struct Generator {
    random: fastrand::Rng,
    text: String,
    labels: usize,
    /// Earlier blocks, each with the counts held at its start.
    targets: Vec<(usize, usize)>,
}

impl Generator {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn branch(&mut self, one: usize, other: usize, next: usize) {
        let name = self.label();
        writeln!(
            self.text,
            "  %c{name} = call i1 @choice()\n  br i1 %c{name}, label %b{one}, label %b{other}\nb{next}:"
        )
        .unwrap();
    }

    fn jump(&mut self, to: usize, next: usize) {
        writeln!(self.text, "  br label %b{to}\nb{next}:").unwrap();
    }

    /// Code that takes the counts held from `from` to `to`.
    fn code(&mut self, depth: u32, from: usize, to: usize) {
        let [one, other, end] = [self.label(), self.label(), self.label()];
        let between = self.random.usize(from.min(to)..=from.max(to) + 1);
        match if depth == 0 { 0 } else { self.random.u32(0..16) } {
            0..3 => {
                (from..to).for_each(|_| self.line(RETAIN));
                let line = ["", "", "", THREAT, USE][self.random.usize(0..5)];
                self.line(line);
                let release = if self.random.u32(0..5) == 0 { PRECISE } else { IMPRECISE };
                (to..from).for_each(|_| self.line(release));
            }
            3..10 => {
                self.code(depth - 1, from, between);
                self.code(depth - 1, between, to);
            }
            10..13 => {
                self.branch(one, other, one);
                self.code(depth - 1, from, to);
                self.jump(end, other);
                self.code(depth - 1, from, to);
                self.jump(end, end);
            }
            13 => {
                self.jump(one, one);
                self.targets.push((one, from));
                self.code(depth - 1, from, to);
                let back = self.random.choice(self.targets.iter().filter(|&&(_, held)| held == to).collect::<Vec<_>>());
                self.branch(back.map_or(end, |&(label, _)| label), end, end);
            }
            14 => {
                self.branch(one, end, one);
                // Sometimes this way out keeps a count.
                let kept = usize::from(self.random.u32(0..4) == 0);
                self.code(depth - 1, from, kept);
                writeln!(self.text, "  ret void\nb{end}:").unwrap();
                self.code(0, from, to);
            }
            _ => {
                // Enough blocks in a row to be crossed in one step.
                for _ in 0..18 {
                    let [side, join] = [self.label(), self.label()];
                    self.branch(side, join, side);
                    if self.random.u32(0..12) == 0 {
                        self.code(1, from, from);
                    }
                    self.jump(join, join);
                }
                self.code(0, from, to);
            }
        }
    }
}

/// One run's view of the object. Its unseen owners give it up at the first threat.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Life {
    held: i32,
    is_abandoned: bool,
    is_dead: bool,
}

impl Life {
    /// Runs `lines`, and returns whether each use and precise release found the object dead.
    fn run(&mut self, lines: &[&str]) -> (Vec<bool>, bool) {
        let (mut uses, mut ends_early) = (Vec::new(), false);
        for line in lines {
            if line.contains("objc.retain") {
                self.held += 1;
            } else if line.contains("objc.release") {
                self.held -= 1;
                ends_early |= self.is_dead && !line.contains("imprecise");
            } else if line.contains("@threat") {
                self.is_abandoned = true;
            } else if line.contains("store") {
                uses.push(self.is_dead);
            }
            self.is_dead |= self.is_abandoned && self.held == 0;
        }
        (uses, ends_early)
    }
}

fn blocks(function: &str) -> Vec<(&str, Vec<&str>)> {
    let mut blocks: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in function.lines().skip(1).take_while(|&line| line != "}") {
        match line.split_once(':').filter(|_| line.starts_with('b')) {
            Some((label, _)) => blocks.push((label, Vec::new())),
            None => blocks.last_mut().unwrap().1.push(line),
        }
    }
    blocks
}

/// Follows both versions down every path, on which the new one must balance alike and use no object that only it lost.
fn compare(old: &str, new: &str) -> Result<(), String> {
    let (old, new) = (blocks(old), blocks(new));
    let (mut pending, mut seen) = (vec![(0, Life::default(), Life::default())], HashSet::new());
    while let Some((block, mut before, mut after)) = pending.pop() {
        let (label, lines) = &old[block];
        let ((old_uses, old_early), (new_uses, new_early)) = (before.run(lines), after.run(&new[block].1));
        let is_worse = old_uses.iter().zip(&new_uses).any(|(&old, &new)| new && !old)
            || new_early && !old_early && !before.is_dead;
        let last = lines.iter().rfind(|line| !line.trim().is_empty()).unwrap();
        if is_worse || !(0..=before.held).contains(&after.held) || last.contains("ret") && before.held != after.held {
            return Err(format!("goes wrong in {label}"));
        }
        for target in last.split("label %").skip(1) {
            let target = old.iter().position(|(label, _)| *label == target.trim_end_matches([',', ' '])).unwrap();
            pending.extend(Some((target, before, after)).filter(|&state| !before.is_dead && seen.insert(state)));
        }
    }
    Ok(())
}

#[test]
fn pairing_is_sound_on_every_path() {
    let function = |seed| {
        let text = format!("define void @f{seed}(ptr %x) {{\nb0:\n");
        let mut generator = Generator { random: fastrand::Rng::with_seed(seed), text, labels: 0, targets: Vec::new() };
        generator.line(RETAIN);
        generator.code(1 + seed as u32 % 5, 1, 0);
        generator.text + "  ret void\n}\n"
    };
    let functions: Vec<String> = (0..600).map(function).collect();
    let input = functions.concat() + DECLARATIONS;
    let output = planish(&["-S", "-passes=objc-arc"], &input).succeeds().stdout;
    assert!(output.matches("objc.retain").count() < input.matches("objc.retain").count() / 2);
    for (old, new) in functions.iter().zip(output.split("define ").skip(1)) {
        compare(old, new).unwrap_or_else(|why| panic!("{why}:\n{old}\n{new}"));
    }
}

#[test]
fn the_former_name_of_the_pass_is_an_error_that_gives_the_new_one() {
    for flag in ["-passes=objc-arc-strict", "-passes=function(objc-arc-strict)", "-objc-arc-strict"] {
        planish(&["-S", flag], "").fails_with("write `objc-arc` instead");
    }
}

#[test]
fn the_check_sees_an_unsound_removal() {
    let function = |lines: &[&str]| format!("define\nb0:\n{}\nret void\n}}", lines.join("\n"));
    assert!(compare(&function(&[RETAIN, THREAT, USE, IMPRECISE]), &function(&[THREAT, USE])).is_err());
}

#[test]
fn many_pointers_are_paired_across_many_paths() {
    let count = 1500;
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let input = format!(
        "define void @f(i1 %c{}) {{\n{}{}{}ret void\n}}\n{DECLARATIONS}",
        each(&|n| format!(", ptr %x{n}")),
        each(&|n| format!("call ptr @llvm.objc.retain(ptr %x{n})\n")),
        each(&|n| format!("br i1 %c, label %a{n}, label %b{n}\na{n}:\n{THREAT}\nbr label %b{n}\nb{n}:\n")),
        each(&|n| format!("call void @llvm.objc.release(ptr %x{n}), !clang.imprecise_release !0\n")),
    );
    assert!(!planish(&["-S", "-passes=objc-arc"], input).succeeds().stdout.contains("call ptr @llvm.objc.retain"));
}

#[test]
fn reports_what_went_and_why_the_rest_stays() {
    let body = [RETAIN, IMPRECISE, RETAIN, THREAT, USE, IMPRECISE].join("\n");
    let input = format!("define void @f(ptr %x) {{\n{body}\nret void\n}}\n{DECLARATIONS}");
    let said = planish(&["-disable-output", "-passes=objc-arc", "-stats", "-pass-remarks-missed=objc-arc"], input)
        .succeeds()
        .stderr;
    assert!(said.contains("the call of `threat` may release the object, which the `store` needs afterwards"), "{said}");
    for (number, what) in [("1", "retain-release pairs eliminated"), ("2", "retains before"), ("1", "releases after")] {
        assert!(said.lines().any(|line| line.trim().starts_with(number) && line.ends_with(what)), "{said}");
    }
}
