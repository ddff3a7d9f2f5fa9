//! How a process tells its launcher that the journal does not have all its findings.
//!
//! The launcher leaves an entry in the journal's folder, and the process removes it, which takes neither room on the
//! disk nor a file descriptor. A process may not be allowed to: it has become another user, or sees the folder as
//! read-only. So on Unix the entry is a socket, to which it then sends a secret from its environment. Any user may
//! write to that socket, and nothing else that is sent counts.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(super) const NAME: &str = "alarm";
const SECRET: &str = "SHADERSAN_ALARM";

/// The launcher's end.
pub struct Alarm {
    path: PathBuf,
    secret: String,
    was_sent: bool,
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
            // The hasher's keys come from the system's source of randomness.
            secret: format!("{:016x}", RandomState::new().hash_one(NAME)),
            was_sent: false,
            #[cfg(unix)]
            socket,
        })
    }

    /// The name and the value of the variable that the program must be given.
    pub fn variable(&self) -> (&str, &str) {
        (SECRET, &self.secret)
    }

    /// Takes what has been sent. The socket holds little, so this must be called often.
    pub fn listen(&mut self) {
        #[cfg(unix)]
        if let Some(socket) = &self.socket {
            /// More than the socket holds. With no limit, a flood would keep the launcher here.
            const MESSAGES: usize = 1 << 12;
            let mut bytes = [0; 32];
            let next = || socket.recv(&mut bytes).ok().map(|size| bytes[..size] == *self.secret.as_bytes());
            self.was_sent |= std::iter::from_fn(next).take(MESSAGES).any(|is_secret| is_secret);
        }
    }

    /// Whether any process has raised it.
    pub fn was_raised(mut self) -> bool {
        self.listen();
        self.was_sent || !self.path.exists()
    }
}

/// If even this fails, the process can only say so on stderr.
pub(super) fn raise(folder: &Path) {
    let path = folder.join(NAME);
    if fs::remove_file(&path).is_err() {
        #[cfg(unix)]
        if let (Ok(socket), Ok(secret)) = (std::os::unix::net::UnixDatagram::unbound(), std::env::var(SECRET)) {
            // A full socket has room again once the launcher listens.
            let patience = Some(std::time::Duration::from_secs(1));
            _ = socket.set_write_timeout(patience).and_then(|()| socket.send_to(secret.as_bytes(), path));
        }
    }
}
