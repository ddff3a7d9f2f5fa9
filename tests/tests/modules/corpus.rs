//! Any folder of modules: `SHADERSAN_CORPUS=FOLDER tools/test --test modules corpus -- --ignored`.

use std::path::Path;

use shadersan_instrument::Options;

use crate::{instrument_and_validate, round_trip, tools};

#[test]
#[ignore = "needs a folder of .spv files in SHADERSAN_CORPUS"]
fn corpus_round_trips_and_stays_valid() {
    let folder = std::env::var_os("SHADERSAN_CORPUS").expect("SHADERSAN_CORPUS must name a folder of .spv files");
    // Tests run in their package's folder.
    let mut files = tools::files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "spv"));
    let results = tools::map(&files, |file| {
        let (name, bytes) = (file.display().to_string(), std::fs::read(file).unwrap());
        let module = round_trip(&name, &bytes);
        // The result must pass under the strictest of these that the original passes.
        let newest = ["--target-env", "vulkan1.3", "--scalar-block-layout", "--workgroup-scalar-block-layout"];
        let candidates = [&tools::environment(&module)[..], &newest[..2], &newest];
        let flags = candidates.into_iter().find(|flags| tools::validate(&bytes, flags).is_ok())?;
        Some(instrument_and_validate(&module, &Options::default(), flags).map_err(|error| format!("{name}: {error}")))
    });
    let valid = results.iter().flatten().count();
    let failures: Vec<_> = results.into_iter().flatten().filter_map(Result::err).collect();
    tools::say_aloud(&format!("{} modules round-trip; {valid} are valid, and {} fail", files.len(), failures.len()));
    assert!(valid > 0, "the folder holds no valid module");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
