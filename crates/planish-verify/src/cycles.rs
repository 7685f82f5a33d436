//! Finding a cycle in a graph that should have none.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A node on a cycle that can be reached from `starts`. Takes linear time, and does not recurse.
pub(crate) fn find_cycle<T: Copy + Eq + Hash, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> Option<T> {
    let mut on_path: FxHashMap<T, bool> = FxHashMap::default();
    let mut path = Vec::new();
    for start in starts {
        let mut entering = Some(start);
        loop {
            if let Some(node) = entering {
                match on_path.get(&node) {
                    Some(true) => return Some(node),
                    Some(false) => {}
                    None => {
                        on_path.insert(node, true);
                        path.push((node, next(node).into_iter()));
                    }
                }
            }
            let Some((node, rest)) = path.last_mut() else { break };
            entering = rest.next();
            if entering.is_none() {
                on_path.insert(*node, false);
                path.pop();
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_cycles_from_diamonds() {
        let search = |edges: &[&[usize]]| find_cycle(0..edges.len(), |node| edges[node].iter().copied());
        assert_eq!(search(&[&[1, 2], &[3], &[3], &[]]), None);
        assert_eq!(search(&[&[], &[2], &[3], &[2]]), Some(2));
        assert_eq!(search(&[&[0]]), Some(0));
    }
}
