//! A PostgreSQL server of a test's own, for what can't be done to a shared one.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub(crate) struct Server {
    folder: TempDir,
    pub(crate) port: u16,
}

impl Server {
    /// Makes a server and leaves it stopped. PostgreSQL's programs must be on the `PATH`.
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        if fs::metadata(&folder).unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder, port };
        server.run("initdb -D data -U noloss --auth=trust --encoding=UTF8 --no-locale --no-sync");
        server.configure(&format!(
            "listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''"
        ));
        server
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://noloss@127.0.0.1:{}/postgres", self.port)
    }

    pub(crate) fn configure(&self, settings: &str) {
        let path = self.folder().join("data/postgresql.auto.conf");
        fs::write(&path, fs::read_to_string(&path).unwrap() + settings + "\n").unwrap();
    }

    /// Makes two authorities, `ours.pem` and `other.pem`. Ours certifies the server as `localhost`.
    pub(crate) fn certify(&self) {
        let certify =
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        for name in ["ours", "other"] {
            self.run(&format!("{certify} -subj /CN={name} -keyout {name}.key -out {name}.pem"));
        }
        self.run(&format!(
        "{certify} -subj /CN=server -CA ours.pem -CAkey ours.key -keyout data/server.key
         -out data/server.crt -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    ));
    }

    pub(crate) fn start(&self) {
        self.run("pg_ctl start -D data -l log");
    }

    /// Stops the server as a crash would, and starts it again.
    pub(crate) fn crash_and_recover(&self) {
        self.run("pg_ctl restart -D data -l log -m immediate");
    }

    /// Runs a command line in the server's folder, as its user.
    pub(crate) fn run(&self, line: &str) {
        let output = self.command(line).output().expect("run it under .ci/with-postgres");
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn command(&self, line: &str) -> Command {
        let (mut words, owner) = (line.split_whitespace(), fs::metadata(&self.folder).unwrap());
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.folder).uid(owner.uid());
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl stop -D data -m immediate").output();
    }
}
