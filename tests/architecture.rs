//! Imports in `src/` point one way, and no folder has a circle inside.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

/// Each imports only from lines below its own.
const LAYERS: [&[&str]; 14] = [
    &["cli"],
    &["operator", "console"],
    &["inquiry"],
    &["cluster"],
    &["view", "import"],
    &["plan", "explain"],
    &["simulate"],
    &["limits"],
    &["state", "usage"],
    &["facts", "settings"],
    &["capacity", "kueue"],
    &["quota", "object"],
    &["api"],
    &["base"],
];

/// Each file's text, by its path below `src/`.
type Sources = BTreeMap<String, String>;
/// `a::b` as `["a", "b"]`.
type Names<'a> = Vec<&'a str>;

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The length of the comment, string or character that the text starts with.
fn prose_length(text: &str) -> Option<usize> {
    let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let after_r = text.strip_prefix("br").or(text.strip_prefix('r')).unwrap_or_default();
    let hashes = &after_r[..after_r.len() - after_r.trim_start_matches('#').len()];
    if after_r[hashes.len()..].starts_with('"') {
        return Some(through(through(0, "\""), &format!("\"{hashes}")));
    }
    let mut chars = text.chars();
    match (chars.next()?, chars.next()?, chars.next()) {
        ('/', '/', _) => Some(through(2, "\n")),
        ('/', '*', _) => Some(through(2, "*/")),
        ('\'', '\\', _) => Some(through(3, "'")),
        ('\'', c, Some('\'')) => Some(2 + c.len_utf8()),
        ('"', ..) => {
            let mut end = 1;
            while text.as_bytes()[end] != b'"' {
                end += if text.as_bytes()[end] == b'\\' { 2 } else { 1 };
            }
            Some(end + 1)
        }
        _ => None,
    }
}

/// Words, `::`, `..` and single signs.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let prose = prose_length(text);
        let length = match prose {
            Some(length) => length,
            None if is_word(first) => text.find(|c| !is_word(c)).unwrap_or(text.len()),
            None if text.starts_with("::") || text.starts_with("..") => 2,
            None => first.len_utf8(),
        };
        if prose.is_none() && !first.is_whitespace() {
            tokens.push(&text[..length]);
        }
        text = &text[length..];
    }
    tokens
}

fn drop_test_items(tokens: &mut Vec<&str>) {
    while let Some(start) = tokens.windows(7).position(|seven| seven == ["#", "[", "cfg", "(", "test", ")", "]"]) {
        let mut depth = 0;
        let length = tokens[start..].iter().position(|token| {
            depth += i32::from("([{".contains(token)) - i32::from(")]}".contains(token));
            depth <= 0 && [";", "}"].contains(token)
        });
        tokens.drain(start..=start + length.unwrap());
    }
}

/// Takes `a::{b, c::d as e}` off the front, and returns each path with the name that a `use` gives it.
fn take_paths<'a>(tokens: &mut &[&'a str], mut path: Names<'a>) -> Vec<(&'a str, Names<'a>)> {
    if tokens.first() == Some(&"{") {
        let mut paths = Vec::new();
        while tokens.split_off_first() != Some(&"}") {
            if tokens[0] != "}" {
                paths.extend(take_paths(tokens, path.clone()));
            }
        }
        return paths;
    }
    let word = *tokens.split_off_first().unwrap();
    if word != "self" || path.is_empty() {
        path.push(word);
    }
    match **tokens {
        ["::", ..] => {
            *tokens = &tokens[1..];
            take_paths(tokens, path)
        }
        ["as", alias, ..] if alias.starts_with(is_word) && [",", ";", "}"].contains(&tokens[2]) => {
            *tokens = &tokens[2..];
            vec![(alias, path)]
        }
        _ => vec![(path[path.len() - 1], path)],
    }
}

#[derive(Default)]
struct Module<'a> {
    file: &'a str,
    /// What each name of a `use` stands for.
    imports: BTreeMap<&'a str, Names<'a>>,
    reexports: Vec<Names<'a>>,
    mentions: Vec<Names<'a>>,
}

