//! Reports as others' tools take them: SARIF by its schema, and the page by a browser.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::{FINDINGS, Folder, error_with};

const MARKUP: &str = "</script><img src=x onerror=\"document.title='ran'\">";

/// Findings of each severity, one that is suppressed, one with a second place, and one that is all markup.
fn varied() -> Folder {
    let related = json!({ "file": "b.glsl", "line": 3, "source": "x = data[j];", "access": "load" });
    let hostile = json!({ "word": 2, "file": MARKUP, "source": MARKUP, "message": MARKUP, "notes": [MARKUP] });
    let folder = Folder::new();
    folder.write(
        "a.jsonl",
        [FINDINGS, &error_with(json!({ "word": 1, "related": related })), &error_with(hostile)].concat(),
    );
    folder.write("shadersan.toml", "[[suppress]]\nmodule = '0123'\nreason = 'cropped'");
    folder
}

/// OASIS's schema, as the crate `serde-sarif` carries it.
fn schema() -> PathBuf {
    let output = Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "serde-sarif").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json")
}

#[test]
fn sarif_passes_its_schema() {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    let schema = compiler.compile(schema().to_str().unwrap(), &mut schemas).unwrap();
    let folder = varied();
    folder.write("none.jsonl", "");
    for file in ["a.jsonl", "none.jsonl"] {
        let mut log: Value = serde_json::from_str(&folder.run(&format!("report --format sarif {file}")).1).unwrap();
        schemas.validate(&log, schema).unwrap_or_else(|error| panic!("{error:#}"));
        log["runs"][0]["tool"]["driver"]["unknown"] = 1.into();
        assert!(schemas.validate(&log, schema).is_err());
    }
}

/// Loads the page in a frame, so that its own content policy holds, and works its controls.
const DRIVER: &str = r#"<iframe src="page.html"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, form = page.getElementById("filters").elements, seen = [];
  const look = () => seen.push([...page.querySelectorAll("article")].filter((card) => card.offsetHeight > 0).length);
  const set = (control, value) => { control.value = value; control.dispatchEvent(new Event("input", { bubbles: true })); look(); };
  look();
  for (const box of [form.suppressed, form.error, form.error]) { box.click(); look(); }
  set(form.kind, "buffer-bounds");
  set(form.words, "ONERROR");
  set(form.words, "nowhere");
  seen.push(page.getElementById("none").offsetHeight > 0, page.images.length, page.title.startsWith("shadersan"));
  document.querySelector("pre").textContent = seen.join(" ");
};
</script>"#;

#[test]
#[ignore = "it needs `chromium` on PATH"]
fn the_pages_filters_work_in_a_browser() {
    let folder = varied();
    folder.write("page.html", folder.run("report --format html a.jsonl").1).write("driver.html", DRIVER);
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]);
    browser.args(["--disable-component-update", "--disable-sync", "--disable-quic", "--allow-file-access-from-files"]);
    // Chromium's sandbox refuses to start as root.
    #[cfg(unix)]
    browser.args(
        (std::os::unix::fs::MetadataExt::uid(&folder.0.path().metadata().unwrap()) == 0).then_some("--no-sandbox"),
    );
    browser.args(["--user-data-dir=profile", "--dump-dom", "driver.html"]).current_dir(&folder.0);
    let shown = String::from_utf8(browser.output().unwrap().stdout).unwrap();
    assert!(shown.contains("<pre>4 5 2 5 3 1 0 true 0 true</pre>"), "{shown}");
}
