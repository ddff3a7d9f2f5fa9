//! What makes a test fail, and how that is told.

use crate::{Folder, SHADER, TEST};

#[test]
fn wrong_contents_are_shown_by_element() {
    let Some(folder) = Folder::new() else { return };
    let cases = [
        ("expect = [1, 2.1]\ntolerance = 0.11", true),
        ("expect = [1, 2.1]\ntolerance = 0.09", false),
        ("expect = [1, 2.1]\nrelative_tolerance = 0.05", true),
        ("expect = [1.1, 2]\nrelative_tolerance = 0.05", false),
        ("expect = [1, nan]\ntolerance = 9", false),
        ("expect = [1, inf]\nrelative_tolerance = 1", false),
        ("expect = { 1 = 2 }\ntolerance = 1e-6", true),
        ("expect = 1\ntolerance = 1e-6", false),
    ];
    for (number, (expect, _)) in cases.iter().enumerate() {
        folder.write(&format!("{number}.test.toml"), TEST.replace("expect = [1, 2]\ntolerance = 1e-6", expect));
    }
    let run = folder.test(&["."]);
    run.assert(
        1,
        &["1.test.toml:5: `data` differs in 1 of 2 values", "data[1] is 2.0, expected 2.1", "3 passed, 5 failed"],
    );
    for (number, (expect, passes)) in cases.into_iter().enumerate() {
        let line = run.text.lines().find(|line| line.ends_with(&format!(" {number}.test.toml"))).unwrap();
        assert_eq!(line.contains("PASS"), passes, "{expect}");
    }
}

#[test]
fn a_large_difference_is_counted_whole_and_shown_in_part() {
    let Some(folder) = Folder::new() else { return };
    let test = TEST.replace("values = [3, 6]", "length = 100000").replace("[1, 2]", "{ each = 1, 3 = 0 }");
    let parts =
        ["differs in 99999 of 100000 values", "data[2] is 0.0, expected 1.0\n        data[4]", "and 99991 more"];
    folder.write("a.test.toml", test).test(&["."]).assert(1, &parts);
}

#[test]
fn a_finding_must_be_expected_and_an_expected_one_must_occur() {
    let Some(folder) = Folder::new() else { return };
    let (short, finding) = (TEST.replace(", 6]", "]").replace(", 2]", "]"), "[[findings]]\nkind = \"buffer-bounds\"\n");
    folder.write("unexpected.test.toml", &short).write("absent.test.toml", format!("{TEST}{finding}"));
    folder.write("other.test.toml", format!("{short}{finding}index = 2\n"));
    let absent = "absent.test.toml:11: no finding has kind = \"buffer-bounds\"";
    folder
        .test(&["."])
        .assert(1, &["third.wgsl:2", "`data[1]`", absent, "other.test.toml:11: no finding has", "3 failed"]);

    folder.write("shadersan.toml", "[[suppress]]\nkind = \"buffer-bounds\"\nreason = \"known\"\n");
    folder.test(&["unexpected.test.toml"]).assert(0, &["1 passed"]);
}

#[test]
fn a_file_s_own_checks_hold_for_it_alone() {
    let Some(folder) = Folder::new() else { return };
    let short = TEST.replace(", 6]", "]").replace(", 2]", "]") + "[[findings]]\nkind = \"buffer-bounds\"\n";
    folder.write("a.test.toml", format!("checks = \"buffer-bounds\"\n{short}")).write("b.test.toml", &short);
    let run = folder.test(&[".", "--checks", "array-bounds"]);
    run.assert(1, &["b.test.toml:11: no finding has", "1 passed, 1 failed"]);
}

#[test]
fn files_as_people_save_them_give_the_same_verdict() {
    let Some(folder) = Folder::new() else { return };
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.trim_end().into(),
    ];
    for (number, save) in ways.into_iter().enumerate() {
        let test = TEST.replace("third", "ein Drittel é");
        folder.write(&format!("Größe {number}/ein Drittel é.wgsl"), save(SHADER));
        folder.write(&format!("Größe {number}/RIGHT.TEST.TOML"), save(&test));
        folder.write(&format!("Größe {number}/wrong.test.toml"), save(&test.replace("[1, 2]", "[1, 3]")));
    }
    let run = folder.test(&["."]);
    run.assert(1, &["5 passed, 5 failed"]);
    assert_eq!(run.text.matches("/wrong.test.toml:5: `data` differs in 1 of 2").count(), 5, "{}", run.text);
}