impl<'a> Module<'a> {
    fn parse(file: &'a str, text: &'a str) -> Self {
        let (mut module, mut words) = (Self { file, ..Self::default() }, Vec::new());
        let mut all = tokens(text);
        drop_test_items(&mut all);
        let mut rest = all.as_slice();
        while let Some(first) = rest.first() {
            let before = &all[..all.len() - rest.len()];
            match before {
                [ahead @ .., "use"] if *first != "<" => {
                    let is_public = matches!(ahead, [.., "pub" | ")"]);
                    for (name, path) in take_paths(&mut rest, Vec::new()) {
                        // `use a::a` would be followed for ever.
                        if name != path[0] {
                            module.imports.insert(name, path.clone());
                        }
                        if is_public { &mut module.reexports } else { &mut module.mentions }.push(path);
                    }
                }
                _ if !first.starts_with(is_word) => rest = &rest[1..],
                [.., "." | "::" | "mod" | "fn"] | [.., "(", "in"] => rest = &rest[1..],
                _ if rest.get(1) == Some(&"::") => {
                    module.mentions.extend(take_paths(&mut rest, Vec::new()).into_iter().map(|(_, path)| path));
                }
                _ => {
                    // A colon follows the name of a field or a parameter.
                    if rest.get(1) != Some(&":") {
                        words.push(*first);
                    }
                    rest = &rest[1..];
                }
            }
        }
        module.mentions.extend(words.iter().filter_map(|word| module.imports.get(word).cloned()));
        module
    }
}

struct Crate<'a>(BTreeMap<Names<'a>, Module<'a>>);

impl<'a> Crate<'a> {
    fn parse(sources: &'a Sources) -> Self {
        let mut modules = BTreeMap::new();
        for (file, text) in sources {
            let mut name: Names = file.trim_end_matches(".rs").split('/').collect();
            name.pop_if(|last| *last == "mod" || file == "lib.rs");
            if !name.contains(&"tests") && !name.contains(&"testing") && file != "main.rs" {
                modules.insert(name, Module::parse(file, text));
            }
        }
        Self(modules)
    }

    /// The module that defines what the path names. Another crate's item counts as the module's own.
    fn resolve(&self, module: &[&'a str], path: &[&'a str]) -> Names<'a> {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, &[first]].concat();
        match *first {
            "crate" => self.resolve(&[], rest),
            "self" => self.resolve(module, rest),
            "super" => self.resolve(&module[..module.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            _ => match self.0[module].imports.get(first) {
                Some(imported) => self.resolve(module, &[imported, rest].concat()),
                None => module.to_vec(),
            },
        }
    }

    /// Who uses whom. Passing on a child's item is no use of it.
    fn edges(&self) -> BTreeSet<(Names<'a>, Names<'a>)> {
        let mut edges = BTreeSet::new();
        for (name, module) in &self.0 {
            let resolve = |path: &Names<'a>| self.resolve(name, path);
            let passed_on = module.reexports.iter().map(resolve).filter(|target| !target.starts_with(name));
            let targets = module.mentions.iter().map(resolve).chain(passed_on);
            edges.extend(targets.filter(|target| target != name).map(|target| (name.clone(), target)));
        }
        edges
    }

    fn describe(&self, from: &[&'a str], to: &[&'a str]) -> String {
        format!("{} uses {}", self.0[from].file, self.0[to].file)
    }

    fn layer_faults(&self) -> Vec<String> {
        let layer = |name: &[&str]| LAYERS.iter().position(|line| name.first().is_some_and(|top| line.contains(top)));
        let unlisted = self.0.iter().filter(|(name, _)| name.len() == 1 && layer(name).is_none());
        let mut faults: Vec<_> = unlisted.map(|(_, module)| format!("{} is in no layer", module.file)).collect();
        for (from, to) in self.edges() {
            if let (Some(own), Some(other)) = (layer(&from), layer(&to))
                && from[0] != to[0]
                && other <= own
            {
                faults.push(format!("{}, which is not below it", self.describe(&from, &to)));
            }
        }
        faults
    }

    /// The shortest circle through each edge, once.
    fn circles(&self) -> Vec<String> {
        // An edge counts in the folder where the two paths part, between that folder's own entries.
        let mut folders: BTreeMap<Names, Graph> = BTreeMap::new();
        for (from, to) in self.edges() {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let entry = |name: &Names<'a>| name.get(shared).copied().unwrap_or("mod");
            let graph = folders.entry(from[..shared].to_vec()).or_default();
            graph.entry((entry(&from), entry(&to))).or_insert_with(|| self.describe(&from, &to));
        }
        let mut circles = BTreeSet::new();
        for graph in folders.values() {
            for mut circle in graph.keys().filter_map(|(from, to)| shortest_way(graph, to, from)) {
                let least = (0..circle.len()).min_by_key(|index| circle[*index]).unwrap();
                circle.rotate_left(least);
                circle.push(circle[0]);
                let steps: Vec<_> = circle.windows(2).map(|pair| graph[&(pair[0], pair[1])].as_str()).collect();
                circles.insert(steps.join(", "));
            }
        }
        circles.into_iter().collect()
    }
}

/// The edges between a folder's entries, each with two files that make it.
type Graph<'a> = BTreeMap<(&'a str, &'a str), String>;

fn shortest_way<'a>(graph: &Graph<'a>, start: &'a str, goal: &str) -> Option<Names<'a>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::from([start]));
    while let Some(way) = ways.pop_front() {
        let end = way[way.len() - 1];
        if end == goal {
            return Some(way);
        }
        for (_, next) in graph.keys().filter(|(from, next)| *from == end && seen.insert(next)) {
            ways.push_back([way.as_slice(), &[next]].concat());
        }
    }
    None
}

