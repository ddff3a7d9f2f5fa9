//! Choosing tests, running them, and reporting on them.

use crate::{Folder, TEST};

#[test]
fn filters_and_shards_choose_the_tests() {
    let Some(folder) = Folder::new() else { return };
    let names = ["a/1", "a/2", "b/1", "b/2", "b/3", ".hidden/1", "target/1"];
    names.iter().for_each(|name| _ = folder.write(&format!("{name}.test.toml"), TEST));
    folder.write("target/CACHEDIR.TAG", "").write("Cargo.toml", "");
    let list = |arguments: &[&str]| folder.test(&[&["--list"], arguments].concat()).text.replace(".test.toml\n", " ");
    assert_eq!(list(&[".", "a", "b/1.test.toml"]), "a/1 a/2 b/1 b/2 b/3 ");
    assert_eq!(list(&[".", "--filter", "a/", "--filter", "3", "--exclude", "2"]), "a/1 b/3 ");
    assert_eq!(["1/2", "2/2", "7/7"].map(|shard| list(&[".", "--shard", shard])), ["a/1 b/1 b/3 ", "a/2 b/2 ", ""]);
    folder.test(&[".", "--shard", "7/7"]).assert(0, &["0 tests"]);
    folder.test(&[".", "--shard", "0/2"]).assert(2, &["K from 1 to N"]);
    folder.test(&[".", "--filter", "none"]).assert(2, &["the filters leave no test"]);
    folder.test(&["gone"]).assert(2, &["gone: "]);
    folder.test(&["a", "--device", "abacus"]).assert(2, &["no device matches `abacus`"]);
}

#[test]
fn a_suite_shares_one_device_for_each_job() {
    let Some(folder) = Folder::new() else { return };
    (0..200).for_each(|number| _ = folder.write(&format!("{number}.test.toml"), TEST));
    for jobs in [1, 2] {
        let run = folder.run(&["test", ".", "--jobs", &jobs.to_string()], &[("VK_LOADER_DEBUG", "layer")]);
        assert_eq!(run.assert(0, &["200 passed"]).text.matches("vkCreateDevice layer callstack").count(), jobs);
    }
}

#[test]
fn a_test_that_runs_too_long_fails_alone() {
    let Some(folder) = Folder::new() else { return };
    let endless = TEST.replace("dispatch = [1]", "dispatch = [65535, 16]\nrepeat = 100000");
    folder.write("1.test.toml", format!("time_limit = 0.3\n{endless}")).write("2.test.toml", TEST);
    folder.test(&["."]).assert(1, &["ran past its time limit of 300ms", "1 passed, 1 failed"]);
    folder.write("1.test.toml", endless);
    folder.test(&[".", "--time-limit", "0.2", "--fail-fast"]).assert(1, &["limit of 200ms", "1 failed, 1 not run"]);
}

#[test]
fn junit_has_each_outcome_and_keeps_text_as_text() {
    let Some(folder) = Folder::new() else { return };
    folder.write("pass.test.toml", TEST).write("fail.test.toml", TEST.replace("[1, 2]", "[1, 3]"));
    folder.write("mistake.test.toml", "").write("ignored.test.toml", format!("ignore = \"<b>\\u001b[2J\"\n{TEST}"));
    folder.write("huge.test.toml", TEST.replace("dispatch = [1]", "dispatch = [1, 4000000000]"));
    folder.test(&[".", "--junit", "out.xml"]).assert(2, &["<b>\\u{1b}[2J", "lacks dispatches of [1, 4000000000, 1]"]);
    let xml = std::fs::read_to_string(folder.0.path().join("out.xml")).unwrap();
    for part in [r#"tests="5" failures="1" errors="1""#, r#"skipped="2""#, "&lt;b&gt;", "data[1] is 2.0, expected 3.0"]
    {
        assert!(xml.contains(part), "no `{part}` in:\n{xml}");
    }
    folder.test(&["huge.test.toml"]).assert(2, &["nothing was checked"]);
    folder.test(&["huge.test.toml", "--no-skips"]).assert(1, &["1 failed"]);
    folder.test(&[".", "--junit", "pass.test.toml"]).assert(2, &["would be overwritten"]);
}
