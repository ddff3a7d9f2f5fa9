//! What `report` writes.

use serde_json::{Value, json};

use crate::{Folder, error_with};

fn sarif(folder: &Folder) -> Value {
    serde_json::from_str::<Value>(&folder.run("report --format sarif a.jsonl").1).unwrap()["runs"][0].take()
}

#[test]
fn text_reads_like_a_compilers_and_has_no_colour_in_a_pipe() {
    let folder = Folder::new();
    let related = json!({ "file": "b.glsl", "line": 3, "source": "x = data[j];", "access": "load" });
    folder.write("b.jsonl", error_with(json!({ "word": 1, "related": related, "notes": ["one\ntwo"] })));
    let text = folder.run("report a.jsonl b.jsonl").1;
    let parts = ["--> shaders/größe 1.comp:9:5", "3 | x = data[j];", "the other load", "= one\n", "> 99  OpImageWrite"];
    for part in parts.into_iter().chain(["glslang -g", "2 errors, 1 warning, 1 notice\n"]) {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert!(!text.contains('\u{1b}') && text.matches("glslang -g").count() == 1, "{text}");
}

#[test]
fn sarif_has_rules_levels_locations_and_suppressions() {
    let folder = Folder::new();
    let run = sarif(folder.write("shadersan.toml", "[[suppress]]\nmodule = '0123'\nreason = 'cropped'"));
    let results = run["results"].as_array().unwrap();
    for result in results {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
    }
    assert_eq!(Vec::from_iter(results.iter().map(|it| it["level"].clone())), ["error", "warning", "note"]);
    let location = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "shaders/gr%C3%B6%C3%9Fe%201.comp");
    assert_eq!((&location["region"]["startLine"], &results[0]["occurrenceCount"]), (&9.into(), &3.into()));
    assert_eq!(results[1]["locations"][0]["physicalLocation"]["address"]["absoluteAddress"], 396);
    assert_eq!(results[1]["suppressions"][0]["justification"], "cropped");
    assert!(!run.to_string().contains(":null"));
}

#[test]
fn sarif_paths_are_relative_to_the_root_where_they_can_be() {
    let folder = Folder::new();
    let inside = folder.0.path().canonicalize().unwrap().join("s/a.comp").display().to_string();
    for (file, uri) in [
        (&*inside, "s/a.comp"),
        (r".\s\a#.comp", "s/a%23.comp"),
        (r"D:\s\a.comp", "file:///D:/s/a.comp"),
        ("/a", "file:///a"),
    ] {
        let run = sarif(folder.write("a.jsonl", error_with(json!({ "file": file }))));
        assert_eq!(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], uri);
    }
}

#[test]
fn junit_fails_what_the_status_fails() {
    let folder = Folder::new();
    folder.write("none.jsonl", "");
    for (arguments, tests, failures) in [("a.jsonl", "3", 1), ("--strict a.jsonl", "3", 3), ("none.jsonl", "1", 0)] {
        let xml = folder.run(&format!("report --format junit {arguments}")).1;
        let document = roxmltree::Document::parse(&xml).unwrap();
        assert_eq!(document.root_element().attribute("tests"), Some(tests));
        assert_eq!(document.descendants().filter(|node| node.has_tag_name("failure")).count(), failures);
    }
}

#[test]
fn html_annotates_the_source_unless_that_has_changed() {
    let folder = Folder::new();
    let source = format!("// the top\n{}    data[i] = 1;\n// the end\n", "\n".repeat(7));
    let page = |text: &str| {
        folder.write("src/shaders/größe 1.comp", text).run("report --format html --source-root src a.jsonl").1
    };
    let whole = page(&source);
    let parts = ["<details>", "// the top", "</details>", "data[i] = 1;", "store to `data[4]`", "// the end"];
    assert!(parts.map(|part| whole.find(part).unwrap()).is_sorted(), "{whole}");
    assert!(!whole.contains("src=") && !whole.contains("://"), "{whole}");
    let stale = page(&format!("\n{source}"));
    assert!(stale.contains("data[i] = 1;") && !stale.contains("// the top"), "{stale}");
}

#[test]
fn names_and_source_stay_text_in_every_format() {
    let text = "\"'></script><img x>]]>&amp;\u{1b}[2J\u{9b}\u{202e}\0{0}[a](b)";
    let keys =
        ["message", "file", "source", "function", "entry_point", "resource", "pipeline", "module", "disassembly"];
    let mut changes: Value = keys.iter().map(|key| (*key, text)).collect();
    (changes["labels"], changes["notes"]) = (json!([text]), json!([text]));
    changes["related"] = json!({ "file": text, "line": 1, "source": text });
    let folder = Folder::new();
    folder.write("a.jsonl", error_with(changes));
    let [plain, html, junit] = ["text", "html", "junit"].map(|format| {
        let output = folder.run(&format!("report --format {format} a.jsonl")).1;
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\0']), "{output}");
        output
    });
    assert!(plain.contains("<img x>]]>&amp;\\u{1b}[2J"), "{plain}");
    assert!(!html.contains("<img") && html.matches("</script>").count() == 1, "{html}");
    let document = roxmltree::Document::parse(&junit).unwrap();
    assert!(
        document.descendants().any(|node| node.attribute("message").is_some_and(|it| it.contains("<img x>]]>&amp;")))
    );
    assert!(sarif(&folder)["results"][0]["message"]["text"].as_str().unwrap().contains("{{0}}[a] (b)"));
    assert_eq!(folder.merged("a.jsonl")[0]["source"], text);
}
