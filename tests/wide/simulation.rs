//! The simulator against Kueue, over many seeds. With `--nocapture` it prints its score and each difference.

use crate::simulation::agreement::Score;

const AT_ONCE: u64 = 34;

#[test]
fn it_agrees_with_kueue_after_ninety_nine_steps_in_a_hundred() {
    let mut score = Score::default();
    for batch in 0..6 {
        score.play(batch * AT_ONCE..(batch + 1) * AT_ONCE, batch >= 3);
    }
    eprintln!("{score:?}");
    assert!(score.agreed * 100 >= score.steps * 99, "{score:?}");
}
