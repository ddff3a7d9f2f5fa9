//! What the tests of the command share. Each test program adds to [`Folder`] the ways to run it that suit its subject.

#![allow(dead_code, reason = "no one test program needs all of it")]

use std::io::Write;
use std::process::Command;

use tempfile::TempDir;

pub(crate) const SHADERSAN: &str = env!("CARGO_BIN_EXE_shadersan");

/// A working folder, with a name that needs quoting.
pub(crate) struct Folder(pub TempDir);

impl Folder {
    pub(crate) fn empty() -> Self {
        Self(tempfile::Builder::new().prefix("mon dépôt ").tempdir().unwrap())
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// The command, to be run here.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(SHADERSAN);
        command.current_dir(&self.0).args(arguments);
        command
    }
}

/// Says aloud that a test is skipped if a tool is missing, or in CI fails it.
pub(crate) fn lacks(tool: &str) -> bool {
    let lacks = Command::new(tool).arg("--version").output().is_err();
    if lacks {
        assert!(std::env::var_os("CI").is_none(), "{tool} is not on PATH");
        // The test runner hides what `eprintln!` prints.
        _ = writeln!(std::io::stderr(), "skipped: {tool} is not on PATH; use tools/test");
    }
    lacks
}