fn read_sources(folder: &Path, prefix: &str) -> Sources {
    let mut sources = Sources::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = format!("{prefix}{}", path.file_name().unwrap().display());
        if path.is_dir() {
            sources.extend(read_sources(&path, &format!("{name}/")));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(name, std::fs::read_to_string(path).unwrap());
        }
    }
    sources
}

fn own_sources() -> Sources {
    read_sources(&sandbox::repository().join("src"), "")
}

#[test]
fn each_layer_imports_only_from_those_below_it() {
    let faults = Crate::parse(&own_sources()).layer_faults();
    assert!(faults.is_empty(), "in src/:\n{}", faults.join("\n"));
}

#[test]
fn no_folder_has_a_circle_of_imports() {
    let circles = Crate::parse(&own_sources()).circles();
    assert!(circles.is_empty(), "each line is a circle in src/:\n{}", circles.join("\n"));
}

#[test]
fn the_checker_finds_upward_imports_and_circles_and_nothing_else() {
    let files = [
        ("lib.rs", "mod api; pub use cli::main;"),
        ("testing/mod.rs", "use crate::cli::main;"),
        ("stray.rs", ""),
        ("cli/mod.rs", "mod run; pub struct Error; pub fn main() { run::go() }"),
        ("cli/run.rs", "use super::Error; use crate::{api, plan::{self, Plan as Verdict}};"),
        ("explain.rs", "fn why(quote: char) { quote == '\"'; crate::plan::Plan::new::<u8>(); }"),
        ("plan/mod.rs", "mod a; mod b; mod c; pub use a::Plan; pub(crate) use self::c::C; fn f(b: u8) -> u8 { b }"),
        ("plan/a.rs", "use super::{b::{deep::D}, C};"),
        ("plan/b/mod.rs", "mod deep; pub use deep::D; pub struct B(D);"),
        ("plan/b/deep.rs", "fn f() -> super::B { super::super::Plan::new() }"),
        ("plan/c.rs", "// super::Plan\nconst C: [&str; 2] = [\"\\\" super::Plan\", r#\"\" super::Plan\"#];"),
        ("plan/tests/mod.rs", "use crate::cli::Error;"),
        ("api.rs", "#[cfg(test)] use crate::cli::Error; #[cfg(test)] mod tests { fn f() {} use crate::cli::main; }"),
        ("base.rs", "#[cfg(test)] mod tests; pub use crate::api::Spec;"),
    ];
    let sources = files.map(|(file, text)| (file.to_owned(), text.to_owned())).into();
    let parsed = Crate::parse(&sources);
    assert_eq!(
        parsed.layer_faults(),
        [
            "stray.rs is in no layer",
            "base.rs uses api.rs, which is not below it",
            "explain.rs uses plan/a.rs, which is not below it",
        ]
    );
    assert_eq!(
        parsed.circles(),
        [
            "cli/mod.rs uses cli/run.rs, cli/run.rs uses cli/mod.rs",
            "plan/a.rs uses plan/b/deep.rs, plan/b/deep.rs uses plan/a.rs",
            "plan/b/deep.rs uses plan/b/mod.rs, plan/b/mod.rs uses plan/b/deep.rs",
        ]
    );
}
