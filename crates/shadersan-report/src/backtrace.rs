//! Host backtraces in findings.

use std::fmt::Display;

/// The note that says where a command was recorded, from a [`std::backtrace::Backtrace`] that was taken in its hook.
/// It keeps the program's frames, without shadersan's below them or Rust's start-up above.
pub fn recorded_at(backtrace: &impl Display) -> String {
    let mut frames: Vec<String> = Vec::new();
    for line in backtrace.to_string().lines().map(str::trim) {
        match (line.split_once(": ").filter(|(number, _)| number.parse::<u32>().is_ok()), frames.last_mut()) {
            (None, Some(frame)) => *frame += &format!("\n        {line}"),
            (numbered, _) => frames.push(numbered.map_or(line, |(_, name)| name).to_owned()),
        }
    }
    let start = frames.iter().rposition(|frame| frame.contains("shadersan_runtime::")).map_or(0, |last| last + 1);
    let own = frames[start..].iter().take_while(|frame| !frame.contains("__rust_begin_short_backtrace"));
    own.zip(0..).fold("the command was recorded at:".to_owned(), |text, (frame, at)| format!("{text}\n{at:4}: {frame}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_programs_frames_are_kept() {
        let backtrace = "   0: shadersan_runtime::note\n   1: __rust_try\n   2: shadersan_runtime::vkCmdDraw\n             \
            at hooks.rs:9\n   3: game::draw\n             at game.rs:7:1\n   4: main\n   5: __rust_begin_short_backtrace\n";
        let note = "the command was recorded at:\n   0: game::draw\n        at game.rs:7:1\n   1: main";
        assert_eq!(super::recorded_at(&backtrace), note);
    }
}
