//! How a process tells its launcher that the journal does not have all its findings.
//!
//! The launcher leaves an entry in the journal's folder, and the process removes it, which takes neither room on the
//! disk nor a file descriptor. A process may not be allowed to: it has become another user, or sees the folder as
//! read-only. So on Unix the entry is a socket, to which it then sends a byte.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub(super) const NAME: &str = "alarm";

/// The launcher's end.
pub struct Alarm {
    path: PathBuf,
    #[cfg(unix)]
    socket: Option<std::os::unix::net::UnixDatagram>,
}

impl Alarm {
    /// Comes before any process starts.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let path = folder.join(NAME);
        // A socket's path may not be long.
        #[cfg(unix)]
        let socket = std::os::unix::net::UnixDatagram::bind(&path).ok();
        #[cfg(unix)]
        if let Some(socket) = &socket {
            socket.set_nonblocking(true)?;
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o622))?;
        }
        if !path.exists() {
            fs::write(&path, [])?;
        }
        Ok(Self {
            path,
            #[cfg(unix)]
            socket,
        })
    }

    /// Whether any process has raised it.
    pub fn was_raised(self) -> bool {
        #[cfg(unix)]
        if self.socket.is_some_and(|socket| socket.recv(&mut [0]).is_ok()) {
            return true;
        }
        !self.path.exists()
    }
}

/// If even this fails, the process can only say so on stderr.
pub(super) fn raise(folder: &Path) {
    let path = folder.join(NAME);
    if fs::remove_file(&path).is_err() {
        #[cfg(unix)]
        if let Ok(socket) = std::os::unix::net::UnixDatagram::unbound() {
            _ = socket.set_nonblocking(true).and_then(|()| socket.send_to(&[0], path));
        }
    }
}
