//! `make demo`, and the README's samples of it.

use sandbox::Sandbox;

use crate::support::*;

/// Without what differs from run to run: generated names, times, and with them the breaks between lines.
fn steady(text: &str) -> String {
    let is_time = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && word.trim_end_matches('.').ends_with(['m', 's'])
            && word.chars().all(|c| c.is_ascii_digit() || "hms.".contains(c))
    };
    let words = text.split_whitespace().map(|word| match word.split_once("train-") {
        Some((before, _)) => before,
        None if is_time(word) => "TIME",
        None => word,
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_demo_prints_what_the_readme_shows_of_it() {
    let sandbox = Sandbox::start(tools()).unwrap();
    for name in ["cpu-1", "cpu-2"] {
        sandbox.create(&node(name, 0), false).unwrap();
    }
    let printed = steady(&Output::of(&mut sandbox.command(sandbox::repository().join("scripts/demo.sh")), "").ok());
    let readme = read("README.md");
    let shown = readme.split_once("## From the demo\n\n```console\n").unwrap().1.split_once("```").unwrap().0;
    let samples: Vec<_> = shown.split("$ ").skip(1).collect();
    assert_eq!(samples.len(), 3);
    for sample in samples {
        assert_has(&printed, &steady(sample));
    }
}
