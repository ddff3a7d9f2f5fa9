//! Runs the benchmark small. No time is judged.

use std::process::Command;

use serde_json::{Value, json};

#[test]
fn every_workload_runs_and_only_the_flood_has_a_finding() {
    if shadersan_test::should_skip() {
        return;
    }
    let arguments = ["--size", "1", "--runs", "1", "--tools", "wrap", "--json"];
    let output = Command::new(env!("CARGO_BIN_EXE_shadersan-bench")).args(arguments).output().unwrap();
    let [printed, said] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{said}{printed}");

    let comparison: Value = serde_json::from_str(&printed).unwrap();
    let workloads = comparison["workloads"].as_array().unwrap();
    assert_eq!(workloads.len(), 13);
    for workload in workloads {
        let expected = if workload["name"] == "flood" { json!(["buffer-bounds"]) } else { json!([]) };
        assert_eq!(workload["cells"]["wrap"]["findings"], expected, "{workload}");
    }
}
